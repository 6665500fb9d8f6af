"""The distributions of a unit's field h, each with its density and its tails in closed form.

Every field is symmetric about its mean, and is described at a distance d from that mean.
"""

import math
from collections.abc import Sequence
from typing import Protocol

from phasediag.errors import ConvergenceError
from phasediag.precise import Context, Real
from phasediag.precise.gauss import mills_ratio

FARTHEST_TAIL = 1e150
"""Beyond this many deviations, a tail's exponent alone has more digits than are ever carried."""


class Field(Protocol):
    """The distribution p of d = h − mean. ln p is concave.

    Attributes:
        mean: That of h.
        variance: Likewise.
        reach: The largest |d|, which may be infinite.
        edges: Each d at which p has a step or a corner, with the width over which it is rounded.
    """

    mean: Real
    variance: Real
    reach: Real
    edges: Sequence[tuple[Real, Real]]

    def density(self, d: Real) -> Real:
        """p(d)."""

    def tails(self, d: Real) -> list[Real]:
        """I_n = ∫ p(d + t) tⁿ/n! dt over t > 0, for n = 0, 1, 2 at least."""


class Normal:
    """h = mean + √variance · z. The variance may be 0, and there is then no density."""

    def __init__(self, mp: Context, mean: Real, variance: Real) -> None:
        self.mp, self.mean, self.variance, self.reach = mp, mean, variance, mp.inf
        self.edges: Sequence[tuple[Real, Real]] = ()
        self.deviation = mp.sqrt(variance)
        self.range = self.deviation * math.sqrt(2 * mp.prec)  # The tail beyond it is below eps.
        if variance:
            self._rate = -1 / mp.mpf(2 * variance)
            self._height = 1 / mp.sqrt(2 * mp.pi * variance)

    def density(self, d: Real) -> Real:
        return self._height * self.mp.exp(self._rate * d * d)

    def beyond(self, d: Real) -> Real:
        """I_0."""
        if not (self.variance and d):
            return (1 - self.mp.sign(d)) / 2
        if d < 0:
            return self.mp.one if -d > self.range else 1 - self.beyond(-d)
        return self.deviation * self.density(d) * mills_ratio(self.mp, d / self.deviation)

    def tails(self, d: Real) -> list[Real]:
        """By parts, n I_n = variance × I_(n−2) − d I_(n−1), where I_(−1) is the density."""
        if self.variance and abs(d) > FARTHEST_TAIL * self.deviation:
            raise ConvergenceError(
                "a layer's noise is too weak for its effect to be resolved. "
                "Move a parameter, or leave out digits."
            )
        found = [self.density(d) if self.variance else 0, self.beyond(d)]
        for n in (1, 2, 3):
            found.append((self.variance * found[-2] - d * found[-1]) / n)
        return found[1:]


class Uniform:
    """A normal field, plus c times a uniform loading, which reaches to ±a = ±√3 c."""

    def __init__(self, mp: Context, mean: Real, variance: Real, c: Real) -> None:
        self.mp, self.mean, self.variance = mp, mean, variance + c**2
        self._a, self._noise = mp.sqrt(3) * abs(c), Normal(mp, mp.zero, variance)
        self.reach = mp.inf if variance else self._a
        self.edges: Sequence[tuple[Real, Real]] = [
            (end, self._noise.deviation) for end in (-self._a, self._a)
        ]

    def density(self, d: Real) -> Real:
        a, eps = self._a, self.mp.eps
        if not self._noise.variance:  # The ends belong to it, however they were rounded.
            return (abs(d) <= a * (1 + 16 * eps)) / (2 * a)
        d, noise = abs(d), self._noise
        near, far = noise.beyond(d - a), 0 if a > noise.range else noise.beyond(d + a)
        return max(near - far, eps * near) / (2 * a)

    def tails(self, d: Real) -> list[Real]:
        """The mean of the noise's I_n from d − a to d + a is a difference of its I_(n+1)."""
        near, far = self._noise.tails(d - self._a), self._noise.tails(d + self._a)
        return [(near[n] - far[n]) / (2 * self._a) for n in (1, 2, 3)]


class Laplace:
    """A normal field, plus c times a Laplace loading: an exponential of mean ±a = ±c/√2."""

    def __init__(self, mp: Context, mean: Real, variance: Real, c: Real) -> None:
        self.mp, self.mean, self.variance, self.reach = mp, mean, variance + c**2, mp.inf
        self._a, self._noise = abs(c) / mp.sqrt(2), Normal(mp, mp.zero, variance)
        self._shift = variance / self._a
        self.edges: Sequence[tuple[Real, Real]] = [(mp.zero, self._noise.deviation)]

    def _halves(self, d: Real) -> list[Real]:
        """a times the density of the noise plus the exponential, for its mean +a and then −a."""
        mp, noise, shift, found = self.mp, self._noise, self._shift, []
        if not noise.variance:
            return [mp.exp(-abs(d) / self._a) * noise.beyond(-x) for x in (d, -d)]
        height = noise.deviation * noise.density(d)
        for x in (d, -d):
            tail = height * mills_ratio(mp, abs(shift - x) / noise.deviation)
            found.append(tail if x < shift else mp.exp((shift / 2 - x) / self._a) - tail)
        return found

    def density(self, d: Real) -> Real:
        if (d := abs(d)) > self._shift + self._noise.range:  # Only the exponential's tail is left.
            return self.mp.exp((self._shift / 2 - d) / self._a) / (2 * self._a)
        up, down = self._halves(d)
        return (up + down) / (2 * self._a)

    def tails(self, d: Real) -> list[Real]:
        """For each sign of the exponential, I_n is the noise's, ± a I_(n−1)."""
        (up, down), found = (half / self._a for half in self._halves(d)), []
        for noise in self._noise.tails(d)[:3]:
            up, down = noise + self._a * up, noise - self._a * down
            found.append((up + down) / 2)
        return found
