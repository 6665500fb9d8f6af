"""HDF5 files, which a training may still be writing."""

import re
from functools import partial
from typing import Any

import numpy as np

from phasediag.reading.opening import reading, require_room
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".h5", ".hdf5", ".hdf")


def read(path: str, transposed: bool = False) -> list[Entry]:
    """The datasets and the root's attributes. The file is never locked, nor held open."""
    import h5py

    def values_of(key: str) -> np.ndarray:
        with reading(path, "HDF5") as source, h5py.File(source, "r", locking=False) as file:
            require_room(file[key].size, path)
            values = np.asarray(file[key][()])
        return values.T if transposed else values

    def note(key: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            shape = item.shape[::-1] if transposed else item.shape
            # The rbms library links each array both inside and beside its group "params".
            short = re.sub("/params/", "/", key)
            found[short] = Entry(path, short, shape, partial(values_of, key))

    with reading(path, "HDF5") as source, h5py.File(source, "r", locking=False) as file:
        found = {entry.key: entry for entry in entries_of(dict(file.attrs), path)}
        file.visititems(note)
    return list(found.values())
