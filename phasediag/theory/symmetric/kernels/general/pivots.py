"""Local stability from the pivots, where each layer's q and χ form a block of two."""

from phasediag.arrays import Array
from phasediag.runtime.jit import seam, small
from phasediag.theory.symmetric.kernels.layout import System

Block = tuple[float, float, float, float]
"""A 2 × 2 matrix, row by row."""


@seam(lambda stretch, system, shift: False)
def blocks_are_stable(stretch: Array, system: System, shift: float) -> bool:
    """Whether the eigenvalues λ of J_cc, the block of q and χ, have real parts below z = 1 + shift.

    For two layers the last pivot block has the eigenvalues p = z − λ²/z, and the condition is
    Re p > (Im p)²/4z. Along a longer chain each pivot block must have Re p > 0, which is the same
    condition wherever the eigenvalues are real.
    """
    z = 1 + shift
    inverse = (1 / z, 0.0, 0.0, 1 / z)
    for layer in range(1, system.q_slot.size):
        low, high = system.q_slot[layer - 1], system.q_slot[layer]
        loop = _times(_block(system, high, low), _times(inverse, _block(system, low, high)))
        a, b, c, d = z - loop[0], -loop[1], -loop[2], z - loop[3]
        mean, determinant = 0.5 * (a + d), a * d - b * c
        twist = max(determinant - mean * mean, 0.0) if system.q_slot.size == 2 else 0.0
        if not (determinant > 0 and mean > twist / (4 * z)):
            return False
        inverse = (d / determinant, -b / determinant, -c / determinant, a / determinant)
    return True


@seam(lambda stretch, system, count: count)
def unstable_directions(stretch: Array, system: System, count: int) -> int:
    """Count again, from the factors, with each layer's two pivots taken together.

    If their product is negative, letting that layer follow has changed the number of unstable
    directions by one. It is taken to remove one if there are any.
    """
    count, layer, k, half = 0, 0, 0, system.shape[1]
    while k < system.shape[0]:
        negative = system.factors[k, half] < 0
        if layer < system.q_slot.size and k == system.q_slot[layer]:
            if negative != (system.factors[k + 1, half] < 0):
                count += -1 if count > 0 else 1
            layer, k = layer + 1, k + 2
        else:
            count, k = count + negative * system.role[k], k + 1
    return count


@small
def _block(system: System, row: int, column: int) -> Block:
    band, place = system.jacobian, system.shape[1] + column - row
    return band[row, place], band[row, place + 1], band[row + 1, place - 1], band[row + 1, place]


@small
def _times(x: Block, y: Block) -> Block:
    (a, b, c, d), (e, f, g, h) = x, y
    return a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h
