"""Newton's method for the overlaps, together with the staircases that they share.

The new overlaps are a weighted sum over the staircases, which extrapolates them to a continuous
rise. Each staircase's unknowns are eliminated from the linear equations. What is left is the
reduced Jacobian of the overlaps, whose eigenvalues decide local stability. As in the symmetric
theory, it is shifted until it is stable and the step is short, so that the overlaps descend.
"""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels.equations import linearise
from phasediag.theory.broken.staircase import Staircase

MOST_STEPS = 80
LONGEST_MOVE = 0.1
"""The most by which an overlap moves in one step."""
NEARBY = 0.7
"""A Jacobian is used again within this relative distance, for as long as the steps shrink fast."""
CLOSED, FROZEN_RISE = 1e-6, 1e-9
"""A staircase has closed up if no layer rises by the first times 1 − q₀, plus the second."""
STALLED, STALLED_LOW = 1e-5, 3e-7
"""Steps that stop shrinking are round-off if they are below the first, or the second over the
staircase's relief. A low staircase is ill-conditioned, but so low that q is still accurate."""
NUDGE, WIDE_NUDGE = 1e-6, 3e-4
"""The relative steps of the one-sided and the central differences that give a Jacobian."""
LOW_RELIEF = 0.01
"""A staircase below this takes central differences, or below this times k² if its k heights are
free. Its equations are ill-conditioned, and the error of one-sided differences would mislead."""


class Settled(NamedTuple):
    """Where Newton's method stopped.

    Attributes:
        reason: "solved", "closed" (the symmetry holds here), "faint" (a mode is dying) or "failed".
        stairs: The staircases there.
        excess: The reduced Jacobian of the overlaps, less the identity.
        force: The force that holds the state, if it is held.
        residual: The largest violation of the equations.
    """

    reason: str
    stairs: list[Staircase]
    excess: Array = np.zeros((0, 0))
    force: float = 0.0
    residual: float = np.inf


class _Linear:
    """The linearised equations of one staircase, solved for its own unknowns."""

    def __init__(self, stairs: Staircase, places: Indices) -> None:
        low = stairs.relief < LOW_RELIEF * (1 if stairs.shape.spaced else stairs.shape.steps**2)
        nudges = (WIDE_NUDGE, -WIDE_NUDGE) if low else (NUDGE,)
        at, n = (stairs.model, stairs.shape, stairs.table, stairs.u, places), stairs.u.size
        jacobian = np.mean([linearise(*at, nudge) for nudge in nudges], axis=0)
        self.stairs, self.places = stairs, places
        self.inverse = -np.linalg.inv(jacobian[:n, :n])
        self.follow, self.feedback = self.inverse @ jacobian[:n, n:], jacobian[n:, :n]
        self.reduced = jacobian[n:, n:] + self.feedback @ self.follow

    def update(self, old: Staircase, new: Staircase) -> None:
        """Broyden's correction, by which the inverse learns from a step that has been taken."""
        step = new.u - old.u - self.follow @ (new.table - old.table).take(self.places)
        predicted = self.inverse @ (old.residuals - new.residuals)
        if step @ predicted > 0.2 * step @ step > 1e-18:
            self.inverse += np.outer(step - predicted, step @ self.inverse) / (step @ predicted)

    def drift(self, stairs: Staircase, places: Indices) -> float:
        """How far a staircase is from the one that was linearised, relatively."""
        if stairs.shape != self.stairs.shape or not np.array_equal(places, self.places):
            return np.inf
        old, new = self.stairs, stairs
        pairs = (
            (old.table.take(places), new.table.take(places)),
            (old.model.chain.theta, new.model.chain.theta),
        )
        moved = (abs(a - b).max(initial=0) / (abs(a).max(initial=0) or 1) for a, b in pairs)
        return max(_size(new, new.u - old.u), *moved)


Memory = dict[int, list[_Linear]]
"""The latest linearised equations, by the number of condensed overlaps, for nearby states."""


def settle(
    stairs: list[Staircase],
    weights: Array,
    places: Indices,
    descend: bool = False,
    held: Array | None = None,
    faint: Array | None = None,
    memory: Memory | None = None,
) -> Settled:
    """Solve for the overlaps at `places` of the flattened table, and for every staircase.

    Args:
        stairs, weights: The staircases, and their shares in the new overlaps.
        places: The other overlaps stay as they are.
        descend: Whether to flow to a stable state, rather than go to the nearest solution.
        held: A unit vector over the places. A force along it keeps the state's position there.
        faint: Says which places belong to each group, (group, place). If one falls below the
            size in its entries, the iteration stops.
        memory: Gives a Jacobian to begin with, if it has one from close by, and gets the last.
    """
    memory = {} if memory is None else memory
    linear = memory.get(len(places), [])
    linear = linear if linear and linear[-1].drift(stairs[-1], places) < NEARBY else []
    last, age, force = np.inf, len(linear), 0.0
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
            return Settled("solved", stairs, residual=worst)
        try:
            linear = memory[len(places)] = linear or [_Linear(s, places) for s in stairs]
            excess = np.tensordot(weights, [each.reduced for each in linear], 1) - np.eye(len(m))
            own = [each.inverse @ s.residuals for each, s in zip(linear, stairs, strict=True)]
            pull = residual + weights @ [e.feedback @ u for e, u in zip(linear, own, strict=True)]
            move, force = _move(excess, pull, m, descend, held)
        except np.linalg.LinAlgError:
            break
        if max(abs(u).max() for u in own) > 0.5:
            move = 0 * move  # The staircases are too far off to say where the overlaps should go.
        steps = [u + each.follow @ move for each, u in zip(linear, own, strict=True)]
        size = max(
            *map(_size, stairs, steps), abs(move).max(initial=0) / (abs(m).max(initial=0) or 1)
        )
        imbalance = abs(residual + (0 if held is None else force * held)).max(initial=0)
        violation = max(imbalance, *(s.violation for s in stairs))
        noise = max(STALLED, STALLED_LOW / stairs[-1].relief)
        if size < 1e-9 or (0.5 * last < size < noise and violation < 1e-9 and age < 2):
            # An old Jacobian can vouch for stability only by a margin that exceeds its own error.
            doubt = 0.3 * linear[-1].drift(stairs[-1], places) if held is None else np.inf
            if not age or np.linalg.eigvals(excess).real.max(initial=-np.inf) < -doubt:
                return Settled("solved", stairs, excess, force, violation)
            linear, age, last = [], 0, size
            continue
        if size > 0.7 * last and age:
            linear, age, last = [], 0, np.inf if size > noise else size
            continue
        table = stairs[0].table.copy()
        table.put(places, m + move)
        before, stairs = (
            stairs,
            [_stepped(s, step, table) for s, step in zip(stairs, steps, strict=True)],
        )
        for each, old, new in zip(linear, before, stairs, strict=True):
            each.update(old, new)
        linear, age = (linear, age + 1) if size < 0.5 * NEARBY else ([], 0)
        last = size
    return Settled("failed", stairs)


def _closed(stairs: Staircase) -> bool:
    return bool((stairs.rises.sum(axis=1) < CLOSED * (1 - stairs.q_min) + FROZEN_RISE).all())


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


def _size(stairs: Staircase, step: Array) -> float:
    """The size of a step in u. A rise that is tiny beside the largest counts for less."""
    values = np.exp(stairs.u[: -stairs.shape.steps])
    weights = np.ones_like(step)
    weights[: values.size] = np.fmin(1e3 * values / stairs.rises.max(), 1)
    return float(abs(weights * step).max())


def _stepped(stairs: Staircase, step: Array, table: Array) -> Staircase:
    """Take a step, cut to a factor of e in any unknown, and further while the equations fail."""
    step = step / max(_size(stairs, step), 1)
    for _ in range(6):
        moved = stairs.moved(stairs.u + np.clip(step, -3, 3), table)
        if abs(moved.residuals).max() < max(3 * abs(stairs.residuals).max(), 0.3):
            break
        step = step / 3
    return moved
