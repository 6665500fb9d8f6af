"""Where a mode first condenses, and the ρ* at which depth makes no difference to that."""

from functools import cache

import numpy as np
from scipy.optimize import brentq

from phasediag import InputError, Machine, State, boundary, solve
from phasediag.papers.claim import Theory

Depth = int | str


def crossing(machine: Machine, axis: tuple, *kinds: str) -> float | None:
    """The first place along the axis where a line of one of these kinds is crossed."""
    return next((line.value for line in boundary(machine, axis) if line.kind in kinds), None)


def onset(machine: Machine, rsb: Theory = 0) -> float:
    """w_c, the least w at which one mode, equally strong on all bonds, condenses.

    Without biases that happens continuously, out of a state that depends on neither w nor ρ. The
    mode's growth is w times the largest eigenvalue of S·C, on (m¹, m̄¹, …, m^L, m̄^L). C swaps each
    bond's m and m̄. S has each entry's χ_eq on its diagonal, and ρ χ_eq between a layer's two.
    """
    if machine.bias or machine.bias_std or machine.n_modes > 1:
        raise InputError("this onset is that of one mode without biases. Use boundary instead.")
    chi = _solved(_noise_alone(machine), rsb).chi_equilibrium
    entries = np.arange(2 * machine.n_bonds)
    layer = (entries + 1) // 2 % machine.n_layers
    response = np.where(layer == layer[:, None], machine.mode_rho[0], 0.0)
    np.fill_diagonal(response, 1)
    swapped = entries.reshape(-1, 2)[:, ::-1].ravel()
    return float(1 / np.linalg.eigvals(chi[layer, None] * response[:, swapped]).real.max())


def _noise_alone(machine: Machine) -> Machine:
    """The machine without its mode, in one spelling, so that equal machines are solved once."""
    if machine.periodic or machine.sigma is None:
        return machine.replace(w=0, rho=0)
    return machine.replace(w=0, rho=0, widths=machine.layer_widths, sigma=machine.bond_sigma)


@cache
def _solved(machine: Machine, rsb: Theory) -> State:
    return solve(machine, rsb=rsb)


def triple_onset(machine: Machine) -> float:
    """w_c at the machine's own triple point, which is the same in both theories.

    That is where P/SG meets P/F. The P/F line does not depend on σ, so it is taken at σ = 0.
    """
    return onset(machine.replace(sigma=0, temperature=_freezing(machine.replace(w=0, rho=0))))


@cache
def _freezing(machine: Machine) -> float | None:
    return crossing(machine, ("temperature", 0.5, 2), "P/SG")


def rho_star(depth: Depth, temperature: float | None, rsb: Theory = 0) -> float:
    """The ρ at which this depth has the RBM's onset, or 0 if its onset is never later.

    The two are compared at a common `temperature` or, with None, each at its own triple point.
    """
    rbm = Machine(temperature=temperature or 0)

    def measure(machine: Machine) -> float:
        return triple_onset(machine) if temperature is None else onset(machine, rsb)

    def delay(rho: float) -> float:
        """Positive if the deep machine orders later. As a ratio it is nearly linear in ρ."""
        return 1 - measure(rbm) / measure(rbm.replace(depth=depth, rho=rho))

    return brentq(delay, 0, 0.9, xtol=1e-8) if delay(0) > 1e-8 else 0.0
