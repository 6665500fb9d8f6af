"""Broken replica symmetry behind the protocol.

Wherever the symmetric solution is stable it is the answer, so that theory is always asked first.
Its x, the table of q and the overlaps, begins this theory's x too. Each layer's *notes* follow:
its susceptibilities, and the staircases from which a neighbouring machine can start. They are
scaled down until they are too small to count in the distance between two states.
"""

import math
from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.theory import readings as read
from phasediag.theory.broken import ladder, notes
from phasediag.theory.broken.descent import Descent, Found, Outcome
from phasediag.theory.broken.kernels.equations import Model
from phasediag.theory.broken.kinds import law_table
from phasediag.theory.broken.machine import Chains, bounded, is_general, mode_part
from phasediag.theory.broken.memory import Memory, Settled
from phasediag.theory.broken.need import (
    BARELY_BROKEN,
    FROZEN,
    NEARLY_FROZEN,
    NEARLY_SYMMETRIC,
    Need,
)
from phasediag.theory.broken.newton import settle
from phasediag.theory.broken.observables import observe
from phasediag.theory.broken.response import responses
from phasediag.theory.broken.staircase import Staircase
from phasediag.theory.layered.overlaps import actual, scaling
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.report import table_fields
from phasediag.theory.layered.symmetry import SYMMETRY
from phasediag.theory.layered.theory import MODE, REPLICA, LayeredTheory
from phasediag.theory.protocol import (
    DIVERGENCE,
    ERROR,
    SCALE,
    Held,
    Label,
    Order,
    Solution,
)
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from phasediag.theory.tolerances import BROKEN_TOLERANCES

MOST_UNKNOWNS = 6000
"""The equations of a staircase are solved as one dense system, of at most this size."""


class BrokenReplicas(LayeredTheory):
    """Solves machines with k steps of breaking, or in full. See `ladder.Counts`."""

    tolerances, remembers = BROKEN_TOLERANCES, True

    def __init__(
        self, machine: Machine, counts: ladder.Counts, symmetric: ReplicaSymmetric
    ) -> None:
        self._counts, self._chains, self.general = counts, Chains(machine), is_general(machine)
        super().__init__(machine, machine.n_layers * notes.length(self._counts))
        unknowns = (
            self.layers * (1 + self.general + max(self._counts)) + 2 * self.bonds * self.modes
        )
        if unknowns > MOST_UNKNOWNS:
            raise InputError(
                f"with rsb, this machine has {unknowns:,} unknowns, and the limit is "
                f"{MOST_UNKNOWNS:,}. Take fewer steps, bonds or modes, or depth inf."
            )
        self._full, self.symmetric, self._law = len(counts) > 1, symmetric, law_table(self.law)
        self.cost = 100 * self.layers * sum(count**2 for count in self._counts) // 8
        self.workspace_bytes = symmetric.workspace_bytes + 32 * len(self._counts) * unknowns**2
        self._linear = all(unit.linear for unit in machine.layer_units)
        self._need, self._memory = Need(symmetric, self._chains), Memory(unknowns)
        self.workspace_bytes += self._memory.nbytes
        self._last: Descent | None = None

    def relax(self, theta: Array, start: Array, stable: bool = True) -> Solution | None:
        table, descent = self.table(start), self._descent(theta, stable)
        stairs = notes.staircases(descent.model, table, self._notes(start), self._counts)
        plain = self.symmetric.relax(theta, table.ravel(), stable)
        if self._linear or (plain and DIVERGENCE in plain.label):  # There is nothing to break.
            return plain and self._lifted(plain)
        bare = self._need.barely_unstable(plain, table) if plain and not stairs else None
        differs = plain and (bare or self._need.may_differ(plain, table, bool(stairs)))
        if plain and self._need.suffices(plain) and not differs:
            return self._lifted(plain)
        found: Outcome = None
        if stairs:
            found = descent.resume(stairs)
        elif self._need.lost_modes(plain, table) if plain else table[:, 0].any():
            found = descent.begin(table)
        if found is None and plain and (bare or not self._need.suffices(plain)):
            found = self._break(bare or plain, descent)
        if isinstance(found, np.ndarray):  # On the way, the staircase has closed up.
            if (plain := self.symmetric.relax(theta, found.ravel(), stable)) is None:
                return None
            if self._need.suffices(plain):
                return self._lifted(plain)
            if isinstance(found := self._break(plain, descent), np.ndarray):
                return self._bound(plain, stable)
        solution = found and self._solution(theta, found, plain)
        return solution or (self._bound(plain, stable) if plain and plain.approximate else None)

    def _break(self, plain: Solution, descent: Descent) -> Outcome:
        """What a symmetric solution leads to, once its symmetry is let go."""
        excess = plain.readings[read.AT_EIGENVALUE] - 1
        return descent.begin(self.table(plain.x), excess if excess > 0 else math.inf)

    def _bound(self, plain: Solution, stable: bool) -> Solution | None:
        """What is known of a state whose breaking did not converge: f is at least the symmetric f.

        If the state is nearly frozen or nearly symmetric, that is close enough. Otherwise
        its error is infinite, so it is reported as a failure wherever it could be the equilibrium.
        """
        solution, looseness = (
            self._lifted(plain),
            self._need.looseness(plain.theta, plain.x, read.of_layers(plain.readings).chi),
        )
        if self._need.depth(plain) < NEARLY_SYMMETRIC:
            return solution
        solution.readings[read.F_ERROR] += looseness * plain.readings[SCALE]
        solution.readings[ERROR] = 0 if looseness < NEARLY_FROZEN else math.inf
        return solution if stable or looseness < NEARLY_FROZEN else None

    def _descent(self, theta: Array, stable: bool) -> Descent:
        """It is kept while theta stays, since many starts of a search lead to one state."""
        last = self._last
        if last is None or last.stable != stable or (last.model.chain.theta != theta).any():
            last = self._last = Descent(
                self._model(theta), self._counts, self.symmetric, stable, self._memory
            )
        return last

    def _model(self, theta: Array) -> Model:
        return Model(self._chains(theta.copy()), self._law, self.general or None)

    def _notes(self, x: Array) -> Array:
        """A view of the notes in x, (…, layer, note)."""
        return x[..., math.prod(self.shape) :].reshape(*x.shape[:-1], self.layers, -1)

    def _lifted(self, plain: Solution) -> Solution:
        """A symmetric solution, as one of this theory."""
        theta, x, readings = plain.theta, np.zeros(self.roots.size), plain.readings.copy()
        x[: plain.x.size] = plain.x
        readings[read.F_ERROR] += FROZEN * readings[SCALE] * (REPLICA in plain.label)
        approximate = plain.approximate and (not self._full)
        if plain.approximate and not approximate:
            readings[read.AT_EIGENVALUE] = 1
            # The symmetric entropy may be slightly negative there. The true one is nearer to 0.
            deficit = min(readings[read.ENTROPY], 0) if bounded(self._chains(theta)).all() else 0
            readings[read.ENTROPY] -= deficit
            readings[read.ENERGY] -= theta[TEMPERATURE] * deficit
        return replace(
            plain, x=x, readings=readings, approximate=approximate, detail=(plain.detail, None)
        )

    def _solution(self, theta: Array, found: Found, plain: Solution | None) -> Solution | None:
        """A broken solution with its readings, unless it fails a check."""
        if (observed := observe(found.stairs)) is None:
            return None
        table, per_layer, readings = observed
        readings[read.RESIDUAL] = found.residual
        # The AT line is where the symmetric solution's margin vanishes, so that one is continued.
        readings[read.AT_MARGIN] = max(
            plain.readings[read.AT_MARGIN] if plain else 1, BARELY_BROKEN
        )
        x = np.concatenate([table.ravel(), notes.written(per_layer, found.stairs).ravel()])
        present, growing = (
            [MODE._replace(which=tuple(place)) for place in np.argwhere(mask).tolist()]
            for mask in (found.condensed, found.growth > 1 + self.tolerances.slack)
        )
        label, unstable = (
            frozenset([*present, REPLICA]),
            frozenset(growing + [SYMMETRY] * found.unstable),
        )
        amplitude, detail = float(abs(mode_part(table)).max()), (found.growth, found)
        return Solution(theta, x, readings, label, unstable, amplitude, (not self._full), detail)

    def _plain(self, solution: Solution) -> Solution:
        """A lifted solution, as the symmetric theory gave it."""
        return replace(solution, x=self.table(solution.x).ravel(), detail=solution.detail[0])

    def _padded(self, table: Array) -> Array:
        return np.pad(table.ravel(), (0, self.roots.size - table.size))

    def margin(self, solution: Solution, order: Order) -> float:
        found = solution.detail[1]
        if found is None or order.name != SYMMETRY.name:
            return self.symmetric.margin(self._plain(solution), order)
        return found.softest()[0]

    def direction(self, solution: Solution, orders: Label) -> Array:
        found = solution.detail[1]
        if found is None or any(order.name == MODE.name for order in orders):
            return self._padded(self.symmetric.direction(self._plain(solution), orders))
        return self._padded(found.softest()[1])

    def hold(self, theta: Array, start: Array, direction: Array) -> Held | None:
        """Holding a state can carry it across the AT line, either way."""
        table, v, descent = self.table(start), self.table(direction), self._descent(theta, False)
        places = descent.groups(table.copy()).places
        stairs = notes.staircases(descent.model, table, self._notes(start), self._counts)
        if stairs:
            settled = settle(stairs, descent.weights, places, self._memory, held=v.take(places))
            if settled.reason != "closed":
                return self._held(settled, places, v.take(places))
        if (plain := self.symmetric.hold(theta, table.ravel(), v.ravel())) is None:
            return None
        table, excess = self.table(plain.x), 0.0
        chi = read.of_layers(self.symmetric.solver.readings).chi
        if (
            self._need.can_break(theta)
            and self._need.looseness(theta, plain.x, chi) > NEARLY_FROZEN
        ):
            excess = ladder.at_excess(descent.model, table)
        if excess < BARELY_BROKEN:
            return plain._replace(x=self._padded(plain.x), tangent=self._padded(plain.tangent))
        if (guess := descent.staircases_at(table, excess)) is None:
            return None
        settled = settle(guess, descent.weights, places, self._memory, held=v.take(places))
        return self._held(settled, places, v.take(places))

    def _held(self, settled: Settled, places: Indices, along: Array) -> Held | None:
        """The state of some staircases that were held along a vector over the places."""
        if settled.reason != "solved" or not (observed := observe(settled.stairs)):
            return None
        table = observed[0]
        response, tangent = np.zeros(table.shape), np.zeros(self.roots.size)
        response.put(places, np.linalg.lstsq(-settled.excess, along, rcond=0)[0])
        compliance = float(response.take(places) @ along)
        tangent[: table.size] = response.ravel() / compliance
        x = np.concatenate([table.ravel(), notes.written(observed[1], settled.stairs).ravel()])
        return Held(x, settled.force, 1 / compliance, tangent)

    def divergence(self, theta: Array) -> float:
        return self.symmetric.divergence(theta)

    def singular(self, thetas: Array) -> Mask:
        return self.symmetric.singular(thetas)

    def approach(self, theta: Array, search: Callable[[Array], list[Solution]]) -> list[Solution]:
        """The symmetric theory cools such a machine, and its states are the starts."""

        def plain_search(theta: Array) -> list[Solution]:
            return [self._plain(solution) for solution in search(theta)]

        if self.chain(theta).sigma.any():
            return search(theta)
        return list(map(self._lifted, self.symmetric.approach(theta, plain_search)))

    def _by_layer(self, x: Array, readings: Array) -> Iterable[Array]:
        return (*super()._by_layer(x, readings), self._notes(x))

    def _staircases(self, theta: Array, x: Array) -> list[Staircase]:
        """Those of one state."""
        return notes.staircases(self._model(theta), self.table(x), self._notes(x), self._counts)

    def responses(
        self, thetas: Array, x: Array, readings: Array, names: Collection[str]
    ) -> dict[str, Array]:
        states = (thetas, x, readings)
        return responses(self, self.symmetric, self._staircases, states, names) if names else {}

    def report(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None = None
    ) -> dict[str, Any]:
        written = notes.per_layer(self._notes(x))
        broken = np.asarray(written.any(axis=(1, 2)))
        fields = table_fields(self, thetas, x, readings, wanted)
        chi = fields["chi"]
        return fields | {
            "approximate": ~fields["replica_symmetric"] & (not self._full),
            "q_min": np.where(broken[:, None], written[..., notes.Q_MIN], fields["q"]),
            "chi_equilibrium": np.where(broken[:, None], written[..., notes.CHI_EQUILIBRIUM], chi),
            "parted": readings[:, read.PARTED] == 1,
        }

    def overlap_function(self, theta: Array, x: Array) -> tuple[Array, Array] | None:
        q = actual(scaling(self.chain(theta)), self.table(x))[:, 0]
        return notes.overlap_function(theta[TEMPERATURE], q, self._notes(x), self._counts)
