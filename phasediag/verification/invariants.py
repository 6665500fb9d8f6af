"""The quantities that theory and simulation can share: those that no symmetry changes.

Each mode's sign is free, so overlaps are squared. Modes of nearly equal strength mix at finite
size, so the squares are summed over the modes. A machine that reads the same from either end falls
into a state or its mirror image equally often, so the two are averaged.
"""

from typing import TYPE_CHECKING

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.simulation.copies import has_mirror, is_even
from phasediag.simulation.experiment import Measurement
from phasediag.simulation.observables import Q_EDGES

if TYPE_CHECKING:
    from phasediag.api.state import State

_STEPS = 2**14
"""Sums over this many values of x are within 3e-5 of the integral, even where q(x) jumps."""


def of_theory(machine: Machine, state: "State") -> dict[str, Array]:
    """The invariants of a state, by name. Its q² is ∫ q(x)² dx."""
    m_squared = np.sum(np.square([state.m, state.m_bar]), axis=-1)
    return _named(
        machine, np.array(state.energy), m_squared, np.mean(_overlaps(state) ** 2, axis=1)
    )


def of_samples(machine: Machine, samples: Measurement, start: int = 0) -> dict[str, Array]:
    """The invariants of each drawn machine, (size, sample), by name. q² is always from start 0."""
    m_squared = samples.m_squared[:, :, start]
    return _named(machine, samples.energy[:, :, start], m_squared, samples.q_squared)


def theory_q_density(machine: Machine, state: "State") -> Array:
    """Each layer's P(q) = dx/dq in the bins `Q_EDGES`, (layer, bin). With no bias it is even."""
    density = np.array([np.histogram(q, Q_EDGES, density=True)[0] for q in _overlaps(state)])
    return mirrored(machine, (density + density[:, ::-1]) / 2 if is_even(machine) else density)


def mirrored(machine: Machine, density: Array) -> Array:
    """P(q), (…, layer, bin), averaged with that of the mirror image if the machine has one."""
    return (density + density[..., ::-1, :]) / 2 if has_mirror(machine) else density


def _overlaps(state: "State") -> Array:
    """Equally likely overlaps of two independent replicas, (layer, value): q(x) at even steps."""
    if state.replica_symmetric or not state.rsb:
        return np.asarray(state.q)[:, None]
    return state.q_of((np.arange(_STEPS) + 0.5) / _STEPS)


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
