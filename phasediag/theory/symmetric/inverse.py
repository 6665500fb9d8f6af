"""What follows from the factors of `linear`: the softest direction, and the inverse of 1 − J."""

import math
from functools import cached_property

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import Record, Records, compiled, index, kernel
from phasediag.theory.layered.inverse import Across
from phasediag.theory.linear import factor, q_and_chi_are_stable, solve
from phasediag.theory.records import LOWER_OVERLAP, POTENTIAL, Room
from phasediag.theory.symmetric.evaluation import Evaluations


@kernel
def soft_mode(room: Room, direction: Array) -> float:
    """The leading eigenvalue of the room's Jacobian, less 1. A table gets its direction.

    It is the least shift at which the matrix is stable, which is bracketed and then bisected.
    """
    point, unknowns = room.point[0], room.unknowns
    low, high, trial = -1.0, math.inf, 1.0
    while high == math.inf or high - low > 1e-6 * math.fabs(high) + 1e-15:
        stable = q_and_chi_are_stable(room, trial)
        if trial >= 1e200 or (stable and factor(room, trial) == 0):
            high = trial
        else:
            low = trial
        trial = 0.5 * (low + high) if high < math.inf else 4 * trial
    factor(room, high)
    for i in range(point.n_unknowns):
        unknowns[i].step = math.sin(1.0 + i * i)  # Any vector without a symmetry.
    for _ in range(4):
        largest = solve(room)
        for i in range(point.n_unknowns):
            own = unknowns[i]
            direction[own.layer, own.column] = own.step = own.step / largest
    return 0.5 * (low + high)


class BandedInverse:
    """The `Inverse` of some evaluated points. Its cost is linear in the depth.

    The room must last have held one of those points.
    """

    def __init__(self, room: Room, points: Evaluations, shift: float) -> None:
        self._room, self._points, self._shift = room, points, shift
        self._slots = room.modes["slot"].copy()

    def between(self, left: Array, right: Array) -> Array:
        left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
        _between(self._room, self._points, self._shift, left, right, found := np.empty(len(left)))
        return found

    @property
    def across(self) -> Across:
        return across(self._inverted[0], self._slots)

    @property
    def size(self) -> Array:
        return self._inverted[1]

    @cached_property
    def _inverted(self) -> tuple[Array, Array]:
        rows, sizes = np.zeros((*self._points.unknowns.shape, 3)), np.empty(len(self._points.x))
        _invert_all(self._room, self._points, self._shift, rows, sizes)
        return rows, sizes


def across(bands: Array, slots: Indices) -> Across:
    """The entries between each mode's m and m̄, from a banded matrix, (point, unknown, band)."""
    half, present = bands.shape[2] // 2, slots >= 0
    odd, even = bands[:, slots * present], bands[:, (slots + 1) * present]
    diagonal, beside = even[..., half] - odd[..., half], odd[..., half + 1] - even[..., half - 1]
    return Across(present * (diagonal + beside) / 2, present * (diagonal - beside) / 2)


@compiled
def _factor_at(room: Room, points: Evaluations, p: int, shift: float) -> None:
    """Put one point's linear system into the room, and factor it."""
    unknowns, jacobians = points.unknowns, points.jacobians
    for i in range(unknowns.shape[1]):
        room.unknowns[i].stretch = unknowns[p, i].stretch
        for column in range(jacobians.shape[2]):
            room.jacobian[i, column] = jacobians[p, i, column]
    factor(room, shift)


@kernel
def _between(
    room: Room, points: Evaluations, shift: float, left: Array, right: Array, out: Array
) -> None:
    """left · ((1 + shift) − J)⁻¹ · right at each point. Both are tables of actual values."""
    unknowns = room.unknowns[: room.point[0].n_unknowns]
    for p in range(len(out)):
        _factor_at(room, points, p, shift)
        out[p] = 0.0
        for own in unknowns:
            own.step = (
                0.0 if own.role == POTENTIAL else right[p, own.layer, own.column] / own.stretch
            )
        solve(room)
        for own in unknowns:
            if own.role != POTENTIAL:
                out[p] += left[p, own.layer, own.column] * own.step * own.stretch


@kernel
def _invert_all(room: Room, points: Evaluations, shift: float, rows: Array, sizes: Array) -> None:
    """With Z the inverse, give each mode's block of ZJ as a band of three, and Σ |Z| over the band.

    ZJ is Z − 1, but keeps its digits where J is small.
    """
    point, z = room.point[0], room.lu
    size, half, unknowns, jacobian = point.n_unknowns, point.band, room.unknowns, room.jacobian
    for p in range(len(sizes)):
        _factor_at(room, points, p, shift)
        sizes[p] = _invert(point, z, unknowns)
        for odd in range(size):
            for entry in range(4 if unknowns[odd].role == LOWER_OVERLAP else 0):
                i, j = odd + entry // 2, odd + entry % 2
                for k in range(max(odd + 1 - half, 0), min(odd + half + 1, size)):
                    rows[p, i, 1 + j - i] += z[i, half + k - i] * jacobian[k, half + j - k]


@compiled
def _invert(point: Record, z: Array, scratch: Records) -> float:
    """Replace the factors by the band of Z = U⁻¹L⁻¹, and return the sum of its entries' sizes.

    This is Takahashi's recurrence. UZ and ZL are triangular, which gives each row and column of Z
    from the later ones within the band. The unknowns' `step` and `by_force` hold that column and
    row.
    """
    size, half, total = point.n_unknowns, point.band, 0.0
    for i in range(size - 1, -1, -1):
        reach, inverse = min(half, size - 1 - i), z[i, half]
        for d in range(reach):
            scratch[d].step, scratch[d].by_force = z[i + 1 + d, half - 1 - d], 0.0
        for d in range(reach):
            later, upper, below = index(i + 1 + d), inverse * z[i, half + 1 + d], 0.0
            for e in range(reach):
                entry = z[later, index(half - d + e)]
                below -= entry * scratch[e].step
                scratch[e].by_force -= upper * entry
            z[later, half - 1 - d] = below
            z[i, half] -= upper * below
            total += abs(below)
        for d in range(reach):
            z[i, half + 1 + d] = scratch[d].by_force
            total += abs(scratch[d].by_force)
        total += abs(z[i, half])
    return total
