"""Every kind of unit, against enumeration and closed forms that use nothing of the package."""

from dataclasses import replace
from itertools import product

import mpmath
import numpy as np
import pytest
from scipy.special import log_ndtr, softmax
from scipy.stats import chisquare, kstest, norm, truncnorm

from phasediag import Machine, Network, draw
from phasediag.model.units import UNITS
from phasediag.simulation.conditionals import normal_excess
from phasediag.simulation.copies import has_mirror, is_even, swaps_layers
from phasediag.simulation.divergence import DivergenceError, require_stable
from phasediag.simulation.experiment import Experiment, perform
from phasediag.simulation.gibbs import Gibbs, random_states
from phasediag.simulation.observables import Q_EDGES
from phasediag.simulation.tempering import Tempering

CHAINS = 8000
KINDS = {
    "spin": ((-1, 1), 0),
    "bernoulli": ((0, 1), 0),
    "ternary:0.4": ((-1, 0, 1), 0.8),
    "ternary:-0.3": ((-1, 0, 1), -0.6),
    "gaussian": (None, 1),
    "relu": (None, 1),
}


def hidden_given(kind, h, temperature):
    """ln Z, ⟨s⟩ and ⟨s²⟩ of a unit in the field h, up to a constant in the first."""
    values, potential = KINDS[kind]
    if values:
        s = np.array(values)
        weights = np.exp((h[..., None] * s - potential * s**2 / 2) / temperature)
        z = weights.sum(axis=-1)
        return np.log(z), weights @ s / z, weights @ s**2 / z
    width, free = temperature**0.5, h**2 / (2 * temperature)
    if kind == "gaussian":
        return free, h, h**2 + temperature
    mean, variance = truncnorm.stats(-h / width, np.inf, h, width)
    return free + log_ndtr(h / width), mean, variance + mean**2


def exact(network, kinds):
    """An RBM's visible states, their probabilities and energies, and the hidden ⟨s⟩ and ⟨s²⟩."""
    (values, lower), (_, upper) = (KINDS[kind] for kind in kinds)
    visible = np.array(list(product(values, repeat=network.widths[0])))
    h = visible @ network.weights[0] + network.biases[1]
    log_z, mean, square = hidden_given(kinds[1], h, network.temperature)
    own = lower * np.sum(visible**2, axis=1) / 2 - visible @ network.biases[0]
    p = softmax(log_z.sum(axis=1) - own / network.temperature)
    return visible, p, own + np.sum(upper * square / 2 - h * mean, axis=1), mean, square


def by_gibbs(network):
    gibbs = Gibbs(network, CHAINS, np.random.default_rng(3))
    gibbs.sweep(15)
    return gibbs.sweep_energies(), gibbs.states


def by_tempering(network):
    rng = np.random.default_rng(4)
    start = random_states(network, CHAINS, rng)
    tempering = Tempering(network, start, network.temperature * np.array([1, 2]), rng)
    return [tempering.sweep_energies() for _ in range(15)][-1], tempering.states


def errors_off(samples, expected):
    return np.abs(samples.mean(axis=0) - expected) / samples.std(axis=0) * len(samples) ** 0.5


def test_every_kind_is_tested_here():
    assert {kind.partition(":")[0] for kind in KINDS} == set(UNITS)


@pytest.mark.parametrize("sample", [by_gibbs, by_tempering])
@pytest.mark.parametrize(
    "kinds",
    [
        ("bernoulli", "bernoulli"),
        ("ternary:0.4", "ternary:-0.3"),
        ("spin", "gaussian"),
        ("bernoulli", "relu"),
    ],
    ids="-".join,
)
def test_an_rbm_has_its_exact_distribution_and_energy(kinds, sample):
    machine = Machine(units=kinds, kappa=2 / 3, w=0.6, sigma=0.7, bias_std=0.5, temperature=0.8)
    network = draw(machine, 3, seed=1)
    visible, p, energies, mean, square = exact(network, kinds)

    def p_value(states):
        counts = np.all(states[0][:, None] == visible, axis=2).sum(axis=0)
        return chisquare(counts, CHAINS * p).pvalue

    found, states = sample(network)
    assert p_value(states) > 1e-3
    assert errors_off(found, p @ energies) < 3.5
    assert errors_off(states[1], p @ mean).max() < 3.5
    assert errors_off(states[1] ** 2, p @ square).max() < 3.5
    too_warm, _ = sample(replace(network, temperature=1.3 * network.temperature))
    assert errors_off(too_warm, p @ energies) > 5


@pytest.mark.parametrize("sample", [by_gibbs, by_tempering])
def test_gaussian_layers_have_the_normal_law_of_their_couplings(sample):
    machine = Machine(units="gaussian", depth=2, w=0.2, sigma=0.3, bias_std=0.5, temperature=0.7)
    network = draw(machine, 2, seed=2)
    couplings = np.zeros((6, 6))
    couplings[:2, 2:4], couplings[2:4, 4:] = network.weights
    response = np.linalg.inv(np.eye(6) - couplings - couplings.T)
    bias = np.concatenate(network.biases)
    energies, states = sample(network)
    centred = np.hstack(states) - response @ bias
    assert errors_off(centred, 0).max() < 3.5
    assert errors_off(centred[:, None] * centred[:, :, None], 0.7 * response).max() < 3.5
    assert errors_off(energies, 6 * 0.7 / 2 - bias @ response @ bias / 2) < 3.5


@pytest.mark.parametrize("cut", [-30, -1, -1e-9, 0, 0.7, 5, 40, 1e4, 1e12])
def test_the_truncated_normal_is_exact_far_below_the_threshold(cut):
    excess = normal_excess(np.full(100_000, float(cut)), np.random.default_rng(0))
    edges = np.quantile(excess, np.linspace(0, 1, 41)[1:-1])
    with mpmath.workdps(60):
        above = [float(mpmath.ncdf(-cut - mpmath.mpf(x)) / mpmath.ncdf(-cut)) for x in edges]
    assert excess.min() >= 0
    assert chisquare(np.full(40, 2500), -100_000 * np.diff([1, *above, 0])).pvalue > 1e-3


def test_a_cold_relu_far_below_its_threshold_is_exponential_and_far_above_it_normal():
    network = Network(np.zeros((1, 2)), [[0], [-1e6, 2]], 1e-6, units="spin,relu")
    below, above = by_gibbs(network)[1][1].astype(float).T
    assert kstest(below * 1e12, "expon").pvalue > 1e-3
    assert kstest(above, norm(2, 1e-3).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("kind", "means"),
    [
        ("bernoulli", [0, 0.5, 1, 1]),
        ("ternary:0.4", [-1, 0, 0, 1]),
        ("ternary:-0.3", [-1, 0, 1, 1]),
        ("gaussian", [-2, 0, 0.3, 2]),
        ("relu", [0, 0, 0.3, 2]),
    ],
)
def test_at_zero_temperature_a_unit_takes_its_least_energy(kind, means):
    network = Network(np.zeros((1, 4)), [[0], [-2, 0, 0.3, 2]], 0, units=kind)
    assert by_gibbs(network)[1][1].mean(axis=0) == pytest.approx(means, abs=0.04)


def test_the_measurements_of_other_units_match_enumeration(monkeypatch):
    monkeypatch.setattr("phasediag.simulation.observables.SNAPSHOTS", 1600)  # Less thermal noise.
    kinds = ("bernoulli", "relu")
    machine = Machine(units=kinds, kappa=0.5, w=0.5, bias=(-0.2, 0.3), temperature=0.6)
    found = perform(Experiment(machine, 6, 1, np.zeros((2, 1, 1)), 2000, False))
    visible, p, energies, mean, square = exact(draw(machine, 6, seed=1), kinds)
    assert found.energy == pytest.approx([p @ energies / 9] * 2, abs=0.012)  # Four errors.
    self_overlap = [np.mean(p @ visible), np.mean(p @ square)]
    assert found.self_overlap == pytest.approx(np.array([self_overlap] * 2), rel=0.04)
    hidden = (mean.T * p) @ mean + np.diag(p @ (square - mean**2))
    q_squared = [np.mean(((visible.T * p) @ visible) ** 2), np.mean(hidden**2)]
    assert found.q_squared == pytest.approx(q_squared, rel=0.1)
    lengths = np.linalg.norm(visible, axis=1, keepdims=True).clip(1)
    cosine = np.sum((p @ (visible / lengths)) ** 2)
    moments = np.diff(Q_EDGES**2) / 2
    assert found.layer_q_density[0] @ moments == pytest.approx(cosine, abs=0.03)


def test_a_cold_hopfield_machine_holds_its_pattern_and_the_rest_is_crosstalk():
    """The visible layer is frozen at the first pattern, so all follows from the weights."""
    machine = Machine.named("hopfield", temperature=0.02, retrieved=2, kappa=0.041)
    order = np.array([[[0, 1, 0]], [[0, 5, 0]]])
    found = perform(Experiment(machine, 400, 1, order, 128, False))
    weights = draw(machine, 400, seed=1).weights[0]
    crosstalk = (np.sign(weights[:, 0]) @ weights)[1:]
    second = np.abs(crosstalk).max()
    assert found.m[:, 0, 1] == pytest.approx([1, 0.041**-0.5], rel=1e-3)
    assert found.m[:, 0, 2] == pytest.approx([second / 20, second / 16.4**0.5], rel=0.03)
    assert found.q_squared == pytest.approx([1, np.mean(crosstalk**2) ** 2], rel=0.02)
    assert found.self_overlap[:, 1] == pytest.approx([np.mean(crosstalk**2) + 0.02] * 2, rel=0.01)
    energy = (16 * 0.02 - 400 - np.sum(crosstalk**2)) / 2 / 416
    assert found.energy == pytest.approx([energy] * 2, rel=1e-3)


def test_a_column_that_is_retrieved_against_expectation_shows_in_the_self_overlap():
    machine = Machine.named("tubiana-monasson", retrieved=1, law="binary", bias=(-0.2, -3))
    found = perform(Experiment(machine, 1000, 1, np.zeros((2, 1, 2)), 32, False))
    assert found.self_overlap[0, 1] < 1e-3 and found.self_overlap[1, 1] > 0.5


def test_quiet_and_active_starts_stay_apart_where_both_states_are_stable():
    machine = Machine(units="ternary:0.7", w=0, temperature=0.05)
    quiet, active = perform(
        Experiment(machine, 100, 1, np.zeros((2, 1, 1)), 32, False)
    ).self_overlap
    assert quiet.max() < 0.01 and active.min() > 0.4


@pytest.mark.parametrize("tempering", [False, True])
@pytest.mark.parametrize("largest", [0.98, 1.001, 1.5, 1e6])
def test_a_gaussian_network_diverges_just_when_a_singular_value_passes_one(largest, tempering):
    machine = Machine(units="gaussian", w=0)
    sigma = largest / np.linalg.norm(draw(machine, 30, seed=1).weights[0], 2)
    found = perform(
        Experiment(machine.replace(sigma=sigma), 30, 1, np.zeros((2, 1, 1)), 32, tempering)
    )
    assert found.diverged == (largest > 1) == np.isnan(found.energy).all()


def test_relu_layers_diverge_only_in_a_direction_that_they_can_take():
    states = [np.ones((1, 1), np.float32)] * 2
    require_stable(Network([[[-5.0]]], units="relu"), states)
    for weight, units in ((1.01, "relu"), (-1.01, "relu,gaussian")):
        with pytest.raises(DivergenceError):
            require_stable(Network([[[weight]]], units=units), [states[0], weight * states[1]])


@pytest.mark.parametrize(
    ("changes", "even", "mirror", "swaps"),
    [
        ({"units": "gaussian,ternary:1,gaussian"}, True, True, True),
        ({"units": "spin,relu,spin"}, False, True, True),
        ({"units": "ternary:1,spin,ternary:2"}, True, False, False),
        ({"bias": (0.1, 0, 0.1)}, False, True, True),
        ({"bias_std": (0.1, 0, 0)}, False, False, False),
        ({"depth": "inf", "units": "spin,bernoulli"}, False, True, False),
    ],
)
def test_the_symmetries_depend_on_the_units_and_biases(changes, even, mirror, swaps):
    machine = Machine(depth=2).replace(**changes)
    assert (is_even(machine), has_mirror(machine), swaps_layers(machine)) == (even, mirror, swaps)
