"""The replica-symmetric theory behind the protocol. The equations themselves are in `kernels`."""

import math
import threading
from collections.abc import Callable, Collection, Container
from functools import lru_cache
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.machine import Machine
from phasediag.model.units import SPIN
from phasediag.runtime.jit import for_kernels
from phasediag.theory.layered.overlaps import actual
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.symmetry import SYMMETRY
from phasediag.theory.layered.theory import MODE, REPLICA, LayeredTheory
from phasediag.theory.protocol import (
    DIVERGENCE,
    ERROR,
    FREE_ENERGY,
    SCALE,
    Held,
    Label,
    Order,
    Solution,
)
from phasediag.theory.sweep import Rows, Walker
from phasediag.theory.symmetric.cooling import cooled, needs_cooling
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.banded import soft_mode
from phasediag.theory.symmetric.kernels.equations import COLDEST, evaluate
from phasediag.theory.symmetric.kernels.general.existence import divergence
from phasediag.theory.symmetric.kernels.groups import find_growth, list_groups
from phasediag.theory.symmetric.kernels.held import held_step
from phasediag.theory.symmetric.kernels.layout import Rule, Workspace
from phasediag.theory.symmetric.kernels.relax import DESCEND, NEAREST, STABLE, relax, walk
from phasediag.theory.symmetric.kernels.unknowns import number, unpack
from phasediag.theory.symmetric.quadrature import make_rule
from phasediag.theory.symmetric.report import table_fields
from phasediag.theory.symmetric.response import responses
from phasediag.theory.symmetric.workspace import new_workspace, workspace_bytes

WALK = 30_000
"""A sweep returns to Python after about this many microseconds, so that it can be stopped."""
COLD = 1e-5
"""Below this fraction of the largest parameter, T is too low to divide 1 − q by."""
RING_SHIFT = 1e-9
"""On a ring of solutions the Jacobian is singular, and this keeps a held state from drifting."""


class ReplicaSymmetric(LayeredTheory):
    """Solves the machines with the shape and law of a given one, by a rule of quadrature."""

    n_readings = layout.N_READINGS

    def __init__(self, machine: Machine, rule: Rule | None = None) -> None:
        self.workspace_bytes = workspace_bytes(machine)
        super().__init__(machine)
        self.cost = self.bonds * self.modes * (1 if self.law.normal else 8) * (1 + 4 * self.general)
        self.cost *= 1 + len(self.law.atoms) // 16
        self._machine, self._rule = machine, rule or make_rule(machine)
        self._spins = [unit is SPIN for unit in machine.layer_units]
        self._thread = threading.local()

    @property
    def space(self) -> Workspace:
        """This thread's workspace."""
        if not hasattr(self._thread, "space"):
            self._thread.space = for_kernels(new_workspace(self._machine, self._rule))
        return self._thread.space

    def relax(self, theta: Array, start: Array, stable: bool = True) -> Solution | None:
        return self._relax(theta, start, STABLE if stable else NEAREST)

    def _relax(self, theta: Array, start: Array, goal: int) -> Solution | None:
        space, x, readings = self.space, start.copy(), np.empty(self.n_readings)
        relax(space, theta, x.reshape(self.shape), readings, goal)
        if readings.item(FREE_ENERGY) == math.inf:
            return None
        if readings.item(layout.ENERGY) == -math.inf:
            return Solution(theta, x, readings, frozenset([DIVERGENCE]), frozenset(), 0.0)
        label, unstable = _labels(space.work.marks.tobytes(), self.modes)
        amplitude, growth = readings.item(layout.AMPLITUDE), space.work.growth.copy()
        return Solution(theta, x, readings, label, unstable, amplitude, REPLICA in label, growth)

    def walk(self, rows: Rows, walker: Walker) -> None:
        walk(self.space, rows, walker, self.table(walker.x), WALK // self.cost)

    def hold(self, theta: Array, start: Array, direction: Array) -> Held | None:
        x, response, force = self.table(start.copy()), np.empty(self.shape), 0.0
        space, v = self._at(theta, x), self.table(direction)
        for _ in range(60):
            evaluate(space, x)
            force, size, _ = held_step(space, x, v, force, RING_SHIFT, response)
            if size < 1e-11:
                evaluate(space, x)
                compliance = held_step(space, x.copy(), v, force, 0.0, response)[2]
                return Held(x.ravel(), force, 1 / compliance, response.ravel() / compliance)
            if not size < 10:
                break
        return None

    def margin(self, solution: Solution, order: Order) -> float:
        if order.name == MODE.name:
            return solution.detail.item(order.which) - 1
        if order == REPLICA:
            return solution.readings.item(layout.AT_MARGIN)
        return self._softest(solution)[0]

    def direction(self, solution: Solution, orders: Label) -> Array:
        groups = np.zeros((self.bonds, self.modes))
        for order in orders:
            if order.name == MODE.name:
                groups[order.which] = 1
        return self.start(groups, q=0) if groups.any() else self._softest(solution)[1]

    def _softest(self, solution: Solution) -> tuple[float, Array]:
        """The Jacobian's leading eigenvalue less 1, and its eigenvector."""
        space = self._evaluated(solution.theta, self.table(solution.x))
        direction = np.zeros(self.shape)
        excess = soft_mode(space.system, 1e-6)
        unpack(space.system, direction)
        return excess, direction.ravel()

    def _at(self, theta: Array, x: Array) -> Workspace:
        """The workspace, ready to evaluate the equations for the modes that are condensed in x."""
        space = self.space
        space.chain.theta[:], groups = theta, space.work.groups
        number(space.chain, space.system, groups[: list_groups(space.chain, groups)], x)
        return space

    def _evaluated(self, theta: Array, table: Array) -> Workspace:
        """The workspace, with the equations evaluated at a copy of a table."""
        x = table.copy()
        evaluate(space := self._at(theta, x), x)
        return space

    def groups(self, theta: Array, table: Array) -> tuple[Indices, Mask]:
        """The group of each bond and mode, and whether it is condensed in a table.

        Overlaps that have all but vanished are set to 0 there.
        """
        space, members = self._at(theta, table), np.zeros((self.bonds, self.modes), np.int64)
        count = list_groups(space.chain, space.work.groups)
        for group, (mode, first, end) in enumerate(space.work.groups[:count].tolist()):
            members[first:end, mode] = group
        return members, space.system.slot[..., 0] >= 0

    def growth(self, theta: Array, table: Array, chi: Array) -> Array:
        """The growth of each uncondensed group, (bond, mode), if the layers had these χ."""
        space = self._at(theta, table)
        space.work.layers[:, layout.CHI], groups = chi, space.work.groups
        find_growth(
            space.chain, space.system, space.work, groups[: list_groups(space.chain, groups)]
        )
        return space.work.growth.copy()

    def susceptibilities(self, thetas: Array, x: Array) -> Array:
        """χ, (point, layer). For spins it is (1 − q)/T, unless that cancels."""
        if self.general:
            return actual(self.chain(thetas), self.table(x))[..., -1]
        temperatures = thetas[:, TEMPERATURE, None]
        gaps = 1 - self.table(x)[..., 0]
        cold = temperatures[:, 0] <= COLD * max(thetas.max(initial=0), -thetas.min(initial=0))
        chi = gaps / np.where(cold[:, None], 1, temperatures)
        for point in np.flatnonzero(cold):
            space = self._evaluated(thetas[point], self.table(x[point]))
            chi[point] = space.work.layers[:, layout.CHI]
        return chi

    def self_overlaps(self, thetas: Array, x: Array) -> Array:
        """Q = q + Tχ of a general machine, (point, layer).

        A layer with neither heat nor noise is warmed. If its χ is then huge, Tχ is not 0.
        """
        tables = self.table(x)
        values = actual(self.chain(thetas), tables)
        found = values[..., 0] + thetas[:, TEMPERATURE, None] * values[..., -1]
        cold = thetas[:, TEMPERATURE] * values[..., -1].max(axis=-1) < 0.01
        for point in np.flatnonzero(cold & (values[..., -1].max(axis=-1) > 1 / COLD)):
            space = self._evaluated(thetas[point], tables[point])
            found[point] = space.work.layers[:, layout.SELF_OVERLAP]
        return np.where(self._spins, 1.0, found)

    def errors(self, thetas: Array, readings: Array) -> Array:
        """A bound on the error in f, (point,). With neither heat nor noise, a layer is warmed."""
        chain, scale = self.chain(thetas), readings[:, SCALE]
        warmed = thetas[:, TEMPERATURE] + chain.sigma.min(axis=-1) < 100 * COLDEST * scale
        return readings[:, ERROR] + scale * np.where(warmed, 100 * COLDEST, 1e-12)

    def averages(self, theta: Array, table: Array) -> Array:
        """The image of a general table, and then E φ″² and E φ, (layer, 4 + 2K)."""
        space = self._evaluated(theta, table)
        return np.hstack(
            [space.work.image, space.work.layers[:, [layout.QUARTIC, layout.MEAN_PHI]]]
        )

    def divergence(self, theta: Array) -> float:
        if not self._can_diverge:
            return -1.0
        self.space.chain.theta[:] = theta
        return divergence(self.space)

    def singular(self, thetas: Array) -> Mask:
        return needs_cooling(self.chain(thetas)) if self.law.atoms else super().singular(thetas)

    def approach(self, theta: Array, search: Callable[[Array], list[Solution]]) -> list[Solution]:
        def follow(theta: Array, guess: Array) -> Solution | None:
            """When very cold, round-off can spoil the verdict on a pinned state's stability."""
            return self.relax(theta, guess) or self._relax(theta, guess, DESCEND)

        if self.divergence(theta) >= 0:
            return search(theta)
        return cooled(self.chain(theta), search, follow)

    def report(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None = None
    ) -> dict[str, Any]:
        """q_min and chi_equilibrium are left out, since they are q and chi."""
        fields = self.shared_fields(thetas, x, readings, wanted)
        if wanted is None or "chi" in wanted:
            fields["chi"] = self.susceptibilities(thetas, x)
        if wanted is None or "error" in wanted:
            fields["error"] = self.errors(thetas, readings)
        return fields | {"approximate": ~fields["replica_symmetric"]}

    def shared_fields(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None
    ) -> dict[str, Any]:
        """The fields that follow in the same way from a broken state's table and readings."""
        fields = table_fields(self, thetas, x, readings, wanted)
        if self.general and (wanted is None or "self_overlap" in wanted):
            fields["self_overlap"] = self.self_overlaps(thetas, x)
        return fields

    def responses(
        self, thetas: Array, x: Array, readings: Array, names: Collection[str]
    ) -> dict[str, Array]:
        return responses(self, self._at, (thetas, x, readings), names) if names else {}


@lru_cache(maxsize=256)
def _labels(marks: bytes, modes: int) -> tuple[Label, Label]:
    """The orders that a solution has, and those in which it is unstable, from `Work.marks`."""
    *statuses, broken, unstable = np.frombuffer(marks, np.int64).tolist()
    present, growing = (
        [Order(MODE.rank, MODE.name, divmod(i, modes)) for i, s in enumerate(statuses) if s == kind]
        for kind in (layout.CONDENSED, layout.GROWING)
    )
    return frozenset(present + [REPLICA] * broken), frozenset(growing + [SYMMETRY] * unstable)
