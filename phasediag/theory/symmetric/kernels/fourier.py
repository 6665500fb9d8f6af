"""Averages over a field with non-Gaussian loadings, in the Fourier form.

E exp(ikh) = exp(ik·bias − Δk²/2) Φ(k), and a factor v_j is a derivative of Φ. Each average is a
trapezoid sum over k, whose cost is linear in the number of modes (quadratic for the Jacobian).

Where Δ and T both vanish, nothing damps the integrand. It is then cut by a flat-topped window,
½ erfc(12 k/end − 6). That changes no average unless the density of h has a kink, or an atom,
within 144/end of h = 0.
"""

import math
from typing import NamedTuple

from phasediag.runtime.jit import inner, small
from phasediag.theory.symmetric.kernels.characteristic import CROSS, CURVATURE, SLOPE, product
from phasediag.theory.symmetric.kernels.gaussian import (
    ALIASING,
    cutoff,
    fourier_moments,
    reach,
    thermal_weights,
)
from phasediag.theory.symmetric.kernels.layout import Loadings, Moments
from phasediag.theory.symmetric.kernels.turns import start_turns

MOST_NODES = 2**14
_TINY = 1e-20  # The first node, in steps.
_EARLIER = 3  # The row of Loadings.scratch with the overlaps of the narrower window.


class Field(NamedTuple):
    """h = √variance z + bias + Σ c_j v_j over `terms` loadings of one law, at a temperature."""

    terms: int
    p: float
    bias: float
    variance: float
    temperature: float


class Grid(NamedTuple):
    """Nodes k = j·step, or sinh(j·step·scale)/scale if scale > 0, up to `end`."""

    step: float
    scale: float
    end: float
    windowed: bool


@small
def signal_extent(field: Field, loadings: Loadings) -> tuple[float, float, float]:
    """The variance of Σ c v, its largest independent coefficient, and the furthest that it reaches.

    For a bounded law that is the sum of the bounds, or Bernstein's estimate if it is smaller.
    """
    variance = total = largest = 0.0
    for j in range(field.terms):
        c = abs(loadings.c[j])
        pair = abs(loadings.c[j + 1]) if loadings.link[j] else 0.0
        variance += c * (c + 2 * loadings.link[j] * pair)
        total += c
        largest = max(largest, c + pair)
    bound = loadings.law.bound[0] / math.sqrt(field.p)
    bernstein = math.sqrt(2 * ALIASING * variance) + 2 / 3 * ALIASING * bound * largest
    return variance, largest, min(bound * total, bernstein) if bound < math.inf else bound


@inner
def natural_grid(field: Field, loadings: Loadings) -> Grid:
    """A grid on which the sums are exact to round-off. Its step is 2π over the field's reach."""
    variance, largest, furthest = signal_extent(field, loadings)
    end, bias = cutoff(field.variance, field.temperature), abs(field.bias)
    if furthest == math.inf:
        # Φ does not oscillate, so the step can grow with k. The only kink is at h = bias.
        scale = max(math.sqrt(variance + field.variance), field.temperature, bias, largest)
        windowed = bias * end > 144
        end = 144 / bias if windowed else end
        return Grid(2 * math.pi / (52 + 1.3 * bias * end) / scale, scale, end, windowed)
    period = bias + furthest + reach(field.variance, field.temperature)
    return Grid(2 * math.pi / period, 0.0, end, False)


@inner
def fourier_field(field: Field, loadings: Loadings, grid: Grid) -> Moments:
    """Fill in the loadings' averages, and return the moments.

    If the grid is long, widen a window until the averages stop changing. The last change is the
    reported error: of the overlaps, or of χ as it enters the energies and the AT eigenvalue.
    """
    nodes, chi = 256, math.inf
    weight = max(math.sqrt(field.variance), field.temperature)
    if field.temperature > 0:
        weight = max(weight, min(field.variance / field.temperature, 1.0))
    while True:
        whole = grid.scale > 0 or grid.end < 8 * nodes * grid.step
        step = grid.step / 1.1
        part = grid if whole else Grid(step, 0.0, nodes * step, True)
        moments = _sums(field, loadings, part)
        if whole:
            return moments
        error = abs(moments.chi - chi) * weight
        for j in range(field.terms):
            error = max(error, abs(loadings.overlap[j] - loadings.scratch[_EARLIER, j]))
            loadings.scratch[_EARLIER, j] = loadings.overlap[j]
        if abs(moments.chi - chi) < 1e-12 * step or nodes >= MOST_NODES:
            t0, t1, t2, t3, q, quartic, entropy, used, _ = moments
            return Moments(t0, t1, t2, t3, q, quartic, entropy, used, error)
        nodes, chi = 4 * nodes, moments.chi


@inner
def _sums(field: Field, loadings: Loadings, grid: Grid) -> Moments:
    """The trapezoid sums over one grid. t0 to t3 are the means of t and its derivatives."""
    t0 = t1 = t2 = t3 = entropy = 0.0
    clear(field.terms, loadings)
    start_turns(field.terms, field.p, loadings, _TINY * grid.step, grid.step)
    for j in range(100 * MOST_NODES):
        k, weight = _node(grid, j)
        if not k <= grid.end:
            break
        x = 0.5 * math.pi * field.temperature * k
        decay = math.exp(-x)
        gamma, disorder = thermal_weights(x, decay, 1 - decay * decay)
        weight *= gamma * math.exp(-0.5 * field.variance * k * k)
        weight *= product(None, k, field.terms, field.p, loadings, loadings.scratch)
        odd = 0.0
        if field.bias:
            odd = weight * math.sin(k * field.bias)
            t0 += odd / k
            t2 -= odd * k
            weight *= math.cos(k * field.bias)
        t1 += weight
        t3 -= weight * k * k
        entropy += weight * disorder
        _add_node(k, weight, odd, field.terms, loadings)
    return fourier_moments(t0, t1, t2, t3, entropy, field.temperature)


@small
def _node(grid: Grid, j: int) -> tuple[float, float]:
    """The node k_j, and its weight in (2/π) ∫ dk. A tiny k stands for the limit k → 0."""
    k, weight = j * grid.step, 2 / math.pi * grid.step
    if j == 0:
        return _TINY * grid.step, 0.5 * weight
    if grid.scale > 0:
        rise = math.exp(k * grid.scale)
        k, weight = 0.5 * (rise - 1 / rise) / grid.scale, 0.5 * (rise + 1 / rise) * weight
    if grid.windowed:
        weight *= 0.5 * math.erfc(12 * k / grid.end - 6)
    return k, weight


@small
def _add_node(k: float, weight: float, odd: float, count: int, loadings: Loadings) -> None:
    """Add one node's term to each average with a factor v_j or v_j v_i, for i ≤ j."""
    derivatives = loadings.scratch
    for j in range(count):
        term = weight * derivatives[SLOPE, j]
        loadings.overlap[j] -= term / k
        loadings.bend[j] += term * k
        loadings.slant[j] += odd * derivatives[SLOPE, j]
        loadings.response[j, j] -= weight * derivatives[CURVATURE, j]
        independent = j
        if j > 0 and loadings.link[j - 1]:
            independent = j - 1
            loadings.response[j, j - 1] -= weight * derivatives[CROSS, j - 1]
        for i in range(independent):
            loadings.response[j, i] -= term * derivatives[SLOPE, i]


@small
def clear(count: int, loadings: Loadings) -> None:
    """Zero the sums over the first `count` loadings."""
    for j in range(count):
        loadings.overlap[j] = loadings.bend[j] = loadings.slant[j] = 0.0
        for i in range(j + 1):
            loadings.response[j, i] = 0.0
