"""Carry every known state along rows of a grid, in both directions."""

import math
from typing import NamedTuple

from phasediag.arrays import Array, Indices
from phasediag.saddle.kernels import entry, inner
from phasediag.saddle.kernels.layout import FREE_ENERGY, Chain, Loadings, Rule, System, Work
from phasediag.saddle.kernels.relax import copy, relax

SAME = 1e-6
"""Two solutions closer than this are one."""
SMOOTH = 0.01
"""A solution further than this from its prediction may lie on another branch."""

FORWARD, BACKWARD, FRESH = 1, 2, 4


class Rows(NamedTuple):
    """Runs of neighbouring points along one axis. A point has room for several states."""

    origin: Array  # (parameter,): theta with every axis at 0
    directions: Array  # (axis, parameter)
    coordinates: Array  # (point, axis)
    axis: int  # The axis along which the rows run.
    bounds: Indices  # (row + 1,): where each row begins
    states: Array  # (point, room, layer, 1 + 2K)
    summaries: Array  # (point, room, SUMMARY_SIZE); infinite where the room is empty
    pending: Indices  # (point, room): the directions in which a state is still to be carried
    history: Array  # (5, layer, 1 + 2K): the state, its prediction, and three earlier ones
    summary: Array  # (SUMMARY_SIZE,)
    goal: int
    stop: Indices  # (1,): another thread sets it to interrupt


@entry
def sweep(
    chain: Chain, rule: Rule, loadings: Loadings, system: System, work: Work, rows: Rows
) -> None:
    """Spread the states marked FRESH along their rows, until no branch leads anywhere new.

    A branch is followed until it meets a state that is already known. Where it jumps, the branch
    that it lands on is also followed back, since that may have been the lower one for a while.
    """
    for row in range(rows.bounds.size - 1):
        first, end = rows.bounds[row], rows.bounds[row + 1]
        for _ in range(50 * rows.pending.shape[1]):
            point, room, task = _next_task(rows.pending, first, end)
            if not task:
                break
            rows.pending[point, room] -= task
            copy(rows.states[point, room], rows.history[2])
            heading, known = (0 if task == FRESH else 1 if task == FORWARD else -1), 1
            while first <= point + heading < end and not rows.stop[0]:
                point += heading
                _place(chain, rows, point)
                _predict(rows, point, heading, known)
                x = rows.history[0]
                if not relax(chain, rule, loadings, system, work, x, rows.goal, rows.summary):
                    break
                smooth = _on_branch(x, rows.history[1])
                if not _record(rows, point, heading, smooth) or not heading:
                    break
                for age in range(4, 2, -1):
                    copy(rows.history[age - 1], rows.history[age])
                copy(x, rows.history[2])
                known = min(known + 1, 3) if smooth else 1


@inner
def _next_task(pending: Indices, first: int, end: int) -> tuple[int, int, int]:
    """The next state to solve where it stands or, once there is none, to carry along."""
    for task in (FRESH, FORWARD, BACKWARD):
        for point in range(first, end):
            for room in range(pending.shape[1]):
                if pending[point, room] & task:
                    return point, room, task
    return 0, 0, 0


@inner
def _place(chain: Chain, rows: Rows, point: int) -> None:
    for i in range(chain.theta.size):
        value = rows.origin[i]
        for axis in range(len(rows.directions)):
            value += rows.coordinates[point, axis] * rows.directions[axis, i]
        chain.theta[i] = value


@inner
def _predict(rows: Rows, point: int, heading: int, known: int) -> None:
    """Extrapolate the `known` earlier states by a polynomial, if the grid is even enough."""
    history, at = rows.history, rows.coordinates
    a, b, c = 1.0, 0.0, 0.0
    if known > 1:
        here = at[point, rows.axis]
        d1, d2 = here - at[point - heading, rows.axis], here - at[point - 2 * heading, rows.axis]
        a, b = d2 / (d2 - d1), d1 / (d1 - d2)
        if known > 2:
            d3 = here - at[point - 3 * heading, rows.axis]
            a, b = a * d3 / (d3 - d1), b * d3 / (d3 - d2)
            c = 1 - a - b
        if not abs(a) + abs(b) + abs(c) < 12:
            a, b, c = 1.0, 0.0, 0.0
    for layer in range(history.shape[1]):
        for i in range(history.shape[2]):
            last = history[2, layer, i]
            guess = a * last + b * history[3, layer, i] + c * history[4, layer, i]
            history[0, layer, i] = guess if guess * last > 0 else last
    copy(history[0], history[1])


@inner
def _on_branch(x: Array, prediction: Array) -> bool:
    for layer in range(x.shape[0]):
        for i in range(x.shape[1]):
            a, b = x[layer, i], prediction[layer, i]
            if abs(a - b) > SMOOTH or (a == 0) != (b == 0):
                return False
    return True


@inner
def _record(rows: Rows, point: int, heading: int, smooth: bool) -> bool:
    """Keep the new solution, in place of the highest if need be. False if it adds nothing."""
    x, f = rows.history[0], rows.summary[FREE_ENERGY]
    back = FORWARD | BACKWARD if not heading else BACKWARD if heading > 0 else FORWARD
    highest = 0
    for room in range(rows.pending.shape[1]):
        other = rows.summaries[point, room, FREE_ENERGY]
        if abs(other - f) <= SAME * abs(f) and _distance(x, rows.states[point, room]) < SAME:
            if smooth and heading:
                rows.pending[point, room] &= ~back
            return False
        if other > rows.summaries[point, highest, FREE_ENERGY]:
            highest = room
    if not f < rows.summaries[point, highest, FREE_ENERGY] - 1e-13 * abs(f):
        return False
    copy(x, rows.states[point, highest])
    for i in range(rows.summary.size):
        rows.summaries[point, highest, i] = rows.summary[i]
    rows.pending[point, highest] = 0 if smooth and heading else back
    return True


@inner
def _distance(x: Array, y: Array) -> float:
    largest = 0.0
    for layer in range(x.shape[0]):
        for i in range(x.shape[1]):
            largest = max(largest, math.fabs(x[layer, i] - y[layer, i]))
    return largest
