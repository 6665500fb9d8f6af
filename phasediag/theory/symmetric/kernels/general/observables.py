"""The thermodynamics of a solution with any units, and its de Almeida–Thouless stability."""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import seam, small
from phasediag.theory.layered.kinds import ESCAPING, TRAITS
from phasediag.theory.layered.parameters import TEMPERATURE, Chain, energy_scale
from phasediag.theory.protocol import ERROR, FREE_ENERGY, SCALE
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.general import noise
from phasediag.theory.symmetric.kernels.general.existence import exists
from phasediag.theory.symmetric.kernels.groups import upper
from phasediag.theory.symmetric.kernels.layout import MARGINAL, General, Work, Workspace

SILENT_Q = 1e-7
"""At T = 0, a smaller q can be all that warming has left of a layer that is silent."""


@seam(lambda general, space, x, readings: False)
def diverges(general: General, space: Workspace, x: Array, readings: Array) -> bool:
    """Whether the machine has no equilibrium. If so, x becomes 0 and its energy −∞."""
    if exists(general, space):
        return False
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            x[layer, column] = 0.0
    for i in range(readings.size):
        readings[i] = 0.0
    readings[SCALE], readings[layout.ENERGY] = energy_scale(space.chain), -math.inf
    return True


@seam(lambda general, space, x, readings: False)
def observed(general: General, space: Workspace, x: Array, readings: Array) -> bool:
    """Fill the readings, and give x the latest χ, which need not converge where σ = 0."""
    _thermodynamics(space.chain, space.work, general.values, readings)
    _replica_stability(space, x, readings)
    for layer in range(len(x)):
        x[layer, -1] = math.asinh(space.chain.scaling[layer, -1] * space.work.image[layer, -1])
        space.work.step[0, layer, -1] = 0.0
    return True


@small
def _thermodynamics(chain: Chain, work: Work, values: Array, readings: Array) -> None:
    """With n and μ the shares of the units of a layer and of a bond, and S one unit's entropy:

        f = Σ μ (Σ w m m̄ + σ² (qχ̃ + χq̃ + Tχχ̃)/2) − Σ n E φ
        s = Σ n E S − Σ μ σ²χχ̃/2

    and e = f + Ts. At T = 0 the entropy of an unbounded layer is −∞. The scale of energy gains
    the size of the units' own potential, which can far exceed the parameters.
    """
    temperature, layers, (bonds, modes) = chain.theta[TEMPERATURE], work.layers, chain.w.shape
    units = f = s = error = unbounded = own = 0.0
    for layer in range(len(values)):
        units += chain.widths[layer]
        f -= chain.widths[layer] * layers[layer, layout.MEAN_PHI]
        s += chain.widths[layer] * layers[layer, layout.SPIN_ENTROPY]
        self_overlap = layers[layer, layout.SELF_OVERLAP]
        own += 0.5 * chain.widths[layer] * abs(chain.potential[layer]) * self_overlap
        error = max(error, layers[layer, layout.LAYER_ERROR])
        unbounded += TRAITS[int(chain.kinds[layer]), ESCAPING]
    for b in range(bonds):
        above = upper(b, len(values))
        low, high = values[b], values[above]
        size, half = math.sqrt(chain.widths[b] * chain.widths[above]), 0.5 * chain.sigma[b] ** 2
        for mode in range(modes):
            f += size * chain.w[b, mode] * low[1 + modes + mode] * high[1 + mode]
        f += size * half * (low[0] * high[-1] + low[-1] * (high[0] + temperature * high[-1]))
        s -= size * half * layers[b, layout.CHI] * layers[above, layout.CHI]
    readings[SCALE], readings[ERROR] = energy_scale(chain) + own / units, error
    readings[FREE_ENERGY], readings[layout.ENERGY] = f / units, (f + temperature * s) / units
    readings[layout.ENTROPY] = -math.inf if unbounded and not temperature else s / units
    readings[layout.USED_FOURIER] = 1.0


@small
def _replica_stability(space: Workspace, x: Array, readings: Array) -> None:
    """The AT eigenvalue λ, its verdict, and a margin that is finite at T = 0.

    A glass with no field is always unstable, by Poincaré's inequality. Its λ exceeds 1 only by the
    square of the distance from the paramagnet, so the margin takes the root of that.
    """
    chain, temperature = space.chain, space.chain.theta[TEMPERATURE]
    eigenvalue, most, sharp = noise.at_eigenvalue(chain, space.work), 0, False
    for b in range(chain.sigma.size):
        above, bounded = upper(b, len(x)), 0
        for layer in (b, above):
            bounded += not TRAITS[int(chain.kinds[layer]), ESCAPING]
        noisy = chain.sigma[b] > 0 and _is_noisy(space, b) and _is_noisy(space, above)
        most, sharp = max(most, bounded), sharp or (bounded > 0 and noisy and not temperature)
    glass = noise.unmagnetised(chain, space.system) and noise.largest_q(x) > 0
    excess = eigenvalue - 1
    if glass:
        excess = max(excess, math.sqrt(0.75 * max(excess, 0.0)), 2 * MARGINAL)
    broken = sharp or excess > MARGINAL
    if most:  # As T falls, λ grows as 1/T between two bounded layers, and as 1/√T beside one.
        cold = max(temperature, noise.COLDEST) / readings[SCALE]
        excess *= cold * (1 if most == 2 else 2 + excess)
    eigenvalue = math.inf if sharp else eigenvalue
    readings[layout.AT_EIGENVALUE] = max(eigenvalue, 1 + 3e-16) if broken else min(eigenvalue, 1.0)
    readings[layout.AT_MARGIN], readings[layout.BROKEN] = excess, 1.0 if broken else 0.0


@small
def _is_noisy(space: Workspace, layer: int) -> bool:
    """Whether a layer's Δ is above 0. At T = 0, a bounded layer's R is then infinite."""
    variance = space.chain.bias_std[layer]
    for side in range(2):
        other, gain = noise.coupling(space.chain, layer, side)
        variance += gain * (space.work.image[other, 0] > SILENT_Q)
    return variance > 0
