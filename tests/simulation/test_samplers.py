"""Both samplers against exact enumeration, by one test that must also reject a wrong sampler."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from phasediag import InputError, Machine, Network, draw
from phasediag.simulation.gibbs import Gibbs, random_states
from phasediag.simulation.tempering import Tempering, ladder
from tests.simulation.exact import energy, enumerate_states

CHAINS = 20_000
RBM = draw(Machine(kappa=0.75, w=0.8, sigma=0.7, bias_std=0.4, temperature=1.2), 4, seed=1)
DEEP = draw(Machine(depth=3, w=0.7, sigma=0.6, rho=0.5, bias=0.2, temperature=1.3), 2, seed=2)


def by_gibbs(network):
    gibbs = Gibbs(network, CHAINS, np.random.default_rng(3))
    gibbs.sweep(30)
    return gibbs.states


def by_tempering(network):
    rng = np.random.default_rng(4)
    start = random_states(network, CHAINS, rng)
    tempering = Tempering(network, start, network.temperature * np.array([1, 1.6, 3]), rng)
    for _ in range(21):
        tempering.sweep_energies()
    return tempering.states


def p_value(states, probabilities):
    """Pearson's test of independent samples, with the rare states pooled."""
    spins = np.hstack(states)
    counts = np.bincount((spins > 0) @ 2 ** np.arange(spins.shape[1]), minlength=len(probabilities))
    expected = probabilities * len(spins)
    _, bins = np.unique(np.where(expected < 10, -1, np.arange(len(counts))), return_inverse=True)
    return chisquare(np.bincount(bins, counts), np.bincount(bins, expected)).pvalue


@pytest.mark.parametrize("network", [RBM, DEEP], ids=["rbm", "deep"])
@pytest.mark.parametrize("sample", [by_gibbs, by_tempering])
def test_the_distribution_is_exact_and_a_wrong_temperature_is_rejected(sample, network):
    exact = enumerate_states(network).probabilities
    assert p_value(sample(network), exact) > 1e-3
    too_warm = replace(network, temperature=1.1 * network.temperature)
    assert p_value(sample(too_warm), exact) < 1e-6


def test_tempering_crosses_a_barrier_that_holds_gibbs():
    network = Network([np.ones((4, 4))], [np.full(4, 0.03)] * 2, temperature=0.6)
    exact = enumerate_states(network)
    expected = exact.probabilities @ exact.states[0].mean(axis=1)
    rng, start = np.random.default_rng(5), [-np.ones((1000, 4))] * 2
    gibbs = Gibbs(network, start, rng)
    tempering = Tempering(network, start, ladder(network, 6.0, rng, lambda: None), rng)
    assert tempering.melted == 0
    for _ in range(200):
        gibbs.sweep()
        tempering.sweep_energies()
    assert gibbs.states[0].mean() < -0.99
    assert tempering.states[0].mean() == pytest.approx(expected, abs=0.09)
    assert tempering.melted > 0.99


def test_the_ladder_crowds_at_the_transition():
    network = draw(Machine(law="binary", w=2, sigma=0.1, temperature=0.3), 200)
    rungs = ladder(network, 2.4, np.random.default_rng(0), lambda: None)
    assert (rungs[0], rungs[-1]) == pytest.approx((0.3, 2.4))
    assert np.sum((rungs > 1.2) & (rungs < 2)) > 2 * np.sum(rungs < 0.8)


def test_energies_are_those_of_the_new_states():
    rng = np.random.default_rng(6)
    start = random_states(DEEP, 50, rng)
    for sampler in (Gibbs(DEEP, start, rng), Tempering(DEEP, start, np.array([1.3, 2]), rng)):
        assert sampler.sweep_energies() == pytest.approx(energy(DEEP, sampler.states), abs=1e-5)


def test_weights_changed_in_place_take_effect():
    blank = Network([np.zeros((4, 3))], temperature=RBM.temperature)
    gibbs = Gibbs(blank, CHAINS, np.random.default_rng(8))
    for own, new in zip(gibbs.weights + gibbs.biases, RBM.weights + RBM.biases, strict=True):
        own += new
    gibbs.sweep(30)
    assert p_value(gibbs.states, enumerate_states(RBM).probabilities) > 1e-3


def test_at_zero_temperature_spins_obey_their_field_or_toss_a_coin():
    network = Network([np.zeros((1, 3))], [[0], [1e-9, -1e12, 0]], temperature=0)
    gibbs = Gibbs(network, 4000, np.random.default_rng(9))
    gibbs.sweep()
    assert gibbs.states[1].mean(axis=0) == pytest.approx([1, -1, 0], abs=0.05)


def test_a_start_of_the_wrong_shape_is_refused():
    with pytest.raises(InputError, match="shapes"):
        Gibbs(RBM, [np.ones((2, 4)), np.ones((3, 3))], np.random.default_rng(0))
