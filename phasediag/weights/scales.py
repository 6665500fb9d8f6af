"""Which arrays scale or centre a layer's units, and how they enter its energy.

Authors differ on both, so a name alone never changes a machine. It takes a library's layout or a
flag, and the refusal says which flag.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.units import Unit
from phasediag.reading.opening import DamagedError
from phasediag.weights.energy import ENERGIES, Layer
from phasediag.weights.entry import Entry, with_leaf
from phasediag.weights.given import Given
from phasediag.weights.layout import HIDDEN, VISIBLE, Choice, named, the_one_named, unit_values
from phasediag.weights.libraries import Library
from phasediag.weights.units import TWO_SIDED, layer_kinds, outside_the_theory

_TO_SIGMA: dict[str, Callable[[Array], Array]] = {
    "sigma": lambda x: x,
    "var": np.sqrt,
    "precision": lambda x: 1 / np.sqrt(x),
    "log_sigma": np.exp,
    "log_var": lambda x: np.exp(x / 2),
    "log_precision": lambda x: np.exp(-x / 2),
}
_SCALES = (*_TO_SIGMA, "divisor")
_NAMES = {
    "var": "(sigma|std)s?_?(2|sq|squared)|var|variances?",
    "sigma": "sigmas?|stds?|stdd?evs?|std_devs?",
    "precision": "precisions?|gammas?",
    "offset": "offsets?",
    "divisor": "scales?",
}
_LAYER = rf"(?:{VISIBLE}|{HIDDEN})"
_TWO_SIDES = r"(gamma|theta)_?(minus|n|m)$"


@dataclass(frozen=True)
class Term:
    """An array that is a `layer`'s "offset" or "divisor", or gives its σ in the way of `role`."""

    entry: Entry
    layer: int
    role: str

    @property
    def is_spread(self) -> bool:
        """Whether it gives σ."""
        return self.role in _TO_SIGMA


def role_by_name(entry: Entry) -> str | None:
    """What a name like v_log_var or offset_h suggests. A bare "offset" may just be a bias."""
    for role, pattern in _NAMES.items():
        parts = re.fullmatch(
            rf"(?P<before>{_LAYER}_?)?(?P<log>(log|ln)_?)?({pattern})(?P<after>_?{_LAYER})?",
            entry.leaf,
        )
        if parts and role in _TO_SIGMA:
            return f"log_{role}" if parts["log"] else role
        if parts and (parts["before"] or parts["after"]) and not parts["log"]:
            return role
    return None


def find_terms(
    others: Sequence[Entry],
    widths: Sequence[int],
    units: Choice,
    library: Library | None,
    given: Given,
) -> list[Term]:
    """The scales and offsets of all layers."""
    kinds = layer_kinds(str(units.value), len(widths))
    terms = [
        Term(entry, layer, role)
        for leaf, layer, role in (library.terms if library else ())
        if (entry := with_leaf(others, leaf)) and not (role in _TO_SIGMA and kinds[layer].bounded)
        if (given.offsets if role == "offset" else given.scales) is None
    ]
    if given.offsets is not None:
        keys = enumerate(given.per_layer("offsets", len(widths)))
        terms += [Term(the_one_named(others, key), layer, "offset") for layer, key in keys if key]
    if given.scales is not None:
        keys = enumerate(given.per_layer("scales", len(widths)))
        terms += [_given_scale(key, layer, kinds[layer], others) for layer, key in keys if key]
    rest = [entry for entry in others if all(entry is not term.entry for term in terms)]
    _refuse_unexplained(rest, widths, given)
    if given.scales is None:
        terms += _spreads_by_name(rest, widths, kinds, units.origin)
    spread = [term for term in terms if term.is_spread]
    if len({term.layer for term in spread}) < len(spread):
        raise _ambiguous([term.entry for term in spread])
    return terms


def _given_scale(text: str, layer: int, kind: Unit, others: Sequence[Entry]) -> Term:
    """The term that "log_var:z" or "sigma:0.5" stands for, or a key whose name tells its role."""
    role, _, key = text.partition(":")
    if (role := role.strip().lower()) not in _SCALES or not key:
        role, key = role_by_name(the_one_named(others, text)) or "", text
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


def _refuse_unexplained(entries: Sequence[Entry], widths: Sequence[int], given: Given) -> None:
    """Ask about arrays like offset_v and scale_h, which change the machine if they belong to it."""
    for entry in entries:
        role = role_by_name(entry) if entry.size in widths else None
        if role == "offset" and given.offsets is None and entry.numbers().any():
            raise InputError(
                f"{entry} may centre a layer. If the weights couple unit − offset, name each "
                "layer's offsets with --offsets KEY,KEY. Otherwise give --offsets none."
            )
        if role == "divisor" and given.scales is None and (entry.numbers() != 1).any():
            raise InputError(
                f"{entry} may scale a layer. If the weights couple unit/scale, name each layer's "
                "with --scales divisor:KEY,divisor:KEY. If it is a Gaussian layer's σ, write "
                "sigma:KEY. Otherwise give --scales none."
            )


def _spreads_by_name(
    entries: Sequence[Entry], widths: Sequence[int], kinds: Sequence[Unit], origin: str
) -> list[Term]:
    """The arrays named like a σ or a variance that fit just one continuous layer."""
    terms = []
    for entry in entries:
        if entry.size > 1 and entry.size not in widths:
            continue
        layers = [
            layer
            for layer in _layers_by_name(entry, len(widths))
            if entry.size in (1, widths[layer]) and not kinds[layer].bounded
        ]
        if entry.axes and re.search(_TWO_SIDES, entry.leaf) and (layers or origin != "given"):
            otherwise = "If it means something else, give --units and --scales."
            raise outside_the_theory(f"{entry} gives each unit a second side", TWO_SIDED, otherwise)
        role = role_by_name(entry) or ""
        if role not in _TO_SIGMA:
            continue
        if len(layers) > 1:
            raise _ambiguous([entry])
        if not layers and entry.axes and origin == "layout":
            raise InputError(
                f"{entry} suggests Gaussian units. Name each layer's kind, from the visible one "
                "up, as in --units gaussian,bernoulli, or give --units 01."
            )
        terms += [Term(entry, layer, role) for layer in layers]
    return terms


def _layers_by_name(entry: Entry, layers: int) -> range:
    core = re.sub(f"(log|ln)_?|{'|'.join(_NAMES.values())}", "", entry.leaf).strip("_")
    if re.fullmatch(VISIBLE, core):
        return range(1)
    return range(1 if re.fullmatch(HIDDEN, core) else 0, layers)


def _ambiguous(entries: Sequence[Entry]) -> InputError:
    names = ", ".join(repr(entry.name) for entry in entries)
    return InputError(
        f"there is no telling which layer's spread is in {names}. Name one per layer, as in "
        f"--scales {entries[0].short_name},none, or give --scales none."
    )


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


def apply_terms(
    layers: Sequence[Layer], terms: Sequence[Term], library: Library | None, given: Given
) -> tuple[list[Layer], Choice | None]:
    """The layers with their scales and offsets, and the form of the energy if that matters."""
    changed, energy = list(layers), None
    for term in sorted(terms, key=lambda term: term.is_spread):
        layer = changed[term.layer]
        values = _values(term, len(layer.field))
        if term.role == "offset":
            changed[term.layer] = replace(layer, offset=values)
        elif term.role == "divisor":
            changed[term.layer] = replace(layer, divisor=values)
        elif (values != 1).any():
            energy = _energy(term, library, given)
            changed[term.layer] = layer.with_sigma(values, str(energy.value))
    if given.energy and not any(term.is_spread for term in terms):
        raise InputError(
            "--energy says how a layer's σ enters the energy, but none was found. Name it with "
            "--scales, as in --scales sigma:KEY,none, or leave out --energy."
        )
    return changed, energy


def _energy(term: Term, library: Library | None, given: Given) -> Choice:
    if given.energy:
        return Choice(given.energy, "given")
    if library and library.energy:
        return Choice(library.energy, "layout")
    forms = "; ".join(f"--energy {name} for {form}" for name, form in ENERGIES.items())
    raise InputError(
        f"{term.entry} sets the σ of layer {term.layer}, but authors put σ into the energy in "
        f"different ways. Give {forms}; or --scales none if it is no σ."
    )
