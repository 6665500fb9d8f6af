"""The kinds of unit: those that the theory covers, and the change from {0, 1} to ±1."""

import re
from collections.abc import Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.weights.entry import Entry
from phasediag.weights.libraries import torchrbm

UNITS = {"01": "{0, 1}", "pm1": "±1"}

_WORDS = {"Potts": "potts|categorical|softmax", "ReLU": "relu", "Gaussian": "gauss"}
_STATE_COUNT = r"(n|num)_?(states|colou?rs)"
_ABOUT_UNITS = rf"^(?!.*(init|noise)).*(type|kind|unit|model|nature|visible|hidden|{_STATE_COUNT})"
_PARAMETERS = {
    "ReLU": r"(gamma|theta)_?(plus|minus|p|n|m)\b",
    "Gaussian": r"(\b|_)(log_?)?(sigma|std|var|variance|precision|gamma)s?2?(\b|_)",
}


def to_spins(weights: Sequence[Array], biases: Sequence[Array]) -> tuple[list[Array], list[Array]]:
    """The couplings and fields of ±1 spins s = 2n − 1 that have the distribution of units n.

    J = W/4, and a unit's field is half its bias plus the sum of its own couplings.
    """
    couplings = [matrix / 4 for matrix in weights]
    fields = [bias / 2 for bias in biases]
    for bond, matrix in enumerate(couplings):
        fields[bond] += matrix.sum(axis=1)
        fields[bond + 1] += matrix.sum(axis=0)
    return couplings, fields


def stated_units(entries: Sequence[Entry]) -> str | None:
    """The units that a file states in its model_type. A file that names other units is refused."""
    units = None
    for entry in entries:
        if entry.axes or not re.search(_ABOUT_UNITS, entry.key.lower()):
            continue
        value = entry.read().item()
        text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
        kinds = [kind for kind, words in _WORDS.items() if re.search(words, text.lower())]
        if entry.leaf == "model_type" and re.fullmatch("[A-Z]{1,3}R?BM(_[A-Z]+)?", text):
            units, kinds = torchrbm.BINARY_MODELS.get(text), torchrbm.other_units(text)
        if re.fullmatch(_STATE_COUNT, entry.leaf) and text.isdigit() and int(text) > 2:
            kinds = ["Potts"]
        if kinds:
            raise _outside(f"{entry} is {text!r}", f"{kinds[0]} units")
    return units


def refuse_other_units(weights: Sequence[Entry], others: Sequence[Entry]) -> None:
    """Refuse an axis for Potts states, imaginary parts, and the parameters of continuous units."""
    for entry in weights:
        if len(entry.axes) > 2:
            kind = "Potts units" if len(entry.axes) == 3 else "convolutional or Potts weights"
            raise _outside(f"{entry} has the shape {entry.shape}", kind)
    for entry in others:
        if len(entry.axes) > 1 and re.fullmatch("(v|h)_?bias", entry.leaf):
            raise _outside(f"{entry} gives each unit several biases", "Potts units")
        if entry.axes and re.search(r"(\b|_)imag(inary)?(\b|_)", entry.name.lower()):
            raise _outside(f"{entry} is an imaginary part", "complex weights")
    widths = {length for entry in weights for length in entry.axes}
    per_unit = [entry for entry in others if len(entry.axes) == 1 and entry.axes[0] in widths]
    for kind, pattern in _PARAMETERS.items():
        for entry in per_unit:
            if re.search(pattern, entry.name.lower()):
                raise _outside(f"{entry} gives each unit a parameter of its own", f"{kind} units")


def real_values(entry: Entry) -> Array:
    """The entry's numbers. Complex ones, as in a neural quantum state, are refused."""
    values = entry.read()
    if values.dtype.kind == "c" or values.dtype.names == ("real", "imag"):
        raise _outside(f"{entry} is complex", "complex weights")
    if values.dtype.kind not in "iuf":
        raise InputError(f"{entry} does not hold floating-point numbers. Save it as float32.")
    return values.astype(np.float64, copy=False)


def _outside(evidence: str, kind: str) -> InputError:
    return InputError(
        f"{evidence}: {kind} are outside the theory. Give a machine whose units are all binary, "
        "with one real matrix of weights per bond."
    )
