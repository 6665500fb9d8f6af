"""The margins of the dynamic and Kauzmann lines, which are smooth on both sides of each.

With the map F of `plateau`, the solutions of F(δ) = gδ form a branch, along which the gain g has a
hump. The plateau appears where g is 1 at the top of the hump, and freezes where g is 1 at the place
with Σ = 0. So each margin is g − 1 at its place.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.parisi.plateau import MOST_SWEEPS, Plateaus, Sweep
from phasediag.theory.symmetric.screen import LOWEST

NEAR = 1e-3
"""A sweep that changes δ by less than this share is near a plateau."""


class Place(NamedTuple):
    """A point of the branch."""

    sweep: Sweep
    margin: float  # g − 1
    slope: float  # That of ln g, by the size of δ.


def summit(plateaus: Plateaus) -> Place | None:
    """The top of the hump, if there is one."""
    return _highest(plateaus, lambda place: place.slope, 1e-7)


def freezing_point(plateaus: Plateaus) -> Place | None:
    """The place where Σ is 0, if there is one."""
    return _highest(plateaus, lambda place: plateaus.complexity(place.sweep), 1e-12)


def _highest(plateaus: Plateaus, excess: Callable[[Place], float], within: float) -> Place | None:
    """The zero of most gain, on the branch of the whole machine or on that of a run of bonds."""
    if (whole := _on_hump(plateaus, plateaus.most)) is None:
        return None
    starts, places = (_on_hump(plateaus, given) for given in plateaus.runs(whole)), []
    for start in (whole, *(s for s in starts if s and plateaus.is_part(s, whole))):
        with suppress(FloatingPointError):  # Two unlike glasses on a weak bond share no branch.
            places.append(_Branch(plateaus, start).zero_of(excess, within))
    return max(filter(None, places), key=lambda place: place.margin, default=None)


def _on_hump(plateaus: Plateaus, given: Array) -> Sweep | None:
    """The first sweep that comes near a plateau, or at which the gain rises with δ."""
    for sweep in plateaus.fall(given):
        if plateaus.is_fixed(sweep, NEAR) or sweep.eigenvalue > (sweep.image / sweep.given).max():
            return sweep
    return None


class _Branch:
    """The solutions of F(δ) = gδ near a sweep. Their size is a mean of ln δ, less the sweep's."""

    def __init__(self, plateaus: Plateaus, start: Sweep) -> None:
        self._plateaus, self._given = plateaus, start.given
        self._weights, self._origin = plateaus.weights(start), np.log(start.given)
        self._tangent = np.ones(len(start.given))

    def zero_of(self, excess: Callable[[Place], float], within: float) -> Place | None:
        """That of a function of the branch, which is positive below it."""
        from scipy.optimize import brentq

        at = cache(self._move)
        way = math.copysign(0.5, excess(at(size := 0.0)))
        while way * excess(at(size + way)) > 0:
            size += way
            if not LOWEST < (self._given / self._plateaus.most).max() < 10:
                return None
        return at(brentq(lambda size: excess(at(size)), size, size + way, xtol=within))

    def _move(self, size: float) -> Place:
        """Go to a size, by Newton's method."""
        count, logs = len(self._given), np.log(self._given)
        last = np.eye(count + 1)[-1]
        change = self._tangent * (size - self._weights @ (logs - self._origin))
        for _ in range(MOST_SWEEPS):
            logs += np.clip(change, -3, 1)
            short = size - self._weights @ (logs - self._origin)
            sweep = self._plateaus.swept(given := np.exp(logs))
            elastic = self._plateaus.jacobian(sweep.replicon) * given / sweep.image[:, None]
            system = np.block([[np.eye(count) - elastic, np.ones((count, 1))], [self._weights, 0]])
            sides = np.column_stack([np.r_[np.log(sweep.image) - logs, short], last])
            step, tangent = np.linalg.solve(system, sides).T
            if self._weights @ abs(change := step[:-1]) < 1e-11:
                self._given, self._tangent = given, tangent[:-1]
                return Place(sweep, math.expm1(step[-1]), tangent[-1])
        raise FloatingPointError
