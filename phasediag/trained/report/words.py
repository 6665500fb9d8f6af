"""Numbers, sentences and tables, set in lines of one width."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from phasediag.runtime.columns import aligned

WIDTH = 100


@dataclass(frozen=True, kw_only=True)
class Room:
    """How much a report may show.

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


def wrapped(text: str, first: str = "  ") -> list[str]:
    """A paragraph that begins with `first`, and is indented as far."""
    indents: dict[str, Any] = {"initial_indent": first, "subsequent_indent": " " * len(first)}
    return textwrap.wrap(text, WIDTH, break_on_hyphens=False, **indents)


def listed(items: Iterable[str]) -> list[str]:
    """Indented lines of items with semicolons between, none of which is split."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= WIDTH:
            lines[-1] += f"; {item}"
        else:
            lines.append(clipped(f"  {item}"))
    return lines


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """An indented table."""
    return [f"  {line}" for line in aligned([header, *rows])]
