"""The named arrays in a file of weights, or in an object in memory, whatever its format."""

import os
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.trained.reading import DamagedError, numpy_arrays, reading, require_room

SKLEARN_KEYS = ("components_", "intercept_visible_", "intercept_hidden_")
TORCH_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".tar")

_SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "C64": "<c8"}


@dataclass(frozen=True, eq=False)
class Entry:
    """One array, which is read when it is needed.

    Attributes:
        file: Where it lies, as the user named it.
        key: Its name there, with groups joined by "/". Empty if it is the whole file.
        shape: Its shape as stored.
        read: Returns its values.
    """

    file: str
    key: str
    shape: tuple[int, ...]
    read: Callable[[], np.ndarray]

    @property
    def name(self) -> str:
        """The key, or else the file's name without its suffix."""
        return self.key or Path(self.file).stem

    @property
    def axes(self) -> tuple[int, ...]:
        """The shape without its axes of length 1."""
        return tuple(length for length in self.shape if length != 1)

    def __str__(self) -> str:
        return f"{self.key!r} in {self.file!r}" if self.key else repr(self.file)


def entries(source: Any, label: str) -> list[Entry]:
    """The arrays of a path, an array, a mapping, a PyTorch module or a BernoulliRBM."""
    if isinstance(source, str | os.PathLike):
        return _file_entries(os.fspath(source))
    if hasattr(source, "state_dict"):
        source = source.state_dict()
    elif hasattr(source, "gibbs") and hasattr(source, "fit"):
        if not hasattr(source, "components_"):
            raise InputError("the BernoulliRBM has no weights yet. Call its fit method first.")
        source = {key: getattr(source, key) for key in SKLEARN_KEYS}
    found = _in_memory(source, label)
    if not found:
        raise InputError(
            f"{label} is of type {type(source).__name__}, and holds no array. Give a path, an "
            "array, a dict of arrays, a Network or a fitted BernoulliRBM, or a list of those."
        )
    return found


def _file_entries(path: str) -> list[Entry]:
    suffix = Path(path).suffix.lower()
    if suffix in (".npy", ".npz"):
        return _in_memory(numpy_arrays(path), path)
    if suffix in (".h5", ".hdf5", ".hdf"):
        return _hdf5(path, transposed=False)
    if suffix == ".mat":
        return _matlab(path)
    if suffix == ".safetensors":
        return _in_memory(_safetensors(path), path)
    if suffix in TORCH_SUFFIXES:
        return _in_memory(_torch(path), path)
    if suffix in (".csv", ".tsv", ".txt", ".dat", ""):
        return _in_memory(_text(path), path)
    pickled = "A pickle can run code, so none is read. " * (
        suffix in (".pkl", ".pickle", ".joblib")
    )
    raise InputError(
        f"{path!r} is of an unknown type. {pickled}Give .npy, .npz, .h5, .mat, .safetensors, .pt, "
        ".csv or .txt, or pass the arrays to phasediag.locate in Python."
    )


def _in_memory(tree: Any, file: str) -> list[Entry]:
    return [Entry(file, key, a.shape, partial(np.asarray, a)) for key, a in _leaves(tree, "")]


def _leaves(tree: Any, key: str) -> Iterator[tuple[str, np.ndarray]]:
    """The numbers, texts and arrays in nested dicts, lists and MATLAB cells."""
    if hasattr(tree, "detach"):
        tensor = tree.detach().cpu()
        tree = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    elif hasattr(tree, "toarray"):
        tree = tree.toarray()
    elif hasattr(tree, "to_numpy"):
        tree = tree.to_numpy()
    if isinstance(tree, list | tuple) and tree and all(map(np.isscalar, tree)):
        tree = np.array(tree)
    if isinstance(tree, list | tuple) or getattr(tree, "dtype", None) == np.dtype(object):
        tree = dict(enumerate(tree.flat if isinstance(tree, np.ndarray) else tree))
    if isinstance(tree, Mapping):
        for name, branch in tree.items():
            if not re.match(r"__|optim(i[sz]ers?)?(\b|_|[0-9])", str(name)):
                yield from _leaves(branch, f"{key}/{name}" if key else str(name))
    elif np.isscalar(tree) or hasattr(tree, "__array__"):
        yield key, np.asarray(tree)


def _hdf5(path: str, transposed: bool) -> list[Entry]:
    """The datasets and the root's attributes. The file is never locked, nor held open."""
    import h5py

    def read(key: str) -> np.ndarray:
        with reading(path, "HDF5") as source, h5py.File(source, "r", locking=False) as file:
            require_room(file[key].size, path)
            values = np.asarray(file[key][()])
        return values.T if transposed else values

    def note(key: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            shape = item.shape[::-1] if transposed else item.shape
            # The rbms library links each array both inside and beside its group "params".
            short = re.sub("/params/", "/", key)
            found[short] = Entry(path, short, shape, partial(read, key))

    with reading(path, "HDF5") as source, h5py.File(source, "r", locking=False) as file:
        found = {entry.key: entry for entry in _in_memory(dict(file.attrs), path)}
        file.visititems(note)
    return list(found.values())


def _matlab(path: str) -> list[Entry]:
    from scipy.io import matlab

    with reading(path, "a MATLAB file") as source, source.open("rb") as file:
        require_room(source.stat().st_size / 8, path)
        if matlab.matfile_version(file)[0] < 2:
            return _in_memory(matlab.loadmat(file, simplify_cells=True), path)
    return _hdf5(path, transposed=True)  # Version 7.3 is HDF5, with the axes in reverse.


def _safetensors(path: str) -> dict[str, Any]:
    import safetensors

    with reading(path, "safetensors") as source:
        require_room(source.stat().st_size / 2, path)
        with safetensors.safe_open(source, "numpy") as file:
            arrays: dict[str, Any] = dict(file.metadata() or {})
        for key, tensor in safetensors.deserialize(source.read_bytes()):
            if tensor["dtype"] == "BF16":  # NumPy lacks it: the upper half of a float32.
                values = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
            elif tensor["dtype"] in _SAFETENSORS_TYPES:
                values = np.frombuffer(tensor["data"], _SAFETENSORS_TYPES[tensor["dtype"]])
            else:
                values = np.full(tensor["shape"], tensor["dtype"])
            arrays[key] = values.reshape(tensor["shape"])
    return arrays


def _torch(path: str) -> Any:
    remedy = "Run: pip install 'phasediag[torch]', or save the arrays as .npz or safetensors."
    try:
        import torch
    except ImportError:
        raise InputError(f"{path!r} needs PyTorch, which is not installed. {remedy}") from None
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < (2, 6):
        raise InputError(
            f"{path!r} needs PyTorch 2.6 or later: in {torch.__version__} a file can run code even "
            f"with weights_only. {remedy}"
        )
    with reading(path, "a PyTorch state dict") as source:
        require_room(source.stat().st_size / 4, path)
        try:
            return torch.load(source, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise InputError(
                f"{path!r} holds something other than tensors, and nothing else is unpickled. "
                "Save it as torch.save(model.state_dict(), path)."
            ) from None


def _text(path: str) -> np.ndarray:
    from phasediag.trained.tables import read_table

    with reading(path, "a table") as source:
        require_room(source.stat().st_size / 2, path)
        try:
            return read_table(source.read_bytes(), path, finite=False)
        except InputError as error:  # Cut short, say, or with empty cells: so pandas writes NaN.
            raise DamagedError(error) from None
