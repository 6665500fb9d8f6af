"""Python's handle on the kernels: one machine's workspace, and the solutions that it finds."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.errors import InputError
from phasediag.model.laws import Law
from phasediag.model.machine import Machine
from phasediag.saddle.kernels import layout
from phasediag.saddle.kernels.atoms import MOST_IN_HALF, TOTALS
from phasediag.saddle.kernels.layout import Loadings, Rule, System, Work, Workspace
from phasediag.saddle.kernels.reference import by_address
from phasediag.saddle.kernels.relax import STABLE, distance, linearise, relax, softest
from phasediag.saddle.kernels.sweep import SAME
from phasediag.saddle.parameters import as_chain, pack
from phasediag.saddle.quadrature import make_rule

LARGEST_WORKSPACE = 2 * 2**30
"""In bytes. It limits bonds and modes jointly."""


class Solution(NamedTuple):
    """A solution in the kernels' layout: x, (layer, 1 + 2K), and its summary."""

    x: Array
    summary: Array

    @property
    def free_energy(self) -> float:
        return float(self.summary[layout.FREE_ENERGY])

    def distance(self, other: "Solution") -> float:
        """The largest difference in any order parameter."""
        return distance(self.x, other.x)


def overlaps(x: Array, bonds: int) -> tuple[Array, Array]:
    """m and m̄, each (…, bond, mode), of states x, (…, layer, 1 + 2K)."""
    modes = x.shape[-1] // 2
    m_bar = x[..., ::-1, 1 : 1 + modes] if x.shape[-2] == bonds else x[..., 1:, 1 : 1 + modes]
    return x[..., :bonds, 1 + modes :], m_bar


def condensed(x: Array, rho: Array, w: Array) -> Mask:
    """Which modes are condensed on which bonds, (…, bond, mode).

    Along a group the overlaps can decay until they underflow, so one nonzero overlap speaks for
    the whole run of bonds that ρ ties together.
    """
    m, m_bar = overlaps(x, w.shape[-2])
    mask = (m != 0) | (m_bar != 0)
    if w.shape[-2] > 1:
        tied = (w > 0) & (abs(rho) > layout.UNCORRELATED)[..., None, :]
        while (spread := tied[..., 1:, :] & tied[..., :-1, :] & np.diff(mask, axis=-2)).any():
            mask[..., 1:, :] |= spread
            mask[..., :-1, :] |= spread
    return mask


def workspace_bytes(machine: Machine) -> int:
    """The memory of one `Solver`. Refuses a machine whose bonds and modes are jointly too many."""
    size, band = _system_shape(machine)
    needed = 8 * (2 * size * band + (2 * machine.n_modes + 2) ** 2 + 16 * size)
    needed += 8 * math.prod(_halves_shape(machine))
    if needed > LARGEST_WORKSPACE:
        raise InputError(
            f"{machine.n_bonds:,} bonds of {machine.n_modes:,} modes would need "
            f"{needed / 2**30:,.1f} GiB of memory, and the limit is {LARGEST_WORKSPACE >> 30} GiB. "
            "Use fewer modes in w, or a smaller depth."
        )
    return needed


def _system_shape(machine: Machine) -> tuple[int, int]:
    size = machine.n_layers + 2 * machine.n_bonds * machine.n_modes
    return size, 2 * min(size - 1, 6 * machine.n_modes + 2) + 1


def _halves_shape(machine: Machine) -> tuple[int, int, int]:
    """Room for the atoms of either half of a layer's loadings, if the law is discrete."""
    if not Law.parse(machine.law).discrete:
        return 0, 0, 0
    terms = min(machine.n_modes + 1, MOST_IN_HALF.bit_length())
    return 2, min(3**terms, MOST_IN_HALF) + 1, TOTALS + 1 + terms


class Solver:
    """Solves machines of one shape and law, at whatever is written into `chain.theta`.

    It belongs to one thread. After `relax`, `work` describes the solution just found.
    """

    def __init__(self, machine: Machine, rule: Rule | None = None) -> None:
        workspace_bytes(machine)
        layers, bonds, modes = machine.n_layers, machine.n_bonds, machine.n_modes
        size, band = _system_shape(machine)
        n = 2 * modes + 2
        self.machine = machine
        self.shape = (layers, 1 + 2 * modes)
        self.chain = as_chain(machine, pack(machine))
        self.rule = make_rule(machine) if rule is None else rule
        halves = np.zeros(_halves_shape(machine))
        loadings = Loadings._make([*np.zeros((4, n)), np.zeros((n, n)), np.zeros((4, n)), halves])
        self.system = System(
            shape=np.zeros(2, np.int64),
            q_slot=np.zeros(layers, np.int64),
            slot=np.zeros((bonds, modes, 2), np.int64),
            role=np.zeros(size, np.int64),
            jacobian=np.zeros((size, band)),
            factors=np.zeros((size, band)),
            vector=np.zeros(size),
        )
        self.work = Work(
            image=np.zeros(self.shape),
            step=np.zeros((3, *self.shape)),
            layers=np.zeros((layers, layout.LAYER_ERROR + 1)),
            growth=np.zeros((bonds, modes)),
            edges=np.zeros(bonds),
            groups=np.zeros((bonds * modes, 3), np.int64),
            ports=np.zeros((n, 4), np.int64),
            gains=np.zeros(n),
        )
        self._start = np.zeros(self.shape)
        self._start[:, 0] = 1
        self._m, self._m_bar = overlaps(self._start, bonds)
        self.space = by_address(Workspace(self.chain, self.rule, loadings, self.system, self.work))

    def relax(self, start: Array, goal: int = STABLE) -> Solution | None:
        """The solution that `start` leads to, or None. See `kernels.relax` for the goals."""
        x, summary = start.copy(), np.empty(layout.SUMMARY_SIZE)
        return Solution(x, summary) if relax(self.space, x, goal, summary) else None

    def relax_all(self, starts: Iterable[Array], known: Iterable[Solution] = ()) -> list[Solution]:
        """`known`, and the distinct stable states that the starts lead to, least f first."""
        found = list(known)
        for start in starts:
            new = self.relax(start)
            if new is not None and not any(_same(new, old) for old in found):
                found.append(new)
        return sorted(found, key=lambda solution: solution.free_energy)

    def start(self, m: Array | float, m_bar: Array | None = None) -> Array:
        """A starting point with q = 1, from overlaps that broadcast to (bond, mode)."""
        self._m[...], self._m_bar[...] = m, m if m_bar is None else m_bar
        return self._start.copy()

    def softest(self, precision: float = 1e-6) -> tuple[float, Array]:
        """The leading eigenvalue less 1 at the last solution, and its direction, shaped like x."""
        direction = np.zeros(self.shape)
        return softest(self.space, direction, precision), direction

    def linearise(self, x: Array) -> tuple[Array, Array]:
        """F(x), and its dense Jacobian by the entries of x. Uncondensed entries get zeros."""
        linearise(self.space, x.copy())
        size, half = self.system.shape
        rows, columns = np.indices((size, size))
        band = self.system.jacobian[rows, np.clip(columns - rows + half, 0, 2 * half)]
        basis = self._basis()
        jacobian = (
            basis @ np.where(abs(columns - rows) <= half, band, 0) @ (basis / (basis**2).sum(0)).T
        )
        return self.work.image.copy(), jacobian

    def _basis(self) -> Array:
        """The change of x along each unknown of the linear system, (entry of x, unknown)."""
        basis = np.zeros((self.system.shape[0], *self.shape))
        basis[self.system.q_slot, np.arange(self.shape[0]), 0] = 1
        m, m_bar = overlaps(basis, self.machine.n_bonds)
        b, mode = np.nonzero(self.system.slot[..., 0] >= 0)
        odd, even = self.system.slot[b, mode].T
        m[odd, b, mode], m_bar[odd, b, mode] = 1, -1
        m[even, b, mode] = m_bar[even, b, mode] = 1
        return basis.reshape(len(basis), -1).T


def _same(a: Solution, b: Solution) -> bool:
    return abs(a.free_energy - b.free_energy) <= SAME * abs(a.free_energy) and a.distance(b) < SAME
