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


def left_out(unused: Sequence[Entry], notes: Mapping[Entry, str]) -> list[str]:
    """Each array with its shape, and with what it is if the library tells. Then the rest."""
    arrays = (e for e in unused if e.axes)
    listed = [f"{e.name} {e.shape}, {notes.get(e, '')}".removesuffix(", ") for e in arrays]
    return listed + [entry.name for entry in unused if not entry.axes]


def warn_of_leftovers(
    unused: Sequence[Entry], layers: Sequence[Layer], unbiased: Sequence[int], given: Given
) -> None:
    """`unbiased` are the layers for which no biases were found.

    Entries go by their short names, so that the checkpoints of one run all give the same warning.
    """
    doubts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for entry in unused:
        places = _places(entry, layers, unbiased)
        if unsettled := tuple(flag for flag in places if getattr(given, flag, None) is None):
            plain = entry.key and not (entry.stepless or entry.short_name.isdecimal())
            doubts[unsettled].append(repr(entry.short_name if plain else entry.name))
    for flags, names in doubts.items():
        listed = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
        warnings.warn(_doubt(flags, listed), AccuracyWarning, stacklevel=2)


def _places(entry: Entry, layers: Sequence[Layer], unbiased: Sequence[int]) -> list[str]:
    """The flags that could give an entry a place: by its shape or, for one number, by its name."""
    widths, said = [len(layer.field) for layer in layers], entry.words
    if entry.stepless:
        return ["step"]
    if "record" in words(entry.key):
        return []
    if said & {"temperature", "thermal"} and len(entry.axes) < 2 and not _is(entry, 1):
        return ["temperature"]
    if entry.axes:
        lacking = entry.size in (widths[layer] for layer in unbiased)
        of_units = ["biases"] * lacking + ["scales", "offsets"] * (entry.size in widths)
        is_bond = len(entry.axes) > 1 and {*entry.axes} & {*widths}
        return [] if entry.is_text() else ["weights"] * bool(is_bond) + of_units
    continuous = not all(layer.kind.bounded for layer in layers)
    is_scale = "scale" in said or (continuous and said & SPREADS)
    named = {
        "biases": "bias" in said and not _is(entry, 0),
        "offsets": "offset" in said and not _is(entry, 0),
        "scales": is_scale and not _is(entry, "log" not in said),
    }
    return [flag for flag in named if named[flag] and entry.read().dtype.kind in "iuf"]


def _is(entry: Entry, value: float) -> bool:
    return not entry.is_text() and bool((entry.read() == value).all())


def _doubt(flags: Sequence[str], names: str) -> str:
    if "step" in flags:
        return (
            f"the history is read without {names}, for which the file gives no step. "
            "To read such a machine alone, name its arrays with --weights and --biases."
        )
    if "temperature" in flags:
        return f"the temperature is read without {names}. If that sets it, give -T."
    if "weights" in flags:
        return (
            f"the machine is read without {names}, which could be a bond. "
            "Name all the bonds with --weights, from the visible layer up."
        )
    if "biases" in flags:
        return (
            f"the machine is read without {names}, which could be a layer's biases. "
            "Name each layer's with --biases, and none where it has none."
        )
    none = " ".join(f"--{flag} none" for flag in flags)
    return (
        f"the machine is read without {names}, which could be a layer's {' or '.join(flags)}. "
        f"If so, name it with {' or '.join(f'--{flag}' for flag in flags)}, and check --units. "
        f"If not, {none} says so."
    )
