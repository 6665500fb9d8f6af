"""One thread's way into the kernels of the broken theory."""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.runtime.jit import routine
from phasediag.theory.layer.bends import most_bends
from phasediag.theory.parisi import descent, foot, records, recursion, step
from phasediag.theory.parisi.grid import STENCIL
from phasediag.theory.parisi.records import (
    FIRST_RISE,
    JUMP_AND_RISE,
    PER_SHAPE,
    RISES,
    SHAPE,
    STEP_ALONE,
    VALUE,
    Levels,
)
from phasediag.theory.records import MOST_WAVES
from phasediag.theory.symmetric.evaluation import Evaluations
from phasediag.theory.symmetric.quadrature import Rule
from phasediag.theory.symmetric.solver import Solver, new_evaluations
from phasediag.theory.tolerances import BROKEN_TOLERANCES

NODES_PER_LEVEL, WIDEST_BAND = 1500, 50
"""The room for a level's nodes and for a node's transitions, on average."""


class Resolution(NamedTuple):
    """How finely the equations are solved."""

    n_steps: int
    full: bool  # Whether the steps stand for a continuous rise.
    pitch: float  # See `grid`.
    coarseness: float  # How many times less closely than the symmetric equations.


DECIDING = Resolution(1, False, 0.06, 30)
"""That of a step whose AT eigenvalues are so near 1 that a coarser one could misjudge it."""


def shapes(machine: Machine, n_steps: int) -> dict[str, tuple[int, ...]]:
    """Those of the arrays of `Levels`."""
    layers, terms = machine.n_layers, min(machine.n_bonds, 2) * machine.n_overlaps
    outer = 3 * layers + 2 * machine.n_bonds * machine.n_overlaps
    size = layers * (FIRST_RISE + n_steps) + 2 * n_steps + outer + VALUE + 1
    nodes, inputs = NODES_PER_LEVEL * (n_steps + 3), records.BY_STEPS + 2 * n_steps + 2 + terms
    pieces = max(len(unit.pieces) for unit in machine.distinct_units)
    samples = 0 if all(law.normal for law in machine.distinct_laws) else 5 * MOST_WAVES
    return {
        "x": (layers, records.RISES + 2 * n_steps),
        "staircase": (1,),
        "feet": (layers,),
        "rises": (layers, n_steps),
        "tilts": (n_steps,),
        "system": (size, size),
        "factors": (size, size),
        "followed": (outer,),
        "scratch": (4, size),
        "outputs": (records.OF_STEPS + 2 * n_steps + terms, inputs + 1),
        "grids": (n_steps + 1,),
        "bends": (n_steps + 1, most_bends(pieces)),
        "table": (records.N_ROWS, nodes),
        "bands": (nodes, 3),
        "transitions": (records.N_KINDS, nodes * WIDEST_BAND),
        "chosen": (1,),
        "points": (step.N_POINT_ROWS, nodes),
        "cardinals": (step.N_CARDINAL_ROWS, STENCIL),
        "phi_slopes": (nodes, records.BY_STEPS + 2 * n_steps),
        "weight_slopes": (nodes, inputs),
        "vectors": (3 + records.N_KINDS, nodes),
        "loaded": (1 + terms, nodes),
        "samples": (foot.DENSITIES + 1 + terms, samples),
    }


class LevelSolver(Solver):
    """A `Solver` with the room for a layer's recursion. Only a `dense` one can solve the levels."""

    def __init__(
        self, machine: Machine, rule: Rule, n_readings: int, fine: Resolution, dense: bool = False
    ) -> None:
        super().__init__(machine, rule, n_readings, not machine.all_spins, dense)
        unused = {} if dense else dict.fromkeys(("system", "factors"), (0, 0))
        arrays = (shapes(machine, fine.n_steps) | unused).items()
        self.levels = Levels.of(**{k: np.zeros(shape, Levels.fields[k][0]) for k, shape in arrays})
        point, own = self.room.point, self.levels.staircase
        own["pitch"], point["coarseness"], self._fine = fine.pitch, fine.coarseness, fine
        own["symmetric"] = point["equations"]
        own["recursion"] = routine(recursion.solve_layer)
        own["choose_points"] = routine(step.choose_points)
        own["over_gaussian"] = routine(foot.over_gaussian)
        if not all(law.normal for law in machine.distinct_laws):
            own["fill_waves"] = routine(foot.fill_waves)
            own["spread_waves"] = routine(foot.spread_waves)
        point["levels"] = self.levels.address


class BrokenSolver(LevelSolver):
    """A `Solver` whose states have levels too. Its x is the table, and then their part."""

    deciding = False

    def __init__(self, machine: Machine, rule: Rule, n_readings: int, fine: Resolution) -> None:
        super().__init__(machine, rule, n_readings, fine, dense=True)
        point = self.room.point
        point["equations"] = routine(descent.evaluate)
        point["marginal"], point["slack"] = BROKEN_TOLERANCES.marginal, BROKEN_TOLERANCES.slack
        point["fading"] = BROKEN_TOLERANCES.fall

    def _take_levels(self, x: Array) -> int:
        """Hand the kernels those of x, and return their shape."""
        self.levels.x.flat[:], own = x[self._x.size :], self.levels.staircase
        shape = shape_of(self.levels.x)
        fine = DECIDING if self.deciding else self._fine
        own["most_steps"], own["full"] = (shape, False) if shape > 0 else fine[:2]
        own["jump"], own["as_given"] = shape == JUMP_AND_RISE, shape > STEP_ALONE
        own["pitch"] = fine.pitch
        self.room.point["coarseness"] = fine.coarseness
        return shape

    def evaluate(self, theta: Array, x: Array, readings: Array) -> None:
        self._take_levels(x)
        super().evaluate(theta, x[: self._x.size], readings)

    def linearised(self, theta: Array, x: Array, readings: Array) -> Evaluations:
        """The equations at a state. The levels then hold its slopes by the bias and by T."""
        self.levels.staircase["responding"] = True
        self.evaluate(theta, x, readings)
        self.levels.staircase["responding"] = False
        room, (size, band) = self.room, self.room.point[["n_unknowns", "band"]].item()
        points = new_evaluations(theta[None], room.x[None], readings[None], size, band)
        points.averages[0], points.unknowns[0] = room.averages[:-1], room.unknowns[:size]
        points.jacobians[0] = room.jacobian[:size, : 2 * band + 1]
        return points

    def solve(self, theta: Array, start: Array, goal: int) -> Array:
        shape, table = self._take_levels(start), super().solve(theta, start[: self._x.size], goal)
        self.levels.x[:, SHAPE] = shape * PER_SHAPE * self.levels.x.any()
        return np.concatenate([table, self.levels.x.ravel()])


def shape_of(levels: Array) -> int:
    """That of a state's levels, (layer, column). A guess may lie between two shapes."""
    return min(
        max(round(levels.item(0, SHAPE) / PER_SHAPE), JUMP_AND_RISE), (levels.shape[1] - RISES) // 2
    )
