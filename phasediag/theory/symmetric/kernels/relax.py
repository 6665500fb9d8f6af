"""From a starting point to a solution: condense what grows, and shed what is only marginal."""

import math

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import inlined, kernel, small
from phasediag.theory.protocol import FREE_ENERGY
from phasediag.theory.sweep import Rows, Walker, advance
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.banded import soft_mode
from phasediag.theory.symmetric.kernels.general.observables import diverges, observed
from phasediag.theory.symmetric.kernels.groups import (
    find_growth,
    list_groups,
    make_positive,
    members,
    reset,
)
from phasediag.theory.symmetric.kernels.layout import (
    MARGINAL,
    System,
    Work,
    Workspace,
    noise_unknowns,
)
from phasediag.theory.symmetric.kernels.newton import settle
from phasediag.theory.symmetric.kernels.observables import replica_stability, thermodynamics
from phasediag.theory.symmetric.kernels.unknowns import unpack

NEAREST = 0
"""The nearest solution with no new group, stable or not."""
DESCEND = 1
"""The solution that x flows to with no new group. A symmetry of x may hold it on a saddle."""
STABLE = 2
"""The locally stable state that x flows to."""

SEED = 0.01
"""The size of the push along an unstable direction, unless the state's own order is weaker."""
NEUTRAL, LONG_FRONT = 1e-4, 8
"""A growth this near to 1 is neutral, and it takes this many such bonds to delay a descent."""
KEPT = 0.9 * MARGINAL
"""A group is kept at a lower growth than it is seeded at, or round-off could do both in turn."""


@kernel
def walk(space: Workspace, rows: Rows, walker: Walker, x: Array, most: int) -> None:
    """Relax the walker's guess, and then up to `most` further ones. x is its state, as a table."""
    while True:
        relax(space, walker.theta, x, walker.readings, np.int64(STABLE))  # type: ignore[arg-type]
        most -= 1
        if most < 0 or not advance(rows, walker):
            return


@kernel
def relax(space: Workspace, theta: Array, x: Array, readings: Array, goal: int) -> None:
    """`_relax` x at the parameters theta. On failure, the free energy is made infinite."""
    for i in range(theta.size):
        space.chain.theta[i] = theta[i]
    if not (diverges(space.general, space, x, readings) or _relax(space, x, goal, readings)):
        readings[FREE_ENERGY] = math.inf


@inlined
def _relax(space: Workspace, x: Array, goal: int, readings: Array) -> bool:
    """Move x to a solution of the kind `goal`, and fill its readings. False if that fails.

    Newton's method approaches a vanishing overlap only slowly, so a faint group is put on trial.
    It is removed, and restored only if it grows on the state without it. At a triple point, a
    group that barely grows vanishes each time that it is seeded. In the end it counts as marginal.
    """
    chain, system, work = space.chain, space.system, space.work
    groups = work.groups[: list_groups(chain, work.groups)]
    on_trial, cleared, spread, rounds = -1, False, False, 60 + 2 * chain.w.size
    for done in range(rounds):
        residual, stable, weakest, which = settle(space, groups, x, goal != NEAREST)
        growth = find_growth(chain, system, work, groups) if residual < math.inf else math.inf
        if on_trial >= 0:
            mode, first, _ = members(groups, on_trial)
            on_trial = -1
            if growth == math.inf or work.growth[first, mode] > 1 + KEPT:
                _copy(work.step[2], x)
                cleared = True
                continue
        if residual == math.inf:
            return False
        if weakest < layout.FAINT and not cleared:
            _copy(x, work.step[2])
            reset(x, members(groups, which), 0.0, 0.0)
            on_trial = which
            continue
        cleared, strongest = False, _largest_overlap(x)
        seed = min(SEED, strongest) if strongest else SEED
        if goal == STABLE and not stable:
            _push(system, work, x, min(seed, 0.3 * weakest) if weakest > 1e-6 else seed)
        elif goal == STABLE and growth > 1 + (MARGINAL if 2 * done < rounds else layout.SLACK):
            spread = spread or _spread_neutral(system, work, x, strongest)
            _condense(system, work, groups, x, seed)
        else:
            if not observed(space.general, space, x, readings):
                thermodynamics(chain, work, x, readings)
                replica_stability(chain, work, weakest < math.inf, readings)
            readings[layout.RESIDUAL], readings[layout.AMPLITUDE] = residual, strongest
            _polish(x, work.step[0], work.largest_q[0])
            if not space.loadings.law.skewed:
                make_positive(groups, x)
            _mark(system, work, readings, stable)
            return True
    return False


@small
def _largest_overlap(x: Array) -> float:
    largest = 0.0
    for layer in range(x.shape[0]):
        for column in range(1, x.shape[1] - 1 + x.shape[1] % 2):
            largest = max(largest, abs(x[layer, column]))
    return largest


@small
def _polish(x: Array, step: Array, largest_q: float) -> None:
    """Take the last Newton step, which was too short to need.

    A scan extrapolates from its states, and that would magnify the error that is left.
    """
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            if abs(step[layer, column]) < 1e-3 * abs(x[layer, column]):
                x[layer, column] += step[layer, column]
        x[layer, 0] = min(x[layer, 0], largest_q)


@small
def _mark(system: System, work: Work, readings: Array, stable: bool) -> None:
    """Note the status of each bond's modes. Then come the AT verdict, and local instability."""
    bonds, modes = work.growth.shape
    for b in range(bonds):
        for mode in range(modes):
            absent = layout.GROWING if work.growth[b, mode] > 1 + layout.SLACK else layout.ABSENT
            work.marks[b * modes + mode] = (
                layout.CONDENSED if system.slot[b, mode, 0] >= 0 else absent
            )
    work.marks[bonds * modes], work.marks[bonds * modes + 1] = (
        int(readings[layout.BROKEN]),
        not stable,
    )


@small
def _copy(source: Array, target: Array) -> None:
    """Copy one state onto another."""
    for layer in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[layer, column] = source[layer, column]


@inlined
def _push(system: System, work: Work, x: Array, size: float) -> None:
    """Move off a saddle, along its most unstable direction."""
    soft_mode(system, 0.05)
    unpack(system, work.step[0])
    for layer in range(len(x)):
        for column in range(1, x.shape[1]):
            x[layer, column] += size * work.step[0, layer, column]


@small
def _condense(system: System, work: Work, groups: Indices, x: Array, seed: float) -> None:
    """Seed the groups that grow fastest: one, or as many as are condensed already."""
    condensed, seeded = (system.shape[0] - noise_unknowns(system.stretch) * len(x)) // 2, 0
    while seeded < max(condensed, 1):
        fastest, chosen = 1 + MARGINAL, -1
        for g in range(len(groups)):
            mode, first, _ = members(groups, g)
            if work.growth[first, mode] > fastest * (1 + 1e-14):
                fastest, chosen = work.growth[first, mode], g
        if chosen < 0:
            return
        mode, first, end = group = members(groups, chosen)
        reset(x, group, 0.0, seed)
        work.growth[first, mode] = 0.0
        seeded += end - first


@inlined
def _spread_neutral(system: System, work: Work, x: Array, size: float) -> bool:
    """Spread a mode over the whole chain if it is neutral on many bonds. Return whether one was.

    Between uncorrelated Gaussian bonds, an absent one stays neutral until its neighbour condenses.
    A front would then cross the chain at one bond a round.
    """
    bonds, modes = work.growth.shape
    for mode in range(modes):
        neutral = condensed = 0
        for b in range(bonds):
            neutral += abs(work.growth[b, mode] - 1) < NEUTRAL
            condensed += system.slot[b, mode, 0] >= 0
        if condensed and neutral >= LONG_FRONT:
            reset(x, (mode, 0, bonds), 0.0, size)
            for b in range(bonds):
                work.growth[b, mode] = 0.0
            return True
    return False
