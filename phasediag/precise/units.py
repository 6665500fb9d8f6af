"""One unit in one field, from nothing but the values that the unit can take.

With x = (h − origin)/width and s = (T/width) t, every unit has the weight exp(xt − ct²/2). If it
has two values, the origin takes up the potential and c = 0. If it is continuous, the width does and
c = 1. So these units keep one `Shape` however the reaction changes their potential.
"""

from itertools import combinations, pairwise
from typing import NamedTuple

from phasediag.model.units import Unit
from phasediag.precise import Context, Real
from phasediag.precise.gauss import mills_ratio


class Thermal(NamedTuple):
    """What is averaged over x. ⟨·⟩ is the thermal mean of one unit."""

    mean: Real  # ⟨t⟩
    mean_squared: Real
    variance: Real  # ⟨t²⟩ − ⟨t⟩²
    variance_squared: Real
    work: Real  # x⟨t⟩
    entropy: Real


class Piece(NamedTuple):
    """At T = 0, a unit takes s = value + slope × h from h = low to high. One of the two is 0."""

    low: Real
    high: Real
    value: Real
    slope: Real


def is_rigid(unit: Unit) -> bool:
    """Whether s² is constant, so that the potential changes nothing but the zero of energy."""
    return len({s * s for s in unit.values}) == 1


def ground_state(mp: Context, unit: Unit, a: Real) -> list[Piece]:
    """The s that maximises hs − as²/2, in order of h."""
    if not unit.bounded:
        rising = Piece(mp.mpf(unit.low), mp.inf, mp.zero, 1 / a)
        return [rising] if unit.mirrored else [Piece(-mp.inf, mp.zero, mp.zero, mp.zero), rising]
    # Neighbouring values tie at h = a(s + s′)/2. If a < 0, only the extreme ones ever win.
    values = unit.values if a >= 0 else (unit.values[0], unit.values[-1])
    ends = [-mp.inf, *(a * (s + above) / 2 for s, above in pairwise(values)), mp.inf]
    return [
        Piece(low, high, mp.mpf(s), mp.zero)
        for (low, high), s in zip(pairwise(ends), values, strict=True)
    ]


def standard_form(mp: Context, unit: Unit, a: Real, temperature: Real) -> tuple[Real, Real, Real]:
    """The origin, the width and c, at T > 0."""
    if not unit.bounded:
        return mp.zero, mp.sqrt(a * temperature), mp.one
    if len(unit.values) == 2:
        return a * sum(unit.values) / 2, temperature, mp.zero
    return mp.zero, temperature, a / temperature


class Shape:
    """A unit of weight exp(xt − ct²/2), as a function of x.

    Attributes:
        bends: Each x at which the ground state changes, and how far off the real axis the nearest
            zero of the partition function lies there, at least.
    """

    def __init__(self, mp: Context, unit: Unit, c: Real) -> None:
        self.mp, self.mirrored = mp, unit.mirrored
        # Two values cancel at Im x = π/(their distance). The first zero of erfc has Im x = 2.8.
        clearance = mp.pi / (unit.values[-1] - unit.values[0]) if unit.bounded else mp.mpf(2.8)
        self.bends = [(piece.low, clearance) for piece in ground_state(mp, unit, c)[1:]]
        self._values = [mp.mpf(t) for t in unit.values]
        self._costs = [c * t * t / 2 for t in self._values]

    def __call__(self, x: Real) -> Thermal:
        mean, variance, entropy = (self._summed if self._values else self._integrated)(x)
        return Thermal(mean, mean * mean, variance, variance * variance, x * mean, entropy)

    def _summed(self, x: Real) -> tuple[Real, Real, Real]:
        """Weights are relative to the likeliest value, so that a rare one keeps its digits."""
        mp, levels = self.mp, list(zip(self._values, self._costs, strict=True))
        with mp.extraprec(max(0, -mp.mag(x)) if x else 0):  # ⟨t⟩ may cancel to order x.
            best, least = levels.pop(max(range(len(levels)), key=lambda i: self._gain(x, i)))
            gaps = [x * (best - t) + (cost - least) for t, cost in levels]
            weights = [mp.exp(-gap) for gap in gaps]
            rest, pairs = mp.fsum(weights), [(best, mp.one)]
            pairs += [(t, weight) for (t, _), weight in zip(levels, weights, strict=True)]
            total = 1 + rest
            spread = mp.fdot(((t - u) ** 2 * p, q) for (t, p), (u, q) in combinations(pairs, 2))
            entropy = mp.log1p(rest) + mp.fdot(weights, gaps) / total
            return mp.fdot(pairs) / total, spread / total**2, entropy

    def _gain(self, x: Real, level: int) -> Real:
        return x * self._values[level] - self._costs[level]

    def _integrated(self, x: Real) -> tuple[Real, Real, Real]:
        """A normal distribution about x, which may be cut off below t = 0."""
        mp = self.mp
        if self.mirrored:
            return x, mp.one, (mp.log(2 * mp.pi) + 1) / 2
        with mp.extraprec(4 * max(8, mp.mag(x))):  # The variance can cancel from x² to 1/x².
            total = mills_ratio(mp, abs(x))  # The partition function at −|x|.
            if x < 0:
                edge = 1 / total  # The density at t = 0.
                entropy = mp.log(total) - x * (x + edge) / 2
            else:
                decay = mp.exp(-x * x / 2)
                mass = mp.sqrt(2 * mp.pi) - decay * total
                edge = decay / mass
                entropy = mp.log(mass) - x * edge / 2
            return x + edge, 1 - edge * (x + edge), entropy + 0.5
