"""The kinds of unit. Each is data: a short list of the pieces on which its values lie."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from phasediag.errors import InputError
from phasediag.runtime.numbers import number, whole_number

MAX_PIECES = 64
LEAST_OMEGA = 1e-4
"""A soft unit's energies are of order 1/Ω, and below this their round-off would show."""


class Piece(NamedTuple):
    """The values from `low` to `high`, which have the energy ε = as²/2 − bs + c.

    It is a point if the two ends are equal. g is a mass on a point, and a density on an interval.
    """

    low: float
    high: float
    a: float = 0.0
    b: float = 0.0
    c: float = 0.0
    g: float = 1.0

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high - self.low)


@dataclass(frozen=True)
class Unit:
    """A kind of unit. In a field h, and under a reaction Γ, its negative free energy is

        φ(h) = T ln Σ_pieces g ∫ ds exp[(hs + Γs²/2 − ε)/T]

    Attributes:
        name: What users type.
        title: What a picture's caption calls it.
        pieces: They may overlap. They are added up in this order, so a piece should be followed by
            its mirror image, whose mean then cancels exactly.
        tunable: Whether the name may be followed by D = a₀/2, as in `ternary:0.5`.
        omega: The Ω of a soft unit, and otherwise 0.
        own: Whether a user gave the pieces.
    """

    name: str
    title: str
    pieces: tuple[Piece, ...]
    tunable: bool = False
    omega: float = 0.0
    own: bool = False

    def __repr__(self) -> str:
        """What a user would give."""
        return repr({"pieces": [p._asdict() for p in self.pieces]} if self.own else str(self))

    def __str__(self) -> str:
        if self.omega:
            return f"{self.name}:{self.omega!r}"
        return f"{self.name}:{self.potential / 2!r}" if self.tunable else self.name

    @cached_property
    def kind(self) -> str:
        """What units share if they differ only in D, in Ω, or in their pieces' a, b, c and g."""
        return self.name + "".join(f"[{p.low!r}, {p.high!r}]" for p in self.pieces if self.own)

    @property
    def adjustable(self) -> bool:
        """Whether other units of its kind have other pieces, apart from a₀."""
        return self.own or self.omega > 0

    @cached_property
    def bounded(self) -> bool:
        """Whether |s| has a largest value."""
        return all(piece.bounded for piece in self.pieces)

    @cached_property
    def potential(self) -> float:
        """a₀: the least a of the unbounded pieces, or of all the pieces if there are none."""
        return min(piece.a for piece in self.pieces if self.bounded or not piece.bounded)

    @cached_property
    def tails(self) -> tuple[float, float]:
        """a₋ and a₊: the least a of the pieces that reach −∞ and +∞, or ∞ if none does."""
        lower = min((p.a for p in self.pieces if p.low == -math.inf), default=math.inf)
        return lower, min((p.a for p in self.pieces if p.high == math.inf), default=math.inf)

    @cached_property
    def values(self) -> tuple[float, ...]:
        """The values of s in increasing order, if they are finitely many."""
        discrete = all(piece.low == piece.high for piece in self.pieces)
        return tuple(sorted({piece.low for piece in self.pieces})) if discrete else ()

    @property
    def low(self) -> float:
        """The least value of s."""
        return min(piece.low for piece in self.pieces)

    @property
    def high(self) -> float:
        """The largest."""
        return max(piece.high for piece in self.pieces)

    @cached_property
    def mirrored(self) -> bool:
        """Whether s → −s maps the pieces onto themselves, so that φ is even."""
        images = (p._replace(low=-p.high, high=-p.low, b=-p.b) for p in self.pieces)
        return sorted(images) == sorted(self.pieces)

    @property
    def linear(self) -> bool:
        """Whether φ′ is linear, as it is if the only piece is the whole line."""
        return len(self.pieces) == 1 and self.low == -math.inf and self.high == math.inf

    def with_potential(self, potential: float) -> "Unit":
        """The same with another a₀. Every piece's a moves by as much."""
        moved = (piece._replace(a=piece.a - self.potential + potential) for piece in self.pieces)
        return replace(self, pieces=tuple(moved))


def _points(*values: float) -> tuple[Piece, ...]:
    return tuple(Piece(value, value) for value in values)


SPIN = Unit("spin", "spin", _points(-1.0, 1.0))
BERNOULLI = Unit("bernoulli", "Bernoulli", _points(0.0, 1.0))
TERNARY = Unit("ternary", "ternary", _points(-1.0, 1.0, 0.0), tunable=True)
GAUSSIAN = Unit("gaussian", "Gaussian", (Piece(-math.inf, math.inf, a=1.0),))
RELU = Unit("relu", "ReLU", (Piece(0.0, math.inf, a=1.0),))

UNITS = {unit.name: unit for unit in (SPIN, BERNOULLI, TERNARY, GAUSSIAN, RELU)}


BOX = Unit("box", "box", (Piece(-1.0, 1.0),))


def levels(count: float) -> Unit:
    """Equally spaced values from −1 to 1. Two of them are a spin."""
    gaps = whole_number("the number of levels", count, 2, MAX_PIECES) - 1
    values = sorted(((2 * i - gaps) / gaps for i in range(gaps + 1)), key=abs, reverse=True)
    return Unit(f"levels:{gaps + 1}", f"{gaps + 1}-level", _points(*values)) if gaps > 1 else SPIN


def soft(omega: float) -> Unit:
    """√Ω times a normal variable, plus √(1 − Ω) times a sign: the prior of Barra and others."""
    if number("the soft units' omega", omega, 0, 1) == 0:
        return SPIN
    if omega < LEAST_OMEGA:
        raise InputError(f"omega = {omega:g} is too small. Give 0, or at least {LEAST_OMEGA:g}.")
    pieces = (Piece(-math.inf, math.inf, *each) for each in soft_coefficients(omega))
    return Unit("soft", "soft", tuple(pieces), omega=omega)


def soft_coefficients(omega: Any) -> list[tuple[Any, Any, Any, Any]]:
    """The a, b, c and g of a soft unit's two pieces. Ω may be an array."""
    b, g = (1 - omega) ** 0.5 / omega, (8 * math.pi * omega) ** -0.5
    return [(1 / omega, sign * b, (1 - omega) / (2 * omega), g) for sign in (-1, 1)]


_NUMBERED: dict[str, tuple[str, str, Callable[[float], Unit]]] = {
    "levels": ("N", "4", levels),
    "soft": ("omega", "0.5", soft),
}
"""The names that need a number, each with what that is called and an example."""


def unit_names(basic: bool = False) -> str:
    """The kinds as users type them, or only the `basic` five, for help and messages."""
    further = [BOX.name, *(f"{name}:{letter}" for name, (letter, *_) in _NUMBERED.items())]
    names = [name + ":D" * unit.tunable for name, unit in UNITS.items()]
    *others, last = names if basic else names + further
    return f"{', '.join(others)} or {last}"


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """The kind that a text like `relu` or `ternary:0.5` names, in any letter case."""
    name, colon, given = (part.strip() for part in text.lower().partition(":"))
    if name in _NUMBERED:
        letter, example, build = _NUMBERED[name]
        return build(_number_in(text, given, f"{letter}. Write it like {name}:{example}"))
    unit = {**UNITS, BOX.name: BOX}.get(name)
    if unit is None or (colon and not unit.tunable):
        raise InputError(f"units {text!r:.60} are unknown. Choose {unit_names()}.")
    if not colon:
        return unit
    cost = _number_in(text, given, f"D. Write it like {name}:0.5")
    return unit.with_potential(2 * number(f"the {name} units' D", cost))


def _number_in(text: str, given: str, advice: str) -> float:
    try:
        return float(given.replace("−", "-"))
    except ValueError:
        raise InputError(f"units {text!r:.60} need a number {advice}.") from None


def layer_units(units: str | Unit | tuple[str | Unit, ...], layers: int) -> tuple[Unit, ...]:
    """Each layer's unit, from what a machine or a network holds."""
    held = units if isinstance(units, tuple) else (units,)
    parsed = tuple(parse_unit(each) if isinstance(each, str) else each for each in held)
    return parsed * (layers // len(parsed))
