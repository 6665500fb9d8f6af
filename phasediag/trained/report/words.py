"""How much a report shows, and how it words numbers and names."""

from collections.abc import Iterable
from typing import NamedTuple

WIDTH = 100


class Detail(NamedTuple):
    """How much a report shows.

    Attributes:
        checkpoints: The rows of the table of checkpoints.
        states: The rows of the table of states.
        notes: The items of each list: misfits, caveats and bonds.
        verbose: Whether to show the details too.
    """

    checkpoints: int
    states: int
    notes: int
    verbose: bool = False


def counted(count: int, noun: str) -> str:
    """For example "no modes", "1 mode" or "2 modes"."""
    return f"{count or 'no'} {noun}" + "s" * (count != 1)


def numbers(values: Iterable[float], spec: str, most: int = 4) -> str:
    """The first `most` of the values, with commas between."""
    texts = [format(value, spec) for value in values]
    return ", ".join(texts[:most] + ["…"] * (len(texts) > most))


def rounded(value: float) -> str:
    """Three digits, with no exponent for a large number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def clipped(text: str, width: int = WIDTH) -> str:
    """`text`, without its end if it is too long."""
    return text if len(text) <= width else text[: width - 1] + "…"


def tail(name: str, width: int) -> str:
    """A file's name, without its beginning if it is too long."""
    return name if len(name) <= width else "…" + name[1 - width :]
