"""One layer's averages, against a plain quadrature that sums over the unit's values."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.special import log_ndtr, logsumexp

from phasediag import Machine
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.layer import solve_layer
from phasediag.theory.broken.kinds import law_table
from phasediag.theory.broken.machine import Chains
from phasediag.theory.layered.parameters import pack

VALUES = {"spin": (-1, 1), "bernoulli": (0, 1), "ternary": (-1, 0, 1)}
KINDS = [*VALUES, "gaussian", "relu"]
SKEWED, FAR = [-1, -1, -1, 0, 3], [-1] * 150_000 + [0] * 50_000 + [1] * 100_000 + [40]
BIAS, RHO = -0.2, 0.4


def solved(kind, law, temperature, a, variance, d, y, signal):
    """The results of the middle layer of three, whose loadings are correlated."""
    machine = Machine(
        units=["bernoulli", kind, "spin"],
        depth=2,
        law=law,
        temperature=temperature,
        bias=BIAS,
        rho=RHO,
    )
    chain, inputs = Chains(machine)(pack(machine)), np.r_[variance, d, y, signal, a]
    results = np.zeros(out.OVERLAPS + 2 + (len(d) + 1) * out.N_COLUMNS)
    solve_layer(chain, law_table(machine.loading_law), 1, inputs, len(d), results)
    overlaps = results[out.OVERLAPS : out.OVERLAPS + 2]
    overlaps = overlaps if kind in VALUES else np.sinh(overlaps)
    return results, overlaps, results[out.OVERLAPS + 2 :].reshape(-1, out.N_COLUMNS), machine


def top(kind, h, a, temperature):
    """φ and φ′."""
    if kind in VALUES:
        s = np.array(VALUES[kind])
        exponents = (h[..., None] * s - a * s**2 / 2) / temperature
        total = logsumexp(exponents, axis=-1)
        return temperature * total, np.exp(exponents - total[..., None]) @ s
    phi = h**2 / (2 * a) + temperature / 2 * np.log(2 * np.pi * temperature / a)
    if kind == "gaussian":
        return phi, h / a
    x = h / np.sqrt(a * temperature)
    hazard = np.exp(-(x**2) / 2 - log_ndtr(x)) / np.sqrt(2 * np.pi)
    return phi + temperature * log_ndtr(x), h / a + np.sqrt(temperature / a) * hazard


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("law", "signal"),
    [("binary", (0.5, 0.3)), (SKEWED, (0, -0.4)), (SKEWED, (0.5, 0.3)), (FAR, (0.2, 0.1))],
    ids=["binary", "one skewed", "two skewed", "far atoms"],
)
def test_one_step(kind, law, signal):
    temperature, a, variance, d, y = 0.25, 0.9, 0.3, 0.4, 0.8
    results, overlaps, levels, machine = solved(
        kind, law, temperature, a, variance, [d], [y], signal
    )
    pairs = list(itertools.product(machine.loading_law.atoms, repeat=2))
    v, u, chance = np.array(
        [(v, u, p * ((1 - RHO) * q + RHO * (u == v))) for (v, p), (u, q) in pairs]
    ).T
    z = np.linspace(-9, 9, 121)
    gauss = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    h = (BIAS + signal[0] * v + signal[1] * u)[:, None] + np.sqrt(variance) * z
    shift = y * d * top(kind, h, a - y * d, temperature)[1][..., None] / np.sqrt(d)
    steps = 1.3 * z + shift  # The tilt moves and widens the Gaussian.
    phi, slope = top(kind, h[..., None] + np.sqrt(d) * steps, a, temperature)
    exponents = y * phi - steps**2 / 2 + np.log(1.3 * (z[1] - z[0]) / np.sqrt(2 * np.pi))
    lower = logsumexp(exponents, axis=-1) / y
    tilt = np.exp(exponents - y * lower[..., None])
    mean, square = (tilt * slope).sum(axis=-1), (tilt * slope**2).sum(axis=-1)

    def average(values):
        return chance @ values @ gauss

    assert results[out.MEAN_PHI] == approx(average(lower), abs=1e-8)
    assert results[out.MAGNETISATION] == approx(average(mean), abs=1e-8)
    assert results[out.Q_MIN] == approx(average(mean**2), abs=1e-8)
    assert overlaps == approx([average(mean * x[:, None]) for x in (v, u)], abs=1e-8)
    assert levels[0, out.RISE] == approx(average(square - mean**2), abs=1e-8)
    chi = average(mean * z) / np.sqrt(variance)
    assert results[out.CHI_EQUILIBRIUM] == approx(chi, abs=1e-8)
    assert results[out.CHI] == approx(chi - y * average(square - mean**2), abs=1e-8)
    assert results[out.SELF_OVERLAP] - temperature * results[out.CHI] == approx(
        average(square), abs=1e-8
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("temperature", [0, 1e-3, 0.3])
def test_many_steps_of_one_y_are_one_step(kind, temperature):
    d, y = -0.5 * np.diff(np.linspace(1, 0, 17) ** 4), 0.9
    many, overlaps, levels, _ = solved(
        kind, "uniform", temperature, 0.8, 0.1, d, [y] * 16, (0.4, 0)
    )
    one, expected, ends, _ = solved(kind, "uniform", temperature, 0.8, 0.1, [0.5], [y], (0.4, 0))
    if not temperature:  # There the entropy of an unbounded unit is −∞, whatever a layer gives.
        many[out.ENTROPY] = one[out.ENTROPY]
    assert many[: out.OVERLAPS] == approx(one[: out.OVERLAPS], abs=1e-8)
    assert overlaps == approx(expected, abs=1e-8)
    assert levels[:, out.RISE].sum() == approx(ends[0, out.RISE], abs=1e-8)
