"""One step of Parisi's recursion, for any convex φ that is held on a graded grid.

    φ_below(h) = (1/y) ln E_z exp[y φ(h + √d z)]

With ⟨ ⟩ for the average that this tilts, the derivatives go down as

    φ′ ← ⟨φ′⟩     φ″ ← ⟨φ″⟩ + y Var φ′     φ‴ ← ⟨φ‴⟩ + 3y Cov(φ′, φ″) + y² (third cumulant of φ′)

Near a sharp bend the grid resolves the Gaussian, and the average is a sum over its nodes. Elsewhere
φ is nearly a parabola, whose step is closed, and Gauss–Hermite averages the rest. Either way ⟨ ⟩ is
a weighted sum over a band of nodes, whose transpose carries the weights of the field up a level.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import compiled
from phasediag.theory.broken.kernels.grid import STENCIL, Grid, lagrange, place

# The columns of a table: φ and three derivatives; and the R̄ d and Ḡ d³ of the step from that h.
PHI, SLOPE, CURVATURE, THIRD, RISE, BEND, N_VALUES = range(7)

NEAR = 7.0
"""A bend counts as near within this many standard deviations."""
TAIL = 8.5
"""A Gaussian is cut off at this many."""
FINENESS = 1.6
"""The least number of nodes in a standard deviation, where a Gaussian is summed on the grid."""

_SIZES, _CLEARANCES = (4, 6, 12), (50.0, 14.0)
"""Gauss–Hermite rules, and the standard deviations to a bend beyond which the first two serve."""
_RULES = np.hstack([np.polynomial.hermite_e.hermegauss(size) for size in _SIZES])
_RULES[1] /= math.sqrt(2 * math.pi)


class Level(NamedTuple):
    """φ at one level."""

    grid: Grid
    h: Array  # (node,)
    measure: Array  # (node,): see `grid.nodes`
    table: Array  # (node, column)


class Step(NamedTuple):
    """A Gaussian step, with bounds on what its tilt can do to the field."""

    d: float
    y: float
    drift: float  # The most by which it shifts h: y d max|s| for a bounded unit, else 0.
    stretch: float  # The most by which it multiplies h: a/(a − yd) for an unbounded unit, else 1.


class Bands(NamedTuple):
    """The weights of ⟨ ⟩ at each h. Those of one h belong to successive nodes."""

    first: Indices  # (h,): the first node
    ends: Indices  # (h + 1,): where each one's weights begin and end
    weights: Array


@compiled
def demands(step: Step) -> tuple[float, float]:
    """The resolution that a step needs of the grid above it, and the radius beyond the bends."""
    root, deviation = math.sqrt(step.stretch), math.sqrt(step.d)
    resolution = FINENESS * (NEAR * root + 2 * step.drift / (deviation + 1e-300))
    return resolution, step.stretch * ((NEAR + TAIL / root) * deviation + 2 * step.drift)


@compiled
def step_down(above: Level, step: Step, h: Array, table: Array) -> Bands:
    """Fill `table` with φ_below at each h."""
    grid, size, deviation = above.grid, above.h.size, math.sqrt(step.d)
    bands = Bands(
        np.zeros(h.size, np.int64), np.zeros(h.size + 1, np.int64), np.empty(h.size * size)
    )
    base = above.table[int(place(grid, grid.centre + grid.split)), PHI]
    lifts, samples = np.empty(size), np.empty((_SIZES[-1], THIRD + 1))
    chances, stencils = np.empty(_SIZES[-1]), np.empty((_SIZES[-1], STENCIL + 1))
    for i in range(size):
        lifts[i] = math.expm1(step.y * (above.table[i, PHI] - base))
    for i in range(h.size):
        distance = max(abs(abs(h[i] - grid.centre) - grid.split) - step.drift, 0.0)
        clearance = math.sqrt(grid.width**2 / step.stretch + distance**2) / deviation
        band, out = bands.weights[bands.ends[i] :], table[i]
        if clearance < NEAR:
            first, count = _on_grid(above, step, h[i], base, lifts, band, out)
        else:
            rule = 0 if clearance > _CLEARANCES[0] else 1 if clearance > _CLEARANCES[1] else 2
            _by_hermite(above, step, h[i], rule, samples, chances, stencils, out)
            first, count = _gather(chances[: _SIZES[rule]], stencils, band)
        bands.first[i], bands.ends[i + 1] = first, bands.ends[i] + count
    return bands


@compiled
def step_up(bands: Bands, weights: Array, size: int) -> Array:
    """The weights of the field on the `size` nodes above, from those at each h below."""
    above = np.zeros(size)
    for i in range(weights.size):
        band, part = bands.weights[bands.ends[i] : bands.ends[i + 1]], above[bands.first[i] :]
        for j in range(band.size):
            part[j] += weights[i] * band[j]
    return above


@compiled
def _on_grid(
    above: Level, step: Step, h: float, base: float, lifts: Array, band: Array, out: Array
) -> tuple[int, int]:
    """Sum over the nodes, where `lifts` is exp[y(φ − base)] − 1. Return the first, and how many."""
    grid, reach = above.grid, step.drift + TAIL * math.sqrt(step.d * step.stretch)
    far = grid.centre + step.stretch * (h - grid.centre)
    first = int(max(place(grid, min(h, far) - reach), 0.0))
    count = int(min(place(grid, max(h, far) + reach), above.h.size - 1.0)) + 1 - first
    table, plain, excess, mean = above.table[first:], 0.0, 0.0, 0.0
    for i in range(count):
        exponent, phi = -0.5 * (above.h[first + i] - h) ** 2 / step.d, table[i, PHI] - base
        chance = above.measure[first + i] * math.exp(exponent)
        gain = chance * lifts[first + i]
        if exponent < -600:  # Then the Gaussian underflows, or the tilt overflows.
            gain = above.measure[first + i] * math.exp(exponent + step.y * phi)
        band[i] = chance + gain
        plain, excess, mean = plain + chance, excess + gain, mean + band[i] * phi
    for i in range(count):
        band[i] /= plain + excess
    lift = math.log1p(excess / plain) / step.y
    out[PHI] = base + lift
    _derivatives(band[:count], table, step, mean / (plain + excess) - lift, 0.0, out)
    return first, count


@compiled
def _by_hermite(
    above: Level,
    step: Step,
    h: float,
    rule: int,
    samples: Array,
    chances: Array,
    stencils: Array,
    out: Array,
) -> None:
    """Average what is left of φ beside its parabola about h, over the Gaussian that this tilts.

    The tangent at h only shifts the Gaussian, and is left out of the sums that would cancel.
    """
    phi, slope, curvature, _ = _interpolate(above, h, stencils[0])
    stretch, size = 1 / (1 - step.y * step.d * curvature), _SIZES[rule]
    shift, deviation = step.y * step.d * stretch * slope, math.sqrt(step.d * stretch)
    start, excess, mean = (0, _SIZES[0], _SIZES[0] + _SIZES[1])[rule], 0.0, 0.0
    for i in range(size):
        x, sample = shift + deviation * _RULES[0, start + i], samples[i]
        sample[PHI], sample[SLOPE], sample[CURVATURE], sample[THIRD] = _interpolate(
            above, h + x, stencils[i]
        )
        rest = sample[PHI] - phi - x * (slope + 0.5 * curvature * x)
        gain = _RULES[1, start + i] * math.expm1(step.y * rest)
        chances[i] = _RULES[1, start + i] + gain
        excess, mean = excess + gain, mean + chances[i] * (rest + 0.5 * curvature * x * x)
    for i in range(size):
        chances[i] /= 1 + excess
    lift = math.log1p(excess) - 0.5 * math.log1p(-step.y * step.d * curvature)
    lift = lift / step.y + 0.5 * shift * slope * step.y * step.d * curvature
    out[PHI] = phi + (0.5 * step.y * step.d * slope**2 + lift)
    _derivatives(chances[:size], samples, step, mean / (1 + excess) - lift, slope, out)
    if not rule:  # So far from any bend, the sums give only round-off.
        out[BEND] = parabolic_bend(step.d, step.y, curvature) + step.d**3 * out[THIRD] ** 2


@compiled
def parabolic_bend(d: float, y: float, curvature: float) -> float:
    """Ḡ d³ if φ is a parabola: −12/y² times the trapezoid rule's error in ∫ dt/(1 − t) up to ydφ″.

    For a small upper limit x, with z = x/(2 − x), that error is Σ 4n z^(2n+1)/(2n + 1).
    """
    x = y * d * curvature
    if x > 0.05:
        return -12 / y**2 * (0.5 * x * (2 - x) / (1 - x) + math.log1p(-x))
    z, total = x / (2 - x), 0.0
    for n in range(5, 0, -1):
        total = (total + 4 * n / (2 * n + 1)) * z * z
    return -12 / y**2 * total * z


@compiled
def _interpolate(level: Level, h: float, stencil: Array) -> tuple[float, float, float, float]:
    """φ and three derivatives at h. `stencil` gets the nodes' weights, and then the first node.

    Near the ends and beyond, where the field never comes, φ goes on as a parabola.
    """
    position, table, last = place(level.grid, h), level.table, level.h.size - STENCIL
    start = position - (STENCIL // 2 - 1)
    if not 0 <= start < last + 1:
        node = int(min(position + 0.5, level.h.size - 1.0)) if position > 0 else 0
        x, slope, curvature = h - level.h[node], table[node, SLOPE], table[node, CURVATURE]
        stencil[STENCIL] = first = min(node, last)
        for i in range(STENCIL):
            stencil[i] = first + i == node
        phi = table[node, PHI] + x * (slope + 0.5 * curvature * x)
        return phi, slope + curvature * x, curvature, table[node, THIRD]
    stencil[STENCIL] = first = int(start)
    lagrange(position - first, stencil)
    rows, phi, slope, curvature, third = table[first:], 0.0, 0.0, 0.0, 0.0
    middle = rows[STENCIL // 2, PHI]  # Taking it out spares the round-off of a large φ.
    for i in range(STENCIL):
        phi += stencil[i] * (rows[i, PHI] - middle)
        slope += stencil[i] * rows[i, SLOPE]
        curvature += stencil[i] * rows[i, CURVATURE]
        third += stencil[i] * rows[i, THIRD]
    return middle + phi, slope, curvature, third


@compiled
def _gather(chances: Array, stencils: Array, band: Array) -> tuple[int, int]:
    """Add up the samples' stencils. Return the first node, and how many there are."""
    first = end = int(stencils[0, STENCIL])
    for i in range(chances.size):
        start = int(stencils[i, STENCIL])
        first, end = min(first, start), max(end, start + STENCIL)
    for j in range(end - first):
        band[j] = 0.0
    for i in range(chances.size):
        part = band[int(stencils[i, STENCIL]) - first :]
        for j in range(STENCIL):
            part[j] += chances[i] * stencils[i, j]
    return first, end - first


@compiled
def _derivatives(
    chances: Array, values: Array, step: Step, gain: float, tangent: float, out: Array
) -> None:
    """Fill in all but φ.

    `gain` is ⟨φ⟩ − φ_below, which is y/2 times the integral of Γ over the step. It is that of φ
    less `tangent` × h, which has the same Ḡ.
    """
    slope = curvature = third = variance = covariance = skew = 0.0
    for i in range(chances.size):
        slope += chances[i] * values[i, SLOPE]
        curvature += chances[i] * values[i, CURVATURE]
        third += chances[i] * values[i, THIRD]
    for i in range(chances.size):
        change = values[i, SLOPE] - slope
        variance += chances[i] * change * change
        skew += chances[i] * change * change * change
        covariance += chances[i] * change * (values[i, CURVATURE] - curvature)
    out[SLOPE], out[CURVATURE], out[RISE] = slope, curvature + step.y * variance, variance
    out[THIRD] = third + step.y * (3 * covariance + step.y * skew)
    out[BEND] = 12 * (step.d * ((slope - tangent) ** 2 + 0.5 * variance) - 2 * gain / step.y)
