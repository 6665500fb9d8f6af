from itertools import pairwise

import numpy as np
import pytest
from scipy.special import log_ndtr, softmax

from phasediag import Machine, Network, draw, locate
from phasediag.trained.measure import measure
from phasediag.trained.spectrum import spectrum
from tests.trained.exact_sampler import exact_measurements


def measured(network, sweeps=2000):
    spectra = [spectrum(matrix) for matrix in network.weights]
    return measure(network, spectra, [], None, sweeps, np.random.default_rng(0))


def small(widths, scale, bias, units="spin", temperature=0.8):
    rng = np.random.default_rng(1)
    weights = [rng.normal(0, scale, shape) for shape in pairwise(widths)]
    return Network(weights, [rng.normal(0, bias, n) for n in widths], temperature, units=units)


def ferromagnet(n, w, bias=0.0):
    return Network([np.full((n, n), w / n)], [np.full(n, bias), np.zeros(n)])


@pytest.mark.parametrize(
    "network",
    [
        small((6, 4), 0.2, 0.3),
        small((6, 4), 0.6, 0.3),
        small((6, 4), 0.6, 0),
        small((4, 3, 3), 0.6, 0.2),
        small((4, 3), 0.9, 0.3, "ternary:0.3"),
        ferromagnet(6, 1.4),  # It has two peaks, but flips between them: nothing is turned.
    ],
)
def test_against_the_exact_transition_matrix(network):
    time, chi = exact_measurements(network)
    found = measured(network)
    assert (found.equilibrated, found.mirrored) == (True, False)
    assert found.relaxation_time == pytest.approx(time, rel=0.15)
    for own, exact in zip(found.mode_susceptibility, chi, strict=True):
        assert own == pytest.approx(exact[: len(own)], rel=0.08)


def test_gaussian_layers_against_their_closed_form():
    network = small((12, 9), 0.15, 0.5, "gaussian", temperature=0.4)
    values = np.linalg.svd(network.weights[0], compute_uv=False)[:8]
    found = measured(network)
    assert found.relaxation_time == pytest.approx(1 / (1 - values[0] ** 2), rel=0.15)
    assert found.mode_susceptibility[0] == pytest.approx(1 / (1 - values**2), rel=0.08)


def test_relu_units_against_their_sum_over_the_visible_layer():
    network = small((5, 3), 0.5, 0.3, "spin,relu")
    [w], (a, b), temperature = network.weights, network.biases, network.temperature
    s = 2.0 * np.indices([2] * 5).reshape(5, -1).T - 1
    h = (s @ w + b) / temperature**0.5
    p = softmax(s @ a / temperature + (h**2 / 2 + log_ndtr(h)).sum(axis=1))
    m = s @ np.linalg.svd(w, full_matrices=False)[0]
    exact = (p @ m**2 - (p @ m) ** 2) / temperature
    assert measured(network).mode_susceptibility[0] == pytest.approx(exact, rel=0.08)


@pytest.mark.parametrize(("w", "sigma", "temperature"), [(1, 0.5, 1.3), (0, 0.6, 1.0)])
def test_a_drawn_paramagnet_against_the_formula(w, sigma, temperature):
    network = draw(Machine(w=w, sigma=sigma, temperature=temperature, law="binary"), 200)
    values = np.linalg.svd(network.weights[0], compute_uv=False)[:8]
    a = temperature + sigma**2 / temperature
    found = measured(network)
    assert (found.equilibrated, found.mirrored) == (True, False)
    assert found.mode_susceptibility[0] == pytest.approx(a / (a**2 - values**2), rel=0.1)


def test_mirror_images_have_met_and_give_the_variance_within_one():
    w, m = 1.5, 0.8586  # m = tanh(wm)
    slope = 1 - m**2
    found = measured(ferromagnet(100, w))
    assert (found.equilibrated, found.mirrored) == (True, True)
    assert found.mode_susceptibility[0] == pytest.approx([slope / (1 - (w * slope) ** 2)], rel=0.08)
    assert found.relaxation_time == pytest.approx(1 / (1 - (w * slope) ** 2), rel=0.1)


def test_a_small_bias_makes_two_states_of_the_images_and_leaves_only_bounds():
    network = ferromagnet(6, 2.6, bias=0.02)
    time, [chi] = exact_measurements(network)
    found = measured(network, 500)
    assert (found.equilibrated, found.mirrored) == (False, False)
    assert 100 <= found.relaxation_time <= time
    assert 0 < found.mode_susceptibility[0][0] < 0.1 * chi[0]


def test_a_shallow_state_is_not_averaged_into_the_susceptibility():
    """Its weight is nil, but chains that start there stay. Their mean would give about 100."""
    found = measured(ferromagnet(100, 1.5, bias=0.1), 500)
    assert not found.equilibrated
    assert found.mode_susceptibility[0][0] < 0.3  # The deep state has 0.22.


def test_a_symmetric_machine_with_two_pairs_of_states_does_not_mix():
    assert not measured(Network([np.kron(np.eye(2), np.full((30, 30), 2 / 30))]), 500).equilibrated


def test_chains_that_stick_along_no_leading_mode_have_not_met():
    """Eight strong bonds are pinned by their biases. The ninth is weaker, and has two states."""
    bias = np.array([40.0] * 8 + [0.1])
    assert not measured(Network([np.diag([*range(20, 12, -1), 6])], [bias, bias]), 500).equilibrated


def test_a_frozen_machine_with_one_state_relaxes_at_once():
    found = measured(Network([np.ones((4, 3))], [np.full(4, 50), np.full(3, 50)]))
    assert (found.equilibrated, found.relaxation_time) == (True, 1)
    assert found.mode_susceptibility[0] == pytest.approx([0], abs=1e-20)


def test_stuck_chains_show_their_samples_and_say_how_long_a_run_to_try():
    """A cold ferromagnet in a field has collapsed onto two images, whatever its data were."""
    data = np.random.default_rng(0).choice([-1, 1], (8, 16))
    keywords = {"check": True, "sweeps": 200, "starts": 0, "data": data}
    location = locate({7: ferromagnet(16, 6.0, bias=0.05)}, **keywords)
    assert "Try --step 7 --sweeps 4000, which takes about" in " ".join(str(location).split())
    shown = {ax.get_title(): ax.images[0].get_array() for ax in location.figure("images").axes}
    assert {shown[f"sample {i}"].mean() for i in range(1, 17)} == {0, 1}
    assert sorted(tuple(shown[f"data {i}"].flat) for i in range(1, 9)) == sorted(
        map(tuple, data > 0)
    )
    assert "samples" not in location.to_dict()["checkpoints"][0]["measured"]
