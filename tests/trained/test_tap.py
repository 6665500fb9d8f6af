import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from phasediag import Machine, Network, draw
from phasediag.trained import tap, tap_equations
from phasediag.trained.check import checked
from phasediag.trained.spectrum import spectrum


def search(network, data=None):
    spectra = [spectrum(matrix) for matrix in network.weights]
    return tap.tap_states(network, spectra, 6, data, np.random.default_rng(0))


def errors_against_enumeration(scale):
    rng = np.random.default_rng(3)
    weights = [rng.normal(0, scale, shape) for shape in ((4, 3), (3, 3))]
    network = Network(weights, [rng.normal(0, 0.4, n) for n in (4, 3, 3)], 0.8)
    spins = np.array(list(itertools.product([-1, 1], repeat=10)))
    a, b, c = np.split(spins, [4, 7], axis=1)
    coupling = np.vecdot(a @ weights[0], b) + np.vecdot(b @ weights[1], c)
    log_weight = (coupling + spins @ np.hstack(network.biases)) / 0.8
    exact = np.exp(log_weight - logsumexp(log_weight)) @ spins

    [state], _ = search(network)
    free_energy = -0.8 * logsumexp(log_weight) / 10
    return abs(np.hstack(state.magnetisations) - exact).max(), abs(state.free_energy - free_energy)


def test_magnetisations_and_free_energy_are_exact_to_second_order_in_the_couplings():
    ratios = np.divide(errors_against_enumeration(0.01), errors_against_enumeration(0.005))
    assert ratios == pytest.approx([8, 8], rel=0.1)


def test_states_of_strong_couplings_solve_the_equations():
    network = draw(Machine(w=(6, 5, 5), sigma=1.5, kappa=0.5, bias_std=1, law="laplace"), 120)
    (j,), (a, b) = network.weights, network.biases
    states, found = search(network)
    assert len(states) > 1
    assert [s.free_energy for s in states] == sorted(s.free_energy for s in states)
    reached = sum(sum(state.reached_from.values()) for state in states)
    assert reached + found.unconverged + found.spurious == sum(found.starts.values())
    for x, y in (state.magnetisations for state in states):
        assert x == pytest.approx(np.tanh(a + j @ y - x * (j**2 @ (1 - y**2))), abs=1e-7)
        assert y == pytest.approx(np.tanh(b + x @ j - y * ((1 - x**2) @ j**2)), abs=1e-7)


def test_a_ferromagnet_has_one_state_which_the_sampler_confirms():
    network = draw(Machine(w=2, sigma=0.5), 400, seed=1)
    states, found = search(network)
    [state] = checked(network, states, np.random.default_rng(0))
    assert (found.unconverged, state.reached_from) == (0, {"random": 6, "modes": 2})
    assert state.q == pytest.approx([0.5, 0.5], abs=0.05)  # q = 1 − T/w
    assert state.q == pytest.approx(state.sampled.q, abs=0.005)
    assert state.m[0][0] > 0.5
    assert (state.replica_symmetric, state.sampled.verdict) == (True, "agrees")


def test_the_paramagnets_at_eigenvalue():
    [state], _ = search(draw(Machine(w=0, sigma=0.6, depth=2, temperature=1.5), 200))
    assert state.q.max() < 1e-12
    assert state.at_eigenvalue == pytest.approx(2 * 0.4**2 * np.cos(np.pi / 4), rel=0.03)


def test_q_zero_is_no_state_of_a_spin_glass():
    states, found = search(draw(Machine(w=0, temperature=0.7), 200))
    assert found.spurious > 0
    assert all(state.q.min() > 0.01 for state in states)


def test_a_bias_splits_the_mirror_images_and_data_reach_either():
    network = Network([np.full((40, 40), 2 / 40)], [np.full(40, 0.05), np.zeros(40)])
    (up, down), _ = search(network, data=np.array([[1.0] * 40, [-1.0] * 40, [-1.0] * 40]))
    assert up.m[0][0] > 0.9 > -0.9 > down.m[0][0]
    assert (up.reached_from["data"], down.reached_from["data"]) == (1, 2)


def test_the_sampler_leaves_a_shallow_state():
    network = Network([np.full((8, 8), 1.6 / 8)], [np.full(8, 0.1), np.full(8, 0.1)])
    states, _ = search(network)
    _, shallow = checked(network, states, np.random.default_rng(0))
    assert shallow.replica_symmetric
    assert shallow.sampled.verdict == "leaves"


def test_starts_that_do_not_converge_are_counted_and_not_listed(monkeypatch):
    monkeypatch.setattr(tap_equations, "MAX_SWEEPS", 2)
    states, found = search(draw(Machine(w=2, sigma=0.5), 100))
    assert (states, found.unconverged) == ([], 8)
