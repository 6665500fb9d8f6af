"""The solver's banded Jacobian at many points, and its inverse, as they act on tables."""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasediag.arrays import Array
from phasediag.theory.layered.inverse import Across
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.symmetric.kernels.batch import invert_all, solve_all
from phasediag.theory.symmetric.kernels.layout import System


class Jacobians:
    """The J of some points, in the unknowns that a system has numbered. See `kernels.unknowns`.

    Attributes:
        bands: To be filled by `evaluate_all`, (point, unknown, band).
    """

    def __init__(self, theory: LayeredTheory, system: System, points: int) -> None:
        size, self._half = system.shape.tolist()
        self.system, self.bands = system, np.empty((points, size, 2 * self._half + 1))
        self._present, self._shape = system.slot[..., 0] >= 0, (points, *theory.shape)
        self._odd, self._even = system.slot[self._present].T
        places, firsts = np.empty(size, np.int64), np.arange(theory.layers) * theory.shape[1]
        places[system.q_slot] = firsts
        if theory.general:
            places[system.q_slot + 1] = firsts + theory.shape[1] - 1
        places[self._odd], places[self._even] = theory.places(self._present)
        self._layers, self._columns = np.divmod(places, theory.shape[1])

    def vectors(self, tables: Array) -> Array:
        """The unknowns of some tables, (point, unknown)."""
        found = tables[:, self._layers, self._columns]
        m, m_bar = found[:, self._odd], found[:, self._even]
        found[:, self._odd], found[:, self._even] = (m - m_bar) / 2, (m + m_bar) / 2
        return np.array(found, order="C")

    def tables(self, vectors: Array) -> Array:
        """The inverse of `vectors`."""
        values, found = np.array(vectors, order="F"), np.zeros(self._shape, order="F")
        odd, even = values[:, self._odd], values[:, self._even]
        values[:, self._odd], values[:, self._even] = even + odd, even - odd
        found[:, self._layers, self._columns] = values
        return found

    def times(self, tables: Array) -> Array:
        """The product of J with some tables."""
        padded = np.zeros((len(tables), self.bands.shape[1] + 2 * self._half))
        padded[:, self._half : -self._half] = self.vectors(tables)
        windows = sliding_window_view(padded, self.bands.shape[2], axis=1)
        return self.tables(np.einsum("pub,pub->pu", self.bands, windows))

    @property
    def across(self) -> Across:
        """The entries of J across the bonds."""
        slots = self.system.slot
        rows, offsets = slots[..., :, None], slots[..., None, :] - slots[..., :, None]
        return _across(self.bands[:, rows, self._half + offsets] * (rows >= 0))


class BandedInverse:
    """An `Inverse` whose cost is linear in the depth."""

    def __init__(self, jacobians: Jacobians, shift: float) -> None:
        self._jacobians = jacobians
        self._matrices = jacobians.system, jacobians.bands, shift

    def between(self, left: Array, right: Array) -> Array:
        solve_all(*self._matrices, vectors := self._jacobians.vectors(right))
        return np.sum(left * self._jacobians.tables(vectors), axis=(1, 2))

    @property
    def across(self) -> Across:
        return _across(self._inverted[0])

    @property
    def size(self) -> Array:
        return self._inverted[1]

    @cached_property
    def _inverted(self) -> tuple[Array, Array]:
        system, bands, _ = self._matrices
        blocks, sizes = np.zeros((len(bands), *system.slot.shape, 2)), np.empty(len(bands))
        invert_all(*self._matrices, blocks, sizes)
        return blocks, sizes


def _across(blocks: Array) -> Across:
    """From each mode's block in the unknowns (m − m̄)/2 and (m + m̄)/2, (point, bond, mode, 2, 2)."""
    diagonal, beside = blocks[..., 1, 1] - blocks[..., 0, 0], blocks[..., 0, 1] - blocks[..., 1, 0]
    return Across((diagonal + beside) / 2, (diagonal - beside) / 2)
