"""The machines of a window over one or two axes, and the states at its points.

A point is the complex number u, whose parts are the fractions along the two axes.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.model.axes import Axis, moved
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES
from phasediag.resources import Progress
from phasediag.saddle import accuracy
from phasediag.saddle.grid import Batch, Grid, neighbours
from phasediag.saddle.kernels import layout
from phasediag.saddle.kernels.relax import NEAREST, STABLE, distance
from phasediag.saddle.parameters import as_chain, span
from phasediag.saddle.quadrature import make_rule
from phasediag.saddle.search import search
from phasediag.saddle.solver import Solver
from phasediag.saddle.state import phase_index
from phasediag.saddle.symmetry import TIE, SymmetryCount, equilibria, representatives

ROUND_OFF = 1e-13
"""Free energies within this fraction of each other cannot be told apart."""


class Spot(NamedTuple):
    """A solution at a point of the window."""

    u: complex
    x: Array
    summary: Array
    condensed: Mask  # (bond, mode)
    growth: Array  # (bond, mode): of each uncondensed group
    label: tuple[bytes, int, bool]
    """All that is discrete: `condensed`, `symmetries` and `broken`. It changes across a line."""

    @property
    def symmetries(self) -> int:
        """How many of the machine's symmetries it keeps."""
        return self.label[1]

    @property
    def free_energy(self) -> float:
        return float(self.summary[layout.FREE_ENERGY])

    @property
    def broken(self) -> bool:
        """Whether replica symmetry is broken."""
        return self.label[2]

    @property
    def amplitude(self) -> float:
        """The largest overlap with any mode."""
        return float(np.abs(self.x[:, 1:]).max())

    @property
    def phase(self) -> str:
        return PHASES[phase_index(self.condensed.sum(axis=1).max(), self.broken)]

    def distance(self, other: "Spot") -> float:
        """The largest difference in any order parameter."""
        return distance(self.x, other.x)

    def beats(self, other: "Spot", margin: float = ROUND_OFF) -> bool:
        """Whether its free energy is lower, by more than a relative margin."""
        return self.free_energy < other.free_energy * (1 + margin)


class Window:
    """Solves the machine at any point, and remembers the states of a survey on a coarse grid."""

    def __init__(
        self, machine: Machine, axes: Sequence[Axis], quadrature: str, nodes: int | None
    ) -> None:
        self.machine, self.axes, self.quadrature = machine, axes, quadrature
        lowest = moved(machine, **{axis.name: axis.low for axis in axes})
        self.solver = Solver(machine, make_rule(lowest, quadrature, nodes))
        self.unconverged: list[complex] = []
        self._span = span(machine, [axis.name for axis in axes])
        self._values = np.ones(len(axes) + 1)
        # At w = 0 or ρ = 0 a group falls apart. A line that ends there needs the limit instead.
        self._least = [
            {"w": 1e-13 * axis.high, "rho": 1e-13}.get(axis.name.rstrip("0123456789"), 0)
            for axis in axes
        ]
        self._known: dict[tuple[int, ...], Array] = {}
        self._cells = 1
        self.place(complex(0.5772156649, 0.3678794412))  # No symmetry holds here by chance.
        self.count_symmetries = SymmetryCount(self.solver.chain)

    def place(self, u: complex) -> None:
        """Set the solver's machine to that of the point u."""
        for i, axis in enumerate(self.axes):
            self._values[i] = axis.value(u.imag if i else u.real) or self._least[i]
        self._values.dot(self._span, self.solver.chain.theta)

    def relax(self, u: complex, start: Array, goal: int = STABLE) -> Spot | None:
        """The solution at u that `start` leads to. See `kernels.relax` for the goals."""
        self.place(u)
        solution = self.solver.relax(start, goal)
        if solution is None:
            return None
        condensed, growth = self.solver.system.slot[..., 0] >= 0, self.solver.work.growth.copy()
        x, summary = solution
        label = condensed.tobytes(), self.count_symmetries(x), bool(summary[layout.BROKEN])
        return Spot(u, x, summary, condensed, growth, label)

    def best(self, u: complex, starts: Iterable[Array]) -> Spot | None:
        """The stable state of least f that any of the starts leads to; the earliest, on a tie."""
        best = None
        for start in starts:
            spot = self.relax(u, start)
            if spot is not None and (best is None or spot.beats(best)):
                best = spot
        return best

    def search(self, u: complex) -> list[Array]:
        """The stable states that a full search finds at u, least f first."""
        self.place(u)
        return [found.x for found in representatives(search(self.solver), self.solver.chain)]

    def equilibrium(self, u: complex, hints: Sequence[Array] = ()) -> Spot | None:
        """The equilibrium by a full search. A failure is recorded in `unconverged`."""
        spot = self.best(u, [*hints, *self.search(u)[:1], *self.nearby(u)])
        if spot is None or spot.summary[layout.ERROR] > accuracy.USELESS:
            self.unconverged.append(u)
            return None
        return spot

    def node(self, u: complex) -> tuple[int, ...]:
        """The point of the survey that is nearest to u."""
        return tuple(round(v * self._cells) for v in (u.real, u.imag)[: len(self.axes)])

    def nearby(self, u: complex) -> list[Array]:
        """The stable states that the survey found nearest to u."""
        return list(self._known.get(self.node(u), ()))

    def survey(
        self, cells: int, inset: float, searched: int, workers: int, progress: Progress | None
    ) -> dict[tuple[int, ...], Spot]:
        """The equilibrium at the nodes of a grid, less those where it is not found.

        The outer nodes lie `inset` within the edges, so that a line on an edge is not seen. The
        inner ones are moved off round values, where lines like w = T tend to pass.
        """
        fractions = []
        for offset in (0.0137, 0.0291)[: len(self.axes)]:
            inner = (np.arange(1, cells) + offset) / cells
            fractions.append(np.concatenate([[inset], inner, [1 - inset]]))
        values = {a.name: a.value(f) for a, f in zip(self.axes, fractions, strict=True)}
        lowest: dict[tuple[int, ...], Array] = {}

        def keep(batch: Batch) -> None:
            x, _ = equilibria(as_chain(self.machine, batch.theta), batch.states, batch.summaries)
            found = np.isfinite(batch.summaries[..., layout.FREE_ENERGY])
            for i, node in enumerate(map(tuple, batch.places.T.tolist())):
                self._known[node], lowest[node] = batch.states[i, found[i]], x[i]

        self._cells = cells
        Grid(self.machine, values, self.solver.rule, searched).solve(keep, workers, progress)
        spots = {}
        for node in sorted(lowest):
            u = complex(*(f[i] for f, i in zip(fractions, node, strict=True)))
            spot = self.relax(u, lowest[node]) if len(self._known[node]) else None
            if spot := spot or self.equilibrium(u):
                spots[node] = spot
        self._reconcile(spots)
        return spots

    def _reconcile(self, spots: dict[tuple[int, ...], Spot]) -> None:
        """Where a neighbour's equilibrium is lower than a node's own, it takes the node over."""
        waiting = list(spots)
        while waiting:
            spot = spots[node := waiting.pop()]
            for other in filter(spots.__contains__, [*neighbours(node, 1), *neighbours(node, -1)]):
                theirs = spots[other]
                if (
                    len(self._known[node]) + len(self._known[other]) == 2
                    and spot.label == theirs.label
                ):
                    continue
                if (carried := self.relax(theirs.u, spot.x)) and carried.beats(theirs, TIE):
                    spots[other] = carried
                    self._known[other] = np.array([carried.x, *self._known[other]])
                    waiting.append(other)

    def warn_if_inaccurate(self, spots: Sequence[Spot]) -> None:
        """Warn of a large quadrature error at these spots, as `solve` would."""
        accuracy.warn_of_corner(max((s.summary[layout.ERROR] for s in spots), default=0))
        if self.solver.rule.kind == layout.AUTO:
            return
        exact, pairs = Solver(self.machine), []
        for spot in spots:
            self.place(spot.u)
            exact.chain.theta[:] = self.solver.chain.theta
            if right := exact.relax(spot.x, NEAREST):
                pairs.append((spot.summary, right.summary))
        columns = {"energy": layout.ENERGY, "at_eigenvalue": layout.AT_EIGENVALUE}
        forced, automatic = (
            {name: [pair[side][i] for pair in pairs] for name, i in columns.items()}
            for side in (0, 1)
        )
        accuracy.warn_of_forced_rule(
            self.quadrature, forced, automatic, ", so lines may be far from their true places"
        )
