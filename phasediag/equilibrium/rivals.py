"""Carry the states of a grid from row to row, in every direction, until nothing changes.

A row is swept by itself, so it can miss a state that the next row holds. Each therefore hands in
the states of its points where several compete. One that has no counterpart at a neighbouring point
is *offered* there. If it leads to a new state, that is offered to its own neighbours in turn.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.equilibrium.parts import Arrays
from phasediag.theory.protocol import FREE_ENERGY, SCALE, Theory

MOST_STATES = 5
"""At each point, this many states of least free energy are carried on."""
COMPARED = 2**18
"""About how many numbers are compared at a time."""


class Offers(NamedTuple):
    """Some states, each of which is to be tried at a point."""

    points: Indices  # (offer,): places in the flattened grid
    x: Array  # (offer, size)


def handed_in(x: Array, readings: Array, everywhere: bool) -> Arrays:
    """What `Rivals.keep` needs of some points, whose candidates are (point, candidate, …)."""
    f = readings[..., FREE_ENERGY]
    kept = np.flatnonzero(f[:, 0 if everywhere else 1] < np.inf)
    states = np.where(f[kept, :, None] < np.inf, x[kept], np.nan).astype(np.float32)
    return {"lowest_f": f[:, 0], "rivalled": kept, "rival_f": f[kept], "rival_x": states}


class Rivals:
    """The least f at every point of a grid, and the states of the points that were handed in."""

    def __init__(self, shape: tuple[int, ...], theory: Theory) -> None:
        self._shape, self._theory, self._tolerances = shape, theory, theory.tolerances
        self.lowest = np.empty(shape).ravel()
        self._handed: list[tuple[Indices, Array, Array]] = []
        self._gained: dict[int, list[tuple[float, Array]]] = {}

    def keep(self, swept: Arrays) -> None:
        """Take from a finished part what `handed_in` gave. Several threads may do so at once."""
        points = np.ravel_multi_index(tuple(swept["places"].T), self._shape)
        self.lowest[points] = swept.pop("lowest_f")
        rivalled, f, x = map(swept.pop, ("rivalled", "rival_f", "rival_x"))
        self._handed.append((np.take(points, rivalled), f, x))

    def first_offers(self, carried: Sequence[Mask]) -> Offers:
        """Those of the rows. `carried` says which gaps of each axis a sweep has crossed already."""
        self._points, self._f, self._x = map(np.concatenate, zip(*self._handed, strict=True))
        self._handed, order = [], self._points.argsort()
        self._points, self._f, self._x = self._points[order], self._f[order], self._x[order]
        each = max(COMPARED // (self._x.shape[1] ** 2 * self._x.shape[2]), 1)
        found = [Offers(self._points[:0], self._x[:0, 0])]
        for own, beside in self._neighbours(self._points, carried):
            for first in range(0, len(own), each):
                found.append(self._unmatched(*(a[first : first + each] for a in (own, beside))))
        return Offers(*map(np.concatenate, zip(*found, strict=True)))

    def _neighbours(
        self, points: Indices, carried: Sequence[Mask] = ()
    ) -> Iterator[tuple[Indices, Indices]]:
        """In each direction, which of some points have a solved neighbour, and those neighbours."""
        for axis, along in enumerate(np.unravel_index(points, self._shape)):
            closed = np.r_[True, carried[axis] if carried else [False] * (self._shape[axis] - 1), 1]
            stride = int(np.prod(self._shape[axis + 1 :]))
            for step in (-1, 1):
                own = np.flatnonzero(closed[along + (step > 0)] == 0)
                own = own[self.lowest[points[own] + step * stride] < np.inf]
                yield own, points[own] + step * stride

    def _unmatched(self, own: Indices, beside: Indices) -> Offers:
        """Two states match if each is the nearest to the other, and they have the same orders."""
        slots = self._points.searchsorted(beside).clip(max=len(self._points) - 1)
        ours, theirs = self._x[own][:, :, None], self._x[slots][:, None]
        gaps = np.where((ours == 0) == (theirs == 0), abs(ours - theirs), np.nan).max(axis=-1)
        gaps[np.isnan(gaps) | (self._points[slots] != beside)[:, None, None]] = np.inf
        mutual = (gaps == gaps.min(1, keepdims=True)) & (gaps == gaps.min(2, keepdims=True))
        matched = (mutual & (gaps < 4 * self._tolerances.jump)).any(axis=2)
        pair, state = np.nonzero(~matched & (self._f[own] < np.inf))
        return Offers(beside[pair], self._x[own[pair], state])

    def take(self, points: Indices, x: Array, readings: Array) -> Offers:
        """Keep the new states among those that some offers led to, and return the next offers."""
        new = [i for i, point in enumerate(points.tolist()) if self._add(point, x[i], readings[i])]
        onward = [(beside, x[new][own]) for own, beside in self._neighbours(points[new])]
        return Offers(*map(np.concatenate, zip(*onward, strict=True)))

    def _add(self, point: int, x: Array, readings: Array) -> bool:
        """Whether a state is new, and among the lowest. One whose x is unknown is told by its f."""
        f, known, tolerances = readings.item(FREE_ENERGY), self._states(point), self._tolerances
        if not f < (known[-1][0] if len(known) == MOST_STATES else np.inf):
            return False
        invariants, tie = self._theory.invariants, tolerances.same_energy * readings.item(SCALE)
        for old_f, old in known:
            unlike = (
                abs(f - old_f) > tie or abs(invariants(x) - invariants(old)).max() > tolerances.copy
            )
            if not unlike or abs(x - old).max() < tolerances.same_branch:
                return False
        self._gained[point] = sorted([*known, (f, x)], key=lambda state: state[0])[:MOST_STATES]
        self.lowest[point] = self._gained[point][0][0]
        return True

    def _states(self, point: int) -> list[tuple[float, Array]]:
        """The f and x of each state that a point holds. If it was not handed in, x is NaN."""
        if point in self._gained:
            return self._gained[point]
        slot = self._points.searchsorted(point)
        if point not in self._points[slot : slot + 1]:
            return [(self.lowest[point], np.full(self._x.shape[2], np.nan))]
        return [(f, x) for f, x in zip(self._f[slot], self._x[slot], strict=True) if f < np.inf]

    def changed(self) -> Offers:
        """The points that must be finished again, with their states: (point, candidate, size)."""
        points = [p for p, states in sorted(self._gained.items()) if not np.isnan(states[0][1][0])]
        x = np.full((len(points), MOST_STATES, self._x.shape[2]), np.nan)
        for own, point in zip(x, points, strict=True):
            own[: len(self._gained[point])] = [state for _, state in self._gained[point]]
        return Offers(np.array(points, np.intp), x)
