"""The symmetric theory of machines that may freeze by a jump, before their AT line.

Its states are those of `ReplicaSymmetric`. Each that `symmetric.screen` has not cleared is tested
for a plateau, which may give it two more orders.
"""

import math
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import routine
from phasediag.theory import readings as read
from phasediag.theory.layered.overlaps import CHI, Q, actual, compressed, from_neighbours, scaling
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.theory import DYNAMIC, KAUZMANN
from phasediag.theory.parisi.hump import Place, freezing_point, summit
from phasediag.theory.parisi.plateau import DISTANT, Plateaus
from phasediag.theory.parisi.second import Jumps, second_jump
from phasediag.theory.parisi.solver import LevelSolver, Resolution
from phasediag.theory.protocol import ERROR, Label, Order, Solution
from phasediag.theory.symmetric.screen import screen
from phasediag.theory.symmetric.solver import Solver
from phasediag.theory.symmetric.theory import ReplicaSymmetric

TESTING = Resolution(2, False, 0.1, 1)
"""That of a plateau, which may lie on a step."""
NEAR_AT_LINE = 8.0
"""Up to this AT eigenvalue, the levels open from a plateau that has a hump or is `DISTANT`."""
FAINT = 1e-3
"""With a smaller `share`, round-off cannot tell the dynamic, Kauzmann and AT lines apart."""
BY_PLATEAU = "phase", "replica_symmetric", "approximate", "q_plateau", "complexity"
"""The fields of a state that its plateau can change."""


class Plateau(NamedTuple):
    """The one that a state hides."""

    rise: Array  # δ, (layer,)
    share: float  # The largest δ, over the thermal variance Q − q of its layer.
    complexity: float
    frozen: bool  # Whether it, or a part of it, has a negative complexity.


class Freezing(ReplicaSymmetric):
    """Solves the machines with the shape and law of a given one, and tests their states."""

    def _new_solver(self, chi_is_unknown: bool) -> Solver:
        solver = super()._new_solver(chi_is_unknown)
        solver.room.point["screen"] = routine(screen)
        return solver

    def _tester(self, theta: Array, x: Array, readings: Array) -> tuple[LevelSolver, Array]:
        """This thread's solver for tests, at a table, and the matrix that gives d from δ."""
        if not hasattr(self._thread, "tester"):
            self._thread.tester = LevelSolver(self._machine, self.rule, self.n_readings, TESTING)
        self._thread.tester.evaluate(theta, x, readings)
        return self._thread.tester, from_neighbours(self.chain(theta), np.eye(self.layers)).T

    def _plateaus(self, theta: Array, x: Array, readings: Array) -> Plateaus:
        return Plateaus.at_one(*self._tester(theta, x, readings))

    def second_jump(self, step: Solution, solver: LevelSolver) -> Jumps | None:
        """The one that a solver's last state may hide. See `second`."""
        try:
            tester, couplings = self._tester(step.theta, step.x[: self._size], step.readings)
            return second_jump(tester, solver, couplings)
        except FloatingPointError:
            step.readings[ERROR] = math.inf
            return None

    def plateau(self, theta: Array, x: Array, readings: Array) -> Plateau | None:
        """That of a state, if it has one. If that cannot be told, its error becomes infinite."""
        try:
            plateaus = self._plateaus(theta, x, readings)
            if (found := plateaus.largest()) is None:
                return None
            total, share = plateaus.complexity(found), float((found.given / plateaus.most).max())
            frozen = total < 0 or plateaus.complexity(plateaus.simplest(found)) < 0
            return Plateau(found.rise, share, total, frozen)
        except FloatingPointError:
            readings[ERROR] = math.inf
            return None

    def relax(self, theta: Array, start: Array, stable: bool = True) -> Solution | None:
        state = super().relax(theta, start, stable)
        return state if state is None or state.approximate else self.tested(state)

    def short_of(self, theta: Array, start: Array, orders: Label) -> Solution | None:
        return super().relax(theta, start, stable=False)

    def tested(self, state: Solution) -> Solution:
        """On its AT line, a state is tested whichever side round-off puts it on."""
        suspect = state.readings.item(read.SUSPECT)
        if suspect and (found := self.plateau(state.theta, state.x[: self._size], state.readings)):
            state.label |= {DYNAMIC, KAUZMANN} if found.frozen else {DYNAMIC}
            state.approximate = state.approximate or found.frozen
            state.vague = frozenset([DYNAMIC, KAUZMANN] * (found.share < FAINT))
        return state

    def jump(self, state: Solution) -> Array | None:
        """A guess of each layer's δ, if a state freezes by a jump.

        The plateau grows fast as the machine cools, while the glass keeps about the δ at which Σ
        is 0. Not far past the AT line, a distant plateau may still come first.
        """
        theta, readings = state.theta, state.readings.copy()
        near = theta[TEMPERATURE] > 0 and readings[read.AT_EIGENVALUE] < NEAR_AT_LINE
        if not (near and (found := self.plateau(theta, state.x, readings)) and found.frozen):
            return None
        if (place := self._place(state, KAUZMANN)) and place.margin > 0:
            return place.sweep.rise / (1 + place.margin)
        return found.rise if KAUZMANN in state.label or found.share > DISTANT else None

    def spread(self, state: Solution) -> Array:
        """Each layer's q − (E φ′)², which is how far its units' means differ from one another."""
        own = self.evaluated(state.theta[None], self.table(state.x)[None], state.readings[None])
        return np.maximum(own.averages["q"] - own.averages["magnetisation"] ** 2, 0)[0]

    def raised(self, theta: Array, x: Array, of_q: Array, of_chi: Array) -> Array:
        """An x with something added to each layer's q and χ."""
        scales = scaling(self.chain(theta))
        table = actual(scales, self.table(x)).copy()
        table[:, [Q, CHI]] += np.column_stack([of_q, of_chi])
        return compressed(scales, table).ravel()

    def margin(self, solution: Solution, order: Order) -> float:
        if order not in (DYNAMIC, KAUZMANN):
            return super().margin(solution, order)
        place = self._place(solution, order) if solution.readings[read.SUSPECT] else None
        return place.margin if place else math.nan

    def _place(self, state: Solution, order: Order) -> Place | None:
        """The place on the hump that decides an order."""
        try:
            plateaus = self._plateaus(state.theta, state.x, state.readings)
            return summit(plateaus) if order == DYNAMIC else freezing_point(plateaus)
        except FloatingPointError:
            return None

    def report(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None = None
    ) -> dict[str, Any]:
        if wanted is not None and not any(name in wanted for name in BY_PLATEAU):
            return super().report(thetas, x, readings, wanted)
        rises, complexity = np.zeros((len(x), self.layers)), np.zeros(len(x))
        tested = readings.copy()
        for i in np.flatnonzero((readings[:, read.SUSPECT] == 1) & (readings[:, read.BROKEN] == 0)):
            found = self.plateau(thetas[i], x[i, : self._size], readings[i])
            if found and found.frozen:
                tested[i, read.BROKEN] = 1
            elif found:
                rises[i], complexity[i] = found.rise, found.complexity
        fields = super().report(thetas, x, tested, wanted)
        return fields | {"q_plateau": fields["q"] + rises, "complexity": complexity}
