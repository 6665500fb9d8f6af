"""The responses as differences. `solve` follows a state to the neighbouring machines."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from phasediag import solve


def _derivatives(state, moved, step):
    """The first two derivatives of f, from five points. `moved` gives the machine at a distance."""
    a, b, d, e = (
        solve(moved(k * step), start=state, rsb=state.rsb).free_energy - state.free_energy
        for k in (-2, -1, 1, 2)
    )
    return (8 * (d - b) - (e - a)) / (12 * step), (16 * (b + d) - (a + e)) / (12 * step**2)


def _by_bias(state, layers, step):
    machine = state.machine
    return _derivatives(
        state, lambda h: machine.replace(bias=machine.layer_bias + h * layers), step
    )


def magnetisation(state, step=1e-3):
    """−∂f/∂bias of each layer, over that layer's share of the units."""
    widths = state.machine.layer_widths
    slopes = [_by_bias(state, layer, step)[0] for layer in np.eye(len(widths))]
    return -np.array(slopes) * widths.sum() / widths


def susceptibility(state, step=1e-3):
    """−∂²f/∂bias²."""
    return -_by_bias(state, 1, step)[1]


def specific_heat(state, step=2e-3):
    """−T ∂²f/∂T²."""
    machine, t = state.machine, state.machine.temperature
    step *= max(t, 0.05)
    return -t * _derivatives(state, lambda h: machine.replace(temperature=t + h), step)[1]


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
            q_min=np.r_[1, state.q_min],
            chi_equilibrium=np.r_[0, state.chi_equilibrium],
            m=np.array([0.7 * seed, *(state.m + field * seed)]),
            m_bar=np.array([state.m[0] * seed + field * seed, *state.m_bar]),
        )
        found = solve(taller, start=start, rsb=state.rsb)
        return r * w[mode] * found.m[0, mode], found.m[1, mode]

    (a, low), (b, high) = probed(step), probed(2 * step)
    near, far = (low - state.m[0, mode]) / a, (high - state.m[0, mode]) / b
    return (near * b - far * a) / (b - a)
