"""The broken theory of machines that may freeze by a jump. `freezing` is their symmetric one.

One step shows the shape of their q(x). If it is stable, it is the exact state. If only its upper
level is unstable, it stays as a jump, and a rise opens above it. If both are, q(x) is a rise alone.
"""

import math
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.theory import readings as read
from phasediag.theory.layered.overlaps import from_neighbours
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.theory import GARDNER, KAUZMANN, REPLICA
from phasediag.theory.parisi import observables
from phasediag.theory.parisi.freezing import Freezing
from phasediag.theory.parisi.records import (
    DROP,
    EXTRA_CHI,
    JUMP_AND_RISE,
    PER_SHAPE,
    RISE_ALONE,
    RISES,
    SHAPE,
    STEP_ALONE,
)
from phasediag.theory.parisi.second import Jumps
from phasediag.theory.parisi.solver import shape_of
from phasediag.theory.parisi.theory import BrokenReplicas
from phasediag.theory.protocol import ERROR, Label, Order, Solution, distance
from phasediag.theory.records import NEAREST

LOW = 0.04
"""The Gardner line is not traced where the step is lower than this. See `records.STAIRCASE`."""
MARGINAL, CLEAR = 1e-9, 1e-4
"""A shallow step is all but marginal. It is stable if both of its AT eigenvalues are the first of
these below 1, and a jump if either is the second."""
DOUBTFUL = 1e-3
"""A step whose margin is smaller than this is solved again on a finer grid."""
FIRST_TILT, GROWTH = 0.3, 1.15
"""A step that is followed in y begins with this y√d, and y grows by this factor at a time."""
LEVEL = 0.9
"""The errors of a rise can lower a y to this share of an earlier one."""


class Jumping(BrokenReplicas):
    """Solves such machines with k steps of breaking, or in full."""

    symmetric: Freezing

    def relax(self, theta: Array, start: Array, stable: bool = True) -> Solution | None:
        """A jump ends in a fold. Beyond that, a start falls to the state without its levels.

        A glass whose levels are too faint to open has the orders of any other glass.
        """
        found = super().relax(theta, start, stable)
        if found is None and self._has_levels(start):
            found = super().relax(theta, self._padded(start[: self._size]), stable)
        if found and REPLICA in found.label and not self._has_levels(found.x):
            found.label |= {KAUZMANN, GARDNER}
        return found

    def _opened(self, plain: Solution, goal: int) -> Solution | None:
        """A jump opens from a plateau. A glass that its first guess has left is followed in y."""
        if (rises := self.symmetric.jump(plain)) is None:
            found = super()._opened(plain, goal)
        else:
            y = 1 / plain.theta[TEMPERATURE]
            start = self.stepped(self._raised(plain, rises, y), rises, y * rises)
            found = self._broken(plain.theta, start, goal)
        stayed = found and distance(plain.x, found.x) < self.tolerances.rival
        kept = stayed or (found and self._has_levels(found.x))
        if kept or plain.readings[read.AT_EIGENVALUE] < 1:
            return found
        return self._followed(plain, goal) or found

    def _followed(self, plain: Solution, goal: int) -> Solution | None:
        """What a symmetric glass grows into, as the y of one step is raised while f rises.

        At y = 0 that glass is itself a step, from q₀ ≈ (E φ′)². If it ends in a fold, it is no
        state.
        """
        theta, own = plain.theta, self.solver.levels.staircase
        best = step = None
        rises = (1 - CLEAR) * self.symmetric.spread(plain)
        if not (d := from_neighbours(self.chain(theta), rises).max()):
            return None
        own["held"], x, y = True, plain.x, FIRST_TILT / math.sqrt(d)
        while y * theta[TEMPERATURE] < 1:
            step = self._shaped(theta, self.stepped(x, rises, y * rises), STEP_ALONE, NEAREST)
            if not (step and self._has_levels(step.x)) or (best and not best.below(step, 0)):
                break
            best, x, rises, y = step, step.x, self._unpacked(step.x)[:, DROP], GROWTH * y
        own["held"] = False
        found = best and self._broken(theta, best.x, goal)
        return found or (None if step is None or self._has_levels(step.x) else step)

    def _broken(self, theta: Array, start: Array, goal: int) -> Solution | None:
        """The state in the shape that suits it, or else with the most steps that can be had."""
        own = self.levels(start)
        split = shape_of(own) if own[:, RISES + 1 : RISES + self.n_steps].any() else None
        rises = split == RISE_ALONE and self.layers == 2
        if rises and self._ascends(found := self._shaped(theta, start, RISE_ALONE, goal)):
            return found
        step, second = self._step(theta, start, goal)
        if self.n_steps == 1 or (step and GARDNER not in step.label):
            return step
        if step is None:
            return self._shaped(theta, start, RISE_ALONE, goal)
        if second:
            return self._in_steps(step, second, goal)
        lower, upper = observables.replicons(self.solver)
        jumps = min(lower, upper) < 1 - CLEAR
        shape = JUMP_AND_RISE if jumps and lower < upper else RISE_ALONE
        if not (self._full and jumps and shape == RISE_ALONE):  # Else it would rise below its jump.
            found = self._shaped(theta, start if split == shape else step.x, shape, goal)
            if self._ascends(found, LEVEL) or not (jumps or self._full):
                return found
        return self._in_steps(step, None, goal)

    def _in_steps(self, step: Solution, second: Jumps | None, goal: int) -> Solution:
        """The best of a step, the most steps that it can be cut into, and two jumps."""
        theta, most = step.theta, self.n_steps // 2 if self._full else self.n_steps
        fewer = (self._shaped(theta, step.x, k, goal) for k in (8, 4, 2) if k <= most)
        states = [step, next((state for state in fewer if self._ascends(state, LEVEL)), None)]
        if second:
            top = self._raised(step, second.added, second.tilts[-1])
            start = self._with_steps(top, second.rises, second.rises * second.tilts)
            states += [two] if self._ascends(two := self._shaped(theta, start, 2, goal)) else []
        return max(filter(None, states), key=lambda state: state.free_energy)

    def _ascends(self, state: Solution | None, share: float = 1.0) -> bool:
        """Whether the solver's last state has converged, with y that rise from step to step."""
        y = self.solver.levels.tilts["y"][: self.solver.levels.staircase["n_steps"][0]]
        highest = share * np.maximum.accumulate(y)
        rising = (y[2:] > highest[:-2]).all() and (y[-1:] >= highest[:1]).all()
        return bool(state and state.readings[ERROR] < math.inf and rising)

    def _step(self, theta: Array, start: Array, goal: int) -> tuple[Solution | None, Jumps | None]:
        """The state with one step, and any second jump that it needs.

        Short of the Kauzmann line its x exceeds 1, and it closes.
        """
        own = self._unpacked(start)
        if own[:, RISES + 1 : RISES + self.n_steps].any():
            start = self.stepped(start, own[:, DROP], own[:, EXTRA_CHI])
        step = self._shaped(theta, start, STEP_ALONE, goal)
        if step and self._has_levels(step.x) and abs(step.readings[read.AT_MARGIN]) < DOUBTFUL:
            self.solver.deciding = True
            step = self._shaped(theta, step.x, STEP_ALONE, goal)
            self.solver.deciding = False
        if not (step and self._has_levels(step.x)):
            return step, None
        if theta[TEMPERATURE] * self.solver.levels.tilts["y"][0] <= 1:
            return self._tested_step(step, goal) if self.layers > 2 else (step, None)
        own = self._unpacked(step.x)
        foot = self.symmetric.raised(theta, step.x[: self._size], -own[:, DROP], own[:, EXTRA_CHI])
        return replace(step, x=self._padded(foot), label=frozenset()), None

    def _tested_step(self, step: Solution, goal: int) -> tuple[Solution | None, Jumps | None]:
        """The solver's last step, and the second jump that it needs, whose margin counts too.

        A glass that is missing from it joins it, unless that lowers f.
        """
        second = self.symmetric.second_jump(step, self.solver)
        margin = second.margin - CLEAR if second else -math.inf
        step.readings[read.AT_MARGIN] = max(step.readings[read.AT_MARGIN], margin)
        if not (second and margin > 0):
            return step, None
        if second.added.any():
            rises, y = second.rises.sum(axis=1), second.tilts[0]
            start = self.stepped(self._raised(step, second.added, y), rises, y * rises)
            both = self._shaped(step.theta, start, STEP_ALONE, goal)
            joined = both and distance(both.x, start) < 0.5 * distance(step.x, start)
            if both and joined and not both.below(step, self.tolerances.round_off):
                return self._step(step.theta, both.x, goal)
        step.approximate, step.label = True, step.label | {GARDNER}
        return step, second

    def _raised(self, state: Solution, rises: Array, y: float) -> Array:
        """The table of a state whose top level takes a further step."""
        return self.symmetric.raised(state.theta, state.x[: self._size], rises, -y * rises)

    def _shaped(self, theta: Array, start: Array, shape: int, goal: int) -> Solution | None:
        """What the kernels find, with levels of some shape."""
        self.levels(start := start.copy())[:, SHAPE] = shape * PER_SHAPE
        found = super()._broken(theta, start, goal)
        if found and self._has_levels(found.x):
            [own], margin = self.solver.levels.staircase, observables.step_margin(self.solver)
            found.readings[read.AT_MARGIN] = margin + MARGINAL
            stable = shape == STEP_ALONE and margin < -MARGINAL
            found.approximate = found.approximate and not stable
            found.label |= {KAUZMANN} if stable else {KAUZMANN, GARDNER}
            found.vague = frozenset([GARDNER] * bool(own["height"] < LOW and not own["jump"]))
        return found

    def short_of(self, theta: Array, start: Array, orders: Label) -> Solution | None:
        if orders != {GARDNER}:
            return super().short_of(theta, start, orders)
        step, _ = self._step(theta, start, NEAREST)
        return step if step and self._has_levels(step.x) else None

    def margin(self, solution: Solution, order: Order) -> float:
        if order != GARDNER:
            return super().margin(solution, order)
        return math.nan if solution.vague else solution.readings.item(read.AT_MARGIN)

    def report(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None = None
    ) -> dict[str, Any]:
        fields = super().report(thetas, x, readings, wanted)
        stable = (readings[:, read.AT_MARGIN] < 0) & (fields["at_eigenvalue"] < math.inf)
        fields["approximate"] &= ~(stable & (self._shapes(x) == STEP_ALONE))
        plain = self.symmetric.report(thetas, x[:, : self._size], readings, ["q_plateau"])
        return fields | {name: plain[name] for name in ("q_plateau", "complexity")}
