"""From a starting point to a solution: condense what grows, and shed what is only marginal."""

import math

from phasediag.arrays import Array
from phasediag.saddle.kernels import entry, inlined, small
from phasediag.saddle.kernels.banded import soft_mode
from phasediag.saddle.kernels.equations import evaluate
from phasediag.saddle.kernels.groups import amplitude, find_growth, group_end, make_positive, reset
from phasediag.saddle.kernels.layout import (
    MARGINAL,
    RESIDUAL,
    UNSTABLE,
    Chain,
    Loadings,
    Rule,
    System,
    Work,
)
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
def relax(
    chain: Chain,
    rule: Rule,
    loadings: Loadings,
    system: System,
    work: Work,
    x: Array,
    goal: int,
    summary: Array,
) -> bool:
    """Move x to a solution of the kind `goal`, and fill its summary. False if that fails.

    A weak group is put on trial: it is removed, and restored only if it grows again.
    """
    on_trial, cleared, trial_bond, trial_mode = False, False, 0, 0
    for _ in range(60 + 2 * chain.w.size):
        residual, stable = settle(chain, rule, loadings, system, work, x, goal != NEAREST)
        growth = find_growth(chain, work, x) if residual < math.inf else math.inf
        if on_trial:
            on_trial = False
            if growth == math.inf or work.growth[trial_bond, trial_mode] > 1 + MARGINAL:
                copy(work.step[2], x)
                cleared = True
                continue
        if residual == math.inf:
            return False
        weakest, trial_bond, trial_mode = _weakest_group(chain, x)
        if weakest < WEAK and not cleared:
            copy(x, work.step[2])
            reset(x, trial_bond, group_end(chain, trial_bond, trial_mode), trial_mode, 0.0, 0.0)
            on_trial = True
            continue
        cleared = False
        if goal == STABLE and not stable:
            _push(system, work, x, min(SEED, 0.3 * weakest) if weakest > 1e-6 else SEED)
        elif goal == STABLE and growth > 1 + MARGINAL:
            _condense(chain, system, work, x)
        else:
            thermodynamics(chain, work, x, summary)
            replica_stability(chain, work, weakest < math.inf, summary)
            summary[RESIDUAL], summary[UNSTABLE] = residual, 0.0 if stable else 1.0
            make_positive(chain, x)
            return True
    return False


@entry
def linearise(
    chain: Chain, rule: Rule, loadings: Loadings, system: System, work: Work, x: Array
) -> float:
    """Evaluate the equations and their Jacobian at any x, and return the residual."""
    number(chain, system, x)
    return evaluate(chain, rule, loadings, system, work, x)


@entry
def softest(system: System, out: Array, precision: float) -> float:
    """The Jacobian's leading eigenvalue less 1. `out`, shaped like a state, gets its direction."""
    excess = soft_mode(system, precision)
    unpack(system, out)
    return excess


@small
def copy(source: Array, target: Array) -> None:
    """Copy one state onto another."""
    for layer in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[layer, column] = source[layer, column]


@inlined
def _weakest_group(chain: Chain, x: Array) -> tuple[float, int, int]:
    """The amplitude, first bond and mode of the weakest condensed group; the last, on a tie."""
    weakest, at_bond, at_mode = math.inf, 0, 0
    for mode in range(chain.w.shape[1]):
        first = 0
        while first < chain.w.shape[0]:
            end = group_end(chain, first, mode)
            size = amplitude(x, first, end, mode)
            if 0 < size <= weakest:
                weakest, at_bond, at_mode = size, first, mode
            first = end
    return weakest, at_bond, at_mode


@inlined
def _push(system: System, work: Work, x: Array, size: float) -> None:
    """Move off a saddle, along its most unstable direction."""
    softest(system, work.step[0], 0.05)
    for layer in range(len(x)):
        for column in range(1, x.shape[1]):
            x[layer, column] += size * work.step[0, layer, column]


@inlined
def _condense(chain: Chain, system: System, work: Work, x: Array) -> None:
    """Seed the groups that grow fastest: one, or as many as are condensed already."""
    bonds, modes = chain.w.shape
    condensed = (system.shape[0] - len(x)) // 2
    seeded = 0
    while seeded < max(condensed, 1):
        fastest, first, at_mode = 1 + MARGINAL, -1, 0
        for mode in range(modes):
            for b in range(bonds):
                if work.growth[b, mode] > fastest * (1 + 1e-14):
                    fastest, first, at_mode = work.growth[b, mode], b, mode
        if first < 0:
            return
        end = group_end(chain, first, at_mode)
        reset(x, first, end, at_mode, 0.0, SEED)
        for b in range(first, end):
            work.growth[b, at_mode] = 0.0
        seeded += end - first
