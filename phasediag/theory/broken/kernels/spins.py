"""The averages of a layer of spins, from its variances, its y and the coefficients of its loadings.

At the lowest level the field is h = √Δ z + bias + Σ (A v + B u). Its characteristic function Φ
gives every average there, for any symmetric law. Let g(k) = ½ ∫ φ″ cos kh dh, and write ∫ for
(2/π) ∫ dk over k > 0. Then

    E φ″ = ∫ g Re Φ        E[v φ′] = −∫ g Re ∂Φ/∂(kA) / k
    E φ′ = ∫ g Im Φ / k    E φ = constant + ∫ (1 − g Re Φ)/k²

The trapezoid rule is exact for these once its period exceeds the reach of the field. If √Δ is tiny
beside the signal, it takes very many nodes. But only the field's density near h = 0 matters, so the
sum is first cut by a flat-topped window. That is accepted if half the width gives the same E φ″.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled
from phasediag.theory.broken.kernels.loadings import characteristic, extent, linear_overlaps
from phasediag.theory.broken.kernels.recursion import CURVATURE, Stage, ascend, descend
from phasediag.theory.broken.kernels.results import (
    CHI_EQUILIBRIUM,
    MAGNETISATION,
    MEAN_PHI,
    N_COLUMNS,
    OVERLAPS,
    refine_narrow_steps,
    summing,
)
from phasediag.theory.broken.kinds import LawTable
from phasediag.theory.broken.machine import Chain
from phasediag.theory.layered.parameters import TEMPERATURE

WINDOWS, MOST_NODES = (2.0**10, 2.0**13, math.inf), 200_000
"""The nodes of each window that is tried. The last is no window."""
SETTLED = 1e-11
"""The most by which half the window may change E φ″, times the field's reach."""


@compiled
def solve_spins(
    chain: Chain, law: LawTable, bias: float, task: tuple[Array, int, Array], detail: float
) -> None:
    """Fill a layer's results, or make them NaN if its scales lie too far apart.

    The task is the inputs, the number of steps, and room for the results. The inputs are Δ₀, each
    step's variance, each step's y, and then the A and the B of each mode. See `descend` for detail.
    """
    inputs, steps, results = task
    temperature, signal = chain.theta[TEMPERATURE], inputs[1 + 2 * steps :]
    d, y = inputs[1 : 1 + steps], inputs[1 + steps : 1 + 2 * steps]
    stages, constant = descend(temperature, d, y, detail)
    lowest, levels = stages[-1], results[OVERLAPS + signal.size :].reshape(steps + 1, N_COLUMNS)
    for window in WINDOWS:
        weights, settled = _lowest_level(
            chain, law, (bias, inputs[0], window), signal, lowest, results
        )
        if settled:
            break
    results[MEAN_PHI] += constant
    ascend(stages, weights, temperature, d, y, results, levels)
    refine_narrow_steps(levels, d, y)
    if not math.isfinite(results[MEAN_PHI]):
        for i in range(results.size):
            results[i] = math.nan


@compiled
def _lowest_level(
    chain: Chain,
    law: LawTable,
    field: tuple[float, float, float],
    signal: Array,
    lowest: Stage,
    results: Array,
) -> tuple[Array, bool]:
    """Fill in χ_eq, E φ′, E φ less its constant, and the overlaps. Return the field's weights.

    A function that the grid resolves has its average in those weights, however narrow the field.
    `field` holds the bias, Δ, and the nodes of the window. The flag is false if that matters.
    """
    (bias, variance, window), curvature, spacing = field, lowest.table[CURVATURE], lowest.spacing
    strength, reach = extent(chain, law, signal)
    damping = variance + strength if law.normal else variance
    period = abs(bias) + 8 * math.sqrt(damping) + reach + 2 * curvature.size * spacing
    end = min(math.pi / spacing, 8.5 / math.sqrt(damping + 1e-300))
    windowed, change = end * period > 8 * math.pi * window, 0.0
    nyquist = np.ceil((0.55 if windowed else 0.5) * period / spacing)
    step = math.pi / (nyquist * spacing)
    count = window if windowed else min(nyquist, np.ceil(end / step))
    weights, cosines = np.zeros(curvature.size), np.empty(curvature.size)
    slopes = np.empty(signal.size)
    for i in range(OVERLAPS + signal.size):
        results[i] = 0.0 if count <= MOST_NODES else math.nan
    for node in range(int(count) + 1 if count <= MOST_NODES else 0):
        k = node * step if node else 1e-20 * step
        weight = 2 / math.pi * step * (0.5 if node == 0 or node == nyquist else 1.0)
        weight *= math.exp(-0.5 * damping * k * k)
        if reach:
            weight *= characteristic(None, k, chain, law, signal, slopes)
        g = _transform(k * spacing, curvature, cosines) * spacing
        if windowed:
            flat, half = math.erfc(12 * node / window - 6), math.erfc(24 * node / window - 6)
            change += weight * math.cos(k * bias) * g * (flat - half)
            weight *= 0.5 * flat
        results[MAGNETISATION] += weight * math.sin(k * bias) * g / k
        weight *= math.cos(k * bias)
        for i in range(weights.size):
            weights[i] += 0.5 * weight * spacing * cosines[i]
        results[CHI_EQUILIBRIUM] += weight * g
        results[MEAN_PHI] -= weight * g / k**2 if node else 0.0
        for i in range(signal.size if reach else 0):
            results[OVERLAPS + i] -= weight * g * slopes[i] / k
    second = bias**2 + variance + strength
    for i in range(curvature.size):
        second += spacing * (i * spacing) ** 2 * curvature[i]
    results[MEAN_PHI] += math.pi / (3 * step) + step * second / (2 * math.pi)
    if law.normal:
        linear_overlaps(chain, signal, results[CHI_EQUILIBRIUM], results[OVERLAPS:])
    return weights, abs(change) * period < SETTLED


@summing
def _transform(angle: float, values: Array, cosines: Array) -> float:
    """Half the sum of an even function times cos(angle × node). `cosines` gets those factors."""
    turn_cos, turn_sin, cos, sin, total = (
        math.cos(angle),
        math.sin(angle),
        1.0,
        0.0,
        -0.5 * values[0],
    )
    for i in range(values.size):
        cosines[i] = cos
        total += cos * values[i]
        cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin
    return total
