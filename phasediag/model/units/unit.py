"""What the package needs to know about a kind of unit."""

import math
from collections.abc import Callable
from dataclasses import dataclass

Slopes = tuple[float, float, float, float, float, float]
"""φ, its first four derivatives by h, and the unit's entropy."""


@dataclass(frozen=True, kw_only=True)
class Unit:
    """A kind of unit. In a field h and a potential a s²/2, it has the negative free energy

        φ(h) = T ln Σ_s exp[(hs − as²/2)/T]

    with an integral over s if its values are continuous. The neighbours' reaction makes a less
    than the bare potential a₀. numba compiles the two functions for the solver, so they call
    nothing but `math`. They may assume that T > 0, and that a > 0 if the unit is unbounded.

    Attributes:
        name: What users type.
        title: What a picture's caption calls it.
        slopes: Gives `Slopes` from h, a and T.
        bend: Gives, from a and T, the h at which φ′ bends and the width of that bend. If the unit
            is mirrored, there is a bend at −h too. The width is infinite if φ′ is linear.
        values: The values of s in increasing order, if they are finitely many.
        low: The least value of a continuous unit, which has no largest. It is 0 or −∞.
        potential: a₀.
        tunable: Whether the name may be followed by D = a₀/2, as in `ternary:0.5`.
    """

    name: str
    title: str
    slopes: Callable[[float, float, float], Slopes]
    bend: Callable[[float, float], tuple[float, float]]
    values: tuple[float, ...] = ()
    low: float = -math.inf
    potential: float = 0.0
    tunable: bool = False

    def __str__(self) -> str:
        return f"{self.name}:{self.potential / 2!r}" if self.tunable else self.name

    @property
    def bounded(self) -> bool:
        """Whether |s| has a largest value."""
        return bool(self.values)

    @property
    def mirrored(self) -> bool:
        """Whether −s is a value whenever s is, so that φ is even."""
        if self.bounded:
            return self.values == tuple(-s for s in reversed(self.values))
        return self.low == -math.inf

    @property
    def escaping(self) -> float:
        """The share of the two directions in which s is unbounded: 0, ½ or 1."""
        return 0.0 if self.bounded else 1.0 if self.mirrored else 0.5
