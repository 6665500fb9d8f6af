"""Files of loadings, which are the equally likely values of a law."""

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws.given import MOST_VALUES, require_few_values
from phasediag.readers.opening import ambiguous, existing, with_key
from phasediag.readers.samples import one_array
from phasediag.readers.tables import Table
from phasediag.runtime.files import PathLike

LARGEST_FILE = 32 * MOST_VALUES
"""In bytes. NumPy's `savetxt` takes 26 for a number."""


def read_loadings(given: PathLike) -> Array:
    """The values, (value,), of FILE, or of its one array or column in FILE:KEY, or of FILE:all."""
    path, key = with_key(given)
    if existing(path).stat().st_size > LARGEST_FILE:
        raise InputError(
            f"{path!r} is larger than {LARGEST_FILE // 10**6} MB, and a law has at most "
            f"{MOST_VALUES:,} values. Save a random sample of them."
        )
    table, column = one_array(path, key, axes=1)
    require_few_values(table.values.size, repr(path))
    values = table.values.ravel()
    if column is None and table.values.ndim == 2:
        _require_one_kind(table, path)
    if column in (None, "all"):  # A large first value that counts the others is none of them.
        return values[int(len(values) > 4 and values[0] == len(values) - 1 > values[1:].max()) :]
    columns = {name.lower(): values for name, values in _columns(table).items()}
    found = {str(i): values for i, values in enumerate(columns.values(), 1)} | columns
    if (column := str(column).strip().lower()) not in found:
        choices = ", ".join([*columns][:12])
        raise InputError(f"{path!r} has no column {key!r}. Choose among {choices}, or all.")
    return found[column]


def _columns(table: Table) -> dict[str, Array]:
    """By name, or else by number from 1. In a wide table with no names, they are its rows."""
    values = np.atleast_2d(table.values)
    lines = values.T if table.names or len(values) >= values.shape[1] else values
    names = (
        table.names if table.names and len({*map(str.lower, table.names)}) == len(lines) else None
    )
    return dict(zip(names or map(str, range(1, len(lines) + 1)), lines, strict=True))


def _require_one_kind(table: Table, path: str) -> None:
    """Refuse to pool columns that have names, or of which one is unlike the loadings."""
    if len(columns := _columns(table)) < 2:
        return
    lines = np.array([*columns.values()])
    whole, positive = np.all([lines == lines.round(), lines >= 0], axis=2)
    unlike = positive & lines.any(axis=1) & (whole != whole.all())
    if len(lines) <= 3 or (lines.shape[1] > 7 and not positive.all()):
        unlike |= positive & (whole | (lines.shape[1] > 2) | np.isclose(lines.sum(axis=1), 1))
    line = "column" if lines.shape == table.values.T.shape else "row"
    cases = {f"{path}:{name}": f"that {line} holds the loadings" for name in [*columns][:8]}
    cases[f"{path}:all"] = "they all do"
    if table.names:
        raise ambiguous(f"{path!r} has {len(columns)} named columns", cases)
    if unlike.any():
        doubt = (
            f"{path!r}, {line} {unlike.argmax() + 1}, looks like labels, counts, errors, "
            "probabilities or the digits after a decimal comma. A law's values are equally likely"
        )
        raise ambiguous(doubt, cases)
