"""The averages of a layer of any kind of unit, which is read only through its slopes and its bend.

Each level has its own graded grid. The steps above it have widened its bends, and have moved them
as if the potential were a − Σ y d. φ goes down the levels, and the weights of the field go up.

The Gaussian part of the lowest field is one more step, with no tilt. What that leaves is smooth,
and `points` averages it over the loadings.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.grid import new_grid, nodes, rounding
from phasediag.theory.broken.kernels.loadings import extent
from phasediag.theory.broken.kernels.points import choose_points, fields, weigh
from phasediag.theory.broken.kernels.recursion import COLDEST, WIDENING
from phasediag.theory.broken.kernels.step import (
    BEND,
    CURVATURE,
    N_VALUES,
    PHI,
    RISE,
    SLOPE,
    TAIL,
    THIRD,
    Level,
    Step,
    demands,
    step_down,
    step_up,
)
from phasediag.theory.broken.kinds import MIRRORED, TRAITS, LawTable, bend, slopes
from phasediag.theory.broken.machine import LARGEST, Chain
from phasediag.theory.layered.parameters import TEMPERATURE

COLDEST_UNBOUNDED = 1e-11
"""A lower T is raised to this times d/a, for the top step's d. The error is about as large."""
SHARPEST = 1e-10
"""The least T of a bounded unit, over its bend's distance from 0, which round-off can resolve."""
UNTILTED = 1e-100
"""The y of a plain Gaussian average."""
MOST_NODES, FINEST = 3000, 50.0
"""More nodes or a finer resolution are needed only where y is far too large, as on a stray step."""


@compiled
def solve_graded(
    chain: Chain, law: LawTable, layer: int, a: float, inputs: Array, steps: int, results: Array
) -> bool:
    """Fill a layer's results, as `spins.solve_spins` does. Return whether its grids could."""
    code, temperature, bias = int(chain.kinds[layer]), chain.theta[TEMPERATURE], chain.bias[layer]
    d, y, signal = inputs[1 : 1 + steps], inputs[1 + steps : 1 + 2 * steps], inputs[1 + 2 * steps :]
    t = _raised(code, temperature, a, d[-1])
    variance = inputs[0] + extent(chain, law, signal)[0] * law.normal
    plan = _plan(code, a, t, variance, d, y)
    # The signal's grid has 12 nodes in the distance to a pole, or 3.5 in a standard deviation.
    spacing = math.hypot(plan[0, WIDTH] / 12, math.sqrt(variance) / 3.5)
    points = choose_points(chain, law, signal, spacing)
    if points.size < 0 or not plan[0, STRETCH] > 0:
        return False
    h = fields(points, bias)
    levels = _levels(code, t, plan, h)
    if len(levels) <= steps:
        return False
    entropies = _fill_top(code, a, t, temperature, levels[steps])
    start = np.zeros(steps + 1, np.int64)  # Where φ is even, only its right half is computed.
    bands = []
    for j in range(steps - 1, -1, -1):
        level = levels[j]
        start[j] = first = level.grid.half if TRAITS[code, MIRRORED] else 0
        bands.append(
            step_down(levels[j + 1], _step(plan, j + 1), level.h[first:], level.table[first:])
        )
        _reflect(level.table, first)
    table = np.empty((h.size, N_VALUES))
    lowest = step_down(levels[0], _step(plan, 0), h, table)
    weights = weigh(chain, law, signal, points, table[:, SLOPE:THIRD], results[out.OVERLAPS :])
    _average_lowest(table, weights, results)
    weights = step_up(lowest, weights, levels[0].h.size)
    rows = results[out.OVERLAPS + signal.size :].reshape(steps + 1, out.N_COLUMNS)
    for j in range(steps):
        _average(levels[j], weights, rows[j])
        for i in range(start[j]):
            weights[weights.size - 1 - i] += weights[i]
        weights = step_up(bands[steps - 1 - j], weights[start[j] :], levels[j + 1].h.size)
    _average(levels[steps], weights, rows[steps])
    _average_top(levels[steps].table, entropies, weights, t, results)
    # Where T was raised, q is still Q − Tχ, and a bounded unit's entropy is in proportion to T.
    thawed = (t - temperature) * results[out.CHI]
    results[out.CHI] -= y[-1] * thawed
    rows[steps - 1, out.RISE] += thawed
    rows[steps - 1, out.BEND] += 6 * d[-1] * thawed
    results[out.ENTROPY] *= temperature / t if LARGEST[code] else 1.0
    out.refine_narrow_steps(rows, d, y)
    return True


@compiled
def _raised(code: int, temperature: float, a: float, d: float) -> float:
    """The temperature at which the top level is taken, where `d` is the top step's variance."""
    if LARGEST[code]:
        return max(
            temperature, COLDEST * math.sqrt(d), SHARPEST * abs(bend(code, a, 1.0)[0]), 1e-50
        )
    return max(temperature, COLDEST_UNBOUNDED * d / a, 1e-50)


# The columns of a plan: a `Step` below a level, and that level's a − Σ y d and width of the bends.
VARIANCE, TILT, DRIFT, STRETCH, POTENTIAL, WIDTH = range(6)


@compiled
def _plan(code: int, a: float, t: float, variance: float, d: Array, y: Array) -> Array:
    """A row for each level. The lowest STRETCH is 0 if an unbounded unit's potential is used up.

    The width is the distance from φ's nearest pole to the real axis. Smoothing moves the poles
    away, but not beyond the zeros of cosh(y h max|s|).
    """
    plan, largest = np.zeros((d.size + 1, WIDTH + 1)), LARGEST[code]
    width = 0.5 * math.pi * bend(code, a, t)[1]
    for j in range(d.size, -1, -1):
        step, tilt = (d[j - 1], y[j - 1]) if j else (variance, UNTILTED)
        lower = a - tilt * step
        if not (largest or (a > 0 and lower > 0)):
            break
        stretch, row = 1.0 if largest else a / lower, plan[j]
        row[VARIANCE], row[TILT], row[DRIFT] = step, tilt, tilt * step * largest
        row[STRETCH], row[POTENTIAL], row[WIDTH] = stretch, a, width
        wider = math.sqrt(width**2 + WIDENING * step * stretch)
        width = max(width, min(wider, 0.5 * math.pi / (tilt * largest))) / stretch
        a = lower
    return plan


@compiled
def _step(plan: Array, level: int) -> Step:
    row = plan[level]
    return Step(row[VARIANCE], row[TILT], row[DRIFT], row[STRETCH])


@compiled
def _levels(code: int, t: float, plan: Array, lowest: Array) -> list[Level]:
    """Empty levels from the lowest up, each as wide as its field. They end at one too large."""
    levels, variance, reach = [], 0.0, 0.0
    for field in lowest:
        reach = max(reach, abs(field))
    for j in range(len(plan)):
        step, position = _step(plan, j), bend(code, plan[j, POTENTIAL], t)[0]
        reach = step.stretch * reach + step.drift
        variance = step.stretch * (step.stretch * variance + step.d)
        resolution, beyond = demands(step)
        radius = abs(position) + max(reach + TAIL * math.sqrt(variance), beyond, plan[j, WIDTH])
        centre, split = (0.0, position) if TRAITS[code, MIRRORED] else (position, 0.0)
        grid = new_grid(centre, split, plan[j, WIDTH], resolution, radius)
        if not (2 * grid.half < MOST_NODES and resolution < FINEST):
            break
        h, measure = nodes(grid)
        levels.append(Level(grid, h, measure, np.zeros((h.size, N_VALUES))))
    return levels


@compiled
def _fill_top(code: int, a: float, t: float, temperature: float, level: Level) -> Array:
    """Fill in the unit's own φ, and return its entropy at each node."""
    entropies = np.empty(level.h.size)
    for i in range(level.h.size):
        row, error = level.table[i], rounding(level.grid, i, level.h[i])
        row[PHI], first, second, third, fourth, entropies[i] = slopes(code, level.h[i], a, t)
        row[SLOPE], row[CURVATURE] = first + error * second, second + error * third
        row[THIRD] = third + error * fourth
        if 0 < temperature < t and not LARGEST[code]:
            entropies[i] = slopes(code, level.h[i], a, temperature)[5]
    return entropies


@compiled
def _reflect(table: Array, count: int) -> None:
    """Fill the first rows of an even function's table from the last."""
    for i in range(count):
        for column in range(N_VALUES):
            value = table[len(table) - 1 - i, column]
            table[i, column] = -value if column in (SLOPE, THIRD) else value


@compiled
def _average_lowest(table: Array, weights: Array, results: Array) -> None:
    """Fill in the results of the lowest level, from a table that has been averaged over Δ₀."""
    for i in range(out.OVERLAPS):
        results[i] = 0.0
    for i in range(weights.size):
        results[out.MEAN_PHI] += weights[i] * table[i, PHI]
        results[out.MAGNETISATION] += weights[i] * table[i, SLOPE]
        results[out.CHI_EQUILIBRIUM] += weights[i] * table[i, CURVATURE]
        results[out.Q_MIN] += weights[i] * (table[i, SLOPE] ** 2 + table[i, RISE])


@compiled
def _average(level: Level, weights: Array, row: Array) -> None:
    """Fill one row of a layer's levels."""
    table, r, a, b, rise, bent = level.table, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(weights.size):
        r += weights[i] * table[i, CURVATURE] ** 2
        a += weights[i] * table[i, THIRD] ** 2
        b += weights[i] * table[i, CURVATURE] ** 3
        rise += weights[i] * table[i, RISE]
        bent += weights[i] * table[i, BEND]
    row[out.R], row[out.A], row[out.B], row[out.RISE], row[out.BEND] = r, a, b, rise, bent
    row[out.SMOOTHNESS] = level.grid.width**2


@compiled
def _average_top(table: Array, entropies: Array, weights: Array, t: float, results: Array) -> None:
    for i in range(weights.size):
        results[out.CHI] += weights[i] * table[i, CURVATURE]
        results[out.ENTROPY] += weights[i] * entropies[i]
        results[out.SELF_OVERLAP] += weights[i] * (table[i, SLOPE] ** 2 + t * table[i, CURVATURE])
