"""The TAP equations of units other than spins, against enumeration, closed forms and sampling."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.special import log_ndtr, logsumexp

from phasediag import Machine, Network, draw, solve
from phasediag.model.units import SPIN
from phasediag.simulation.gibbs import Gibbs
from phasediag.trained import tap_equations
from phasediag.trained.existence import has_equilibrium
from phasediag.trained.spectrum import spectrum
from phasediag.trained.tap import tap_states
from phasediag.trained.tap_units import Response


def search(network, starts=4):
    spectra = [spectrum(matrix) for matrix in network.weights]
    return tap_states(network, spectra, starts, None, np.random.default_rng(0))


def log_z(unit, field, temperature):
    """Of one unit in a field, from its definition."""
    if unit.bounded:
        s = np.array(unit.values)
        return logsumexp((field[..., None] * s - unit.potential * s**2 / 2) / temperature, axis=-1)
    free = field**2 / (2 * temperature) + np.log(2 * np.pi * temperature) / 2
    return free if unit.mirrored else free + log_ndtr(field / temperature**0.5)


def errors_against_enumeration(units, scale, temperature=0.7):
    """In x and F. The layer with finitely many values is enumerated, and the other summed out."""
    rng = np.random.default_rng(3)
    weights, biases = rng.normal(0, scale, (4, 4)), rng.normal(0, 0.4, (2, 4))
    network = Network([weights], biases, temperature, units=units)
    own = int(not network.layer_units[0].bounded)
    unit, other = network.layer_units[own], network.layer_units[1 - own]
    s = np.array(list(itertools.product(unit.values, repeat=4)))
    fields = biases[1 - own] + s @ (weights.T if own else weights)
    log_weight = (s @ biases[own] - unit.potential * (s**2).sum(axis=1) / 2) / temperature
    log_weight += log_z(other, fields, temperature).sum(axis=1)
    chances = np.exp(log_weight - logsumexp(log_weight))
    up, down = (log_z(other, fields + step, temperature) for step in (1e-4, -1e-4))
    exact = np.hstack([chances @ s, chances @ (up - down) * temperature / 2e-4])

    [state], _ = search(network)
    x = np.hstack([state.magnetisations[own], state.magnetisations[1 - own]])
    return abs(x - exact).max(), abs(state.free_energy + temperature * logsumexp(log_weight) / 8)


@pytest.mark.parametrize(
    "units",
    ["gaussian,spin", "spin,gaussian", "spin,relu", "relu,bernoulli", "ternary:0.3,ternary:-0.5"],
)
def test_the_errors_are_of_third_order_or_higher_in_the_couplings(units):
    coarse, fine = (errors_against_enumeration(units, scale) for scale in (0.04, 0.02))
    assert max(coarse) < 1e-3
    assert np.divide(coarse, fine).min() > 6


def test_the_registrys_spins_give_what_their_own_equations_do(monkeypatch):
    network = draw(Machine(w=(5, 4), sigma=0.8, depth=2, bias_std=0.5, law="laplace"), 40)
    own, _ = search(network)
    monkeypatch.setattr(tap_equations, "response", lambda _, temperature: Response(SPIN, 1.0))
    general, _ = search(network)
    assert general[0].free_energy == approx(own[0].free_energy, abs=1e-9)
    assert general[0].at_eigenvalue == approx(own[0].at_eigenvalue, abs=1e-6)
    assert general[0].q == approx(own[0].q, abs=1e-6)


def test_gaussian_layers_have_the_exact_means_and_nearly_the_determinant():
    machine = Machine(units="gaussian", sigma=0.35, w=0, bias_std=1, temperature=0.6)
    network = draw(machine, 200)
    (j,), bias = network.weights, np.hstack(network.biases)
    precision = np.block([[np.eye(200), -j], [-j.T, np.eye(200)]])
    mean = np.linalg.solve(precision, bias)
    exact = -bias @ mean / 2 + 0.3 * np.linalg.slogdet(precision / (2 * np.pi * 0.6))[1]

    [state], _ = search(network)
    assert np.hstack(state.magnetisations) == approx(mean, abs=1e-6)
    assert state.free_energy == approx(exact / 400, abs=1e-4)  # The reaction adds 0.02.
    chi = (1 - np.sqrt(1 - 4 * 0.35**2)) / (2 * 0.35**2)  # χ = 1/(1 − σ²χ)
    assert state.at_eigenvalue == approx((0.35 * chi) ** 2, rel=0.04)


@pytest.mark.parametrize(
    "keywords",
    [
        {"units": "gaussian,spin", "w": 1.6, "sigma": 0.4},
        {"units": "spin,relu", "w": 2.2, "sigma": 0.5, "bias": (0, -0.5), "temperature": 0.7},
        {"units": "gaussian,spin,relu", "depth": 2, "w": 1.5, "sigma": 0.4, "rho": 1},
    ],
)
def test_the_sampler_and_the_replica_solution_agree_with_the_state(keywords):
    machine = Machine(law="binary", **keywords)
    network = draw(machine, 200)
    state = search(network)[0][0]
    starts = [np.tile(x, (8, 1)) for x in state.magnetisations]
    gibbs, total = Gibbs(network, starts, np.random.default_rng(0)), 0
    for _ in range(400):
        gibbs.sweep()
        total += np.hstack(gibbs.states).mean(axis=0) / 400
    assert np.std(total - np.hstack(state.magnetisations)) < 0.03
    assert state.q.min() > 0.3
    assert state.q == approx(solve(machine).q, rel=0.15)
    assert state.at_eigenvalue == approx(solve(machine).at_eigenvalue, rel=0.2)


def test_only_units_with_both_signs_have_mirror_images():
    machine = Machine(w=2.5, sigma=0.3, law="binary")
    [state], _ = search(draw(machine.replace(units="gaussian,spin"), 60))
    assert state.m[0][0] > 1
    states, _ = search(draw(machine.replace(units="spin,relu"), 60))
    assert sorted(np.sign(state.m[0][0]) for state in states) == [-1, 1]
    assert all(state.magnetisations[1].min() > 0 for state in states)


@pytest.mark.parametrize("size", [1e-4, 1e3])
def test_the_states_do_not_depend_on_the_unit_of_energy(size):
    network = draw(Machine(units="spin,relu", w=2.5, sigma=0.3, bias=(0, -0.3)), 40)
    biases = [network.biases[0], network.biases[1] * size]
    scaled = Network([network.weights[0] * size], biases, size**2, units=network.units)
    for state, same in zip(search(network)[0], search(scaled)[0], strict=True):
        assert same.q == approx(state.q * [1, size**2], rel=1e-5)
        assert same.at_eigenvalue == approx(state.at_eigenvalue, rel=1e-5)


def test_hopfields_memories_are_found_from_the_columns_and_q_zero_is_not():
    network = draw(Machine.named("hopfield", kappa=0.02, temperature=0.3), 300)
    states, _ = search(network)
    overlaps = np.array([s.magnetisations[0] for s in states]) @ np.sign(network.weights[0]) / 300
    assert (abs(overlaps).max(axis=0) > 0.98).all()
    assert all(state.q[0] > 0.1 for state in states)


def test_a_start_that_uses_up_a_potential_is_spurious():
    states, found = search(draw(Machine(units="gaussian", sigma=0.8, w=0), 30))
    assert (states, found.spurious) == ([], sum(found.starts.values()))


@pytest.mark.parametrize("depth", [1, 3])
def test_gaussian_layers_have_an_equilibrium_while_the_precision_is_positive(depth):
    weights = np.random.default_rng(0).normal(size=(depth, 20, 20))
    matrix = sum(np.kron(np.diag(np.eye(depth)[b], 1), weights[b]) for b in range(depth))
    edge = np.linalg.eigvalsh(matrix + matrix.T)[-1]
    assert has_equilibrium(Network(weights * 0.9999 / edge, units="gaussian"))
    assert not has_equilibrium(Network(weights * 1.0001 / edge, units="gaussian"))
    assert has_equilibrium(Network(weights, units=["gaussian", "spin"] * (1 + depth // 2)))


def test_relu_layers_diverge_only_along_positive_directions():
    ones = np.ones((10, 10)) / 10
    assert not has_equilibrium(Network([1.01 * ones], units="relu"))
    assert has_equilibrium(Network([-5 * ones], units="relu"))
    assert not has_equilibrium(Network([-1.01 * ones], units="gaussian,relu"))
    balanced = ones * np.resize([1, -1], 10)  # Half of the ReLU units follow, so the edge is √2.
    assert has_equilibrium(Network([1.4 * balanced], units="gaussian,relu"))
    assert not has_equilibrium(Network([1.43 * balanced], units="gaussian,relu"))
