"""The slope of a mode's m in a field ε along its u, which adds ε to the lower layer's B.

Every array is (point, bond, mode), unless it says otherwise.
"""

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.theory.layered.inverse import Across
from phasediag.theory.layered.parameters import UNCORRELATED, Chain


def of_uncondensed(chain: Chain, chi: Array, w: Array) -> Array:
    """The slope for modes of strengths w that are not condensed, from each layer's χ_eq.

    Their loadings are independent of the field, so a layer answers with m = χ(B + ρA) and
    m̄ = χ(A + ρB). Cut a bond, and let D and U be the χ of its lower and upper layer, each enhanced
    by the bonds beyond. With the bond, the slope is D/(1 − w²DU). In a ring the other bond also
    joins the two ends, with a response X, and the first 1 becomes (1 − wX)².
    """
    bonds, ties = w.shape[1], _correlations(chain)[:, 0] ** 2
    lower = np.broadcast_to(chi[:, :bonds, None], w.shape)
    upper = np.broadcast_to(np.roll(chi, -1, axis=1)[:, :bonds, None], w.shape)
    if chain.shape.retrieved.any():  # The one unit of a column feels its bare potential.
        upper = np.where(chain.shape.retrieved, 1 / chain.potential[:, 1:2, None], upper)
    if bonds == chi.shape[1]:
        other = w[:, ::-1]
        loop = other**2 * lower * upper
        enhancement = _enhancement(ties[:, None], loop)
        across = _enhancement(ties[:, None], loop, other * lower * upper) - 1
        both = w**2 * lower * upper * enhancement**2
        return lower * enhancement / ((1 - w * across) ** 2 - both)
    down, up = np.array(lower, order="F"), np.array(upper, order="F")
    for b in range(1, bonds):
        down[:, b] *= _enhancement(ties, w[:, b - 1] ** 2 * down[:, b - 1] * lower[:, b])
        up[:, -1 - b] *= _enhancement(ties, w[:, -b] ** 2 * up[:, -b] * upper[:, -1 - b])
    return down / (1 - np.where(w > 0, w**2 * down * up, 0))


def _enhancement(ties: Array, loop: Array, first: Array | None = None) -> Array:
    """1 + ρ² (first + first × loop + …), where the first term is by default the loop itself.

    The sum is kept finite, so that a bond with w = 0 or ρ = 0 shields the rest from it.
    """
    gap = np.where(loop == 1, np.finfo(float).eps, 1 - loop)
    return 1 + ties * (loop if first is None else first) / gap


def of_condensed(chain: Chain, inverse: Across) -> Array:
    """The slope for condensed modes. `inverse` holds the entries of (1 − J)⁻¹.

    The field acts as a shift of the m̄ that the lower layer feels, since B = r w m̄.
    """
    return inverse.down / (_ratios(chain) * chain.w)


def beside_condensed(
    chain: Chain, chi: Array, normal: Mask, inverse: Across, bare: Across
) -> Array:
    """The slope on a bond with w = 0, whose u is correlated with the condensed v of the bond below.

    It is E[u² φ″], plus ρ² times what that bond's feedback adds to E[v² φ″]. `bare` holds the same
    entries of J as `inverse` does of (1 − J)⁻¹. `normal` is that of each bond's lower law.
    """
    gains, rho = chain.w / _ratios(chain), _correlations(chain)
    whole, direct = (np.roll(entries.up / gains, 1, axis=1) for entries in (inverse, bare))
    share = np.where(normal, rho**2, rho)
    own = share * direct + (1 - share) * chi[:, : gains.shape[1], None]
    return own + rho**2 * (whole - direct)


def follows_condensed(chain: Chain, condensed: Mask) -> Mask:
    """Where `beside_condensed` holds. `condensed` is (bond, mode)."""
    below = np.roll(condensed, 1, axis=0)
    below[0] &= len(condensed) == chain.widths.shape[1]
    return below & (chain.w == 0) & (_correlations(chain) > 0)


def _correlations(chain: Chain) -> Array:
    return np.where(abs(chain.rho) > UNCORRELATED, abs(chain.rho), 0)[:, None]


def _ratios(chain: Chain) -> Array:
    """The r of each bond's lower layer."""
    return np.sqrt(np.roll(chain.widths, -1, axis=1) / chain.widths)[:, : chain.w.shape[1], None]
