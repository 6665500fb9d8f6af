"""One unit in one field, from nothing but the values that the unit can take.

With x = (h − origin)/width and s = (T/width) t, every unit has the weight exp(xt − ct²/2). If it
has two values, the origin takes up the potential and c = 0. If it is unbounded, the width does and
c = 1. So these units keep one `Shape` however the reaction changes their potential.

A soft unit has the further energy (1 − Ω)/2Ω ± bs, with b = √(1 − Ω)/Ω. That is its `cost`.
"""

from itertools import pairwise
from typing import NamedTuple

from phasediag.model.units import BOX, Unit
from phasediag.precise import Context, Real, typed
from phasediag.precise.gauss import mills_ratio


class Thermal(NamedTuple):
    """What is averaged over x. ⟨·⟩ is the thermal mean of one unit."""

    mean: Real  # ⟨t⟩
    mean_squared: Real
    variance: Real  # ⟨t²⟩ − ⟨t⟩²
    variance_squared: Real
    work: Real  # x⟨t⟩
    entropy: Real
    aligned: Real  # ⟨σt⟩, where σ is a soft unit's sign. It is 0 for the others.


class Piece(NamedTuple):
    """At T = 0, a unit takes s = value + slope × h from h = low to high, with a soft unit's σ."""

    low: Real
    high: Real
    value: Real
    slope: Real
    sign: int = 0


def is_rigid(unit: Unit) -> bool:
    """Whether s² is constant, so that the potential changes nothing but the zero of energy."""
    return len({s * s for s in unit.values}) == 1


def bare_potential(mp: Context, unit: Unit) -> Real:
    """a₀, from the D or the Ω that was typed."""
    return 1 / typed(mp, unit.omega) if unit.omega else 2 * typed(mp, unit.potential / 2)


def soft_terms(mp: Context, unit: Unit) -> tuple[Real, Real]:
    """The b and the constant of a soft unit's cost. Other units have none."""
    omega = typed(mp, unit.omega or 1)
    return mp.sqrt(1 - omega) / omega, (1 - omega) / (2 * omega)


def _levels(mp: Context, unit: Unit) -> list[Real]:
    """The values of a discrete unit, which are equally spaced. A box gives its ends."""
    gaps = (len(unit.values) or 2) - 1
    return [mp.mpf(unit.low * (gaps - i) + unit.high * i) / gaps for i in range(gaps + 1)]


def ground_state(mp: Context, unit: Unit, a: Real) -> list[Piece]:
    """The s that maximises hs − as²/2 − cost, in order of h. A box's a is never positive."""
    if b := soft_terms(mp, unit)[0]:
        return [Piece(-mp.inf, mp.zero, -b / a, 1 / a, -1), Piece(mp.zero, mp.inf, b / a, 1 / a, 1)]
    if not unit.bounded:
        rising = Piece(mp.mpf(unit.low), mp.inf, mp.zero, 1 / a)
        return [rising] if unit.mirrored else [Piece(-mp.inf, mp.zero, mp.zero, mp.zero), rising]
    # Neighbouring values tie at h = a(s + s′)/2. Unless a > 0, only the extreme ones win outright.
    values = _levels(mp, unit)
    values = values if a >= 0 else [values[0], values[-1]]
    ends = [-mp.inf, *(a * (s + above) / 2 for s, above in pairwise(values)), mp.inf]
    return [Piece(*span, s, mp.zero) for span, s in zip(pairwise(ends), values, strict=True)]


def standard_form(mp: Context, unit: Unit, a: Real, temperature: Real) -> tuple[Real, Real, Real]:
    """The origin, the width and the parameter of the `Shape`, at T > 0."""
    if not unit.bounded:
        width = mp.sqrt(a * temperature)
        return mp.zero, width, soft_terms(mp, unit)[0] / width if unit.omega else mp.one
    if len(unit.values) == 2:
        return a * sum(unit.values) / 2, temperature, mp.zero
    return mp.zero, temperature, a / temperature


class Shape:
    """A unit of weight exp(xt − ct²/2), as a function of x.

    A soft unit has the weight g Σ_σ exp((x + σc)t − t²/2), with g = 1/√(8πΩ).

    Attributes:
        bends: Each x at which the ground state changes, and how far off the real axis the nearest
            zero of the partition function lies there, at least.
    """

    def __init__(self, mp: Context, unit: Unit, c: Real) -> None:
        self.mp, self.mirrored, self._c = mp, unit.mirrored, c
        if unit.omega:
            self._moments, self.bends = self._soft, [(mp.zero, mp.pi / (2 * c))] if c else []
            self._log_g = -mp.log(8 * mp.pi * typed(mp, unit.omega)) / 2
            return
        # Two values cancel at Im x = π/(their distance). The first zero of erfc has Im x = 2.8.
        clearance = mp.pi / (unit.high - unit.low) if unit.bounded else mp.mpf(2.8)
        self.bends = [(piece.low, clearance) for piece in ground_state(mp, unit, c)[1:]]
        self._values = _levels(mp, unit) if unit.values else []
        self._moments = self._summed if unit.values else self._box if unit == BOX else self._normal

    def __call__(self, x: Real) -> Thermal:
        mp = self.mp
        with mp.extraprec(max(0, -mp.mag(x)) if x else 0):  # ⟨t⟩ may cancel to order x.
            mean, variance, entropy, aligned = self._moments(x)
        return Thermal(mean, mean**2, variance, variance**2, x * mean, entropy, aligned)

    def _summed(self, x: Real) -> tuple[Real, ...]:
        """All is relative to the likeliest value, so that a rare one keeps its digits."""
        mp, c = self.mp, self._c
        best = max(self._values, key=lambda t: t * (x - c * t / 2))
        steps = [t - best for t in self._values if t != best]
        gaps = [step * (c * (best + step / 2) - x) for step in steps]
        weights = [mp.exp(-gap) for gap in gaps]
        rest = mp.fsum(weights)
        shift, square = (mp.fdot(weights, [d**n for d in steps]) / (1 + rest) for n in (1, 2))
        entropy = mp.log1p(rest) + mp.fdot(weights, gaps) / (1 + rest)
        return best + shift if x or not self.mirrored else mp.zero, square - shift**2, entropy, 0

    def _normal(self, x: Real) -> tuple[Real, ...]:
        """A normal distribution about x, which may be cut off below t = 0."""
        mp = self.mp
        if self.mirrored:
            return x, mp.one, (mp.log(2 * mp.pi) + 1) / 2, 0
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
            return x + edge, 1 - edge * (x + edge), entropy + 0.5, 0

    def _soft(self, x: Real) -> tuple[Real, ...]:
        """σ is a spin in the field cx, and t is normal about x + σc."""
        mp, c = self.mp, self._c
        sign, rare = mp.tanh(c * x), mp.exp(-2 * abs(c * x))
        entropy = mp.log1p(rare) + 2 * abs(c * x) * rare / (1 + rare)
        entropy += (mp.log(2 * mp.pi) + 1) / 2 + self._log_g
        return x + c * sign, 1 + (c * mp.sech(c * x)) ** 2, entropy, c + x * sign

    def _box(self, x: Real) -> tuple[Real, ...]:
        """t runs from −1 to 1, and c ≤ 0. By parts, with Z the integral of the weight W,

        c⟨t⟩ = x − (W(1) − W(−1))/Z                c⟨t²⟩ = 1 + x⟨t⟩ − (W(1) + W(−1))/Z

        A c below the precision changes no digit, so that much stands for 0.
        """
        mp, c = self.mp, min(self._c, -self.mp.eps)
        with mp.extraprec(3 * abs(mp.mag(c)) + 6 * max(4, mp.mag(x))):
            root = mp.sqrt(-2 * c)
            total = mp.erfi((x - c) / root) - mp.erfi((x + c) / root)
            total *= mp.sqrt(mp.pi) / root * mp.exp(x * x / (2 * c))
            ends = 2 * mp.exp(-c / 2) / total
            mean = (x - ends * mp.sinh(x)) / c
            square = (1 + x * mean - ends * mp.cosh(x)) / c
            return mean, square - mean**2, mp.log(total) - x * mean + c * square / 2, 0
