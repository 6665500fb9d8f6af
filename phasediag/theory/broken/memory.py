"""What a theory remembers of its earlier work, so that neighbouring machines cost less.

A Jacobian costs as much as dozens of Newton steps, and serves any staircase nearby. A solution
need not be found twice, and one with no condensed mode serves every w.
"""

from collections import deque
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.linear import Linear, drift, givens
from phasediag.theory.broken.machine import mode_part
from phasediag.theory.broken.staircase import Staircase

NEARBY = 0.7
"""A Jacobian is used again within this relative distance, for as long as the steps shrink fast."""
MOST_KEPT, MOST_BYTES = 1000, 2**26
"""The oldest Jacobians and solutions are forgotten beyond either of these."""


class Settled(NamedTuple):
    """Where Newton's method stopped.

    Attributes:
        reason: "solved", "closed" (the symmetry holds here), "faint" (a mode is dying) or "failed".
        stairs: The staircases there.
        excess: The reduced Jacobian of the overlaps, less the identity.
        force: The force that holds the state, if it is held.
        residual: The largest violation of the equations.
    """

    reason: str
    stairs: list[Staircase]
    excess: Array = np.zeros((0, 0))
    force: float = 0.0
    residual: float = np.inf


class Memory:
    """The Jacobians and the solutions of one theory."""

    def __init__(self, unknowns: int) -> None:
        most = min(max(MOST_BYTES // (8 * unknowns**2), 4), MOST_KEPT)
        self.nbytes = most * 8 * unknowns**2
        self._jacobians: deque[tuple[Hashable, Linear]] = deque(maxlen=most)
        self._solutions: deque[tuple[Hashable, Settled]] = deque(maxlen=most)

    def jacobian(self, stairs: Staircase, places: Indices) -> Linear | None:
        """A copy of the Jacobian that was taken nearest to a staircase, if one is near enough."""
        columns = _columns(stairs, places)
        alike = _filed(self._jacobians, (stairs.shape, columns.tobytes()))
        if not alike:
            return None
        nearest = alike[abs(np.array([each.stairs.u for each in alike]) - stairs.u).max(1).argmin()]
        return nearest.over(places) if drift(nearest.stairs, stairs, columns) < NEARBY else None

    def linearised(self, stairs: Staircase, places: Indices, exact: bool) -> Linear:
        """A new Jacobian, which is remembered."""
        linear = Linear(stairs, columns := _columns(stairs, places), exact)
        self._jacobians.appendleft(((stairs.shape, columns.tobytes()), linear))
        return linear.over(places)

    def recall(
        self, stairs: list[Staircase], places: Indices, near: float = 1e-8
    ) -> Settled | None:
        """A known solution of the equations that some staircases are a guess for, if it is near.

        The overlaps of spins fix their q, so with no free overlap any guess is near enough.
        """
        unique = not len(places) and not stairs[0].model.general
        for solved in _filed(self._solutions, _equations(stairs, places)):
            if unique or drift(solved.stairs[-1], stairs[-1], places) < near:
                return solved._replace(
                    stairs=[s.of_machine(stairs[0].model) for s in solved.stairs]
                )
        return None

    def keep(self, solved: Settled, places: Indices) -> Settled:
        """Remember a solution, and return it."""
        self._solutions.appendleft((_equations(solved.stairs, places), solved))
        return solved


def _columns(stairs: Staircase, places: Indices) -> Indices:
    """The places that a Jacobian covers. Overlaps that are fixed now will soon be let go."""
    present = np.zeros(stairs.table.shape, bool)
    mode_part(present)[...] = mode_part(stairs.table) != 0
    return places if len(places) else np.flatnonzero(present)


def _equations(stairs: list[Staircase], places: Indices) -> Hashable:
    arrays = places, *givens(stairs[0], places)
    return *(s.shape for s in stairs), *(array.tobytes() for array in arrays)


def _filed(entries: deque[tuple[Hashable, Any]], key: Hashable) -> list[Any]:
    return [entry for own, entry in entries if own == key]
