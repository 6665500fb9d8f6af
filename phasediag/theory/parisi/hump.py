"""The margins of the dynamic and Kauzmann lines, which are smooth on both sides of each.

With the map F of `plateau`, the solutions of F(δ) = gδ form a branch, along which the gain g has a
hump. The plateau appears where g is 1 at the top of the hump, and freezes where g is 1 at the place
with Σ = 0. So each margin is g − 1 at its place, or NaN if there is no hump.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from phasediag.theory.parisi.plateau import MOST_SWEEPS, Plateaus, Sweep
from phasediag.theory.symmetric.screen import LOWEST

NEAR = 1e-3
"""A sweep that changes δ by less than this share is near a plateau."""


def dynamic_margin(plateaus: Plateaus) -> float:
    """The gain at the top of the hump, less 1."""
    start = _on_hump(plateaus)
    return _Branch(plateaus, start).gain_at(lambda _, slope: slope, 1e-7) if start else math.nan


def kauzmann_margin(plateaus: Plateaus) -> float:
    """The gain where Σ is 0, less 1."""
    if (start := _on_hump(plateaus)) is None:
        return math.nan
    if len(plateaus.shares) > 2 and (plateau := plateaus.largest(start.given)):
        start = plateaus.simplest(plateau)
    return _Branch(plateaus, start).gain_at(lambda sweep, _: plateaus.complexity(sweep), 1e-12)


def _on_hump(plateaus: Plateaus) -> Sweep | None:
    """The first sweep that comes near a plateau, or at which the gain rises with δ."""
    for sweep in plateaus.fall(plateaus.most):
        if plateaus.is_fixed(sweep, NEAR) or sweep.eigenvalue > (sweep.image / sweep.given).max():
            return sweep
    return None


class _Branch:
    """The solutions of F(δ) = gδ near a sweep. Their size is a mean of ln δ, less the sweep's."""

    def __init__(self, plateaus: Plateaus, start: Sweep) -> None:
        self._plateaus, self._given, self._log_gain = plateaus, start.given, 0.0
        weights = (plateaus.shares * start.d * start.rise)[::2]
        self._weights, self._origin = weights / weights.sum(), np.log(start.given)
        self._tangent = np.ones(len(weights))

    def gain_at(self, excess: Callable[[Sweep, float], float], within: float) -> float:
        """g − 1 at the zero of a function of what `_move` gives, which is positive below it."""
        from scipy.optimize import brentq

        at = cache(lambda size: excess(*self._move(size)))
        way = math.copysign(0.5, at(size := 0.0))
        while way * at(size + way) > 0:
            size += way
            if not LOWEST < (self._given / self._plateaus.most).max() < 10:
                return math.nan
        self._move(brentq(at, size, size + way, xtol=within))
        return math.expm1(self._log_gain)

    def _move(self, size: float) -> tuple[Sweep, float]:
        """Go to a size, by Newton's method. Returns the sweep there, and the slope of ln g."""
        count, logs = len(self._given), np.log(self._given)
        logs += self._tangent * (size - self._weights @ (logs - self._origin))
        for _ in range(MOST_SWEEPS):
            sweep = self._plateaus.swept(given := np.exp(logs))
            elastic = self._plateaus.jacobian(sweep.replicon) * given / sweep.image[:, None]
            system = np.block([[np.eye(count) - elastic, np.ones((count, 1))], [self._weights, 0]])
            sides = np.column_stack([np.r_[np.log(sweep.image) - logs, 0], np.eye(count + 1)[-1]])
            step, tangent = np.linalg.solve(system, sides).T
            logs += np.clip(step[:-1], -3, 1)
            if self._weights @ abs(step[:-1]) < 1e-11:
                self._given, self._log_gain, self._tangent = np.exp(logs), step[-1], tangent[:-1]
                return sweep, tangent[-1]
        raise FloatingPointError
