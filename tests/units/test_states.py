"""States of machines with any units, against a separate solver and closed forms."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from phasediag import InputError, Machine, diagram, scan, solve, stable_states
from phasediag.model.axes import moved
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from tests.equilibrium.support import NUMBERS, assert_same, linearise

REFERENCE = json.loads((Path(__file__).parents[1] / "units_reference.json").read_text())


def difference(state, expected):
    """Infinity of either sign is stored as None."""
    gaps = [
        abs(np.array(getattr(state, name)) - expected[name]).max()
        if expected[name] is not None
        else np.isfinite(getattr(state, name))
        for name in (*NUMBERS, "self_overlap", "condensed_modes")
    ]
    return max(gaps) + (state.phase != expected["phase"])


@pytest.mark.parametrize("name", REFERENCE["states"])
def test_equilibria(name):
    expected = REFERENCE["states"][name]
    assert difference(solve(Machine(**expected["machine"])), expected) < 1e-9


@pytest.mark.parametrize("name", REFERENCE["metastable"])
def test_metastable_states(name):
    expected = REFERENCE["metastable"][name]
    _, *others = stable_states(Machine(**expected["machine"]))
    assert min(difference(state, expected) for state in others) < 1e-9


@pytest.mark.parametrize(
    "name", [k for k, v in REFERENCE["states"].items() if v["machine"]["temperature"]]
)
def test_the_energy_is_the_slope_of_beta_f(name):
    machine = Machine(**REFERENCE["states"][name]["machine"])
    state, betas = solve(machine), np.array([1 + 1e-4, 1 - 1e-4]) / machine.temperature
    f = [solve(machine.replace(temperature=1 / beta), start=state).free_energy for beta in betas]
    assert state.energy == approx(np.diff(betas * f)[0] / np.diff(betas)[0], abs=1e-7)


@pytest.mark.parametrize("temperature", [0, 0.3, 1.2])
def test_ternary_units_that_shun_zero_are_spins(temperature):
    spins = Machine(depth=2, law="uniform", w=1.4, rho=0.5, bias=0.1, temperature=temperature)
    state, ternary = solve(spins), solve(spins.replace(units="ternary:-40"))
    assert_same(ternary, state, 1e-9, ("q", "m", "m_bar", "entropy", "chi", "self_overlap"))
    assert ternary.free_energy == approx(state.free_energy - 40, abs=1e-9)


def test_two_gaussian_layers_against_their_determinant():
    """f = (T/2)⟨ln(1 − λ²)⟩ over Marchenko and Pastur's law, per pair of units, less the volume."""
    sigma, kappa, temperature = 0.4, 0.3, 0.7
    low, high = (sigma**2 * (kappa**-0.25 + sign * kappa**0.25) ** 2 for sign in (-1, 1))

    def term(y):
        return np.log(1 - y) * np.sqrt((high - y) * (y - low)) / (2 * np.pi * sigma**2 * y)

    logs = quad(term, low, high, epsabs=1e-13)[0] * kappa**0.5 / (1 + kappa)
    machine = Machine(units="gaussian", w=0, sigma=sigma, kappa=kappa, temperature=temperature)
    f = 0.5 * temperature * (logs - np.log(2 * np.pi * temperature))
    assert solve(machine).free_energy == approx(f, abs=1e-10)


def test_with_neither_heat_nor_noise_the_limit_is_taken():
    free = solve(Machine(units="bernoulli,ternary", sigma=0, w=0, temperature=0))
    assert [*free.q, *free.self_overlap] == approx([1 / 4, 0, 1 / 2, 2 / 3])
    quiet = Machine(units="gaussian,ternary:0.76", gain=0.64, w=0.1, temperature=0)
    assert solve(quiet).free_energy == 0
    silent = solve(Machine(units="ternary:0.6,relu", sigma=0.2, w=0, temperature=0))
    assert (silent.phase, silent.at_eigenvalue) == ("P", 0)


@pytest.mark.parametrize("sigma", [0.3, 0.6])
def test_relu_units_below_their_threshold_are_silent_at_zero_temperature(sigma):
    state = solve(Machine(units="relu", w=0, bias=-0.5, sigma=sigma, temperature=0))
    assert [state.free_energy, *state.q, *state.chi] == approx([0] * 5, abs=1e-15)


def test_the_triple_point_of_spins_with_gaussian_units():
    """The glass sets in where σ²χχ̃ = 1 with χ = 1/T and χ̃ = 1/(1 − σ²χ), which is T = 2."""
    [point] = diagram(Machine(units="spin,gaussian"), ("w", 0.5, 1.5), ("T", 1.5, 2.5)).points
    assert (point.x, point.y) == approx((1, 2), abs=1e-8)


def test_a_gain_is_a_sigma():
    machine = Machine(widths=(4, 1, 2), gain=(0.9, 0.5), w=1.6, temperature=0.4)
    assert machine.sigma is None
    same = machine.replace(sigma=(0.9 * 0.25**0.25, 0.5 * 2**0.25))
    assert same.gain is None
    assert_same(solve(machine), solve(same), 1e-12)


@pytest.mark.parametrize(
    ("machine", "axes"),
    [
        (Machine(gain=0.8, w=1.5), {"kappa": [0.1, 3], "bias1": [-0.4, 0.2]}),
        (Machine(w=1.5, kappa=3), {"gain": [0, 0.7], "bias0": [0, 0.2]}),
        (Machine(units="ternary,relu", w=2), {"D": [-0.2, 0.6], "bias": [-0.3, 0]}),
        (Machine.named("hopfield"), {"kappa": [0.01, 0.1], "gain": [0, 0.8, 1.2]}),
    ],
)
def test_the_new_axes(machine, axes):
    grid = scan(machine, **axes)
    for place in np.ndindex(grid.phase.shape):
        at = {name: values[i] for (name, values), i in zip(axes.items(), place, strict=True)}
        assert_same(grid.sel(at), solve(moved(machine, **at)), 1e-9, (*NUMBERS, "self_overlap"))


@pytest.mark.parametrize("seed", range(12))
def test_stable_states_have_no_eigenvalue_above_1(seed):
    """The pivots' verdict, against the eigenvalues of the dense Jacobian and of its reduction."""
    rng = np.random.default_rng(seed)
    machine = Machine(
        units=rng.permutation(["ternary:0.8", "bernoulli", "relu", "ternary:0.5"]),
        widths=rng.uniform(0.5, 2, 4),
        law="binary",
        w=rng.uniform(1.5, 3.5),
        rho=rng.choice([0, 0.3]),
        sigma=rng.uniform(0.3, 1),
        bias=rng.uniform(-0.7, 0, 4),
        temperature=rng.uniform(0.05, 0.4),
    )
    theory = ReplicaSymmetric(machine)
    o, c = np.flatnonzero(theory.roots), np.flatnonzero(~theory.roots)
    for start in rng.random((10, 2, 3, 1)):
        if state := theory.relax(pack(machine), theory.start(start), stable=False):
            j = linearise(machine, state.x)[1]
            noise = j[np.ix_(c, c)]
            follow = np.linalg.solve(np.eye(len(c)) - noise, j[np.ix_(c, o)])
            reduced = j[np.ix_(o, o)] + j[np.ix_(o, c)] @ follow
            assert np.linalg.eigvals(noise).real.max() < 1
            unstable = any(order.name == "symmetry" for order in state.unstable)
            assert unstable == (np.linalg.eigvals(reduced).real.max() > 1)


def test_a_forced_rule_is_refused():
    with pytest.raises(InputError, match="serves only spins"):
        solve(Machine(units="bernoulli"), quadrature="hermite")


@pytest.mark.parametrize(
    ("bias", "phase"), [((-0.3, 0), "P"), ((0.01, 0), "SG"), ((-0.9, -0.9), "SG")]
)
def test_a_cold_machine_is_a_glass_unless_every_unit_is_off(bias, phase):
    """In the last two, one layer's activity is below 1e-100."""
    machine = Machine(units=("relu", "ternary:0.2"), w=0, gain=0.02, bias=bias, temperature=0)
    assert solve(machine).phase == phase
    assert solve(Machine(units="bernoulli", w=0, bias=-3, temperature=0)).phase == "P"


def test_a_glass_that_its_own_reaction_sustains_is_found():
    machine = Machine(
        units=("bernoulli", "relu"), w=0, kappa=0.018, gain=1.48, bias=(-0.578, 0), temperature=1e-3
    )
    state, quiet = solve(machine), min(stable_states(machine), key=lambda state: state.q[1])
    assert state.phase == "SG" and state.q[1] > 10 and state.free_energy < quiet.free_energy - 1e-3
