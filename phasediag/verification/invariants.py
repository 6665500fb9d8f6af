"""The quantities that theory and simulation can share: those that no symmetry changes.

Each mode's sign is free, so overlaps are squared. Modes of nearly equal strength mix at finite
size, so the squares are summed over the modes and the retrieved columns. A skewed law fixes the
signs, and then the plain sum is compared too. A machine that reads the same from either end falls
into a state or its mirror image equally often, so the two are averaged.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.model.units import SPIN
from phasediag.simulation.copies import (
    has_fixed_signs,
    has_mirror,
    is_even,
    signed_sum,
    swaps_layers,
)
from phasediag.simulation.experiment import Measurement
from phasediag.simulation.observables import Q_EDGES

if TYPE_CHECKING:
    from phasediag.api.state import State

_STEPS = 2**14
"""Sums over this many values of x are within 3e-5 of the integral, even where q(x) jumps."""

QUIETEST = 0.1
"""The least scale of s² in a bounded layer. In an unbounded one it is T, a free unit's variance.

The averages of a quieter layer hang on a few active units, and have no small relative error.
"""


def of_theory(machine: Machine, state: "State") -> dict[str, Array]:
    """The invariants of a state, by name. Its q² is ∫ q(x)² dx."""
    order = np.array([state.m, state.m_bar])
    return _named(
        machine,
        np.array(state.energy),
        q_squared=np.mean(_overlaps(state) ** 2, axis=1),
        self_overlap=state.self_overlap,
        m_squared=np.sum(order**2, axis=-1),
        m_sum=signed_sum(machine, order),
    )


def of_samples(machine: Machine, samples: Measurement, start: int = 0) -> dict[str, Array]:
    """The invariants of each drawn machine, (size, sample), by name. q² is always from start 0."""
    energy, self_overlap, m_squared, m_sum = (
        x[:, :, start] if x.size else x
        for x in (samples.energy, samples.self_overlap, samples.m_squared, samples.m_sum)
    )
    return _named(machine, energy, samples.q_squared, self_overlap, m_squared, m_sum)


def mean_squares(machine: Machine, samples: Measurement) -> Array:
    """Each layer's mean s² at the largest size, or the least that it counts as, (layer,)."""
    if machine.all_spins:
        return np.ones(machine.n_layers)
    floors = [QUIETEST if unit.bounded else machine.temperature for unit in machine.layer_units]
    return np.asarray(np.maximum(samples.self_overlap[-1, :, 0].mean(axis=0), floors))


def scales(machine: Machine, samples: Measurement) -> dict[str, float]:
    """How large each invariant can be, by name, given its layer's mean s². For spins it is 1.

    That mean is the one measured at the largest size, so no theory sets its own tolerance. It
    includes the retrieved hidden units for m̄ and the energy, but not for q.
    """
    own = mean_squares(machine, samples)
    whole = own.copy()
    if machine.retrieved:
        whole[1] += samples.m_squared[-1, :, 0, 1, 0].mean()
    sides = np.array([whole, np.roll(whole, -1)])[:, : machine.n_bonds]
    energy = np.array(np.average(whole, weights=machine.layer_widths))
    named = _named(
        machine, energy, own**2, own, sides, signed_sum(machine, sides[..., None] ** 0.5)
    )
    return {name: float(scale) for name, scale in named.items()}


def theory_q_density(machine: Machine, state: "State") -> Array:
    """Each layer's P(q) = dx/dq in the bins `Q_EDGES`, (layer, bin), as a function of q/Q."""
    largest = np.where(state.self_overlap > 0, state.self_overlap, 1)
    cosines = np.minimum(_overlaps(state) / largest[:, None], 1)
    density = np.array([np.histogram(q, Q_EDGES, density=True)[0] for q in cosines])
    return mirrored(machine, (density + density[:, ::-1]) / 2 if is_even(machine) else density)


def mirrored(machine: Machine, density: Array) -> Array:
    """P(q), (…, layer, bin), averaged with that of the opposite layer if a symmetry swaps them."""
    return (density + density[..., ::-1, :]) / 2 if swaps_layers(machine) else density


def _overlaps(state: "State") -> Array:
    """Equally likely overlaps of two independent replicas, (layer, value): q(x) at even steps."""
    if state.replica_symmetric or not state.rsb:
        return np.asarray(state.q)[:, None]
    return state.q_of((np.arange(_STEPS) + 0.5) / _STEPS)


def _named(
    machine: Machine,
    energy: Array,
    q_squared: Array,
    self_overlap: Array,
    m_squared: Array,
    m_sum: Array,
) -> dict[str, Array]:
    """The two of m end in the axes (side, bond), and the two before them in (layer,)."""
    named = {"energy": energy} | _by_layer(machine, "q_squared", q_squared, range(machine.n_layers))
    if others := [layer for layer, unit in enumerate(machine.layer_units) if unit != SPIN]:
        named |= _by_layer(machine, "self_overlap", self_overlap, others)
    named |= _by_bond(machine, "squared", m_squared)
    if has_fixed_signs(machine):
        named |= _by_bond(machine, "sum_squared" if is_even(machine) else "sum", m_sum)
    return named


def _by_layer(
    machine: Machine, stem: str, values: Array, layers: Iterable[int]
) -> dict[str, Array]:
    if swaps_layers(machine):
        values = (values + values[..., ::-1]) / 2
    return {f"{stem}_{layer}": values[..., layer] for layer in layers}


def _by_bond(machine: Machine, kind: str, values: Array) -> dict[str, Array]:
    if has_mirror(machine):
        values = (values + values[..., ::-1, ::-1]) / 2
    if machine.periodic and swaps_layers(machine):  # A ring can also be turned by one bond.
        values = (values + values[..., ::-1]) / 2
    return {
        f"{stem}_{kind}_{bond + 1}": values[..., side, bond]
        for bond in range(machine.n_bonds)
        for side, stem in enumerate(["m", "m_bar"])
    }
