"""The kinds of unit. Each is data: a short list of the pieces on which its values lie."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from phasediag.errors import InputError
from phasediag.runtime.numbers import number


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
    """

    name: str
    title: str
    pieces: tuple[Piece, ...]
    tunable: bool = False

    def __str__(self) -> str:
        return f"{self.name}:{self.potential / 2!r}" if self.tunable else self.name

    @cached_property
    def bounded(self) -> bool:
        """Whether |s| has a largest value."""
        return all(piece.bounded for piece in self.pieces)

    @cached_property
    def potential(self) -> float:
        """a₀: the least a of the unbounded pieces, or of all the pieces if there are none."""
        return min(piece.a for piece in self.pieces if self.bounded or not piece.bounded)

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


def unit_names() -> str:
    """The kinds as users type them, for help and messages."""
    *others, last = (name + ":D" * unit.tunable for name, unit in UNITS.items())
    return f"{', '.join(others)} or {last}"


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """The kind that a text like `relu` or `ternary:0.5` names, in any letter case."""
    name, colon, cost = (part.strip() for part in text.lower().partition(":"))
    unit = UNITS.get(name)
    if unit is None or (colon and not unit.tunable):
        raise InputError(f"units {text!r:.60} are unknown. Choose {unit_names()}.")
    if not colon:
        return unit
    try:
        value = float(cost.replace("−", "-"))
    except ValueError:
        raise InputError(f"units {text!r:.60} need a number D. Write it like {name}:0.5.") from None
    return unit.with_potential(2 * number(f"the {name} units' D", value))
