"""Guesses of the levels: from a symmetric state, from other levels, and from a state's own x."""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled
from phasediag.theory.parisi.equations import SOURCE, gather_steps
from phasediag.theory.parisi.records import DROP, EXTRA_CHI, RISES, SHRINKING, STRETCH, Levels
from phasediag.theory.parisi.spacing import height, variance_above
from phasediag.theory.records import Room

OPENING = 1.6
"""Past the AT line, a step opens by about this times (Q − q)Q/q times the eigenvalue less 1."""
CAUTIOUS = 0.2
"""A glass of units that can be 0 may collapse if a guess lowers its q by more than this share."""
APART = 1.2
"""A guess puts the y of a rise at least this many times as high as that of the jump below it."""


@compiled
def open_step(room: Room, levels: Levels, excess: float) -> None:
    """One step about the room's symmetric state, whose AT eigenvalue is 1 + excess.

    Near the line it is low, and its rises follow the leading eigenvector of the AT matrix. Far past
    it, the rise of a bounded layer saturates at χ√d, the share of its units that the step can flip.
    """
    layers, averages, feet, rises = room.layers, room.averages, levels.feet, levels.rises
    levels.staircase[0].n_steps, least = 1, 1e-9 * room.point[0].largest_q
    fieldless = room.point[0].even and not (room.point[0].strongest or levels.staircase[0].jump)
    for i in range(len(layers)):
        q, chi = layers[i].q + least, averages[i].chi
        thermal = averages[i].temperature * chi
        near = min(max(OPENING * excess * thermal * (1.0 + thermal / q) / q, 1e-11), 2.0 / 3.0)
        rises[i, 0].e = q * (0.5 if excess >= 1 else 2.0 / 3.0 if fieldless else near)
        feet[i].chi, feet[i].potential = chi, layers[i].potential
    share = CAUTIOUS if layers[0].chi_is_unknown and not fieldless else 0.5
    for _ in range(20):
        for i in range(len(layers)):
            gather_steps(room, levels, i)
            rise, most = rises[i, 0], share * (layers[i].q + least)
            image = averages[i].replicon * rise.d
            flipped = image if layers[i].unbounded else 2.0 * averages[i].chi * math.sqrt(rise.d)
            near = 0.5 * (rise.e + image / (1.0 + excess))
            rise.e = near if excess < 1 else max(min(min(image, flipped), most), 1e-14 * most)
    for i in range(len(layers)):
        q, e = layers[i].q + least, rises[i, 0].e
        feet[i].q = max(q - e * (0.5 + (e / q) ** 2), 0.3 * q)
    _guess_tilt(room, levels, excess < 1)


@compiled
def _guess_tilt(room: Room, levels: Levels, near: bool) -> None:
    """y is about half the inverse of the field's spread, and leaves every layer some potential.

    Near the line it is Σ n d³ E φ‴² / 2 Σ n d³ E φ″³, which is far less in a narrow field.
    """
    layers, tilt, T = room.layers, levels.tilts[0], room.point[0].temperature
    tallest = third = cubic = 0.0
    for b in range(len(room.bonds)):
        tallest = max(tallest, height(levels, room.bonds[b], 0))
    tilt.y, tilt.pull = 0.5 / math.sqrt(tallest + 2.0 * T * T), 0.0
    for i in range(len(layers)):
        layer, tilted, r = layers[i], gather_steps(room, levels, i), room.averages[i].replicon
        if layer.unbounded:
            tilt.y *= min(0.5 * levels.feet[i].potential / tilted, 1.0)
        else:
            tilt.y = min(tilt.y, 2.0 / math.sqrt(levels.rises[i, 0].d))
        weight = layer.share * levels.rises[i, 0].d ** 3
        width = T * (levels.feet[i].potential if layer.unbounded else T)  # Its square.
        field = layer.variance + levels.rises[i, 0].d + layer.bias**2 + layer.signal
        third += 0.0 if layer.linear else weight * r * min(4.0 * field / width, 4.0) / width
        cubic += weight * r * math.sqrt(r)
    if near and third > 0:
        tilt.y = min(tilt.y, 0.5 * third / cubic)


@compiled
def set_jump_aside(levels: Levels) -> None:
    """Leave only the rise, so that it can be guessed like any other. `restore_jump` undoes this."""
    own, rises, tilts = levels.staircase[0], levels.rises, levels.tilts
    own.n_steps, own.jump_y = own.n_steps - 1, tilts[0].y
    for i in range(len(rises)):
        foot = levels.feet[i]
        foot.below_q, foot.below_chi, foot.below_potential = foot.q, foot.chi, foot.potential
        foot.q += rises[i, 0].e
        for j in range(own.n_steps):
            rises[i, j].e = rises[i, j + 1].e
    for j in range(own.n_steps):
        tilts[j].y = tilts[j + 1].y


@compiled
def restore_jump(levels: Levels) -> None:
    """The jump reaches up to the rise's foot, and lies well before it in y."""
    own, rises, tilts = levels.staircase[0], levels.rises, levels.tilts
    for j in range(own.n_steps, 0, -1):
        tilts[j].y, tilts[j].pull = max(tilts[j - 1].y, APART * own.jump_y), 0.0
        for i in range(len(rises)):
            rises[i, j].e = rises[i, j - 1].e
    own.n_steps, own.first, tilts[0].y = own.n_steps + 1, 1, own.jump_y
    for i in range(len(rises)):
        foot = levels.feet[i]
        rises[i, 0].e = max(foot.q - foot.below_q, rises[i, 1].e)
        foot.q, foot.chi, foot.potential = foot.below_q, foot.below_chi, foot.below_potential


@compiled
def merge_steps(levels: Levels) -> None:
    """One step with about the same rises and Σ y e. With no field, q₀ becomes half of its rise."""
    own, rises, tilts, total, moment = levels.staircase[0], levels.rises, levels.tilts, 0.0, 0.0
    for i in range(len(rises)):
        for j in range(own.n_steps):
            total, moment = total + rises[i, j].e, moment + tilts[j].y * rises[i, j].e
            rises[i, 0].e += rises[i, j].e * (j > 0)
        lifted = 0.33 * rises[i, 0].e ** 2 / (rises[i, 0].e + 3.0 * levels.feet[i].q)
        levels.feet[i].q, rises[i, 0].e = levels.feet[i].q + lifted, rises[i, 0].e - lifted
    own.n_steps, tilts[0].y, tilts[0].pull = 1, moment / total, 0.0


@compiled
def refine(room: Room, levels: Levels, count: int) -> None:
    """Cut the rise into `count` steps, at their own spacing.

    Each layer's rise above a level is taken as a power of the variance above it, and so is y, less
    its fall as (v + 2T²)^(−½). With no field, q₀ stays half of the first rise, and y grows as q.
    """
    own, rises, feet, point = levels.staircase[0], levels.rises, levels.feet, room.point[0]
    old, new, before, leading = levels.scratch[0], levels.scratch[1], own.n_steps, 0
    old[0] = 0.0
    for k in range(before):  # The mean heights above each level, from the top down.
        old[k + 1] = old[k]
        for b in range(len(room.bonds)):
            old[k + 1] += height(levels, room.bonds[b], before - 1 - k) / len(room.bonds)
    for i in range(len(feet)):
        leading = i if rises[i, 0].e > rises[leading, 0].e else leading
    whole, ratio = old[before], feet[leading].q / rises[leading, 0].e
    foot, fieldless = ratio * (whole - old[before - 1]), min(0.5 / ratio, 1.0) ** 2
    full = own.full and count > 2
    lowest = 0.5 - 0.5 * variance_above(point, whole, count - 1, count, full) / whole
    sinking = fieldless * max(foot - lowest * (whole + foot) / (1.0 + lowest), 0.0)
    for k in range(count + 1):
        new[k] = variance_above(point, whole + sinking, k, count, full)
    _refine_tilts(room, levels, count, whole + foot, fieldless)
    old[before] = whole + sinking
    for i in range(len(feet)):
        drop = sinking * min(rises[i, 0].e / (whole - old[before - 1]), feet[i].q / foot)
        _refine_rises(levels, i, count, drop)
    own.n_steps = count


@compiled
def _refine_rises(levels: Levels, i: int, count: int, drop: float) -> None:
    """Those of one layer, whose q₀ sinks by `drop`. The scratch holds the old and new heights."""
    old, new, known = levels.scratch[0], levels.scratch[1], levels.scratch[2]
    before, rises, last = levels.staircase[0].n_steps, levels.rises[i], 0.0
    levels.feet[i].q, rises[0].e, known[0] = levels.feet[i].q - drop, rises[0].e + drop, 0.0
    for k in range(before):
        known[k + 1] = known[k] + rises[before - 1 - k].e
    for k in range(count):
        above = _power_law(new[k + 1], old[1:], known[1:], before, 1.0)
        rises[count - 1 - k].e, last = max(above - last, 1e-14 * above), above


@compiled
def _refine_tilts(room: Room, levels: Levels, count: int, bottom: float, power: float) -> None:
    """The y. They grow as some power of the distance from the `bottom`, where q would be 0."""
    point, scratch, tilts = room.point[0], levels.scratch, levels.tilts
    before = levels.staircase[0].n_steps
    old, new, known, middles = scratch[0], scratch[1], scratch[2], scratch[3]
    heat = 2.0 * max(point.temperature, point.floor) ** 2
    for k in range(before):
        middle = 0.5 * (old[k] + old[k + 1])
        middles[k], y = middle + heat, tilts[before - 1 - k].y
        known[k] = y * math.sqrt(middle + heat) / (bottom - middle) ** power
    for k in range(count):
        middle, tilt = 0.5 * (new[k] + new[k + 1]), tilts[count - 1 - k]
        inside = min(max(middle + heat, middles[0]), middles[before - 1])
        y = _power_law(inside, middles, known, before, 0.0) * (bottom - middle) ** power
        tilt.y, tilt.pull = y / math.sqrt(middle + heat), 0.0


@compiled
def _power_law(x: float, known_x: Array, known: Array, count: int, power: float) -> float:
    """Interpolate on logarithmic scales. The nearest power goes on, or else the given one."""
    k = 0
    while k < count - 2 and known_x[k + 1] < x:
        k += 1
    if count > 1 and known_x[k + 1] > known_x[k]:
        power = math.log(known[k + 1] / known[k]) / math.log(known_x[k + 1] / known_x[k])
    return known[k] * (x / known_x[k]) ** power


@compiled
def _packed(value: float) -> float:
    return SHRINKING * math.asinh(value)


@compiled
def _unpacked(entry: float) -> float:
    return math.sinh(entry / SHRINKING)


@compiled
def read_levels(room: Room, levels: Levels) -> None:
    """Take the levels from a state's x, whose table the room holds. Its last steps may be empty."""
    own, x, layers, feet = levels.staircase[0], levels.x, room.layers, levels.feet
    rises = levels.rises
    own.n_steps, most = 0, len(levels.tilts)
    for j in range(own.most_steps):
        total = moment = 0.0
        for i in range(len(layers)):
            rises[i, j].e = max(_unpacked(x[i, RISES + j]), 0.0)
            total, moment = total + rises[i, j].e, moment + _unpacked(x[i, RISES + most + j])
        if not (total > 0 and moment > 0):
            break
        own.n_steps, levels.tilts[j].y, levels.tilts[j].pull = j + 1, moment / total, 0.0
        for i in range(len(layers)):
            rises[i, j].e = max(rises[i, j].e, 1e-13 * total)
    if not own.n_steps:
        return
    for i in range(len(layers)):
        feet[i].q = math.hypot(layers[i].q - _unpacked(x[i, DROP]), SOURCE * rises[i, 0].e)
        feet[i].chi = layers[i].chi + _unpacked(x[i, EXTRA_CHI])
    for i in range(len(layers)):
        stretch = math.expm1(_unpacked(x[i, STRETCH]))
        feet[i].potential = layers[i].potential
        tilted = gather_steps(room, levels, i)
        feet[i].potential = tilted / stretch if stretch > 0 and tilted > 0 else feet[i].potential
        feet[i].potential = feet[i].potential if feet[i].potential > 0 else layers[i].bare_potential


@compiled
def write_levels(room: Room, levels: Levels) -> None:
    """Put the levels into the state's x."""
    own, x = levels.staircase[0], levels.x
    for i in range(len(x)):
        layer, foot, top, tilted = room.layers[i], levels.feet[i], room.averages[i], 0.0
        for column in range(x.shape[1]):
            x[i, column] = 0.0
        for j in range(own.n_steps):
            rise, y = levels.rises[i, j], levels.tilts[j].y
            x[i, RISES + j] = _packed(rise.e)
            x[i, RISES + len(levels.tilts) + j] = _packed(y * rise.e)
            tilted += y * rise.d
        if own.n_steps:
            x[i, DROP], x[i, EXTRA_CHI] = _packed(top.q - foot.q), _packed(layer.extra_chi)
            stretch = math.log1p(tilted / foot.potential) if layer.unbounded else 0.0
            x[i, STRETCH] = _packed(stretch)
