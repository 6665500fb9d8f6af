"""One layer's averages, from its variances, its y and the coefficients of its loadings.

At the lowest level the field is h = √Δ z + bias + Σ (A v + B u). Its characteristic function Φ
gives every average there, for any law. Let g(k) = ½ ∫ φ″ cos kh dh, and write ∫ for (2/π) ∫ dk over
k > 0. Then

    E φ″ = ∫ g Re Φ        E[v φ′] = −∫ g ∂Φ/∂(kA) / k        E φ = constant + ∫ (1 − g Re Φ)/k²

The trapezoid rule is exact for these once its period exceeds the reach of the field.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.broken.kernels.recursion import CURVATURE, N_COLUMNS, ascend, descend, summing
from phasediag.theory.layered.parameters import SPARSITY, TEMPERATURE, Chain
from phasediag.theory.symmetric.kernels.characteristic import diluted
from phasediag.theory.symmetric.kernels.layout import LawTable

# A layer's results begin with these. Its 2K overlaps follow, and then its levels.
CHI, CHI_EQUILIBRIUM, MEAN_PHI, SPIN_ENTROPY, OVERLAPS = range(5)

MOST_NODES = 200_000


@summing
def solve_layer(
    chain: Chain, law: LawTable, layer: int, inputs: Array, steps: int, results: Array
) -> None:
    """Fill a layer's results, or make them NaN if its scales lie too far apart.

    `inputs` holds Δ₀, each step's variance, each step's y, and then the A and the B of each mode.
    """
    temperature, signal = chain.theta[TEMPERATURE], inputs[1 + 2 * steps :]
    stages, constant = descend(
        temperature, inputs[1 : 1 + steps], inputs[1 + steps : 1 + 2 * steps]
    )
    lowest, first = stages[-1], OVERLAPS + signal.size
    weights = _lowest_level(
        chain,
        law,
        chain.bias[layer],
        inputs[0],
        signal,
        lowest.table[CURVATURE],
        lowest.spacing,
        results,
    )
    results[MEAN_PHI] += constant
    chi, entropy = ascend(stages, weights, results[first:].reshape(steps + 1, N_COLUMNS))
    # Where the recursion has raised T, the entropy is in proportion to it.
    raised = 2 / math.pi * math.sqrt(stages[0].smoothness)
    results[CHI], results[SPIN_ENTROPY] = chi, entropy * temperature / raised
    if not math.isfinite(results[MEAN_PHI]):
        for i in range(results.size):
            results[i] = math.nan


@summing
def _lowest_level(
    chain: Chain,
    law: LawTable,
    bias: float,
    variance: float,
    signal: Array,
    curvature: Array,
    spacing: float,
    results: Array,
) -> Array:
    """Fill in χ_eq, E φ less its constant, and the overlaps. Return the field's weights.

    A function that the grid resolves has its average in those weights, however narrow the field.
    """
    p, modes = chain.theta[SPARSITY], signal.size // 2
    strength, reach = _extent(chain, law, signal)
    damping = variance + strength if law.normal else variance
    period = abs(bias) + 8 * math.sqrt(damping) + reach + 2 * curvature.size * spacing
    nyquist = np.ceil(0.5 * period / spacing)
    step = math.pi / (nyquist * spacing)
    count = min(nyquist, np.ceil(8.5 / math.sqrt(damping + 1e-300) / step))
    weights, cosines, slopes = (
        np.zeros(curvature.size),
        np.empty(curvature.size),
        np.zeros(signal.size),
    )
    for i in range(OVERLAPS + signal.size):
        results[i] = 0.0 if count <= MOST_NODES else math.nan
    for node in range(int(count) + 1 if count <= MOST_NODES else 0):
        k = node * step if node else 1e-20 * step
        weight = 2 / math.pi * step * (0.5 if node == 0 or node == nyquist else 1.0)
        weight *= math.exp(-0.5 * damping * k * k) * math.cos(k * bias)
        if strength and not law.normal:
            weight *= _loadings(k, chain, law.code, p, signal, slopes)
        g = _transform(k * spacing, curvature, cosines) * spacing
        for i in range(weights.size):
            weights[i] += 0.5 * weight * spacing * cosines[i]
        results[CHI_EQUILIBRIUM] += weight * g
        results[MEAN_PHI] -= weight * g / k**2 if node else 0.0
        for i in range(signal.size):
            results[OVERLAPS + i] -= weight * g * slopes[i] / k
    second = bias**2 + variance + strength
    for i in range(curvature.size):
        second += spacing * (i * spacing) ** 2 * curvature[i]
    results[MEAN_PHI] += math.pi / (3 * step) + step * second / (2 * math.pi)
    for i in range(signal.size if law.normal else 0):  # Stein's lemma.
        partner = abs(chain.rho[i % modes]) * signal[(i + modes) % signal.size]
        results[OVERLAPS + i] = (signal[i] + partner) * results[CHI_EQUILIBRIUM]
    return weights


@summing
def _extent(chain: Chain, law: LawTable, signal: Array) -> tuple[float, float]:
    """The variance of Σ (A v + B u), and how far it reaches if it is not Gaussian."""
    modes, variance, total, largest = signal.size // 2, 0.0, 0.0, 0.0
    for mode in range(modes):
        a, b = signal[mode], signal[modes + mode]
        variance += a * a + b * b + 2 * abs(chain.rho[mode]) * a * b
        total, largest = total + abs(a) + abs(b), max(largest, abs(a) + abs(b))
    if law.normal or not total:
        return variance, 0.0
    bound = law.bound[0] / math.sqrt(chain.theta[SPARSITY])
    tails = 8 * math.sqrt(max(variance, 0.0)) + 20 * largest * (bound if bound < math.inf else 1.0)
    return variance, min(bound * total, tails)


@summing
def _loadings(k: float, chain: Chain, code: int, p: float, signal: Array, slopes: Array) -> float:
    """The characteristic function of Σ (A v + B u). `slopes` gets those of its logarithm."""
    modes, total = signal.size // 2, 1.0
    for mode in range(modes):
        a, b, rho = k * signal[mode], k * signal[modes + mode], abs(chain.rho[mode])
        f, f1, _ = diluted(a, code, p) if a else (1.0, 0.0, 0.0)
        g, g1, _ = diluted(b, code, p) if b else (1.0, 0.0, 0.0)
        s, s1, _ = diluted(a + b, code, p) if a and b else (f * g, f1 + g1, 0.0)
        value = rho * s + (1 - rho) * f * g
        value = value if abs(value) > 1e-60 else 1e-60
        slopes[mode] = (rho * s1 + (1 - rho) * f1 * g) / value
        slopes[modes + mode] = (rho * s1 + (1 - rho) * f * g1) / value
        total *= value
    return total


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
