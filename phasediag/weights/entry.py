"""An Entry is one named array, whatever the format or the object that it came from."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np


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
    def leaf(self) -> str:
        """The last part of the name, in lower case: "w" for the key "model/rbm.W"."""
        return re.split("[/.]", self.name)[-1].lower().strip("_")

    @property
    def axes(self) -> tuple[int, ...]:
        """The shape without its axes of length 1."""
        return tuple(length for length in self.shape if length != 1)

    def __str__(self) -> str:
        return f"{self.key!r} in {self.file!r}" if self.key else repr(self.file)


def entries_of(tree: Any, file: str) -> list[Entry]:
    """The entries of an array, or of nested containers of arrays, that came from `file`."""
    return [Entry(file, key, a.shape, partial(np.asarray, a)) for key, a in _leaves(tree, "")]


def _leaves(tree: Any, key: str) -> Iterator[tuple[str, np.ndarray]]:
    """The numbers, texts and arrays in nested dicts, lists and MATLAB cells, each with its key.

    An optimiser's state is passed over, since its arrays have the shapes of the weights.
    """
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
