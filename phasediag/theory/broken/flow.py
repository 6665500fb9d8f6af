"""Sweeps that bring a staircase near its solution. They are slow, but do not stray.

Each follows the flow du/dt = residual for a short time. For spins that is plain iteration. In a
general machine q and χ chase each other round, the faster the nearer an unbounded layer is to
losing its potential. Plain iteration would spiral outwards, so there the sweeps are implicit.
"""

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels.equations import linearise
from phasediag.theory.broken.kernels.results import CHI_EQUILIBRIUM
from phasediag.theory.broken.linear import NUDGE
from phasediag.theory.broken.machine import bounded
from phasediag.theory.broken.newton import LONGEST_MOVE
from phasediag.theory.broken.staircase import Staircase

DAMPING, OVERLAP_DAMPING = 0.6, 0.5
"""The time of a plain sweep, for u and for the overlaps."""
MOST_HALVINGS = 12


def tilted(stairs: Staircase, sweeps: int) -> Staircase:
    """After some sweeps in which only the y move."""
    for _ in range(sweeps):
        if not np.isfinite(stairs.residuals).all():
            break
        move = np.zeros(stairs.u.size)
        move[stairs.tilts] = np.clip(DAMPING * stairs.residuals[stairs.tilts], -1, 1)
        stairs = stairs.moved(stairs.u + move, stairs.table)
    return stairs


def swept(stairs: Staircase, sweeps: int, places: Indices) -> Staircase:
    """After some sweeps of all of u, and of the overlaps at some places of the flattened table."""
    for _ in range(sweeps):
        pull = (stairs.image - stairs.table).take(places)
        if not np.isfinite(stairs.residuals).all():
            break
        if stairs.model.general:
            stairs = advanced(stairs, *_implicit(stairs, pull, places), places)
        else:
            move = np.clip(DAMPING * stairs.residuals, -1, 1)
            stairs = advanced(stairs, move, OVERLAP_DAMPING * pull, places)
    return stairs


def _implicit(stairs: Staircase, pull: Array, places: Indices) -> tuple[Array, Array]:
    """The moves of u and of the overlaps in a backward Euler step.

    It lasts for unit time, or less where the flow diverges, since it would otherwise turn back.
    """
    n = stairs.u.size
    jacobian = np.nan_to_num(
        linearise(stairs.model, stairs.shape, stairs.table, stairs.u, places, NUDGE)
    )
    jacobian[n:, n:] -= np.eye(len(places))
    rate = max(1, 2 * np.linalg.eigvals(jacobian).real.max())
    rates = np.concatenate([np.clip(stairs.residuals, -3, 3), pull])
    step = np.linalg.solve(rate * np.eye(len(rates)) - jacobian, rates)
    shift = step[n:] / max(1, abs(step[n:]).max(initial=0) / (2 * LONGEST_MOVE))
    return np.clip(step[:n], -1, 1), shift


def advanced(stairs: Staircase, move: Array, shift: Array, places: Indices) -> Staircase:
    """Move u and the overlaps, or less far if that would halve an unbounded layer's potential."""
    unbounded = ~bounded(stairs.model.chain)
    limit = 2 * stairs.results[unbounded, CHI_EQUILIBRIUM] + 1
    for _ in range(MOST_HALVINGS):
        table = stairs.table.copy()
        table.flat[places] += shift
        moved = stairs.moved(stairs.u + move, table)
        if (moved.results[unbounded, CHI_EQUILIBRIUM] < limit).all():
            break
        move, shift = move / 2, shift / 2
    return moved
