"""The flags that say how to read a file, and the record of each choice that was made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phasediag.errors import InputError
from phasediag.readers.formats import BY_SUFFIX, FORMATS
from phasediag.readers.weights.energy import ENERGIES
from phasediag.readers.weights.units import parse_kinds, spelled
from phasediag.runtime.numbers import number

_WORDS = {"rows": ["lower", "upper"], "biases_inside": ["first", "last"], "energy": [*ENERGIES]}


@dataclass(frozen=True)
class Choice:
    """One decision about how a file was read, such as its units.

    Attributes:
        value: What was used.
        origin: "given" by the user, stated by the "file", known from its "layout", or "assumed".
    """

    value: str | float | list[str] | list[float] | list[list[str]]
    origin: str


@dataclass(frozen=True, kw_only=True)
class Given:
    """The arguments of `locate` of the same names, checked and brought to one spelling."""

    format: str | None = None
    units: str | Sequence[str] | None = None
    rows: str | None = None
    temperature: float | None = None
    weights: Sequence[str] | None = None
    biases: Sequence[str | None] | None = None
    biases_inside: str | None = None
    scales: Sequence[str | None] | None = None
    offsets: Sequence[str | None] | None = None
    energy: str | None = None

    def __post_init__(self) -> None:
        checks: dict[str, Any] = {
            "format": lambda name, word: one_of(name, BY_SUFFIX.get(str(word), word), [*FORMATS]),
            "units": lambda _, kinds: spelled(parse_kinds(kinds)),
            "temperature": lambda name, value: number(name, value, 0),
            **dict.fromkeys(_WORDS, lambda name, word: one_of(name, word, _WORDS[name])),
            **dict.fromkeys(("weights", "biases", "scales", "offsets"), _keys),
        }
        for name, check in checks.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, check(name, value))
        if self.biases is not None and self.biases_inside:
            raise InputError("the biases are given both by key and inside the matrix. Choose one.")

    def per_layer(self, name: str, layers: int) -> list[list[str]]:
        """The keys that "biases", "scales" or "offsets" gives each layer. A + joins several."""
        keys = [None if str(key).lower() == "none" else key for key in getattr(self, name)]
        keys = keys * layers if keys == [None] else keys
        if len(keys) != layers:
            raise InputError(
                f"--{name} has {len(keys)} key(s), but the machine has {layers} layers. "
                "Name one per layer, from the visible one up, and none where it has none."
            )
        return [re.split(r"\+(?=[^\d\s])", key) if key else [] for key in keys]


def one_of(name: str, value: Any, allowed: Sequence[str]) -> str:
    """The one of the `allowed` words that `value` is, in any letter case."""
    word = str(value).strip().lower()
    if word not in allowed:
        raise InputError(f"{name} is {value!r}. Choose {' or '.join(map(repr, allowed))}.")
    return word


def _keys(name: str, keys: Any) -> Sequence[str | None]:
    if isinstance(keys, str):
        return [key.strip() for key in keys.split(",")]
    if isinstance(keys, list | tuple) and all(isinstance(key, str | None) for key in keys):
        return keys
    raise InputError(
        f"{name} takes the keys of arrays. Pass the arrays themselves in a dict: "
        "locate({'W': W, 'vbias': a, 'hbias': b}, units='01')."
    )
