"""The kinds of unit: those that the theory covers, and the change from {0, 1} to ±1."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.numbers import is_sequence
from phasediag.model.units import BERNOULLI, SPIN, Unit, parse_unit, unit_names
from phasediag.model.units import UNITS as KINDS
from phasediag.weights.entry import Entry
from phasediag.weights.layout import Choice
from phasediag.weights.libraries import torchrbm

UNITS = {"01": "{0, 1}", "pm1": "±1"}

_SHORT = {"01": BERNOULLI, "pm1": SPIN}
_WORDS = {"Potts": "potts|categorical|softmax", "ReLU": "relu", "Gaussian": "gauss"}
_STATE_COUNT = r"(n|num)_?(states|colou?rs)"
_ABOUT_UNITS = rf"^(?!.*(init|noise)).*(type|kind|unit|model|nature|visible|hidden|{_STATE_COUNT})"
_PARAMETERS = {
    "ReLU": r"(gamma|theta)_?(plus|minus|p|n|m)\b",
    "Gaussian": r"(\b|_)(log_?)?(sigma|std|var|variance|precision|gamma)s?2?(\b|_)",
}


def parse_kinds(given: str | Sequence[str]) -> tuple[Unit, ...]:
    """The kinds that a text like "01" or "gaussian,bernoulli" names, or a sequence of names."""
    names = given.split(",") if isinstance(given, str) else given
    if not is_sequence(names) or not len(names):
        names = [repr(given)]
    words = [str(name).strip().lower() for name in names]
    for word in words:
        if re.search(_WORDS["Potts"], word):
            raise _outside(f"units are {word!r}", "Potts units")
        if word not in _SHORT and word.partition(":")[0].strip() not in KINDS:
            raise InputError(
                f"units {word!r:.60} are unknown. Choose '01' or 'pm1', or for each layer "
                f"{unit_names()}."
            )
    return tuple(_SHORT.get(word) or parse_unit(word) for word in words)


def spelled(kinds: Sequence[Unit]) -> str:
    """The one spelling of these kinds: "01", "pm1", "relu" or the like of "gaussian,bernoulli"."""
    if len(set(kinds)) > 1:
        return ",".join(map(str, kinds))
    return next((word for word, kind in _SHORT.items() if kind == kinds[0]), str(kinds[0]))


def layer_kinds(units: str, layers: int) -> tuple[Unit, ...]:
    """The kind of each layer."""
    kinds = parse_kinds(units)
    if len(kinds) not in (1, layers):
        raise InputError(
            f"the units {units!r} are of {len(kinds)} layers, but the machine has {layers}. "
            "Give --units one kind per layer, from the visible one up."
        )
    return kinds * (layers // len(kinds))


def described(units: str) -> str:
    """What a report calls these units: "{0, 1}", "±1" or the like of "Gaussian, {0, 1}"."""
    return ", ".join(UNITS.get(spelled([kind]), kind.title) for kind in parse_kinds(units))


def to_spins(
    weights: Sequence[Array], biases: Sequence[Array], kinds: Sequence[Unit]
) -> tuple[list[Array], list[Array], list[str]]:
    """The couplings, fields and kinds once each Bernoulli unit n is the spin s = 2n − 1."""
    halves = [0.5 if kind == BERNOULLI else 0.0 for kind in kinds]
    fields = [bias.copy() for bias in biases]
    for bond, matrix in enumerate(weights):
        fields[bond] += halves[bond + 1] * matrix.sum(axis=1)
        fields[bond + 1] += halves[bond] * matrix.sum(axis=0)
    return (
        [w * ((1 - halves[b]) * (1 - halves[b + 1])) for b, w in enumerate(weights)],
        [field * (1 - half) for field, half in zip(fields, halves, strict=True)],
        [str(SPIN if kind == BERNOULLI else kind) for kind in kinds],
    )


def visible_units(samples: Array, conventions: Mapping[str, Choice]) -> Array:
    """Samples of a continuous visible layer, (sample, unit), in the units of the Network."""
    shift, scale = (
        np.asarray(conventions[name].value) if name in conventions else default
        for name, default in (("visible_shift", 0.0), ("visible_scale", 1.0))
    )
    return (samples - shift) / scale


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
