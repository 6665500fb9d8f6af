"""The overlaps of a layered machine with its modes.

They are held in a table of shape (layer, 1 + 2K). The row of a layer holds its q, its K overlaps
with the v of the bond below (that bond's m̄), and its K overlaps with the u of the bond above
(that bond's m). Bond b, counted from 0, joins layers b and b + 1. Infinite depth is a ring of two
layers, whose second bond leads back to layer 0.

The table of a general machine has one more column, for χ, and holds `compressed` values.

The equations see only |ρ|, since a negative ρ just flips the overlaps on every other bond.
"""

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.theory.layered.parameters import UNCORRELATED, Chain


def overlaps(table: Array, bonds: int) -> tuple[Array, Array]:
    """Views of m and m̄, each (…, bond, mode), in tables (…, layer, 1 + 2K)."""
    modes = (table.shape[-1] - 1) // 2
    upper = table[..., ::-1, :] if table.shape[-2] == bonds else table[..., 1:, :]
    return table[..., :bonds, 1 + modes : 1 + 2 * modes], upper[..., 1 : 1 + modes]


def compressed(chain: Chain, table: Array) -> Array:
    """A table of actual values, as a theory holds it.

    A general machine's values can be far larger than 1, so each is held as asinh(scaling × value).
    Steps and distances are then relative to a value's size. The scaling of χ is the layer's largest
    σ, that of a retrieved column's m̄ makes it equal to m, and the rest are 1.
    """
    return np.arcsinh(chain.scaling * table) if chain.scaling.size else table


def actual(chain: Chain, table: Array) -> Array:
    """The inverse of `compressed`."""
    return np.sinh(table) / chain.scaling if chain.scaling.size else table


def condensed(chain: Chain, table: Array) -> Mask:
    """Which modes are condensed on which bonds, (…, bond, mode).

    Along the chain the overlaps can decay until they underflow, so one nonzero overlap speaks for
    the whole run of bonds that ρ ties together.
    """
    m, m_bar = overlaps(table, chain.w.shape[-2])
    mask = (m != 0) | (m_bar != 0)
    if chain.w.shape[-2] > 1:
        tied = (chain.w > 0) & (abs(chain.rho) > UNCORRELATED)[..., None, :]
        while (spread := tied[..., 1:, :] & tied[..., :-1, :] & np.diff(mask, axis=-2)).any():
            mask[..., 1:, :] |= spread
            mask[..., :-1, :] |= spread
    return mask


def signs(chain: Chain) -> Array:
    """The signs by which the true overlaps differ from those at |ρ|, (…, bond, mode)."""
    first = (chain.w > 0).argmax(axis=-2)[..., None, :]
    odd = (np.arange(chain.w.shape[-2])[:, None] - first) % 2 == 1
    return np.where(odd & (chain.rho < -UNCORRELATED)[..., None, :], -1.0, 1.0)


def true_overlaps(chain: Chain, table: Array) -> tuple[Array, Array]:
    """m and m̄ as users see them, each (point, bond, mode).

    Where a bond has w = 0 its layers still overlap the mode, by ρ times their other overlap.
    """
    m, m_bar = overlaps(table, chain.w.shape[-2])
    if chain.w.shape[-2] == 1:
        return m, m_bar
    absent, rho = chain.w == 0, np.abs(chain.rho)[:, None, :]
    lower, upper, flips = m.copy(), m_bar.copy(), signs(chain)
    lower[:, 1:] = np.where(absent[:, 1:], rho * m_bar[:, :-1], m[:, 1:])
    upper[:, :-1] = np.where(absent[:, :-1], rho * m[:, 1:], m_bar[:, :-1])
    return lower * flips + 0.0, upper * flips + 0.0


def from_neighbours(chain: Chain, values: Array) -> Array:
    """Σ r σ² × value over each layer's neighbours, (…, layer). It makes Δ of q, and Γ of χ."""
    roots, gains = np.sqrt(chain.widths), np.zeros_like(chain.widths)
    gains[..., : chain.sigma.shape[-1]] = chain.sigma**2
    weighted = roots * values
    return (gains * np.roll(weighted, -1, -1) + np.roll(gains * weighted, 1, -1)) / roots
