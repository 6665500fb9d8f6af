"""NumPy's files of one array or of several."""

from phasediag.reading.opening import numpy_arrays
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".npy", ".npz")


def read(path: str) -> list[Entry]:
    """The arrays of the file. Nothing is unpickled."""
    return entries_of(numpy_arrays(path), path)
