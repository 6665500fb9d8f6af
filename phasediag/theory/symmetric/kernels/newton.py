"""Solve x = F(x) for the condensed groups.

Each step solves ((1 + shift) − J) δ = F(x) − x. A large shift makes this damped iteration, and a
vanishing one Newton's method. The shift is the least that keeps the step within a trust radius
and, on a descent, the matrix stable. A descent thus follows the flow dx/dt = F(x) − x into the
basin of a stable state, and does not slow down near a continuous transition.
"""

import math

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import inlined, small
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.symmetric.kernels.banded import factor, noise_is_stable
from phasediag.theory.symmetric.kernels.equations import evaluate
from phasediag.theory.symmetric.kernels.general.barriers import (
    awaken,
    keeps_potential,
    make_room,
    restrain,
)
from phasediag.theory.symmetric.kernels.general.noise import revised
from phasediag.theory.symmetric.kernels.layout import MARGINAL, Work, Workspace
from phasediag.theory.symmetric.kernels.observables import glass_temperature, is_unbiased
from phasediag.theory.symmetric.kernels.unknowns import number, solve

MOST_STEPS = 600
LONGEST_STEP = 0.3


@inlined
def settle(
    space: Workspace, groups: Indices, x: Array, descend: bool
) -> tuple[float, bool, float, int]:
    """Converge x in place, and leave the averages and the Jacobian there in `work` and `system`.

    Returns the residual (infinite on failure), whether x is stable, and the amplitude and index
    of its weakest group.
    """
    chain, system, work = space.chain, space.system, space.work
    radius, shift, last, revisions = LONGEST_STEP, 0.0, math.inf, 0
    for layer in range(len(x)):
        x[layer, 0] = min(abs(x[layer, 0]), work.largest_q[0])
    make_room(space.general, chain, x)
    for count in range(MOST_STEPS):
        weakest, which = number(chain, system, groups, x)
        if weakest == math.inf and not chain.kinds.size and is_unbiased(chain):
            _settle_paramagnet(chain, work, x)
        residual = evaluate(space, x)
        if residual == math.inf:
            break
        # On a ring of solutions J has the eigenvalue 1, and round-off must not drive x along it.
        least = max(1e-9 * weakest, 1e-14) if weakest < math.inf else 1e-14
        shift, size, stable = _step(space, x, residual, least, shift, radius, descend)
        noise = 1e-13 if count < 80 else 1e-10
        if (size < 1e-12 and residual < 1e-11) or (residual < noise and size > 0.9 * last):
            if revised(space.general, space, x, (descend, revisions)):
                revisions += 1
            elif noise_is_stable(system, 4 * MARGINAL):
                return residual, stable or factor(system, least + 1e-10) <= 0, weakest, which
            else:
                for layer in range(len(x)):
                    x[layer, 0] = max(x[layer, 0], 0.5)
            radius, last = LONGEST_STEP, math.inf
            continue
        awaken(space.general, space, x)
        restrain(space.general, space, x)
        if advance(work, x) < -0.3 * size * last and size > 0.5 * last:
            radius = 0.5 * min(size, last)
        else:
            radius = min(1.5 * radius, LONGEST_STEP / (1 + count // 60))
        last = size
    return math.inf, False, math.inf, 0


@inlined
def _settle_paramagnet(chain: Chain, work: Work, x: Array) -> None:
    """Above the glass temperature, q is exactly 0."""
    if glass_temperature(chain, work) <= chain.theta[TEMPERATURE] * (1 + MARGINAL):
        for layer in range(len(x)):
            x[layer, 0] = 0.0


@inlined
def _step(
    space: Workspace,
    x: Array,
    residual: float,
    least: float,
    earlier: float,
    radius: float,
    descend: bool,
) -> tuple[float, float, bool]:
    """Put the step in `work.step[0]`. Return its shift, its size, and whether J is stable."""
    system, work, shift, stable = space.system, space.work, least, False
    while shift < 1e200:
        floor = max(residual, earlier / 9)
        if noise_is_stable(system, shift):
            unstable = factor(system, shift)
            stable = stable or (shift == least and unstable == 0)
            if unstable == 0 or not descend:
                size = solve(system, work.excess, work.step[0])
                if size <= radius and keeps_potential(space.general, space.chain, x, work.step[0]):
                    return shift, size, stable
                floor = 0.3 * residual / radius
        shift = max(3 * shift, floor)
    return shift, math.inf, False


@small
def advance(work: Work, x: Array) -> float:
    """Take the step in `work.step[0]`, keeping q in its range.

    Returns its product with the step before, at the entry where that is largest. A negative
    product shows that the iteration oscillates.
    """
    step, product = work.step, 0.0
    for layer in range(len(x)):
        q = x[layer, 0]
        for column in range(x.shape[1]):
            term = step[0, layer, column] * step[1, layer, column]
            product = term if abs(term) > abs(product) else product
            step[1, layer, column] = step[0, layer, column]
            x[layer, column] += step[0, layer, column]
        if x[layer, 0] < 0:
            x[layer, 0] = min(0.1 * q, work.image[layer, 0])
        x[layer, 0] = min(x[layer, 0], work.largest_q[0])
    return product
