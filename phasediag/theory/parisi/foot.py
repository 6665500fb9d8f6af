"""The lowest level, whose field is that of the symmetric theory.

`layer.average` takes its mean, with the tabulated φ₀ in place of the unit's φ. The routines here
stand in for the unit's. As they give it that φ₀, they also note how much each node has counted. Row
0 of `loaded` gets those weights, and row 1 + j the weights of a mean with the factor v of term j.
"""

import math

from phasediag.runtime.jit import Record, call_routine, compiled, index, inlined, reordered
from phasediag.theory.layer import hermite, parseval, series
from phasediag.theory.layer.average import average_layer, merges
from phasediag.theory.layer.bends import NODES, WEIGHTS, panel_end
from phasediag.theory.layer.parseval import N_SERIES, PLAIN, SLOPE
from phasediag.theory.parisi.grid import HALF, fill_cardinals, half_stencil, place, weigh_slope
from phasediag.theory.parisi.records import CHI, FIELD, MEAN, Levels
from phasediag.theory.parisi.step import OF_CHI, OF_MEAN, SHARE, add_on_nodes
from phasediag.theory.records import Room

# The rows of the samples: each one's distance from the bias, its weight, and its t. Then come its
# phase at the present wave and the turn to the next, and a density for each row of `loaded`.
PLACE, MEASURE, T, COS, SIN, TURN_COS, TURN_SIN, DENSITIES = range(8)


@inlined
def weigh_foot(room: Room, levels: Levels, i: int) -> None:
    """Fill in `loaded`, and the layer's overlaps and `pair_chi`."""
    layer, own, grid, loaded = room.layers[i], levels.staircase[0], levels.grids[0], levels.loaded
    for row in range(1 + layer.n_terms):
        for node in range(grid.first, grid.end):
            loaded[row, node] = 0.0
    layer.n_bends = grid.n_bends
    for b in range(grid.n_bends):
        room.bends[b].field, room.bends[b].width = levels.bends[0, b], 2.0 * grid.width / math.pi
    unit = layer.over_gaussian, layer.fill_waves, layer.two_valued, layer.discrete
    layer.over_gaussian, layer.fill_waves = own.over_gaussian, own.fill_waves
    layer.spread_waves, layer.two_valued, layer.discrete = own.spread_waves, False, False
    average_layer(room, i)
    layer.over_gaussian, layer.fill_waves, layer.two_valued, layer.discrete = unit
    layer.spread_waves = 0
    if merges(layer):
        _merge_loadings(room, levels, layer)


@compiled
def _merge_loadings(room: Room, levels: Levels, layer: Record) -> None:
    """By Stein's lemma, E[v u] = E[v h] E u′, and E[v v′ φ″] has a term with E φ⁗."""
    grid, terms, loaded, vectors = levels.grids[0], room.terms, levels.loaded, levels.vectors
    weigh_slope(levels, 0, loaded[0], vectors[0])
    weigh_slope(levels, 0, vectors[0], vectors[1])
    fourth = 0.0
    for node in range(grid.first, grid.end):
        fourth += vectors[1, node] * levels.table[CHI, node]
        for j in range(layer.n_terms):
            loaded[1 + j, node] = terms[j].covariance * vectors[0, node]
    for j in range(layer.n_terms):
        for k in range(j + 1):
            room.pair_chi[j, k] += terms[j].covariance * terms[k].covariance * fourth


def over_gaussian(room: Room, i: int, mean: float, variance: float, place: int) -> None:
    """The means of φ₀′, φ₀″ and φ₀′² over a Gaussian field, which is the whole one or an atom's."""
    point, out = room.point[0], room.averages[place]
    levels, atom = Levels(point.levels), place != i
    points, chosen = levels.points, levels.chosen[0]
    call_routine(levels.staircase[0].choose_points, (levels, 0, mean, variance, 0.0))
    hermite.clear(out)
    out.magnetisation = chosen.slope
    for g in range(chosen.count):
        out.magnetisation += points[SHARE, g] * points[OF_MEAN, g]
        out.chi += points[SHARE, g] * points[OF_CHI, g]
        out.q += points[SHARE, g] * (chosen.slope + points[OF_MEAN, g]) ** 2
    for row in range(1 + room.layers[i].n_terms * atom):
        factor = (point.chance if atom else 1.0) * (room.terms[row - 1].value if row else 1.0)
        add_on_nodes(levels, SHARE, factor, levels.loaded[row, chosen.first :])


@reordered()
def fill_waves(room: Room, i: int, step: float, size: int) -> None:
    """The series of φ₀′. Of the averages, only those that follow from it are wanted."""
    layer, levels, waves = room.layers[i], Levels(room.point[0].levels), room.waves
    samples, reach, count = levels.samples, math.pi / step, 0
    left, last = layer.bias - reach, layer.bias + reach
    while size and left < last and count + len(NODES) <= samples.shape[1]:
        widest = series.RADIANS / (size * step)
        right = min(panel_end(room, layer, left, widest, math.fabs(layer.bias) + reach), last)
        for g in range(len(NODES)):
            samples[PLACE, count] = left - layer.bias + (right - left) * NODES[g]
            samples[MEASURE, count] = (right - left) * WEIGHTS[g] / reach
            count += 1
        left = right if right > left else math.inf
    levels.staircase[0].n_samples = count
    for s in range(count):
        samples[T, s] = place(levels.grids[0], levels.bends[0], layer.bias + samples[PLACE, s])
        samples[DENSITIES, s] = samples[MEASURE, s] * _mean_at(levels, layer.bias, s)
    _reset_phases(levels, step)
    for n in range(size):
        for row in range(N_SERIES):
            waves[n, row] = 0.0
        waves[n, parseval.MEAN] = _transformed(levels) * (1.0 if n else 0.5)
        _turn(levels)
    _reset_phases(levels, step)
    for row in range(1 + layer.n_terms):
        for s in range(count):
            samples[DENSITIES + row, s] = 0.0


@compiled
def _stencil_of(levels: Levels, s: int) -> tuple[int, int]:
    """The middle node and half-width of a sample's stencil. Its cardinals go to the first row."""
    grid, t = levels.grids[0], levels.samples[T, s]
    node = min(max(grid.origin + math.floor(t + 0.5), grid.first), grid.end - 1)
    half = half_stencil(grid, node)
    fill_cardinals(t + (grid.origin - node), half, levels.cardinals[0])
    return node, half


@compiled
def _mean_at(levels: Levels, bias: float, s: int) -> float:
    """φ₀′ at a sample."""
    table, cardinals, (node, half) = levels.table, levels.cardinals, _stencil_of(levels, s)
    centre, slope, chi = table[FIELD, node], table[MEAN, node], table[CHI, node]
    mean = slope + chi * (bias + levels.samples[PLACE, s] - centre)
    for k in range(-half, half + 1):
        rest = table[MEAN, node + k] - slope - chi * (table[FIELD, node + k] - centre)
        mean += cardinals[0, HALF + k] * rest
    return mean


@compiled
def _reset_phases(levels: Levels, step: float) -> None:
    samples = levels.samples
    for s in range(levels.staircase[0].n_samples):
        angle = -step * samples[PLACE, s]
        samples[COS, s], samples[SIN, s] = 1.0, 0.0
        samples[TURN_COS, s], samples[TURN_SIN, s] = math.cos(angle), math.sin(angle)


@compiled
def _turn(levels: Levels) -> None:
    """Take each sample's exp(−iky) on to the next wave."""
    samples = levels.samples
    cos, sin, turn_cos, turn_sin = samples[COS], samples[SIN], samples[TURN_COS], samples[TURN_SIN]
    for s in range(levels.staircase[0].n_samples):
        x, y = cos[s], sin[s]
        cos[s], sin[s] = x * turn_cos[s] - y * turn_sin[s], x * turn_sin[s] + y * turn_cos[s]


@inlined
def _transformed(levels: Levels) -> complex:
    samples, real, imaginary = levels.samples, 0.0, 0.0
    for s in range(levels.staircase[0].n_samples):
        real += samples[DENSITIES, s] * samples[COS, s]
        imaginary += samples[DENSITIES, s] * samples[SIN, s]
    return complex(real, imaginary)


def spread_waves(room: Room, i: int, first: int, size: int, total: int) -> None:
    """Add a block of waves to the densities. After the last of all, hand those to the nodes."""
    levels, rows = Levels(room.point[0].levels), 1 + room.layers[i].n_terms
    samples, count, loaded = levels.samples, levels.staircase[0].n_samples, levels.loaded
    for n in range(size):
        for row in range(rows):
            wave = _spectrum(room, -1, PLAIN, n) * (1.0 if first + n else 0.5)
            wave *= -1j * _spectrum(room, row - 1, SLOPE, n) if row else 1.0 + 0j
            density, cos, sin = samples[DENSITIES + row], samples[COS], samples[SIN]
            for s in range(count):
                density[s] += wave.real * cos[s] - wave.imag * sin[s]
        _turn(levels)
    for s in range(count if first + size == total else 0):
        node, half = _stencil_of(levels, s)
        for row in range(rows):
            weight = samples[MEASURE, s] * samples[DENSITIES + row, s]
            for k in range(-half, half + 1):
                loaded[row, index(node + k)] += weight * levels.cardinals[0, index(HALF + k)]


@compiled
def _spectrum(room: Room, factor: int, row: int, n: int) -> complex:
    """See `layer.laws.multiply_by_characteristic`."""
    if room.point[0].skewed:
        return room.complex_spectra[factor, row, n]
    return room.real_spectra[factor, row, n] + 0j
