"""Linear systems (1 − J) δ = r that are block tridiagonal, for many points at once.

The cost is linear in the number of blocks, also for the blocks on the inverse's diagonal. Rows are
exchanged only within a block. That suffices, since the leading blocks of a stable state are
shorter chains, which are stable too.
"""

from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices

ROUND_OFF = 4e-16
"""The least shift. It keeps a matrix that is singular on a line, or along a ring, invertible."""


class Jacobian(NamedTuple):
    """The J of equations x = F(x). Each block is (point, row, column).

    Attributes:
        places: Where each unknown lies in a flattened table of overlaps, (unknown,).
        diagonal: The blocks on the diagonal. A bond's m and m̄ lie in the same one.
        below, above: Those beside it.
    """

    places: Indices
    diagonal: list[Array]
    below: list[Array]
    above: list[Array]


class Inverse:
    """The inverse of (1 + shift) − J, held as those of its Schur complements."""

    def __init__(self, jacobian: Jacobian, shift: float) -> None:
        self._jacobian, self._pivots = jacobian, list[Array]()
        for i, block in enumerate(jacobian.diagonal):
            if i:
                block = block + jacobian.below[i - 1] @ self._pivots[-1] @ jacobian.above[i - 1]
            self._pivots.append(_inverted(np.eye(block.shape[-1]) - block, shift))

    def solve(self, given: Array) -> Array:
        """Its product with a vector, (point, unknown)."""
        _, diagonal, below, above = self._jacobian
        ends = list(accumulate(block.shape[-1] for block in diagonal))
        parts = np.split(given[..., None], ends[:-1], axis=1)
        for i, pivot in enumerate(self._pivots):
            parts[i] = pivot @ (parts[i] + below[i - 1] @ parts[i - 1] if i else parts[i])
        for i in reversed(range(len(above))):
            parts[i] += self._pivots[i] @ (above[i] @ parts[i + 1])
        return np.concatenate(parts, axis=1)[..., 0]

    @cached_property
    def diagonal(self) -> list[Array]:
        """The blocks on its diagonal."""
        blocks, below, above = list(self._pivots), self._jacobian.below, self._jacobian.above
        for i in reversed(range(len(above))):
            blocks[i] = blocks[i] + blocks[i] @ above[i] @ blocks[i + 1] @ below[i] @ blocks[i]
        return blocks


def paired(blocks: list[Array], partners: Indices) -> Array:
    """Each row's entry in the column of its partner, (point, unknown), from the diagonal blocks."""
    entries, first = [], 0
    for block in blocks:
        rows = np.arange(block.shape[-1])
        entries.append(block[:, rows, partners[first + rows] - first])
        first += len(rows)
    return np.concatenate(entries, axis=1)


def _inverted(matrices: Array, shift: float) -> Array:
    """The inverse of each matrix plus a shift. Round-off can still leave one exactly singular."""
    try:
        shifted = matrices + max(shift, ROUND_OFF) * np.eye(matrices.shape[-1])
        return np.linalg.inv(shifted).astype(float, copy=False)
    except np.linalg.LinAlgError:
        if len(matrices) > 1:
            return np.concatenate([_inverted(matrix[None], shift) for matrix in matrices])
        retry = shift < 10 * ROUND_OFF
        return _inverted(matrices, 10 * ROUND_OFF) if retry else np.full(matrices.shape, np.nan)
