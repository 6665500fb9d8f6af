"""The arrays and numbers that found no place in the machine.

All are listed. One that could have had a place gets a warning, until flags settle all its places.
"""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence

from phasediag.errors import AccuracyWarning
from phasediag.readers.entry import Entry
from phasediag.readers.weights.energy import Layer
from phasediag.readers.weights.given import Given
from phasediag.readers.words import SPREADS, words

_MOST_NAMED = 6
_WITHOUT = "the machine is read without {}, which could be "
_DOUBTS = {
    "step": "the history is read without {}, for which the file gives no step. --weights picks it.",
    "temperature": "the temperature is read without {}. If that sets it, give -T.",
    "weights": _WITHOUT
    + "a bond. If so, name all the bonds with --weights, the visible one first.",
    "biases": _WITHOUT + "a layer's biases. If so, name each layer's with --biases.",
    "scales": _WITHOUT + "a layer's scales or offsets. Name it with that flag, or give {}.",
    "offsets": _WITHOUT + "a layer's offsets. Name it with --offsets, or give {}.",
}


def left_out(unused: Sequence[Entry], notes: Mapping[Entry, str]) -> list[str]:
    """Each array with its shape, and with what it is if the library tells. Then the rest."""
    arrays = (e for e in unused if e.axes)
    listed = [f"{e.name} {e.shape}, {notes.get(e, '')}".removesuffix(", ") for e in arrays]
    return listed + [entry.name for entry in unused if not entry.axes]


def warn_of_leftovers(
    unused: Sequence[Entry],
    weights: Sequence[Entry],
    layers: Sequence[Layer],
    unbiased: Sequence[int],
    given: Given,
) -> None:
    """`unbiased` are the layers for which no biases were found.

    A flag that names some arrays says nothing of the others, but "none" does, and --weights has
    chosen among matrices of one shape. Short names make all checkpoints give the same warning.
    """
    doubts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    settled = {flag for flag in ("biases", "temperature") if getattr(given, flag) is not None}
    keyed = [flag for flag in ("scales", "offsets") if getattr(given, flag)]
    settled |= {flag for flag in keyed if not any(given.per_layer(flag, len(layers)))}
    for entry in unused:
        is_rival = given.weights and any(entry.axes == matrix.axes for matrix in weights)
        if is_rival or "record" in words(entry.name) - words(weights[0].name):
            continue
        if flags := tuple(flag for flag in _places(entry, layers, unbiased) if flag not in settled):
            plain = entry.key and not (entry.stepless or entry.short_name.isdecimal())
            doubts[flags].append(repr(entry.short_name if plain else entry.name))
    for flags, names in doubts.items():
        listed = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
        none = " ".join(f"--{flag} none" for flag in flags)
        warnings.warn(_DOUBTS[flags[0]].format(listed, none), AccuracyWarning, stacklevel=2)


def _places(entry: Entry, layers: Sequence[Layer], unbiased: Sequence[int]) -> list[str]:
    """The flags that could give an entry a place: by its shape or, for one number, by its name.

    Beside a continuous layer, any real number could be its σ.
    """
    widths, said = [len(layer.field) for layer in layers], entry.words
    if entry.stepless:
        return ["step"]
    if said & {"temperature", "thermal"} and len(entry.axes) < 2 and not _is(entry, 1):
        return ["temperature"]
    if entry.axes:
        lacking = entry.size in (widths[layer] for layer in unbiased)
        of_units = ["biases"] * lacking + ["scales", "offsets"] * (entry.size in widths)
        is_bond = len(entry.axes) > 1 and {*entry.axes} & {*widths}
        return [] if entry.is_text() else ["weights"] * bool(is_bond) + of_units
    continuous = not all(layer.kind.bounded for layer in layers)
    named = {"biases": "bias" in said, "offsets": "offset" in said, "scales": "scale" in said}
    named["scales"] |= continuous and (bool(said & SPREADS) or entry.read().dtype.kind == "f")
    flags = (flag for flag in named if named[flag] and not entry.is_text())
    return [flag for flag in flags if not _is(entry, flag == "scales" and "log" not in said)]


def _is(entry: Entry, value: float) -> bool:
    return not entry.is_text() and bool((entry.read() == value).all())
