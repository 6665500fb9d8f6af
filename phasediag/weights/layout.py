"""Which of a file's arrays are the weights, which way up they are, and which are the biases."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning, InputError
from phasediag.weights.entry import Entry
from phasediag.weights.libraries import STACKS, Library

_WEIGHTS = r"w|j|weights?|weight_?matrix|couplings?|kernel|components|w_?vh|w_?hv"
VISIBLE, HIDDEN = "visibles?|vis|v", "hiddens?|hid|h"
BIAS = r"(b|bias|biases|intercept|field|fields)"
_LOWER = rf"a|({VISIBLE})_?{BIAS}|{BIAS}_?({VISIBLE})"
_UPPER = rf"c|({HIDDEN})_?{BIAS}|{BIAS}_?({HIDDEN})"
_LETTERS = {"a", "b", "c"}
"""Authors differ on which of these are the visible biases. Most give them the earlier letter."""


@dataclass(frozen=True)
class Choice:
    """One decision about how a file was read, such as its units.

    Attributes:
        value: What was used.
        origin: "given" by the user, stated by the "file", known from its "layout", or "assumed".
    """

    value: str | float | list[str] | list[float] | list[list[str]]
    origin: str


def natural(text: str) -> list[str | int]:
    """A sort key under which w2 comes before w10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]+)", text))]


def named(entries: Sequence[Entry], key: str) -> list[Entry]:
    """The entries that the user's `key` names: by their key, its last part, or their file."""

    def names(entry: Entry) -> set[str]:
        whole_file = set() if entry.key else {entry.file, Path(entry.file).name}
        return {entry.name, entry.short_name, *whole_file}

    return [entry for entry in entries if key in names(entry)]


def the_one_named(entries: Sequence[Entry], key: str) -> Entry:
    """The entry that the user's `key` names. None, or several, are refused."""
    found = named(entries, key)
    found = [entry for entry in found if entry.name == key] or found
    if len(found) != 1:
        raise InputError(f"{len(found)} arrays are named {key!r}. Choose among {listing(entries)}.")
    return found[0]


def unit_values(entry: Entry, width: int, what: str) -> Array:
    """A value for each unit of a layer, from a vector, an image or one number for all."""
    if entry.size not in (1, width):
        raise InputError(
            f"the {what} {entry} have the shape {entry.shape}, but their layer has {width} "
            f"units. Check --rows, or name one vector per layer with --{what}."
        )
    return np.broadcast_to(entry.numbers().ravel(), width)


def listing(entries: Sequence[Entry]) -> str:
    """The first few arrays, for a message."""
    arrays = [f"{entry.name} {entry.shape}" for entry in entries if entry.axes]
    return ", ".join(arrays[:12]) + ", …" * (len(arrays) > 12) or "no array"


def find_weights(entries: Sequence[Entry], keys: Sequence[str] | None) -> list[Entry]:
    """The matrices of the bonds, from the visible layer up. There may be none."""
    if keys is not None:
        return [entry for key in keys for entry in named(entries, key) if len(entry.shape) > 1]
    matrices = [entry for entry in entries if len(entry.axes) > 1]
    stacked = [name for library in STACKS for name in library.matrices]
    if stack := [entry for name in stacked for entry in matrices if entry.leaf == name]:
        return stack
    by_name = [e for e in entries if len(e.shape) > 1 and e.axes and _is(_WEIGHTS, e)]
    chosen = by_name + [e for e in matrices if not e.key and e not in by_name]
    # The bonds in one file differ by a number. Other pairs, as model/W and ema/W, are rivals.
    stems = {(e.file, re.sub("_?[0-9]+", "", e.key)) for e in by_name}
    unnamed = {re.sub("[0-9]+", "", entry.key) for entry in matrices if not chosen}
    if len(unnamed) > 1 or len(stems) > len({file for file, _ in stems}):
        raise InputError(
            f"there is no telling which of {listing(matrices)} are the weights. "
            "Name them with --weights, from the visible layer up."
        )
    files = list(dict.fromkeys(entry.file for entry in entries))
    return sorted(chosen or matrices, key=lambda e: (files.index(e.file), natural(e.key)))


def stored_shape(entry: Entry, rows: str) -> tuple[int, int]:
    """The rows and columns of a matrix, whatever axes of length 1 it was saved with.

    Of three axes, two are an image's. They are the lower layer, which `rows` places.
    """
    shape = entry.axes if len(entry.axes) > 1 else entry.shape[-2:]
    if rows == "lower":
        return math.prod(shape[:-1]), shape[-1]
    return shape[0], math.prod(shape[1:])


def find_rows(weights: Sequence[Entry], others: Sequence[Entry], library: Library | None) -> Choice:
    """Whether the rows are the "lower" or the "upper" layer, if the library or the biases show it.

    Matrices that fit together only when transposed are no evidence, since they may simply have
    been given in the reverse order.
    """
    if library and weights[0].leaf in library.matrices:
        return Choice(library.rows, "layout")
    shapes = [stored_shape(entry, "lower") for entry in weights]
    placed = {
        entry: layer
        for entry in others
        if len(entry.axes) == 1 and (layer := _named_layer(entry, weights, others)) is not None
    }
    fitting = [
        rows
        for rows, widths in (("lower", chain(shapes)), ("upper", chain([s[::-1] for s in shapes])))
        if placed and widths and all(e.size == widths[layer] for e, layer in placed.items())
    ]
    if len(fitting) != 1:
        return Choice("lower", "assumed")
    if not {entry.leaf for entry in placed} <= _LETTERS:
        return Choice(fitting[0], "file")
    if fitting == ["upper"]:
        visible = min(placed, key=lambda entry: placed[entry])
        warnings.warn(
            f"{visible.short_name!r} is taken for the visible biases, so the visible layer has "
            f"{visible.size} units and lies in the columns. Give --rows upper if that is right, "
            "and --rows lower if it is not.",
            AccuracyWarning,
            stacklevel=2,
        )
    return Choice(fitting[0], "assumed")


def chain(shapes: Sequence[tuple[int, int]]) -> list[int] | None:
    """The layers' widths, if matrices of these shapes can lie one on top of the other."""
    if any(below[1] != above[0] for below, above in pairwise(shapes)):
        return None
    return [shapes[0][0], *(shape[1] for shape in shapes)]


def find_biases(
    weights: Sequence[Entry],
    others: Sequence[Entry],
    widths: Sequence[int],
    library: Library | None,
) -> tuple[list[list[Entry]], str]:
    """Each layer's vectors of biases, and the origin of that choice: "file" or "assumed".

    A name like vbias fixes the layer. An inner layer of stacked RBMs has two vectors, one from
    each RBM. The remaining vectors go to the layers of their length in order, from the visible
    layer up.
    """
    layers: list[list[Entry]] = [[] for _ in widths]
    loose = []
    for entry in sorted(others, key=lambda e: (not _is(f"{_LOWER}|{VISIBLE}", e), natural(e.name))):
        if len(entry.axes) > 1 or not entry.shape:
            continue
        if library and entry.leaf in dict(library.biases):
            layer = _library_layer(entry, weights, library)
        else:
            layer = _named_layer(entry, weights, others, widths)
        if layer is not None and (entry.axes or widths[layer] == 1):
            layers[layer].append(entry)
        elif not entry.key or _may_be_biases(entry, widths):
            loose.append(entry)
    for layer, found in enumerate(layers):
        if len(found) > (2 if 0 < layer < len(weights) else 1):
            raise InputError(
                f"{listing(found)} could each be the biases of layer {layer}. Choose with --biases."
            )
    lettered = any(entry.leaf in _LETTERS for found in layers for entry in found)
    origin = "assumed" if lettered and not library else "file"
    for axes in dict.fromkeys(entry.axes for entry in loose):
        vectors = [entry for entry in loose if entry.axes == axes]
        free = [
            found for found, n in zip(layers, widths, strict=True) if not found and axes == (n,)
        ]
        if len(vectors) != len(free):
            raise InputError(
                f"there is no telling which layers have the biases {listing(vectors)}: the widths "
                f"are {tuple(widths)}. Name one per layer with --biases, or none for a layer."
            )
        origin = "assumed" if len(free) > 1 else origin
        for found, entry in zip(free, vectors, strict=True):
            found.append(entry)
    return layers, origin


def _is(pattern: str, entry: Entry) -> bool:
    """Whether the last part of the entry's name, less any number, is of this pattern."""
    return bool(re.fullmatch(f"({pattern})_?[0-9]*", entry.leaf))


def _may_be_biases(entry: Entry, widths: Sequence[int]) -> bool:
    if _is("arr|", entry):
        return entry.axes in [(width,) for width in widths]
    return bool(entry.axes) and _is(f"{BIAS}|{_LOWER}|{_UPPER}", entry)


def _library_layer(entry: Entry, weights: Sequence[Entry], library: Library) -> int | None:
    """The layer of a library's biases, counted from the matrix that is saved beside them."""
    bond = next((b for b, matrix in enumerate(weights) if _scope(matrix) == _scope(entry)), 0)
    if weights[bond].leaf not in library.matrices:
        return None
    layer = bond + dict(library.biases)[entry.leaf] - library.matrices.index(weights[bond].leaf)
    return layer if 0 <= layer <= len(weights) else None


def _named_layer(
    entry: Entry, weights: Sequence[Entry], others: Sequence[Entry], widths: Sequence[int] = ()
) -> int | None:
    """The layer to which a vector belongs by its name, or None if the name does not tell.

    A name like hbias is relative to a bond: the one that is saved in the same group or file.
    Once the `widths` are known, a letter yields to them.
    """
    name = entry.leaf
    beside = [bond for bond, matrix in enumerate(weights) if _scope(matrix) == _scope(entry)]
    bond = beside[0] if len(beside) == 1 else 0 if len(weights) == 1 else None
    if name in _LETTERS:
        pair = sorted({other.leaf for other in others} & _LETTERS)
        if len(pair) != 2 or bond is None:
            return None
        usual, other = (bond, bond + 1) if name == pair[0] else (bond + 1, bond)
        return other if widths and widths[other] == entry.size != widths[usual] else usual
    if len(weights) == 1 and not _is("a|c", entry):  # With one bond, a number adds nothing.
        name = re.sub("_?[0-9]+", "", name)
    if re.fullmatch(_LOWER, name):
        return bond or 0
    return bond + 1 if bond is not None and re.fullmatch(_UPPER, name) else None


def _scope(entry: Entry) -> tuple[str, list[str]]:
    """The group in which an array lies. For one that is a whole file, that is its folder."""
    if not entry.key:
        return str(Path(entry.file).parent), []
    return entry.file, re.split("[/.]", entry.key)[:-1]
