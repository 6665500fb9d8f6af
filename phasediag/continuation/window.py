"""A window: a theory over one or two axes, and its states at any point.

A point is the complex number u, whose two parts are the fractions along the two axes.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.chart import is_symmetric
from phasediag.equilibrium.grid import Grid
from phasediag.equilibrium.lattice import ParameterMap
from phasediag.equilibrium.search import collect, search
from phasediag.equilibrium.ties import representatives
from phasediag.model.axes import Axis
from phasediag.runtime.helpers import Map, helped_map
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import (
    ABSENCE,
    DIVERGENCE,
    ERROR,
    FREE_ENERGY,
    Label,
    Solution,
    Theory,
    distance,
    soft_orders,
)

Node = tuple[int, ...]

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

    Attributes:
        shown: The state that the survey shows at each node.
        found: All the stable states that it found at each node, least f first.
        unconverged: The places at which no state was found.
        metastable_only: Whether its lines are those of states that another beats.
    """

    metastable_only = False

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
        self.shown: list[Solution] = []
        self.found: dict[Node, list[Solution]] = {}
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
        return self.placed(solution, u)

    def divergence(self, u: complex) -> float:
        """See `Theory.divergence`."""
        return self.theory.divergence(self.theta(u))

    def placed(self, solution: Solution, u: complex) -> Solution:
        """Give a solution its place, and an order for each symmetry that it breaks."""
        solution.u = u
        if broken := self._broken_symmetries(solution.x):
            solution.label |= broken
        return solution

    def aligned(self, a: Solution, b: Solution) -> tuple[Solution, Solution]:
        """Two distinct states, as the symmetric copies that lie closest. Only those can merge."""
        thetas, x = np.array([self.theta(TYPICAL)] * 2), np.array([a.x, b.x])
        copies = self.theory.preferred(thetas, x, np.array([a.readings, b.readings]))[0]
        gain = np.linalg.norm(a.x - b.x) - np.linalg.norm(copies[0] - copies[1])
        if gain < self.tolerances.copy or distance(*copies) < self.tolerances.distinct:
            return a, b
        p, q = self.relax(a.u, copies[0], stable=False), self.relax(b.u, copies[1], stable=False)
        return (p, q) if p and q else (a, b)

    def best(self, u: complex, starts: Iterable[Array]) -> Solution | None:
        """The stable state of least f that any of the starts leads to. A tie goes to the first."""
        best = None
        for state in self.each(partial(self.theory.relax, self.theta(u)), starts):
            if state is not None and (best is None or state.below(best, self.tolerances.round_off)):
                best = state
        return best and self.placed(best, u)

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
        """The stable states that are known nearest to u."""
        return [state.x for state in self._known.get(self.node(u), ())]

    def around(self, u: complex) -> list[complex]:
        """The places of the nodes next to the one that is nearest to u."""
        others = [*neighbours(self.node(u), 1), *neighbours(self.node(u), -1)]
        return [self._places[node] for node in others if node in self._places]

    def remember(self, u: complex, state: Solution) -> None:
        """Add a state to those near u, if the survey has missed it."""
        known = self._known.setdefault(self.node(u), [])
        if not any(distance(state.x, other.x) < self.tolerances.merging for other in known):
            known.append(state)

    @property
    def surveyed(self) -> list[Solution]:
        """Every state of the survey."""
        return [state for found in self.found.values() for state in found]

    def survey(
        self, cells: int, inset: float, searched: int, workers: int, progress: Progress | None
    ) -> dict[Node, Solution]:
        """The equilibrium at each node of a grid, where it is found. See `survey_fractions`."""
        self._cells, fractions = cells, survey_fractions(cells, inset, len(self.axes))
        values = [axis.value(f) for axis, f in zip(self.axes, fractions, strict=True)]
        starts: dict[Node, tuple[Array, Array]] = {}
        for places, thetas, x, readings in Grid(
            self.theory, self._parameters, values, searched
        ).solve(workers, progress):
            counts = np.isfinite(readings[..., FREE_ENERGY]).sum(axis=1).tolist()
            x[:, 0] = self.theory.preferred(thetas, x[:, 0], readings[:, 0])[0]
            for node, theta, own, count in zip(places.tolist(), thetas, x, counts, strict=True):
                starts[tuple(node)] = theta, own[:count]
        nodes = sorted(starts)
        states = self.each(lambda node: collect(self.theory, *starts[node], []), nodes)
        for node, found in zip(nodes, states, strict=True):
            self.found[node] = representatives(self.theory, found)
        self._known = {node: list(found) for node, found in self.found.items()}
        self._places = {node: place_of(node, fractions) for node in nodes}
        surveyed = {}
        for node, u in self._places.items():
            found = [self.placed(s, u) for s in self._known[node][:1] if self._is_accurate(s)]
            if state := found[0] if found else self.equilibrium(u):
                surveyed[node] = state
        self.shown = list(surveyed.values())
        return surveyed

    def state_at(self, u: complex, hints: Sequence[Array] = ()) -> Solution | None:
        """The state that describes a region.

        A faint one gets any soft orders that it shows only further from its onset. Only its leading
        kind of order counts, since the symmetries that it breaks may be restored there.
        """
        if not ((state := self.equilibrium(u, hints)) and self.is_faint(state)):
            return state
        own = {order for order in soft_orders(state) if order.rank == min(state.label).rank}
        alike = [other for other in self.shown if self.is_faint(other) and own <= other.label]
        strongest = max([state, *alike], key=lambda other: other.amplitude)
        return replace(state, label=state.label | soft_orders(strongest))

    def contradicts(self, state: Solution, other: Solution) -> bool:
        """Whether a surveyed state lies outside a region, though it may have missed its state."""
        return self.divided(state, self.best(other.u, [other.x, state.x]) or other)

    def beats(self, rival: Solution, state: Solution) -> bool:
        """Whether one state of a machine is shown in place of another."""
        return rival.below(state, self.tolerances.round_off)

    def phase(self, label: Label) -> str:
        """See `Theory.phase`."""
        return ABSENCE.name if ABSENCE in label else self.theory.phase(label)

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
        names = ((self.phase(state.label), theory.retrieved(state.label)) for state in (a, b))
        return bool(differences) and len(set(names)) > 1


@lru_cache(maxsize=8192)
def neighbours(node: Node, step: int) -> tuple[Node, ...]:
    """The nodes one step away along each axis."""
    return tuple((*node[:axis], i + step, *node[axis + 1 :]) for axis, i in enumerate(node))


def place_of(node: Node, fractions: Sequence[Array]) -> complex:
    """That of a node, given those of the nodes along each axis."""
    return complex(*(own.item(i) for own, i in zip(fractions, node, strict=True)))


def survey_fractions(cells: int, inset: float, axes: int) -> list[Array]:
    """The places of a survey's nodes along each axis.

    The outer nodes lie `inset` within the edges, so that a line on an edge is not seen. The inner
    ones are moved off round values, through which lines like w = T tend to pass.
    """
    offsets = (0.0137, 0.0291)[:axes]
    return [np.r_[inset, (np.arange(1, cells) + offset) / cells, 1 - inset] for offset in offsets]
