"""The equations of a staircase of K steps, in a form that stays regular as its steps shrink.

The unknowns u are the logarithms of each layer's q₀, of each layer's rises e_j = q_j − q_(j−1),
and of the y_j. A step's variance is d_j = Σ r σ² e_j over the layer's neighbours. With the means
that `results` defines, Parisi's equations are

    q₀ = Γ₀            e = R̄ d            Σ_layers n d³ Ḡ = 0

None of them is solved by merging two levels, or by q₀ = 0, since each is divided by what vanishes
there.

In a general machine u ends with each layer's ln χ_eq. A layer's potential is a = a₀ − Σ r σ² χ,
with χ = χ_eq − Σ y e. Unlike χ, χ_eq hardly depends on the steps, and it alone decides whether an
unbounded layer has any potential left at its lowest level.

A *spaced* staircase has steps of prescribed heights, so e = R̄ d only sets how a step is shared
among the layers, except in the last step. A *marginal* one stands for a continuous rise. It is
spaced, and the AT eigenvalue is 1 at every level below the top, which fixes every y but the last,
and the height of the last step. Its errors fall as 1/K², and as 1/K⁴ in f.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import compiled
from phasediag.theory.bond import chain_eigenvalue
from phasediag.theory.broken.kernels.layer import solve_layer
from phasediag.theory.broken.kernels.results import (
    BEND,
    CHI_EQUILIBRIUM,
    N_COLUMNS,
    OVERLAPS,
    Q_MIN,
    RISE,
    B,
    R,
    summing,
)
from phasediag.theory.broken.kernels.spins import solve_spins
from phasediag.theory.broken.kinds import LawTable
from phasediag.theory.broken.machine import Chain
from phasediag.theory.layered.parameters import TEMPERATURE

SOURCE = 1e-13
"""This is added to each q₀ and χ_eq, so that that of a stable layer has a logarithm."""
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
    general: bool | None  # True, or None for spins, so that numba compiles no other kind for them.
    detail: float = 1.0  # The share of the usual digits that are wanted of a layer of spins.


@summing
def evaluate(model: Model, shape: Shape, table: Array, u: Array) -> tuple[Array, Array, Array]:
    """The residuals of the equations for u, each layer's inputs, and each layer's results."""
    inputs, modes = _inputs(model.chain, shape, table, u), model.chain.rho.size
    results = np.empty((len(table), OVERLAPS + 2 * modes + (shape.steps + 1) * N_COLUMNS))
    for layer in range(len(table)):
        _solve(model.general, model, layer, (inputs[layer], shape.steps, results[layer]))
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
                    _solve(
                        model.general,
                        model,
                        layer,
                        (moved_inputs[layer], shape.steps, moved[layer]),
                    )
                    break
        moved_residuals = _residuals(model.chain, shape, moved_u, moved_inputs, moved)
        for row in range(u.size):
            jacobian[row, column] = (moved_residuals[row] - residuals[row]) / nudge
        for row, place in enumerate(places):
            layer, entry = place // width, OVERLAPS + place % width - 1
            jacobian[u.size + row, column] = (moved[layer, entry] - results[layer, entry]) / nudge
    return jacobian


@compiled
def _solve(general: bool | None, model: Model, layer: int, task: tuple[Array, int, Array]) -> None:
    """Solve a layer. The task is its inputs, the number of steps, and room for its results."""
    if general is None:
        solve_spins(model.chain, model.law, model.chain.bias[layer], task, model.detail)
    else:
        solve_layer(model.chain, model.law, layer, task[0], task[1], task[2])


@compiled
def _inputs(chain: Chain, shape: Shape, table: Array, u: Array) -> Array:
    """Each layer's Δ₀, variances, y, A and B, and any potential a, as `_solve` takes them."""
    layers, steps, modes = len(table), shape.steps, chain.w.shape[1]
    general = chain.kinds.size > 0
    inputs = np.zeros((layers, 1 + 2 * steps + 2 * modes + general))
    for bond in range(len(chain.w)):
        for side in range(2):  # The upper layer feels the lower one's m, and the lower one feels m̄.
            own, other = (bond + 1 - side) % layers, (bond + side) % layers
            ratio = math.sqrt(chain.widths[other] / chain.widths[own])
            gain = ratio * chain.sigma[bond] ** 2
            inputs[own, 0] += 0.0 if shape.grounded else gain * math.exp(u[other])
            for j in range(steps):
                inputs[own, 1 + j] += gain * math.exp(u[layers + other * steps + j])
            for mode in range(modes):
                column = 1 + (1 - side) * modes + mode
                overlap, factor = table[other, column], chain.scaling[other, column]
                overlap = math.sinh(overlap) / factor if factor else overlap
                inputs[own, 1 + 2 * steps + side * modes + mode] = (
                    ratio * chain.w[bond, mode] * overlap
                )
            inputs[own, -1] -= gain * math.exp(u[other - layers]) if general else 0.0
    for layer in range(layers):
        inputs[layer, 0] += chain.bias_std[layer] ** 2
        inputs[layer, -1] += chain.potential[layer] if general else 0.0
        for j in range(steps):
            y = inputs[layer, 1 + steps + j] = math.exp(u[layers * (1 + steps) + j])
            inputs[layer, -1] += y * inputs[layer, 1 + j] if general else 0.0
    return inputs


@compiled
def _residuals(chain: Chain, shape: Shape, u: Array, inputs: Array, results: Array) -> Array:
    """Each residual is positive where its own unknown is too small, and of order 1 at most."""
    layers, steps, first = len(inputs), shape.steps, OVERLAPS + 2 * chain.w.shape[1]
    out, heights, temperature = (
        np.empty(u.size),
        step_heights(chain, u, steps),
        chain.theta[TEMPERATURE],
    )
    for layer in range(layers):
        q = max(results[layer, Q_MIN], 0.0) + SOURCE
        out[layer] = (math.log(SOURCE) if shape.grounded else math.log(q)) - u[layer]
    for layer in range(chain.kinds.size):
        chi = max(results[layer, CHI_EQUILIBRIUM], 0.0) + SOURCE
        out[layer - layers] = math.log(chi) - u[layer - layers]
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
            out[row] = math.log(math.hypot(max(below[RISE], 0.0), least)) - u[row]
            defect += chain.widths[layer] * below[BEND]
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
    return chain_eigenvalue(edges, edges.size, 1.0, edges.size == r.size)
