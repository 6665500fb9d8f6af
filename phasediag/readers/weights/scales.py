"""Which arrays scale or centre a layer's units, and how they enter its energy.

Authors differ on both, so a name alone never changes a machine. It takes a library's layout or a
flag, and the refusal says which flag.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.units import Unit
from phasediag.readers.entry import Entry, named, the_one_named
from phasediag.readers.opening import DamagedError, ambiguous
from phasediag.readers.weights.energy import ENERGIES, Layer
from phasediag.readers.weights.given import Given
from phasediag.readers.words import LAYERS, SPREADS

_TO_SIGMA: dict[str, Callable[[Array], Array]] = {
    "sigma": lambda x: x,
    "var": np.sqrt,
    "precision": lambda x: 1 / np.sqrt(x),
    "log_sigma": np.exp,
    "log_var": lambda x: np.exp(x / 2),
    "log_precision": lambda x: np.exp(-x / 2),
}
_SCALES = (*_TO_SIGMA, "divisor")


class Term(NamedTuple):
    """An array that is a `layer`'s "offset" or "divisor", or gives its σ in the way of `role`."""

    entry: Entry
    layer: int
    role: str

    @property
    def is_spread(self) -> bool:
        """Whether it gives σ."""
        return self.role in _TO_SIGMA


def _role(entry: Entry) -> str | None:
    """What a name like v_log_var or offset_h says. Neither "offset" nor "sigma2" is plain."""
    rest = entry.words - {"log", *LAYERS}
    if len(rest) != 1 or entry.stepless or (entry.key and entry.key[-1].isdecimal()):
        return None
    if rest <= SPREADS:
        return "log_" * ("log" in entry.words) + min(rest)
    of_a_layer = entry.words - rest <= {*LAYERS} and entry.words != rest
    return {"offset": "offset", "scale": "divisor"}.get(min(rest)) if of_a_layer else None


def flagged_terms(others: Sequence[Entry], kinds: Sequence[Unit], flags: Given) -> Iterator[Term]:
    """The scales and offsets that flags name."""
    for layer, keys in enumerate(flags.per_layer("offsets", len(kinds)) if flags.offsets else ()):
        yield from (Term(the_one_named(others, key), layer, "offset") for key in keys)
    for layer, keys in enumerate(flags.per_layer("scales", len(kinds)) if flags.scales else ()):
        yield from (_scale(key, layer, kinds[layer], others) for key in keys)


def _scale(text: str, layer: int, kind: Unit, others: Sequence[Entry]) -> Term:
    """The term that "log_var:z" or "sigma:0.5" stands for, or a key whose name tells its role."""
    role, _, key = text.partition(":")
    if (role := role.strip().lower()) not in _SCALES or not key:
        role, key = _role(the_one_named(others, text)) or "", text
    if role not in _SCALES:
        raise InputError(
            f"--scales does not say what {text!r} holds. Write it like sigma:{text}, with one of "
            f"{', '.join(_SCALES)}."
        )
    if role in _TO_SIGMA and kind.bounded:
        raise InputError(
            f"--scales gives layer {layer} a {role}, but its {kind.title} units have none. "
            "Give none for that layer, or check --units."
        )
    if re.fullmatch(r"-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?", key) and not named(others, key):
        return Term(Entry("--scales", key, (), partial(np.array, float(key))), layer, role)
    return Term(the_one_named(others, key), layer, role)


def named_terms(
    others: Sequence[Entry], layers: Sequence[Layer], flags: Given, units_origin: str
) -> list[Term]:
    """The arrays that are named like a σ and fit one continuous layer. Other names need a flag."""
    widths, terms = [len(layer.field) for layer in layers], []
    for entry in others:
        role = _role(entry) if entry.size in (1, *widths) else None
        if role == "offset" and entry.axes and flags.offsets is None and entry.numbers().any():
            cases = {"--offsets KEY,KEY": "the weights couple unit − offset"}
            raise ambiguous(f"{entry} may centre a layer", cases | {"--offsets none": "not"})
        if role == "divisor" and entry.axes and flags.scales is None and (entry.read() != 1).any():
            cases = {"--scales divisor:KEY,divisor:KEY": "the weights couple unit/scale"}
            cases |= {"--scales sigma:KEY,none": "it is a σ", "--scales none": "it is neither"}
            raise ambiguous(f"{entry} may scale a layer", cases)
        if role not in _TO_SIGMA or flags.scales is not None:
            continue
        fitting = [i for i in entry.layers(len(layers)) if entry.size in (1, widths[i])]
        fitting = [i for i in fitting if not layers[i].kind.bounded]
        if not fitting and entry.axes and units_origin == "layout":
            raise InputError(
                f"{entry} suggests Gaussian units. Name each layer's kind, from the visible one "
                "up, as in --units gaussian,bernoulli, or give --units 01."
            )
        terms += [Term(entry, layer, str(role)) for layer in fitting]
    if min(len({term.layer for term in terms}), len({term.entry for term in terms})) < len(terms):
        raise InputError(
            f"there is no telling which layer's spread is in {terms[-1].entry}. Name one per "
            f"layer, as in --scales {terms[-1].entry.short_name},none, or give --scales none."
        )
    return terms


def unit_values(entry: Entry, width: int, what: str) -> Array:
    """A value for each unit of a layer, from a vector, an image or one number for all."""
    if entry.size not in (1, width):
        raise InputError(
            f"the {what} {entry} have the shape {entry.shape}, but their layer has {width} "
            f"units. Check --rows, or name one vector per layer with --{what}."
        )
    return np.broadcast_to(entry.numbers().ravel(), width)


def _values(term: Term, width: int) -> Array:
    """The offset, the divisor or the σ of each unit."""
    values = unit_values(term.entry, width, "offsets" if term.role == "offset" else "scales")
    with np.errstate(all="ignore"):
        values = _TO_SIGMA[term.role](values) if term.is_spread else values
    if term.role != "offset" and not (np.isfinite(values) & (values != 0)).all():
        raise DamagedError(
            f"{term.entry}, read as a {term.role}, gives a unit a scale that is zero, infinite or "
            "imaginary. Say what it holds with --scales, or give an earlier checkpoint."
        )
    return values


def with_terms(layers: Sequence[Layer], terms: Sequence[Term], energy: str | None) -> list[Layer]:
    """The layers with their scales and offsets. A σ other than 1 needs the form of the energy."""
    changed = list(layers)
    for term in sorted(terms, key=lambda term: term.is_spread):
        layer = changed[term.layer]
        values = _values(term, len(layer.field))
        if term.role == "offset":
            changed[term.layer] = replace(layer, offset=layer.offset + values)
        elif term.role == "divisor":
            changed[term.layer] = replace(layer, divisor=layer.divisor * values)
        elif energy:
            changed[term.layer] = layer.with_sigma(values, energy)
        elif (values != 1).any():
            cases = {
                f"--energy {name}": f"the energy has {form}" for name, form in ENERGIES.items()
            }
            doubt = f"{term.entry} sets the σ of layer {term.layer}, which authors use in four ways"
            raise ambiguous(doubt, cases | {"--scales none": "it is no σ"})
    return changed
