"""The columns of an RBM's noise, as stored patterns.

The noise is W_iμ = g ξ_iμ/√N₀. Column μ acts as a mode of strength g with u = ξ_μ, whose v is √N₁
on hidden unit μ and 0 elsewhere. So its overlaps are m = ξ_μ·s/N₀ and m̄ = s_μ/√N₁.
"""

import math

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.simulation.draw import noise_patterns
from phasediag.simulation.heat_bath import Singles


def n_retrieved(machine: Machine, order: Array) -> int:
    """How many columns a state retrieves, given its m and m̄, (side, bond, overlap)."""
    return int(np.count_nonzero(order[..., machine.n_modes :].any(axis=(0, 1))))


def column_gain(machine: Machine) -> float:
    """g, the strength of a column, whether the machine is given by its gain or by σ."""
    visible, hidden = machine.layer_widths[:2]
    return float(machine.bond_sigma[0] * (visible / hidden) ** 0.25)


def patterns(machine: Machine, network: Network) -> Singles:
    """ξ of a drawn network, (visible unit, column). It is 0 if there is no noise."""
    [(u, v)] = network.loadings or ()
    return noise_patterns(machine, network.weights[0], u, v).astype(np.float32)


def strongest_columns(
    machine: Machine, xi: Singles, visible: Singles, hidden: Singles
) -> tuple[Indices, Array]:
    """The columns of each configuration's most active hidden units, the strongest first.

    The layers are (…, unit). The results are the columns' numbers, (…, retrieved), and their m and
    m̄, (…, side, retrieved). N₁ is taken before it was rounded, which would else shift m̄.
    """
    size, widths = visible.shape[-1], machine.layer_widths
    columns = np.argsort(-np.abs(hidden))[..., : machine.n_columns]
    m = np.take_along_axis(visible @ xi, columns, -1) / size
    m_bar = np.take_along_axis(hidden, columns, -1) / math.sqrt(size * widths[1] / widths[0])
    return columns, np.stack([m, m_bar], axis=-2)
