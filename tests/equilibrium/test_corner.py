"""The corner where σ and T both vanish, against its limits in closed form."""

from math import log, pi, sqrt

import numpy as np
import pytest
from pytest import approx

from phasediag import Machine, refine, scan, solve
from tests.equilibrium.support import assert_same

MEAN_SIZE = {
    "gaussian": sqrt(2 / pi),
    "binary": 1,
    "uniform": sqrt(3) / 2,
    "laplace": sqrt(1 / 2),
    "sparse:0.2": sqrt(0.2),
}


@pytest.mark.parametrize(("sigma", "temperature"), [(0, 0), (0, 1e-9), (1e-9, 0), (1e-10, 1e-9)])
@pytest.mark.parametrize("kappa", [1, 0.1])
@pytest.mark.parametrize("law", MEAN_SIZE)
def test_each_spin_takes_the_sign_of_its_loading(law, kappa, sigma, temperature):
    state = solve(Machine(law=law, w=2, kappa=kappa, sigma=sigma, temperature=temperature))
    m = MEAN_SIZE[law]
    assert state.phase == "F"
    assert [state.m[0, 0], state.m_bar[0, 0]] == approx([m, m], abs=1e-8)
    energy = -2 * m**2 * sqrt(kappa) / (1 + kappa)
    assert [state.free_energy, state.energy] == approx([energy, energy], abs=1e-8)


@pytest.mark.parametrize("law", MEAN_SIZE)
def test_only_units_with_no_loading_stay_free(law):
    state = solve(Machine(law=law, sigma=0, temperature=0))
    free = 0.8 if law == "sparse:0.2" else 0
    assert state.q == approx([1 - free] * 2, abs=1e-8)
    assert state.entropy == approx(free * log(2), abs=1e-8)
    assert (state.at_eigenvalue, state.replica_symmetric) == (0, True)


def test_a_machine_with_no_couplings_is_free():
    state = solve(Machine(w=0, sigma=0, temperature=0))
    assert (state.phase, state.q.tolist()) == ("P", [0, 0])
    assert (state.free_energy, state.entropy) == approx((0, log(2)), abs=1e-10)


def test_two_equal_laplace_modes():
    """E|u₁ + u₂| = 3/(2√2), shared by the two overlaps."""
    state = solve(Machine(law="laplace", w=(1, 1), sigma=0, temperature=0))
    assert state.m[0] == approx([3 / (4 * sqrt(2))] * 2, abs=1e-8)


@pytest.mark.parametrize("law", MEAN_SIZE)
@pytest.mark.parametrize(("sigma", "temperature"), [(0, 0), (1e-4, 0), (0, 1e-4), (1e-3, 1e-3)])
def test_near_the_corner_with_a_bias(law, sigma, temperature):
    state = solve(Machine(law=law, w=3, bias=0.2, sigma=sigma, temperature=temperature))
    assert state.phase == "F"
    assert_same(state, refine(state, 12), 1e-8)


@pytest.mark.parametrize("law", MEAN_SIZE)
def test_a_scan_that_touches_the_corner_is_whole(law):
    grid = scan(Machine(law=law), sigma=np.linspace(0, 1, 4), T=np.linspace(0, 1.2, 4))
    assert grid.converged.all()
    assert grid.m.sel(sigma=0, temperature=0).item() == approx(MEAN_SIZE[law], abs=1e-8)


def test_a_state_pinned_to_the_step_of_tanh():
    """The third layer's two fields balance, so a unit whose loadings differ is free."""
    machine = Machine(depth=3, kappa=60, law="binary", w=(1.3, 1), rho=0.8, sigma=0, temperature=0)
    assert solve(machine).m[:, 0] == approx([1, 1, 0.9], abs=1e-7)
    grid = scan(machine, rho=[0.7, 0.8, 0.9])
    assert grid.m.sel(bond=3, mode=1).values == approx([0.85, 0.9, 0.95], abs=1e-7)


@pytest.mark.parametrize("faint", [1e-8, 1e-10, 1e-14])
def test_units_with_no_loading_feel_the_faintest_field(faint):
    """They are 70% of each layer. Under noise alone they form a glass, with χ = 0.7 √(2/π)/σ."""
    corner = Machine(law="sparse:0.3", sigma=0, temperature=0)
    glass = solve(corner.replace(sigma=faint))
    assert [*glass.q, glass.entropy] == approx([1, 1, -(0.7**2) / (2 * pi)], abs=1e-7)
    for name in ("bias", "bias_std"):
        frozen = solve(corner.replace(**{name: faint}))
        assert [*frozen.q, frozen.entropy] == approx([1, 1, 0], abs=1e-7)
    assert solve(corner.replace(w=(1, faint))).q == approx([1 - 0.7**2] * 2, abs=1e-7)
