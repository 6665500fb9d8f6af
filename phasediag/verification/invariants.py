"""The quantities that theory and simulation can share: those that no symmetry changes.

Each mode's sign is free, so overlaps are squared. Modes of nearly equal strength mix at finite
size, so the squares are summed over the modes. A machine that reads the same from either end falls
into a state or its mirror image equally often, so the two are averaged.
"""

from typing import TYPE_CHECKING

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.simulation.experiment import Measurement

if TYPE_CHECKING:
    from phasediag.api.state import State


def of_theory(machine: Machine, state: "State") -> dict[str, Array]:
    """The invariants of a state, by name."""
    m_squared = np.sum(np.square([state.m, state.m_bar]), axis=-1)
    return _named(machine, np.array(state.energy), m_squared, np.square(state.q))


def of_samples(machine: Machine, samples: Measurement, start: int = 0) -> dict[str, Array]:
    """The invariants of each drawn machine, (size, sample), by name. q² is always from start 0."""
    m_squared = samples.m_squared[:, :, start]
    return _named(machine, samples.energy[:, :, start], m_squared, samples.q_squared)


def has_mirror(machine: Machine) -> bool:
    """Whether the machine is deep, and the same when turned upside down."""
    parts = (machine.layer_widths, machine.bond_sigma, machine.bond_w)
    return machine.n_bonds > 1 and all(np.array_equal(part, part[::-1]) for part in parts)


def _named(machine: Machine, energy: Array, m_squared: Array, q_squared: Array) -> dict[str, Array]:
    """`m_squared` ends in the axes (side, bond), and `q_squared` in (layer,)."""
    if has_mirror(machine):
        m_squared = (m_squared + m_squared[..., ::-1, ::-1]) / 2
        q_squared = (q_squared + q_squared[..., ::-1]) / 2
    if machine.periodic:  # A ring can also be turned by one bond.
        m_squared = (m_squared + m_squared[..., ::-1]) / 2
    named = {"energy": energy}
    named |= {f"q_squared_{layer}": q_squared[..., layer] for layer in range(machine.n_layers)}
    for bond in range(machine.n_bonds):
        named[f"m_squared_{bond + 1}"] = m_squared[..., 0, bond]
        named[f"m_bar_squared_{bond + 1}"] = m_squared[..., 1, bond]
    return named
