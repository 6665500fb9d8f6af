"""What the user says about the files. It wins over every guess from a name or a suffix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phasediag.errors import InputError
from phasediag.runtime.numbers import number
from phasediag.weights.energy import ENERGIES
from phasediag.weights.formats import parse_format
from phasediag.weights.units import parse_kinds, spelled

_WORDS = {"rows": ["lower", "upper"], "biases_inside": ["first", "last"], "energy": [*ENERGIES]}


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
            "format": lambda _, text: parse_format(text),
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

    def per_layer(self, name: str, layers: int) -> list[str | None]:
        """The key that "biases", "scales" or "offsets" gives each layer, or None for "none"."""
        keys = [None if str(key).lower() == "none" else key for key in getattr(self, name)]
        keys = keys * layers if keys == [None] else keys
        if len(keys) != layers:
            raise InputError(
                f"--{name} has {len(keys)} key(s), but the machine has {layers} layers. "
                "Name one per layer, from the visible one up, and none where it has none."
            )
        return keys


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
