"""The unit's side of Parseval's sum: how long its Fourier series must be, and their coefficients.

A two-valued unit has them in closed form. Any other is sampled over one period, and transformed.
See `parseval` for what a series holds.
"""

import math

from phasediag.runtime.jit import Record, compiled, inlined, reordered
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

BATCH = 16 * len(NODES)
"""This many nodes are transformed together. There is further room for one at each bend."""
RADIANS = 28.0
"""The most by which a wave's phase may turn across one panel."""

# The rows of the samples are the functions of a series, times each node's weight. Then come the
# node's place y, its exp(−iky) at the present k, and the turn from one k to the next.
PLACE, COS, SIN, TURN_COS, TURN_SIN, N_ROWS = range(N_SERIES, N_SERIES + 6)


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


@reordered()
def fill_waves(room: Room, i: int, step: float, size: int) -> None:
    """The first `size` coefficients of each series, at k = 0, step, 2 step, …"""
    layer, waves = room.layers[i], room.waves
    for n in range(size):
        for row in range(N_SERIES):
            waves[n, row] = 0.0
    reach = math.pi / step
    left = layer.bias - reach
    while size and left < layer.bias + reach:
        count, left = _sample(room, layer, left, reach, size * step)
        _transform(room, count, step, size)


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
def _sample(room: Room, layer: Record, left: float, reach: float, end: float) -> tuple[int, float]:
    """Sample the unit on a batch of panels. Return the number of nodes, and where they end.

    They begin at the field `left`. `reach` is half the period, and `end` is the last k. Before the
    first batch, each jump that is too sharp for the panels gets a node of its own.
    """
    pieces, bends, samples = room.pieces, room.bends, room.samples
    T, T_machine, count = layer.temperature, room.point[0].temperature, 0
    size, last = math.fabs(layer.bias) + reach, layer.bias + reach
    for i in range(layer.n_bends if left == layer.bias - reach else 0):
        for row in range(N_SERIES):
            samples[row, count] = 0.0
        samples[REPLICON, count] = sharp_replicon(bends[i], T, size) / reach
        samples[PLACE, count] = bends[i].field - layer.bias
        count += left < bends[i].field < last and samples[REPLICON, count] != 0
    most = count + BATCH
    while left < last and count + len(NODES) <= most:
        right = min(panel_end(room, layer, left, RADIANS / end, size), last)
        for i in range(len(NODES)):
            h, weight = left + (right - left) * NODES[i], (right - left) * WEIGHTS[i] / reach
            unit = thermal(pieces, layer.first_piece, layer.end_piece, h, layer.potential, T)
            samples[PHI, count] = weight * phi(unit, h, T_machine)
            samples[MEAN, count] = weight * unit.mean
            samples[SQUARE, count] = weight * unit.mean * unit.mean
            samples[CUBE, count] = weight * unit.mean * unit.mean * unit.mean
            samples[REPLICON, count] = weight * unit.chi * unit.chi
            samples[ENTROPY, count] = weight * unit.entropy
            samples[PLACE, count] = left - layer.bias + (right - left) * NODES[i]
            count += 1
        left = right if right > left else math.inf
    return count, left


@inlined
def _transform(room: Room, count: int, step: float, size: int) -> None:
    """Add Σ sample × exp(−iky) over some nodes to each series, for k = 0, step, 2 step, …"""
    samples, waves = room.samples, room.waves
    for i in range(count):
        angle = -step * samples[PLACE, i]
        samples[COS, i], samples[SIN, i] = 1.0, 0.0
        samples[TURN_COS, i], samples[TURN_SIN, i] = math.cos(angle), math.sin(angle)
    cos, sin, turn_cos, turn_sin = samples[COS], samples[SIN], samples[TURN_COS], samples[TURN_SIN]
    for n in range(size):
        for row in range(N_SERIES):
            real = imaginary = 0.0
            for i in range(count):
                real += samples[row, i] * cos[i]
                imaginary += samples[row, i] * sin[i]
            waves[n, row] += complex(real, imaginary) * (1.0 if n else 0.5)
        for i in range(count):
            x, y = cos[i], sin[i]
            cos[i], sin[i] = x * turn_cos[i] - y * turn_sin[i], x * turn_sin[i] + y * turn_cos[i]
