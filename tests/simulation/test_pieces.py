"""Sampling any pieces, against sums over a fine grid, and `verify` on machines of each kind."""

import numpy as np
import pytest
from pytest import approx

from phasediag import Machine, Network, draw, verify
from phasediag.simulation.gibbs import Gibbs
from tests.verification.test_units import SMALL

DOUBLE_RELU = [{"low": 0, "a": 1, "b": -0.3}, {"high": 0, "a": 2, "b": 0.2}]
UNITS = {
    "double ReLU": DOUBLE_RELU,
    "flat": [{"low": -1, "high": 2}],
    "concave": [{"low": -1, "high": 1.5, "a": -3, "b": -0.9}],
    "spike and slab": [{"low": 0, "high": 0, "g": 2, "c": 0.1}, {"a": 1, "c": 0.3}],
    "overlapping": [{"a": 4, "b": 3, "c": 1}, {"low": -2, "high": 1, "a": 1, "g": 0.3}],
    "half-line": [{"low": -0.5, "a": 2, "b": -1}],
    "points": [{"low": s, "high": s, "b": s / 3, "g": 1 + s * s} for s in (2, -1, 0.5)],
}


def states_of(unit):
    """Values of s with their energies and their weights, by the midpoint rule."""
    for low, high, a, b, c, g in unit.pieces:
        edges = np.linspace(max(low, -14), min(high, 14), 4001)
        s, mass = (edges[1:] + edges[:-1]) / 2, np.diff(edges) if low < high else 1 / 4000
        yield np.broadcast_arrays(s, a * s * s / 2 - b * s + c, g * mass)


@pytest.mark.parametrize("name", UNITS)
@pytest.mark.parametrize("bias", [0.0, -1.2])
def test_a_spin_beside_a_unit_has_its_exact_distribution_and_energy(name, bias):
    units = ["spin", {"pieces": UNITS[name]}]
    network = Network([[[0.4]]], [[0.1], [bias]], 0.7, units=units)
    s, own, mass = np.concatenate(list(states_of(network.layer_units[1])), axis=1)
    energy = own - bias * s - np.array([[1], [-1]]) * (0.1 + 0.4 * s)
    chances = mass * np.exp(-energy / 0.7)
    sampler = Gibbs(network, 20_000, np.random.default_rng(0))
    sampler.sweep(15)
    energies, drawn = sampler.sweep_energies(), sampler.states[1].ravel().astype(float)
    for samples, exact in ((energies, energy), (drawn, s), (drawn**2, s**2), (drawn**3, s**3)):
        right = (chances * exact).sum() / chances.sum()
        assert samples.mean() == approx(right, abs=4 * samples.std() / len(samples) ** 0.5)


def test_a_drawn_network_has_each_layers_law_and_its_fields():
    machine = Machine.named("hopfield", law="binary,sparse:0.5", kappa=0.25)
    network = draw(machine.replace(field=[0.1, 0.2], field_bar=[0.3, 0.4]), 64)
    [(u, v)], xi = network.loadings, 8 * network.weights[0][:, 0]
    assert set(abs(u).flat) == {1} and np.unique(abs(v)) == approx([0, 2**0.5])
    assert network.biases[0] == approx(0.1 * u[:, 0] + 0.2 * xi)
    assert network.biases[1] == approx(0.3 * v[:, 0] + 0.4 * 4 * (np.arange(16) == 0))


@pytest.mark.parametrize(
    "machine",
    [
        Machine(units=["box", {"pieces": DOUBLE_RELU}], law="binary", w=2, sigma=0.3, T=0.3),
        Machine(law="sparse:0.5,binary", w=2, sigma=0.5, kappa=0.5),
        Machine(law="binary", w=0.7, sigma=0.5, field=0.3, field_bar=-0.1),
    ],
    ids=["pieces", "laws", "fields"],
)
def test_simulation_agrees(machine):
    assert verify(machine, **SMALL | {"samples": 16}).verdict == "agree"
