"""The distributions of a unit's field h, each with its integrals over h > 0 in closed form.

`half(λ)` is the pair ∫ p(h) e^(−λh) dh and ∫ h p(h) e^(−λh) dh over h > 0. Every field is
symmetric about its mean, so the integrals over h < 0 are those of the field with the opposite mean.
"""

from typing import Protocol

from phasediag.precise import Context, Real


class Field(Protocol):
    """The distribution p of h."""

    def half(self, rate: Real) -> tuple[Real, Real]:
        """E[e^(−λh); h > 0] and E[h e^(−λh); h > 0], at λ = `rate` ≥ 0."""

    def at_zero(self) -> Real:
        """p(0)."""


class Normal:
    """h = mean + √variance · z. The variance may be 0, except in `at_zero`."""

    def __init__(self, mp: Context, mean: Real, variance: Real) -> None:
        self.mp, self.mean, self.variance = mp, mean, variance
        self._width = mp.sqrt(2 * variance)
        self._density = mp.npdf(0, mean, mp.sqrt(variance)) if variance else mp.zero

    def half(self, rate: Real) -> tuple[Real, Real]:
        """The factor e^(−λh) moves the mean by −λ × variance."""
        mp, moved = self.mp, self.mean - rate * self.variance
        above = mp.erfc(-moved / self._width) if self.variance else 1 + mp.sign(moved)
        mass = mp.exp(-rate * (self.mean + moved) / 2) * above / 2
        return mass, moved * mass + self.variance * self._density

    def at_zero(self) -> Real:
        return self._density


class Uniform:
    """A normal field g, plus c times a uniform loading, which reaches to ±a = ±√3 c."""

    def __init__(self, mp: Context, mean: Real, variance: Real, c: Real) -> None:
        reach = mp.sqrt(3) * abs(c)
        self._span = 2 * reach
        self._ends = [Normal(mp, mean + shift, variance) for shift in (-reach, reach)]
        low, high = (Normal(mp, end - abs(mean), variance).half(0)[0] for end in (-reach, reach))
        self._density = (high - low) / self._span

    def half(self, rate: Real) -> tuple[Real, Real]:
        """By parts, from p′(h) = (g(h + a) − g(h − a)) / 2a."""
        (low, low_moment), (high, high_moment) = (end.half(rate) for end in self._ends)
        if rate:
            mass = (self._density + (low - high) / self._span) / rate
            return mass, (mass + (low_moment - high_moment) / self._span) / rate
        lower, upper = self._ends
        squares = upper.mean * high_moment - lower.mean * low_moment + upper.variance * (high - low)
        return (high_moment - low_moment) / self._span, squares / (2 * self._span)

    def at_zero(self) -> Real:
        return self._density


class Laplace:
    """A normal field g, plus c times a Laplace loading: an exponential of mean ±a = ±c/√2."""

    def __init__(self, mp: Context, mean: Real, variance: Real, c: Real) -> None:
        self._scale = abs(c) / mp.sqrt(2)
        self._normal = Normal(mp, mean, variance)
        self._rising = Normal(mp, -mean, variance).half(1 / self._scale)[0]  # a p₊(0)
        self._falling = self._normal.half(1 / self._scale)[0]  # a p₋(0)

    def half(self, rate: Real) -> tuple[Real, Real]:
        """By parts, from p = (p₊ + p₋)/2 and p± ± a p±′ = g."""
        a, (mass, moment) = self._scale, self._normal.half(rate)
        up, down = 1 + a * rate, 1 - a * rate
        plus, minus = (mass + self._rising) / up, (mass - self._falling) / down
        return (plus + minus) / 2, ((moment + a * plus) / up + (moment - a * minus) / down) / 2

    def at_zero(self) -> Real:
        return (self._rising + self._falling) / (2 * self._scale)
