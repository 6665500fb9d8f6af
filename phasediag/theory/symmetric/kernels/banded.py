"""Factor (1 + shift) − J in time linear in the depth, and read local stability from the pivots.

Up to positive factors on its rows, and a sign on those of m − m̄, the matrix is the Hessian of
the free energy. By Sylvester's law of inertia, its pivots therefore count the eigenvalues of the
reduced Jacobian J_oo + J_oc (1 − J_cc)⁻¹ J_co that lie above 1. At a stable state the leading
blocks are shorter chains, which are stable too, so the elimination needs no row exchanges.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import index, inner, kernel, small, vectorised
from phasediag.theory.symmetric.kernels.general.pivots import blocks_are_stable, unstable_directions
from phasediag.theory.symmetric.kernels.layout import System, noise_unknowns

LONG = 16
"""A longer row is worth a call to vector instructions."""


@inner
def factor(system: System, shift: float) -> int:
    """LU-factor into `system.factors`, and return the number of unstable directions."""
    size, half, lu = system.shape[0], system.shape[1], system.factors
    for row in range(size):
        for column in range(2 * half + 1):
            lu[row, column] = -system.jacobian[row, column]
        lu[row, half] += 1 + shift
    unstable = 0
    for k in range(size):
        pivot = lu[k, half] if lu[k, half] else 1e-30
        unstable += system.role[k] if pivot < 0 else 0
        lu[k, half] = inverse = 1 / pivot
        reach, source = min(half, size - 1 - k), lu[k, half + 1 :]
        for d in range(reach):
            target = lu[index(k + d + 1), half - d - 1 :]
            target[0] = multiplier = target[0] * inverse
            if multiplier and reach > LONG:
                _subtract(target[1:], multiplier, source, reach)
            elif multiplier:
                for i in range(reach):
                    target[index(i + 1)] -= multiplier * source[index(i)]
    return unstable_directions(system.stretch, system, unstable)


@vectorised
def _subtract(target: Array, multiplier: float, source: Array, count: int) -> None:
    """Take a multiple of one row's first entries from another's."""
    for i in range(count):
        target[i] -= multiplier * source[i]


@small
def substitute(system: System) -> None:
    """Solve in place for the right-hand side in `system.vector`."""
    size, half, lu, y = system.shape[0], system.shape[1], system.factors, system.vector
    for row in range(size):
        total = y[row]
        for d in range(1, min(half, row) + 1):
            total -= lu[row, index(half - d)] * y[index(row - d)]
        y[row] = total
    for row in range(size - 1, -1, -1):
        total = y[row]
        for d in range(1, min(half, size - 1 - row) + 1):
            total -= lu[index(row), index(half + d)] * y[index(row + d)]
        y[row] = total * lu[row, half]


@small
def noise_is_stable(system: System, shift: float) -> bool:
    """Whether the tridiagonal block (1 + shift) − J_cc, of the q alone, has positive pivots."""
    if noise_unknowns(system.stretch) == 2:
        return blocks_are_stable(system.stretch, system, shift)
    half, pivot = system.shape[1], 1 + shift
    for layer in range(1, system.q_slot.size):
        low, high = system.q_slot[layer - 1], system.q_slot[layer]
        loop = system.jacobian[low, half + high - low] * system.jacobian[high, half + low - high]
        pivot = 1 + shift - loop / pivot
        if pivot <= 0:
            return False
    return True


@kernel
def soft_mode(system: System, precision: float) -> float:
    """The leading eigenvalue less 1, to a relative precision. `vector` gets its direction.

    It is the least shift at which the matrix is stable, which is bracketed and then bisected.
    """
    low, high, trial = -1.0, math.inf, 1.0
    while True:
        if trial >= 1e200 or (noise_is_stable(system, trial) and factor(system, trial) == 0):
            high = trial
        else:
            low = trial
        if high < math.inf and high - low <= precision * abs(high) + 1e-15:
            break
        trial = 0.5 * (low + high) if high < math.inf else 4 * trial
    factor(system, high)
    for i in range(system.shape[0]):
        system.vector[i] = math.sin(1.0 + i * i)  # Any vector without a symmetry.
    for _ in range(4):
        substitute(system)
        largest = 0.0
        for i in range(system.shape[0]):
            largest = max(largest, abs(system.vector[i]))
        for i in range(system.shape[0]):
            system.vector[i] /= largest
    return 0.5 * (low + high)
