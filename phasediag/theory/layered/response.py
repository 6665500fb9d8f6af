"""The responses of states, from their linearised equations.

If x = F(x, p), the order parameters follow a parameter p by δx = (1 − J)⁻¹ ∂F/∂p. The mean s and
the entropy are first derivatives of f, which is stationary in x. So their slopes in x follow from
∂F/∂p too, and each response is a direct part plus B(∂F/∂p, δx), where B is the Hessian of the
bonds' part of f:

    B(a, b) = Σ μ [Σ w (a_m b_m̄ + a_m̄ b_m) + σ² (a_χ b_q̃ + a_Q b_χ̃ + the same from above)/2]

Nothing is solved again, so all that is singular on a line is in the inverse of 1 − J.

Arrays over the points are in Fortran's order, since NumPy is slow where the inner axis is short.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.responses import RESPONSES
from phasediag.theory.layered import mode_response
from phasediag.theory.layered.inverse import LEAST_SHIFT, Across, Inverse
from phasediag.theory.layered.overlaps import condensed, overlaps
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, SCALE
from phasediag.theory.tolerances import TOLERANCES

NEGLIGIBLE = 1e-9
"""A weaker bias than this, over the scale of energy, changes a susceptibility by less. A weaker
condensed bond leaves its own response to round-off."""
ROUND_OFF = 1e-6
"""A response that is a pure number may be off by this without counting as singular."""
UNRESOLVED = 1e-15
"""A lower T, over the scale of energy, is lost in round-off and counts as 0."""
CURIE = 1e-4
"""In a warmed machine, a susceptibility above this over the floor is that of free units."""
FAR_FROM_SINGULAR = 1e-3
"""If the margin times the size of (1 − J)⁻¹ is below this, no shift by it needs to be tried."""


class Layers(NamedTuple):
    """The averages of each layer, (point, layer)."""

    magnetisation: Array
    q: Array
    chi: Array
    chi_equilibrium: Array


class Drive(NamedTuple):
    """A response is direct + weights·(1 − J)⁻¹ push. The last two are (point, layer, column)."""

    direct: Array
    push: Array
    weights: Array


class Linearised(ABC):
    """States that have the same condensed modes. Each public method gives the response of its name.

    A theory supplies the averages, the Jacobian J and the drives, all for the actual values. It
    may eliminate q and χ, and then its drives are those at fixed overlaps.
    """

    def __init__(self, theory: LayeredTheory, thetas: Array, x: Array, scales: Array) -> None:
        self._theory, self._scales = theory, scales
        self._chain = theory.chain(np.asfortranarray(thetas))
        self._tables = np.asfortranarray(theory.table(x))
        self._condensed = condensed(theory.chain(thetas[0]), self._tables[0])
        self._shares = self._chain.widths / self._chain.widths.sum(axis=1, keepdims=True)

    @property
    @abstractmethod
    def _layers(self) -> Layers:
        """The averages at the solution."""

    @property
    @abstractmethod
    def _bare(self) -> Across:
        """The entries of J across the bonds."""

    @abstractmethod
    def _inverse(self, shift: float) -> Inverse:
        """That of (1 + shift) − J."""

    @abstractmethod
    def _bias_drive(self) -> Drive:
        """That of the whole machine's mean s, by a bias on every unit."""

    @abstractmethod
    def _heat_drive(self) -> Drive:
        """That of the entropy, by ln T."""

    @abstractmethod
    def _equipartition(self) -> Array:
        """The specific heat as T falls to 0, which only continuous units have, (point,)."""

    @property
    def _floor(self) -> Array:
        """The temperature to which any layer was warmed, or 0, (point,). See `corner`."""
        return np.zeros(len(self._scales))

    def magnetisation(self) -> Array:
        even = is_even(self._theory, self._chain, self._condensed.any(), 0.0)
        return np.where(even[:, None], 0.0, self._layers.magnetisation)

    def susceptibility(self) -> Array:
        """In an even machine no order parameter follows a bias, to first order. Nor is one felt
        without noise or modes."""
        found = self._mean(self._layers.chi_equilibrium)
        even = is_even(self._theory, self._chain, self._condensed.any(), NEGLIGIBLE * self._scales)
        direct = even | ~(self._chain.sigma.any(axis=1) | self._condensed.any())
        if not direct.all():
            found = np.where(direct, found, self._followed(self._bias_drive(), 1 / self._scales))
        return self._by_curie(found)

    def specific_heat(self) -> Array:
        """de/dT = T ds/dT, which does not cancel when cold."""
        cold = self._chain.theta[:, TEMPERATURE] <= UNRESOLVED * self._scales
        if (frozen := cold | (self._floor > 0)).all():
            return self._equipartition()
        found = self._followed(self._heat_drive(), 1.0)
        return np.where(frozen, self._equipartition(), found) if frozen.any() else found

    def mode_susceptibility(self) -> Array:
        """It is infinite if an eigenvalue is within the theory's margin of 1."""
        exact, shifted = self._mode_slopes(0), self._mode_slopes(1)
        slack = ROUND_OFF / self._scales[:, None, None]
        singular = np.isinf(exact) | (exact < -slack) | (exact > 2 * shifted + slack)
        faint = self._condensed & (self._chain.w < NEGLIGIBLE * self._scales[:, None, None])
        found = np.where(faint, np.nan, np.where(singular, np.inf, np.maximum(exact, 0)))
        return self._by_curie(found)

    def _mode_slopes(self, shifted: int) -> Array:
        chain, chi = self._chain, self._layers.chi_equilibrium
        weaker = 1 - shifted * self._theory.tolerances.marginal
        slopes = mode_response.of_uncondensed(chain, chi, chain.w * ~self._condensed * weaker)
        if not self._condensed.any():
            return slopes
        inverse = self._inverses[shifted].across
        slopes = np.where(self._condensed, mode_response.of_condensed(chain, inverse), slopes)
        if (beside := mode_response.follows_condensed(chain, self._condensed)).any():
            normal = self._theory.normal[: self._theory.bonds, None]
            special = mode_response.beside_condensed(chain, chi, normal, inverse, self._bare)
            slopes = np.where(beside, special, slopes)
        return slopes

    @cached_property
    def _inverses(self) -> tuple[Inverse, Inverse]:
        """That of 1 − J, and that with the margin added, which shows what is singular."""
        exact, margin = self._inverse(LEAST_SHIFT), self._theory.tolerances.marginal
        regular = np.all(margin * exact.size < FAR_FROM_SINGULAR)
        return exact, exact if regular else self._inverse(margin)

    def _by_curie(self, values: Array) -> Array:
        """Susceptibilities, (point, …). Those of free units are ∞ at T = 0, then unknown."""
        limit = np.where(self._chain.theta[:, TEMPERATURE] == 0, np.inf, np.nan)
        return np.where(self._floor * values.T > CURIE, limit, values.T).T

    def _followed(self, drive: Drive, unit: Array | float) -> Array:
        """A drive's response, or NaN if it hangs on an eigenvalue within the margin of 1."""
        plain, other = self._inverses
        exact = plain.between(drive.weights, drive.push)
        shifted = exact if other is plain else other.between(drive.weights, drive.push)
        regular = abs(exact - shifted) <= abs(shifted) + ROUND_OFF * unit
        return np.where(regular, drive.direct + exact, np.nan)

    def _mean(self, values: Array) -> Array:
        """The mean over all units of a value per layer."""
        return np.sum(self._shares * values, axis=1)

    def _mode_weights(self, push: Array) -> Array:
        """The modes' part of B(push, ·), as a table."""
        bonds, weights = self._theory.bonds, np.zeros(push.shape, order="F")
        sizes = np.sqrt(self._shares * np.roll(self._shares, -1, axis=1))[:, :bonds, None]
        for own, other in zip(overlaps(weights, bonds), overlaps(push, bonds)[::-1], strict=True):
            own[...] = sizes * self._chain.w * other
        return weights


def is_even(
    theory: LayeredTheory, chain: Chain, ordered: Mask | np.bool_, slack: Array | float
) -> Mask:
    """Whether each layer's field is as likely as its opposite, and its units are mirrored."""
    mirrored = (chain.uneven == 0).all(axis=1)
    return mirrored & (abs(chain.bias).max(axis=1) <= slack) & ~(ordered & theory.lopsided)


def coupled(theory: LayeredTheory, thetas: Array, readings: Array) -> Array:
    """Machines in which a driven mode has a w just above the `NEGLIGIBLE`, if it had less.

    Its slope in the field is read off the Jacobian, which holds that slope times w.
    """
    if not (fields := theory.chain(thetas).fields).any():
        return thetas
    chain, least = theory.chain(thetas.copy()), 2 * NEGLIGIBLE * readings[:, SCALE, None, None]
    np.maximum(chain.w, least, out=chain.w, where=fields.any(axis=1) & ~chain.shape.retrieved)
    return chain.theta


Respond = Callable[[Indices, Collection[str]], dict[str, Array]]
"""Gives some responses at some of the points."""


def gathered(
    theory: LayeredTheory, count: int, names: Collection[str], *parts: tuple[Indices, Respond]
) -> dict[str, Array]:
    """The responses of `count` points, from those of some sets of them. The rest are NaN."""
    sizes = {"layer": theory.layers, "bond": theory.bonds, "mode": theory.modes}
    fields = {k: np.full([count, *(sizes[d] for d in RESPONSES[k])], np.nan) for k in names}
    with np.errstate(all="ignore"):
        for points, respond in parts:
            for name, values in respond(points, names).items():
                fields[name][points] = values
    return fields


def alike(
    theory: LayeredTheory, thetas: Array, x: Array, readings: Array, usable: Mask
) -> Iterator[Indices]:
    """The accurate ones among the `usable` points, in sets that need the same work."""
    chain = theory.chain(np.asfortranarray(thetas))
    modes = condensed(chain, np.asfortranarray(theory.table(x)))
    modes = modes.reshape(len(x), theory.bonds * theory.modes, order="F")
    even = is_even(theory, chain, modes.any(axis=1), NEGLIGIBLE * readings[:, SCALE])
    keys = np.vstack([modes.T, even, chain.theta[:, TEMPERATURE] > 0, chain.sigma.T > 0])
    left = usable & (readings[:, ERROR] <= TOLERANCES.accurate)
    while left.any():
        same = left & (keys == keys[:, left.argmax(), None]).all(axis=0)
        yield np.flatnonzero(same)
        left &= ~same
