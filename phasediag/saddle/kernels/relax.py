"""From a starting point to a solution: condense what grows, and shed what is only marginal."""

import math

from phasediag.arrays import Array, Indices
from phasediag.saddle.kernels import entry, inlined, small
from phasediag.saddle.kernels.banded import soft_mode
from phasediag.saddle.kernels.equations import evaluate
from phasediag.saddle.kernels.groups import find_growth, list_groups, make_positive, members, reset
from phasediag.saddle.kernels.layout import MARGINAL, RESIDUAL, UNSTABLE, System, Work, Workspace
from phasediag.saddle.kernels.newton import settle
from phasediag.saddle.kernels.observables import replica_stability, thermodynamics
from phasediag.saddle.kernels.unknowns import number, unpack

NEAREST = 0
"""The nearest solution with no new group, stable or not."""
DESCEND = 1
"""The solution that x flows to with no new group. A symmetry of x may hold it on a saddle."""
STABLE = 2
"""The locally stable state that x flows to."""

SEED = 0.01
"""The size of the push along an unstable direction."""
WEAK = 2e-3
"""A group below this amplitude must show that it grows on the state without it."""


@entry
def relax(space: Workspace, x: Array, goal: int, summary: Array) -> bool:
    """Move x to a solution of the kind `goal`, and fill its summary. False if that fails.

    A weak group is put on trial: it is removed, and restored only if it grows again.
    """
    chain, system, work = space.chain, space.system, space.work
    groups = work.groups[: list_groups(chain, work.groups)]
    on_trial, cleared = -1, False
    for _ in range(60 + 2 * chain.w.size):
        residual, stable, weakest, which = settle(space, groups, x, goal != NEAREST)
        growth = find_growth(chain, system, work, groups) if residual < math.inf else math.inf
        if on_trial >= 0:
            mode, first, _ = members(groups, on_trial)
            on_trial = -1
            if growth == math.inf or work.growth[first, mode] > 1 + MARGINAL:
                copy(work.step[2], x)
                cleared = True
                continue
        if residual == math.inf:
            return False
        if weakest < WEAK and not cleared:
            copy(x, work.step[2])
            reset(x, members(groups, which), 0.0, 0.0)
            on_trial = which
            continue
        cleared = False
        if goal == STABLE and not stable:
            _push(system, work, x, min(SEED, 0.3 * weakest) if weakest > 1e-6 else SEED)
        elif goal == STABLE and growth > 1 + MARGINAL:
            _condense(system, work, groups, x)
        else:
            thermodynamics(chain, work, x, summary)
            replica_stability(chain, work, weakest < math.inf, summary)
            summary[RESIDUAL], summary[UNSTABLE] = residual, 0.0 if stable else 1.0
            make_positive(groups, x)
            return True
    return False


@entry
def linearise(space: Workspace, x: Array) -> float:
    """Evaluate the equations and their Jacobian at any x, and return the residual."""
    groups = space.work.groups
    number(space.chain, space.system, groups[: list_groups(space.chain, groups)], x)
    return evaluate(space, x)


@entry
def softest(space: Workspace, out: Array, precision: float) -> float:
    """The Jacobian's leading eigenvalue less 1. `out`, shaped like a state, gets its direction."""
    excess = soft_mode(space.system, precision)
    unpack(space.system, out)
    return excess


@entry
def distance(x: Array, other: Array) -> float:
    """The largest difference between two states in any order parameter."""
    largest = 0.0
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            largest = max(largest, abs(x[layer, column] - other[layer, column]))
    return largest


@small
def copy(source: Array, target: Array) -> None:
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
def _condense(system: System, work: Work, groups: Indices, x: Array) -> None:
    """Seed the groups that grow fastest: one, or as many as are condensed already."""
    condensed, seeded = (system.shape[0] - len(x)) // 2, 0
    while seeded < max(condensed, 1):
        fastest, chosen = 1 + MARGINAL, -1
        for g in range(len(groups)):
            mode, first, _ = members(groups, g)
            if work.growth[first, mode] > fastest * (1 + 1e-14):
                fastest, chosen = work.growth[first, mode], g
        if chosen < 0:
            return
        mode, first, end = group = members(groups, chosen)
        reset(x, group, 0.0, SEED)
        work.growth[first, mode] = 0.0
        seeded += end - first
