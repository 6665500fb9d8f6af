"""What the responses become as T falls to 0."""

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.layered.kinds import ESCAPING, TRAITS
from phasediag.theory.layered.overlaps import from_neighbours
from phasediag.theory.layered.parameters import TEMPERATURE, Chain

UNRESOLVED = 1e-15
"""A lower T, over the largest energy, is lost in round-off and counts as 0."""
WARMED = 2e-9
"""If its T and its noise are both below this, in the same unit, the solver may warm a layer."""
CURIE = 1e5
"""A warmed layer whose χ is above this, in the inverse unit, has free units, for which χ ∝ 1/T."""
SILENT = 1e-7
"""A smaller q can be all that warming has left of a layer that is silent."""


def reaches_limit(chain: Chain) -> bool:
    """Whether any of some machines is cold enough for a `Limit` to change its responses."""
    return bool(np.any(chain.theta[:, TEMPERATURE] <= WARMED * _largest_energy(chain)))


def _largest_energy(chain: Chain) -> Array:
    parts = [chain.w.max(axis=2), chain.sigma, abs(chain.bias), chain.bias_std]
    return np.hstack(parts).max(axis=1)


class Limit:
    """The limit T → 0 of some states, whose q and χ are (point, layer).

    Attributes:
        frozen: Which states are at that limit, (point,).
    """

    def __init__(self, chain: Chain, q: Array, chi: Array, discrete: bool) -> None:
        self._chain, self._chi = chain, chi
        largest, temperature = _largest_energy(chain), chain.theta[:, TEMPERATURE]
        noise = np.sqrt(chain.bias_std**2 + from_neighbours(chain, q))
        warmed = np.fmax(noise, temperature[:, None]) <= WARMED * largest[:, None]
        self.frozen = (temperature <= UNRESOLVED * largest) | warmed.any(axis=1)

        self._curie = CURIE / np.where(largest > 0, largest, 1)
        free = warmed & (chi > self._curie[:, None])
        self._free, self._at_zero = (
            free.any(axis=1),
            (temperature == 0) & ~(free * noise).any(axis=1),
        )

        # With neither bias nor noise, a rectified unit can sit exactly on its threshold.
        self._escaping = TRAITS[chain.kinds.astype(int), ESCAPING] if chain.kinds.size else 0 * q
        quiet = (chain.bias_std == 0) & (from_neighbours(chain, (q > SILENT).astype(float)) == 0)
        poised = (self._escaping == 0.5) & (chain.bias == 0) & quiet
        self._on_threshold, self._partly_on = (
            poised & (q <= SILENT),
            poised & (q > SILENT) & discrete,
        )

    def susceptibility(self, values: Array) -> Array:
        """Susceptibilities, (point, …), made infinite where they follow Curie's law at T = 0.

        They are NaN if the layer was warmed from a T or a noise above 0, and where units sit on
        their threshold, since the slope there differs on its two sides.
        """
        kinked = self.frozen & self._on_threshold.any(axis=1)
        curie = self._free & (self._curie < values.T)
        limit = np.where(self._at_zero, np.inf, np.nan)
        return np.where(kinked, np.nan, np.where(curie, limit, values.T)).T

    def specific_heat(self) -> Array:
        """Equipartition, (point,). A bounded unit has none.

        An unbounded one has ½ in its parabola or on its threshold, and 1 where it is pressed
        against 0. The share of those in the parabola is aχ.
        """
        chain, chi = self._chain, self._chi
        if not chain.kinds.size:
            return np.zeros(len(chi))
        active = (chain.potential - from_neighbours(chain, chi)) * chi
        each = np.where(self._on_threshold | (self._escaping == 1), 0.5, 1 - 0.5 * active)
        each = np.where(self._partly_on, np.nan, np.where(self._escaping > 0, each, 0))
        return np.average(each, axis=1, weights=chain.widths)
