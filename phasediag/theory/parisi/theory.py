"""Broken replica symmetry behind the protocol.

Wherever the symmetric solution is stable it is the answer, so that theory is asked first. Its x,
the table of q, χ and the overlaps, begins this theory's x too. The levels follow: see `records`.
"""

import math
import threading
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.errors import InputError
from phasediag.model.breaking import Rsb
from phasediag.model.machine import Machine
from phasediag.theory import readings as read
from phasediag.theory.layered.overlaps import Q, actual, scaling
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.report import table_fields
from phasediag.theory.layered.symmetry import SYMMETRY
from phasediag.theory.layered.theory import KAUZMANN, LayeredTheory
from phasediag.theory.parisi import observables
from phasediag.theory.parisi.curve import smooth_curve
from phasediag.theory.parisi.records import (
    DROP,
    EXTRA_CHI,
    PER_SHAPE,
    RISE_ALONE,
    RISES,
    SHAPE,
    SHRINKING,
)
from phasediag.theory.parisi.response import responses
from phasediag.theory.parisi.solver import BrokenSolver, Resolution, shape_of, shapes
from phasediag.theory.protocol import (
    DIVERGENCE,
    ERROR,
    FREE_ENERGY,
    Held,
    Label,
    Order,
    Solution,
    distance,
    same_state,
)
from phasediag.theory.records import DESCEND, NEAREST, STABLE
from phasediag.theory.symmetric.theory import ReplicaSymmetric, solution_of
from phasediag.theory.tolerances import BROKEN_TOLERANCES

MOST_UNKNOWNS = 14_000
"""The equations of the levels are solved as one dense system, of at most this size."""
IN_STEPS, IN_FULL = Resolution(1, False, 0.08, 1e3), Resolution(16, True, 0.1, 1e4)
"""Those of a state. Their grids leave about 1e-10 and 1e-9 in f."""
LINES_IN_STEPS, LINES_IN_FULL = Resolution(1, False, 0.1, 1e4), Resolution(8, True, 0.12, 1e6)
"""Those that serve where only lines are wanted."""
MORE_STEPS = {8: 12, 16: 32}
"""What a rough rise takes in place of those steps."""
SCOUTING = Resolution(1, False, 0.2, 1e7)
"""That of a state that is only a guess."""
STEADIED = 1.05
"""Breaking can lower χ_eq by a per cent or so, and stop a mode whose growth was below this."""


def _is_rough(machine: Machine) -> bool:
    """Whether y can leap along the rise: two glasses can meet, or a unit has two jumps."""
    return machine.n_layers > 3 or any(len(unit.pieces) > 2 for unit in machine.layer_units)


class BrokenReplicas(LayeredTheory):
    """Solves machines with k steps of breaking, or in full."""

    tolerances = BROKEN_TOLERANCES

    def __init__(
        self, machine: Machine, rsb: Rsb, symmetric: ReplicaSymmetric, for_lines: bool = False
    ) -> None:
        self._full, self.symmetric, self._machine = rsb == "full", symmetric, machine
        if self._full:
            fine = LINES_IN_FULL if for_lines else IN_FULL
            self.n_steps = MORE_STEPS[fine.n_steps] if _is_rough(machine) else fine.n_steps
        else:
            fine, self.n_steps = LINES_IN_STEPS if for_lines else IN_STEPS, int(rsb)
        self._resolution = fine._replace(n_steps=self.n_steps)
        sizes = shapes(machine, self.n_steps)
        if (unknowns := sizes["system"][0]) > MOST_UNKNOWNS:
            raise InputError(
                f"with rsb, this machine has {unknowns:,} unknowns, and the limit is "
                f"{MOST_UNKNOWNS:,}. Take fewer steps, bonds or modes, or depth inf."
            )
        super().__init__(machine, math.prod(sizes["x"]))
        self.cost = 300 * self.layers * self.n_steps
        self.workspace_bytes = 2 * symmetric.workspace_bytes + 8 * sum(
            map(math.prod, sizes.values())
        )
        self._linear = all(unit.linear for unit in machine.layer_units)
        self._thread = threading.local()

    @property
    def solver(self) -> BrokenSolver:
        """This thread's own."""
        return self._solver(self._resolution)

    def _solver(self, fine: Resolution) -> BrokenSolver:
        solvers = vars(self._thread).setdefault("solvers", {})
        if fine not in solvers:
            solvers[fine] = BrokenSolver(self._machine, self.symmetric.rule, self.n_readings, fine)
        return solvers[fine]

    def levels(self, x: Array) -> Array:
        """A view of the levels' part of x, (…, layer, column)."""
        return x[..., self._size :].reshape(*x.shape[:-1], self.layers, -1)

    def _shapes(self, x: Array) -> Array:
        """The shape of each state's q(x). See `records`."""
        return np.round(self.levels(x)[..., 0, SHAPE] / PER_SHAPE)

    def _unpacked(self, x: Array) -> Array:
        return np.sinh(self.levels(x) / SHRINKING)

    def stepped(self, x: Array, rises: Array, extra_chi: Array) -> Array:
        return self._with_steps(x, rises[:, None], extra_chi[:, None])

    def _with_steps(self, x: Array, rises: Array, moments: Array) -> Array:
        """The table of x, with steps whose e and y e are given, (layer, step)."""
        own, count = self.levels(stepped := self._padded(x[: self._size])), rises.shape[1]
        own[:, DROP], own[:, EXTRA_CHI] = rises.sum(axis=1), moments.sum(axis=1)
        own[:, RISES:][:, :count], own[:, RISES + self.n_steps :][:, :count] = rises, moments
        own[:] = SHRINKING * np.arcsinh(own)
        return stepped

    def starts(self, theta: Array) -> Iterator[Array]:
        return self._distinct(theta, super().starts(theta), [])

    def mixture_sizes(self, theta: Array) -> Iterable[int]:
        return self.symmetric.mixture_sizes(theta)

    def unlikely_starts(self, theta: Array) -> Iterator[Array]:
        return self._distinct(theta, super().unlikely_starts(theta), [])

    def moves(self, found: list[Solution]) -> Iterator[Array]:
        theta = found[0].theta
        plain = (self._symmetric_state(theta, state.x[: self._size], STABLE) for state in found)
        return self._distinct(theta, super().moves(found), (p.x for p in plain if p))

    def _distinct(
        self, theta: Array, guesses: Iterable[Array], known: Iterable[Array]
    ) -> Iterator[Array]:
        """One of the guesses that lead to each symmetric state, since breaking one is dear.

        A guess that loses all its modes under replica symmetry may keep them once that is broken.
        One step, which is cheap, shows whether it does. If not, it is given without them.
        """
        tables = None
        for guess in guesses:
            tables, table = list(known) if tables is None else tables, guess[: self._size]
            plain = self._symmetric_state(theta, table, STABLE)
            lost = self._loses_modes(theta, table, plain)
            kept = self._scouted(theta, table) if lost else None
            end = plain.x if plain and kept is None else kept
            if end is not None and not any(same_state(end, old) for old in tables):
                tables.append(end)
                yield self._padded(end if lost and kept is None else table)

    def _scouted(self, theta: Array, table: Array) -> Array | None:
        """The table that a guess leads to with one rough step, if that has a mode."""
        x = self._scout(theta, table)[0]
        return x if x[self.symmetric.roots].any() else None

    def _scout(self, theta: Array, table: Array) -> tuple[Array, float]:
        """The table and the f that a guess leads to with one rough step."""
        scout = self._solver(SCOUTING)
        x = scout.solve(theta, np.pad(table, (0, scout.levels.x.size)), STABLE)
        return x[: self._size], scout.readings.item(FREE_ENERGY)

    def _symmetric_state(self, theta: Array, table: Array, goal: int) -> Solution | None:
        """The one that a table leads to. A glass need not be stable before it is broken.

        It is not left for a mode that barely grows on it, nor lost if q and χ circle around it.
        """
        plain = self.symmetric.settle(theta, table, goal)
        seeded = plain and plain.amplitude and not table[self.symmetric.roots].any()
        if goal != STABLE or (plain and not seeded):
            return plain
        glass = self.symmetric.settle(theta, table, DESCEND)
        kept = glass and glass.approximate and (not plain or glass.detail.max() < STEADIED)
        return glass if kept else plain

    def _loses_modes(self, theta: Array, start: Array, plain: Solution | None) -> bool:
        """A start with q = 0 has nothing to break. The active one beside it speaks for both."""
        sizes = abs(start[self.places(self.chain(theta).w > 0)])
        ordered = sizes.max(initial=0) > self.tolerances.merging
        return bool(ordered and not (plain and plain.amplitude) and self.table(start)[:, Q].any())

    def relax(self, theta: Array, start: Array, stable: bool = True) -> Solution | None:
        table, broken = start[: self._size], self._has_levels(start)
        goal = STABLE if stable else NEAREST
        plain = self._tested(self._symmetric_state(theta, table, goal))
        if self._linear or (plain and DIVERGENCE in plain.label):  # There is nothing to break.
            return plain and self._lifted(plain)
        if plain and broken:
            alike = not plain.approximate and distance(plain.x, table) < self.tolerances.merging
        else:
            alike = not broken and not self._loses_modes(theta, start, plain)
        if alike and not (plain and plain.approximate):
            return plain and self._lifted(plain)
        found = self._opened(plain, goal) if plain and alike else self._broken(theta, start, goal)
        if found and not self._has_levels(found.x):
            plain = self._tested(self.symmetric.settle(theta, found.x[: self._size], NEAREST))
            if not (plain and KAUZMANN in plain.label):
                return plain and self._lifted(plain)
            found = self._opened(plain, goal)
        if found and self._has_levels(found.x):
            return found
        return self._bound(plain) if plain and plain.approximate and stable else None

    def _has_levels(self, x: Array) -> bool:
        return bool(x[self._size :].any())

    def tested(self, state: Solution) -> Solution:
        return state if self._has_levels(state.x) else self.symmetric.tested(state)

    def _tested(self, plain: Solution | None) -> Solution | None:
        return plain if plain is None or plain.approximate else self.tested(plain)

    def _opened(self, plain: Solution, goal: int) -> Solution | None:
        """What a symmetric state becomes, once the kernels have opened its levels."""
        return self._broken(plain.theta, self._padded(plain.x), goal)

    def _broken(self, theta: Array, start: Array, goal: int) -> Solution | None:
        """What the kernels find from a start, with levels of its shape."""
        x = self.solver.solve(theta, start, goal)
        observables.complete(self.solver)
        if (found := solution_of(self.solver, theta, x)) and self._has_levels(x):
            found.approximate = not self.solver.levels.staircase["full"][0]
        return found

    def short_of(self, theta: Array, start: Array, orders: Label) -> Solution | None:
        if all(order.soft for order in orders):
            return super().short_of(theta, start, orders)
        plain = self.symmetric.short_of(theta, start[: self._size], orders)
        return plain and self._lifted(plain)

    def _bound(self, plain: Solution) -> Solution:
        """All that is known of a state that did not converge: f is at least that with fewer steps.

        Its error is infinite, so it is reported as a failure wherever it could be the equilibrium.
        """
        solution = self._lifted(plain)
        solution.readings[ERROR] = math.inf
        if plain.free_energy < (stepped := self._scout(plain.theta, plain.x)[1]) < math.inf:
            solution.readings[FREE_ENERGY] = stepped
        return solution

    def _lifted(self, plain: Solution) -> Solution:
        """A symmetric solution, as one of this theory. Past the AT line, it is all but frozen."""
        readings = plain.readings.copy()
        if plain.approximate and self._full:
            observables.settle_entropy(readings, plain.theta[TEMPERATURE], self._machines.unbounded)
        approximate = plain.approximate and not self._full
        return replace(plain, x=self._padded(plain.x), readings=readings, approximate=approximate)

    def _plain(self, solution: Solution) -> Solution:
        return replace(solution, x=solution.x[: self._size])

    def _padded(self, table: Array) -> Array:
        return np.concatenate([table, np.zeros(self.roots.size - table.size)])

    def margin(self, solution: Solution, order: Order) -> float:
        if order.name == SYMMETRY.name and self._has_levels(solution.x):
            return self.solver.softest(solution.theta, solution.x, solution.readings)[0]
        return self.symmetric.margin(self._plain(solution), order)

    def direction(self, solution: Solution, orders: Label) -> Array:
        if all(order.name == SYMMETRY.name for order in orders) and self._has_levels(solution.x):
            return self._padded(
                self.solver.softest(solution.theta, solution.x, solution.readings)[1]
            )
        return self._padded(self.symmetric.direction(self._plain(solution), orders))

    def hold(self, theta: Array, start: Array, direction: Array) -> Held | None:
        held = self.solver.hold(theta, start, direction[: self._size])
        return held and held._replace(tangent=self._padded(held.tangent))

    def divergence(self, theta: Array) -> float:
        return self.symmetric.divergence(theta)

    def singular(self, thetas: Array) -> Mask:
        return self.symmetric.singular(thetas)

    def approach(self, theta: Array, search: Callable[[Array], list[Solution]]) -> list[Solution]:
        """The symmetric theory cools a machine with no noise at all."""

        def plain_search(theta: Array) -> list[Solution]:
            return [self._plain(solution) for solution in search(theta)]

        if self.chain(theta).sigma.any():
            return search(theta)
        return list(map(self._lifted, self.symmetric.approach(theta, plain_search)))

    def _by_layer(self, x: Array, readings: Array) -> Iterable[Array]:
        return (*super()._by_layer(x, readings), self.levels(x))

    def responses(
        self, thetas: Array, x: Array, readings: Array, names: Collection[str]
    ) -> dict[str, Array]:
        return (
            responses(self, self.symmetric, lambda: self.solver, (thetas, x, readings), names)
            if names
            else {}
        )

    def report(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None = None
    ) -> dict[str, Any]:
        fields, levels = table_fields(self, thetas, x, readings, wanted), self._unpacked(x)
        smooth = ~((self._shapes(x) > 0) | fields["replica_symmetric"]) & self._full
        fields |= {
            "approximate": ~(fields["replica_symmetric"] | smooth),
            "q_min": _least_q(fields["q"], levels, readings),
            "chi_equilibrium": fields["chi"] + levels[..., EXTRA_CHI],
        }
        if self._full:
            chi, eigenvalue, T = fields["chi"], fields["at_eigenvalue"], thetas[:, TEMPERATURE]
            fields["chi"] = observables.marginal_chi(chi, levels[..., -1], eigenvalue, T)
            fields["at_eigenvalue"] = np.where(smooth, 1.0, eigenvalue)
        return fields

    def overlap_function(
        self, theta: Array, x: Array, readings: Array
    ) -> tuple[Array, Array] | None:
        own = self._unpacked(x)
        if not own.any():
            return None
        rises, moments = np.split(own[:, RISES:], 2, axis=1)
        q = actual(scaling(self.chain(theta)), self.table(x))[:, Q]
        rises, moments = (part[:, rises.any(axis=0)] for part in (rises, moments))
        y = moments.sum(axis=0) / rises.sum(axis=0)
        shares = (
            np.column_stack([np.zeros(len(q)), rises.cumsum(axis=1)]) / rises.sum(axis=1)[:, None]
        )
        levels = q[:, None] - own[:, DROP, None] * (1 - shares)
        if not self._full or shape_of(self.levels(x)) > 0:
            return y.repeat(2), levels.repeat(2, axis=1)[:, 1:-1]
        thermal = theta[TEMPERATURE] * read.of_layers(readings).chi
        self.solver.evaluate(theta, x, readings)
        if shape_of(self.levels(x)) == RISE_ALONE:
            return smooth_curve(self.solver, levels, _least_q(q, own, readings), thermal)
        corners, curve = smooth_curve(self.solver, levels[:, 1:], levels[:, 1], thermal)
        return np.r_[y[0], y[0], np.fmax(corners, y[0])], np.column_stack([levels[:, :2], curve])


def _least_q(q: Array, levels: Array, readings: Array) -> Array:
    """That of each layer, from its largest q, (…, layer), and its unpacked levels."""
    sunk = np.minimum(readings[..., read.FOOT, None], 1e300) * levels[..., RISES]
    return np.maximum(q - levels[..., DROP] - sunk, 0)
