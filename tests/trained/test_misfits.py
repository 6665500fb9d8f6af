"""The test of the fit. `benchmarks/fit.py` measures its rates of error."""

import numpy as np
import pytest

from phasediag import Machine, Network, draw
from phasediag.learning.loop import train
from phasediag.learning.rbm import RBM
from phasediag.trained.misfits import misfits
from phasediag.trained.spectrum import spectrum
from tests.trained.square_lattice import glassy_checkpoints


def said(network):
    return " ".join(misfits(network, [spectrum(matrix) for matrix in network.weights]))


def windows(width, rng):
    """Each of 120 hidden units sees `width` neighbours on a ring, and the units are shuffled."""
    return (rng.permutation(120)[:, None] - rng.permutation(120)) % 120 < width


NOISES = [
    ("heavy-tailed", lambda rng: rng.standard_t(4, (120, 120))),
    ("local", lambda rng: rng.normal(size=(120, 120)) * windows(20, rng)),
    ("local", lambda rng: rng.choice([-1, 1], (120, 120)) * windows(40, rng)),  # Kurtosis 3.
    ("uneven", lambda rng: rng.normal(size=(120, 120)) * np.resize([1, 2], 120)),
]


@pytest.mark.parametrize("units", ["spin", "spin,gaussian"])
@pytest.mark.parametrize("w", [0, 4])
@pytest.mark.parametrize(("word", "noise"), NOISES)
def test_noise_that_is_unlike_the_ensembles_is_named(word, noise, w, units):
    entries = noise(np.random.default_rng(0))
    modes = draw(Machine(w=w, sigma=0), 120).weights[0]
    network = Network([modes + entries / entries.std() / 120**0.5], units=units)
    assert said(network).startswith(f"Bond 1 has {word} weights")


@pytest.mark.parametrize("units", ["spin", "spin,gaussian"])
def test_zeros_are_counted(units):
    rng = np.random.default_rng(0)
    couplings = rng.normal(size=(300, 300)) * (rng.random((300, 300)) < 0.05)
    assert "sparse weights: 95% of them are 0" in said(Network([couplings], units=units))


@pytest.mark.parametrize(
    "keywords",
    [
        {"w": (20, 20, 1.5), "law": "sparse:0.03"},
        {"w": (5, 5, 4), "rho": 0.8, "depth": 3, "law": "laplace"},
        {"w": 0, "kappa": 12},
        {"w": (6, 1), "units": "spin,relu", "bias": (0, -1), "bias_std": (0, 1)},
        {"w": 5, "units": "spin,gaussian", "law": "laplace", "retrieved": 1},
        {"w": 5, "units": "spin,relu", "law": "sparse:0.15", "retrieved": 1},
    ],
)
def test_drawn_networks_fit(keywords):
    assert [said(draw(Machine(**keywords), 100, seed)) for seed in range(10)] == [""] * 10


def test_the_statistics_of_normal_noise_have_their_stated_values():
    rng = np.random.default_rng(0)
    found = [spectrum(rng.normal(size=(400, 30))).entries for _ in range(200)]
    locality = [entries.locality for entries in found]
    assert (np.mean(locality), np.std(locality)) == pytest.approx((0, 1), abs=0.3)
    assert np.mean([entries.kurtosis for entries in found]) == pytest.approx(3, abs=0.01)
    assert np.mean([e.likeness[0] for e in found]) == pytest.approx(3, abs=0.01)


def test_the_residue_of_sparse_modes_is_allowed_for():
    machine = Machine(w=[30] * 12, law="sparse:0.02")
    found = [spectrum(draw(machine, 150, seed).weights[0]).entries for seed in range(10)]
    assert np.mean([entries.kurtosis for entries in found]) == pytest.approx(3, abs=0.03)


def test_the_units_of_a_sparse_mode_are_not_taken_for_neighbours():
    machine = Machine(w=[15] * 4, law="sparse:0.1", widths=(784, 128))
    found = [spectrum(draw(machine, 784, seed).weights[0]).entries for seed in range(5)]
    assert np.mean([e.likeness for e in found], axis=0) == pytest.approx([3, 3], abs=0.1)


def test_light_tails_matter_only_where_columns_could_be_retrieved():
    signs = np.random.default_rng(0).choice([-0.1, 0.1], (200, 200))
    couplings = signs + draw(Machine(w=8, sigma=0, law="sparse:0.1"), 200).weights[0]
    assert said(Network([couplings])) == ""
    assert "columns may be retrieved" in said(Network([couplings], units="spin,gaussian"))


def test_biases_are_judged_by_the_kind_of_their_layer():
    drawn = draw(Machine(w=4, sigma=0.3, law="binary"), 150)
    ((_, v),), zero, one = drawn.loadings, np.zeros(150), np.ones(150)

    def with_biases(units, biases, temperature=1.0, weights=drawn.weights):
        return said(Network(weights, biases, temperature, units=units))

    assert with_biases("spin,relu", [zero, -2 * one]) == ""
    assert "biases: 0.5, - by layer" in with_biases("spin,relu", [one / 2, -2 * one])
    assert "thresholds follow a mode" in with_biases("spin,relu", [zero, v[:, 0] - 2])
    assert with_biases("spin", [5 * one, zero], 100) == ""
    assert "leaves out the biases" in with_biases("gaussian,spin", [5 * one, zero], 100)
    positive = [drawn.weights[0] * v[:, 0]]
    assert "mostly of one sign" in with_biases("spin,relu", None, weights=positive)
    assert with_biases("spin,gaussian", None, weights=positive) == ""


def test_a_lattice_shows_even_in_normal_entries_with_a_clean_bulk():
    """The columns mix a ring's 60 longest waves, as those of a narrow RBM come to do."""
    waves = np.exp(2j * np.pi * np.outer(np.arange(120), np.arange(1, 31)) / 120)
    rng = np.random.default_rng(0)
    u, values, v = np.linalg.svd(rng.normal(size=(120, 60)), full_matrices=False)
    smooth = np.hstack([waves.real, waves.imag]) @ np.linalg.qr(u[:60])[0]
    couplings = smooth * values @ v
    assert spectrum(couplings).bond.clean_bulk
    assert spectrum(couplings).entries.clipped_kurtosis < 3.1
    assert said(Network([couplings])).startswith("Bond 1 has local weights")


def test_an_rbm_that_learnt_an_ising_chain_has_local_weights():
    """The chain's bonds are independent, so the samples are exact."""
    flips = np.where(np.random.default_rng(0).random((2000, 64)) < 0.15, -1, 1)
    train(learner := RBM(flips.cumprod(axis=1).astype(np.float32), hidden=48, epochs=30, rate=0.05))
    assert said(learner.network()).startswith("Bond 1 has local weights")


def test_a_small_rbm_that_learnt_the_square_lattice_is_no_spin_glass_that_fits():
    """Late in its training no mode stands out, and σ > T."""
    glassy = list(glassy_checkpoints(side=6, temperature=3, hidden=36, updates=3000))
    assert glassy
    assert all("local weights" in said(network) for network in glassy)
