"""The equations that the descent solves: those of the overlaps, with the levels eliminated.

Where the AT eigenvalue is below 1, they are the symmetric equations. Past it the levels open, and
each q and χ of the table is that of the top level.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, call_routine, compiled
from phasediag.theory import bond
from phasediag.theory.parisi import ladder, steps
from phasediag.theory.parisi.records import FOOT_CHI, FREE, SMOOTH, SPACED, Levels
from phasediag.theory.parisi.steps import (
    CARRIED,
    CLOSED,
    FAILED,
    NEAR,
    NEARBY,
    OPENED,
    ROUGH,
    SOLVED,
    STEP,
    WEIGHT,
)
from phasediag.theory.policy import is_paramagnet
from phasediag.theory.records import LOWER_OVERLAP, NOISE_CHI, NOISE_Q, UPPER_OVERLAP, Room

UNSTABLE = 1e-13
"""The levels open where the AT eigenvalue exceeds 1 by this."""
IMMATERIAL = 1e-4
"""Noise of this much in q, relative to q or to the square of φ's scale, is let stand."""
SETTLED = 1e-3
"""A symmetric state is not broken until the residual of q and χ is this share of its q."""


def evaluate(room: Room) -> None:
    """Fill in what `symmetric.equations.evaluate` does."""
    point = room.point[0]
    levels, fresh = Levels(point.levels), point.fresh
    own = levels.staircase[0]
    call_routine(own.symmetric, (room,))
    point.inner_residual = 0.0
    excess, outcome = bond.at_eigenvalue(room) - 1.0, CLOSED
    if fresh:
        ladder.read_levels(room, levels)
        own.last_length, own.stalls = math.inf, 0
    carried = own.n_steps > 0
    if is_paramagnet(point) or point.residual == math.inf:
        own.n_steps = 0
    elif carried:
        _follow_overlaps(room, levels)
    elif excess > UNSTABLE and point.largest_q > 0 and not _holds_overlaps(room):
        ladder.open_step(room, levels, excess)
    if own.n_steps:
        outcome = _climb(room, levels, carried)
    if outcome == SOLVED:
        _hand_over(room, levels)
    elif own.jump or (outcome == FAILED and not carried):
        own.n_steps, point.residual = 0, math.inf
    elif own.n_steps:
        _close(room, levels, outcome == CLOSED and (carried or _has_slid(room, levels)))
    _add_to_records(room, levels)
    ladder.write_levels(room, levels)


@compiled
def _holds_overlaps(room: Room) -> bool:
    """Keep the overlaps still until q and χ have settled, since those give the levels' guess."""
    point, unknowns, residual = room.point[0], room.unknowns, 0.0
    for k in range(point.n_unknowns):
        residual = max(residual, math.fabs(unknowns[k].excess) * (unknowns[k].role < LOWER_OVERLAP))
    if residual < SETTLED * point.largest_q + 1e-11 * point.coarseness:
        return False
    point.residual = residual
    for k in range(point.n_unknowns):
        if unknowns[k].role >= LOWER_OVERLAP:
            unknowns[k].image, unknowns[k].excess = unknowns[k].value, 0.0
            for column in range(2 * point.band + 1):
                room.jacobian[k, column] = 0.0
    return True


@compiled
def _climb(room: Room, levels: Levels, carried: bool) -> int:
    """Solve one step, and then twice as many at a time, each at their spacing. Then let them go.

    Spaced steps are only a guess, so they need not converge.
    Levels that were `carried` here are solved as they are. Unless Newton's steps are short
    from the first, it is quicker to merge them into one step, and to climb from there.
    """
    own = levels.staircase[0]
    kind = SMOOTH if own.full else FREE
    tolerance = min(NEAR, 0.3 * room.point[0].faintest)  # A faint mode feels any error.
    own.kind = kind if carried and own.n_steps > 1 + own.jump else FREE
    may_merge = own.n_steps > 1 + own.jump and not own.as_given
    patience = OPENED if not carried else NEARBY if may_merge else CARRIED
    while True:
        last = own.n_steps == own.most_steps and own.kind == kind
        outcome = steps.converge(room, levels, tolerance if last else ROUGH, patience)
        merging = outcome == FAILED and patience == NEARBY
        if not merging and (
            last or outcome == CLOSED or (outcome == FAILED and own.kind != SPACED)
        ):
            return outcome
        if merging:
            patience, own.kind = CARRIED, FREE
        else:
            steps.accept(levels)
            own.kind = SPACED if own.n_steps < own.most_steps else kind
        if merging or own.n_steps < own.most_steps:
            _reshape(room, levels, merging)


@compiled
def _reshape(room: Room, levels: Levels, merging: bool) -> None:
    """Merge the rise into one step, or take it to the next rung. Above a jump, it first opens."""
    own, layers = levels.staircase[0], room.layers
    if own.jump:
        ladder.set_jump_aside(levels)
    count = own.most_steps - own.jump
    if merging:
        ladder.merge_steps(levels)
    elif own.n_steps:
        while (count + 1) // 2 > own.n_steps:
            count = (count + 1) // 2
        ladder.refine(room, levels, count)
    else:
        for i in range(len(layers)):
            layers[i].q = room.averages[i].q
        ladder.open_step(room, levels, bond.at_eigenvalue(room) - 1.0)
    if own.jump:
        ladder.restore_jump(levels)


@compiled
def _follow_overlaps(room: Room, levels: Levels) -> None:
    """Take the levels' own last step, and move them as far as the overlaps have since moved."""
    point, own, step, length = room.point[0], levels.staircase[0], levels.scratch[STEP], 0.0
    if point.steps == 0 or own.size + point.n_unknowns != own.last:
        return
    for row in range(own.size):
        step[row] = levels.factors[row, own.value]
        for k in range(point.n_unknowns):
            change = room.unknowns[k].value - levels.followed[k]
            step[row] += levels.factors[row, own.size + k] * change
        length = max(length, math.fabs(step[row]) * levels.scratch[WEIGHT, row])
    steps.move(levels, min(steps.LONGEST_STEP / length, 1.0))


@compiled
def _set_entry(room: Room, own: Record, value: float) -> None:
    """Put a q or a χ into the table. See `layered.overlaps.compressed`."""
    layer = room.layers[own.layer]
    scale = layer.chi_scale if own.role == NOISE_CHI else layer.q_scale
    room.x[own.layer, own.column] = math.asinh(scale * value) if scale else value


@compiled
def _has_slid(room: Room, levels: Levels) -> bool:
    """Whether newly opened levels have left their glass for another state, before they closed."""
    slid = False
    for i in range(len(levels.feet)):
        slid = slid or levels.feet[i].q < 0.1 * room.layers[i].q - 1e-6
    return slid


@compiled
def _close(room: Room, levels: Levels, merged: bool) -> None:
    """Go on with the symmetric equations, from the q and χ at which the levels have `merged`.

    Levels that were too low to open, or too far off to solve, leave the state as it was.
    """
    point, levels.staircase[0].n_steps = room.point[0], 0
    for k in range(point.n_unknowns if merged else 0):
        own = room.unknowns[k]
        if own.role in (NOISE_Q, NOISE_CHI):
            foot = levels.feet[own.layer]
            _set_entry(room, own, foot.q if own.role == NOISE_Q else foot.chi)
    point.fresh = True
    call_routine(levels.staircase[0].symmetric, (room,))


@compiled
def _hand_over(room: Room, levels: Levels) -> None:
    """Give the descent its F(x) − x and its Jacobian. Its residual includes the levels' own step.

    That counts in proportion to a shallow rise. It does not count once it is too short to matter
    and has twice failed to fall, although the overlaps stood still. A longer one that goes on
    failing to fall ends the descent.
    """
    point, own, factors = room.point[0], levels.staircase[0], levels.factors
    length, effect = steps.step_length(levels, False), min(own.height, steps.relative_rise(levels))
    felt = 1.0 if own.jump else min(own.height, 1.0)
    own.stalls += length > max(0.5 * own.last_length, point.length)
    stalled = own.stalls > 1 and length * effect < IMMATERIAL
    point.residual = point.inner_residual = 0.0 if stalled else length * felt
    point.residual = math.inf if own.stalls > CARRIED and not stalled else point.residual
    own.last_length, point.exhausted = length, False
    for row in range(point.n_unknowns):
        for column in range(2 * point.band + 1):
            room.jacobian[row, column] = 0.0
    for k in range(point.n_unknowns):
        unknown = room.unknowns[k]
        levels.followed[k], unknown.image, unknown.excess = unknown.value, unknown.value, 0.0
        if unknown.role in (NOISE_Q, NOISE_CHI):
            top = room.averages[unknown.layer]
            _set_entry(room, unknown, top.q if unknown.role == NOISE_Q else top.chi)
        elif unknown.role >= LOWER_OVERLAP:
            unknown.image = factors[own.size + k, own.value]
            unknown.excess = (unknown.image - unknown.value) / unknown.stretch
            point.residual = max(point.residual, math.fabs(unknown.excess))
            _add_row(room, k, factors[own.size + k, own.size :])


@compiled
def _add_row(room: Room, slot: int, slopes: Array) -> None:
    """Add an overlap's equation to the Jacobian, which takes (m − m̄)/2 and (m + m̄)/2."""
    point, unknowns = room.point[0], room.unknowns
    first = slot - (unknowns[slot].role == UPPER_OVERLAP)
    for row in range(first, first + 2):
        share, line = 0.5 if row >= slot else -0.5, room.jacobian[row]
        for k in range(point.n_unknowns):
            if unknowns[k].role == LOWER_OVERLAP:
                line[point.band - row + k] += share * (slopes[k] - slopes[k + 1])
                line[point.band - row + k + 1] += share * (slopes[k] + slopes[k + 1])


@compiled
def _add_to_records(room: Room, levels: Levels) -> None:
    """Give `bond` each layer's top q and its χ_eq − χ, and each bond's Σ y × the rise of q q̃."""
    own, layers, feet, rises = levels.staircase[0], room.layers, levels.feet, levels.rises
    for b in range(len(room.bonds)):
        joint = room.bonds[b]
        low, up, joint.breaking = feet[joint.lower].q, feet[joint.upper].q, 0.0
        for j in range(own.n_steps):
            of_low, of_up = rises[joint.lower, j].e, rises[joint.upper, j].e
            joint.breaking += levels.tilts[j].y * (of_low * (up + of_up) + low * of_up)
            low, up = low + of_low, up + of_up
        if own.n_steps:
            layers[joint.lower].q, layers[joint.upper].q = low, up
    own.at_eigenvalue = 0.0
    for j in range(own.n_steps):
        for i in range(len(layers)):
            layers[i].slope = max(rises[i, j].replicon, 0.0)
        own.at_eigenvalue = max(own.at_eigenvalue, bond.noise_eigenvalue(room))
    for i in range(len(layers)):
        chi = feet[i].chi + levels.factors[i * own.stride + FOOT_CHI, own.value]
        layers[i].extra_chi = chi - room.averages[i].chi if own.n_steps else 0.0
