"""MATLAB's files, of every version."""

from phasediag.reading.opening import reading
from phasediag.weights.entry import Entry, entries_of
from phasediag.weights.formats import hdf5

SUFFIXES = (".mat",)


def read(path: str) -> list[Entry]:
    """The variables of the file. Version 7.3 is HDF5, with the axes of each array in reverse."""
    from scipy.io import matlab

    with reading(path, "a MATLAB file", 8) as source, source.open("rb") as file:
        if matlab.matfile_version(file)[0] < 2:
            return entries_of(matlab.loadmat(file, simplify_cells=True), path)
    return hdf5.read(path, transposed=True)
