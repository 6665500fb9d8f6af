import subprocess
import sys

import numpy as np
import pytest

from phasediag import InputError, Machine, draw


@pytest.mark.parametrize(
    ("law", "kurtosis"),
    [("gaussian", 3), ("binary", 1), ("uniform", 1.8), ("laplace", 6), ("sparse:0.2", 5)],
)
def test_loadings_have_the_law_and_the_correlation(law, kurtosis):
    machine = Machine(widths=(1, 200_000, 1), w=(1, 1), rho=(0.6, -0.3), law=law)
    (_, v), (u, _) = draw(machine, 1, seed=1).loadings
    for x in (u, v):
        assert x.mean(axis=0) == pytest.approx([0, 0], abs=0.01)
        assert x.var(axis=0) == pytest.approx([1, 1], abs=0.02)
        assert np.mean(x**4, axis=0) == pytest.approx([kurtosis] * 2, rel=0.06)
    assert v.T @ u / len(u) == pytest.approx(np.diag([0.6, -0.3]), abs=0.02)


def test_weights_are_modes_plus_noise_at_each_bonds_scale():
    w, sigma = [[2, 1], [0, 3]], [0.6, 0.2]
    machine = Machine(widths=(4, 1, 9), w=w, sigma=sigma, bias=0.3, bias_std=0.5)
    network = draw(machine, 400, seed=2)
    assert network.widths == (400, 100, 900)
    for bond, scale in enumerate([200, 300]):
        u, v = network.loadings[bond]
        noise = network.weights[bond] - u @ np.diag(w[bond]) @ v.T / scale
        assert noise.std() == pytest.approx(sigma[bond] / scale**0.5, rel=0.012)
    biases = np.concatenate(network.biases)
    assert (biases.mean(), biases.std()) == pytest.approx((0.3, 0.5), abs=0.05)


def test_infinite_depth_is_a_ring_of_two_layers():
    network = draw(Machine(depth="inf", w=1.5, sigma=0, rho=1), 6)
    (u1, v1), (u2, v2) = network.loadings
    np.testing.assert_array_equal([u1, v1], [v2, u2])
    assert network.weights[0] == pytest.approx(2 * 1.5 * u1 @ v1.T / 6)


def test_the_seed_decides():
    first, again, other = (draw(Machine(), 5, seed).weights[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("machine", "size", "seed", "cause"),
    [
        (Machine(), 0, 0, "visible units"),
        (Machine(), 2.5, 0, "whole number"),
        (Machine(), 5, -1, "seed"),
        (Machine(kappa=0.01), 20, 0, "at least 100"),
        (Machine(), 10**7, 0, "1,490,116.. GiB"),
        ({"w": 1}, 5, 0, "Machine"),
    ],
)
def test_bad_requests_are_refused(machine, size, seed, cause):
    with pytest.raises(InputError, match=cause):
        draw(machine, size, seed)


def test_the_simulator_loads_nothing_of_the_solver():
    code = "import sys, phasediag.simulation.experiment; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "phasediag.simulation.tempering" in loaded
    assert "phasediag.theory" not in loaded and "phasediag.continuation" not in loaded


def test_each_layer_has_its_own_units_and_biases():
    machine = Machine(units="bernoulli,relu", bias=(-0.2, 2), bias_std=(0, 0.5), widths=(1, 1000))
    network = draw(machine, 5)
    assert network.units == ("bernoulli", "relu") and set(network.biases[0]) == {-0.2}
    assert (network.biases[1].mean(), network.biases[1].std()) == pytest.approx((2, 0.5), abs=0.03)


def test_a_gain_is_relative_to_each_bonds_lower_layer():
    weights = draw(Machine(widths=(4, 1, 9), w=0, gain=(2, 0.5)), 400).weights
    assert [x.std() for x in weights] == pytest.approx([2 / 20, 0.5 / 10], rel=0.012)


def test_the_noise_follows_the_law_only_if_columns_may_be_retrieved():
    machine = Machine.named("tubiana-monasson", law="sparse:0.25", gain=1.5)
    values, counts = np.unique(draw(machine, 400).weights[0], return_counts=True)
    assert values == pytest.approx([-0.15, 0, 0.15])
    assert counts / counts.sum() == pytest.approx([0.125, 0.75, 0.125], abs=0.006)
    assert len(np.unique(draw(machine.replace(retrieved=0), 400).weights[0])) == 400 * 80
