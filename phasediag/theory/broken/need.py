"""Whether a start or a symmetric solution needs its replica symmetry broken, and by how much."""

import numpy as np

from phasediag.arrays import Array
from phasediag.theory import readings as read
from phasediag.theory.broken.machine import Chains, bounded, has_field, largest_q, mode_part
from phasediag.theory.layered.overlaps import overlaps
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.theory import REPLICA
from phasediag.theory.protocol import SCALE, Solution, distance
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from phasediag.theory.tolerances import BROKEN_TOLERANCES

BARELY_BROKEN, FROZEN = 3e-5, 1e-9
"""A state whose `depth` or `looseness` is below these takes the symmetric values."""
NEARLY_SYMMETRIC, NEARLY_FROZEN = 1e-3, 1e-5
"""The same for a state whose breaking is too slight for its equations to converge."""
STEADIED = 1.05
"""Breaking can lower χ_eq by a per cent or so, and stop a mode whose growth was below this."""


class Need:
    """Judges the solutions of a symmetric theory, which are called plain."""

    def __init__(self, symmetric: ReplicaSymmetric, chains: Chains) -> None:
        self._symmetric, self._chain, self._table = symmetric, chains, symmetric.table
        self._layers, self._bonds = symmetric.layers, symmetric.bonds

    def depth(self, plain: Solution) -> float:
        """How far a symmetric state lies past the AT line. Its q(x) rises by about as much."""
        theta, readings = plain.theta, plain.readings
        if has_field(self._chain(theta), self._table(plain.x)) or not theta[TEMPERATURE]:
            return readings[read.AT_EIGENVALUE] - 1
        # With no field, that eigenvalue rises only as the square of the distance from the line.
        return readings[read.AT_MARGIN] * readings[SCALE] / theta[TEMPERATURE]

    def looseness(self, theta: Array, x: Array, chi: Array) -> float:
        """A symmetric state's largest σ²χχ̃. Breaking changes f by less, and q by its ⅔ power.

        Beside an unbounded layer, a bounded one breaks only as the square of its χ. And no state
        breaks by more than its largest q.
        """
        chain = self._chain(theta)
        sides = np.array([np.arange(self._bonds), np.arange(1, 1 + self._bonds) % self._layers])
        chi, discrete = chi[sides], bounded(chain)[sides]
        again = chain.sigma**2 * np.where(discrete, chi, np.fmax(chi, 1)).prod(axis=0)
        again = np.where(discrete.sum(axis=0) == 1, np.fmin(again, 1), 1)
        return min((chain.sigma**2 * chi.prod(axis=0) * again).max(), self._table(x)[:, 0].max())

    def suffices(self, plain: Solution) -> bool:
        """Whether breaking would leave a symmetric solution as it is, to within the errors."""
        return (
            REPLICA not in plain.label
            or self.depth(plain) < BARELY_BROKEN
            or self.looseness(plain.theta, plain.x, read.of_layers(plain.readings).chi) < FROZEN
        )

    def may_differ(self, plain: Solution, table: Array, was_broken: bool) -> bool:
        """Whether a start could lead to a broken state, though it led to a symmetric one."""
        if not self.can_break(plain.theta):
            return False
        if was_broken:
            return distance(plain.x, table.ravel()) > BROKEN_TOLERANCES.merging
        return self.lost_modes(plain, table)

    def barely_unstable(self, plain: Solution, table: Array) -> Solution | None:
        """The symmetric glass that a start with no modes has left, if breaking might steady it."""
        if mode_part(table).any() or not plain.amplitude or not self.can_break(plain.theta):
            return None
        bare = self._symmetric.relax(plain.theta, table.ravel(), stable=False)
        return bare if bare and bare.detail.max() < STEADIED and not self.suffices(bare) else None

    def can_break(self, theta: Array) -> bool:
        """Whether it is cold enough for any state at all to lie past the AT line."""
        chain, neighbours = self._chain(theta), 1 if (self._layers, self._bonds) == (2, 1) else 2
        heat = theta[TEMPERATURE] / largest_q(chain).max()  # φ″ is at most the largest s² over T.
        return bool(heat < chain.sigma.max() * neighbours**0.5)

    def lost_modes(self, plain: Solution, table: Array) -> bool:
        """Whether a start had order that the symmetric theory cannot keep, but breaking might.

        A quiet start, with q = 0, has nothing to break. The active one beside it speaks for both.
        """
        sizes = np.abs(overlaps(table, self._bonds))[:, self._chain(plain.theta).w > 0]
        ordered = (sizes > BROKEN_TOLERANCES.merging).any() and table[:, 0].any()
        return bool(ordered and not plain.amplitude)
