"""A machine and its tables, as the broken theory sees them."""

from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.machine import Machine
from phasediag.model.units import UNITS
from phasediag.runtime.jit import kernel
from phasediag.theory.bond import find_growth
from phasediag.theory.broken.kinds import KINDS, MIRRORED, TRAITS
from phasediag.theory.layered import parameters
from phasediag.theory.layered.overlaps import scaling
from phasediag.theory.records import Room
from phasediag.theory.state import copy_table, measure_groups, read_parameters, read_state

LARGEST = np.array([max(map(abs, unit.values), default=0.0) for unit in KINDS])
"""The largest |s| of each kind, or 0 if it is unbounded."""


class Chain(NamedTuple):
    """One machine's `parameters.Chain`, with what these kernels need in place of its shape."""

    theta: Array
    widths: Array
    bias: Array
    bias_std: Array
    potential: Array
    sigma: Array
    rho: Array
    w: Array
    kinds: Indices  # (layer,): see `kinds`. It is empty unless the machine `is_general`.
    retrieved: Mask  # (mode,)
    scaling: Array  # (layer, column): see `overlaps.scaling`


def is_general(machine: Machine) -> bool:
    """Whether the machine needs the general staircases, in which each χ_eq is an unknown."""
    return not machine.all_spins or machine.loading_law.tabulated


class Chains:
    """Gives the `Chain` of each machine with the shape of a given one."""

    def __init__(self, machine: Machine) -> None:
        codes = [list(UNITS).index(unit.name) for unit in machine.layer_units]
        self._kinds = np.array(codes * is_general(machine), np.int64)
        self._shape = parameters.shape_of(machine)
        self._plain = np.zeros((machine.n_layers, 2 + 2 * machine.n_overlaps))

    def __call__(self, theta: Array) -> Chain:
        chain: Any = parameters.as_chain(theta, self._shape)
        factors = scaling(chain) if self._shape.chi_is_unknown else self._plain
        return Chain._make([*chain[:-1], self._kinds, self._shape.retrieved, factors])


def mode_part(table: Array) -> Array:
    """A view of a table's overlaps with the modes, without q and χ."""
    return table[:, 1:-1]


def has_field(chain: Chain, table: Array) -> bool:
    """Whether a bias, a mode or a lopsided kind of unit keeps the least q above 0."""
    lopsided = not TRAITS[chain.kinds, MIRRORED].all()
    return bool(chain.bias.any() or chain.bias_std.any() or lopsided or mode_part(table).any())


def largest_q(chain: Chain) -> Array:
    """The largest s² of each layer's units, which is infinite if they are unbounded."""
    if not chain.kinds.size:
        return np.ones(chain.widths.size)
    largest = LARGEST[chain.kinds]
    return np.where(largest > 0, largest**2, np.inf)


def bounded(chain: Chain) -> Mask:
    """Which layers have bounded units."""
    return largest_q(chain) < np.inf


@kernel
def read_groups(room: Room, theta: Array, table: Array, chi: Array) -> None:
    """Fill in a room's modes from a table, with the growth that they have at these χ.

    Overlaps that have all but vanished are set to 0 in the table.
    """
    read_parameters(room, theta)
    copy_table(table, room.x)
    measure_groups(room)
    read_state(room)
    copy_table(room.x, table)
    for i in range(len(chi)):
        room.averages[i].chi = chi[i]
    find_growth(room, 0.0)


def energy_scale(chain: Chain) -> float:
    """See `bond.energy_scale`."""
    shares = chain.widths / chain.widths.sum()
    sizes = np.sqrt(shares * np.roll(shares, -1))[: len(chain.w)]
    total = shares @ (abs(chain.bias) + chain.bias_std) + sizes @ (
        chain.sigma + chain.w.max(axis=1)
    )
    return 0.5 * (chain.theta[parameters.TEMPERATURE] + total)
