"""Grids that crowd towards the bends of φ′, and interpolation on them.

Let x = h − centre, with bends of width w at x = ±b. The nodes are evenly spaced in

    θ = [asinh((x − b)/w) + asinh((x + b)/w)]/2,   so that   x = tanh θ √(w² cosh² θ + b²).

The spacing is thus in proportion to the distance from the nearer bend, or to w within it. A kind
with one bend has b = 0. The number of nodes grows only as the logarithm of the range over w.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled

STENCIL = 12
"""The number of nodes from which a value is interpolated."""
MARGIN = 8
"""The nodes that are added at each end, since values there are only extrapolated."""

_DENOMINATORS = np.array(
    [1 / math.prod(i - j for j in range(STENCIL) if j != i) for i in range(STENCIL)]
)


class Grid(NamedTuple):
    """The nodes are numbered from 0 to 2 × half."""

    centre: float
    split: float  # b
    width: float  # w
    density: float  # The nodes in a unit of θ.
    half: int


@compiled
def new_grid(centre: float, split: float, width: float, resolution: float, radius: float) -> Grid:
    """A grid out to |x| = radius, with `resolution` nodes in the distance to the nearer bend."""
    density = 2 * resolution / (1 + width / math.hypot(width, 2 * split))
    half = place(Grid(0.0, split, width, density, 0), radius)
    return Grid(centre, split, width, density, int(half if half < 1e6 else 1e6) + MARGIN)


@compiled
def place(grid: Grid, h: float) -> float:
    """Where h lies, as the number of a node with a fraction."""
    theta = math.asinh((h - grid.centre - grid.split) / grid.width)
    if grid.split:
        theta = 0.5 * (theta + math.asinh((h - grid.centre + grid.split) / grid.width))
    return grid.half + grid.density * theta


@compiled
def nodes(grid: Grid) -> tuple[Array, Array]:
    """The h of each node, and its weight in the trapezoid rule for ∫ dh."""
    h, measure = np.empty(2 * grid.half + 1), np.empty(2 * grid.half + 1)
    for i in range(grid.half + 1):
        growth = math.exp(i / grid.density)
        cosh, sinh = 0.5 * (growth + 1 / growth), 0.5 * (growth - 1 / growth)
        root = math.sqrt((grid.width * cosh) ** 2 + grid.split**2)
        slope = root / cosh**2 + (grid.width * sinh) ** 2 / root
        h[grid.half + i] = grid.centre + sinh / cosh * root
        h[grid.half - i] = grid.centre - sinh / cosh * root
        measure[grid.half + i] = measure[grid.half - i] = slope / grid.density
    return h, measure


@compiled
def rounding(grid: Grid, node: int, h: float) -> float:
    """A node's exact h, less its rounded one. That matters within a very sharp bend."""
    theta, side = abs(node - grid.half) / grid.density, math.copysign(1.0, node - grid.half)
    beyond = math.sinh(theta - math.asinh(grid.split / (grid.width * math.cosh(theta))))
    return (grid.centre + side * grid.split - h) + side * grid.width * beyond


@compiled
def lagrange(offset: float, weights: Array) -> None:
    """The weights of the nodes 0, 1, … STENCIL − 1 in the value at `offset`."""
    before = after = 1.0
    for i in range(STENCIL):
        weights[i] = before * _DENOMINATORS[i]
        before *= offset - i
    for i in range(STENCIL - 1, -1, -1):
        weights[i] *= after
        after *= offset - i
