"""One branch of stable states over a grid: all that a start reaches without a jump.

It spreads along one axis after another, in *walks*, until no walk reaches a new point. Around a
critical point a branch can fold over itself, so that two of its states meet at one point. That of
the start's kind then takes precedence, or else that which was reached first, and it keeps all the
points up to its own spinodal.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, pairwise
from threading import Event
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.equilibrium.lattice import Lattice, ParameterMap
from phasediag.equilibrium.parts import Arrays, Keep, Part, Run, gathered
from phasediag.equilibrium.steps import Batch, Finish
from phasediag.equilibrium.walker import Walker
from phasediag.theory.protocol import FREE_ENERGY, SCALE, Kind, Solution, Theory
from phasediag.theory.tolerances import Tolerances

FOREIGN = 1e6
"""What a state that is not of the start's kind adds to its rank."""
STEP_COST = 10
"""The time of one step of a walk, in points carried. It only shares out the work."""


class Walk(NamedTuple):
    """Some consecutive points of the flattened grid, and the rank of those that it reaches."""

    points: Indices
    rank: float


class Branch(Lattice):
    """Follows a state from one place of a grid. Its arrays are over the flattened grid.

    Between two points, theta is interpolated. So the grid must not be very coarse.

    Args:
        theory, parameters, values: As for any `Lattice`.
        fractions: Those of the window, at each axis's values.
        tolerances: Those of the window.

    Attributes:
        x, readings: Of the state at each point.
        rank: Its precedence, which goes to the least. It is infinite where there is no state.
        doubtful: The points beyond a walk that did not converge.
    """

    def __init__(
        self,
        theory: Theory,
        parameters: ParameterMap,
        values: Sequence[Array],
        fractions: Sequence[Array],
        tolerances: Tolerances,
    ) -> None:
        super().__init__(theory, parameters, values)
        self._fractions, self._tolerances, size = fractions, tolerances, math.prod(self.shape)
        self.x = np.zeros((size, theory.roots.size))
        self.readings = np.zeros((size, theory.n_readings))
        self.rank, self.doubtful = np.full(size, np.inf), np.zeros(size, bool)

    def spread(self, run: Run, place: Sequence[int], start: Solution) -> None:
        """Reach all that can be reached from a state at a place. Each new point is progress."""
        self._origin, first = np.array(place), np.ravel_multi_index(place, self.shape)
        self.x[first], self.readings[first], self.rank[first] = start.x, start.readings, 0
        fresh = np.zeros((len(self.shape), len(self.rank)), bool)  # Still to walk from, by axis.
        fresh[:, first] = True
        compute = partial(take_walks, self._tolerances, self.theory.kind(start.label))
        for turn in count():
            if not fresh.any():
                break
            axis = turn % len(self.shape)
            bundles = list(self._bundled(self._walks(np.flatnonzero(fresh[axis]), axis, turn + 1)))
            parts = [
                Part(f"walks-{turn}-{i}", partial(self._inputs, walks, axis), compute, _reached)
                for i, walks in enumerate(bundles)
            ]
            for walks, found in zip(bundles, gathered(run, parts), strict=True):
                ends = pairwise(np.r_[0, found["counts"].cumsum()])
                for walk, own, lost in zip(walks, ends, found["lost"], strict=True):
                    states = (found[name][slice(*own)] for name in ("x", "readings", "foreign"))
                    fresh[:, self._take(walk, lost, *states)] = True
            fresh[axis] = False

    def _walks(self, points: Indices, axis: int, turn: int) -> Iterator[Walk]:
        """Those from some points towards a neighbour that is empty, or may hold a later state."""
        stride, along = math.prod(self.shape[axis + 1 :]), self.places(points)[:, axis]
        for step, room in ((stride, self.shape[axis] - 1 - along), (-stride, along)):
            here, room = points[room > 0], room[room > 0]
            own, other = self.rank[here], self.rank[here + step]
            apart = abs(self.x[here] - self.x[here + step]).max(axis=1) > self._tolerances.jump
            leaves = (other > own) & (apart | (other - own > FOREIGN / 2))
            for point, length in zip(here[leaves], room[leaves], strict=True):
                row = point + step * np.arange(length + 1)
                row = row[: 1 + np.r_[self.rank[row[1:]] <= self.rank[point], True].argmax()]
                away = abs(self.places(row[:1]) - self._origin).sum() / sum(self.shape)
                new = self.rank[row[1]] == np.inf
                yield Walk(row, turn + away if new else self.rank[point] % FOREIGN)

    def _bundled(self, walks: Iterator[Walk]) -> Iterator[list[Walk]]:
        """The walks of each part."""
        bundle, size = list[Walk](), 0
        for walk in walks:
            bundle.append(walk)
            if (size := size + len(walk.points)) * STEP_COST >= self._batch:
                yield bundle
                bundle, size = [], 0
        yield from [bundle] * bool(bundle)

    def _inputs(self, walks: list[Walk], axis: int) -> Arrays:
        points, first = np.concatenate([w.points for w in walks]), [w.points[0] for w in walks]
        places, known = self.places(points), self.rank[points] < np.inf
        return {
            "bounds": np.cumsum([0, *(len(walk.points) for walk in walks)]),
            "thetas": self.thetas(places),
            "fractions": self._fractions[axis][places[:, axis]],
            "known_f": np.where(known, self.readings[points, FREE_ENERGY], np.nan),
            "x": self.x[first],
        }

    def _take(self, walk: Walk, lost: bool, x: Array, readings: Array, foreign: Array) -> Indices:
        """Keep a walk's states for as long as they take precedence. Returns their points."""
        points, ranks = walk.points[1 : 1 + len(x)], walk.rank + FOREIGN * foreign
        self.doubtful[walk.points[1 + len(x) :]] |= lost
        same = _ties(self._tolerances, readings, self.readings[points, FREE_ENERGY])
        better = (self.rank[points] == np.inf) | ((ranks < self.rank[points]) & ~same)
        points = points[: (taken := np.r_[better, False].argmin())]
        self.x[points], self.readings[points] = x[:taken], readings[:taken]
        self.rank[points] = ranks[:taken]
        return points

    def finish(self, run: Run, finish: Finish, keep: Keep, points: Indices) -> None:
        """Have some points that hold a state finished, and `keep` what that gives."""
        states = {"x": self.x[points, None], "readings": self.readings[points, None]}
        compute = partial(_finished, finish)
        run(self._point_parts("states", compute, points, self._batch, keep, **states))


def take_walks(
    tolerances: Tolerances, kind: Kind, theory: Theory, inputs: Arrays, stop: Event
) -> Arrays:
    """Follow each state `x` through its points, until it ends or joins a state that is known.

    Gives the states of all the walks in turn, how many each has, and whether it was `lost`.
    """
    states, counts, lost = list[Solution](), [], []
    for x, ends in zip(inputs["x"], pairwise(inputs["bounds"]), strict=True):
        row = [inputs[name][slice(*ends)] for name in ("thetas", "fractions", "known_f")]
        start = None if stop.is_set() else theory.relax(row[0][0].copy(), x.copy())
        walker = start and Walker(theory, tolerances, start)
        states += (own := list(_along(walker, *row)) if walker else [])
        counts.append(len(own))
        lost.append(not walker or walker.lost)
    return {
        "x": np.reshape([state.x for state in states], (-1, theory.roots.size)),
        "readings": np.reshape([state.readings for state in states], (-1, theory.n_readings)),
        "foreign": np.array([theory.kind(state.label) != kind for state in states], bool),
        "counts": np.array(counts),
        "lost": np.array(lost),
    }


def _along(walker: Walker, thetas: Array, fractions: Array, known_f: Array) -> Iterator[Solution]:
    """The state at each point of a row but the first."""
    theory, places = walker.theory, abs(fractions - fractions[0]).tolist()
    for i in range(1, len(places)):
        arrived = walker.reaches(
            partial(_chord, theory, places[i - 1 : i + 1], thetas[i - 1 :]), places[i]
        )
        if not arrived or _ties(walker.tolerances, walker.state.readings, known_f[i]):
            return
        yield walker.state


def _chord(theory: Theory, places: Sequence[float], thetas: Array, place: float) -> Array:
    return theory.between(thetas[0], thetas[1], (place - places[0]) / (places[1] - places[0]))


def _ties(tolerances: Tolerances, readings: Array, f: Array) -> Mask:
    """Whether some states have these free energies, and so are the known ones or their copies."""
    return abs(readings[..., FREE_ENERGY] - f) < tolerances.same_energy * readings[..., SCALE]


def _reached(found: Arrays) -> int:
    return len(found["x"])


def _finished(finish: Finish, theory: Theory, inputs: Arrays, stop: Event) -> Arrays:
    return finish(theory, Batch(**{name: np.array(values) for name, values in inputs.items()}))
