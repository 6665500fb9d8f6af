"""Parisi's recursion for one layer: φ goes down the levels, and the field's weights come back up.

The slopes of both by every input go along with them, so the outputs come with their Jacobian. A
change δφ goes down as ⟨δφ⟩, and reweights a step by y(δφ − ⟨δφ⟩). A longer step gains a sliver at
its lower end, where φ is smooth.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, call_routine, compiled, index, inlined
from phasediag.theory import bond
from phasediag.theory.layer.average import merges
from phasediag.theory.layer.unit import phi, thermal
from phasediag.theory.parisi import records as at
from phasediag.theory.parisi.foot import weigh_foot
from phasediag.theory.parisi.grid import STENCIL, is_symmetric, lay_nodes, weigh_slope
from phasediag.theory.parisi.records import CHI, FIELD, MEAN, PHI, WEIGHT, Levels, by_variance
from phasediag.theory.parisi.step import OF_KINDS, add_on_nodes, step_down
from phasediag.theory.records import Room

REACH = 7.5
"""How far the grids extend, in standard deviations of the field."""
TAIL = 32.0
"""A weight that has fallen by exp(−TAIL) is dropped."""
LARGEST_LOADING = 20.0
"""The grids reach this far for a law that has no bound."""
WIDENING = 4.0
"""A step adds this times its variance to the square of the width of φ's bends."""
NARROW = 0.03
"""Below this variance, over that square, the sag's slopes come from Hermite's rule."""


def solve_layer(room: Room, i: int) -> None:
    """Fill in the outputs and the averages of layer i. Its φ is NaN if there is no room for it."""
    levels, layer, out = Levels(room.point[0].levels), room.layers[i], room.averages[i]
    n_steps, outputs = levels.staircase[0].n_steps, levels.outputs
    out.phi = math.nan
    if not _lay_grids(room, levels, i):
        return
    _fill_top(room, levels, layer)
    levels.staircase[0].n_transitions = 0
    for j in range(n_steps - 1, -1, -1):
        if not _go_down(levels, j, levels.rises[i, j].d, layer.mirrored):
            return
    n_inputs = by_variance(n_steps, -1) + 2 + layer.n_overlaps
    for row in range(at.OF_STEPS + 2 * n_steps + layer.n_overlaps):
        for column in range(n_inputs):
            outputs[row, column] = 0.0
    weigh_foot(room, levels, i)
    bond.add_retrieved(room, layer, out)
    _average_foot(room, levels, layer, out)
    for j in range(n_steps):
        _go_up(levels, j, levels.rises[i, j], n_inputs)
    _average_top(room, levels, layer, levels.feet[i], out)


@compiled
def _plan_grids(room: Room, levels: Levels, i: int, further: float) -> float:
    """Give each level its bends, width and pitch. Return the bends' largest distance from 0.

    The steps above a level move its bends as if its potential were a − Σ y d. They widen them too,
    but not beyond the zeros of cosh(y h × half the jump). The tilt exp(yφ) stretches the field of
    an unbounded unit. Where it gives the weight two peaks, the grid must resolve both.
    """
    layer, own, rises = room.layers[i], levels.staircase[0], levels.rises[i]
    top, width, furthest = layer.potential, math.inf, 0.0
    pitch = own.pitch / math.sqrt(further)
    for j in range(own.n_steps, -1, -1):
        grid, (least, jump, far) = levels.grids[j], _list_bends(room, levels, i, j, width)
        grid.width = width = width if j < own.n_steps else least
        d, y = (rises[j - 1].d, levels.tilts[j - 1].y) if j else (0.0, 0.0)
        grid.pitch, grid.tail = min(pitch, 0.6 / (y * math.sqrt(d) * jump)), TAIL * further
        grid.core = 0.5 * min(math.sqrt(d), 1.0 / (y * jump))
        grid.stretch = layer.potential / (layer.potential - y * d) if layer.unbounded else 1.0
        wider = min(math.sqrt(width * width + WIDENING * d * grid.stretch), math.pi / (y * jump))
        width, layer.potential = max(width, wider) / grid.stretch, layer.potential - y * d
        furthest = max(furthest, far)
    layer.potential, levels.feet[i].width = top, levels.grids[own.n_steps].width
    return furthest


@inlined
def _lay_grids(room: Room, levels: Levels, i: int) -> bool:
    """Lay each level's nodes as far as its field reaches. False if there is no room for them.

    The rare active units of a layer with little potential left count from `further` out in the
    tails. A unit with no bend gets a grid that is all but even.
    """
    layer, grids = room.layers[i], levels.grids
    left = levels.feet[i].potential / layer.bare_potential if layer.unbounded else 1.0
    further, reach = 1.0 - min(math.log(left), 0.0) / 12.0, math.fabs(layer.bias)
    bound = room.laws[layer.law].bound
    loading = (bound if bound < math.inf else LARGEST_LOADING) / math.sqrt(layer.sparsity)
    for t in range(0 if layer.normal else layer.n_terms):
        reach += math.fabs(room.terms[t].c) * loading
    furthest, variance = _plan_grids(room, levels, i, further), layer.variance + layer.signal
    reach, largest = max(reach, furthest), 0.0 if layer.unbounded else math.sqrt(layer.q_bound)
    for j in range(levels.staircase[0].n_steps + 1):
        grid, d = grids[j], levels.rises[i, j - 1].d if j else 0.0
        reach = reach * grid.stretch + levels.tilts[j - 1].y * d * largest
        variance = grid.stretch * (grid.stretch * variance + d)
        radius = reach + REACH * math.sqrt(variance * further) + 1e-100
        grid.first = grids[j - 1].end if j else STENCIL
        grid.width = min(grid.width, 1e3 * radius) if grid.width < math.inf else 5.0 * radius
        if not lay_nodes(levels, j, radius):
            return False
    return True


@compiled
def _list_bends(
    room: Room, levels: Levels, i: int, level: int, width: float
) -> tuple[float, float, float]:
    """List the distinct bends at the layer's present potential, or the field 0 if it has none.

    Returns the least of their widths, the sum of their jumps, and their largest distance from 0.
    """
    layer, grid, fields = room.layers[i], levels.grids[level], levels.bends[level]
    call_routine(layer.find_bends, (room, i))
    least, jump, furthest, grid.n_bends, fields[0] = math.inf, 0.0, 0.0, 0, 0.0
    for b in range(layer.n_bends):
        bend, new = room.bends[b], True
        least, jump = min(least, 0.5 * math.pi * bend.width), jump + bend.jump
        for other in range(grid.n_bends):
            near = 0.01 * (width if width < math.inf else least)
            new = new and math.fabs(fields[other] - bend.field) > near
        fields[grid.n_bends], furthest = bend.field, max(furthest, math.fabs(bend.field))
        grid.n_bends += new
    grid.n_bends = max(grid.n_bends, 1)
    return least, jump, furthest


@compiled
def _fill_top(room: Room, levels: Levels, layer: Record) -> None:
    """The unit's own φ. Its slopes by a and T are −⟨s²⟩/2 and the entropy."""
    grid, table, slopes = levels.grids[levels.staircase[0].n_steps], levels.table, levels.phi_slopes
    first, end, T = layer.first_piece, layer.end_piece, layer.temperature
    for node in range(grid.first, grid.end):
        unit = thermal(room.pieces, first, end, table[FIELD, node], layer.potential, T)
        table[PHI, node] = phi(unit, table[FIELD, node], T)
        table[MEAN, node], table[CHI, node], table[at.THIRD, node] = unit.mean, unit.chi, unit.third
        table[at.ENTROPY, node] = slopes[node, at.BY_TEMPERATURE] = unit.entropy
        slopes[node, at.BY_POTENTIAL] = -0.5 * (unit.mean * unit.mean + T * unit.chi)


@compiled
def _go_down(levels: Levels, j: int, d: float, even: bool) -> bool:
    """Take step j, and keep its transitions. False if there is no room for them.

    If φ is `even`, only the negative fields need be solved.
    """
    grid, table, bands = levels.grids[j], levels.table, levels.bands
    transitions, chosen = levels.transitions, levels.chosen[0]
    slopes, y = levels.phi_slopes, levels.tilts[j].y
    own, used = by_variance(levels.staircase[0].n_steps, j), levels.staircase[0].n_transitions
    even = even and is_symmetric(levels, j) and is_symmetric(levels, j + 1)
    for node in range(grid.first, grid.origin + 1 if even else grid.end):
        call_routine(levels.staircase[0].choose_points, (levels, j + 1, table[FIELD, node], d, y))
        first, count = chosen.first, chosen.n_nodes
        if 2 * (used + count + 1) - levels.staircase[0].n_transitions > transitions.shape[1]:
            return False
        step_down(levels, j + 1, node, d, y)
        for kind in range(at.N_KINDS):
            row = transitions[kind, used : used + count + 1]
            for k in range(count + 1):
                row[k] = 0.0
            add_on_nodes(levels, OF_KINDS + kind, 1.0, row)
        bands[node, 0], bands[node, 1], bands[node, 2] = first, count, used
        target = slopes[node]
        for column in range(own):
            target[column] = 0.0
        for k in range(count):
            _add(transitions[at.AVERAGE, used + k], slopes[first + k], own, target)
        target[own] = 0.5 * (table[CHI, node] + y * table[MEAN, node] ** 2)
        target[own + 1], used = table[at.PHI_BY_Y, node], used + count
    levels.staircase[0].n_transitions = used
    for node in range(grid.origin + 1, grid.end if even else 0):
        _mirror(levels, j, node, own + 2)
    return True


@compiled
def _mirror(levels: Levels, j: int, node: int, n_inputs: int) -> None:
    """Give a node what its image at −h has. φ′ changes sign, and the transitions are reversed."""
    own, table, bands, transitions = (
        levels.staircase[0],
        levels.table,
        levels.bands,
        levels.transitions,
    )
    image, used = 2 * levels.grids[j].origin - node, own.n_transitions
    count, last = bands[image, 1], bands[image, 2] + bands[image, 1] - 1
    bands[node, 0] = 2 * levels.grids[j + 1].origin - (bands[image, 0] + count - 1)
    bands[node, 1], bands[node, 2], own.n_transitions = count, used, used + count
    for row in range(PHI, at.N_ROWS):
        table[row, node] = -table[row, image] if row == MEAN else table[row, image]
    for column in range(n_inputs):
        levels.phi_slopes[node, column] = levels.phi_slopes[image, column]
    for kind in range(at.N_KINDS):
        weights, sign = transitions[kind], -1.0 if kind == at.WITH_MEAN else 1.0
        for k in range(count):
            weights[index(used + k)] = sign * weights[index(last - k)]


@compiled
def _add(factor: float, source: Array, count: int, target: Array) -> None:
    for column in range(count):
        target[column] += factor * source[column]


@compiled
def _add_slopes(
    levels: Levels, level: int, weights: Array, of_phi: bool, n_inputs: int, out: Array
) -> None:
    """Add Σ weight × δφ or Σ weight × δ(the nodes' own weights) over a level to some slopes."""
    grid, slopes = levels.grids[level], levels.phi_slopes if of_phi else levels.weight_slopes
    count = by_variance(levels.staircase[0].n_steps, level) + 2 if of_phi else n_inputs
    for node in range(grid.first, grid.end):
        _add(weights[node], slopes[node], count, out)


@compiled
def _add_mean(
    levels: Levels, level: int, row: int, power: int, factor: float, n_inputs: int, out: Array
) -> float:
    """The mean of φ′ or φ″ to the power 1 or 2, over a level. A multiple of its slopes is added."""
    grid, table, vectors, mean = levels.grids[level], levels.table, levels.vectors, 0.0
    for node in range(grid.first, grid.end):
        lower = table[row, node] if power == 2 else 1.0
        mean += table[WEIGHT, node] * lower * table[row, node]
        vectors[2, node] = factor * lower * table[row, node]
        vectors[0, node] = factor * power * lower * table[WEIGHT, node]
    if factor:
        _add_slopes(levels, level, vectors[2], False, n_inputs, out)
        weigh_slope(levels, level, vectors[0], vectors[1])
        if row == CHI:
            weigh_slope(levels, level, vectors[1], vectors[0])
        _add_slopes(levels, level, vectors[1 if row == MEAN else 0], True, n_inputs, out)
    return mean


@compiled
def _average_foot(room: Room, levels: Levels, layer: Record, out: Record) -> None:
    """The outputs of the lowest level. Its weights follow Δ₀, the bias and each c alone."""
    grid, table, loaded, vectors = levels.grids[0], levels.table, levels.loaded, levels.vectors
    n_steps, outputs, slopes = levels.staircase[0].n_steps, levels.outputs, levels.weight_slopes
    own = by_variance(n_steps, -1)
    n_inputs, first_overlap = own + 2 + layer.n_overlaps, at.OF_STEPS + 2 * n_steps
    for node in range(grid.first, grid.end):
        table[WEIGHT, node] = loaded[0, node]
        out.phi += loaded[0, node] * table[PHI, node]
        for column in range(n_inputs):
            slopes[node, column] = 0.0
    for t in range(-1, layer.n_terms):
        weigh_slope(levels, 0, loaded[1 + t], vectors[0])
        weigh_slope(levels, 0, vectors[0], vectors[1])
        for node in range(grid.first, grid.end):
            slopes[node, own + 2 + t] = vectors[0, node]
            if t < 0:
                slopes[node, own] = 0.5 * vectors[1, node]
            else:
                outputs[first_overlap + t, own] += 0.5 * vectors[0, node] * table[CHI, node]
                outputs[first_overlap + t, own + 1] += loaded[1 + t, node] * table[CHI, node]
        if t >= 0:
            _add_slopes(levels, 0, vectors[0], True, n_inputs, outputs[first_overlap + t])
    for t in range(layer.n_overlaps):
        outputs[first_overlap + t, -1] = room.terms[t].overlap
        for other in range(layer.n_overlaps):
            by_c = room.pair_chi[max(t, other), min(t, other)]
            outputs[first_overlap + t, own + 2 + other] = by_c
    for output in (at.OF_Q, at.OF_CHI, at.OF_MAGNETISATION):
        row, power = CHI if output == at.OF_CHI else MEAN, 2 if output == at.OF_Q else 1
        outputs[output, -1] = _add_mean(levels, 0, row, power, 1.0, n_inputs, outputs[output])
    if not layer.normal:  # The overlaps come from φ′, and must set in at a growth of 1.
        outputs[at.OF_CHI, -1] = 0.0
        for node in range(grid.first, grid.end):
            outputs[at.OF_CHI, -1] += slopes[node, own + 1] * table[MEAN, node]
    if merges(layer):  # These keep more digits where q₀ is tiny.
        for node in range(grid.first, grid.end):
            vectors[0, node] = loaded[0, node] * table[MEAN, node]
        weigh_slope(levels, 0, vectors[0], vectors[1])
        outputs[at.OF_Q, -1], outputs[at.OF_Q, own] = out.q, 0.0
        for node in range(grid.first, grid.end):
            chi = table[CHI, node]  # The slope by Δ₀ is E[φ″² + φ′φ‴].
            outputs[at.OF_Q, own] += chi * (loaded[0, node] * chi + vectors[1, node])


@compiled
def _go_up(levels: Levels, j: int, rise: Record, n_inputs: int) -> None:
    """Give step j its rise and its sag, and carry the weights to the level above it."""
    grid, table, vectors = levels.grids[j], levels.table, levels.vectors
    d, y, own = rise.d, levels.tilts[j].y, by_variance(levels.staircase[0].n_steps, j)
    of_rise, of_sag = levels.outputs[at.OF_STEPS + 2 * j], levels.outputs[at.OF_STEPS + 2 * j + 1]
    variance = sag = rise.cubic = height = 0.0
    for node in range(grid.first, grid.end):
        weight = table[WEIGHT, node]
        variance = variance + weight * table[at.VARIANCE, node]
        sag = sag + weight * table[at.SAG, node]
        rise.cubic += weight * table[CHI, node] ** 3
        height = max(height, y * d * table[CHI, node])
    narrow = height + d / levels.grids[j + 1].width ** 2 < NARROW
    rise.replicon = _add_mean(levels, j, CHI, 2, -d / 12.0 * narrow, n_inputs, of_sag)
    _add_slivers(levels, j, d, y, own)
    _add_slopes(levels, j, table[at.VARIANCE], False, n_inputs, of_rise)
    _carry_weights(levels, j)
    weigh_slope(levels, j + 1, vectors[3 + at.WITH_MEAN], vectors[0])
    above = levels.grids[j + 1]
    for node in range(above.first, above.end):
        vectors[0, node] += vectors[3 + at.WITH_SQUARE, node]
        vectors[1, node] = 0.5 * vectors[0, node] - 2.0 * vectors[3 + at.WITH_PHI, node] / d
    _add_slopes(levels, j + 1, vectors[0], True, n_inputs, of_rise)
    of_rise[own] += rise.replicon
    for node in range(grid.first, grid.end):
        of_rise[own + 1] += table[WEIGHT, node] * table[at.VARIANCE_BY_Y, node]
        of_sag[own + 1] += 0.0 if narrow else table[WEIGHT, node] * table[at.SAG_BY_Y, node]
    if not narrow:
        _add_slopes(levels, j, table[at.SAG], False, n_inputs, of_sag)
        _add_slopes(levels, j + 1, vectors[1], True, n_inputs, of_sag)
        of_sag[own] += (0.5 * variance - sag) / d - 0.5 * rise.replicon
    _carry_slopes(levels, j, y, own, n_inputs)
    if narrow:
        _add_mean(levels, j + 1, CHI, 2, d / 12.0, n_inputs, of_sag)
        of_sag[own] += sag / d
    of_rise[-1], of_sag[-1] = variance, sag


@compiled
def _add_slivers(levels: Levels, j: int, d: float, y: float, own: int) -> None:
    """How a step's own d and y change the weights that enter it, by diffusion and by drift."""
    grid, table, vectors = levels.grids[j], levels.table, levels.vectors
    slopes = levels.weight_slopes
    for node in range(grid.first, grid.end):
        vectors[0, node] = table[WEIGHT, node] * table[MEAN, node]
    weigh_slope(levels, j, vectors[0], vectors[2])
    weigh_slope(levels, j, table[WEIGHT], vectors[0])
    weigh_slope(levels, j, vectors[0], vectors[1])
    for node in range(grid.first, grid.end):
        slopes[node, own] += 0.5 * vectors[1, node] + y * vectors[2, node]
        slopes[node, own + 1] += d * vectors[2, node]


@compiled
def _carry_weights(levels: Levels, j: int) -> None:
    """Sum each kind of transition over the weights of level j, into the last rows of `vectors`."""
    grid, above, table, bands = levels.grids[j], levels.grids[j + 1], levels.table, levels.bands
    for kind in range(at.N_KINDS):
        carried, transitions = levels.vectors[3 + kind], levels.transitions[kind]
        for node in range(above.first, above.end):
            carried[node] = 0.0
        for node in range(grid.first, grid.end):
            first, count, place = bands[node, 0], bands[node, 1], bands[node, 2]
            _add(table[WEIGHT, node], transitions[place:], count, carried[first:])
    for node in range(above.first, above.end):
        table[WEIGHT, node] = levels.vectors[3 + at.AVERAGE, node]


@compiled
def _carry_slopes(levels: Levels, j: int, y: float, own: int, n_inputs: int) -> None:
    """The slopes of the weights of the level above step j."""
    grid, above, table, bands = levels.grids[j], levels.grids[j + 1], levels.table, levels.bands
    slopes, of_phi, transitions = levels.weight_slopes, levels.phi_slopes, levels.transitions
    for node in range(above.first, above.end):
        for column in range(n_inputs):
            slopes[node, column] = 0.0
        _add(y * table[WEIGHT, node], of_phi[node], own, slopes[node])
        slopes[node, own + 1] = levels.vectors[3 + at.WITH_PHI, node]
    for node in range(grid.first, grid.end):
        _add(-y * table[WEIGHT, node], of_phi[node], own, slopes[node])
        for k in range(bands[node, 1]):
            weight = transitions[at.AVERAGE, index(bands[node, 2] + k)]
            _add(weight, slopes[node], n_inputs, slopes[index(bands[node, 0] + k)])


@compiled
def _average_top(room: Room, levels: Levels, layer: Record, foot: Record, out: Record) -> None:
    """The averages within one pure state, and the entropy's slopes if those are wanted."""
    own, table, of_entropy = levels.staircase[0], levels.table, levels.outputs[at.OF_ENTROPY]
    grid, T = levels.grids[own.n_steps], layer.temperature
    out.q = out.chi = out.replicon = out.entropy = foot.third = foot.cubic = 0.0
    for node in range(grid.first, grid.end):
        weight, chi = table[WEIGHT, node], table[CHI, node]
        out.q, out.chi = out.q + weight * table[MEAN, node] ** 2, out.chi + weight * chi
        out.replicon, foot.cubic = out.replicon + weight * chi * chi, foot.cubic + weight * chi**3
        foot.third += weight * table[at.THIRD, node] ** 2
        out.entropy += weight * table[at.ENTROPY, node]
        if own.responding:
            _add_entropy_slopes(room, layer, table[FIELD, node], weight, of_entropy)
    n_inputs = by_variance(own.n_steps, -1) + 2 + layer.n_overlaps
    _add_slopes(levels, own.n_steps, table[at.ENTROPY], False, n_inputs, of_entropy)
    if (
        layer.unbounded
    ):  # The weights at a grid's ends are too crude for its φ′², which grows there.
        out.q = levels.outputs[at.OF_Q, -1]
        for j in range(own.n_steps):
            out.q += levels.outputs[at.OF_STEPS + 2 * j, -1]
    out.q, out.chi, out.replicon = max(out.q, 0.0), max(out.chi, 0.0), max(out.replicon, 0.0)
    out.temperature = T
    out.magnetisation, out.hermite = levels.outputs[at.OF_MAGNETISATION, -1], False
    out.phi -= (T - room.point[0].temperature) * out.entropy


@compiled
def _add_entropy_slopes(room: Room, layer: Record, h: float, weight: float, out: Array) -> None:
    """Add a multiple of the slopes of one unit's entropy by a and by T, which are differences."""
    first, end, a, T = layer.first_piece, layer.end_piece, layer.potential, layer.temperature
    for sign in (-1.0, 1.0):
        of_a, of_T = sign * 1e-5 * (a if layer.unbounded else T), sign * 1e-5 * T
        for by in (at.BY_POTENTIAL, at.BY_TEMPERATURE):
            moved = (a + of_a, T) if by == at.BY_POTENTIAL else (a, T + of_T)
            entropy = thermal(room.pieces, first, end, h, moved[0], moved[1]).entropy
            out[by] += 0.5 * weight * entropy / (of_a if by == at.BY_POTENTIAL else of_T)
