"""Which order parameters of a state are unknowns, and which are exactly 0 by symmetry."""

from typing import TYPE_CHECKING

import numpy as np

from phasediag.arrays import Mask
from phasediag.precise.equations import Name, sides

if TYPE_CHECKING:
    from phasediag.api.state import State

UNDERFLOWED = 1e-300
"""The start of an unknown that has decayed to 0 along the chain."""
ROUND_OFF = 1e-13
"""A value of the fast solver below this is no evidence that the true one is not 0."""


def unknowns(state: "State") -> dict[Name, float]:
    """The state's values of the unknowns, in order along the chain."""
    machine = state.machine
    present = machine.bond_w > 0
    condensed = present & ((state.m != 0) | (state.m_bar != 0))
    condensed = _spread(condensed, present[1:] & present[:-1] & (machine.mode_rho != 0))
    frozen = (state.q > ROUND_OFF) | bool(machine.bias or machine.bias_std)
    for layer in range(machine.n_layers):
        frozen[layer] |= any(condensed[bond].any() for bond, *_ in sides(machine, layer))
    frozen = _spread(frozen, machine.bond_sigma[: machine.n_layers - 1] > 0)

    values: dict[Name, float] = {}
    for layer in np.flatnonzero(frozen).tolist():
        values["q", layer, 0] = state.q[layer]
        for bond, _, _, own in sides(machine, layer):
            for mode in np.flatnonzero(condensed[bond]).tolist():
                values[own, bond, mode] = getattr(state, own)[bond, mode]
    if not (machine.temperature or machine.bias_std or machine.bond_sigma.any()):
        # With no heat or noise, a bias can hold an overlap with a condensed mode at exactly 0.
        values = {name: value for name, value in values.items() if abs(value) > ROUND_OFF}
    return {name: float(value) or UNDERFLOWED for name, value in values.items()}


def _spread(mask: Mask, tied: Mask) -> Mask:
    """`mask`, extended both ways along its first axis wherever neighbours are tied."""
    for i in range(len(tied)):
        mask[i + 1] |= mask[i] & tied[i]
    for i in reversed(range(len(tied))):
        mask[i] |= mask[i + 1] & tied[i]
    return mask
