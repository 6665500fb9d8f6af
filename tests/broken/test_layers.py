"""The middle layer of a state with one step, against a plain quadrature over the unit's values."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.special import log_ndtr, logsumexp

from phasediag import Machine, solve

VALUES = {"spin": (-1, 1), "bernoulli": (0, 1), "ternary": (-1, 0, 1)}
KINDS = [*VALUES, "gaussian", "relu"]
SKEWED, FAR = [-1, -1, -1, 0, 3], [-1] * 150_000 + [0] * 50_000 + [1] * 100_000 + [40]
BIAS, RHO, TEMPERATURE = -0.1, 0.4, 0.2
W = {"spin": 1.4, "bernoulli": 1.8, "ternary": 1.4, "gaussian": 1.2, "relu": 1.4}
"""At these, the machine has a condensed mode and lies past the AT line."""

Z = np.linspace(-9, 9, 241)
GAUSS = np.exp(-(Z**2) / 2) / np.exp(-(Z**2) / 2).sum()


def top(kind, h, a):
    """φ, φ′ and ⟨s²⟩."""
    if kind in VALUES:
        s = np.array(VALUES[kind])
        exponents = (h[..., None] * s - a * s**2 / 2) / TEMPERATURE
        total = logsumexp(exponents, axis=-1)
        chances = np.exp(exponents - total[..., None])
        return TEMPERATURE * total, chances @ s, chances @ s**2
    phi, mean = h**2 / (2 * a) + TEMPERATURE / 2 * np.log(2 * np.pi * TEMPERATURE / a), h / a
    if kind == "relu":
        x = h / np.sqrt(a * TEMPERATURE)
        hazard = np.exp(-(x**2) / 2 - log_ndtr(x)) / np.sqrt(2 * np.pi)
        phi, mean = phi + TEMPERATURE * log_ndtr(x), mean + np.sqrt(TEMPERATURE / a) * hazard
    return phi, mean, (h * mean + TEMPERATURE) / a


def stepped(kind, h, a, d, y):
    """The means of φ′, φ′² and ⟨s²⟩ over one tilted step from each field."""
    shift = y * np.sqrt(d) * top(kind, h, a - y * d)[1][..., None]
    steps = 1.3 * Z + shift  # The tilt moves and widens the Gaussian.
    phi, mean, square = top(kind, h[..., None] + np.sqrt(d) * steps, a)
    exponents = y * phi - steps**2 / 2
    tilt = np.exp(exponents - logsumexp(exponents, axis=-1, keepdims=True))
    return [(tilt * value).sum(axis=-1) for value in (mean, mean**2, square)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("law", ["binary", SKEWED, FAR], ids=["binary", "skewed", "far atoms"])
def test_one_step(kind, law):
    w, units = W[kind], ["spin", kind, "spin"]
    machine = Machine(units=units, depth=2, law=law, w=w, T=TEMPERATURE, bias=BIAS, rho=RHO)
    state = solve(machine, rsb=1)
    rise = state.q - state.q_min
    assert abs(state.m).max() > 0.1 and rise[1] > 1e-3
    pairs = itertools.product(machine.loading_law.atoms, repeat=2)
    v, u, chance = np.array(
        [(v, u, p * ((1 - RHO) * q + RHO * (u == v))) for (v, p), (u, q) in pairs]
    ).T
    variance, y = state.q_min[::2].sum(), (state.chi_equilibrium - state.chi)[0] / rise[0]
    h = (BIAS + w * (state.m[0, 0] * v + state.m_bar[1, 0] * u))[:, None] + np.sqrt(variance) * Z
    a = machine.layer_units[1].potential - state.chi[::2].sum()
    mean, square, self_overlap = stepped(kind, h, a, rise[::2].sum(), y)
    expected = {
        "magnetisation": mean,
        "q_min": mean**2,
        "q": square,
        "self_overlap": self_overlap,
        "chi_equilibrium": mean * Z / np.sqrt(variance),
    }
    for name, values in expected.items():
        assert getattr(state, name)[1] == approx(chance @ values @ GAUSS, abs=1e-8), name
    overlaps = [chance @ (mean * loading[:, None]) @ GAUSS for loading in (v, u)]
    assert [state.m_bar[0, 0], state.m[1, 0]] == approx(overlaps, abs=1e-8)
