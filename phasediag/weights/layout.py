"""Which of a file's arrays are the weights, which way up they are, and which are the biases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from phasediag.errors import InputError
from phasediag.weights.entry import Entry
from phasediag.weights.libraries import BY_MATRIX

_WEIGHTS = r"w|j|weights?|weight_?matrix|couplings?|kernel|components|w_?vh|w_?hv"
_BIAS = r"(b|bias|biases|intercept|field|fields)"
_LOWER = rf"a|(v|vis|visible)_?{_BIAS}|{_BIAS}_?(v|vis|visible)"
_UPPER = rf"c|(h|hid|hidden)_?{_BIAS}|{_BIAS}_?(h|hid|hidden)"
_VISIBLE = rf"{_LOWER}|v|vis|visible"


@dataclass(frozen=True)
class Choice:
    """One decision about how a file was read, such as its units.

    Attributes:
        value: What was used.
        origin: "given" by the user, stated by the "file", known from its "layout", or "assumed".
    """

    value: str | float | list[str] | list[list[str]]
    origin: str


def natural(text: str) -> list[str | int]:
    """A sort key under which w2 comes before w10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split("([0-9]+)", text))]


def named(entries: Sequence[Entry], key: str) -> list[Entry]:
    """The entries that the user's `key` names: by their key, its last part, or their file."""

    def names(entry: Entry) -> set[str]:
        whole_file = set() if entry.key else {entry.file, Path(entry.file).name}
        return {entry.name, re.split("[/.]", entry.name)[-1], *whole_file}

    return [entry for entry in entries if key in names(entry)]


def listing(entries: Sequence[Entry]) -> str:
    """The first few arrays, for a message."""
    arrays = [f"{entry.name} {entry.shape}" for entry in entries if entry.axes]
    return ", ".join(arrays[:12]) + ", …" * (len(arrays) > 12) or "no array"


def find_weights(entries: Sequence[Entry], keys: Sequence[str] | None) -> list[Entry]:
    """The matrices of the bonds, from the visible layer up. There may be none."""
    if keys is not None:
        return [entry for key in keys for entry in named(entries, key) if len(entry.shape) > 1]
    matrices = [entry for entry in entries if len(entry.axes) > 1]
    stacked = [name for name, library in BY_MATRIX.items() if library.layers]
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


def stored_shape(entry: Entry) -> tuple[int, int]:
    """The rows and columns of a matrix, whatever axes of length 1 it was saved with."""
    rows, columns = entry.axes if len(entry.axes) == 2 else entry.shape[-2:]
    return rows, columns


def find_rows(weights: Sequence[Entry], others: Sequence[Entry]) -> Choice:
    """Whether the rows are the "lower" or the "upper" layer, if the keys or the biases show it.

    Matrices that fit together only when transposed are no evidence, since they may simply have
    been given in the reverse order.
    """
    if library := BY_MATRIX.get(weights[0].leaf):
        return Choice(library.rows, "layout")
    shapes = [stored_shape(entry) for entry in weights]
    placed = [
        (layer, entry.axes)
        for entry in others
        if len(entry.axes) == 1 and (layer := _named_layer(entry, weights, others)) is not None
    ]
    fitting = [
        rows
        for rows, widths in (("lower", chain(shapes)), ("upper", chain([s[::-1] for s in shapes])))
        if placed and widths and all(axes == (widths[layer],) for layer, axes in placed)
    ]
    if len(fitting) != 1:
        return Choice("lower", "assumed")
    return Choice(fitting[0], _origin_of_names(others))


def chain(shapes: Sequence[tuple[int, int]]) -> list[int] | None:
    """The layers' widths, if matrices of these shapes can lie one on top of the other."""
    if any(below[1] != above[0] for below, above in pairwise(shapes)):
        return None
    return [shapes[0][0], *(shape[1] for shape in shapes)]


def find_biases(
    weights: Sequence[Entry], others: Sequence[Entry], widths: Sequence[int]
) -> tuple[list[list[Entry]], str]:
    """Each layer's vectors of biases, and the origin of that choice: "file" or "assumed".

    A name like vbias fixes the layer. An inner layer of stacked RBMs has two vectors, one from
    each RBM. The remaining vectors go to the layers of their length in order, from the visible
    layer up.
    """
    layers: list[list[Entry]] = [[] for _ in widths]
    loose = []
    for entry in sorted(others, key=lambda e: (not _is(_VISIBLE, e), natural(e.name))):
        if len(entry.axes) > 1 or not entry.shape:
            continue
        if (layer := _named_layer(entry, weights, others)) is not None:
            layers[layer].append(entry)
        elif not entry.key or _may_be_biases(entry, widths):
            loose.append(entry)
    for layer, found in enumerate(layers):
        if len(found) > (2 if 0 < layer < len(weights) else 1):
            raise InputError(
                f"{listing(found)} could each be the biases of layer {layer}. Choose with --biases."
            )
    origin = _origin_of_names(others)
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


def _origin_of_names(others: Sequence[Entry]) -> str:
    """Biases named b and c are only "assumed", since authors differ on which one is visible."""
    return "assumed" if {"b", "c"} <= {entry.leaf for entry in others} else "file"


def _may_be_biases(entry: Entry, widths: Sequence[int]) -> bool:
    if _is("arr|", entry):
        return entry.axes in [(width,) for width in widths]
    return bool(entry.axes) and _is(f"{_BIAS}|{_LOWER}|{_UPPER}", entry)


def _named_layer(entry: Entry, weights: Sequence[Entry], others: Sequence[Entry]) -> int | None:
    """The layer to which a vector belongs by its name, or None if the name does not tell.

    A name like hbias is relative to a bond: the one that is saved in the same group or file.
    """
    name, library = entry.leaf, BY_MATRIX.get(weights[0].leaf)
    if library and name in library.layers:
        layer = library.layers.index(name) - library.matrices.index(weights[0].leaf)
        return layer if 0 <= layer <= len(weights) else None
    beside = [bond for bond, matrix in enumerate(weights) if _scope(matrix) == _scope(entry)]
    bond = beside[0] if len(beside) == 1 else 0 if len(weights) == 1 else None
    letters = {other.leaf for other in others} & {"a", "b", "c"}
    if name in letters:  # Of (a, b) or (b, c), the first is the visible layer's.
        pair = sorted(letters) if len(letters) == 2 and bond is not None else []
        return (bond or 0) + pair.index(name) if pair else None
    if len(weights) == 1 and not _is("a|c", entry):  # With one bond, a number adds nothing.
        name = re.sub("_?[0-9]+", "", name)
    if re.fullmatch(_LOWER, name):
        return bond or 0
    return bond + 1 if bond is not None and re.fullmatch(_UPPER, name) else None


def _scope(entry: Entry) -> tuple[str, list[str]]:
    return entry.file, re.split("[/.]", entry.key)[:-1]
