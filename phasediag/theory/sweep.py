"""Carry every known state along the rows of a grid, in both directions.

A walker follows one branch of solutions at a time, row after row. These kernels only keep the
books. They take in its last solution and put out its next guess, which the theory then relaxes.
"""

import math
from typing import NamedTuple

from phasediag.arrays import Array, Indices, Mask
from phasediag.runtime.jit import index, kernel, small
from phasediag.theory.protocol import FREE_ENERGY, SCALE, distance, same_state
from phasediag.theory.tolerances import TOLERANCES

SMOOTH = 0.01
"""A solution further than this from its prediction may lie on another branch."""
MEMORY = 10
"""The most earlier states from which the next is predicted."""
ROUND_OFF = TOLERANCES.round_off

# What is pending for a state: to be carried in either direction, or solved where it stands.
FORWARD, BACKWARD, FRESH = 1, 2, 4

# The entries of Walker.cursor: its row and point; its direction, 1, −1 or 0; how many states it
# remembers; the first point that may hold a fresh state; how many branches it has begun in the row.
ROW, POINT, HEADING, REMEMBERED, FIRST_FRESH, BEGUN = range(6)


class Rows(NamedTuple):
    """Runs of neighbouring points along one axis. A point has rooms for states, in order of f."""

    thetas: Array  # (point, parameter)
    values: Array  # (point,): of the axis along which the rows run
    bounds: Indices  # (row + 1,): where each row begins
    x: Array  # (point, room, size)
    readings: Array  # (point, room, n_readings); infinite where the room is empty
    pending: Indices  # (point, room)


class Walker(NamedTuple):
    """A place on a branch, and the guess there. The theory turns that into a solution."""

    roots: Mask  # (size,): see `Theory`
    cursor: Indices  # (6,)
    prediction: Array  # (size,): the guess, as it was before the theory relaxed it
    differences: Array  # (MEMORY, size): Newton's divided differences along the branch
    theta: Array  # (parameter,)
    x: Array  # (size,)
    readings: Array  # (n_readings,): f is infinite if there is no solution


@kernel
def advance(rows: Rows, walker: Walker) -> bool:
    """Record the walker's solution, and give it its next guess. False if there is nothing left.

    A walker with no solution begins another branch, so that is how a sweep starts.
    """
    going = walker.readings[FREE_ENERGY] < math.inf and _arrive(rows, walker)
    if not (going or _begin(rows, walker.cursor, walker.x)):
        walker.readings[FREE_ENERGY] = math.inf
        return False
    _predict(walker, rows.values)
    walker.cursor[POINT] += walker.cursor[HEADING]
    _copy(walker.prediction, walker.x)
    _copy(rows.thetas[walker.cursor[POINT]], walker.theta)
    return True


@small
def _arrive(rows: Rows, walker: Walker) -> bool:
    """Record the walker's solution, and return whether its branch goes on to the next point."""
    cursor, x = walker.cursor, walker.x
    row, point, heading = cursor[ROW], cursor[POINT], cursor[HEADING]
    miss = distance(x, walker.prediction)
    for i in range(x.size):
        miss = math.inf if (x[i] == 0) != (walker.prediction[i] == 0) else miss
    if miss > 10 * SMOOTH:
        cursor[REMEMBERED] = 0
    onward = _record(rows, point, x, walker.readings, heading, heading != 0 and miss < SMOOTH)
    return onward and heading != 0 and rows.bounds[row] <= point + heading < rows.bounds[row + 1]


@small
def _begin(rows: Rows, cursor: Indices, x: Array) -> bool:
    """Put the walker on the next pending state, and copy that to x. False if there is none."""
    while cursor[ROW] < rows.bounds.size - 1:
        first, end = rows.bounds[cursor[ROW]], rows.bounds[cursor[ROW] + 1]
        point, room, task = _next_task(rows, first, cursor[FIRST_FRESH], end)
        if not task or cursor[BEGUN] > (50 + 5 * (end - first)) * rows.pending.shape[1]:
            cursor[ROW], cursor[FIRST_FRESH], cursor[BEGUN] = cursor[ROW] + 1, end, 0
            continue
        rows.pending[point, room] -= task
        cursor[POINT], cursor[HEADING] = point, (task == FORWARD) - (task == BACKWARD)
        cursor[REMEMBERED], cursor[FIRST_FRESH] = 0, point if task == FRESH else end
        cursor[BEGUN] += 1
        if first <= point + cursor[HEADING] < end:
            _copy(rows.x[point, room], x)
            return True
    return False


@small
def _next_task(rows: Rows, first: int, fresh: int, end: int) -> tuple[int, int, int]:
    """The point, room and task of a fresh state if there is one, or else of one to be carried.

    The most ordered state goes first, since an order fades out along a smooth branch but has to be
    seeded where it sets in.
    """
    for point in range(fresh, end):
        for room in range(rows.pending.shape[1]):
            if rows.pending[point, room] & FRESH:
                return point, room, FRESH
    best, chosen = -1.0, (0, 0, 0)
    for point in range(first, end):
        for room in range(rows.pending.shape[1]):
            tasks = rows.pending[point, room]
            if tasks and abs(rows.x[point, room, 0]) > best:
                best = abs(rows.x[point, room, 0])
                chosen = (point, room, FORWARD if tasks & FORWARD else BACKWARD)
    return chosen


@small
def _predict(walker: Walker, values: Array) -> None:
    """Remember x, the state at the walker's point, and predict the state at its next point.

    A polynomial runs through the remembered states, and its terms are added while they shrink.
    Entries that set in as a square root are squared first, which keeps them smooth at an onset.
    """
    cursor, differences, x = walker.cursor, walker.differences, walker.x
    point, heading = cursor[POINT], cursor[HEADING]
    cursor[REMEMBERED] = known = min(cursor[REMEMBERED] + 1, MEMORY)
    here, there = values[point], values[point + heading]
    for i in range(x.size):
        difference = total = x[i] * x[i] if walker.roots[i] else x[i]
        older, differences[0, i] = differences[0, i], difference
        factor, term = there - here, math.inf
        for order in range(1, known if x[i] else 0):
            earlier = values[index(point - order * heading)]
            difference = (difference - older) / (here - earlier)
            older, differences[order, i] = differences[order, i], difference
            term = difference * factor if abs(difference * factor) < 4 * abs(term) else 0.0
            total += term
            factor *= there - earlier
        if walker.roots[i]:
            total = math.copysign(math.sqrt(max(total, 0.0)), x[i])
        walker.prediction[i] = total if total * x[i] > 0 else 0.0


@small
def _record(rows: Rows, point: int, x: Array, readings: Array, heading: int, smooth: bool) -> bool:
    """Keep a solution, in place of the highest if need be. Return whether to carry it on.

    A known state is carried on only if it was still waiting for that. A state that was not reached
    smoothly lies on another branch, which is followed back too, since it may be the lower one.
    """
    f = readings[FREE_ENERGY]
    back = FORWARD | BACKWARD if not heading else BACKWARD if heading > 0 else FORWARD
    for room in range(rows.pending.shape[1]):
        other = rows.readings[point, room, FREE_ENERGY]
        if other == math.inf:
            break
        if same_state(x, rows.x[point, room]):
            onward = rows.pending[point, room] & (FORWARD | BACKWARD) & ~back
            rows.pending[point, room] &= ~(onward | back) if smooth else ~onward
            return onward != 0
    if not f < other - ROUND_OFF * readings[SCALE]:
        return False
    insert(rows, point, room, x, readings, 0 if smooth else back)
    return True


@kernel
def insert(rows: Rows, point: int, room: int, x: Array, readings: Array, pending: int) -> None:
    """Put a state among those of a point, in order of f. What was in `room` is dropped."""
    while room > 0 and readings[FREE_ENERGY] < rows.readings[point, room - 1, FREE_ENERGY]:
        _copy(rows.x[point, room - 1], rows.x[point, room])
        _copy(rows.readings[point, room - 1], rows.readings[point, room])
        rows.pending[point, room] = rows.pending[point, room - 1]
        room -= 1
    _copy(x, rows.x[point, room])
    _copy(readings, rows.readings[point, room])
    rows.pending[point, room] = pending


@small
def _copy(source: Array, target: Array) -> None:
    for i in range(source.size):
        target[i] = source[i]
