"""Newton's method for the overlaps, together with the staircases that they share.

The new overlaps are a weighted sum over the staircases, which extrapolates them to a continuous
rise. Each staircase's unknowns are eliminated from the linear equations. What is left is the
reduced Jacobian of the overlaps, whose eigenvalues decide local stability. As in the symmetric
theory, it is shifted until it is stable and the step is short, so that the overlaps descend.
"""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels.results import SELF_OVERLAP
from phasediag.theory.broken.linear import ROUGH_ERROR, Linear, step_size
from phasediag.theory.broken.memory import NEARBY, Memory, Settled
from phasediag.theory.broken.staircase import Staircase

MOST_STEPS = 80
LONGEST_MOVE = 0.1
"""The most by which an overlap moves in one step."""
CLOSED, FROZEN_RISE = 1e-6, 1e-9
"""A staircase has closed up if no layer rises by the first times Q − q₀, plus the second."""
STALLED, STALLED_LOW = 1e-5, 3e-7
"""Steps that stop shrinking are round-off if they are below the first, or the second over the
staircase's relief. A low staircase is ill-conditioned, but so low that q is still accurate."""
CAPTURE = 0.1
"""A step that is shorter than this, and lands beside a known solution, is converging to it."""


def settle(
    stairs: list[Staircase],
    weights: Array,
    places: Indices,
    memory: Memory,
    descend: bool = False,
    held: Array | None = None,
    faint: Array | None = None,
) -> Settled:
    """Solve for the overlaps at `places` of the flattened table, and for every staircase.

    Args:
        stairs, weights: The staircases, and their shares in the new overlaps.
        places: The other overlaps stay as they are.
        memory: Gives Jacobians to begin with and solutions to end at, and gets the new ones.
        descend: Whether to flow to a stable state, rather than go to the nearest solution.
        held: A unit vector over the places. A force along it keeps the state's position there.
        faint: Says which places belong to each group, (group, place). If one falls below the
            size in its entries, the iteration stops.
    """
    if held is None and (found := memory.recall(stairs, places)):
        return found
    kept: Sequence[Linear | None] = [memory.jacobian(s, places) for s in stairs]
    last, age, force, exact = np.inf, 2 * any(kept), 0.0, False
    for _ in range(MOST_STEPS):
        m = stairs[0].table.take(places)
        residual = weights @ [s.image.take(places) for s in stairs] - m
        worst = max(abs(s.residuals).max() for s in stairs)
        if not np.isfinite(worst + residual.sum()):
            break
        if all(map(_closed, stairs)):
            return Settled("closed", stairs)
        if any(s.collapsed for s in stairs):
            break
        if faint is not None and ((abs(m) < faint) | (faint == 0)).all(axis=1).any():
            return Settled("faint", stairs)
        if worst < 1e-11 and not len(places):
            return memory.keep(Settled("solved", stairs, residual=worst), places)
        try:
            pairs = zip_longest(kept, stairs)
            linear = [each or memory.linearised(s, places, exact) for each, s in pairs]
            excess = np.tensordot(weights, [each.reduced for each in linear], 1) - np.eye(len(m))
            own = [each.inverse @ s.residuals for each, s in zip(linear, stairs, strict=True)]
            feedback = np.array([each.feedback @ u for each, u in zip(linear, own, strict=True)])
            pull = residual + weights @ feedback
            move, force = _move(excess, pull, m, descend, held)
        except np.linalg.LinAlgError:
            break
        if max(abs(u).max() for u in own) > 0.5:
            move = 0 * move  # The staircases are too far off to say where the overlaps should go.
        steps = [u + each.follow @ move for each, u in zip(linear, own, strict=True)]
        size = max(
            *map(step_size, stairs, steps), abs(move).max(initial=0) / (abs(m).max(initial=0) or 1)
        )
        imbalance = abs(residual + (0 if held is None else force * held)).max(initial=0)
        violation = max(imbalance, *(s.violation for s in stairs))
        noise = max(STALLED, STALLED_LOW / stairs[-1].relief)
        if size < 1e-9 or (0.5 * last < size < noise and violation < 1e-9 and age < 2):
            # An old or rough Jacobian vouches for stability only by more than its own error.
            doubt = linear[-1].doubt(stairs[-1]) if held is None else np.inf
            sure = not age and not any(each.rough for each in linear)
            if sure or np.linalg.eigvals(excess).real.max(initial=-np.inf) < -doubt:
                solved = Settled("solved", stairs, excess, force, violation)
                return memory.keep(solved, places) if held is None else solved
            kept, age, last, exact = [], 0, size, True
            continue
        if size > 0.7 * last and age:
            kept, age, last, exact = [], 0, np.inf if size > noise else size, size < ROUGH_ERROR
            continue
        table = stairs[0].table.copy()
        table.put(places, m + move)
        before, stairs = (
            stairs,
            [_stepped(s, step, table) for s, step in zip(stairs, steps, strict=True)],
        )
        if held is None and size < CAPTURE and (found := memory.recall(stairs, places, 0.3 * size)):
            return found
        for each, old, new in zip(linear, before, stairs, strict=True):
            each.update(old, new)
        kept, age = (linear, age + 1) if size < 0.5 * NEARBY else ([], 0)
        last = size
    return Settled("failed", stairs)


def _closed(stairs: Staircase) -> bool:
    room = stairs.results[:, SELF_OVERLAP] - stairs.q_min
    return bool((stairs.rises.sum(axis=1) < CLOSED * room + FROZEN_RISE).all())


def _move(
    excess: Array, pull: Array, m: Array, descend: bool, held: Array | None
) -> tuple[Array, float]:
    """The step of the overlaps, and the force if they are held."""
    if not len(m):
        return m, 0.0
    # On a ring of solutions one eigenvalue is 0, and round-off must not drive the state along it.
    shift, identity = 1e-6 * abs(m).max() ** 2, np.eye(len(m))
    if held is not None:
        free, response = np.linalg.solve(shift * identity - excess, np.column_stack([pull, held])).T
        force = -(held @ free) / (held @ response)
        return free + force * response, float(force)
    if descend:
        shift += 2 * max(np.linalg.eigvals(excess).real.max(), 0)
    while abs(move := np.linalg.solve(shift * identity - excess, pull)).max() > LONGEST_MOVE:
        shift = 2 * shift + 0.5 * abs(pull).max() / LONGEST_MOVE
    return move, 0.0


def _stepped(stairs: Staircase, step: Array, table: Array) -> Staircase:
    """Take a step, cut to a factor of e in any unknown, and further while the equations fail."""
    step = step / max(step_size(stairs, step), 1)
    for _ in range(6):
        moved = stairs.moved(stairs.u + np.clip(step, -3, 3), table)
        if abs(moved.residuals).max() < max(3 * abs(stairs.residuals).max(), 0.3):
            break
        step = step / 3
    return moved
