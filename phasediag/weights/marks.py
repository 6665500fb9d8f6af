"""What a machine's units are: by the user's word, by the file's own, or by its library's layout.

A file *states* its units with a plain text under a plain key, such as visible_type = "gaussian".
A flag that contradicts that is an error. Anything looser is a *hint*, over which the flag wins.
"""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from phasediag.errors import AccuracyWarning, InputError
from phasediag.weights.entry import Entry
from phasediag.weights.given import Given
from phasediag.weights.layout import HIDDEN, VISIBLE, Choice
from phasediag.weights.libraries import Library
from phasediag.weights.units import (
    POTTS,
    UNCOVERED,
    described,
    layer_kinds,
    outside_the_theory,
    parse_kinds,
    spelled,
)

_WORDS = UNCOVERED | {
    "relu": "n?relu|rectified(?:[-_ ]?linear)?",
    "gaussian": r"gauss(?:ian)?|\bgrbm",
    "bernoulli": r"bernoulli|^01$",
    "spin": r"spin|ising|^pm1$",
    "binary": "binary",  # Authors use it both for {0, 1} and for ±1.
}
_BINARY = {"bernoulli", "spin", "binary"}
_ANY_WORD = re.compile("|".join(f"({pattern})" for pattern in _WORDS.values()))
_FILLER = r"([rd]bm|units?|layer|[^a-z0-9])*"
_STATE_COUNT = r"(n|num)_?(states|colou?rs)"
_ABOUT_UNITS = r"^(?!.*(init|noise)).*(type|kind|unit|model|nature|visible|hidden)"
_PLAIN_KEY = rf"({VISIBLE}|{HIDDEN}|types?|kinds?|units?|nature|model|rbm|layers?|_)+"
_NAME_THEM = "Name each layer's kind, from the visible one up, as in --units gaussian,bernoulli."


@dataclass(frozen=True)
class _Mark:
    """A text that names `kinds` of unit, of the `layers` that its key speaks of."""

    evidence: str
    kinds: list[str]
    layers: range
    is_statement: bool

    @property
    def by_layer(self) -> dict[int, str]:
        """The kind of each layer. A lone "gaussian" does not say which layer it means."""
        if len(self.kinds) == len(self.layers):
            return dict(zip(self.layers, self.kinds, strict=True))
        if len(self.kinds) == 1 and (self.kinds[0] in _BINARY or self.layers.start):
            return dict.fromkeys(self.layers, self.kinds[0])
        return {}

    def agrees(self, kinds: Sequence[str]) -> bool:
        """Whether the layers can be of these kinds. Which values a binary unit has is left open."""
        placed = self.by_layer.items()
        return set(self.kinds) - _BINARY <= set(kinds) and all(
            kinds[layer] == kind for layer, kind in placed if kind not in _BINARY
        )


def find_units(
    weights: Sequence[Entry], others: Sequence[Entry], library: Library | None, given: Given
) -> Choice:
    """The units of the file's machine, as `spelled` writes them."""
    layers = len(weights) + 1
    known = library.units(weights, others) if library else None
    if library and known and library.states_units:
        if given.units not in (None, known):
            raise InputError(
                f"{weights[0].file!r} states that its units are {described(known)}. "
                "Leave out --units."
            )
        return Choice(known, "file")
    marks = list(_marks(others, layers))
    for mark in marks:
        uncovered = [kind for kind in mark.kinds if kind in UNCOVERED]
        if uncovered and (mark.is_statement or not given.units):
            otherwise = "" if mark.is_statement else "If that is not about its units, give --units."
            raise outside_the_theory(mark.evidence, uncovered[0], otherwise)
    if given.units:
        _compare(marks, [kind.name for kind in layer_kinds(str(given.units), layers)])
        return Choice(str(given.units), "given")
    if stated := _stated(marks, layers):
        return Choice(stated, "file")
    if known:
        return Choice(known, "layout")
    raise InputError(
        f"{weights[0].file!r} does not say whether its units are {{0, 1}} or ±1, and a wrong guess "
        "changes every coupling fourfold. Give --units 01 or --units pm1, or each layer's kind, "
        "as in --units gaussian,bernoulli."
    )


def _marks(entries: Sequence[Entry], layers: int) -> Iterator[_Mark]:
    for entry in entries:
        if not (re.search(_ABOUT_UNITS, entry.key.lower()) and entry.is_text()):
            continue
        text = entry.text()
        words = text.lower().strip()
        kinds = [[*_WORDS][(word.lastindex or 0) - 1] for word in _ANY_WORD.finditer(words)]
        key = "_".join(re.split("[/.]", entry.key.lower())[-2:])
        key = key if re.fullmatch(_PLAIN_KEY, key) else entry.leaf
        plain = re.fullmatch(_PLAIN_KEY, key) and re.fullmatch(_FILLER, _ANY_WORD.sub("", words))
        if kinds:
            evidence = f"{entry} is {text!r:.60}"
            yield _Mark(evidence, kinds, _layers_named(key, layers), bool(plain))


def _layers_named(key: str, layers: int) -> range:
    if re.search(r"vis|(^|_)v(_|type|unit|layer|$)", key):
        return range(1)
    return range(1 if re.search(r"hid|(^|_)h(_|type|unit|layer|$)", key) else 0, layers)


def _compare(marks: Sequence[_Mark], kinds: Sequence[str]) -> None:
    """Refuse kinds that contradict a statement, and warn of those that contradict a hint."""
    for mark in marks:
        if mark.agrees(kinds):
            continue
        if mark.is_statement:
            raise InputError(f"{mark.evidence}, which --units contradicts. {_NAME_THEM}")
        message = f"the units are taken as given, though {mark.evidence}."
        warnings.warn(message, AccuracyWarning, stacklevel=2)


def _stated(marks: Sequence[_Mark], layers: int) -> str | None:
    """The units, if the marks fix every layer's. If they fix none but binary ones, None."""
    found: list[set[str]] = [set() for _ in range(layers)]
    for mark in marks:
        for layer, kind in mark.by_layer.items() if mark.is_statement else ():
            found[layer].add(kind)
    kinds = [min(named) if len(named) == 1 else "binary" for named in found]
    if "binary" not in kinds and all(mark.agrees(kinds) for mark in marks):
        return spelled(parse_kinds(kinds))
    for mark in marks:
        if set(mark.kinds) - _BINARY:
            raise InputError(f"{mark.evidence}, which does not fix every layer. {_NAME_THEM}")
    return None


def refuse_other_machines(weights: Sequence[Entry], others: Sequence[Entry], given: Given) -> None:
    """Refuse signs of Potts states and of imaginary parts, unless a flag explains them."""
    for entry in weights:
        evidence = f"{entry} has the shape {entry.shape}"
        if len(entry.axes) > 3:
            raise outside_the_theory(evidence, "convolutional or Potts weights")
        if len(entry.axes) == 3 and not (given.weights and given.rows):
            otherwise = (
                "If two of its axes are those of an image instead, name it with --weights, and "
                "give --rows lower if they come first, or --rows upper if they come last."
            )
            raise outside_the_theory(evidence, POTTS, otherwise)
    for entry in () if given.biases or given.weights else others:
        if len(entry.axes) > 1 and re.fullmatch("(v|h)_?bias", entry.leaf):
            otherwise = "If it is in the shape of an image instead, name it with --biases."
            raise outside_the_theory(f"{entry} gives each unit several biases", POTTS, otherwise)
    otherwise = "If that means something else, name the matrices with --weights."
    for entry in () if given.weights else others:
        if entry.axes and re.search(r"(\b|_)imag(inary)?(\b|_)", entry.name.lower()):
            raise outside_the_theory(f"{entry} is an imaginary part", "complex weights", otherwise)
        if not entry.axes and re.fullmatch(_STATE_COUNT, entry.leaf):
            count = entry.text().removesuffix(".0")
            if count.isdecimal() and int(count) > 2:
                raise outside_the_theory(f"{entry} is {count}", POTTS, otherwise)
