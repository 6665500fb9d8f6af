"""The inverse of (1 + shift) − J, for equations x = F(x) whose Jacobian is J."""

from typing import NamedTuple, Protocol

from phasediag.arrays import Array

LEAST_SHIFT = 4e-16
"""It keeps a matrix that is singular on a line, or along a ring, invertible."""


class Across(NamedTuple):
    """The entries of a matrix between the two overlaps of a mode, each (point, bond, mode).

    They are 0 where the mode is not condensed.
    """

    down: Array  # In the row of m and the column of m̄.
    up: Array  # In the row of m̄ and the column of m.


class Inverse(Protocol):
    """What the responses need of that inverse, at many points."""

    def between(self, left: Array, right: Array) -> Array:
        """left · inverse · right, (point,). Both are tables, (point, layer, column)."""

    @property
    def across(self) -> Across:
        """Its entries across the bonds."""

    @property
    def size(self) -> Array:
        """The sum of the sizes of its entries near the diagonal, (point,)."""
