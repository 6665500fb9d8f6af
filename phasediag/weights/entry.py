"""An Entry is one named array, whatever the format or the object that it came from."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.reading.opening import DamagedError, require_room
from phasediag.runtime.numbers import LARGEST
from phasediag.weights.units import outside_the_theory

_OPTIMISER = r"optim(i[sz]ers?)?((_|[0-9])[^/.]*)?[/.]"
_MOST_TEXTS = 64  # Enough to name each layer's kind. A longer array is not read in search of words.


@dataclass(frozen=True)
class Unread:
    """An array of known shape, which is read only if it is needed."""

    shape: tuple[int, ...]
    read: Callable[[], np.ndarray]


@dataclass(frozen=True, eq=False)
class Entry:
    """One array, which is read when it is needed.

    Attributes:
        file: Where it lies, as the user named it.
        key: Its name there, with groups joined by "/". Empty if it is the whole file.
        shape: Its shape as stored.
        read: Returns its values.
        format: The name of its file's format, or None if it was given in memory.
    """

    file: str
    key: str
    shape: tuple[int, ...]
    read: Callable[[], np.ndarray]
    format: str | None = None

    @property
    def name(self) -> str:
        """The key, or else the file's name without its suffix."""
        return self.key or Path(self.file).stem

    @property
    def short_name(self) -> str:
        """The last part of the name: "W" for the key "model/rbm.W"."""
        return re.split("[/.]", self.name)[-1]

    @property
    def leaf(self) -> str:
        """The short name as patterns see it: in lower case, and without outer underscores."""
        return self.short_name.lower().strip("_")

    @property
    def axes(self) -> tuple[int, ...]:
        """The shape without its axes of length 1."""
        return tuple(length for length in self.shape if length != 1)

    @property
    def size(self) -> int:
        """The number of values."""
        return math.prod(self.shape)

    def is_text(self) -> bool:
        """Whether it is a text, or a short list of texts."""
        return self.size <= _MOST_TEXTS and self.read().dtype.kind in "SUO"

    def text(self) -> str:
        """The values as text, joined by commas."""
        values = self.read().ravel().tolist()
        return ",".join(
            value.decode(errors="replace") if isinstance(value, bytes) else str(value)
            for value in values
        )

    def numbers(self) -> Array:
        """The values as finite floats. Complex ones, as in a neural quantum state, are refused."""
        values = self.read()
        if values.dtype.kind == "c" or values.dtype.names in (("real", "imag"), ("r", "i")):
            raise outside_the_theory(f"{self} is complex", "complex weights")
        if values.dtype.kind not in "iuf":
            raise InputError(f"{self} does not hold floating-point numbers. Save it as float32.")
        values = values.astype(np.float64, copy=False)
        if values.size and not -LARGEST <= values.min() <= values.max() <= LARGEST:
            raise DamagedError(
                f"{self} holds NaN, or a number beyond ±{LARGEST:g}. "
                "The training may have diverged: give an earlier checkpoint."
            )
        return values

    def __str__(self) -> str:
        return f"{self.key!r} in {self.file!r}" if self.key else repr(self.file)


def with_leaf(entries: Sequence[Entry], leaf: str) -> Entry | None:
    """The first of the entries that has this leaf, if any."""
    return next((entry for entry in entries if entry.leaf == leaf), None)


def needed(entries: Sequence[Entry], leaf: str) -> Entry:
    """An entry that a library always writes. Without it, the file was cut short."""
    if (entry := with_leaf(entries, leaf)) is None:
        raise DamagedError(f"{entries[0].file!r} lacks {leaf!r}. Check that it is complete.")
    return entry


def entries_of(tree: Any, file: str) -> list[Entry]:
    """The entries of an array, or of nested containers of arrays, that came from `file`."""
    return list(_leaves(tree, file, ""))


def _leaves(tree: Any, file: str, key: str) -> Iterator[Entry]:
    """The numbers, texts and arrays in nested dicts, lists and MATLAB cells.

    An optimiser's state is passed over, since its arrays have the shapes of the weights.
    """
    if hasattr(tree, "detach") or hasattr(tree, "toarray"):
        tree = Unread(tuple(tree.shape), partial(_dense, tree, file))
    elif hasattr(tree, "to_numpy"):
        tree = tree.to_numpy()
    if getattr(tree, "dtype", None) == np.dtype(object):
        tree = list(np.asarray(tree).flat)
    if isinstance(tree, list | tuple):
        tree = np.array(tree) if tree and all(map(np.isscalar, tree)) else dict(enumerate(tree))
    if isinstance(tree, Mapping):
        for name, branch in tree.items():
            group = f"{name}/" if isinstance(branch, Mapping | list | tuple) else str(name)
            if not re.match(f"__|{_OPTIMISER}", group):
                yield from _leaves(branch, file, f"{key}/{name}" if key else str(name))
    elif isinstance(tree, Unread):
        yield Entry(file, key, tree.shape, tree.read)
    elif np.isscalar(tree) or hasattr(tree, "__array__"):
        array = np.asarray(tree)
        yield Entry(file, key, array.shape, partial(np.asarray, array))


def _dense(array: Any, file: str) -> np.ndarray:
    """The values of a PyTorch tensor or a SciPy matrix, however sparse or quantised it is."""
    require_room(math.prod(array.shape), file)
    try:
        if hasattr(array, "toarray"):
            if hasattr(array, "check_format"):  # SciPy trusts the indices, but a file's may be bad.
                array.check_format()
            return array.toarray()
        tensor = array.detach().cpu()
        tensor = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    except (RuntimeError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0].rstrip(".!")
        raise DamagedError(
            f"{file!r} has an array whose values cannot be read: {cause}. Save it as dense float32."
        ) from None
