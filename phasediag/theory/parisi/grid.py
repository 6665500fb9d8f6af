"""The nodes of one level, and interpolation between them.

They lie at the integers of t = Σ asinh[(h − bend)/width]/pitch, so they crowd towards each bend of
φ′. A function that is smooth on the scale of its distance from the bends is then smooth in t. The
trapezoid rule in t integrates it, and a polynomial through the nearest nodes interpolates it.

A cold bend is far narrower than the step below it. Nothing is interpolated within that *core*, and
the trapezoid rule needs fewer nodes, so there they are thinned.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, compiled, index, inlined
from phasediag.theory.parisi.records import FIELD, SPACING, Levels

HALF = 7
"""A polynomial runs through a node and this many on each side, or fewer at a grid's ends."""
STENCIL = 2 * HALF + 2
"""The last place of a stencil is empty, which lets the loops over it be vectorised."""
MARGIN = 4
"""A grid has this many nodes beyond the reach of its field."""
THINNED = 0.4
"""The share of the nodes that a core keeps."""

_OFFSETS = np.arange(STENCIL) - float(HALF)
_BARYCENTRIC = np.array(
    [
        [(-1) ** k * math.comb(2 * n, n + k) if abs(k) <= n else 0 for k in map(int, _OFFSETS)]
        for n in range(HALF + 1)
    ],
    float,
)
_SLOPES = -_BARYCENTRIC / _BARYCENTRIC[:, HALF, None] / np.where(_OFFSETS, _OFFSETS, np.inf)


@compiled
def _asinh(u: float) -> float:
    return math.copysign(math.log(math.fabs(u) + math.sqrt(1.0 + u * u)), u)


@compiled
def place(grid: Record, bends: Array, h: float) -> float:
    """The t of a field."""
    t = 0.0
    for b in range(grid.n_bends):
        own = _asinh((h - bends[b]) / grid.width)
        if grid.core > grid.width:
            own = THINNED * own + (1.0 - THINNED) * _asinh((h - bends[b]) / grid.core)
        t += own
    return t / grid.pitch


@compiled
def lay_nodes(levels: Levels, level: int, radius: float) -> bool:
    """Fill in the nodes of a grid that reaches ±radius. False if the table has no room for them.

    However narrow the field, a second derivative needs two whole stencils of them.
    """
    grid, bends, table = levels.grids[level], levels.bends[level], levels.table
    low, high = place(grid, bends, -radius), place(grid, bends, radius)
    middle = place(grid, bends, 0.0)
    low, high = min(low, middle - 2 * HALF + MARGIN), max(high, middle + 2 * HALF - MARGIN)
    if not grid.first + high - low + 2 * MARGIN + 3 < table.shape[1] - STENCIL:
        return False
    grid.origin = grid.first + MARGIN - math.floor(low)
    grid.end = grid.origin + math.ceil(high) + MARGIN + 1
    h, t, core = -radius, place(grid, bends, -radius), max(grid.core, grid.width)
    for node in range(grid.first, grid.end):
        spacing = 0.0
        for _ in range(12):  # Newton's method, from the node before.
            density = 0.0
            for b in range(grid.n_bends):
                density += THINNED / math.sqrt(grid.width**2 + (h - bends[b]) ** 2)
                density += (1.0 - THINNED) / math.sqrt(core**2 + (h - bends[b]) ** 2)
            spacing, miss = grid.pitch / density, node - grid.origin - t
            if math.fabs(miss) * spacing < 1e-15 * (math.fabs(h) + spacing / grid.pitch):
                break
            if grid.n_bends == 1 and core == grid.width:
                h, t = bends[0] + grid.width * math.sinh(grid.pitch * (t + miss)), t + miss
            else:
                h += miss * spacing
                t = place(grid, bends, h)
        table[FIELD, node], table[SPACING, node] = h, spacing
    return True


@compiled
def is_symmetric(levels: Levels, level: int) -> bool:
    """Whether the nodes of a level lie in pairs at ±h."""
    grid, fields = levels.grids[level], levels.table[FIELD]
    lopsided = math.fabs(fields[grid.first] + fields[grid.end - 1]) > -1e-13 * fields[grid.first]
    return 2 * grid.origin == grid.first + grid.end - 1 and not lopsided


@compiled
def half_stencil(grid: Record, node: int) -> int:
    """How many nodes on each side of one its polynomial runs through."""
    return min(HALF, min(node - grid.first, grid.end - 1 - node))


@inlined
def fill_cardinals(t: float, half: int, out: Array) -> None:
    """The weight of each node of a stencil in the value at t from its middle."""
    t, total = min(max(t, -1.0 * half), 1.0 * half), 0.0
    t += 1e-15 * (t == math.floor(t))
    for k in range(STENCIL):
        out[k] = weight = _BARYCENTRIC[index(half), k] / (t - _OFFSETS[k])
        total += weight
    for k in range(STENCIL):
        out[k] *= 1.0 / total


@compiled
def weigh_slope(levels: Levels, level: int, weights: Array, out: Array) -> None:
    """From the weights of a mean of u′ over a grid, those of the same mean over u itself."""
    grid, spacing = levels.grids[level], levels.table[SPACING]
    for node in range(grid.first - HALF, grid.end + STENCIL - HALF):
        out[node] = 0.0
    for node in range(grid.first, grid.end):
        half, weight = index(half_stencil(grid, node)), weights[node] / spacing[node]
        for k in range(STENCIL):
            out[index(node - HALF + k)] += weight * _SLOPES[half, k]
