"""The stable states at every point of a grid.

A full search runs on a coarse subgrid. Every state that it finds is then carried along one axis
after another, in both directions, which costs one or two evaluations of the equations a point.
The rows are independent of each other, so any number of threads gives one result.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.equilibrium.rows import fill_rows, seeded_rows
from phasediag.equilibrium.search import search
from phasediag.equilibrium.takeover import Node, take_over
from phasediag.equilibrium.ties import representatives
from phasediag.resources import Progress
from phasediag.theory.protocol import FREE_ENERGY, Solution, Theory

ParameterMap = Callable[[Any], Array]
"""Any smooth map from the values of some axes, (…, axis), to theta, (…, parameter)."""

Task = Callable[[], int]
"""A piece of work for one thread. It returns its share of the progress."""

MOST_STATES = 5
"""At each point, this many states of least free energy are carried on."""
LONGEST_ROW = 256
"""Longer rows are cut into pieces, which share their ends."""
MOST_BATCHES = 4
"""On a large grid a task sweeps up to this many batches, since each task holds the GIL a while."""
SEARCHED = {1: 65, 2: 9, 3: 6}
"""How many values of each axis get a full search, by the number of axes. With more, 4 do."""
RECHECKED = {1: 256, 2: 48, 3: 12}
"""The same for the finer subgrid of a crowded theory, where states compete. With more, 6 do."""
SEARCH_COST = 40
"""The time of a search, in points carried. It only shares out the work and the progress bar."""


class Batch(NamedTuple):
    """Some finished points. Candidates come in order of f, which is infinite for a missing one."""

    places: Indices  # (point, axis): the places in the grid
    thetas: Array  # (point, parameter)
    x: Array  # (point, candidate, size)
    readings: Array  # (point, candidate, n_readings)


class Grid:
    """A theory over the product of some axes' values, each in increasing order.

    `searched` overrides how many values of each axis get a full search.
    """

    def __init__(
        self,
        theory: Theory,
        parameters: ParameterMap,
        values: Sequence[Array],
        searched: int | None = None,
    ) -> None:
        self.theory, self._parameters, self._values = theory, parameters, values
        self.shape = tuple(map(len, values))
        varied = sum(n > 1 for n in self.shape)
        self._searched = [_subgrid(n, searched or SEARCHED.get(varied, 4)) for n in self.shape]
        self._rechecks = theory.crowded and searched is None
        self._strides = [math.ceil(n / RECHECKED.get(varied, 6)) for n in self.shape]
        *self._first_axes, self._last_axis = np.argsort(self.shape, kind="stable").tolist()
        self._batch = max(4096 // theory.cost, 1)  # The points of a task of some milliseconds.
        self._stop = Event()

    def scratch_bytes(self, workers: int) -> int:
        """A bound on the memory that `solve` needs for itself."""
        rows = math.prod(self.shape) // self.shape[self._last_axis]
        kept, task = rows * len(self._searched[self._last_axis]), MOST_BATCHES * self._batch
        states = MOST_STATES * (2 * kept + workers * (LONGEST_ROW + task))
        return states * 8 * self.theory.roots.size + workers * self.theory.workspace_bytes

    def solve(
        self, consume: Callable[[Batch], None], workers: int = 1, progress: Progress | None = None
    ) -> None:
        """Hand each point to `consume` once. It is called from the worker threads."""
        points, done = math.prod(self.shape), 0
        total = SEARCH_COST * math.prod(map(len, self._searched)) + points

        def run(tasks: Sequence[Task]) -> None:
            nonlocal done
            for work in pool.map(lambda task: task(), tasks):
                done += work
                if progress is not None:
                    progress(done * points // total, points)

        pool = ThreadPoolExecutor(workers)
        try:
            known, places = self._search(run), list(self._searched)
            for axis in self._first_axes:
                known = self._fill(run, known, places, axis)
                places[axis] = np.arange(self.shape[axis])
            run(self._row_tasks(known, places, self._last_axis, consume))
        except BaseException:
            self._stop.set()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _search(self, run: Callable[[Sequence[Task]], None]) -> Array:
        """The states on the subgrid, (…, candidate, size), padded with NaN."""
        theory, shape = self.theory, tuple(map(len, self._searched))
        mesh = np.stack(np.meshgrid(*self._searched, indexing="ij"), axis=-1)
        thetas, nodes = self._thetas(mesh), list(np.ndindex(shape))
        found: dict[Node, list[Solution]] = {node: [] for node in nodes}

        def search_nodes(some: list[Node]) -> int:
            for node in some:
                if not self._stop.is_set():
                    found[node] = representatives(theory, search(theory, thetas[node]))
            return SEARCH_COST * len(some)

        each = max(self._batch // SEARCH_COST, 1)
        run([partial(search_nodes, nodes[i : i + each]) for i in range(0, len(nodes), each)])
        take_over(theory, found, thetas)
        rooms = min(max(1, *map(len, found.values())) + 1, MOST_STATES)
        known = np.full((*shape, rooms, theory.roots.size), np.nan)
        for node, solutions in found.items():
            for room, solution in enumerate(solutions[:rooms]):
                known[(*node, room)] = solution.x
        return known

    def _thetas(self, places: Indices) -> Array:
        """The parameters at some places of the grid, (…, axis)."""
        values = [axis.take(places[..., i]) for i, axis in enumerate(self._values)]
        return np.ascontiguousarray(self._parameters(np.stack(values, axis=-1)), float)

    def _fill(
        self, run: Callable[[Sequence[Task]], None], known: Array, places: list[Indices], axis: int
    ) -> Array:
        """`known`, which holds the states at `places`, extended to every value of one axis."""
        filled = np.empty((*known.shape[:axis], self.shape[axis], *known.shape[axis + 1 :]))

        def keep(batch: Batch) -> None:
            index = [np.searchsorted(*pair) for pair in zip(places, batch.places.T, strict=True)]
            index[axis] = batch.places[:, axis]
            batch.x[np.isinf(batch.readings[..., FREE_ENERGY])] = np.nan
            filled[tuple(index)] = batch.x

        run(self._row_tasks(known, places, axis, keep))
        return filled

    def _row_tasks(
        self, known: Array, places: list[Indices], axis: int, consume: Callable[[Batch], None]
    ) -> list[Task]:
        """Tasks that together sweep every row along an axis. The rows are cut at known points."""
        gaps = max(len(places[axis]) - 1, 1)
        stride = max(min(LONGEST_ROW, self._batch) // math.ceil(self.shape[axis] / gaps), 1)
        cuts = np.append(places[axis][:gaps:stride], places[axis][-1])
        shape = list(known.shape[:-2])
        shape[axis] = len(cuts) - 1

        def task(first: int, end: int) -> int:
            rows = np.unravel_index(np.arange(first, end), shape)
            consume(batch := self._sweep(known, places, axis, cuts, rows))
            return len(batch.x) if axis == self._last_axis else 0

        count = math.prod(shape)
        each = max(self._batch * shape[axis] // self.shape[axis], 1)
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
        """Sweep some rows. `which` indexes `known`, except along the axis, where it is a cut."""
        first, last = cuts[which[axis]], cuts[which[axis] + 1]
        lengths = last - first + 1
        bounds = np.concatenate([[0], lengths.cumsum()])
        along = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], lengths)
        nodes = [np.repeat(row, lengths) for row in which]
        nodes[axis] = places[axis].searchsorted(along)
        index = np.array([*map(np.take, places, nodes)]).T
        seeded, index[:, axis] = np.flatnonzero(index[:, axis] == along), along

        seeds, thetas = known[tuple(n[seeded] for n in nodes)], self._thetas(index)
        rows = seeded_rows(self.theory, thetas, self._values[axis][along], bounds, seeded, seeds)
        fill_rows(self.theory, rows, self._rechecked(index, axis), self._stop)
        batch = Batch(index, thetas, rows.x, rows.readings)
        shared = bounds[1:][last < cuts[-1]] - 1  # Such an end belongs to the row that it begins.
        kept = np.delete(np.arange(len(index)), shared)
        return Batch._make(part.take(kept, axis=0) for part in batch) if len(shared) else batch

    def _rechecked(self, places: Indices, axis: int) -> Mask:
        """Which places lie on the finer subgrid. Only the last sweep has one."""
        if not self._rechecks or axis != self._last_axis:
            return np.zeros(len(places), bool)
        return (places % self._strides).max(axis=1) == 0


def _subgrid(size: int, count: int) -> Indices:
    """At least `count` evenly spaced places on an axis, with no gap longer than a row."""
    count = max(count, math.ceil(size / LONGEST_ROW) + 1)
    return np.unique(np.linspace(0, size - 1, count).round().astype(np.int64))
