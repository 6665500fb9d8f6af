"""What the broken theory needs to know of a machine's kinds of unit, and of its tables."""

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.theory.broken.kernels.graded import LARGEST
from phasediag.theory.layered.kinds import MIRRORED, TRAITS
from phasediag.theory.layered.parameters import Chain, is_biased


def mode_part(table: Array) -> Array:
    """A view of a table's overlaps with the modes, without q and χ."""
    return table[:, 1 : 1 + (table.shape[1] - 1) // 2 * 2]


def has_field(chain: Chain, table: Array) -> bool:
    """Whether a bias, a mode or a lopsided kind of unit keeps the least q above 0."""
    lopsided = not TRAITS[chain.kinds.astype(int), MIRRORED].all()
    return is_biased(chain) or lopsided or bool(mode_part(table).any())


def largest_q(chain: Chain) -> Array:
    """The largest s² of each layer's units, which is infinite if they are unbounded."""
    if not chain.kinds.size:
        return np.ones(chain.widths.size)
    largest = LARGEST[chain.kinds.astype(int)]
    return np.where(largest > 0, largest**2, np.inf)


def bounded(chain: Chain) -> Mask:
    """Which layers have bounded units."""
    return largest_q(chain) < np.inf
