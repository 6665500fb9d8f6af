"""The sum over a discrete law's atoms by halves, against listing them all."""

from itertools import product

import numpy as np
import pytest
from pytest import approx

from phasediag import Machine, solve
from phasediag.theory.symmetric.quadrature import make_rule
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from tests.equilibrium.support import linearise


def single(p):
    return np.array([1, -1, 0]) / np.sqrt(p), np.array([p / 2, p / 2, 1 - p])


def pairs(p, rho):
    """The values of (v, u), (9, 2), and their probabilities."""
    values, chance = single(p)
    joint = (1 - rho) * np.outer(chance, chance) + rho * np.diag(chance)
    return np.array(list(product(values, values))), joint.ravel()


def independent(parts):
    """Every combination of the parts' values, (atom, loading), and its probability."""
    index = np.indices([len(chance) for _, chance in parts]).reshape(len(parts), -1)
    values = np.column_stack([v[i] for (v, _), i in zip(parts, index, strict=True)])
    return values, np.prod([c[i] for (_, c), i in zip(parts, index, strict=True)], axis=0)


@pytest.mark.parametrize("temperature", [0, 0.002])
@pytest.mark.parametrize(
    ("p", "rho", "bias"),
    [
        (0.4, (0.5, 0, 0.9, 0.2, 1, 0.3), 0),
        (0.7, (0.6, 0.1, 0.8), -0.4),
        (1, (0, 0.3, 0.7, 0), 0.2),
    ],
)
def test_an_inner_layer(p, rho, bias, temperature):
    rng, modes = np.random.default_rng(5), len(rho)
    w = rng.uniform(1, 2, modes)
    machine = Machine(
        depth=2, law=f"sparse:{p}", w=w, rho=rho, sigma=0, bias=bias, temperature=temperature
    )
    m, m_bar = rng.uniform(-0.5, 0.5, (2, 2, modes))
    image, _ = linearise(machine, ReplicaSymmetric(machine).start([m, m_bar]))
    loadings, chance = independent([pairs(p, r) for r in rho])
    h = bias + loadings @ np.column_stack([w * m[0], w * m_bar[1]]).ravel()
    t = np.tanh(h / temperature) if temperature else np.sign(h)
    overlaps = (chance * t) @ loadings
    assert image[1, :-1] == approx([chance @ t**2, *overlaps[::2], *overlaps[1::2]], abs=1e-11)


def test_the_jacobian_is_that_of_the_fourier_form():
    machine = Machine(
        depth=2, law="sparse:0.3", w=(2, 1.7, 1.5), rho=0.4, sigma=0.002, bias=0.1, temperature=0.02
    )
    x = ReplicaSymmetric(machine).start(np.random.default_rng(1).uniform(0.1, 0.5, (2, 2, 3)))
    fourier = linearise(machine, x, make_rule(machine, "fourier"))
    for ours, theirs in zip(linearise(machine, x), fourier, strict=True):
        assert ours == approx(theirs, abs=1e-9)


def test_twelve_sparse_modes_are_exact_in_the_corner():
    w = np.linspace(1, 0.8, 12)
    state = solve(Machine(law="sparse:0.2", w=w, sigma=0, temperature=0))
    loadings, chance = independent([single(0.2)] * 12)
    assert state.condensed_modes == [12]
    assert (chance * np.sign(loadings @ (w * state.m_bar[0]))) @ loadings == approx(
        state.m[0], abs=1e-10
    )
