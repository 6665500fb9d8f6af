"""The arrays that found no place in the machine. One that could have had a place gets a warning."""

import re
import warnings
from collections.abc import Sequence

from phasediag.errors import AccuracyWarning
from phasediag.weights.energy import Layer
from phasediag.weights.entry import Entry
from phasediag.weights.given import Given
from phasediag.weights.layout import BIAS, HIDDEN, VISIBLE
from phasediag.weights.libraries import Library
from phasediag.weights.scales import role_by_name

_RECORDS = r"loss|^err|error|histor|rng|grad|moment|velocit|inc$|chain|sample|particle|data$"
"""What a training keeps beside its machine, often in the same shapes."""
_LAYER = f"(_?({VISIBLE}|{HIDDEN}|w|weights?)_?)?"
_ONE_FOR_ALL = rf"(?!b$){_LAYER}({BIAS}|offset|scale){_LAYER}"
_SPREAD = r"(?!.*init).*(sig|std|(^|_)var|precision).*"
_MOST_NAMED = 6


def left_out(unused: Sequence[Entry], library: Library | None) -> list[str]:
    """Each unused array with its shape, and with what it is if the library tells."""
    notes = dict(library.left_out) if library else {}
    return [
        f"{entry.name} {entry.shape}" + (f", {notes[entry.leaf]}" if entry.leaf in notes else "")
        for entry in unused
        if entry.axes
    ]


def warn_of_leftovers(
    unused: Sequence[Entry],
    layers: Sequence[Layer],
    unbiased: Sequence[int],
    library: Library | None,
    given: Given,
) -> None:
    """Warn of what has the shape of a bond, a bias, a scale or an offset, unless flags settle it.

    `unbiased` are the layers for which no biases were found.
    """
    widths = [len(layer.field) for layer in layers]
    continuous = not all(layer.kind.bounded for layer in layers)
    known = dict(library.left_out) if library else {}
    unused = [entry for entry in unused if entry.leaf not in known]
    for layer in unbiased if given.biases is None else ():
        if fitting := [e for e in unused if e.axes == (widths[layer],) and not role_by_name(e)]:
            unused.remove(fitting[0])
            _warn(
                f"layer {layer} was given no biases, though {fitting[0].short_name!r} has its "
                "length. If those are its biases, name them with --biases."
            )
    unused = [entry for entry in unused if not _is_record(entry)]
    vectors = [e for e in unused if (e.axes and e.size in widths) or _is_one_for_all(e, continuous)]
    matrices = [e for e in unused if len(e.axes) > 1 and set(e.axes) & set(widths)]
    if matrices and given.weights is None:
        _warn(
            f"the machine is read without {_names(matrices)}, which could be a bond. "
            "Name all the bonds with --weights, from the visible layer up."
        )
    if vectors and given.scales is None and given.offsets is None:
        _warn(
            f"the machine is read without {_names(vectors)}, which could be a layer's biases, "
            "scales or offsets. If so, give --biases, --scales or --offsets, and check --units. "
            "If not, --scales none says so."
        )


def _is_record(entry: Entry) -> bool:
    """Judged by the last part of the name that is not a mere number."""
    parts = re.split("[/.]", entry.name.lower().rstrip("0123456789/."))
    return bool(re.search(_RECORDS, parts[-1]))


def _is_one_for_all(entry: Entry, continuous: bool) -> bool:
    """Whether a single number has the name of a bias, an offset or a scale, and would matter."""
    is_spread = continuous and bool(re.fullmatch(_SPREAD, entry.leaf))
    if entry.axes or not (is_spread or re.fullmatch(_ONE_FOR_ALL, entry.leaf)):
        return False
    value = entry.read()
    return value.dtype.kind in "iuf" and value.item() != int(is_spread or "scale" in entry.leaf)


def _names(entries: Sequence[Entry]) -> str:
    """Short names, so that the checkpoints of one run all give the same warning."""
    names = [repr(entry.short_name) for entry in entries[:_MOST_NAMED]]
    return ", ".join(names) + ", …" * (len(entries) > _MOST_NAMED)


def _warn(message: str) -> None:
    warnings.warn(message, AccuracyWarning, stacklevel=3)
