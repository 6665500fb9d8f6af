"""Carry every known state along the rows of a grid, in both directions.

Each row has one walker, which follows one branch of solutions at a time. These kernels only keep
the books. They take in each walker's last solution and put out its next guess, and in between the
theory relaxes the guesses of all the rows as one batch.
"""

import math
from typing import NamedTuple

from phasediag.arrays import Array, Indices, Mask
from phasediag.jit import kernel, small
from phasediag.theory.protocol import FREE_ENERGY, SCALE, distance, same_state
from phasediag.theory.tolerances import TOLERANCES

SMOOTH = 0.01
"""A solution further than this from its prediction may lie on another branch."""
MEMORY = 10
"""The most earlier states from which the next is predicted."""
ROUND_OFF = TOLERANCES.round_off

# What is pending for a state: to be carried in either direction, or solved where it stands.
FORWARD, BACKWARD, FRESH = 1, 2, 4

# The columns of Walkers.cursors: the point being solved; the direction, 1, −1 or 0; how many states
# are remembered; the first point that may hold a fresh state; how many branches may yet be begun.
POINT, HEADING, REMEMBERED, FIRST_FRESH, BUDGET = range(5)


class Rows(NamedTuple):
    """Runs of neighbouring points along one axis. A point has rooms for states, in order of f."""

    thetas: Array  # (point, parameter)
    values: Array  # (point,): of the axis along which the rows run
    bounds: Indices  # (row + 1,): where each row begins
    x: Array  # (point, room, size)
    readings: Array  # (point, room, n_readings); infinite where the room is empty
    pending: Indices  # (point, room)


class Walkers(NamedTuple):
    """Each row's place on its branch, and the batch that the theory is to relax."""

    roots: Mask  # (size,): see `Theory`
    cursors: Indices  # (row, 5)
    predictions: Array  # (row, size)
    differences: Array  # (row, MEMORY, size): Newton's divided differences along the branch
    owners: Indices  # (slot,): the row of each slot of the batch
    thetas: Array  # (slot, parameter)
    x: Array  # (slot, size)
    readings: Array  # (slot, n_readings)


@kernel
def advance(rows: Rows, walkers: Walkers, count: int) -> int:
    """Record the solutions in the first `count` slots, and fill slots with the next guesses.

    A walker whose last solution failed begins another branch, so a sweep starts from a batch of
    failures. Returns how many slots are filled: 0 once no branch leads anywhere new.
    """
    filled = 0
    for slot in range(count):
        row, x, readings = walkers.owners[slot], walkers.x[slot], walkers.readings[slot]
        cursor = walkers.cursors[row]
        going = readings[FREE_ENERGY] < math.inf and _arrive(rows, walkers, row, x, readings)
        if going or _begin(rows, cursor, row, x):
            _predict(walkers, rows.values, row, x)
            cursor[POINT] += cursor[HEADING]
            walkers.owners[filled] = row
            _copy(walkers.predictions[row], walkers.x[filled])
            _copy(rows.thetas[cursor[POINT]], walkers.thetas[filled])
            filled += 1
    return filled


@small
def _arrive(rows: Rows, walkers: Walkers, row: int, x: Array, readings: Array) -> bool:
    """Record a walker's solution, and return whether its branch goes on to the next point."""
    cursor, prediction = walkers.cursors[row], walkers.predictions[row]
    point, heading, miss = cursor[POINT], cursor[HEADING], distance(x, prediction)
    for i in range(x.size):
        miss = math.inf if (x[i] == 0) != (prediction[i] == 0) else miss
    if miss > 10 * SMOOTH:
        cursor[REMEMBERED] = 0
    onward = _record(rows, point, x, readings, heading, heading != 0 and miss < SMOOTH)
    return onward and heading != 0 and rows.bounds[row] <= point + heading < rows.bounds[row + 1]


@small
def _begin(rows: Rows, cursor: Indices, row: int, x: Array) -> bool:
    """Put a walker on its row's next pending state, and copy that to x. False if there is none."""
    first, end = rows.bounds[row], rows.bounds[row + 1]
    while cursor[BUDGET] > 0:
        point, room, task = _next_task(rows, first, cursor[FIRST_FRESH], end)
        if not task:
            break
        rows.pending[point, room] -= task
        cursor[POINT], cursor[HEADING] = point, (task == FORWARD) - (task == BACKWARD)
        cursor[REMEMBERED], cursor[FIRST_FRESH] = 0, point if task == FRESH else end
        cursor[BUDGET] -= 1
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
def _predict(walkers: Walkers, values: Array, row: int, x: Array) -> None:
    """Remember x, the state at the walker's point, and predict the state at its next point.

    A polynomial runs through the remembered states, and its terms are added while they shrink.
    Entries that set in as a square root are squared first, which keeps them smooth at an onset.
    """
    cursor, differences = walkers.cursors[row], walkers.differences[row]
    point, heading = cursor[POINT], cursor[HEADING]
    cursor[REMEMBERED] = known = min(cursor[REMEMBERED] + 1, MEMORY)
    here, there = values[point], values[point + heading]
    for i in range(x.size):
        difference = total = x[i] * x[i] if walkers.roots[i] else x[i]
        older, differences[0, i] = differences[0, i], difference
        factor, term = there - here, math.inf
        for order in range(1, known if x[i] else 0):
            earlier = values[point - order * heading]
            difference = (difference - older) / (here - earlier)
            older, differences[order, i] = differences[order, i], difference
            term = difference * factor if abs(difference * factor) < 4 * abs(term) else 0.0
            total += term
            factor *= there - earlier
        if walkers.roots[i]:
            total = math.copysign(math.sqrt(max(total, 0.0)), x[i])
        walkers.predictions[row, i] = total if total * x[i] > 0 else 0.0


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
