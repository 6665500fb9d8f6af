"""Carry every known state along rows of a grid, in both directions."""

import math
from typing import NamedTuple

from phasediag.arrays import Array, Indices
from phasediag.saddle.kernels import entry, inlined
from phasediag.saddle.kernels.layout import FREE_ENERGY, Chain, Loadings, Rule, System, Work
from phasediag.saddle.kernels.relax import copy, relax

SAME = 1e-6
"""Two solutions closer than this are one."""
SMOOTH = 0.01
"""A solution further than this from its prediction may lie on another branch."""

MEMORY = 6
"""The most earlier states from which the next is predicted."""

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
    history: Array  # (2 + MEMORY, layer, 1 + 2K): the state, its prediction, the earlier ones
    weights: Array  # (MEMORY,)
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
                for age in range(min(known + 2, MEMORY + 1), 2, -1):
                    copy(rows.history[age - 1], rows.history[age])
                copy(x, rows.history[2])
                known = min(known + 1, MEMORY) if smooth else 1


@inlined
def _next_task(pending: Indices, first: int, end: int) -> tuple[int, int, int]:
    """The next state to solve where it stands or, once there is none, to carry along."""
    for task in (FRESH, FORWARD, BACKWARD):
        for point in range(first, end):
            for room in range(pending.shape[1]):
                if pending[point, room] & task:
                    return point, room, task
    return 0, 0, 0


@inlined
def _place(chain: Chain, rows: Rows, point: int) -> None:
    for i in range(chain.theta.size):
        value = rows.origin[i]
        for axis in range(len(rows.directions)):
            value += rows.coordinates[point, axis] * rows.directions[axis, i]
        chain.theta[i] = value


@inlined
def _predict(rows: Rows, point: int, heading: int, known: int) -> None:
    """Extrapolate up to `known` earlier states by Lagrange's polynomial.

    Its degree is lowered until the spacing of the points lets it amplify errors only moderately.
    """
    history, weights, at = rows.history, rows.weights, rows.coordinates
    here = at[point, rows.axis]
    while True:
        amplification = 0.0
        for i in range(known):
            above = below = 1.0
            mine = at[point - (i + 1) * heading, rows.axis]
            for j in range(known):
                if j != i:
                    theirs = at[point - (j + 1) * heading, rows.axis]
                    above, below = above * (here - theirs), below * (mine - theirs)
            weights[i] = above / below
            amplification += abs(weights[i])
        if amplification < 2 << known:
            break
        known -= 1
    for layer in range(history.shape[1]):
        for column in range(history.shape[2]):
            guess, last = 0.0, history[2, layer, column]
            for i in range(known):
                guess += weights[i] * history[2 + i, layer, column]
            history[0, layer, column] = history[1, layer, column] = (
                guess if guess * last > 0 else last
            )


@inlined
def _on_branch(x: Array, prediction: Array) -> bool:
    for layer in range(x.shape[0]):
        for i in range(x.shape[1]):
            a, b = x[layer, i], prediction[layer, i]
            if abs(a - b) > SMOOTH or (a == 0) != (b == 0):
                return False
    return True


@inlined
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


@inlined
def _distance(x: Array, y: Array) -> float:
    largest = 0.0
    for layer in range(x.shape[0]):
        for i in range(x.shape[1]):
            largest = max(largest, math.fabs(x[layer, i] - y[layer, i]))
    return largest
