"""Broken replica symmetry behind the protocol.

Wherever the symmetric solution is stable it is the answer, so that theory is always asked first.
Its x, the table of q and the overlaps, begins this theory's x too. Each layer's *notes* follow:
its susceptibilities, and the staircases from which a neighbouring machine can start. They are
scaled down until they are too small to count in the distance between two states.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.theory.broken import ladder, notes
from phasediag.theory.broken.descent import Descent, Found
from phasediag.theory.broken.kernels.equations import Model
from phasediag.theory.broken.newton import settle
from phasediag.theory.broken.observables import F_ERROR, N_READINGS, observe
from phasediag.theory.layered.parameters import BIAS, BIAS_STD, TEMPERATURE
from phasediag.theory.layered.symmetry import SYMMETRY
from phasediag.theory.layered.theory import MODE, REPLICA, LayeredTheory
from phasediag.theory.protocol import SCALE, Held, Label, Order, Solution, distance
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from phasediag.theory.symmetric.workspace import law_table
from phasediag.theory.tolerances import BROKEN_TOLERANCES

MOST_UNKNOWNS = 6000
"""The equations of a staircase are solved as one dense system, of at most this size."""

BARELY_BROKEN = 3e-5
"""A state this little past the AT line takes the symmetric values. Its q(x) rises by about as much."""
FROZEN = 1e-11
"""So does one whose σ²χχ̃ is below this on every bond. Its q(x) then rises by less than 1e-7."""


class BrokenReplicas(LayeredTheory):
    """Solves machines with `steps` steps of breaking, or in full if that is None."""

    n_readings, tolerances = N_READINGS, BROKEN_TOLERANCES

    def __init__(self, machine: Machine, steps: int | None, symmetric: ReplicaSymmetric) -> None:
        self._counts = ladder.FULL if steps is None else (steps,)
        super().__init__(machine, machine.n_layers * notes.length(self._counts))
        unknowns = self.layers * (1 + max(self._counts)) + 2 * self.bonds * self.modes
        if unknowns > MOST_UNKNOWNS:
            raise InputError(
                f"with rsb, this machine has {unknowns:,} unknowns, and the limit is "
                f"{MOST_UNKNOWNS:,}. Take fewer steps, bonds or modes, or depth inf."
            )
        self.steps, self.symmetric, self._law = steps, symmetric, law_table(self.law)
        self.cost = 100 * self.layers * sum(count**2 for count in self._counts) // 8
        self.workspace_bytes = symmetric.workspace_bytes + 32 * len(self._counts) * unknowns**2
        self._thread = threading.local()

    def relax(self, theta: Array, start: Array, stable: bool = True) -> Solution | None:
        table, descent = self.table(start), self._descent(theta, stable)
        stairs = notes.staircases(descent.model, table, self._notes(start), self.steps)
        plain = self.symmetric.relax(theta, table.ravel(), stable)
        if plain and self._suffices(plain) and not self._may_differ(plain, table, bool(stairs)):
            return self._lifted(plain)
        if plain and not stairs and not self._lost_modes(plain, table):
            table = self.table(plain.x)
        found = descent.resume(stairs) if stairs else descent.begin(table)
        if isinstance(found, np.ndarray):  # On the way, the state has become symmetric.
            plain = self.symmetric.relax(theta, found.ravel(), stable)
            if plain is None or self._suffices(plain):
                return plain and self._lifted(plain)
            found = descent.begin(self.table(plain.x))
        return self._solution(theta, found, plain) if isinstance(found, Found) else None

    def _descent(self, theta: Array, stable: bool) -> Descent:
        """It is kept while theta stays, since many starts of a search lead to one state."""
        last: Descent | None = getattr(self._thread, "descent", None)
        if last is None or last.stable != stable or (last.model.chain.theta != theta).any():
            model = Model(self.chain(theta.copy()), self._law)
            last = self._thread.descent = Descent(model, self.steps, self.symmetric, stable)
        return last

    def _suffices(self, plain: Solution) -> bool:
        """Whether breaking would leave a symmetric solution as it is, to within the errors."""
        chain, readings = self.chain(plain.theta), plain.readings
        if REPLICA not in plain.label:
            return True
        if not (plain.amplitude or chain.theta[BIAS] or chain.theta[BIAS_STD]):
            # Here the AT eigenvalue rises only as the square of the distance from the line.
            return bool(
                readings[layout.AT_MARGIN] * readings[SCALE]
                < BARELY_BROKEN * chain.theta[TEMPERATURE]
            )
        chi = self.symmetric.susceptibilities(plain.theta[None], plain.x[None])[0]
        frozen = (chain.sigma**2 * (chi * np.roll(chi, -1))[: self.bonds]).max() < FROZEN
        return bool(frozen or readings[layout.AT_EIGENVALUE] < 1 + BARELY_BROKEN)

    def _may_differ(self, plain: Solution, table: Array, was_broken: bool) -> bool:
        """Whether a start could lead to a broken state, though it led to a symmetric one."""
        if was_broken:
            return distance(plain.x, table.ravel()) > self.tolerances.merging
        chain = self.chain(plain.theta)
        can_break = chain.theta[TEMPERATURE] < chain.sigma.max() * min(self.bonds, 2) ** 0.5
        return bool(can_break and self._lost_modes(plain, table))

    def _lost_modes(self, plain: Solution, table: Array) -> bool:
        """Whether a start had order that the symmetric theory cannot keep, but breaking might."""
        return bool((abs(table[:, 1:]) > self.tolerances.merging).any() and not plain.amplitude)

    def _notes(self, x: Array) -> Array:
        """A view of the notes in x, (…, layer, note)."""
        return x[..., math.prod(self.shape) :].reshape(*x.shape[:-1], self.layers, -1)

    def _lifted(self, plain: Solution) -> Solution:
        """A symmetric solution, as one of this theory."""
        x, readings = np.zeros(self.roots.size), np.zeros(N_READINGS)
        x[: plain.x.size], readings[: plain.readings.size] = plain.x, plain.readings
        readings[F_ERROR] = self.symmetric.errors(plain.theta[None], plain.readings[None])[0]
        readings[F_ERROR] += 10 * FROZEN * readings[SCALE] * (REPLICA in plain.label)
        approximate = plain.approximate and self.steps is not None
        if plain.approximate and not approximate:
            readings[layout.AT_EIGENVALUE] = 1
        return replace(
            plain, x=x, readings=readings, approximate=approximate, detail=(plain.detail, None)
        )

    def _solution(self, theta: Array, found: Found, plain: Solution | None) -> Solution | None:
        """A broken solution with its readings, unless it fails a check."""
        if (observed := observe(found.stairs, self.steps)) is None:
            return None
        table, per_layer, readings = observed
        readings[layout.RESIDUAL] = found.residual
        # The AT line is where the symmetric solution's margin vanishes, so that one is continued.
        readings[layout.AT_MARGIN] = max(
            plain.readings[layout.AT_MARGIN] if plain else 1, BARELY_BROKEN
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
        amplitude, detail = float(abs(table[:, 1:]).max()), (found.growth, found)
        return Solution(
            theta, x, readings, label, unstable, amplitude, self.steps is not None, detail
        )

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
        table, v, descent = self.table(start), self.table(direction), self._descent(theta, False)
        stairs = notes.staircases(descent.model, table, self._notes(start), self.steps)
        if not stairs:
            held = self.symmetric.hold(theta, table.ravel(), v.ravel())
            return held and held._replace(
                x=self._padded(held.x), tangent=self._padded(held.tangent)
            )
        places = descent.groups(table.copy()).places
        along = v.take(places)
        settled = settle(stairs, descent.weights, places, held=along)
        if settled.reason != "solved" and (stairs := descent.staircases_at(table)):
            settled = settle(stairs, descent.weights, places, held=along)
        if settled.reason != "solved" or not (observed := observe(settled.stairs, self.steps)):
            return None
        response, tangent = np.zeros(table.shape), np.zeros(self.roots.size)
        response.put(places, np.linalg.lstsq(-settled.excess, along, rcond=0)[0])
        compliance = float(response.take(places) @ along)
        tangent[: table.size] = response.ravel() / compliance
        x = np.concatenate(
            [observed[0].ravel(), notes.written(observed[1], settled.stairs).ravel()]
        )
        return Held(x, settled.force, 1 / compliance, tangent)

    def singular(self, thetas: Array) -> Mask:
        return self.symmetric.singular(thetas)

    def approach(self, theta: Array, search: Callable[[Array], list[Solution]]) -> list[Solution]:
        """The symmetric theory cools such a machine, and its states are the starts."""

        def plain_search(theta: Array) -> list[Solution]:
            return [self._plain(solution) for solution in search(theta)]

        if self.chain(theta).sigma.any():
            return search(theta)
        return list(map(self._lifted, self.symmetric.approach(theta, plain_search)))

    def preferred(self, thetas: Array, x: Array) -> Array:
        """Where the copy is a mirror image, the layers' notes are reversed with it."""
        chosen = super().preferred(thetas, x)
        mirrored = (self.table(chosen)[..., 0] != self.table(x)[..., 0]).any(axis=-1)
        self._notes(chosen)[mirrored] = self._notes(x)[mirrored, ::-1]
        return chosen

    def report(self, thetas: Array, x: Array, readings: Array) -> dict[str, Any]:
        written = notes.per_layer(self._notes(x))
        broken, fields = written.any(axis=(1, 2)), self.symmetric.shared_fields(thetas, x, readings)
        chi = written[..., notes.CHI].copy()
        chi[~broken] = self.symmetric.susceptibilities(
            thetas[~broken], x[~broken, : math.prod(self.shape)]
        )
        return fields | {
            "approximate": ~fields["replica_symmetric"] & (self.steps is not None),
            "q_min": np.where(broken[:, None], written[..., notes.Q_MIN], fields["q"]),
            "chi": chi,
            "chi_equilibrium": np.where(broken[:, None], written[..., notes.CHI_EQUILIBRIUM], chi),
            "error": readings[:, F_ERROR],
        }

    def overlap_function(self, theta: Array, x: Array) -> tuple[Array, Array] | None:
        return notes.overlap_function(self.table(x)[:, 0], self._notes(x), self.steps)
