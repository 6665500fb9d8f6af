"""The one reader of tables in text. pandas parses the cells, and this module chooses its options.

Those are the separator, the decimal mark, and which rows and columns only label the numbers.
"""

import io
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.runtime.files import PathLike

Rows = dict[int, str]
"""The rows that hold something, by their number in the file."""

_NAN = ["nan", "NaN", "NAN", "-nan", "NA"]
_COMMENT = re.compile(r"#(?![A-Z][A-Z/0]+[!?]|N/A).*")  # #DIV/0! is a spreadsheet's failed cell.
_VALUE = re.compile(r"(?i)([-+(]?[.,]?\d[-+\d.,ej)]*|[-+]?inf|-?nan|n/?a|true|false|#.*|)")
_PADDED = re.compile(r"(^|[,;\s])(-0,|0\d)|^[01]{5,}[,;\s]")

_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EVERY_DIGIT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
"""From 3.1, pandas rounds correctly by itself, and warns of this keyword."""


class Table(NamedTuple):
    """The numbers, (row, column), and the names of the columns if a header gives them in words."""

    values: Array
    names: list[str] | None


def read_table(content: bytes, path: PathLike, *, finite: bool) -> Table:
    """A table, from the bytes of the file `path`. `finite` refuses NaN and infinity.

    Empty rows, comments, titles, a header and an index column are skipped. Messages count rows as
    an editor does.
    """
    name = repr(str(path))
    rows, comment, separator = _rows(content, name)
    width = len(_cells(next(reversed(rows.values())), separator))
    header = _take_header(rows, separator, width)
    worded = bool(header) and not _is_value(_cells(next(reversed(rows.values())), separator)[0])
    indexed = width > 1 and (header[:1] == [""] or worded)  # pandas leaves the corner empty.
    rows = _bits(rows, separator) if width == 1 else rows
    _check_rows(rows, separator, name)
    table = _parsed(rows, separator, indexed, name)
    if finite and not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"{name}, row {list(rows)[row]}, column {column + indexed + 1}, holds "
            f"{table[row, column]}. Remove that row, or give it a finite number."
        )
    weighted = table.shape[1] == 2 and table[:, 1].min() >= 0  # Values and their probabilities?
    if not (indexed or weighted) and _labels(
        table.T, f"{name} starts with an index column", "index"
    ):
        table = table[:, 1:]
    names = header or _cells(comment, separator)
    worded = len(names) in (width, table.shape[1]) and not all(map(_is_value, names[indexed:]))
    if not header and _labels(table, f"{name} starts with a header", "header"):
        table = table[1:]
    return Table(table, names[-table.shape[1] :] if worded else None)


def _rows(content: bytes, name: str) -> tuple[Rows, str, str | None]:
    """The rows, the comment just above them, and the separator, which is None for white space."""
    try:
        lines = content.decode("utf-8-sig").replace("−", "-").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save the table as CSV in UTF-8.") from None
    bare = enumerate((_COMMENT.sub("", line) for line in lines), 1)
    rows = {number: row for number, row in bare if row.rstrip(" \t,;").strip()}
    if not rows:
        raise InputError(f"{name} holds no numbers. Check the file's name.")
    first, last = next(iter(rows)), next(reversed(rows.values()))
    separator = ";" if ";" in last else "," if "," in last and "\t" not in last else None
    comment = "".join(line.lstrip("# ") for line in [*filter(str.strip, lines[: first - 1])][-1:])
    for number, line in enumerate(lines[first : next(reversed(rows))], first + 1):
        if line.startswith("# ") and re.search("[0-9]$", lines[first - 1]):
            raise InputError(
                f"{name}, row {number}, is a comment that may start another table. Save each table "
                "in a file of its own, or remove that row. In Octave, use: save -v7 FILE.mat"
            )
    return {number: row.rstrip(" \t,;") for number, row in rows.items()}, comment, separator


def _cells(row: str, separator: str | None) -> list[str]:
    return [cell.strip(' "') for cell in row.split(separator)]


def _is_value(cell: str) -> bool:
    """Whether a cell is a number, or stands for a missing one."""
    return bool(_VALUE.fullmatch(cell))


def _take_header(rows: Rows, separator: str | None, width: int) -> list[str]:
    """Remove the rows above the numbers, and return the cells of the last one if it fits them.

    Such a row is mostly words, or has a word and another width, or numbers the columns. It may
    also give the size of the table.
    """
    header: list[str] = []
    while len(rows) > 1:
        row = rows[top := next(iter(rows))]
        cells = _cells(row, separator or ("\t" if "\t" in row else None))
        words = sum(not _is_value(cell) for cell in cells)
        title = 2 * words > len(cells) - (not cells[0]) or (words and len(cells) != width)
        counting = cells[1:] in ([str(i + j) for j in range(len(cells) - 1)] for i in (0, 1))
        numbered = counting and not (cells[0] and _is_value(cells[0]))
        if cells == [*map(str, range(width - 1))] and width > 2:  # White space hides the corner.
            cells, numbered = ["", *cells], True
        if not (title or numbered or _announces(cells, rows, width)):
            break
        header = cells if len(cells) == width and re.search(r"\w", row) else header
        del rows[top]
    return header


def _announces(cells: list[str], rows: Rows, width: int) -> bool:
    """Whether a first row is the shape of the rest, or the 0 or 0, 1 that pandas writes above it.

    As a row of the table's own width it could be data, unless many rows follow that are unlike it.
    """
    height = len(rows) - 1
    unlike = sum(bool(re.search(r"\.|[01]{3}|,\d+[;\t]", row)) for row in rows.values()) == height
    is_size = width > 1 and cells in ([str(height)], [str(height), str(width)])
    if len(cells) != width:
        return is_size
    return unlike and (is_size or cells == ["0", "1"] or (cells == ["0"] and height > 9))


def _bits(rows: Rows, separator: str | None) -> Rows:
    """Rows like 010011, with a cell for each bit. Other rows stay as they are."""
    bare = {number: row.strip(' \t"') for number, row in rows.items()}
    if not all(re.fullmatch("[01]{2,}", row) for row in bare.values()):
        return rows
    return {number: (separator or " ").join(row) for number, row in bare.items()}


def _check_rows(rows: Rows, separator: str | None, name: str) -> None:
    lengths = {number: len(row.split(separator)) for number, row in rows.items()}
    usual = int(np.bincount(list(lengths.values())).argmax())
    whole = not any("." in row or (separator != "," and "," in row) for row in rows.values())
    for number, row in rows.items():
        if lengths[number] != usual:
            raise InputError(
                f"{name}, row {number}, has {lengths[number]} cell(s) where other rows have "
                f"{usual}. Give every row the same length, with one separator and decimal points."
            )
        if whole and _PADDED.search(row):
            raise InputError(
                f"{name}, row {number}, seems to have decimal commas, or bits beside other cells: "
                f"{row[:40]!r}. Save decimals with points, or a row of bits alone on each line."
            )


def _parsed(rows: Rows, separator: str | None, indexed: bool, name: str) -> Array:
    text = "\n".join(rows.values())
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator or r"\s+",
            decimal="," if separator != "," and "," in text and "." not in text else ".",
            header=None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=_NAN,
            low_memory=False,
            **_EVERY_DIGIT,
        )
        return _numbers(cells.iloc[:, int(indexed) :], list(rows), name)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        raise InputError(
            f"{name} has a stray quotation mark or an unusual space, so that its rows do not split "
            "into equal numbers of cells. Save it with plain numbers between the separators."
        ) from None
    except OverflowError:
        raise InputError(f"{name} holds a number above 1e308. Check its separators.") from None


def _numbers(cells: pd.DataFrame, row_numbers: list[int], name: str) -> Array:
    """The cells as floats. The first that is no number is reported."""
    texts = cells.select_dtypes(exclude=["number", "bool"]).dropna(how="all")
    wrong = texts.astype(str).apply(pd.to_numeric, errors="coerce").isna() & texts.notna()
    if not wrong.to_numpy().any():
        return cells.to_numpy(float)
    places = [(i, j, str(texts.iat[i, j])) for i, j in np.argwhere(wrong.to_numpy())[:1000]]
    i, j, cell = min(places, key=lambda at: "," in at[2])  # One word spoils a column of commas.
    place = f"{name}, row {row_numbers[texts.index[i]]}, column {texts.columns[j] + 1},"
    if re.search(r"\d,\d|^\S*\d\s+[-+]?\d", cell):
        raise InputError(
            f"{place} seems to have a decimal comma: {cell[:40]!r}. "
            "Save the table with decimal points, and no separators of thousands."
        )
    raise InputError(
        f"{place} {f'holds {cell[:40]!r}, which is no real number' if cell else 'is empty'}. "
        "Give a number in every cell, with no column of labels."
    )


def _labels(table: Array, doubt: str, keyword: str) -> bool:
    """Whether the first row only counts the columns. One that may or may not be data is refused."""
    first, rest = table[0], table[1:]
    rising = (first == first.round()).all() and (first[1:] > first[:-1]).all()
    if not (rising and len(first) > 2 and len(rest)):
        return False
    counts = first[0] in (0, 1) and first[-1] - first[0] == len(first) - 1
    fractional = (rest != rest.round()).any(axis=1)
    if counts and (len(first) > 9 or fractional.any() or first[-1] > rest.max()):
        return True
    if counts or (len(first) > 3 and fractional.all()):
        raise InputError(
            f"{doubt}, or else with whole numbers that happen to rise. Remove it (in pandas: "
            f"{keyword}=False), or save the table as .npy."
        )
    return False
