"""The responses against differences of the free energy, and of m in a small field."""

import numpy as np
import pytest

from phasediag import Machine, solve
from phasediag.model.units import UNITS
from tests.response import differences

TILTED = {"w": 2.2, "sigma": 0.5, "kappa": 0.6, "T": 0.5, "bias": (0.15, -0.1)}
SYMMETRIC = {
    **{
        f"{kind} units": Machine(units=("spin", kind), law="binary", **TILTED).replace(
            w=4 if kind == "bernoulli" else 2.2
        )
        for kind in UNITS
    },
    "a glass": Machine(w=0.5, kappa=0.5, T=0.4),
    "a cold ferromagnet": Machine(w=2, kappa=2, T=0.1),
    "a very cold one": Machine(w=2, kappa=2, T=0.004),
    "one biased layer": Machine(w=2, T=0.6, bias=(0.3, 0)),
    "a biased paramagnet": Machine(w=0.8, bias=0.3, bias_std=0.2, T=0.9),
    "a biased ferromagnet": Machine(**TILTED),
    "no noise": Machine(law="uniform", w=2, sigma=0, bias=0.2),
    "two modes": Machine(law="laplace", w=(2.5, 2.4), sigma=0.4, T=0.5),
    "a skewed law": Machine(law=[0, 0, 1, 3], w=2, sigma=0.4, T=0.5),
    "two ReLU layers": Machine(units="relu", w=0.8, sigma=0.4, bias=0.3, T=0.5),
    "Bernoulli and ternary": Machine(units="bernoulli,ternary:0.2", **TILTED | {"w": 4}),
    "three layers": Machine(depth=2, rho=1, w=[[1.5], [0.7]], sigma=0.5, bias=0.1, kappa=0.7),
    "forty layers": Machine(depth=39, rho=1, w=1.2, sigma=0.5),
}
OTHERS = {
    "weakly tied bonds": Machine(depth=3, law="binary", rho=0.6, w=1.5, sigma=0.4, T=0.7),
    "infinite depth": Machine(depth="inf", rho=0.7, w=1.5, sigma=0.4, bias=0.1),
    "retrieval": Machine.named("hopfield", kappa=0.01, T=0.4, bias=(0.1, 0), retrieved=2),
    "ReLU retrieval": Machine.named("tubiana-monasson"),
}
BROKEN = {
    "one step, mixed phase": (Machine(w=1.5, kappa=0.6, T=0.2, bias=0.1), 1),
    "two steps, glass": (Machine(w=0.5, kappa=0.6, T=0.4, bias=0.2), 2),
    "full, mixed phase": (Machine(w=1.3, T=0.35, bias=0.1), "full"),
    **{
        f"one step, {kind} units": (
            Machine(units=("spin", kind), w=0.3, sigma=1.5, T=0.25, bias=0.2),
            1,
        )
        for kind in UNITS
        if kind != "spin"
    },
}


def check(state, tolerance, names=("magnetisation", "susceptibility", "specific_heat")):
    for name in names:
        found, expected = getattr(state, name), getattr(differences, name)(state)
        assert found == pytest.approx(expected, rel=tolerance, abs=1e-9), name


@pytest.mark.parametrize("name", SYMMETRIC | OTHERS)
def test_responses_are_derivatives_of_the_free_energy(name):
    state = solve((SYMMETRIC | OTHERS)[name])
    assert state.m.any() or name.endswith(("glass", "paramagnet", "ReLU layers"))
    check(state, 1e-6)


@pytest.mark.parametrize("name", SYMMETRIC)
def test_a_mode_s_susceptibility_is_the_slope_of_m(name):
    state = solve(SYMMETRIC[name])
    slopes = [differences.mode_susceptibility(state, mode) for mode in range(state.m.shape[1])]
    np.testing.assert_allclose(state.mode_susceptibility[0], slopes, 1e-5)


@pytest.mark.parametrize("name", BROKEN)
def test_so_they_are_with_broken_symmetry(name):
    machine, rsb = BROKEN[name]
    state = solve(machine, rsb=rsb)
    assert not state.replica_symmetric
    check(state, 1e-4, ("magnetisation", "susceptibility"))
    step = 0.02 if rsb == "full" else 2e-3  # A shorter one would magnify the grids' errors.
    assert state.specific_heat == pytest.approx(differences.specific_heat(state, step), rel=1e-4)
    assert abs(state.specific_heat / solve(machine).specific_heat - 1) > 1e-3


def test_and_so_is_a_mode_s():
    machine, rsb = BROKEN["one step, mixed phase"]
    state = solve(machine, rsb=rsb)
    assert state.phase == "F"
    slope = differences.mode_susceptibility(state, step=1e-4)
    assert state.mode_susceptibility.item() == pytest.approx(slope, rel=1e-4)


def test_a_metastable_state_has_its_own_responses():
    machine = Machine(law="binary", sigma=0.2, bias=0.45, T=0.3)
    state = solve(machine.replace(bias=0.51), start=solve(machine))
    assert (state.phase, solve(state.machine).phase) == ("F", "P")
    check(state, 1e-5)
