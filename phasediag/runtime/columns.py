"""Tables in plain text."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], *, named: bool = False) -> list[str]:
    """A line per row, with the cells flush right. If the rows are `named`, the first is left."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lead = str.ljust if named else str.rjust
    lines = ("  ".join([lead(cell, first), *map(str.rjust, rest, widths)]) for cell, *rest in rows)
    return [line.rstrip() for line in lines]
