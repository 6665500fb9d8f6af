"""Carry every known state along rows of a grid, in both directions."""

import math
from typing import NamedTuple

from phasediag.arrays import Array, Indices
from phasediag.saddle.kernels import entry, small
from phasediag.saddle.kernels.layout import FREE_ENERGY, Workspace
from phasediag.saddle.kernels.relax import STABLE, copy, distance, relax

SAME = 1e-6
"""Two solutions closer than this are one."""
SMOOTH = 0.01
"""A solution further than this from its prediction may lie on another branch."""
MEMORY = 10
"""The most earlier states from which the next is predicted."""

FORWARD, BACKWARD, FRESH = 1, 2, 4


class Rows(NamedTuple):
    """Runs of neighbouring points along one axis. A point holds several states, in order of f."""

    thetas: Array  # (point, parameter)
    values: Array  # (point,): of the axis along which the rows run
    bounds: Indices  # (row + 1,): where each row begins
    states: Array  # (point, room, layer, 1 + 2K)
    summaries: Array  # (point, room, SUMMARY_SIZE); infinite where the room is empty
    pending: Indices  # (point, room): the directions in which a state is still to be carried
    stop: Indices  # (1,): another thread sets it to interrupt


class Walk(NamedTuple):
    """The workspace for following one branch."""

    x: Array  # (layer, 1 + 2K)
    summary: Array  # (SUMMARY_SIZE,)
    prediction: Array  # (layer, 1 + 2K)
    differences: Array  # (MEMORY, layer, 1 + 2K): Newton's divided differences along the row


@entry
def sweep(space: Workspace, rows: Rows, walk: Walk) -> None:
    """Spread the states marked FRESH along their rows, until no branch leads anywhere new.

    A branch is followed until it meets a state that has been carried on. Where it jumps, the
    branch that it lands on is also followed back, since it may have been the lower one.
    """
    for row in range(rows.bounds.size - 1):
        first, end = rows.bounds[row], rows.bounds[row + 1]
        fresh = first
        for _ in range((50 + 5 * (end - first)) * rows.pending.shape[1]):
            point, room, task = _next_task(rows, first, fresh, end)
            if not task:
                break
            fresh = point if task == FRESH else end
            rows.pending[point, room] -= task
            copy(rows.states[point, room], walk.x)
            heading, known = (0 if task == FRESH else 1 if task == FORWARD else -1), 0
            while first <= point + heading < end and not rows.stop[0]:
                known = _predict(walk, rows.values, point, heading, known)
                point += heading
                for i in range(space.chain.theta.size):
                    space.chain.theta[i] = rows.thetas[point, i]
                if not relax(space, walk.x, STABLE, walk.summary):
                    break
                miss = distance(walk.x, walk.prediction)
                same_modes = _same_modes(walk.x, walk.prediction)
                smooth = heading != 0 and same_modes and miss < SMOOTH
                if not _record(rows, walk, point, heading, smooth) or not heading:
                    break
                known = known if same_modes and miss < 10 * SMOOTH else 0
                _polish(walk.x, space.work.step)


@small
def _polish(x: Array, step: Array) -> None:
    """Take the Newton step that was too short to need: extrapolation would magnify its absence."""
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            if abs(step[0, layer, column]) < 1e-3 * abs(x[layer, column]):
                x[layer, column] += step[0, layer, column]


@small
def _next_task(rows: Rows, first: int, fresh: int, end: int) -> tuple[int, int, int]:
    """A state to solve where it stands, from the point `fresh` on. Else, one to carry along.

    The most ordered goes first: a mode fades out along a smooth branch, but has to be seeded in.
    """
    for point in range(fresh, end):
        for room in range(rows.pending.shape[1]):
            if rows.pending[point, room] & FRESH:
                return point, room, FRESH
    best, chosen = -1.0, (0, 0, 0)
    for point in range(first, end):
        for room in range(rows.pending.shape[1]):
            tasks = rows.pending[point, room]
            if tasks and rows.states[point, room, 0, 0] > best:
                best = rows.states[point, room, 0, 0]
                chosen = (point, room, FORWARD if tasks & FORWARD else BACKWARD)
    return chosen


@small
def _predict(walk: Walk, values: Array, point: int, heading: int, known: int) -> int:
    """Remember x, the state at `point`, and replace it by a prediction for the next point.

    The polynomial runs through q and the squared overlaps, which stay smooth at an onset. Its
    terms are added while they shrink. Returns how many states are now remembered.
    """
    x, differences = walk.x, walk.differences
    known = min(known + 1, MEMORY)
    here, there = values[point], values[point + heading]
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            last = x[layer, column]
            if last:
                difference = total = last * last if column else last
                older, differences[0, layer, column] = differences[0, layer, column], difference
                factor, term = there - here, math.inf
                for order in range(1, known):
                    earlier = values[point - order * heading]
                    difference = (difference - older) / (here - earlier)
                    older = differences[order, layer, column]
                    differences[order, layer, column] = difference
                    term = difference * factor if abs(difference * factor) < 4 * abs(term) else 0.0
                    total += term
                    factor *= there - earlier
                total = max(total, 0.0)
                x[layer, column] = math.copysign(math.sqrt(total), last) if column else total
            walk.prediction[layer, column] = x[layer, column]
    return known


@small
def _same_modes(x: Array, y: Array) -> bool:
    """Whether the same entries of two states vanish."""
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            if (x[layer, column] == 0) != (y[layer, column] == 0):
                return False
    return True


@small
def _record(rows: Rows, walk: Walk, point: int, heading: int, smooth: bool) -> bool:
    """Keep the new solution, in place of the highest if need be. Return whether to carry it on.

    A known state is carried on only if it was still waiting for that.
    """
    f = walk.summary[FREE_ENERGY]
    back = FORWARD | BACKWARD if not heading else BACKWARD if heading > 0 else FORWARD
    for room in range(rows.pending.shape[1]):
        other = rows.summaries[point, room, FREE_ENERGY]
        if other == math.inf:
            break
        if abs(other - f) <= SAME * abs(f) and distance(walk.x, rows.states[point, room]) < SAME:
            onward = rows.pending[point, room] & (FORWARD | BACKWARD) & ~back
            rows.pending[point, room] &= ~(onward | back) if smooth else ~onward
            return onward != 0
    if not f < other - 1e-13 * abs(f):
        return False
    while room > 0 and f < rows.summaries[point, room - 1, FREE_ENERGY]:
        x, summary = rows.states[point, room - 1], rows.summaries[point, room - 1]
        _put(rows, point, room, x, summary, rows.pending[point, room - 1])
        room -= 1
    _put(rows, point, room, walk.x, walk.summary, 0 if smooth else back)
    return True


@small
def _put(rows: Rows, point: int, room: int, x: Array, summary: Array, pending: int) -> None:
    copy(x, rows.states[point, room])
    for i in range(summary.size):
        rows.summaries[point, room, i] = summary[i]
    rows.pending[point, room] = pending
