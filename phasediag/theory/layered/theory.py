"""The part of a theory that depends only on the machine being a chain of layers with modes."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES, UNBOUNDED
from phasediag.model.units import SPIN
from phasediag.theory.layered import starts, symmetry
from phasediag.theory.layered.overlaps import Q, compressed, overlaps, scaling
from phasediag.theory.layered.parameters import Chain, as_chain, shape_of, tilts
from phasediag.theory.protocol import DIVERGENCE, Label, Order, Solution, Theory
from phasediag.theory.readings import FIRST_LAYER, PER_LAYER, of_layers

MODE = Order(0, "mode")
"""The order of a condensed mode. Its `which` is (bond, mode)."""
REPLICA = Order(4, "AT", soft=False)
"""The order of a state that is past its AT line, or whose replica symmetry is broken."""
KAUZMANN = Order(5, "Kauzmann", soft=False)
"""That of a state whose plateau has a negative complexity, so that it freezes by a jump."""
DYNAMIC = Order(6, "dynamic", soft=False, silent=True)
"""That of a symmetric state that hides a plateau."""
GARDNER = Order(7, "Gardner", soft=False)
"""That of a broken state of a machine that may freeze, unless its one step is stable."""

VERY_ACTIVE = 4.0
"""The size of the most active start. It is compressed, so it stands for 27."""
MOST_VARIED = 8
"""How many of the lowest states, copies aside, are varied at their own activity."""


class LayeredTheory(Theory):
    """A theory of the machines with one shape. Its x is a flattened table of overlaps.

    A theory may ask for `extra` entries of x after those.
    """

    phases = PHASES

    def __init__(self, machine: Machine, extra: int = 0) -> None:
        self.laws = laws = machine.distinct_laws
        self.normal = np.full(machine.n_layers, [law.normal for law in machine.given_laws])
        self._all_normal = all(law.normal for law in laws)
        self.has_atoms = any(law.atoms for law in laws)
        self.layers, self.bonds, self.modes = machine.n_layers, machine.n_bonds, machine.n_overlaps
        self._machines, self.own_modes = shape_of(machine), machine.n_modes
        self._can_diverge, self._unbounded = machine.can_diverge, self._machines.unbounded.any()
        self.shape = (self.layers, 2 + 2 * self.modes)
        self._size = self.layers * self.shape[1]
        across = np.indices(self.shape)[1].ravel()
        self.roots = np.pad((across > 0) & (across <= 2 * self.modes), (0, extra))
        self._compressed = np.repeat(self._machines.unbounded, 2 * self.modes)
        self.lopsided, self._tilts = any(law.skewed for law in laws), tilts(self._machines)
        columns = range(machine.n_modes, self.modes)  # See `potential.column_gain`.
        self.steep = frozenset(MODE._replace(which=(0, alpha)) for alpha in columns) | {KAUZMANN}
        self.crowded = self.modes > 1
        self._rugged = self.crowded and self.has_atoms
        self.spins = np.full(self.layers, [unit is SPIN for unit in machine.given_units])
        places = np.arange(float(self._size)).reshape(self.shape)
        self.n_readings = FIRST_LAYER + PER_LAYER * self.layers
        self._overlaps = np.array(overlaps(places, self.bonds), np.intp)  # (side, bond, mode)

    @abstractmethod
    def report(
        self, thetas: Array, x: Array, readings: Array, wanted: Container[str] | None = None
    ) -> dict[str, Any]:
        """The fields of `State` for many points at once. Each has a leading axis of points.

        Those that are not `wanted` may be left out. The responses always are.
        """

    @abstractmethod
    def responses(
        self, thetas: Array, x: Array, readings: Array, names: Collection[str]
    ) -> dict[str, Array]:
        """The named `RESPONSES`, likewise. They are NaN where they cannot be had."""

    def overlap_function(
        self, theta: Array, x: Array, readings: Array
    ) -> tuple[Array, Array] | None:
        """The corners of q(y): y, (corner,), and q, (layer, corner). None if q is constant."""
        return None

    def places(self, modes: Mask) -> Indices:
        """Where x holds the m and the m̄ of some modes, (side, chosen). `modes` is (bond, mode)."""
        return self._overlaps[:, modes]

    def chain(self, theta: Array) -> Chain:
        """The parts of theta, (…, parameter), by name."""
        return as_chain(theta, self._machines)

    def between(self, a: Array, b: Array, fraction: float) -> Array:
        """A column's w is the gain, and σ must keep in step with that."""
        theta = super().between(a, b, fraction)
        if self.modes > self.own_modes and fraction < 1:
            chain = self.chain(theta)
            chain.sigma[0] = chain.w[0, -1] * (chain.widths[1] / chain.widths[0]) ** 0.25
        return theta

    def table(self, x: Array) -> Array:
        """A view of x, (…, size), as tables of overlaps."""
        return x[..., : self._size].reshape(x.shape[:-1] + self.shape)

    def start(self, both: Any, q: Any = 1.0, chi: Any = 0.0) -> Array:
        """A guess of x, from overlaps that broadcast to (side, bond, mode), q and χ, (layer,)."""
        x = np.zeros(self.roots.size)
        x[self.shape[1] - 1 : self._size : self.shape[1]] = chi
        x[: self._size : self.shape[1]], x[self._overlaps] = q, both
        return x

    def resumed(self, theta: Array, both: Array, q: Array, chi: Array) -> Array:
        """The x that holds these actual overlaps, (side, bond, mode), q and χ."""
        x = self.start(both, q, chi)
        table = self.table(x)
        table[...] = compressed(scaling(self.chain(theta)), table)
        return x

    def stepped(self, x: Array, rises: Array, extra_chi: Array) -> Array:
        """x with one step below its q, given as each layer's q − q₀ and χ_eq − χ.

        A theory that has no levels ignores it.
        """
        return x

    def starts(self, theta: Array) -> Iterator[Array]:
        chain = self.chain(theta)
        if self.modes > self.own_modes:
            guesses = starts.retrieval_starts(chain, self._rugged, self.mixture_sizes(theta))
        else:
            guesses = starts.likely_starts(chain, self._rugged)
        signed = starts.with_signs(chain, guesses) if self._signed(theta) else guesses
        return self._active_and_inactive(symmetry.distinct(chain, signed))

    def _signed(self, theta: Array) -> bool:
        """Whether the signs of a machine's overlaps can matter."""
        return self.lopsided or any(theta.take(self._tilts).tolist())

    @abstractmethod
    def mixture_sizes(self, theta: Array) -> Iterable[int]:
        """The numbers of columns, from 2 up, whose equal mixtures could be the equilibrium."""

    def _active_and_inactive(self, guesses: Iterable[Array]) -> Iterator[Array]:
        """Units that can be 0 may have an active state and an inactive one, with the same modes.

        Two adjacent unbounded layers may also have one that is far more active than either. And a
        glass may sustain itself by the reaction of its χ, which leaves such a layer less potential.
        """
        for both in guesses:
            yield self.start(both)
            if self._machines.chi_is_unknown:
                yield self.start(both, 0.0)
            if self._can_diverge:
                yield self.start(VERY_ACTIVE * both, VERY_ACTIVE)
            if self._unbounded and not np.any(both):
                yield self.start(both, chi=1.0)

    def unlikely_starts(self, theta: Array) -> Iterator[Array]:
        chain = self.chain(theta)
        return self._active_and_inactive(starts.unlikely_starts(chain, self._signed(theta)))

    def moves(self, found: list[Solution]) -> Iterator[Array]:
        if self.bonds > 1 or self._rugged or self._signed(found[0].theta):
            chain = self.chain(found[0].theta)
            yield from map(self.start, symmetry.distinct(chain, self._moves(chain, found)))
            if self._rugged and not (self.spins | self._machines.linear).all():
                yield from self._at_their_activities(chain, found)

    def _at_their_activities(self, chain: Chain, found: list[Solution]) -> Iterator[Array]:
        """Each of the lowest states, with its own q and χ but other shares of modes.

        Unless all units are spins or linear, the same shares may hold a state of another activity.
        So the best state also trades its overlaps with the others. New states are varied in turn.
        """
        tie, varied = self.tolerances.same_energy, list[Solution]()
        while len(found) > 1:
            rising = (b for a, b in pairwise(found) if a.below(b, tie))
            best, *others = lowest = found[0], *islice(rising, MOST_VARIED - 1)
            new = (s for s in lowest if all(s.below(v, tie) or v.below(s, tie) for v in varied))
            if (state := next(new, None)) is None:
                return
            varied.append(state)
            q, *_, chi = self.table(state.x).T
            traded = [other.x[self._overlaps] for other in (others if state is best else [best])]
            moved = [*starts.reweightings(chain, [state.x[self._overlaps]]), *traded]
            yield from (self.start(both, q, chi) for both in symmetry.distinct(chain, moved))

    def _moves(self, chain: Chain, found: list[Solution]) -> Iterator[Array]:
        def lowest(count: int) -> list[Array]:
            return [solution.x[self._overlaps] for solution in found[:count]]

        if self._signed(chain.theta):
            yield from starts.sign_moves(chain, lowest(2))
        if self.bonds > 1 or self._rugged:
            yield from starts.exchanges(chain, *lowest(1))
        if self._rugged and len(found) > 1:
            yield from starts.reweightings(chain, lowest(2))
        if self.bonds > 1 and len(found) > 1:
            yield from starts.bond_moves(chain, *lowest(4))

    def phase(self, label: Label) -> str:
        return _phase(label)

    def condensed(self, label: Label) -> int:
        return sum(order.name == MODE.name for order in label)

    def retrieved(self, label: Label) -> int:
        return sum(order.name == MODE.name and order.which[1] >= self.own_modes for order in label)

    def broken_symmetries(self, theta: Array) -> Callable[[Array], Label]:
        return symmetry.BrokenSymmetries(self.chain(theta), self._overlaps)

    def invariants(self, x: Array) -> Array:
        """Gaussian modes can also be rotated into each other, which keeps the sum of squares."""
        held, q = x[self.roots], sorted(x[Q : self._size : self.shape[1]].tolist())
        if not self._all_normal:
            return np.concatenate([q, np.sort(np.abs(held))])
        both = np.where(self._compressed, np.sinh(held), held) if self._unbounded else held
        return np.array([*q, math.asinh(both @ both)])

    def preferred(self, thetas: Array, x: Array, readings: Array) -> tuple[Array, Array]:
        chosen, chain = x.copy(), self.chain(thetas)
        best, reverses = symmetry.preferred_copy(chain, self.table(x))
        self.table(chosen)[...] = symmetry.upright(chain, best) if self.lopsided else best
        if reverses.any():
            readings = readings.copy()
            for values in self._by_layer(chosen, readings):
                values[reverses] = values[reverses, ::-1]
        return chosen, readings

    def _by_layer(self, x: Array, readings: Array) -> Iterable[Array]:
        """Views of what states hold for each layer outside their tables, (point, layer, …)."""
        return of_layers(readings)

    def facing(self, theta: Array, x: Array, other: Array) -> Array:
        if not self.lopsided or x[self.roots] @ other[self.roots] >= 0:
            return x
        both = np.array([x, np.where(self.roots, -x, x)])
        upright = symmetry.upright(self.chain(np.array([theta, theta])), self.table(both))
        return both[1] if np.array_equal(*upright) else x

    def wins(self, thetas: Array, x: Array, other: Array) -> Mask:
        return symmetry.wins(self.chain(thetas), self.table(x), self.table(other))


@lru_cache(maxsize=256)
def _phase(label: Label) -> str:
    if DIVERGENCE in label:
        return UNBOUNDED
    counts = Counter(order.which[0] for order in label if order.name == MODE.name)
    return PHASES[phase_index(max(counts.values(), default=0), bool(label & {REPLICA, KAUZMANN}))]


def phase_index(most_modes: Any, broken: Any) -> Any:
    """The place in PHASES, from the most modes condensed on any bond and the AT verdict."""
    return np.where(most_modes > 0, np.minimum(most_modes, 2) + 1, broken)
