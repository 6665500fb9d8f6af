"""Gauss's elimination of the levels.

A layer's equations hold only its neighbours and the y, which all the layers share. The system is
stored whole, but its zeros are skipped.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, compiled, index
from phasediag.theory.parisi.records import FOOT_Q, SMOOTH, Levels

LEAST_SHIFT = 1e-12
"""It keeps an unknown where it is, if the rise is too shallow for its equation to show it."""


@compiled
def is_shifted(own: Record, row: int) -> bool:
    """Whether an unknown flows with its own residual. In a smooth rise, only each q₀ does."""
    if own.kind == SMOOTH:
        return row < own.first_tilt and row % own.stride == FOOT_Q
    return row < own.first_pull


@compiled
def eliminate(levels: Levels, shift: float) -> bool:
    """Eliminate the levels from shift − J, and return whether its determinant is positive.

    In the further columns of the factors, the first rows then say how the levels follow, and the
    further rows hold their slopes with the levels following. A y is shifted in proportion to its
    own diagonal.
    """
    own, system, factors = levels.staircase[0], levels.system, levels.factors
    size, width, positive = own.size, own.value + 1, own.size % 2 == 0
    for row in range(width - 1):
        for column in range(width):
            factors[row, column] = system[row, column]
        scale = 1.0 if row < own.first_tilt else math.fabs(system[row, row])
        scale += (row >= own.first_tilt) * math.fabs(system[row, own.value])
        least = LEAST_SHIFT * (row < own.first_pull)
        factors[row, row] -= least + shift * scale * is_shifted(own, row)
    for k in range(size):
        best = k  # A pivot is kept unless another is far larger, which keeps the zeros.
        for row in range(k + 1, size):
            best = row if math.fabs(factors[row, k]) > 4.0 * math.fabs(factors[best, k]) else best
        pivots, inverse = factors[k], 1.0 / factors[best, k]
        positive = positive == ((inverse > 0) == (best == k))
        end, shared = k + 1, max(own.first_tilt, k + 1)
        for column in range(k, width):
            entry, factors[best, column] = factors[best, column], pivots[column]
            pivots[column] = entry * inverse
            end = column + 1 if entry != 0 and column < shared else end
        for row in range(k + 1, width - 1):
            multiple = factors[row, k]
            if multiple != 0:
                _subtract(multiple, pivots, k + 1, end, factors[row])
                _subtract(multiple, pivots, shared, width, factors[row])
    for k in range(size - 1, -1, -1):
        for column in range(size, width):
            factors[k, column] = -factors[k, column]
        for later in range(k + 1, size):
            if factors[k, later] != 0:
                _subtract(factors[k, later], factors[later], size, width, factors[k])
    return positive


@compiled
def _subtract(multiple: float, source: Array, first: int, end: int, target: Array) -> None:
    for column in range(first, end):
        target[index(column)] -= multiple * source[index(column)]
