"""The equations of a staircase of K steps, in a form that stays regular as its steps shrink.

The unknowns u are the logarithms of each layer's q₀, of each layer's rises e_j = q_j − q_(j−1),
and of the y_j. A step's variance is d_j = Σ r σ² e_j over the
layer's neighbours. Along a step, Γ = E[φ′²] has the slope R = E[φ″²] in the variance, and the
second derivative G = E[φ‴² − 2y φ″³]. With bars for means over the step, Parisi's equations are

    q₀ = Γ₀            e = R̄ d            Σ_layers n d³ Ḡ = 0

where Ḡ has the weight 6τ(1 − τ) at a fraction τ of the step. None of them is solved by merging two
levels, or by q₀ = 0, since each is divided by what vanishes there.

A *spaced* staircase has steps of prescribed heights, so e = R̄ d only sets how a step is shared
among the layers, except in the last step. A *marginal* one stands for a continuous rise. It is
spaced, and the AT eigenvalue is 1 at every level below the top, which fixes every y but the last,
and the height of the last step. Its errors fall as 1/K², and as 1/K⁴ in f.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels import recursion
from phasediag.theory.broken.kernels.layer import CHI, OVERLAPS, solve_layer
from phasediag.theory.broken.kernels.recursion import GAP, N_COLUMNS, A, B, R, summing
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.symmetric.kernels.groups import chain_eigenvalue
from phasediag.theory.symmetric.kernels.layout import LawTable

SOURCE = 1e-13
"""This is added to each q₀, so that that of a stable layer has a logarithm."""
LEAST_SHARE = 1e-9
"""Each layer rises by at least this share of its step's largest rise, for the same reason."""


class Shape(NamedTuple):
    """The kind of a staircase."""

    steps: int
    spaced: bool = False
    marginal: bool = False
    grounded: bool = False  # Whether q₀ is 0, as in the full solution with no bias and no mode.


class Model(NamedTuple):
    """A machine, as these kernels read it."""

    chain: Chain
    law: LawTable


@summing
def evaluate(model: Model, shape: Shape, table: Array, u: Array) -> tuple[Array, Array, Array]:
    """The residuals of the equations for u, each layer's inputs, and each layer's results."""
    inputs = _inputs(model.chain, shape, table, u)
    results = np.empty((len(table), OVERLAPS + table.shape[1] - 1 + (shape.steps + 1) * N_COLUMNS))
    for layer in range(len(table)):
        solve_layer(model.chain, model.law, layer, inputs[layer], shape.steps, results[layer])
    return _residuals(model.chain, shape, u, inputs, results), inputs, results


@summing
def linearise(
    model: Model, shape: Shape, table: Array, u: Array, places: Indices, step: float
) -> Array:
    """The Jacobian of the residuals and the new overlaps, by u and the overlaps.

    It is a one-sided difference, over a relative `step`. `places` says where the flattened table
    holds the condensed overlaps. Each unknown reaches only the layers beside its own, and only
    those are solved again.
    """
    residuals, inputs, results = evaluate(model, shape, table, u)
    size = u.size + places.size
    jacobian, width, largest = np.empty((size, size)), table.shape[1], 0.0
    for place in places:
        largest = max(largest, abs(table[place // width, place % width]))
    for column in range(len(jacobian)):
        moved_u, moved_table, nudge = u.copy(), table.copy(), step
        if column < u.size:
            moved_u[column] += nudge
        else:
            place, nudge = places[column - u.size], step * largest
            moved_table[place // width, place % width] += nudge
        moved_inputs, moved = _inputs(model.chain, shape, moved_table, moved_u), results.copy()
        for layer in range(len(table)):
            for i in range(inputs.shape[1]):
                if moved_inputs[layer, i] != inputs[layer, i]:
                    solve_layer(
                        model.chain,
                        model.law,
                        layer,
                        moved_inputs[layer],
                        shape.steps,
                        moved[layer],
                    )
                    break
        moved_residuals = _residuals(model.chain, shape, moved_u, moved_inputs, moved)
        for row in range(u.size):
            jacobian[row, column] = (moved_residuals[row] - residuals[row]) / nudge
        for row, place in enumerate(places):
            layer, entry = place // width, OVERLAPS + place % width - 1
            jacobian[u.size + row, column] = (moved[layer, entry] - results[layer, entry]) / nudge
    return jacobian


@summing
def _inputs(chain: Chain, shape: Shape, table: Array, u: Array) -> Array:
    """Each layer's Δ₀, variances, y, A and B, as `solve_layer` takes them."""
    layers, steps, modes = len(table), shape.steps, chain.w.shape[1]
    inputs = np.zeros((layers, 1 + 2 * steps + 2 * modes))
    for bond in range(len(chain.w)):
        for side in range(2):  # The upper layer feels the lower one's m, and the lower one feels m̄.
            own, other = (bond + 1 - side) % layers, (bond + side) % layers
            ratio = math.sqrt(chain.widths[other] / chain.widths[own])
            gain = ratio * chain.sigma[bond] ** 2
            inputs[own, 0] += 0.0 if shape.grounded else gain * math.exp(u[other])
            for j in range(steps):
                inputs[own, 1 + j] += gain * math.exp(u[layers + other * steps + j])
            for mode in range(modes):
                overlap = table[other, 1 + (1 - side) * modes + mode]
                inputs[own, 1 + 2 * steps + side * modes + mode] = (
                    ratio * chain.w[bond, mode] * overlap
                )
    for layer in range(layers):
        inputs[layer, 0] += chain.bias_std[layer] ** 2
        for j in range(steps):
            inputs[layer, 1 + steps + j] = math.exp(u[layers * (1 + steps) + j])
    return inputs


@summing
def _residuals(chain: Chain, shape: Shape, u: Array, inputs: Array, results: Array) -> Array:
    """Each residual is positive where its own unknown is too small, and of order 1 at most."""
    layers, steps, first = len(inputs), shape.steps, OVERLAPS + 2 * chain.w.shape[1]
    out, heights, temperature = (
        np.empty(u.size),
        step_heights(chain, u, steps),
        chain.theta[TEMPERATURE],
    )
    for layer in range(layers):
        q = max(1 - results[layer, first + GAP], 0.0) + SOURCE
        out[layer] = (math.log(SOURCE) if shape.grounded else math.log(q)) - u[layer]
    wanted, margins = spacing(heights.sum(), temperature, steps), np.zeros(steps)
    for j in range(steps if shape.marginal else 0):
        margins[j] = math.log(at_eigenvalue(chain, results[:, first + j * N_COLUMNS + R].copy()))
    for j in range(steps):
        defect = scale = mean = total = least = 0.0
        for layer in range(layers):
            least = max(least, LEAST_SHARE * math.exp(u[layers + layer * steps + j]))
        for layer in range(layers):
            d, y, row = (
                inputs[layer, 1 + j],
                inputs[layer, 1 + steps + j],
                layers + layer * steps + j,
            )
            below = results[layer, first + j * N_COLUMNS :]
            top_gap = (
                temperature * results[layer, CHI] if j == steps - 1 else below[N_COLUMNS + GAP]
            )
            rise, bend = _step_means(below, below[N_COLUMNS:], top_gap, d, y)
            out[row] = math.log(math.hypot(max(rise, 0.0), least)) - u[row]
            defect += chain.widths[layer] * bend
            scale += chain.widths[layer] * d**3 * 2 * y * abs(below[B])
            share = chain.widths[layer] * d * math.exp(u[row])
            mean, total = mean + share * out[row], total + share
        if shape.marginal and j < steps - 1:
            # The eigenvalue's change gives the same defect, unless the step is too low to show it.
            resolved = scale**2 / (scale**2 + (1e-6 * total) ** 2)
            defect += resolved * (total * (margins[j + 1] - margins[j]) - defect)
        out[layers * (1 + steps) + j] = math.asinh(defect / scale)
        if shape.marginal or (shape.spaced and j < steps - 1):
            common = math.log(wanted[j] / heights[j]) if j < steps - 1 else margins[j]
            for layer in range(layers):
                out[layers + layer * steps + j] += common - mean / total
    return out


@summing
def _step_means(
    below: Array, above: Array, top_gap: float, d: float, y: float
) -> tuple[float, float]:
    """R̄ d and Ḡ d³ of one layer's step, from the levels at its two ends.

    For a wide step they are differences of Γ and of its integral. Those cancel in a narrow step,
    where Hermite's interpolation from the two ends is the more accurate. The two are blended.
    """
    width = d / above[recursion.SMOOTHNESS]
    g_below, g_above = below[A] - 2 * y * below[B], above[A] - 2 * y * above[B]
    narrow_rise = d * (0.5 * (below[R] + above[R]) + d * (g_below - g_above) / 12)
    narrow_bend = 0.5 * d**3 * (g_below + g_above)
    narrow_bend += (
        1.2 * (d**2 * (above[R] - below[R]) - narrow_bend) * width**4 / (width**4 + 1e-14)
    )
    wide_bend = 12 * (above[recursion.GAP_INTEGRAL] - 0.5 * d * (below[GAP] + top_gap))
    if width > 0.5:
        return below[GAP] - top_gap, wide_bend
    wide = width**10 / (width**10 + 0.015**10)
    rise = wide * (below[GAP] - top_gap) + (1 - wide) * narrow_rise
    return rise, wide * wide_bend + (1 - wide) * narrow_bend


@summing
def step_heights(chain: Chain, u: Array, steps: int) -> Array:
    """Each step's variance σ²√(e ẽ), averaged over the bonds.

    When cold, the rises of a wide and a narrow layer shrink towards the top as different powers.
    Their geometric mean keeps the steps of both from shrinking too fast.
    """
    layers, heights = chain.widths.size, np.zeros(steps)
    for bond in range(chain.sigma.size):
        lower, upper = layers + bond * steps, layers + (bond + 1) % layers * steps
        for j in range(steps):
            heights[j] += chain.sigma[bond] ** 2 * math.exp(0.5 * (u[lower + j] + u[upper + j]))
    return heights / chain.sigma.size


@summing
def spacing(total: float, temperature: float, steps: int) -> Array:
    """The prescribed variance of each step, from the lowest up.

    The levels are evenly spaced in (2T² + the variance above them)^¼. They thus crowd towards the
    top when cold, where y grows without bound.
    """
    top, foot = (2 * temperature**2) ** 0.25, (2 * temperature**2 + total) ** 0.25
    step = total / ((foot + top) * (foot**2 + top**2) * steps)  # (foot − top)/steps
    heights = np.empty(steps)
    for j in range(steps):
        low, high = top + (steps - 1 - j) * step, top + (steps - j) * step
        heights[j] = step * (low + high) * (low**2 + high**2)
    return heights


@summing
def at_eigenvalue(chain: Chain, r: Array) -> float:
    """The largest eigenvalue of the AT matrix, from each layer's E[φ″²] at one level."""
    edges = np.empty(chain.sigma.size)
    for bond in range(edges.size):
        edges[bond] = chain.sigma[bond] ** 2 * math.sqrt(abs(r[bond] * r[(bond + 1) % r.size]))
    return chain_eigenvalue(edges, 1.0, edges.size == r.size)
