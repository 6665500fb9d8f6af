"""The responses as differences of `solve`, which follows a state to neighbouring machines."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from phasediag import solve


def _slope(state, moved, read, step):
    up, down = (solve(moved(h), start=state, rsb=state.rsb) for h in (step, -step))
    return (read(up) - read(down)) / (2 * step)


def magnetisation(state, step=1e-4):
    """−∂f/∂bias of each layer, over that layer's share of the units."""
    machine = state.machine
    shares = machine.layer_widths / machine.layer_widths.sum()

    def of_layer(one):
        def moved(h):
            return machine.replace(bias=machine.layer_bias + h * one)

        return -_slope(state, moved, lambda s: s.free_energy, step)

    return np.array([of_layer(one) for one in np.eye(len(shares))]) / shares


def susceptibility(state, step=1e-4):
    machine = state.machine
    return _slope(
        state,
        lambda h: machine.replace(bias=machine.layer_bias + h),
        lambda s: np.average(s.magnetisation, weights=machine.layer_widths),
        step,
    )


def specific_heat(state, step=1e-4):
    machine, t = state.machine, state.machine.temperature
    return _slope(state, lambda h: machine.replace(temperature=t + h), lambda s: s.energy, step * t)


@patch("phasediag.model.keywords.MAX_WIDTH_RATIO", 1e14)
def mode_susceptibility(state, mode=0, step=1e-5):
    """That of the first bond, from two small fields.

    No keyword gives a field along u. So a very narrow layer is put below the machine, on a bond
    with no noise and with ρ = 1. It then exerts the field r w m, and r is tiny. A deep machine
    must have ρ = 1 already.
    """
    machine, r = state.machine, 1e-6

    def probed(field):
        w = np.eye(machine.n_modes)[mode] * field / r
        taller = machine.replace(
            widths=[r * machine.layer_widths[0], *machine.layer_widths / r],
            w=[w, *machine.bond_w],
            sigma=[0, *machine.bond_sigma],
            rho=1,
            units=["spin", *map(str, machine.layer_units)],
            bias=[0, *machine.layer_bias],
            bias_std=[0, *machine.layer_bias_std],
        )
        seed = np.eye(machine.n_modes)[mode]
        start = replace(
            state,
            machine=taller,
            q=np.r_[1, state.q],
            chi=np.r_[0, state.chi],
            m=np.array([0.7 * seed, *(state.m + field * seed)]),
            m_bar=np.array([state.m[0] * seed + field * seed, *state.m_bar]),
        )
        found = solve(taller, start=start, rsb=state.rsb)
        return r * w[mode] * found.m[0, mode], found.m[1, mode]

    (a, low), (b, high) = probed(step), probed(2 * step)
    near, far = (low - state.m[0, mode]) / a, (high - state.m[0, mode]) / b
    return (near * b - far * a) / (b - a)
