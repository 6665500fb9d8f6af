"""The stable states at every point of a grid.

A full search runs on a coarse subgrid. Every state that it finds is then carried along one axis
after another, in both directions, which costs one or two evaluations of the equations a point.
The rows are independent of each other, so they are swept in `parts`.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.equilibrium.parts import Arrays, Part, Runner
from phasediag.equilibrium.steps import (
    MOST_STATES,
    Batch,
    Finish,
    compare_nodes,
    search_nodes,
    sweep_rows,
)
from phasediag.runtime.cluster import Workforce
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import FREE_ENERGY, Theory

ParameterMap = Callable[[Any], Array]
"""Any smooth map from the values of some axes, (…, axis), to theta, (…, parameter)."""

Run = Callable[[Sequence[Part]], None]

LONGEST_ROW = 256
"""Longer rows are cut into pieces, which share their ends."""
MOST_BATCHES = 4
"""On a large grid a part sweeps up to this many batches, since each part holds the GIL a while."""
SEARCHED = {1: 65, 2: 9, 3: 6}
"""How many values of each axis get a full search, by the number of axes. With more, 4 do."""
RECHECKED = {1: 256, 2: 48, 3: 12}
"""The same for the finer subgrid of a crowded theory, where states compete. With more, 6 do."""
SEARCH_COST = 40
"""The time of a search, in points carried. It only shares out the work and the progress bar."""


class Grid:
    """A theory over the product of some axes' values, each in increasing order.

    With `searched`, it is only a survey, and that many values of each axis get a full search.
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
        self._survey = searched is not None
        self._strides = [
            max(varied, 1) if self._survey else math.ceil(n / RECHECKED.get(varied, 6))
            for n in self.shape
        ]
        *self._first_axes, self._last_axis = np.argsort(self.shape, kind="stable").tolist()
        self._batch = max(4096 // theory.cost, 1)  # The points of a part of some milliseconds.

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
        with Workforce(None, workers) as threads:
            runner = Runner(lambda: self.theory, threads)
            self.solve_in_parts(runner, _whole, lambda arrays: consume(Batch(**arrays)), progress)

    def solve_in_parts(
        self,
        runner: Runner,
        finish: Finish,
        keep: Callable[[Arrays], None],
        progress: Progress | None = None,
    ) -> None:
        """Have each point finished once, and `keep` what that gives. It must hold the `places`."""
        points, done = math.prod(self.shape), 0
        total = SEARCH_COST * math.prod(map(len, self._searched)) + points

        def run(parts: Sequence[Part]) -> None:
            nonlocal done
            for share in runner.run(parts):
                done += share
                if progress is not None:
                    progress(done * points // total, points)

        def count(finished: Arrays) -> int:
            keep(finished)
            return len(finished["places"])

        known, places = self._search(run), list(self._searched)
        for axis in self._first_axes:
            known = self._fill(run, known, places, axis)
            places[axis] = np.arange(self.shape[axis])
        run(self._row_parts(known, places, self._last_axis, finish, count))

    def _search(self, run: Run) -> Array:
        """The states on the subgrid, (…, candidate, size), padded with NaN."""
        thetas = self._thetas(np.stack(np.meshgrid(*self._searched, indexing="ij"), axis=-1))
        nodes = np.array(list(np.ndindex(thetas.shape[:-1])))
        each = max(self._batch // SEARCH_COST, 1)
        found: dict[int, Arrays] = {}

        def inputs(first: int) -> Arrays:
            some = nodes[first : first + each]
            return {"nodes": some, "thetas": thetas[tuple(some.T)]}

        def keep(first: int, states: Arrays) -> int:
            found[first] = states
            return SEARCH_COST * len(nodes[first : first + each])

        firsts = range(0, len(nodes), each)
        run(
            [
                Part(f"search-{i}", partial(inputs, i), search_nodes, partial(keep, i))
                for i in firsts
            ]
        )
        states = {name: np.concatenate([found[i][name] for i in firsts]) for name in found[0]}
        states["thetas"] = thetas
        compare = partial(compare_nodes, not self._survey)  # A survey compares all its nodes later.
        run([Part("compare", states.copy, compare, partial(keep, len(nodes)))])
        return found[len(nodes)]["known"]

    def _thetas(self, places: Indices) -> Array:
        """The parameters at some places of the grid, (…, axis)."""
        values = [axis.take(places[..., i]) for i, axis in enumerate(self._values)]
        return np.ascontiguousarray(self._parameters(np.stack(values, axis=-1)), float)

    def _fill(self, run: Run, known: Array, places: list[Indices], axis: int) -> Array:
        """`known`, which holds the states at `places`, extended to every value of one axis."""
        filled = np.empty((*known.shape[:axis], self.shape[axis], *known.shape[axis + 1 :]))

        def keep(swept: Arrays) -> int:
            index = [np.searchsorted(*pair) for pair in zip(places, swept["places"].T, strict=True)]
            index[axis] = swept["places"][:, axis]
            filled[tuple(index)] = swept["x"]
            return 0

        run(self._row_parts(known, places, axis, _states, keep))
        return filled

    def _row_parts(
        self,
        known: Array,
        places: list[Indices],
        axis: int,
        finish: Finish,
        keep: Callable[[Arrays], int],
    ) -> list[Part]:
        """Parts that together sweep every row along an axis. The rows are cut at known points."""
        gaps = max(len(places[axis]) - 1, 1)
        stride = max(min(LONGEST_ROW, self._batch) // math.ceil(self.shape[axis] / gaps), 1)
        cuts = np.append(places[axis][:gaps:stride], places[axis][-1])
        shape = list(known.shape[:-2])
        shape[axis] = len(cuts) - 1

        def inputs(first: int) -> Arrays:
            which = np.unravel_index(np.arange(first, min(first + each, count)), shape)
            return self._rows(known, places, axis, cuts, which)

        count, in_batch = math.prod(shape), self._batch * shape[axis] // self.shape[axis]
        each = max(min(max(count // 64, in_batch), MOST_BATCHES * in_batch), 1)
        compute = partial(sweep_rows, finish)
        return [
            Part(f"rows-{axis}-{first}", partial(inputs, first), compute, keep)
            for first in range(0, count, each)
        ]

    def _rows(
        self,
        known: Array,
        places: list[Indices],
        axis: int,
        cuts: Indices,
        which: Sequence[Indices],
    ) -> Arrays:
        """The inputs of `sweep_rows`. `which` indexes `known`, but along the axis it is a cut."""
        first, last = cuts[which[axis]], cuts[which[axis] + 1]
        lengths = last - first + 1
        bounds = np.concatenate([[0], lengths.cumsum()])
        along = np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], lengths)
        nodes = [np.repeat(row, lengths) for row in which]
        nodes[axis] = places[axis].searchsorted(along)
        index = np.array([*map(np.take, places, nodes)]).T
        seeded, index[:, axis] = np.flatnonzero(index[:, axis] == along), along
        thetas = self._thetas(index)
        return {
            "places": index,
            "thetas": thetas,
            "values": self._values[axis][along],
            "bounds": bounds,
            "seeded": seeded,
            "seeds": known[tuple(n[seeded] for n in nodes)],
            "fine": self._rechecked(index, thetas, axis),
            "shared": bounds[1:][last < cuts[-1]] - 1,  # Such an end belongs to the next row.
        }

    def _rechecked(self, places: Indices, thetas: Array, axis: int) -> Mask:
        """Which places are searched if they are singular, or if states compete there.

        A scan searches every singular one. Otherwise the last sweep has a finer subgrid: in a
        survey for the singular places, and in a scan of a crowded theory for all.
        """
        singular = self.theory.singular(thetas)
        if not (self._survey or self.theory.crowded):
            return singular
        fine = ((places % self._strides).max(axis=1) == 0) & (axis == self._last_axis)
        return singular & fine if self._survey else singular | fine


def _subgrid(size: int, count: int) -> Indices:
    """At least `count` evenly spaced places on an axis, with no gap longer than a row."""
    count = max(count, math.ceil(size / LONGEST_ROW) + 1)
    return np.unique(np.linspace(0, size - 1, count).round().astype(np.int64))


def _whole(theory: Theory, batch: Batch) -> Arrays:
    return batch._asdict()


def _states(theory: Theory, batch: Batch) -> Arrays:
    """The states that later sweeps begin from, padded with NaN."""
    batch.x[np.isinf(batch.readings[..., FREE_ENERGY])] = np.nan
    return {"places": batch.places, "x": batch.x}
