"""The unit's side of Parseval's sum: how long its Fourier series must be, and their coefficients.

A two-valued unit has them in closed form. Any other is sampled over one period, and transformed.
See `parseval` for what a series holds.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, compiled, index
from phasediag.theory.layer import two_valued
from phasediag.theory.layer.bends import (
    NODES,
    TAIL,
    WEIGHTS,
    blurred_reach,
    panel_end,
    sharp_replicon,
)
from phasediag.theory.layer.parseval import (
    CUBE,
    ENTROPY,
    MEAN,
    N_SERIES,
    PHI,
    REPLICON,
    SQUARE,
    WINDOW_REACH,
)
from phasediag.theory.layer.unit import DECAY, phi, thermal
from phasediag.theory.records import Room

RADIANS = 28.0
"""The most by which a wave's phase may turn across one panel."""
SPREAD, DIFFUSION = 8, 1.7
"""A sample is spread over this many pairs of cells on each side, as exp(−d²/4τ) with this τ.

Both the cut and the aliases of that Gaussian are then below 3e-15.
"""
_GAUSSIAN = np.exp(-(np.arange(-2 * SPREAD, 2 * SPREAD + 2) ** 2) / (4 * DIFFUSION))


@compiled
def whole(room: Room, layer: Record, reach: float) -> tuple[float, float, bool]:
    """The last k and the period of a series that is exact for a signal of some reach.

    A unit that is sampled is cut off at the ends of the period. Unless the noise hides that cut, a
    window must, and the third value says so.
    """
    bends = room.bends
    width = math.inf
    for i in range(layer.n_bends):
        width = min(width, bends[i].width)
    if layer.two_valued:
        period = math.fabs(layer.bias - bends[0].field) + blurred_reach(width, layer.variance)
        return two_valued.last_wave(width, layer.variance), period + reach, False
    by_noise, by_heat = math.sqrt(2.0 * TAIL / layer.variance), 1.2 * DECAY / width
    reach += math.sqrt(2.0 * TAIL * layer.variance)
    if by_noise < by_heat:
        return by_noise, 2.0 * reach, False
    by_heat = max(by_heat, WINDOW_REACH / reach)
    return by_heat, 2.0 * (reach + WINDOW_REACH / by_heat), True


@compiled
def window_margin(layer: Record) -> float:
    """What a window adds to the period, times the k at which it ends. A cut needs it twice."""
    return WINDOW_REACH * (1.0 if layer.two_valued else 2.0)


@compiled
def atoms_per_wave(layer: Record, work: float) -> float:
    """How many Gaussian averages take the time of one wave, which costs the law some `work`.

    The quadrature of a unit that is sampled outweighs that.
    """
    return work / 8 if layer.two_valued else 1 / 20


def fill_waves(room: Room, i: int, step: float, size: int) -> None:
    """The first `size` coefficients of each series, at k = 0, step, 2 step, …

    They are sums over nodes that crowd towards the bends. So the nodes are spread onto an even
    grid, that is transformed, and the spreading is divided out (Dutt and Rokhlin's method).
    """
    grid, waves, pairs = room.samples, room.waves, 2
    while pairs < 2 * size:
        pairs *= 2
    for j in range(pairs):
        for column in range(2 * N_SERIES):
            grid[j, column] = 0.0
    _sample(room, room.layers[i], math.pi / step, size * step, pairs * (size > 0))
    _fft(grid, pairs)
    for n in range(size):  # The even cells were the real parts, and the odd ones the imaginary.
        angle, ahead, behind = math.pi * n / pairs, _reversed(n, pairs), _reversed(-n, pairs)
        turn = complex(-math.sin(angle), -math.cos(angle))
        gain = math.exp(DIFFUSION * angle * angle) / math.sqrt(16.0 * math.pi * DIFFUSION)
        for row in range(N_SERIES):
            one = complex(grid[ahead, row], grid[ahead, N_SERIES + row])
            other = complex(grid[behind, row], -grid[behind, N_SERIES + row])
            waves[n, row] = (one + other + turn * (one - other)) * (gain if n else 0.5 * gain)


@compiled
def complete(room: Room, layer: Record, work: float, out: Record) -> None:
    """Fill in the averages that have no series in the closed form. `work` is E[φ′ Σ c v]."""
    if layer.two_valued:
        work += layer.bias * out.magnetisation + layer.variance * out.chi
        two_valued.complete(room, layer, work, out)
        for j in range(layer.n_terms):
            term = room.terms[j]
            term.q_slope = 2.0 * layer.middle * term.chi - layer.temperature * term.third


@compiled
def _sample(room: Room, layer: Record, reach: float, end: float, pairs: int) -> None:
    """Sample the unit on panels, and spread it onto a grid of so many pairs of cells, if any.

    `reach` is half the period, and `end` is the last k. Each jump that is too sharp for the panels
    gets a node of its own.
    """
    pieces, bends, grid = room.pieces, room.bends, room.samples
    T, T_machine, density = layer.temperature, room.point[0].temperature, pairs / reach
    left, last, size = layer.bias - reach, layer.bias + reach, math.fabs(layer.bias) + reach
    values = grid[-1]
    for i in range(layer.n_bends if pairs else 0):
        for row in range(N_SERIES):
            values[row] = 0.0
        values[REPLICON] = sharp_replicon(bends[i], T, size) / reach
        if left < bends[i].field < last and values[REPLICON] != 0:
            _spread(grid, (bends[i].field - layer.bias) * density, pairs)
    while pairs and left < last:
        right = min(panel_end(room, layer, left, RADIANS / end, size), last)
        for i in range(len(NODES)):
            h, weight = left + (right - left) * NODES[i], (right - left) * WEIGHTS[i] / reach
            unit = thermal(pieces, layer.first_piece, layer.end_piece, h, layer.potential, T)
            values[PHI] = weight * phi(unit, h, T_machine)
            values[MEAN] = weight * unit.mean
            values[SQUARE] = weight * unit.mean * unit.mean
            values[CUBE] = weight * unit.mean * unit.mean * unit.mean
            values[REPLICON] = weight * unit.chi * unit.chi
            values[ENTROPY] = weight * unit.entropy
            _spread(grid, (left - layer.bias + (right - left) * NODES[i]) * density, pairs)
        left = right if right > left else math.inf


@compiled
def _spread(grid: Array, place: float, pairs: int) -> None:
    """Add the values in the grid's last row to the cells around a place, which counts cells.

    The grid is a ring, (pair, column). A row holds each series' even cell, and then its odd one.
    """
    centre = math.floor(0.5 * place + 0.5)
    offset, last = place - 2.0 * centre, index(len(grid) - 1)
    growth = math.exp(offset / (2.0 * DIFFUSION))
    tilt = math.exp(-offset * (offset + 4.0 * SPREAD) / (4.0 * DIFFUSION))
    for j in range(2 * SPREAD + 1):
        at = index((centre - SPREAD + j) & (pairs - 1))
        even, odd = tilt * _GAUSSIAN[2 * j], tilt * growth * _GAUSSIAN[2 * j + 1]
        tilt *= growth * growth
        for row in range(N_SERIES):
            grid[at, row] += even * grid[last, row]
            grid[at, N_SERIES + row] += odd * grid[last, row]


@compiled
def _fft(grid: Array, length: int) -> None:
    """The Fourier transform of each series, in place. Wave n ends in the row `_reversed`(n)."""
    half = length // 2
    while half:
        for j in range(half):
            cos, sin = math.cos(math.pi * j / half), -math.sin(math.pi * j / half)
            for a in range(j, length, 2 * half):
                one, other = index(a), index(a + half)
                for real in range(N_SERIES):
                    imaginary = N_SERIES + real
                    x = grid[one, real] - grid[other, real]
                    y = grid[one, imaginary] - grid[other, imaginary]
                    grid[one, real] += grid[other, real]
                    grid[one, imaginary] += grid[other, imaginary]
                    grid[other, real], grid[other, imaginary] = x * cos - y * sin, x * sin + y * cos
        half //= 2


@compiled
def _reversed(n: int, length: int) -> int:
    """n modulo a power of two, with its bits in the opposite order."""
    flipped, bit = 0, 1
    while bit < length:
        flipped, bit = 2 * flipped + ((n & bit) != 0), 2 * bit
    return flipped
