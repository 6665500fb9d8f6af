"""From a start to a broken solution: condense what grows, and shed what is only marginal.

This follows the symmetric theory's plan. The modes' growth is that of the symmetric theory too,
with χ_eq in place of χ. A start with no staircases first descends with one step, which is cheap.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.runtime.jit import Records
from phasediag.theory.broken import ladder
from phasediag.theory.broken.kernels.equations import Model
from phasediag.theory.broken.kernels.results import CHI_EQUILIBRIUM
from phasediag.theory.broken.machine import energy_scale, mode_part, read_groups
from phasediag.theory.broken.memory import Memory, Settled
from phasediag.theory.broken.newton import settle
from phasediag.theory.broken.staircase import Staircase
from phasediag.theory.layered.overlaps import overlaps
from phasediag.theory.protocol import distance, same_state
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from phasediag.theory.tolerances import BROKEN_TOLERANCES as TOLERANCES

SEED = 0.05
"""The overlap that a growing mode is given, and the largest push off a saddle."""
FLOOR = 1e-7
"""A group that was found to grow has vanished after all if it falls below this."""


class Groups(NamedTuple):
    """The groups of a machine: each is one mode, on a run of bonds that ρ ties together."""

    members: Indices  # (bond, mode): the number of each one's group
    entries: Indices  # (layer, column): the same for each entry of a table, or −1
    condensed: Mask  # (bond, mode)
    places: Indices  # Those of the condensed overlaps, in the flattened table.


class Found(NamedTuple):
    """A broken solution, with what decides its stability."""

    stairs: list[Staircase]
    condensed: Mask  # (bond, mode)
    growth: Array  # (bond, mode): of each uncondensed group, else 0
    places: Indices
    excess: Array  # The reduced Jacobian over those places, less the identity.
    residual: float

    def softest(self) -> tuple[float, Array]:
        """The leading eigenvalue of `excess`, and its direction as a table."""
        direction = np.zeros(self.stairs[0].table.shape)
        if not len(self.places):
            return -1.0, direction
        values, vectors = np.linalg.eig(self.excess)
        vector = vectors[:, values.real.argmax()].real
        direction.put(self.places, vector / vector[abs(vector).argmax()])
        return float(values.real.max()), direction

    @property
    def unstable(self) -> bool:
        return self.softest()[0] > TOLERANCES.slack


Outcome = Found | Array | None
"""A solution; or the table at which replica symmetry was restored; or None for a failure."""

Solve = Callable[[Array, Indices, Array], Settled]
"""Solves for a table's overlaps at some places. See `newton.settle` for the last argument."""


class Descent:
    """Finds the broken solutions of one machine: stable ones, or else the nearest."""

    def __init__(
        self,
        model: Model,
        counts: ladder.Counts,
        symmetric: ReplicaSymmetric,
        stable: bool,
        memory: Memory,
    ) -> None:
        self.model, self.counts, self.stable, self._symmetric = model, counts, stable, symmetric
        self.weights = ladder.extrapolation(counts, 2)
        self.memory = memory
        self._known: list[tuple[Array, Outcome]] = []

    def begin(self, table: Array, excess: float = np.inf) -> Outcome:
        """The solution that a table of q and overlaps leads to. See `ladder.first_guess`."""

        def solve(moved: Array, places: Indices, faint: Array) -> Settled:
            untouched = np.array_equal(moved, table)
            guess = ladder.first_guess(self.model, moved, excess if untouched else np.inf)
            return ladder.one_step(guess, places, self.stable, faint, self.memory)

        def refine(first: Found) -> Outcome:
            stairs = ladder.climb(first.stairs[0], self.counts, self.memory)
            found = self._finish(stairs) if stairs else None
            return None if isinstance(found, Found) and _sinks(first, found) else found

        def descend() -> Outcome:
            first = self._flow(table, solve, ladder.ONE)
            if not isinstance(first, Found) or self.counts == (1,):
                return first
            return self._once(first.stairs[0].flattened(), lambda: refine(first))

        return self._once(table, descend)

    def _once(self, table: Array, find: Callable[[], Outcome]) -> Outcome:
        """What `find` gives, unless this table has been met before.

        The overlaps of spins fix their q. Other units can have an active and a quiet state.
        """
        key = (table if self.model.general else mode_part(table)).flatten()
        for known, outcome in self._known:
            if same_state(known, key):
                return outcome
        self._known.append((key, outcome := find()))
        return outcome

    def resume(self, stairs: list[Staircase]) -> Outcome:
        """The solution that the staircases of a nearby machine lead to."""
        found = self._finish(stairs)
        return self.begin(stairs[0].table) if found is None else found

    def staircases_at(self, table: Array, excess: float = np.inf) -> list[Staircase] | None:
        """The theory's staircases, solved at given overlaps."""
        guess = ladder.first_guess(self.model, table, excess)
        first = ladder.one_step(guess, ladder.NOWHERE, False, None, self.memory)
        return (
            ladder.climb(first.stairs[0], self.counts, self.memory)
            if first.reason == "solved"
            else None
        )

    def _finish(self, stairs: list[Staircase]) -> Outcome:
        latest = [stairs]

        def solve(table: Array, places: Indices, faint: Array) -> Settled:
            """Staircases serve as guesses for overlaps of their own kind and about their size."""
            alike = [old for old in latest if _alike(old[0].table, table)]
            guess = [s.moved(s.u, table) for s in alike[-1]] if alike else self.staircases_at(table)
            if not guess:
                return Settled("failed", [])
            settled = settle(guess, self.weights, places, self.memory, self.stable, faint=faint)
            latest.extend([settled.stairs] * (settled.reason in ("solved", "faint")))
            return settled

        return self._flow(stairs[0].table, solve, self.weights)

    def groups(self, table: Array) -> Groups:
        """The groups. Overlaps that belong to no condensed group are set to 0 in the table."""
        modes = self._modes(table, np.zeros(len(table)))
        members = (~modes["tied"].T).cumsum().reshape(modes.T.shape).T - 1
        condensed = modes["slot"] >= 0
        entries, present = np.full(table.shape, -1), np.zeros(table.shape, bool)
        for view, mask in zip(
            overlaps(entries, len(members)), overlaps(present, len(members)), strict=True
        ):
            view[...], mask[...] = members, condensed
        return Groups(members, entries, condensed, np.flatnonzero(present))

    def _modes(self, table: Array, chi: Array) -> Records:
        """See `read_groups`."""
        read_groups(room := self._symmetric.solver.room, self.model.chain.theta, table, chi)
        return room.modes

    def _flow(self, table: Array, solve: Solve, weights: Array) -> Outcome:
        """A faint group is put on trial. It is removed, and comes back only if it grows."""
        table, growing, trial = table.copy(), set[int](), None
        for _ in range(20 + 2 * self.model.chain.w.size):
            groups = self.groups(table)
            owners = groups.entries.take(groups.places)
            numbers = np.unique(owners)
            floors = np.array([FLOOR if n in growing else TOLERANCES.faint for n in numbers])
            settled = solve(table, groups.places, (owners == numbers[:, None]) * floors[:, None])
            if settled.reason == "failed":
                return None
            table = settled.stairs[0].flattened()
            if settled.reason == "closed":
                return table
            if settled.reason == "faint":
                weakest = min(numbers, key=lambda n: abs(table[groups.entries == n]).max())
                trial = None if weakest in growing else (weakest, table.copy())
                table[groups.entries == weakest] = 0
                continue
            chi = weights @ [s.results[:, CHI_EQUILIBRIUM] for s in settled.stairs]
            growth = self._modes(table, chi)["growth"].copy()
            found = Found(
                settled.stairs,
                groups.condensed,
                growth,
                groups.places,
                settled.excess,
                settled.residual,
            )
            fastest = int(groups.members.flat[growth.argmax()])
            if trial and growth[groups.members == trial[0]].max() > 1 + TOLERANCES.marginal:
                growing.add(trial[0])
                table = trial[1]
            elif self.stable and found.unstable:
                table += min(SEED, 0.3 * abs(mode_part(table)).max()) * found.softest()[1]
            elif self.stable and growth.max() > 1 + TOLERANCES.marginal and fastest not in growing:
                growing.add(fastest)
                table[groups.entries == fastest] = min(SEED * 4, (growth.max() - 1) ** 0.5)
            else:
                return None if self.stable and growth.max() > 1 + TOLERANCES.slack else found
            trial = None
        return None


def _sinks(first: Found, found: Found) -> bool:
    """Whether more steps have lowered the f of one state, which they may only raise."""
    one, more = first.stairs[0], found.stairs[-1]
    same = distance(one.table.take(first.places), more.table.take(first.places)) < TOLERANCES.fall
    fall = one.free_energy() - more.free_energy()
    lower = fall > TOLERANCES.accurate * max(energy_scale(one.model.chain), abs(one.free_energy()))
    return same and lower and np.array_equal(first.condensed, found.condensed)


def _alike(table: Array, other: Array) -> bool:
    sizes = sorted(abs(mode_part(each)).max() for each in (table, other))
    return bool(sizes[0] >= 0.5 * sizes[1])
