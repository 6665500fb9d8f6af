"""The stable states at every point of a grid.

A full search runs on a coarse subgrid. Every state that it finds is then carried along one axis
after another, in both directions, which costs one or two evaluations of the equations a point.
The rows are independent of each other, so any number of threads gives one result.
"""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.machine import Machine
from phasediag.resources import Progress
from phasediag.saddle.kernels.layout import FREE_ENERGY, Rule
from phasediag.saddle.parameters import span
from phasediag.saddle.rows import fill_rows, seeded_rows
from phasediag.saddle.search import search
from phasediag.saddle.solver import Solution, Solver, workspace_bytes
from phasediag.saddle.symmetry import TIE, representatives

MOST_STATES = 5
"""At each point, this many states of least free energy are carried on."""
LONGEST_ROW = 256
MOST_BATCHES = 4
"""On a large grid a task sweeps up to this many batches, since each task holds the GIL a while."""
SEARCHED = {1: 65, 2: 9, 3: 6}
"""How many values of each axis get a full search, by the number of axes; beyond these, 4."""
RECHECKED = {1: 256, 2: 48, 3: 12}
"""Likewise, wherever several states of a machine with several modes compete; beyond these, 6."""

Node = tuple[int, ...]


class Batch(NamedTuple):
    """Some finished points. Candidates come in order of f; a missing one's summary is infinite."""

    places: Indices  # (axis, point): the places in the grid
    theta: Array  # (point, parameter)
    states: Array  # (point, candidate, layer, 1 + 2K)
    summaries: Array  # (point, candidate, SUMMARY_SIZE)

    def without(self, points: Indices) -> "Batch":
        """The batch less some of its points."""
        kept = np.delete(np.arange(len(self.theta)), points)
        return Batch(self.places.take(kept, axis=1), *(a.take(kept, axis=0) for a in self[1:]))


class Grid:
    """A machine over the product of some axes' values, each in increasing order."""

    def __init__(
        self,
        machine: Machine,
        axes: dict[str, Array],
        rule: Rule | None = None,
        searched: int | None = None,
    ) -> None:
        self.machine, self.rule = machine, rule
        self.values = list(axes.values())
        self.shape = tuple(map(len, self.values))
        self._span = span(machine, list(axes))
        varied = sum(n > 1 for n in self.shape)
        self.searched = [_subgrid(n, searched or SEARCHED.get(varied, 4)) for n in self.shape]
        self._rechecks = machine.n_modes > 1 and searched is None
        self._strides = [math.ceil(n / RECHECKED.get(varied, 6)) for n in self.shape]
        self.order = sorted(range(len(axes)), key=lambda axis: self.shape[axis])
        self._stop = np.zeros(1, np.int64)
        self._thread = threading.local()

    def scratch_bytes(self, workers: int) -> int:
        """A bound on the memory that `solve` needs for itself."""
        longest = self.order[-1]
        kept = math.prod(self.shape) // self.shape[longest] * len(self.searched[longest])
        state = 8 * self.machine.n_layers * (1 + 2 * self.machine.n_modes)
        task = LONGEST_ROW + MOST_BATCHES * self._batch_points()
        states = MOST_STATES * (2 * kept + workers * task)
        return states * state + workers * workspace_bytes(self.machine)

    def solve(
        self, consume: Callable[[Batch], None], workers: int = 1, progress: Progress | None = None
    ) -> None:
        """Hand each point to `consume` once. It is called from the worker threads."""
        seeds = math.prod(map(len, self.searched))
        total, done = _SEARCH_COST * seeds + math.prod(self.shape), 0

        def run(tasks: Sequence[Callable[[], int]]) -> None:
            nonlocal done
            for work in pool.map(lambda task: task(), tasks):
                done += work
                if progress is not None:
                    progress(done * math.prod(self.shape) // total, math.prod(self.shape))

        pool = ThreadPoolExecutor(workers)
        try:
            known = self._search(run)
            places = list(self.searched)
            for axis in self.order[:-1]:
                known = self._fill(run, known, places, axis)
                places[axis] = np.arange(self.shape[axis])
            run(self._row_tasks(known, places, self.order[-1], consume, counted=True))
        except BaseException:
            self._stop[0] = 1
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _search(self, run: Callable[..., None]) -> Array:
        """The states on the subgrid, (…, candidate, layer, 1 + 2K), padded with NaN."""
        shape = tuple(map(len, self.searched))
        nodes = list(np.ndindex(shape))
        found: dict[Node, list[Solution]] = {}

        mesh = np.reshape(np.meshgrid(*self.searched, indexing="ij"), (len(shape), -1))
        thetas = self._thetas(mesh).reshape(*shape, -1)

        def search_nodes(some: list[Node]) -> int:
            solver = self._solver()
            for node in some:
                solver.chain.theta[:] = thetas[node]
                found[node] = [] if self._stop[0] else _lowest(search(solver), solver)
            return _SEARCH_COST * len(some)

        each = max(self._batch_points() // _SEARCH_COST, 1)
        run([partial(search_nodes, nodes[i : i + each]) for i in range(0, len(nodes), each)])
        self._share(found, thetas)
        rooms = min(max(map(len, found.values())) + 1, MOST_STATES)
        known = np.full(
            (*shape, rooms, self.machine.n_layers, 1 + 2 * self.machine.n_modes), np.nan
        )
        for node, solutions in found.items():
            for room, solution in enumerate(solutions):
                known[(*node, room)] = solution.x
        return known

    def _share(self, found: dict[Node, list[Solution]], thetas: Array) -> None:
        """Where states compete, try each node's best on its neighbours: a search can miss one."""
        waiting = sorted(node for node, solutions in found.items() if len(solutions) > 1)
        while waiting:
            node = waiting.pop()
            for other in filter(found.__contains__, [*neighbours(node, 1), *neighbours(node, -1)]):
                solver = self._solver()
                solver.chain.theta[:] = thetas[other]
                before = found[other][0].free_energy if found[other] else 0
                found[other] = _lowest(solver.relax_all([found[node][0].x], found[other]), solver)
                if found[other] and found[other][0].free_energy < before * (1 + TIE):
                    waiting.append(other)

    def _solver(self) -> Solver:
        """This thread's own."""
        if not hasattr(self._thread, "solver"):
            self._thread.solver = Solver(self.machine, self.rule)
        return self._thread.solver

    def _thetas(self, places: Indices) -> Array:
        """The machines, (point, parameter), at some places of the grid, (axis, point)."""
        values = np.array([*map(np.take, self.values, places), np.ones(places.shape[1])])
        return values.T @ self._span

    def _fill(
        self, run: Callable[..., None], known: Array, places: list[Indices], axis: int
    ) -> Array:
        """`known`, extended to every value of one axis."""
        filled = np.empty((*known.shape[:axis], self.shape[axis], *known.shape[axis + 1 :]))

        def keep(batch: Batch) -> None:
            index = [np.searchsorted(*pair) for pair in zip(places, batch.places, strict=True)]
            index[axis] = batch.places[axis]
            batch.states[np.isinf(batch.summaries[..., FREE_ENERGY])] = np.nan
            filled[tuple(index)] = batch.states

        run(self._row_tasks(known, places, axis, keep, counted=False))
        return filled

    def _row_tasks(
        self,
        known: Array,
        places: list[Indices],
        axis: int,
        consume: Callable[[Batch], None],
        counted: bool,
    ) -> list[Callable[[], int]]:
        """Tasks that together sweep every row along an axis. A row ends on known points."""
        spacing = math.ceil(self.shape[axis] / max(len(places[axis]) - 1, 1))
        stride = max(min(LONGEST_ROW, self._batch_points()) // spacing, 1)
        cuts = np.append(places[axis][: max(len(places[axis]) - 1, 1) : stride], places[axis][-1])
        shape = list(known.shape[:-3])
        shape[axis] = len(cuts) - 1

        def task(first: int, end: int) -> int:
            rows = np.unravel_index(np.arange(first, end), shape)
            consume(batch := self._sweep(known, places, axis, cuts, rows))
            return len(batch.states) if counted else 0

        count = math.prod(shape)
        each = max(self._batch_points() * shape[axis] // self.shape[axis], 1)
        each = min(max(count // 64, each), MOST_BATCHES * each)
        return [partial(task, i, min(i + each, count)) for i in range(0, count, each)]

    def _sweep(
        self,
        known: Array,
        places: list[Indices],
        axis: int,
        cuts: Indices,
        which: Sequence[Indices],
    ) -> Batch:
        """Sweep some rows. `which` indexes `known`, but along the axis it indexes `cuts`."""
        first, last = cuts[which[axis]], cuts[which[axis] + 1]
        lengths = last - first + 1
        bounds = np.concatenate([[0], lengths.cumsum()])
        along = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], lengths)
        nodes = [np.repeat(row, lengths) for row in which]
        nodes[axis] = places[axis].searchsorted(along)
        index = np.array([*map(np.take, places, nodes)])
        seeded, index[axis] = np.flatnonzero(index[axis] == along), along

        seeds = known[tuple(n[seeded] for n in nodes)]
        thetas, values = self._thetas(index), self.values[axis][along]
        rows = seeded_rows(thetas, values, bounds, seeded, seeds, self._stop)
        fill_rows(self._solver(), rows, self._rechecked(index, axis))
        batch = Batch(index, thetas, rows.states, rows.summaries)
        shared = bounds[1:][last < cuts[-1]] - 1  # Such an end belongs to the row that it begins.
        return batch.without(shared) if len(shared) else batch

    def _rechecked(self, places: Indices, axis: int) -> Mask:
        """Which places, (axis, point), lie on the finer subgrid. Only the last sweep has one."""
        if not self._rechecks or axis != self.order[-1]:
            return np.zeros(places.shape[1], bool)
        return (places.T % self._strides).max(axis=1) == 0

    def _batch_points(self) -> int:
        """About how many points make a task of ten milliseconds."""
        cost = self.machine.n_bonds * self.machine.n_modes
        return max(4096 // (cost if self.machine.law == "gaussian" else 8 * cost), 1)


_SEARCH_COST = 40  # In points carried. It only shares out the work and the progress bar.


def neighbours(node: Node, step: int) -> list[Node]:
    """The nodes one step away along each axis."""
    return [(*node[:axis], i + step, *node[axis + 1 :]) for axis, i in enumerate(node)]


def _lowest(solutions: list[Solution], solver: Solver) -> list[Solution]:
    return representatives(solutions, solver.chain)[:MOST_STATES]


def _subgrid(size: int, count: int) -> Indices:
    count = max(count, math.ceil(size / LONGEST_ROW) + 1)
    return np.unique(np.linspace(0, size - 1, count).round().astype(np.int64))
