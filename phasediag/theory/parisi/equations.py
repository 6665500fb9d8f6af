"""The equations of the levels, in a form that stays regular as their steps shrink.

A layer's unknowns are ln q₀, χ_eq, ln a_eq if it is unbounded, and each step's ln e. The layers
share each step's ln y and its pull μ. With n for a layer's share of the units, and with the
variance and the sag of `step`,

    ln(E₀φ′²/q₀) = 0        E₀φ″ = χ_eq        a_eq = a₀ − Γ_eq
    ln(variance/e) = μ        Σ n d sag = 0

For k steps μ is 0, and the last makes f stationary in y. See `spacing` for μ and for a smooth rise.
No equation is solved by merging two levels or by q₀ = 0, since each is divided by what vanishes
there. Each residual is positive where its own unknown is too small.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, call_routine, compiled, inlined
from phasediag.theory import bond
from phasediag.theory.corner import FLOOR, may_jump
from phasediag.theory.parisi import records as at
from phasediag.theory.parisi import spacing
from phasediag.theory.parisi.records import FIRST_RISE, FOOT_CHI, FOOT_POTENTIAL, FOOT_Q, Levels
from phasediag.theory.records import Room

SOURCE = 1e-13
"""Each layer rises by at least this share of a step's largest rise, so that it has a logarithm."""
SMOOTHING = 1e-5
"""In a smooth rise that share is this, times the layer's own share of the whole rise. It rounds the
corner at which one of two unjoined glasses stops rising."""


@compiled
def gather_steps(room: Room, levels: Levels, i: int) -> float:
    """Give layer i its Δ₀, each step's d, and its potential. Return Σ y d."""
    layer, feet, rises = room.layers[i], levels.feet, levels.rises
    layer.variance, reaction, tilted = layer.bias_std * layer.bias_std, 0.0, 0.0
    for j in range(levels.staircase[0].n_steps):
        rises[i, j].d = 1e-150
    for side in range(2):
        if (b := layer.below if side == bond.FROM_BELOW else layer.above) >= 0:
            other, _, coupling = bond.neighbour(room.bonds[b], side)
            layer.variance += coupling * feet[other].q
            reaction += coupling * feet[other].chi
            for j in range(levels.staircase[0].n_steps):
                rises[i, j].d += coupling * rises[other, j].e
                tilted += coupling * rises[other, j].e * levels.tilts[j].y
    at_foot = feet[i].potential if layer.unbounded else layer.bare_potential - reaction
    layer.reaction, layer.potential = reaction - tilted, at_foot + tilted
    return tilted


@inlined
def evaluate(room: Room, levels: Levels) -> bool:
    """Fill in the system and every layer's averages. False if some layer cannot be solved."""
    point, layers, own, system = room.point[0], room.layers, levels.staircase[0], levels.system
    _lay_out(point, own, len(layers))
    _lift_to_source(levels)
    for row in range(own.value):
        for column in range(own.value + 1):
            system[row, column] = 0.0
    point.error = own.height = own.breadth = 0.0
    for i in range(len(layers)):
        layer, total = layers[i], 0.0
        tilted = gather_steps(room, levels, i)
        bond.gather_terms(room, layer)
        layer.temperature = max(point.temperature, point.floor * (1 if may_jump(layer) else FLOOR))
        call_routine(own.recursion, (room, i))
        if not math.fabs(room.averages[i].phi) < math.inf:
            return False
        for j in range(own.first, own.n_steps):
            total += levels.rises[i, j].d
        jump = own.first * levels.rises[i, 0].d
        height = total / levels.feet[i].width ** 2
        height += layer.unbounded * (tilted - levels.tilts[0].y * jump) / layer.potential
        point.error, own.height = max(point.error, room.averages[i].error), max(own.height, height)
        own.breadth = max(own.breadth, height * min(1.0 + (layer.variance + jump) / total, 1e9))
        _add_foot(room, levels, i, tilted)
        _add_steps(room, levels, i)
        _add_outputs(room, levels, i)
    for i in range(0 if own.jump else len(layers)):
        spacing.hold_foot(room, levels, i)
    for j in range(own.n_steps):
        _divide_tilt(levels, j)
        spacing.hold_step(room, levels, j)
        for column in range((own.value + 1) * own.held):
            system[own.first_tilt + j, column] = -1.0 * (column == own.first_tilt + j)
    return True


@compiled
def _lay_out(point: Record, own: Record, n_layers: int) -> None:
    """Find the places in the system."""
    own.first = own.jump and own.n_steps > 1
    own.stride = FIRST_RISE + own.n_steps
    own.first_tilt = n_layers * own.stride
    own.first_pull, own.size = own.first_tilt + own.n_steps, own.first_tilt + 2 * own.n_steps
    own.last = own.size + point.n_unknowns
    own.value = own.last + at.VALUE


@compiled
def largest_rise(levels: Levels, j: int) -> float:
    """That of any layer in step j."""
    largest = 0.0
    for i in range(len(levels.feet)):
        largest = max(largest, levels.rises[i, j].e)
    return largest


@compiled
def _source(levels: Levels, i: int) -> float:
    """The least share of each step's largest rise that layer i has."""
    own, whole, largest = levels.staircase[0], 0.0, 0.0
    for j in range(own.n_steps):
        whole, largest = whole + levels.rises[i, j].e, largest + largest_rise(levels, j)
    return SOURCE if own.kind == at.FREE else SOURCE + SMOOTHING * whole / largest


@compiled
def _lift_to_source(levels: Levels) -> None:
    """No solution has a rise far below its source, and Newton's steps would climb there slowly."""
    for i in range(len(levels.feet)):
        least, foot = 0.5 * _source(levels, i), levels.feet[i]
        foot.rises = False
        for j in range(levels.staircase[0].n_steps):
            rise, largest = levels.rises[i, j], largest_rise(levels, j)
            rise.e = max(rise.e, least * largest)
            foot.rises = foot.rises or rise.e > 10.0 * SOURCE * largest


@compiled
def _add_foot(room: Room, levels: Levels, i: int, tilted: float) -> None:
    """The equations of a layer's q₀, χ_eq and a_eq."""
    layer, foot, own, system = room.layers[i], levels.feet[i], levels.staircase[0], levels.system
    first, a0 = i * own.stride, layer.bare_potential
    foot.image = max(levels.outputs[at.OF_Q, -1], 0.0) + SOURCE * largest_rise(levels, 0)
    row = system[first + FOOT_Q]
    row[own.value], row[first + FOOT_Q] = math.log(foot.image / foot.q), -1.0
    _add_slopes(room, levels, i, at.OF_Q, 1.0 / foot.image, row)
    row = system[first + FOOT_CHI]
    row[own.value], row[first + FOOT_CHI] = levels.outputs[at.OF_CHI, -1] - foot.chi, -1.0
    _add_slopes(room, levels, i, at.OF_CHI, 1.0, row)
    row = system[first + FOOT_POTENTIAL]
    row[first + FOOT_POTENTIAL] = -foot.potential / a0 if layer.unbounded else -1.0
    if layer.unbounded:
        row[own.value] = 1.0 - (layer.reaction + tilted + foot.potential) / a0
        for side in range(2):
            if (b := layer.below if side == bond.FROM_BELOW else layer.above) >= 0:
                other, _, coupling = bond.neighbour(room.bonds[b], side)
                row[other * own.stride + FOOT_CHI] -= coupling / a0


@compiled
def _add_steps(room: Room, levels: Levels, i: int) -> None:
    """The equations of a layer's rises, and its part in those of the y."""
    own, system, outputs = levels.staircase[0], levels.system, levels.outputs
    first, source = i * own.stride + FIRST_RISE, _source(levels, i)
    for j in range(own.n_steps):
        rise, row, of_variance = levels.rises[i, j], system[first + j], at.OF_STEPS + 2 * j
        variance, sag = max(outputs[of_variance, -1], 0.0), outputs[of_variance + 1, -1]
        image = math.hypot(variance, source * largest_rise(levels, j))
        row[own.value] = math.log(image / rise.e) - levels.tilts[j].pull
        row[first + j] = row[own.first_pull + j] = -1.0
        _add_slopes(room, levels, i, of_variance, variance / image / image, row)
        row, weight = system[own.first_tilt + j], room.layers[i].share * rise.d
        row[own.value], rise.weight = row[own.value] + weight * sag, weight * image
        outputs[of_variance + 1, at.by_variance(own.n_steps, j)] += sag / rise.d  # The weight's.
        _add_slopes(room, levels, i, of_variance + 1, weight, row)


@compiled
def _divide_tilt(levels: Levels, j: int) -> None:
    """Divide the equation of a y by Σ n d × variance, which leaves only the step's shape.

    A shallow step's sag vanishes with its height too, which is no way to solve that equation.
    """
    own, rises, total = levels.staircase[0], levels.rises, 0.0
    row = levels.system[own.first_tilt + j]
    for i in range(len(rises)):
        total += rises[i, j].weight
    for column in range(own.value + 1):
        row[column] *= 1.0 / total
    power = 2.0 + (own.kind != at.SMOOTH and j >= own.first) / (1.0 + own.height)
    for i in range(len(rises)):
        part, place = row[own.value] * rises[i, j].weight / total, i * own.stride + FIRST_RISE + j
        for column in range(own.value):
            row[column] -= part * levels.system[place, column]
        row[place] -= part * power
        row[own.first_pull + j] -= part


@compiled
def _add_outputs(room: Room, levels: Levels, i: int) -> None:
    """A layer's overlaps, and its part in the mean magnetisation and in the units' entropy."""
    layer, own, system = room.layers[i], levels.staircase[0], levels.system
    for t in range(layer.n_overlaps):
        term, output = room.terms[t], at.OF_STEPS + 2 * own.n_steps + t
        row = system[own.size + term.slot + term.side]
        row[own.value] = levels.outputs[output, -1]
        _add_slopes(room, levels, i, output, 1.0, row)
    for row, output in ((at.MEAN_S, at.OF_MAGNETISATION), (at.MEAN_ENTROPY, at.OF_ENTROPY)):
        _add_slopes(room, levels, i, output, layer.share, system[own.last + row])


@compiled
def _add_slopes(room: Room, levels: Levels, i: int, output: int, factor: float, row: Array) -> None:
    """Add a multiple of an output's slopes to a row, by the chain rule through the bonds."""
    layer, own, slopes = room.layers[i], levels.staircase[0], levels.outputs[output]
    rises, tilts, by_a = levels.rises, levels.tilts, factor * slopes[at.BY_POTENTIAL]
    foot = at.by_variance(own.n_steps, -1)
    for side in range(2):
        if (b := layer.below if side == bond.FROM_BELOW else layer.above) >= 0:
            other, _, coupling = bond.neighbour(room.bonds[b], side)
            first = other * own.stride
            row[first + FOOT_Q] += factor * coupling * levels.feet[other].q * slopes[foot]
            row[first + FOOT_CHI] -= 0.0 if layer.unbounded else coupling * by_a
            for j in range(own.n_steps):
                by_d = factor * slopes[at.by_variance(own.n_steps, j)] + tilts[j].y * by_a
                row[first + FIRST_RISE + j] += coupling * rises[other, j].e * by_d
    for j in range(own.n_steps):
        by_y = factor * slopes[at.by_variance(own.n_steps, j) + 1] + rises[i, j].d * by_a
        row[own.first_tilt + j] += tilts[j].y * by_y
    row[i * own.stride + FOOT_POTENTIAL] += levels.feet[i].potential * by_a * layer.unbounded
    for t in range(layer.n_overlaps):
        term = room.terms[t]
        by_overlap = factor * term.c_by_overlap * slopes[foot + 2 + t]
        row[own.size + term.slot + 1 - term.side] += by_overlap
    row[own.last + at.BY_BIAS] += factor * slopes[foot + 1]
    row[own.last + at.BY_HEAT] += factor * layer.temperature * slopes[at.BY_TEMPERATURE]
