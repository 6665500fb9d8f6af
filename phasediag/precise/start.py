"""Which order parameters of a state are unknowns, and which are exactly 0 by symmetry."""

from typing import TYPE_CHECKING

import numpy as np

from phasediag.arrays import Mask
from phasediag.precise.equations import Name, sides
from phasediag.precise.units import is_rigid

if TYPE_CHECKING:
    from phasediag.api.state import State

UNDERFLOWED = 1e-300
"""The start of an unknown that has decayed to 0 along the chain."""
ROUND_OFF = 1e-13
"""A value of the fast solver below this is no evidence that the true one is not 0."""
COLD_ROUND_OFF = 1e-7
"""Likewise for q at T = 0, which the fast solver may reach as the limit of a tiny temperature."""


def unknowns(state: "State") -> dict[Name, float]:
    """The state's values of the unknowns, in order along the chain."""
    machine, units, condensed = state.machine, state.machine.layer_units, _condensed(state)
    noisy = machine.bond_sigma > 0
    biased = machine.layer_bias != 0
    if machine.temperature:
        frozen = (state.q > ROUND_OFF) | biased | [not unit.mirrored for unit in units]
    else:  # A unit that does not respond stays at 0 in spite of its bias.
        frozen = (state.q > COLD_ROUND_OFF) | (biased & (state.chi > ROUND_OFF))
    frozen |= machine.layer_bias_std > 0
    for layer in range(machine.n_layers):
        frozen[layer] |= any(condensed[bond].any() for bond, *_ in sides(machine, layer))
        frozen[layer] |= any(
            machine.bond_fields[int(own == "m_bar"), bond, : machine.n_modes].any()
            for bond, _, _, own in sides(machine, layer)
        )
    frozen = _spread(frozen, noisy[: machine.n_layers - 1])

    values: dict[Name, float] = {}
    for layer in range(machine.n_layers):
        if frozen[layer]:
            values["q", layer, 0] = state.q[layer]
        for bond, other, _, own in sides(machine, layer):
            if noisy[bond] and not is_rigid(units[other]):
                values["chi", layer, 0] = state.chi[layer]
            for mode in np.flatnonzero(condensed[bond]).tolist():
                values[own, bond, mode] = getattr(state, own)[bond, mode]
    if not (machine.temperature or machine.layer_bias_std.any() or noisy.any()):
        # With no heat or noise, a bias can hold an overlap with a condensed mode at exactly 0.
        values = {name: value for name, value in values.items() if abs(value) > ROUND_OFF}
    faint = followers(state, values)
    return {k: 0.0 if k in faint else float(value) or UNDERFLOWED for k, value in values.items()}


def followers(state: "State", values: dict[Name, float]) -> set[Name]:
    """The q and χ that are exponentially small, or even 0, since their units are held so firmly."""
    units, cold = state.machine.layer_units, not state.machine.temperature
    return {
        (kind, layer, mode)
        for (kind, layer, mode), value in values.items()
        if kind in ("q", "chi") and abs(value) < ROUND_OFF
        if state.chi[layer] < ROUND_OFF or (cold and not units[layer].mirrored)
    }


def retrieved_columns(state: "State") -> int:
    """How many columns of the noise the state retrieves."""
    return int(_condensed(state)[:, state.machine.n_modes :].sum())


def _condensed(state: "State") -> Mask:
    """Which modes and columns are condensed, (bond, mode)."""
    machine = state.machine
    present = machine.bond_w > 0
    modes = present & ((state.m != 0) | (state.m_bar != 0))[:, : machine.n_modes]
    modes = _spread(modes, present[1:] & present[:-1] & (machine.mode_rho != 0))
    return np.hstack([modes, state.m_bar[:, machine.n_modes :] != 0])


def _spread(mask: Mask, tied: Mask) -> Mask:
    """`mask`, extended both ways along its first axis wherever neighbours are tied."""
    for i in range(len(tied)):
        mask[i + 1] |= mask[i] & tied[i]
    for i in reversed(range(len(tied))):
        mask[i] |= mask[i + 1] & tied[i]
    return mask
