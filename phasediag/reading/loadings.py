"""Files of loadings, which are the equally likely values of a law."""

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws.given import MOST_VALUES, require_few_values
from phasediag.reading.opening import existing, numpy_arrays, reading
from phasediag.reading.tables import read_table
from phasediag.runtime.files import PathLike

LARGEST_FILE = 32 * MOST_VALUES
"""In bytes. NumPy's `savetxt` takes 26 for a number."""


def read_loadings(path: PathLike) -> Array:
    """All the numbers of a .npy file, a .npz file of one array, or a table in text, (value,)."""
    name = repr(str(path))
    if existing(path).stat().st_size > LARGEST_FILE:
        raise InputError(
            f"{name} is larger than {LARGEST_FILE // 10**6} MB, and a law has at most "
            f"{MOST_VALUES:,} values. Save a random sample of them."
        )
    if str(path).lower().endswith((".npy", ".npz")):
        table = _only_array(numpy_arrays(path), name)
    else:
        with reading(path, "loadings (.npy, or a table in text)", 2) as source:
            table = read_table(source.read_bytes(), path, finite=True, titled=True)
    require_few_values(table.size, name)
    if table.ndim == 2 and min(table.shape) > 1:
        _check_columns(table, name)
    return table.ravel()


def _only_array(arrays: dict[str, np.ndarray], name: str) -> np.ndarray:
    if len(arrays) != 1:
        raise InputError(f"{name} holds {len(arrays)} arrays. Save the loadings alone, as .npy.")
    [array] = arrays.values()
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {array.dtype}. Give real numbers.")
    return array.astype(float)


def _check_columns(table: Array, name: str) -> None:
    """Refuse a column of labels, counts or probabilities, which would be taken for loadings."""
    whole, positive = np.all([table == table.round(), table >= 0], axis=1)
    suspect = whole & positive & table.any(axis=0) & ~whole.all()
    if table.shape[1] == 2 and positive[1]:
        rising = (np.diff(table[:, 0]) > 0).all()
        suspect[1] |= whole[1] or rising or np.isclose(table[:, 1].sum(), 1, atol=0.01)
    if suspect.any():
        raise InputError(
            f"{name}, column {suspect.argmax() + 1}, looks like labels, counts, probabilities or "
            "the digits after a decimal comma. Save the loadings alone in one column, with "
            "decimal points. Each is taken to be equally likely."
        )
