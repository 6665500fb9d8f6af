"""The one linearisation: (1 + shift) − J, factored in a time that is linear in the depth.

It gives Newton's step, the force on a held state and the responses, and its pivots give stability.
The matrix is banded, and is stored as (unknown, band) with the diagonal in the middle column. It
takes each mode's (m − m̄)/2 and (m + m̄)/2 in place of its m and m̄.

Up to factors on its rows, the matrix is the Hessian of f. A stable f has a maximum along each
m − m̄ and a minimum along each m + m̄. So by Sylvester's law of inertia, the pivots count the
eigenvalues of J_oo + J_oc (1 − J_cc)⁻¹ J_co that lie above 1, where o stands for the overlaps, and
c for q and χ. No rows are exchanged, since the leading blocks are shorter chains.
"""

import math

from phasediag.runtime.jit import Record, compiled, index
from phasediag.theory.records import LOWER_OVERLAP, NOISE_CHI, Room


@compiled
def factor(room: Room, shift: float) -> int:
    """Put the LU factors in `lu`, and return the number of unstable directions.

    A layer's pivots count together. If their product is negative, letting that layer follow has
    changed the number by one, and it is taken to remove one if there are any.
    """
    point, unknowns, jacobian, lu = room.point[0], room.unknowns, room.jacobian, room.lu
    size, half, unstable, flipped = point.n_unknowns, point.band, 0, False
    for row in range(size):
        for column in range(2 * half + 1):
            lu[row, column] = -jacobian[row, column]
        lu[row, half] += 1.0 + shift
    for k in range(size):
        pivot, role, reach = lu[k, half] or 1e-30, unknowns[k].role, min(half, size - 1 - k)
        if role < LOWER_OVERLAP:
            flipped = flipped != (pivot < 0)
            if flipped and not (reach and unknowns[k + 1].role == NOISE_CHI):
                unstable, flipped = unstable + (-1 if unstable > 0 else 1), False
        elif pivot < 0:
            unstable += -1 if role == LOWER_OVERLAP else 1
        lu[k, half] = inverse = 1.0 / pivot
        end = half + reach + 1
        while end > half + 1 and not lu[k, index(end - 1)]:  # Most rows stop short of the edge.
            end -= 1
        for d in range(1, reach + 1):
            row = index(k + d)
            lu[row, index(half - d)] = multiple = lu[row, index(half - d)] * inverse
            for i in range(half + 1, end if multiple else 0):
                lu[row, index(i - d)] -= multiple * lu[index(k), index(i)]
    return unstable


@compiled
def solve(room: Room) -> float:
    """Solve the factored system for the right-hand side in each unknown's `step`, in place.

    Both sides are in the units of x. Returns the largest entry of the solution.
    """
    point, unknowns, lu = room.point[0], room.unknowns, room.lu
    size, half, largest = point.n_unknowns, point.band, 0.0
    for row in range(size):
        own = unknowns[row]
        if own.role == LOWER_OVERLAP:
            other = unknowns[row + 1]
            m, m_bar = own.step * own.stretch, other.step * other.stretch
            own.step, other.step = 0.5 * (m - m_bar), 0.5 * (m + m_bar)
        total = own.step * (own.stretch if own.role < LOWER_OVERLAP else 1.0)
        for d in range(1, min(half, row) + 1):
            total -= lu[index(row), index(half - d)] * unknowns[index(row - d)].step
        own.step = total
    for row in range(size - 1, -1, -1):
        total = unknowns[row].step
        for d in range(1, min(half, size - 1 - row) + 1):
            total -= lu[index(row), index(half + d)] * unknowns[index(row + d)].step
        unknowns[row].step = total * lu[row, half]
    for row in range(size):
        own = unknowns[row]
        if own.role == LOWER_OVERLAP:
            other = unknowns[row + 1]
            own.step, other.step = other.step + own.step, other.step - own.step
        own.step /= own.stretch
        largest = max(largest, math.fabs(own.step)) if own.step == own.step else math.inf
    return largest


@compiled
def q_and_chi_are_stable(room: Room, shift: float) -> bool:
    """Whether the eigenvalues λ of J_cc, the block of q and χ, have real parts below z = 1 + shift.

    It is block tridiagonal. For two layers the last pivot block has the eigenvalues p = z − λ²/z,
    and the condition is Re p > (Im p)²/4z. Along a longer chain each pivot block must have Re p >
    0, which is the same condition wherever the eigenvalues are real.
    """
    layers = room.layers
    z = 1.0 + shift
    a, b, c, d = z, 0.0, 0.0, z
    for i in range(1, len(layers)):
        down = _block(room, layers[i], layers[i - 1], z)
        up = _block(room, layers[i - 1], layers[i], z)
        scale = 1.0 / (a * d - b * c)
        loop = _times(down, _times((scale * d, -scale * b, -scale * c, scale * a), up))
        a, b, c, d = z - loop[0], -loop[1], -loop[2], z - loop[3]
        mean, determinant = 0.5 * (a + d), a * d - b * c
        twist = max(determinant - mean * mean, 0.0) if len(layers) == 2 else 0.0
        if not (determinant > 0 and mean > twist / (4.0 * z)):
            return False
    return True


Block = tuple[float, float, float, float]
"""A 2 × 2 matrix, row by row."""


@compiled
def _block(room: Room, layer: Record, other: Record, z: float) -> Block:
    """The derivatives of one layer's q and χ by another's, with its own y eliminated."""
    half, jacobian, q, y = room.point[0].band, room.jacobian, layer.q_slot, layer.y_slot
    place = half + other.q_slot - q
    if min(layer.chi_slot, other.chi_slot) < 0:
        return jacobian[q, place], 0.0, 0.0, 0.0
    a, b = jacobian[q, place], jacobian[q, place + 1]
    c, d = jacobian[q + 1, place - 1], jacobian[q + 1, place]
    if y < 0:
        return a, b, c, d
    by_q, by_chi, pivot = jacobian[y, place + 1], jacobian[y, place + 2], z - jacobian[y, half]
    of_q, of_chi = jacobian[q, half - 1] / pivot, jacobian[q + 1, half - 2] / pivot
    return a + of_q * by_q, b + of_q * by_chi, c + of_chi * by_q, d + of_chi * by_chi


@compiled
def _times(x: Block, y: Block) -> Block:
    (a, b, c, d), (e, f, g, h) = x, y
    return a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h
