"""The kernel of the symmetric theory: from starts to solutions, with their readings."""

from phasediag.arrays import Array, Mask
from phasediag.runtime.bundle import Bundle, array_of
from phasediag.runtime.jit import kernel
from phasediag.theory import bond, corner, newton, policy, potential
from phasediag.theory.records import HOLD, Room
from phasediag.theory.state import copy_table, read_parameters
from phasediag.theory.symmetric.observables import observe


class Points(Bundle):
    """Some machines with a state each, which `descend` changes in place."""

    wanted: Mask = array_of(bool)  # (point,): the others are passed over
    thetas: Array = array_of(float, 2)  # (point, parameter)
    x: Array = array_of(float, 3)  # (point, layer, column)
    readings: Array = array_of(float, 2)  # (point, reading): f is ∞ if there is no convergence


@kernel
def descend(room: Room, points: Points, goal: int) -> None:
    """Move each state to a solution of the kind `goal`: see `records`. The room keeps the last."""
    point, wanted = room.point[0], points.wanted
    for p in range(len(wanted)):
        if not wanted[p]:
            continue
        read_parameters(room, points.thetas[p])
        copy_table(points.x[p], room.x)
        point.goal, point.rounds, point.action, point.force = goal, 0, policy.NOTHING, 0.0
        point.floor, point.fresh = corner.floor(room), True
        while True:
            newton.converge(room)
            point.fastest = bond.find_growth(room, potential.column_gain(room))
            point.at_eigenvalue = bond.at_eigenvalue(room)
            if goal == HOLD or not policy.revise(room):
                break
        if goal != HOLD and point.converged:
            newton.polish(room)
            policy.make_positive(room)
        copy_table(room.x, points.x[p])
        observe(room, points.readings[p])
