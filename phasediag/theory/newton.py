"""Newton's step for x = F(x), with a shift.

Each step solves ((1 + shift) − J) δ = F(x) − x. A large shift makes this damped iteration, and a
vanishing one Newton's method. The shift is the least that keeps the step within a trust radius and,
on a descent, the matrix stable. A descent thus follows the flow dx/dt = F(x) − x into the basin of
a stable state, and does not slow down near a continuous transition.
"""

import math

from phasediag.runtime.jit import Record, call_routine, compiled, inlined
from phasediag.theory.linear import factor, q_and_chi_are_stable, solve
from phasediag.theory.policy import RESTORE, SEED_MODES, is_paramagnet
from phasediag.theory.records import HOLD, NEAREST, NOISE_Q, STABLE, Room

MOST_STEPS = 600
LONGEST_STEP = 0.3
"""The largest trust radius, in the units of x."""
PATIENCE = 60
"""After each so many steps the largest radius shrinks, in case the steps run in a cycle."""


@inlined
def converge(room: Room) -> None:
    """Move x by Newton's steps, and leave the theory's equations evaluated where they end."""
    point = room.point[0]
    point.steps, point.radius, point.shift, point.length = 0, LONGEST_STEP, 0.0, math.inf
    going, before = True, 0.0
    while going:
        call_routine(point.equations, (room,))
        stuck = point.residual == math.inf or (point.exhausted and is_paramagnet(point))
        point.faded = point.converged = not stuck and _is_fading(point, before)
        before = point.faintest
        going = not (stuck or point.faded) and point.steps < MOST_STEPS and _step(room)


@compiled
def _is_fading(point: Record, before: float) -> bool:
    """Whether the faintest group seems to vanish. Where steps are dear, that is not waited for."""
    untried = point.goal == STABLE and point.action != RESTORE and point.action != SEED_MODES
    return untried and point.steps > 1 and point.faintest < min(point.fading, 0.75 * before)


@inlined
def _step(room: Room) -> bool:
    """Take a step from where the equations were evaluated. False if x has converged, or cannot."""
    point = room.point[0]
    if point.goal == HOLD:
        _apply_force(room)
    last, last_shift, length = point.length, point.shift, _shifted_step(room)
    if point.goal == HOLD:
        change, length = _constrain(room)
        point.force += change
    # Beside a line, round-off keeps the steps from shrinking. So does a state that is sliding off.
    residual = point.residual / point.coarseness
    sliding = point.goal > NEAREST and not point.stable and point.shift > point.slack
    stalled = residual < (1e-13 * (not sliding) if point.steps < 80 else 1e-10)
    freed = point.steps < 80 and point.shift < 0.5 * last_shift  # That lengthens a step too.
    stalled = stalled and length > 0.9 * last and not freed
    point.converged = (length < 1e-12 * point.coarseness and residual < 1e-11) or stalled
    if point.converged and (point.goal == HOLD or not point.stable):
        # A marginal state counts as stable, and the slope of a force must not feel the shift.
        # Round-off in a pivot of m − m̄ can make the count of unstable directions negative.
        shift = 0.0 if point.goal == HOLD else _least_shift(point) + point.slack
        point.stable = factor(room, shift) <= 0 and q_and_chi_are_stable(room, shift)
        if point.goal == HOLD:
            _constrain(room)
    if point.converged or not length < 10:
        return False
    if point.restrain:
        call_routine(point.restrain, (room,))
    turns_back = _advance(room) < -0.3 * length * last
    if turns_back and length > 0.5 * last:  # It oscillates, and hardly converges.
        point.radius = 0.5 * min(length, last)
    else:
        point.radius = min(1.5 * point.radius, LONGEST_STEP / (1 + point.steps // PATIENCE))
    point.steps, point.length = point.steps + 1, length
    return True


@inlined
def _shifted_step(room: Room) -> float:
    """Give each unknown its step, and note whether J is stable. Return the step's length."""
    point, unknowns = room.point[0], room.unknowns
    least = shift = _least_shift(point)
    point.stable = False
    while shift < 1e200:
        needed = max(point.residual, point.shift / 9.0)
        if point.goal == HOLD or q_and_chi_are_stable(room, shift):
            stable = factor(room, shift) == 0
            point.stable = point.stable or (stable and shift == least)
            if stable or point.goal <= NEAREST:
                for i in range(point.n_unknowns):
                    unknowns[i].step = unknowns[i].excess
                length = solve(room)
                if length <= point.radius or point.goal == HOLD:
                    point.shift = shift
                    return length
                needed = 0.3 * point.residual / point.radius
        shift = max(3.0 * shift, needed)
    return math.inf


@compiled
def _least_shift(point: Record) -> float:
    """On a ring of solutions J has the eigenvalue 1, and round-off must not drive x along it."""
    return max(1e-9 * point.faintest, 1e-14) if point.faintest < math.inf else 1e-14


@compiled
def _apply_force(room: Room) -> None:
    """A state that a force h holds along a unit vector v solves x − F(x) = h v."""
    point, unknowns, direction = room.point[0], room.unknowns, room.direction
    point.residual = point.inner_residual
    for i in range(point.n_unknowns):
        own = unknowns[i]
        force = point.force * direction[own.layer, own.column]
        own.excess += force
        miss = (own.image - own.value) / own.stretch + force
        point.residual = max(point.residual, math.fabs(miss))


@compiled
def _constrain(room: Room) -> tuple[float, float]:
    """Add to a held state's step the multiple of its response to v that leaves v·x as it is.

    Returns that multiple, which is the change in h, and the step's length.
    """
    point, unknowns, direction = room.point[0], room.unknowns, room.direction
    drift = compliance = length = 0.0
    for i in range(point.n_unknowns):
        own = unknowns[i]
        own.by_force, own.step = own.step, direction[own.layer, own.column]
        drift += own.by_force * own.step
    solve(room)
    for i in range(point.n_unknowns):
        compliance += unknowns[i].step * direction[unknowns[i].layer, unknowns[i].column]
    point.compliance = compliance
    for i in range(point.n_unknowns):
        own = unknowns[i]
        own.step, own.by_force = own.by_force - own.step * drift / compliance, own.step
        length = max(length, math.fabs(own.step)) if own.step == own.step else math.inf
    return -drift / compliance, length


@compiled
def _advance(room: Room) -> float:
    """Take the step, and keep each q positive.

    Returns the step's product with the one before, at the entry where that is largest. A negative
    product shows that the iteration oscillates.
    """
    x, point, unknowns, turn = room.x, room.point[0], room.unknowns, 0.0
    for i in range(point.n_unknowns):
        own = unknowns[i]
        old, product, own.last_step = x[own.layer, own.column], own.step * own.last_step, own.step
        turn = product if math.fabs(product) > math.fabs(turn) and point.steps else turn
        negative = own.role == NOISE_Q and old + own.step < 0
        x[own.layer, own.column] = min(0.1 * old, own.image) if negative else old + own.step
    return turn


@compiled
def polish(room: Room) -> None:
    """Take the last step, which was too short to need.

    A scan extrapolates from its states, and that would magnify the error that is left.
    """
    x, point, layers, unknowns = room.x, room.point[0], room.layers, room.unknowns
    for i in range(point.n_unknowns):
        own = unknowns[i]
        old = x[own.layer, own.column]
        new = old + own.step * (math.fabs(own.step) < 1e-3 * math.fabs(old))
        most = layers[own.layer].q_bound if own.role == NOISE_Q else math.inf
        x[own.layer, own.column] = min(new, most)
