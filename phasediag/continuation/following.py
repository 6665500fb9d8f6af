"""Windows in which states are followed, whether or not they are the equilibrium."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.tracer import clamp
from phasediag.continuation.window import TYPICAL, Node, Window, place_of, survey_fractions
from phasediag.equilibrium.branch import Branch
from phasediag.equilibrium.parts import Runner
from phasediag.equilibrium.walker import Walker
from phasediag.runtime.cluster import Workforce
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import ABSENCE, Solution


class Walk(Walker):
    """A state on its way along a straight line, to a place. Its `trail` is where it has been."""

    def __init__(
        self, window: Window, state: Solution, target: complex, largest: float = np.inf
    ) -> None:
        super().__init__(window.theory, window.tolerances, state, largest)
        self.window, self._origin, self._target = window, state.u, target
        self.trail = [state]
        self._length = abs(target - state.u)
        self.heading = (target - state.u) / (self._length or 1)

    def __iter__(self) -> Iterator[Solution]:
        """Each state on the way."""
        for state in self.steps(lambda place: self.window.theta(self._at(place)), self._length):
            self.trail.append(self.window.placed(state, self._at(self.place)))
            yield state

    def _at(self, place: float) -> complex:
        return self._target if place == self._length else clamp(self._origin + place * self.heading)

    @property
    def arrived(self) -> bool:
        return self.place == self._length


class Following(Window):
    """No state gives way here to one of lower f.

    Attributes:
        anchors: States on the lines that have been traced. They lead into regions too thin to
            hold a node of the survey.
    """

    anchors: list[Solution]

    def best(self, u: complex, starts: Iterable[Array]) -> Solution | None:
        """What the first start that converges leads to."""
        return next(filter(None, (self.relax(u, x) for x in starts)), None)

    def equilibrium(self, u: complex, hints: Sequence[Array] = ()) -> Solution | None:
        if (state := self.best(u, hints)) is None:
            self.unconverged.append(u)
        return state

    def reached(self, state: Solution, u: complex) -> Solution | None:
        """A state's own branch at u, unless it ends on the straight way there."""
        *_, last = state, *(walk := Walk(self, state, u))
        return last if walk.arrived else None

    def absent(self, u: complex) -> Solution:
        """The placeholder for a point that a branch does not reach, or that has no equilibrium."""
        theta, x = self.theta(u), np.zeros(self.theory.roots.size)
        if self.divergence(u) >= 0 and (placeholder := self.theory.relax(theta, x)):
            return self.placed(placeholder, u)
        readings = np.zeros(self.theory.n_readings)
        return Solution(theta, x, readings, frozenset([ABSENCE]), frozenset(), 0.0, u=u)

    def closest(self, u: complex, states: Iterable[Solution], count: int) -> list[Solution]:
        """So many of some states, within two cells of the survey from u."""
        near = (state for state in states if abs(state.u - u) * self._cells < 2)
        return sorted(near, key=lambda state: abs(state.u - u))[:count]


class BranchWindow(Following):
    """It holds one branch of states, in place of the equilibrium. See `equilibrium.branch`."""

    def begin(self, u: complex, start: Callable[[Array], Solution]) -> None:
        """Give it the branch of the state that `start` finds at the theta of u."""
        self._start = self.placed(start(self.theta(u)), u)
        self._kind, self.anchors = self.theory.kind(self._start.label), []

    def is_own(self, state: Solution) -> bool:
        """Whether a state is of the start's kind."""
        return self.theory.kind(state.label) == self._kind

    def beats(self, rival: Solution, state: Solution) -> bool:
        return self.is_own(rival) and not self.is_own(state)

    def nearby(self, u: complex) -> list[Array]:
        return [state.x for state in self.closest(u, filter(self.is_own, self.shown), 2)]

    def search(self, u: complex) -> list[Array]:
        return self.nearby(u)

    def state_at(self, u: complex, hints: Sequence[Array] = ()) -> Solution:
        found = None
        for state in [*self.closest(u, self.shown, 4), *self.closest(u, self.anchors, 3)]:
            if not found or self.beats(state, found):
                moved = self.reached(state, u)
                found = moved if not found or (moved and self.beats(moved, found)) else found
        return found or self.absent(u)

    def contradicts(self, state: Solution, other: Solution) -> bool:
        return self.divided(state, other) and self.divided(state, self.state_at(other.u))

    def survey(
        self, cells: int, inset: float, searched: int, workers: int, progress: Progress | None
    ) -> dict[Node, Solution]:
        """The branch at each node of a grid, whose nearest node is moved to the start."""
        self._cells, fractions = cells, survey_fractions(cells, inset, len(self.axes))
        u = clamp(self._start.u + self.tolerances.aside * TYPICAL, inset)  # Off any round value.
        start = self.reached(self._start, u if len(self.axes) > 1 else u.real) or self._start
        origin = []
        for own, at in zip(fractions, (start.u.real, start.u.imag), strict=False):
            inner = int(inset < at < 1 - inset)
            origin.append(min(max(round(at * cells), inner), cells - inner))
            own[origin[-1]] = at
        values = [axis.value(f) for axis, f in zip(self.axes, fractions, strict=True)]
        branch = Branch(self.theory, self._parameters, values, fractions, self.tolerances)
        with Workforce(None, workers) as threads:
            size, runner = len(branch.rank), Runner(lambda: self.theory, threads)
            branch.spread(runner.reporting(progress, size, size), origin, start)
        nodes = list(np.ndindex(branch.shape))
        self._places = {node: place_of(node, fractions) for node in nodes}
        found = list(self.each(lambda i: self._at_node(branch, i, nodes[i]), range(len(nodes))))
        self.shown = [s for s, rank in zip(found, branch.rank, strict=True) if s and rank < np.inf]
        self.found = {self.node(state.u): [state] for state in self.shown}
        self.unconverged += [self._places[n] for n, s in zip(nodes, found, strict=True) if not s]
        return {node: state for node, state in zip(nodes, found, strict=True) if state}

    def _at_node(self, branch: Branch, point: int, node: Node) -> Solution | None:
        u = self._places[node]
        if branch.rank[point] < np.inf:
            return self.relax(u, branch.x[point])
        return None if branch.doubtful[point] and self.divergence(u) < 0 else self.absent(u)
