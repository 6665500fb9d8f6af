"""The thermodynamics of a solution, and its de Almeida–Thouless stability."""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import inner, small
from phasediag.theory.layered.parameters import TEMPERATURE, Chain, energy_scale
from phasediag.theory.protocol import ERROR, FREE_ENERGY, SCALE
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.groups import chain_eigenvalue, upper
from phasediag.theory.symmetric.kernels.layout import MARGINAL, Work


@small
def thermodynamics(chain: Chain, work: Work, x: Array, readings: Array) -> None:
    """f, e and s per spin, from the averages in `work.layers`.

    With n and μ the shares of the spins of a layer and of a bond, and S one spin's entropy:

        f = Σ μ (Σ w m m̄ − σ²Tχχ′/2) − Σ n E[ht + TS]
        e = −Σ μ (Σ w m m̄ + σ² (χ + χ′ − Tχχ′)) − Σ n (bias E t + bias_std² χ)
        s = Σ n E S − Σ μ σ²χχ′/2

    In f, Tχχ′ is written so that f is stationary in q too. No line divides by T.
    """
    temperature, layers = chain.theta[TEMPERATURE], work.layers
    spins = f = e = s = used_fourier = error = 0.0
    for layer in range(len(x)):
        width = chain.widths[layer]
        spins += width
        f -= width * (
            layers[layer, layout.FIELD_ENERGY] + temperature * layers[layer, layout.SPIN_ENTROPY]
        )
        e -= width * chain.bias[layer] * layers[layer, layout.MAGNETISATION]
        e -= width * chain.bias_std[layer] ** 2 * layers[layer, layout.CHI]
        s += width * layers[layer, layout.SPIN_ENTROPY]
        used_fourier = max(used_fourier, layers[layer, layout.LAYER_FOURIER])
        error = max(error, layers[layer, layout.LAYER_ERROR])
    bonds, modes = chain.w.shape
    for b in range(bonds):
        above, signal = upper(b, len(x)), 0.0
        for mode in range(modes):
            signal += chain.w[b, mode] * x[b, 1 + modes + mode] * x[above, 1 + mode]
        size, noise = math.sqrt(chain.widths[b] * chain.widths[above]), chain.sigma[b] ** 2
        chi, chi_bar = layers[b, layout.CHI], layers[above, layout.CHI]
        both = temperature * chi * chi_bar
        stationary = chi * (1 - x[above, 0]) + chi_bar * (1 - x[b, 0]) - both
        f += size * (signal - 0.5 * noise * stationary)
        e -= size * (signal + noise * (chi + chi_bar - both))
        s -= size * 0.5 * noise * chi * chi_bar
    readings[SCALE] = energy_scale(chain)
    readings[FREE_ENERGY], readings[layout.ENERGY], readings[layout.ENTROPY] = (
        f / spins,
        e / spins,
        s / spins,
    )
    readings[layout.USED_FOURIER], readings[ERROR] = used_fourier, error


@inner
def glass_temperature(chain: Chain, work: Work) -> float:
    """The T below which the noise alone destabilises q = 0."""
    for b in range(chain.sigma.size):
        work.edges[b] = chain.sigma[b] ** 2
    return math.sqrt(chain_eigenvalue(work.edges, 1.0, chain.sigma.size == chain.widths.size))


@small
def is_unbiased(chain: Chain) -> bool:
    """Whether q = 0 solves the equations without modes."""
    total = 0.0
    for layer in range(chain.bias.size):
        total += abs(chain.bias[layer]) + chain.bias_std[layer]
    return total == 0


@small
def replica_stability(chain: Chain, work: Work, condensed: bool, readings: Array) -> None:
    """The AT eigenvalue, of the tridiagonal matrix with β²σ²√(RR′) beside a zero diagonal.

    In an unbiased spin glass it exceeds 1 only by (4/3)(1 − T)², which round-off hides near the
    line. Without modes or biases, the verdict is therefore taken at q = 0.
    """
    temperature, layers, noisy = chain.theta[TEMPERATURE], chain.widths.size, False
    for b in range(chain.sigma.size):
        quartic = work.layers[b, layout.QUARTIC] * work.layers[upper(b, layers), layout.QUARTIC]
        work.edges[b] = chain.sigma[b] ** 2 * math.sqrt(quartic)
        noisy = noisy or chain.sigma[b] > 0
    threshold = chain_eigenvalue(work.edges, 1.0, chain.sigma.size == layers)
    eigenvalue = threshold / temperature if temperature > 0 else math.inf if noisy else 0.0
    if not condensed and is_unbiased(chain):
        threshold = glass_temperature(chain, work)
    broken = threshold > temperature * (1 + MARGINAL) or eigenvalue == math.inf
    readings[layout.AT_EIGENVALUE] = max(eigenvalue, 1 + 3e-16) if broken else min(eigenvalue, 1.0)
    readings[layout.AT_MARGIN] = (threshold - temperature) / readings[SCALE]
    readings[layout.BROKEN] = 1.0 if broken else 0.0
