"""The kinds of unit as files and users name them, and those that cannot be located."""

import re
from collections.abc import Sequence

from phasediag.errors import InputError
from phasediag.model.units import BERNOULLI, SPIN, Unit, parse_unit, unit_names
from phasediag.model.units import UNITS as KINDS
from phasediag.runtime.numbers import is_sequence

UNITS = {"01": "{0, 1}", "pm1": "±1"}
_SHORT = {"01": BERNOULLI, "pm1": SPIN}

POTTS, TWO_SIDED = "Potts units", "two-sided ReLU units (dReLU)"
UNCOVERED = {
    POTTS: "potts(?:gumbel)?|categorical|softmax|multinomial",
    TWO_SIDED: "(?:d|p|x|ns|double[-_ ]?)relu",
}
"""The kinds that no change of variables turns into the five basic ones, with their words."""


def unlocatable(evidence: str, kind: str, otherwise: str = "") -> InputError:
    """The refusal of a `kind` of machine. `otherwise` says what to do if the evidence misleads."""
    remedy = "Give a machine of binary, Gaussian or ReLU units, with one real matrix per bond."
    verdict = "cannot be located" if kind == TWO_SIDED else "are outside the theory"
    return InputError(f"{evidence}: {kind} {verdict}. {otherwise or remedy}")


def parse_kinds(given: str | Sequence[str]) -> tuple[Unit, ...]:
    """The kinds that a text like "01" or "gaussian,bernoulli" names, or a sequence of names."""
    names = given.split(",") if isinstance(given, str) else given
    if not is_sequence(names) or not len(names):
        names = [repr(given)]
    words = [str(name).strip().lower() for name in names]
    for word in words:
        for name, pattern in UNCOVERED.items():
            if re.fullmatch(pattern, word.partition(":")[0]):
                raise unlocatable(f"the units are {word!r}", name)
        if word not in _SHORT and word.partition(":")[0].strip() not in KINDS:
            raise InputError(
                f"units {word!r:.60} are unknown. Choose '01' or 'pm1', or for each layer "
                f"{unit_names(basic=True)}."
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
