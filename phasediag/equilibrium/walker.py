"""Follow one stable state along a path of machines, in steps so short that it cannot jump.

A step stands if the state lands where its trend predicts. Otherwise it is halved. A continuous
transition is passed in this way, however steep it is, while a fall remains a fall at any length.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.protocol import (
    DIVERGENCE,
    ERROR,
    SCALE,
    Solution,
    Theory,
    distance,
    soft_orders,
)
from phasediag.theory.tolerances import Tolerances

FIRST_STEP, LONGEST_STEP, GROWTH = 0.01, 0.04, 1.5
"""Lengths are fractions of a window."""
SEAMLESS = 1e-5
"""A fall by a distance J lowers f by about J⁴ of its scale. This share of that is no fall."""


class Walker:
    """A state on its way along a path.

    Args:
        theory, tolerances: Those of the window.
        state: Where it begins, at the place 0.
        largest: The largest departure from the trend that is no fall. By default, `fall`.

    Attributes:
        state, place: Where it is now.
        drop: How far it falls where it has stopped. It is infinite if that is not known.
        lost: Whether it has stopped because nothing converged, and not at the end of its branch.
    """

    def __init__(
        self, theory: Theory, tolerances: Tolerances, state: Solution, largest: float = math.inf
    ) -> None:
        self.theory, self.tolerances = theory, tolerances
        self._largest = min(
            largest, max(tolerances.fall * tolerances.zoom**0.5, tolerances.distinct)
        )
        self.state, self.place, self.drop, self.lost = state, 0.0, math.inf, False
        self._step, self._x_slope, self._f_slope = FIRST_STEP, 0 * state.x, 0.0

    def steps(self, theta_at: Callable[[float], Array], goal: float) -> Iterator[Solution]:
        """The states on the way to a place. They stop short of it where the branch ends."""
        growth, fell_at = GROWTH, math.inf
        while self.place < goal:
            there = min(self.place + self._step, goal)
            step, moved = there - self.place, self._solved(theta_at(there), self.state.x)
            shortest = step < self.tolerances.bracket
            smooth = moved is not None and self._is_on_trend(moved, step)
            if moved and (smooth or (shortest and self._is_seamless(moved, step))):
                self._x_slope = smooth * (moved.x - self.state.x) / step
                self._f_slope = (moved.free_energy - self.state.free_energy) / step
                self._step = min(max(self._step, growth * step), LONGEST_STEP)
                self.state, self.place, growth = moved, there, GROWTH
                yield moved
                continue
            fell_at, self._step, growth = there if moved else fell_at, step / 2, 1
            if shortest:
                self.drop = distance(moved.x, self.state.x) if moved else math.inf
                fell = self.place < fell_at < self.place + self.tolerances.reach
                self.lost = not (fell or self._is_unstable(theta_at, there, goal))
                return

    def reaches(self, theta_at: Callable[[float], Array], goal: float) -> bool:
        """Take all the steps to a place, and return whether the branch goes that far."""
        for _ in self.steps(theta_at, goal):
            pass
        return self.place == goal

    def _solved(self, theta: Array, start: Array) -> Solution | None:
        state = self.theory.relax(theta, start)
        return state if state and state.readings[ERROR] <= self.tolerances.useless else None

    def _is_on_trend(self, moved: Solution, step: float) -> bool:
        """A new order of a lopsided theory may grow gently one way, and fall the other way."""
        x, theory = self.state.x, self.theory
        if DIVERGENCE in moved.label or distance(moved.x, x + step * self._x_slope) > self._largest:
            return False
        if not (theory.lopsided and soft_orders(moved) - self.state.label):
            return True
        other = self._solved(moved.theta, np.where(theory.roots & (x == 0), -moved.x, moved.x))
        return other is None or distance(abs(other.x), abs(moved.x)) < self._largest

    def _is_seamless(self, moved: Solution, step: float) -> bool:
        """Whether only x has jumped, as it does to a symmetric copy or across a Kauzmann line."""
        drop = self.state.free_energy + step * self._f_slope - moved.free_energy
        alike = self.theory.condensed(moved.label) == self.theory.condensed(self.state.label)
        jump = min(distance(moved.x, self.state.x), 1)
        return alike and abs(drop) < SEAMLESS * jump**4 * moved.readings.item(SCALE)

    def _is_unstable(self, theta_at: Callable[[float], Array], there: float, goal: float) -> bool:
        """Whether it goes on as an unstable solution. No stable one need then be near."""
        beyond = min(there + 10 * self.tolerances.bracket, goal)
        state = self.theory.relax(theta_at(beyond), self.state.x, stable=False)
        return bool(state and state.unstable)
