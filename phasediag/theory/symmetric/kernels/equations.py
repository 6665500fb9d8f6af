"""The saddle-point equations x = F(x), and their Jacobian.

A unit of a layer feels h = √Δ z + bias + Σ_α (A_α v_α + B_α u_α). With r the square root of a
neighbour's width over the layer's own, A = r w m of the bond below, B = r w m̄ of the bond above,
and Δ = bias_std² + Σ r σ² q over both neighbours. Then m̄ = E[v t], m = E[u t] and q = E t².
For spins, t = tanh βh. `general.layer` has the other units.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import index, kernel, small
from phasediag.theory.layered.parameters import SPARSITY, TEMPERATURE, Chain
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.fourier import Field
from phasediag.theory.symmetric.kernels.general.layer import actual_values, solved_layer
from phasediag.theory.symmetric.kernels.groups import upper
from phasediag.theory.symmetric.kernels.layer import average
from phasediag.theory.symmetric.kernels.layout import (
    COLUMN,
    EVEN,
    ODD,
    SIGN,
    Loadings,
    Moments,
    System,
    Work,
    Workspace,
    noise_unknowns,
    stretch_of,
)

COLDEST = 1e-9
"""A layer with neither noise nor heat takes at most this temperature, times the largest energy."""
FAINTEST = 1e-3
"""Nor does it take more than this, times the faintest bias or mode."""


@kernel
def evaluate(space: Workspace, x: Array) -> float:
    """Fill in F(x), F(x) − x and the Jacobian. Return the largest |F(x) − x|.

    F(x) and the Jacobian are those of the actual values. F(x) − x is in the units of x.
    """
    chain, loadings, system, work = space.chain, space.loadings, space.system, space.work
    for row in range(system.shape[0]):
        for column in range(2 * system.shape[1] + 1):
            system.jacobian[row, column] = 0.0
    theta, residual = chain.theta, 0.0
    warm = 0.0 if theta[TEMPERATURE] > FAINTEST * chain.w[0, 0] > 0 else _coldest(chain, 0.0)
    values = actual_values(space.general, chain, x)
    for layer in range(len(x)):
        count, variance = _gather(chain, loadings, system, work, values, layer)
        temperature = theta[TEMPERATURE]
        if temperature < warm and variance < warm * warm:
            noise = chain.bias_std[layer] ** 2 + work.gains[count] + work.gains[count + 1]
            coldest = _coldest(chain, noise)
            temperature = max(temperature, coldest) if variance < coldest * coldest else temperature
        field = Field(count, theta[SPARSITY], chain.bias[layer], variance, temperature)
        if not solved_layer(space.general, space, field, layer):
            _store(field, loadings, average(field, loadings, space.rule), work, layer)
        _scatter(count, loadings, system, work, layer)
        for column in range(x.shape[1]):
            work.excess[layer, column] = work.image[layer, column] - values[layer, column]
            work.excess[layer, column] /= stretch_of(system.stretch, layer, column)
            change = abs(work.excess[layer, column])
            if not change <= residual:
                residual = change if change == change else math.inf
    return residual


@small
def _coldest(chain: Chain, noise: float) -> float:
    """The temperature that stands for T = 0 in a layer whose Δ vanishes.

    `noise` is the Δ that the layer would have at q = 1. Units with no signal feel even the
    faintest noise, bias or mode, so the result is far below all of those.
    """
    largest, least = 0.0, math.inf
    for layer in range(chain.bias.size):
        bias = abs(chain.bias[layer])
        largest, least = max(largest, bias, chain.bias_std[layer]), min(least, bias or math.inf)
    for b in range(chain.w.shape[0]):
        largest = max(largest, chain.sigma[b])
        for mode in range(chain.w.shape[1]):
            largest = max(largest, chain.w[b, mode])
            if chain.w[b, mode] > 0:
                least = min(least, chain.w[b, mode])
    if noise > 0:
        largest = min(largest, math.sqrt(noise))
    return min(COLDEST * largest, FAINTEST * least) if largest > 0 else COLDEST * COLDEST


@small
def _gather(
    chain: Chain, loadings: Loadings, system: System, work: Work, x: Array, layer: int
) -> tuple[int, float]:
    """List the condensed loadings of a layer, then its two neighbours. Return the count and Δ."""
    bonds, modes = chain.w.shape
    below = layer - 1 if layer > 0 or bonds < len(x) else bonds - 1
    sides = ((below, max(below, 0)), (layer if layer < bonds else -1, upper(layer, len(x))))
    ratios = (
        math.sqrt(chain.widths[sides[0][1]] / chain.widths[layer]),
        math.sqrt(chain.widths[sides[1][1]] / chain.widths[layer]),
    )
    j = 0
    for mode in range(modes):
        for side in range(2):
            b, neighbour = sides[side]
            if b >= 0 and system.slot[b, mode, 0] >= 0:
                work.gains[j] = ratios[side] * chain.w[b, mode]
                loadings.c[j] = work.gains[j] * x[neighbour, 1 + (1 - side) * modes + mode]
                loadings.link[j] = 0.0
                if side == 1 and j > 0 and work.ports[j - 1, COLUMN] == 1 + mode:
                    loadings.link[j - 1] = abs(chain.rho[mode])
                work.ports[j, ODD] = system.slot[b, mode, 0]
                work.ports[j, EVEN] = system.slot[b, mode, 1]
                work.ports[j, SIGN] = 1 - 2 * side
                work.ports[j, COLUMN] = 1 + side * modes + mode
                j += 1
    variance = chain.bias_std[layer] ** 2
    for side in range(2):
        b, neighbour = sides[side]
        work.gains[j + side] = ratios[side] * chain.sigma[b] ** 2 if b >= 0 else 0.0
        work.ports[j + side, ODD] = system.q_slot[neighbour if b >= 0 else layer]
        variance += work.gains[j + side] * x[neighbour, 0]
    return j, variance


@small
def _store(field: Field, loadings: Loadings, moments: Moments, work: Work, layer: int) -> None:
    """Keep a layer's averages, and complete `response` to ∂(overlaps, q)/∂(c, Δ).

    A derivative by Δ is half of two by h, and t² = 1 − T t′.
    """
    count, response = field.terms, loadings.response
    for column in range(work.image.shape[1]):
        work.image[layer, column] = 0.0
    work.image[layer, 0] = min(max(moments.q, 0.0), 1.0)
    energy = field.bias * moments.magnetisation + field.variance * moments.chi
    for j in range(count):
        work.image[layer, work.ports[j, COLUMN]] = loadings.overlap[j]
        energy += loadings.c[j] * loadings.overlap[j]
        response[j, count] = 0.5 * loadings.bend[j]
        response[count, j] = -field.temperature * loadings.bend[j]
        for i in range(j):
            response[i, j] = response[j, i]
    response[count, count] = -0.5 * field.temperature * moments.third
    out = work.layers
    out[layer, layout.CHI], out[layer, layout.QUARTIC] = moments.chi, moments.quartic
    out[layer, layout.SPIN_ENTROPY], out[layer, layout.FIELD_ENERGY] = moments.entropy, energy
    out[layer, layout.MAGNETISATION] = moments.magnetisation
    out[layer, layout.LAYER_FOURIER], out[layer, layout.LAYER_ERROR] = (
        moments.used_fourier,
        moments.error,
    )


@small
def _scatter(count: int, loadings: Loadings, system: System, work: Work, layer: int) -> None:
    """Add a layer's responses to the banded Jacobian.

    Port j holds the two slots of loading j's bond and mode. Its coefficient is gain × (even +
    sign × odd), and its overlap is even − sign × odd. The last two ports are the neighbours' q,
    each of which is followed by its χ if that is an unknown.
    """
    ports, band, half = work.ports, system.jacobian, system.shape[1]
    q_row, noise = system.q_slot[layer], noise_unknowns(system.stretch)
    system.role[q_row] = -1 if loadings.response[count, count] > 0 else 1
    for i in range(count + noise):
        for part in range(2 if i < count else 1):
            row = ports[i, part] if i < count else q_row + i - count
            share = 1.0 if i >= count else 0.5 if part == EVEN else -0.5 * ports[i, SIGN]
            line, first = band[row], half - row
            for j in range(count):
                value = share * loadings.response[index(i), index(j)] * work.gains[j]
                line[index(first + ports[j, EVEN])] += value
                line[index(first + ports[j, ODD])] += value * ports[j, SIGN]
            for j in range(count, count + 2):
                for k in range(noise):
                    value = share * loadings.response[i, count + k] * work.gains[j]
                    line[index(first + ports[j, ODD] + k)] += value
