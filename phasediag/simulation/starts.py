"""Where the chains start.

Half of them have start 0, near the expected state. The others have start 1, and show whether that
state is also reached from elsewhere.
"""

import math
from enum import Enum

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.model.units import SPIN
from phasediag.simulation.gibbs import random_states
from phasediag.simulation.heat_bath import Singles
from phasediag.simulation.retrieval import column_gain, n_retrieved, patterns

DAMAGE = 0.1
"""The share of a damaged start's units that are random. Sparse patterns survive little more."""


class Starts(Enum):
    """The pairs of starts, each with the words for start 0 and start 1.

    FOUND: Random chains are cooled, and must find the ordered state. A quench would leave walls.
    CUED: Random chains cannot find a stored pattern, since the glass stays stable beside it. They
        get a damaged copy instead, which they must repair.
    LOST: Ordered chains must lose their order.
    QUIET: Likewise, but units that can be 0 start there. A quiet state and an active one can
        coexist with no mode condensed.
    """

    FOUND = "ordered", "random"
    CUED = "ordered", "damaged"
    LOST = "random", "ordered"
    QUIET = "quiet", "active"

    @classmethod
    def of(cls, machine: Machine, order: Array, tempering: bool) -> "Starts":
        """The pair for a state whose m and m̄ are `order`, (side, bond, overlap)."""
        if not order.any():
            return cls.LOST if machine.all_spins else cls.QUIET
        return cls.CUED if n_retrieved(machine, order) and not tempering else cls.FOUND


def starting_states(
    machine: Machine,
    network: Network,
    order: Array,
    starts: Starts,
    chains: int,
    rng: np.random.Generator,
) -> list[Singles]:
    """One (chain, unit) array per layer. The first half of the chains have start 0."""
    states = random_states(network, chains, rng)
    fields = _ordering_fields(machine, network, order)
    for layer, field, unit in zip(states, fields, network.layer_units, strict=True):
        first, second = np.split(layer, 2)
        along = np.clip(np.sign(field), unit.low, unit.high)
        ordered = first if order.any() else second
        ordered[:] = np.where(field == 0, ordered, along)
        if starts is Starts.CUED:
            second[:] = np.where(rng.random(second.shape) < DAMAGE, second, first)
        if starts is Starts.QUIET and unit != SPIN:
            first[:] = 0
    return states


def _ordering_fields(machine: Machine, network: Network, order: Array) -> list[Array]:
    """Each layer's field from the expected overlaps, or else from each bond's strongest mode.

    The retrieved columns are the first ones. Their hidden units follow in the first half sweep.
    """
    w, modes = machine.bond_w, machine.n_modes
    if not order.any():
        strengths = np.pad(w, [(0, 0), (0, machine.n_columns)])
        strengths[:, modes:] = column_gain(machine)
        order = np.array([np.eye(machine.n_overlaps)[strengths.argmax(axis=1)]] * 2)
    fields = [np.zeros(width) for width in network.widths]
    for bond, (u, v) in enumerate(network.loadings or ()):
        ratio = math.sqrt(len(v) / len(u))
        fields[bond] += ratio * u @ (w[bond] * order[1, bond, :modes])
        fields[(bond + 1) % len(fields)] += v @ (w[bond] * order[0, bond, :modes]) / ratio
    if machine.retrieved:
        xi = patterns(machine, network)[:, : machine.n_columns]
        fields[0] += ratio * column_gain(machine) * xi @ order[1, 0, modes:]
    return fields


def melting_temperature(machine: Machine) -> float:
    """A temperature at which neither the modes nor the noise can order the machine.

    A bounded unit has χ ≤ v/T, where v is its largest variance. An unbounded one has χ of
    about 1/a₀ at any T, so that a bond between the two orders at v/a₀ times the square of its
    strength, and sooner if its unbounded layer is narrow.
    """
    modes, noise = machine.bond_w.max(), machine.bond_sigma.max()
    if machine.n_bonds > 1:
        modes, noise = modes * (1 + np.abs(machine.mode_rho).max()), noise * math.sqrt(2)
    units = machine.layer_units
    variance = max(((x.high - x.low) ** 2 / 4 for x in units if x.bounded), default=1)
    hot = max(max(variance, 1) * max(1.2 * modes, 1.4 * noise), machine.temperature)
    bounded, widths = np.array([unit.bounded for unit in units]), machine.layer_widths
    if bounded.any() and not bounded.all():
        reaction = noise**2 * math.sqrt(widths[bounded].max() / widths[~bounded].min())
        variance /= min(1, *(x.potential for x in units if not x.bounded))
        hot = max(hot, 1.2 * variance * (max(modes, noise) ** 2 + reaction))
    return float(hot)
