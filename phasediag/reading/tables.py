"""The one reader of tables in text. What could be read in two ways is refused, with its cause."""

import io
import re

import numpy as np
import pandas as pd

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.runtime.files import PathLike

_NAN = ["nan", "NaN", "NAN", "-nan", "NA"]
_COMMENT = re.compile(r"#(?![A-Z][A-Z/0]+[!?]|N/A).*")  # #DIV/0! is a spreadsheet's failed cell.
_DECIMAL_COMMA = re.compile(r"\d,\d|^\S*\d\s+[-+]?\d")
_HALF_OF_A_DECIMAL = re.compile(r"(^|,)(-0|0\d+)(,|$)")
_USE_POINTS = "Save the table with decimal points, and no separators of thousands."

_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EVERY_DIGIT = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
"""From 3.1, pandas rounds correctly by itself, and warns of this keyword."""


def read_table(content: bytes, path: PathLike, *, finite: bool, titled: bool = False) -> Array:
    """The numbers of a table, (row, column), from the bytes of the file `path`.

    Cells are separated by semicolons, commas or white space. Empty rows, and comments that start
    with #, are skipped. Messages count rows as an editor does. `finite` refuses NaN and infinity.
    `titled` skips rows of words above the table, for a caller to whom columns need no names.
    """
    name = repr(str(path))
    rows = _rows(content, name)
    while titled and len(rows) > 1 and _is_title(rows[top := next(iter(rows))]):
        del rows[top]
    last = next(reversed(rows.values()))
    separator = ";" if ";" in last else "," if "," in last and "\t" not in last else None
    _check_header(rows, separator, name)
    _check_lengths(rows, separator, name)
    table = _parsed(rows, separator, name)
    if finite and not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(
            f"{name}, row {list(rows)[row]}, column {column + 1}, holds {table[row, column]}. "
            "Remove that row, or give it a finite number."
        )
    _check_meaning(table, rows, name)
    return table


def _parsed(rows: dict[int, str], separator: str | None, name: str) -> Array:
    try:
        cells = pd.read_csv(
            io.BytesIO("\n".join(rows.values()).encode()),
            sep=separator or r"\s+",
            header=None,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=_NAN,
            low_memory=False,
            **_EVERY_DIGIT,
        )
        return _numbers(cells, list(rows), name)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        raise InputError(
            f"{name} has a stray quotation mark or an unusual space, so that its rows do not split "
            "into equal numbers of cells. Save it with plain numbers between the separators."
        ) from None
    except OverflowError:
        raise InputError(f"{name} holds a number above 1e308. Check its separators.") from None


def _rows(content: bytes, name: str) -> dict[int, str]:
    """The rows that hold something, by their number in the file."""
    try:
        text = content.decode("utf-8-sig").replace("−", "-")
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save the table as CSV in UTF-8.") from None
    lines = (_COMMENT.sub("", line).rstrip(" \t,;") for line in text.splitlines())
    rows = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    if not rows:
        raise InputError(f"{name} holds no numbers. Check the file's name.")
    return rows


def _is_words(cells: list[str]) -> bool:
    """Whether no cell is a number, or stands for a missing one."""
    return not any(re.match(r"(?i)[-+.\d#]|(nan|inf|n/?a)$", cell.strip(' "')) for cell in cells)


def _is_title(row: str) -> bool:
    """A row with a decimal number among its words may be a value with a remark."""
    return _is_words(re.split("[,;\t]", row)) and not re.search(r"\d\.\d", row)


def _check_header(rows: dict[int, str], separator: str | None, name: str) -> None:
    """Refuse a first row of names, or the 0, 1, 2, … that pandas writes above a bare array."""
    number, first = next(iter(rows.items()))
    cells = [cell.strip(' "') for cell in first.split(separator)]
    named = _is_words(cells)
    cells = cells[1:] if cells[0] == "" else cells  # The corner above an index column.
    counting = cells in ([str(start + i) for i in range(len(cells))] for start in (0, 1))
    # "0,1" above whole numbers is a sample of two bits.
    telling = len(cells) > 2 or (len(cells) == 2 and any("." in row for row in rows.values()))
    # A lone "0" is a header only if no other number is written without a point.
    telling |= cells == ["0"] and sum("." not in row for row in rows.values()) == 1
    if named or (counting and telling and len(rows) > 1):
        raise InputError(
            f"{name}, row {number}, looks like a header or a title: {first[:40]!r}. Remove it, and "
            "any index column (in pandas: header=False, index=False), or save the table as .npy."
        )


def _check_lengths(rows: dict[int, str], separator: str | None, name: str) -> None:
    lengths = {number: len(row.split(separator)) for number, row in rows.items()}
    usual = int(np.bincount(list(lengths.values())).argmax())
    for number, length in lengths.items():
        if length != usual:
            raise InputError(
                f"{name}, row {number}, has {length} cell(s) where other rows have {usual}. "
                "Give every row the same length, with one kind of separator and decimal points."
            )


def _numbers(cells: pd.DataFrame, row_numbers: list[int], name: str) -> Array:
    """The cells as floats. The first that is no number is reported."""
    texts = cells.select_dtypes(exclude="number").dropna(how="all")
    wrong = texts.astype(str).apply(pd.to_numeric, errors="coerce").isna() & texts.notna()
    if not wrong.to_numpy().any():
        return cells.to_numpy(np.float64)
    i, j = np.argwhere(wrong.to_numpy())[0]
    cell = str(texts.iat[i, j])
    place = f"{name}, row {row_numbers[texts.index[i]]}, column {texts.columns[j] + 1},"
    if _DECIMAL_COMMA.search(cell):
        raise InputError(f"{place} seems to have a decimal comma: {cell[:40]!r}. {_USE_POINTS}")
    if re.fullmatch(r"\(?[-+.\de ]+[ij]\)?", cell):
        raise InputError(f"{place} holds the complex number {cell!r}. Give real numbers.")
    raise InputError(
        f"{place} {f'holds {cell[:40]!r}, which is not a number' if cell else 'is empty'}. "
        "Give a number in every cell, with no header row and no column of labels."
    )


def _starts_with_labels(table: Array) -> bool:
    """Whether the first row holds four or more rising whole numbers, and no other row is whole."""
    first, rest = table[0], table[1:]
    if len(first) < 4 or not ((first == first.round()).all() and (first[1:] > first[:-1]).all()):
        return False
    return bool(len(rest) and (rest != rest.round()).any(axis=1).all())


def _check_meaning(table: Array, rows: dict[int, str], name: str) -> None:
    """Refuse a table that reads as numbers, but not as the numbers that were meant."""
    if not any("." in row for row in rows.values()):
        for number, row in rows.items():
            if "," in row and _HALF_OF_A_DECIMAL.search(row):
                raise InputError(
                    f"{name}, row {number}, seems to have decimal commas: {row[:40]!r}. "
                    + _USE_POINTS
                )
    if _starts_with_labels(table):
        raise InputError(
            f"{name}, row {next(iter(rows))}, looks like a header: it alone holds whole numbers, "
            "in rising order. Remove it (in pandas: header=False), or save the table as .npy."
        )
    counting = (
        len(table) > 2 and table[0, 0] in (0, 1) and (table[1:, 0] == table[:-1, 0] + 1).all()
    )
    if (counting and table.shape[1] > 1) or _starts_with_labels(table.T):
        raise InputError(
            f"{name} starts with an index column, which counts the rows. "
            "Remove it (in pandas: index=False), or save the table as .npy."
        )
