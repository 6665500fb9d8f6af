"""Parisi's recursion for a layer of spins, and the averages at each of its levels.

From the top, φ_k(h) = T ln 2cosh βh. A step of variance d with parameter y leads down to

    φ(h) = (1/y) ln E_z exp[y φ_above(h + √d z)],

so ψ = exp(yφ) and its derivatives are simply smoothed by a Gaussian. Each φ is even, and equals
|h| plus a constant outside a core. Only the core's right half is held, on a uniform grid. A wide
step is cut into stages, and the grid's spacing doubles as φ grows smoother. So a stage costs the
same at any temperature.

The averages go the other way. The field's weights on the lowest grid are carried up by the
transpose of each stage, so the density of the field never needs to be resolved.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.results import summing

# The rows of a stage's table: φ and three derivatives; the stage's ∫(1 − φ′²) dΔ; the smoothed ψ.
PHI, SLOPE, CURVATURE, THIRD, DEFICIT, PSI = range(6)

RESOLUTION = 8.0
"""The least number of nodes within the distance from φ's nearest pole to the real axis. The errors
fall as exp(−π × this), and the tails are cut where they are as small."""
WIDENING = 2.9
"""Smoothing adds at least this many times its variance to the square of that distance."""
WIDEST_STAGE = 8.0
"""The largest standard deviation of a stage, in nodes, while the grid can still grow coarser."""
COLDEST = 3e-5
"""A lower T, over the top step's standard deviation, is raised to this. The error is its square,
once χ is corrected: χ + y(q_k − q_(k−1)) has no error of first order, and q_k = Q − Tχ."""
MOST_STAGES, MOST_NODES = 300, 800
"""More are needed only where y is far too large for its step, as on a stray iteration."""
NARROW = 12
"""A Gaussian narrower than the grid is replaced by this many taps a side, with equal moments."""


def _moment_taps() -> Array:
    """The taps of a narrow Gaussian as polynomials in its variance, (power, tap).

    A tap is the Gaussian average of that node's Lagrange polynomial.
    """
    nodes = np.arange(-NARROW, NARROW + 1)
    moments = np.cumprod([1.0, *range(1, 2 * NARROW, 2)])
    others = [np.delete(nodes, i).astype(float) for i in range(len(nodes))]
    basis = [
        np.poly(rest)[::-2] / np.prod(node - rest) for node, rest in zip(nodes, others, strict=True)
    ]
    return np.ascontiguousarray((moments * basis).T)


_MOMENT_TAPS = _moment_taps()


class Stage(NamedTuple):
    """One Gaussian smoothing, and the function that it leads down to."""

    table: Array  # (row, node)
    spacing: float
    taps: Array
    stride: int  # 2 if the spacing has doubled, else 1.
    source: Array  # (node,): ψ on the grid above
    level: int  # That of the table, or −1 if it lies within a step.
    smoothness: float


@compiled
def descend(temperature: float, d: Array, y: Array, detail: float) -> tuple[list[Stage], float]:
    """Every stage from the top down, and the constant φ(h) − |h| of the last at large h.

    `d` and `y` belong to the steps from the lowest up. If there are too many stages, the list
    ends early and the constant is NaN. `detail` is the share of the usual digits that are wanted.
    """
    resolution = detail * RESOLUTION
    t = max(temperature, COLDEST * math.sqrt(d[-1]), 1e-150)
    pole, core = 0.5 * math.pi * t, 14.5 * detail * t
    spacing, variance, constant = pole / resolution, 0.0, 0.0
    top = _top(t, spacing, int(core / spacing))
    stages = [Stage(top, spacing, np.ones(1), 1, np.ones(1), len(d), pole**2)]
    for step in range(len(d) - 1, -1, -1):
        left = d[step]
        while True:
            can_coarsen = 0.5 * math.pi / y[step] >= 2 * resolution * spacing
            part = min(left, ((1 if can_coarsen else 8) * WIDEST_STAGE * spacing) ** 2)
            left, variance = left - part, variance + part
            # Smoothing moves the poles of φ away, but not beyond the zeros of cosh yh.
            pole = max(pole, min(math.sqrt(pole**2 + WIDENING * part), 0.5 * math.pi / y[step]))
            stride = 2 if pole >= 2 * resolution * spacing else 1
            nodes = math.hypot(core, 7 * math.sqrt(detail * variance)) / (stride * spacing)
            if len(stages) > MOST_STAGES or not (nodes < MOST_NODES and y[step] * spacing < 1):
                return stages, math.nan
            taps = _taps(part / spacing**2, y[step] * spacing)
            above = stages[-1].table
            table, source = _smooth(
                above, spacing, constant, y[step], part, taps, stride, int(nodes)
            )
            spacing, constant = stride * spacing, constant + 0.5 * y[step] * part
            stages.append(
                Stage(table, spacing, taps, stride, source, -1 if left else step, pole**2)
            )
            if not left:
                break
    return stages, constant


@compiled
def _top(t: float, spacing: float, nodes: int) -> Array:
    """The table of t ln 2cosh(h/t). Its row DEFICIT holds the entropy of a spin instead."""
    table = np.zeros((PSI + 1, nodes))
    for i in range(table.shape[1]):
        x = i * spacing / t
        decay = math.exp(-2 * x)
        slope, sech2 = math.tanh(x), 4 * decay / (1 + decay) ** 2
        table[PHI, i], table[SLOPE, i] = t * (x + math.log1p(decay)), slope
        table[CURVATURE, i], table[THIRD, i] = sech2 / t, -2 * slope * sech2 / t**2
        table[DEFICIT, i] = math.log1p(decay) + 2 * x * decay / (1 + decay)
    return table


@summing
def _taps(variance: float, y: float) -> Array:
    """The weights of a Gaussian on a grid of spacing 1, wide enough for the tilt exp(yh)."""
    if variance < 1.3:
        taps = np.zeros(2 * NARROW + 1)
        for power in range(NARROW, -1, -1):
            for i in range(taps.size):
                taps[i] = taps[i] * variance + _MOMENT_TAPS[power, i]
        return taps
    half = int(7.5 * math.sqrt(variance) + y * variance)
    taps, total = np.empty(2 * half + 1), -1.0
    for i in range(half + 1):
        taps[half + i] = taps[half - i] = math.exp(-0.5 * i * i / variance)
        total += 2 * taps[half + i]
    for i in range(taps.size):
        taps[i] /= total
    return taps


@summing
def _smooth(
    above: Array,
    spacing: float,
    constant: float,
    y: float,
    d: float,
    taps: Array,
    stride: int,
    nodes: int,
) -> tuple[Array, Array]:
    """The table one stage further down, and ψ on the grid above. φ is measured from φ(0)."""
    half, base = taps.size // 2, above[PHI, 0]
    lifted = np.empty((5, max(nodes * stride, above.shape[1]) + taps.size))
    for i in range(lifted.shape[1] - half):
        phi, slope, curvature, third = i * spacing + constant - base, 1.0, 0.0, 0.0
        if i < above.shape[1]:
            phi, slope = above[PHI, i] - base, above[SLOPE, i]
            curvature, third = above[CURVATURE, i], above[THIRD, i]
        rise = math.expm1(y * phi)
        psi, j = 1 + rise, half + i
        lifted[0, j], lifted[1, j], lifted[4, j] = rise, psi * slope, psi * phi
        lifted[2, j] = psi * (curvature + y * slope**2)
        lifted[3, j] = psi * (third + y * slope * (3 * curvature + y * slope**2))
    for row in range(5):
        for i in range(1, half + 1):
            lifted[row, half - i] = (
                -lifted[row, half + i] if row in (1, 3) else lifted[row, half + i]
            )
    table = np.empty((PSI + 1, nodes))
    for row in range(5):
        _convolve(lifted[row], taps, stride, table[row])
    for i in range(nodes):
        psi, phi = 1 + table[0, i], math.log1p(table[0, i]) / y
        slope = table[1, i] / psi
        curvature = table[2, i] / psi - y * slope**2
        table[PHI, i], table[SLOPE, i], table[CURVATURE, i] = base + phi, slope, curvature
        table[THIRD, i] = table[3, i] / psi - y * slope * (3 * curvature + y * slope**2)
        table[DEFICIT, i], table[PSI, i] = d - 2 * (table[4, i] / psi - phi) / y, psi
    source = np.empty(above.shape[1])
    for i in range(source.size):
        source[i] = 1 + lifted[0, half + i]
    return table, source


@summing
def _convolve(values: Array, taps: Array, stride: int, out: Array) -> None:
    for i in range(out.size):
        window, total = values[i * stride :], 0.0
        for j in range(taps.size):
            total += taps[j] * window[j]
        out[i] = total


@summing
def ascend(
    stages: list[Stage],
    weights: Array,
    temperature: float,
    d: Array,
    y: Array,
    results: Array,
    levels: Array,
) -> None:
    """Fill in a layer's `levels`, its q₀ and its top, from the field's weights on the lowest grid.

    The *gap* is E[1 − φ′²]. Its integral over each step is added up from the stages.
    """
    integral = lower_gap = 0.0
    for index in range(len(stages) - 1, -1, -1):
        stage = stages[index]
        table, half = stage.table, stage.taps.size // 2
        gap = r = a = b = chi = deficit = 0.0
        for i in range(weights.size):
            weight, curvature = weights[i] * (2 if i else 1), table[CURVATURE, i]
            gap += weight * (1 - table[SLOPE, i] ** 2)
            chi += weight * curvature
            r += weight * curvature**2
            b += weight * curvature**3
            a += weight * table[THIRD, i] ** 2
            deficit += weight * table[DEFICIT, i]
        if not index:  # Where T was raised, the entropy is in proportion to it.
            raised = 2 / math.pi * math.sqrt(stage.smoothness)
            chi *= 1 - y[-1] * (raised - temperature)
            results[out.CHI], results[out.ENTROPY] = chi, deficit * temperature / raised
            results[out.SELF_OVERLAP], gap = 1.0, temperature * chi
        if stage.level >= 0:
            row = levels[stage.level]
            row[out.R], row[out.A], row[out.B] = r, a, b
            row[out.SMOOTHNESS], row[out.RISE], row[out.BEND] = stage.smoothness, 0.0, 0.0
            if stage.level:
                row, trapezoid = levels[stage.level - 1], d[stage.level - 1] * (lower_gap + gap) / 2
                row[out.RISE], row[out.BEND] = lower_gap - gap, 12 * (integral - trapezoid)
            else:
                results[out.Q_MIN] = 1 - gap
            integral, lower_gap = 0.0, gap
        if not index:
            return
        integral += deficit
        spread = np.zeros(stage.source.size + 2 * half)
        for i in range(weights.size):
            if half + i * stage.stride < spread.size:
                spread[half + i * stage.stride] = weights[i] / table[PSI, i]
            if i * stage.stride <= half:
                spread[half - i * stage.stride] = weights[i] / table[PSI, i]
        weights = np.empty(stage.source.size)
        _convolve(spread, stage.taps, 1, weights)
        for i in range(weights.size):
            weights[i] *= stage.source[i]
