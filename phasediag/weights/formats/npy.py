"""NumPy's files of one array or of several."""

from phasediag.reading.opening import numpy_arrays, reading
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".npy", ".npz")

_SPARSE = {"format", "shape", "data"}  # Among the keys that scipy.sparse.save_npz writes.


def read(path: str) -> list[Entry]:
    """The arrays of the file. Nothing is unpickled."""
    arrays = numpy_arrays(path)
    if not arrays.keys() >= _SPARSE:
        return entries_of(arrays, path)
    from scipy.sparse import load_npz

    with reading(path, "a sparse matrix") as source:
        return entries_of(load_npz(source), path)
