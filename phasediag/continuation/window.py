"""A window: a theory over one or two axes, and its states at any point.

A point is the complex number u, whose two parts are the fractions along the two axes.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import getitem

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.chart import is_symmetric
from phasediag.equilibrium.grid import Batch, Grid, ParameterMap
from phasediag.equilibrium.search import collect, search
from phasediag.equilibrium.takeover import Node, neighbours, take_over
from phasediag.equilibrium.ties import equilibria, representatives
from phasediag.model.axes import Axis
from phasediag.runtime.helpers import Map, helped_map
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import (
    DIVERGENCE,
    ERROR,
    FREE_ENERGY,
    Label,
    Solution,
    Theory,
    distance,
)

TYPICAL = complex(0.5772156649, 0.3678794412)
"""A point at which no symmetry holds by chance."""
DEAR = 500
"""From this `Theory.cost` on, it pays to hand single solutions to another thread."""


class Window:
    """Solves a theory at any point, and remembers the states of a survey on a coarse grid.

    Args:
        theory: What is solved.
        parameters: Any smooth map from the values of the axes to the theory's parameters.
        axes: One or two.
        zeros: For each axis, a tiny value to use in place of exactly 0. It serves where a theory
            behaves differently at 0, so that a line can end on its limit from inside.
    """

    def __init__(
        self,
        theory: Theory,
        parameters: ParameterMap,
        axes: Sequence[Axis],
        zeros: Sequence[float] = (0.0, 0.0),
    ) -> None:
        self.theory, self.axes, self._parameters, self._zeros = theory, axes, parameters, zeros
        self.tolerances = theory.tolerances.zoomed(min(map(self._width, (1, 1j)[: len(axes)])))
        self.unconverged: list[complex] = []
        self._broken_symmetries = theory.broken_symmetries(self.theta(TYPICAL))
        self._known: dict[Node, list[Solution]] = {}
        self._places: dict[Node, complex] = {}
        self._searches: list[tuple[complex, list[Solution]]] = []
        self._cells = 1
        self.each: Map = map

    @contextmanager
    def on_threads(self, workers: int) -> Iterator[None]:
        """Let `each` share out independent solutions, if the theory's are `DEAR`."""
        with helped_map(workers - 1 if self.theory.cost >= DEAR else 0) as self.each:
            yield
        self.each = map

    def _width(self, along: complex) -> float:
        """The largest change of any parameter along an axis, as a fraction of its size."""
        start = TYPICAL - along * (TYPICAL / along).real
        thetas = np.array([self.theta(start + s * along) for s in (0, 0.4, 1)])
        return float((np.ptp(thetas, axis=0) / (abs(thetas).max(axis=0) + 1e-300)).max()) or 1.0

    def theta(self, u: complex) -> Array:
        """The parameters at a point."""
        x, y = self.axes[0].value(u.real), self.axes[-1].value(u.imag)
        values = x or self._zeros[0], y or self._zeros[-1]
        return self._parameters(np.array(values[: len(self.axes)]))

    def relax(self, u: complex, start: Array, stable: bool = True) -> Solution | None:
        """The solution at u that `start` leads to. See `Theory.relax`.

        Where there is no equilibrium, no solution is near.
        """
        return self._existing(self.theory.relax(self.theta(u), start, stable), u)

    def short_of(self, u: complex, start: Array, orders: Label) -> Solution | None:
        """See `Theory.short_of`."""
        return self._existing(self.theory.short_of(self.theta(u), start, orders), u)

    def _existing(self, solution: Solution | None, u: complex) -> Solution | None:
        if solution is None or DIVERGENCE in solution.label:
            return None
        return self._placed(solution, u)

    def divergence(self, u: complex) -> float:
        """See `Theory.divergence`."""
        return self.theory.divergence(self.theta(u))

    def _placed(self, solution: Solution, u: complex) -> Solution:
        solution.u = u
        if broken := self._broken_symmetries(solution.x):
            solution.label |= broken
        return solution

    def best(self, u: complex, starts: Iterable[Array]) -> Solution | None:
        """The stable state of least f that any of the starts leads to. A tie goes to the first."""
        best = None
        for state in self.each(partial(self.theory.relax, self.theta(u)), starts):
            if state is not None and (best is None or state.below(best, self.tolerances.round_off)):
                best = state
        return best and self._placed(best, u)

    def search(self, u: complex) -> list[Array]:
        """The stable states that a search finds at u, least f first.

        It builds on those close by. It is then filed under their place, so that no chain of such
        searches can stray from the one that began it.
        """
        reach = 2.5 * self.theory.tolerances.radius
        near = [(v, found) for v, found in self._searches if abs(v - u) < reach]
        earlier = [found for _, found in near]
        found = representatives(self.theory, search(self.theory, self.theta(u), earlier))
        self._searches += [(near[0][0] if near else u, found)] * bool(found)
        return [state.x for state in found]

    def equilibrium(self, u: complex, hints: Sequence[Array] = ()) -> Solution | None:
        """The equilibrium, by a search. A failure is recorded in `unconverged`."""
        state = self.best(u, [*hints, *self.search(u)[:1], *self.nearby(u)])
        if state is None or not self._is_accurate(state):
            self.unconverged.append(u)
            return None
        return state

    def _is_accurate(self, state: Solution) -> bool:
        return state.readings.item(ERROR) <= self.tolerances.useless

    def node(self, u: complex) -> Node:
        """The node of the survey that is nearest to u."""
        return (round(u.real * self._cells), round(u.imag * self._cells))[: len(self.axes)]

    def nearby(self, u: complex) -> list[Array]:
        """The stable states that the survey found nearest to u."""
        return [state.x for state in self._known.get(self.node(u), ())]

    def has_like(self, state: Solution, u: complex) -> bool:
        """Whether the survey found a state near u with this one's label, and hardly different."""
        return any(
            self._placed(other, other.u).label == state.label
            and distance(other.x, state.x) < 4 * self.tolerances.jump
            for other in self._known.get(self.node(u), ())
        )

    def remember(self, u: complex, state: Solution) -> None:
        """Add a state to those near u, if the survey has missed it."""
        known = self._known.setdefault(self.node(u), [])
        if not any(distance(state.x, other.x) < self.tolerances.merging for other in known):
            known.append(state)

    @property
    def surveyed(self) -> list[Solution]:
        """Every state of the survey."""
        return [state for found in self._known.values() for state in found]

    def metastable(self) -> Iterator[tuple[Solution, complex]]:
        """Each metastable state of the survey, with the place of each neighbouring node in turn."""
        for node, u in self._places.items():
            for state in self._known[node][1:]:
                others = map(self._places.get, [*neighbours(node, 1), *neighbours(node, -1)])
                yield from ((self._placed(state, u), v) for v in others if v is not None)

    def survey(
        self, cells: int, inset: float, searched: int, workers: int, progress: Progress | None
    ) -> dict[Node, Solution]:
        """The equilibrium at each node of a grid, where it is found.

        The outer nodes lie `inset` within the edges, so that a line on an edge is not seen. The
        inner ones are moved off round values, through which lines like w = T tend to pass.
        """
        fractions = [
            [inset, *((np.arange(1, cells) + offset) / cells).tolist(), 1 - inset]
            for offset in (0.0137, 0.0291)[: len(self.axes)]
        ]
        values = [axis.value(np.array(f)) for axis, f in zip(self.axes, fractions, strict=True)]
        batches: list[Batch] = []
        Grid(self.theory, self._parameters, values, searched).solve(
            batches.append, workers, progress
        )
        places, thetas, x, readings = map(np.concatenate, zip(*batches, strict=True))
        nodes = list(map(tuple, places.tolist()))
        counts = np.isfinite(readings[..., FREE_ENERGY]).sum(axis=1).tolist()
        x[:, 0] = equilibria(self.theory, thetas, x, readings)[0]
        order = np.lexsort(places.T[::-1]).tolist()
        states = self.each(lambda i: collect(self.theory, thetas[i], x[i, : counts[i]], []), order)
        self._cells, self._known = cells, {}
        for i, found in zip(order, states, strict=True):
            self._known[nodes[i]] = representatives(self.theory, found)
        take_over(self.theory, self._known, dict(zip(nodes, thetas, strict=True)), self.each)
        surveyed = {}
        for node, found in self._known.items():
            u = self._places[node] = complex(*map(getitem, fractions, node))
            if (
                state := self._placed(found[0], u)
                if found and self._is_accurate(found[0])
                else self.equilibrium(u)
            ):
                surveyed[node] = state
        return surveyed

    def is_faint(self, *states: Solution) -> bool:
        """Whether the states are all ordered, but one of them hardly."""
        return 0 < min(state.amplitude for state in states) <= self.tolerances.faint

    def differences(self, a: Solution, b: Solution) -> Label:
        """The orders that only one of two states has.

        Just past an onset, the soft orders are too faint to show which of them a state keeps.
        """
        if (orders := (a.label ^ b.label) - a.vague - b.vague) and self.is_faint(a, b):
            return frozenset(order for order in orders if not order.soft)
        return orders

    def divided(self, a: Solution, b: Solution) -> bool:
        """Whether two states must lie in different regions of a diagram."""
        differences, theory = [o for o in self.differences(a, b) if not o.silent], self.theory
        changed = is_symmetric([a]) != is_symmetric([b]) or a.approximate != b.approximate
        if changed and any(not order.soft for order in differences):
            return True
        names = ((theory.phase(state.label), theory.retrieved(state.label)) for state in (a, b))
        return bool(differences) and len(set(names)) > 1
