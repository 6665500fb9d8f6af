"""One thread's way into the kernels: its rooms, and the calls that fill them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.model.machine import Machine
from phasediag.runtime.jit import routine
from phasediag.theory import records
from phasediag.theory.layered.parameters import pack
from phasediag.theory.protocol import Held
from phasediag.theory.readings import of_layers
from phasediag.theory.records import HOLD, STABLE
from phasediag.theory.room import new_room
from phasediag.theory.symmetric.descent import Points, descend
from phasediag.theory.symmetric.equations import evaluate
from phasediag.theory.symmetric.evaluation import Evaluations, evaluate_all
from phasediag.theory.symmetric.inverse import soft_mode
from phasediag.theory.symmetric.quadrature import Rule


class Solver:
    """Solves machines of one shape, on one thread.

    Attributes:
        room: After a call, it holds the equations of the last point.
        readings: Those of the last call of `solve`.
        growth, status: Those of its modes, (bond, mode).
    """

    def __init__(
        self,
        machine: Machine,
        rule: Rule,
        n_readings: int,
        chi_is_unknown: bool,
        dense: bool = False,
    ) -> None:
        self.room = room = new_room(machine, rule.kind, rule.nodes, chi_is_unknown, dense)
        room.point["equations"] = routine(evaluate)
        self._theta, self._x = pack(machine), np.zeros(room.x[:, :-1].size)
        self.readings = np.zeros(n_readings)
        self._one = self._points(
            np.ones(1, bool), self._theta[None], self._x[None], self.readings[None]
        )
        self.growth, self.status = room.modes["growth"], room.modes["status"]

    def _points(self, wanted: Mask, thetas: Array, x: Array, readings: Array) -> Points:
        tables = x.reshape(len(x), len(self.room.x), -1)
        return Points.of(wanted=wanted, thetas=thetas, x=tables, readings=readings)

    def solve(self, theta: Array, start: Array, goal: int) -> Array:
        """The x that a start leads to. See `records` for the goals."""
        self._theta[:], self._x[:] = theta, start
        descend(self.room, self._one, goal)
        return self._x.copy()

    def relaxer(self, wanted: Mask, thetas: Array, x: Array, readings: Array) -> Callable[[], None]:
        """See `Theory.relaxer`."""
        return partial(descend, self.room, self._points(wanted, thetas, x, readings), STABLE)

    def hold(self, theta: Array, start: Array, direction: Array) -> Held | None:
        """See `Theory.hold`."""
        self.room.direction[:, :-1] = direction.reshape(len(self.room.x), -1)
        x = self.solve(theta, start, HOLD)
        point, tangent = self.room.point[0], np.zeros(self.room.x.shape)
        if not point["converged"]:
            return None
        unknowns, slope = self.room.unknowns[: point["n_unknowns"]], 1 / float(point["compliance"])
        tangent[unknowns["layer"], unknowns["column"]] = slope * unknowns["by_force"]
        return Held(x, float(point["force"]), slope, tangent[:, :-1].ravel())

    def evaluate(self, theta: Array, x: Array, readings: Array) -> None:
        """Leave the equations at one state in the room."""
        tables = x.reshape(1, len(self.room.x), -1)
        evaluate_all(self.room, new_evaluations(theta[None], tables, readings[None]))

    def softest(self, theta: Array, x: Array, readings: Array) -> tuple[float, Array]:
        """The leading eigenvalue of a state's Jacobian less 1, and its eigenvector."""
        self.evaluate(theta, x, readings)
        direction = np.zeros(self.room.x.shape)
        return soft_mode(self.room, direction), direction[:, :-1].ravel()

    def evaluations(
        self, thetas: Array, tables: Array, readings: Array, heatings: Iterable[float]
    ) -> Iterator[Evaluations]:
        """The equations at some states that have the same unknowns, with T times each heating.

        Each result overwrites the one before.
        """
        self.evaluate(thetas[0], tables[0], readings[0])
        point = self.room.point
        points = new_evaluations(thetas, tables, readings, *point[["n_unknowns", "band"]].item())
        for heating in heatings:
            point["heating"] = heating
            evaluate_all(self.room, points)
            point["heating"] = 1
            yield points


def new_evaluations(
    thetas: Array, tables: Array, readings: Array, n_unknowns: int = 0, band: int = 0
) -> Evaluations:
    """Room for the equations of some states, whose readings give each unbounded layer's ln a."""
    return Evaluations.of(
        thetas=np.array(thetas, order="C"),
        x=np.array(tables, order="C"),
        log_potentials=np.array(of_layers(readings).log_potential, order="C"),
        averages=np.empty(tables.shape[:2], records.AVERAGES),
        unknowns=np.empty((len(tables), n_unknowns), records.UNKNOWN),
        jacobians=np.empty((len(tables), n_unknowns, 2 * band + 1)),
    )
