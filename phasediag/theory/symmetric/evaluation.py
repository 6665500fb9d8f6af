"""The equations at given states, with no descent, for the responses and the estimates of error."""

from phasediag.arrays import Array
from phasediag.runtime.bundle import Bundle, array_of
from phasediag.runtime.jit import Records, call_routine, kernel
from phasediag.theory import corner
from phasediag.theory.records import AVERAGES, EVALUATE, UNKNOWN, Room
from phasediag.theory.state import copy_table, read_parameters


class Evaluations(Bundle):
    """Some states, and what their equations give."""

    thetas: Array = array_of(float, 2)  # (point, parameter)
    x: Array = array_of(float, 3)  # (point, layer, column)
    log_potentials: Array = array_of(float, 2)  # (point, layer): where NaN, it follows from the χ
    averages: Records = array_of(AVERAGES, 2)  # (point, layer)
    unknowns: Records = array_of(UNKNOWN, 2)  # (point, unknown)
    jacobians: Array = array_of(float, 3)  # (point, unknown, band)


@kernel
def evaluate_all(room: Room, points: Evaluations) -> None:
    """Fill in as much of each point's results as the arrays hold. The room keeps the last."""
    point, layers, averages, unknowns = room.point[0], room.layers, points.averages, points.unknowns
    point.goal, point.steps = EVALUATE, 0
    for p in range(len(averages)):
        read_parameters(room, points.thetas[p])
        copy_table(points.x[p], room.x)
        point.floor, point.fresh = corner.floor(room), True
        for i in range(len(layers)):
            layers[i].log_potential = points.log_potentials[p, i]
        call_routine(point.equations, (room,))
        for i in range(len(layers)):
            averages[p, i] = room.averages[i]
        for i in range(unknowns.shape[1]):
            unknowns[p, i] = room.unknowns[i]
        copy_table(room.jacobian, points.jacobians[p])
