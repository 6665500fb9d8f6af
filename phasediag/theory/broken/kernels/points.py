"""The average of a smooth function over a layer's signal, as a sum over *points*.

The first points form an even grid, whose weights follow from the characteristic function. A law
that is given by its atoms may reach much too far for that. So the grid serves only the event that
every loading lies in the law's core, and each far atom gets its own points. Two far atoms hardly
ever meet, and beside one, the rest of the signal counts only by its variance. A signal of one term
needs no grid, since all its atoms can count as far.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Complexes
from phasediag.runtime.jit import compiled
from phasediag.theory.broken.kernels.loadings import (
    BOTH,
    characteristic,
    coefficient,
    extent,
    linear_overlaps,
)
from phasediag.theory.broken.kinds import LawTable
from phasediag.theory.broken.machine import Chain

WINDOW, PADDING = 4.0, 30
"""The grid interpolates by a sinc under a Gaussian. These are its width and its reach, in nodes."""
BAND = 0.8
"""The window's transform is 0 beyond this many turns per node."""
MOST_POINTS = 3000
"""A larger grid is needed only where the noise is very weak beside the signal."""

# The columns of a far atom's point: the signal, its probability, the term, and the loading.
PLACE, CHANCE, TERM, LOADING = range(4)


class Points(NamedTuple):
    """Values of the signal. With `size` < 0 there would be too many."""

    size: int  # The nodes of the grid, which is centred on 0.
    spacing: float
    core: float  # The largest |u| that the grid serves.
    far: Array  # (point, column)


@compiled
def choose_points(chain: Chain, law: LawTable, signal: Array, spacing: float) -> Points:
    """Points that serve a function which this spacing resolves."""
    variance, reach = extent(chain, law, signal)
    terms, half = 0, np.ceil(reach / spacing) + PADDING if reach else 0.0
    for c in signal:
        terms += c != 0
    alone = law.code < 0 and terms == 1
    size = 0 if alone else 2 * int(half) + 1 if 2 * half < MOST_POINTS else -1
    core, atoms = -1.0 if alone else law.bound[1], law.atoms if law.code < 0 else law.atoms[:0]
    modes, count = signal.size // 2, 0
    far = np.empty((6 * modes * len(atoms), LOADING + 1))
    for term in range(3 * modes):
        mode, c = term % modes, coefficient(signal, term)
        a, b, rho = signal[mode], signal[modes + mode], abs(chain.rho[mode])
        share = rho if term // modes == BOTH else 1 - rho
        rest = variance - c * c if term // modes != BOTH else variance - a * a - b * b
        rest = 0.0 if alone else math.sqrt(max(rest - 2 * rho * a * b, 0.0))
        for i in range(len(atoms) if c and share else 0):
            for side in range((2 - alone) * (abs(atoms[i, 0]) > core)):
                far[count, PLACE] = c * atoms[i, 0] + (2 * side - 1) * rest
                far[count, CHANCE] = share * atoms[i, 1] / (2 - alone)
                far[count, TERM], far[count, LOADING] = term, atoms[i, 0]
                count += 1
    return Points(size, spacing, core, far[:count])


@compiled
def fields(points: Points, bias: float) -> Array:
    """The bias plus the signal at each point."""
    h = np.empty(points.size + len(points.far))
    for i in range(points.size):
        h[i] = bias + (i - points.size // 2) * points.spacing
    for i in range(len(points.far)):
        h[points.size + i] = bias + points.far[i, PLACE]
    return h


@compiled
def weigh(
    chain: Chain, law: LawTable, signal: Array, points: Points, slopes: Array, overlaps: Array
) -> Array:
    """Each point's weight. `slopes` holds φ′ and φ″, (point, 2), and `overlaps` gets E[v φ′]."""
    weights = np.zeros(len(slopes))
    for i in range(signal.size):
        overlaps[i] = 0.0
    if points.size > 1:
        _weigh_grid(chain, law, signal, points, slopes, weights, overlaps)
    elif points.size:  # The signal is 0, or else Gaussian and a part of the noise.
        weights[0] = 1.0
        linear_overlaps(chain, signal, slopes[0, 1], overlaps)
    for i in range(len(points.far)):
        weights[points.size + i] = points.far[i, CHANCE]
        _add_far(chain, signal, points.far[i], slopes[points.size + i], overlaps)
    return weights


@compiled
def _add_far(chain: Chain, signal: Array, point: Array, slopes: Array, overlaps: Array) -> None:
    """A far loading has its own value. Each other one counts by its covariance with the signal."""
    modes, term = signal.size // 2, int(point[TERM])
    for i in range(signal.size):
        if i == term or term == BOTH * modes + i % modes:
            overlaps[i] += point[CHANCE] * point[LOADING] * slopes[0]
        else:
            rho = 0.0 if i % modes == term % modes else abs(chain.rho[i % modes])
            covariance = signal[i] + rho * signal[(i + modes) % signal.size]
            overlaps[i] += point[CHANCE] * covariance * slopes[1]


@compiled
def _weigh_grid(
    chain: Chain,
    law: LawTable,
    signal: Array,
    points: Points,
    slopes: Array,
    weights: Array,
    overlaps: Array,
) -> None:
    """A node's weight is the mean of its interpolating function, which is a sum over waves."""
    size, middle, count = points.size, points.size // 2, int(BAND * points.size) + 1
    step, logarithmic = 2 * math.pi / (size * points.spacing), np.empty(signal.size, np.complex128)
    waves = _waves(law, signal, points.core, step, count)
    for node in range(count):
        angle = 2 * math.pi * node / size
        window = math.erfc(WINDOW * (angle - math.pi) / math.sqrt(2)) / size * (1 if node else 0.5)
        factor = window * characteristic(waves[node], node * step, chain, law, signal, logarithmic)
        turn, wave = complex(math.cos(angle), -math.sin(angle)), 1 + 0j
        transform = complex(slopes[middle, 0])
        weights[middle] += factor.real
        for i in range(1, middle + 1):
            wave *= turn
            even, odd = factor.real * wave.real, factor.imag * wave.imag
            weights[middle + i] += even - odd
            weights[middle - i] += even + odd
            right, left = slopes[middle + i, 0], slopes[middle - i, 0]
            transform += complex((right + left) * wave.real, (right - left) * wave.imag)
        for i in range(signal.size):
            overlaps[i] += (factor * logarithmic[i] * transform).imag


@compiled
def _waves(law: LawTable, signal: Array, core: float, step: float, count: int) -> Complexes:
    """Σ chance × exp(iau) over the core's atoms, and its derivative by a = kc, (k, term, 2)."""
    terms = 3 * (signal.size // 2) if law.code < 0 else 0
    waves, turning = (
        np.zeros((count, terms, 2), np.complex128),
        np.empty((len(law.atoms), 2), np.complex128),
    )
    for term in range(terms):
        c = coefficient(signal, term)
        for i in range(len(law.atoms)):
            u, chance = law.atoms[i, 0], law.atoms[i, 1]
            turning[i, 0] = chance * (abs(u) <= core)
            turning[i, 1] = complex(math.cos(step * c * u), math.sin(step * c * u))
        for node in range(count if c else 0):
            value = derivative = 0j
            for i in range(len(law.atoms)):
                value, derivative = (
                    value + turning[i, 0],
                    derivative + turning[i, 0] * law.atoms[i, 0],
                )
                turning[i, 0] *= turning[i, 1]
            waves[node, term, 0], waves[node, term, 1] = value, 1j * derivative
    return waves
