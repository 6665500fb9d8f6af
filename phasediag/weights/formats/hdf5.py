"""HDF5 files, which a training may still be writing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from phasediag.reading.opening import reading, require_room
from phasediag.weights.entry import Entry, Unread, entries_of

SUFFIXES = (".h5", ".hdf5", ".hdf")

_KERAS_OPTIMISER = "optimizer/vars/"  # Its arrays have the shapes of the weights.


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """The file, without a lock, which would make a training fail at its next write."""
    import h5py

    with reading(path, "HDF5") as source:
        try:
            file = h5py.File(source, "r", locking=False)
        except OSError as error:
            if "locking flag" not in str(error):
                raise
            # This process has the file open already. HDF5 shares it only on the same terms.
            file = h5py.File(source, "r")
        with file:
            yield file


def values(path: str, key: str) -> np.ndarray:
    """One dataset. The file is not held open."""
    with opened(path) as file:
        require_room(file[key].size, path)
        return np.asarray(file[key][()])


def read(path: str) -> list[Entry]:
    """The datasets, and the attributes of the root, of each group and of each dataset."""
    import h5py

    def note(key: str, item: Any) -> None:
        # The rbms library links each array both inside and beside its group "params".
        short = key.replace("/params/", "/")
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            found[short] = Unread(item.shape, partial(values, path, key))
        for name, value in item.attrs.items():
            plain = isinstance(value, str | bytes) or np.asarray(value).dtype.kind in "iufc"
            if plain and not name.startswith("_"):  # Such as netCDF's own bookkeeping.
                found.setdefault(f"{short}/{name}", value)

    with opened(path) as file:
        found = dict(file.attrs)
        file.visititems(note)
        entries = [e for key, value in found.items() for e in _keyed(key, value, path)]
    return [entry for entry in entries if not entry.key.startswith(_KERAS_OPTIMISER)]


def _keyed(key: str, value: Any, path: str) -> list[Entry]:
    return [
        replace(entry, key=f"{key}/{entry.key}".rstrip("/")) for entry in entries_of(value, path)
    ]
