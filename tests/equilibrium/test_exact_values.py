"""States and onsets that are known in closed form, or from the literature."""

from math import atanh, cos, inf, pi, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.stats import norm

from phasediag import Machine, boundary, solve, stable_states

ROOT = sqrt(2) - 1


def transitions(axis, **keywords):
    return boundary(Machine(**keywords), axis, workers=1)


def onset(low=0.5, high=2.5, **keywords):
    """The least w at which a mode condenses."""
    found = transitions(("w", low, high), **keywords)
    return next(each.value for each in found if each.kind in ("P/F", "SG/F"))


def is_ordered(**keywords):
    return solve(Machine(**keywords)).phase == "F"


@pytest.mark.parametrize(("w", "temperature", "bias"), [(1.5, 0.6, 0), (0, 0.4, 0), (0, 0.7, 0.3)])
def test_square_rbm_solves_the_sherrington_kirkpatrick_equations(w, temperature, bias):
    state = solve(Machine(law="binary", w=w, temperature=temperature, bias=bias))
    m, q = state.m[0, 0], state.q[0]

    def mean(function):
        def integrand(z):
            h = sqrt(q) * z + w * m + bias
            return np.exp(-z * z / 2) * function(h / temperature) / sqrt(2 * pi)

        return quad(integrand, -10, 10, epsabs=1e-13, epsrel=1e-13)[0]

    assert q > 0.3
    assert state.q == approx([mean(lambda x: np.tanh(x) ** 2)] * 2, abs=1e-11)
    assert m == approx(mean(np.tanh) if w else 0, abs=1e-11)
    log_cosh = mean(lambda x: np.logaddexp(x, -x))
    f = w * m**2 / 2 - (1 - q) ** 2 / (4 * temperature) - temperature * log_cosh
    assert state.free_energy == approx(f, abs=1e-11)
    assert state.at_eigenvalue == approx(mean(lambda x: np.cosh(x) ** -4) / temperature**2)


def test_spin_glass_at_zero_temperature():
    state = solve(Machine(temperature=0))
    assert state.free_energy == state.energy == approx(-sqrt(2 / pi), abs=1e-13)
    assert state.entropy == approx(-1 / (2 * pi), abs=1e-13)
    assert (state.phase, state.at_eigenvalue, state.replica_symmetric) == ("SG", inf, False)
    assert onset(temperature=0) == approx(sqrt(pi / 2), abs=1e-9)


def test_the_spin_glass_is_reentrant():
    found = transitions(("T", 0, 2), w=1.1)
    assert [each.kind for each in found] == ["SG/F", "AT", "P/F"]
    assert found[-1].value == approx(1.1, abs=1e-9)


@pytest.mark.parametrize("distance", [1e-2, 1e-3])
def test_at_line_in_a_small_bias(distance):
    expected = sqrt(4 / 3 * distance**3)
    found = transitions(("bias", -2 * expected, 3 * expected), w=0, temperature=1 - distance)
    assert [each.value for each in found] == approx([-expected, expected], rel=2 * distance)


@pytest.mark.parametrize(
    ("w", "temperature", "sigma"), [(1.5, 1, 0.5), (3, 0.01, 1), (2, 0.3, 0), (1.001, 1, 0.9)]
)
def test_gaussian_ferromagnet(w, temperature, sigma):
    state = solve(Machine(w=w, temperature=temperature, sigma=sigma))
    assert state.phase == "F"
    assert state.q == approx([1 - temperature / w] * 2, abs=1e-12)


@pytest.mark.parametrize(("temperature", "stable"), [(0.459793, True), (0.459795, False)])
def test_three_mode_mixture_of_amit_gutfreund_and_sompolinsky(temperature, stable):
    states = stable_states(Machine(law="binary", sigma=0, w=(1, 1, 1), temperature=temperature))
    assert [state.condensed_modes[0] for state in states] == ([1, 3] if stable else [1])


def test_random_field_ferromagnet_at_zero_temperature():
    [found] = transitions(("bias_std", 0, 2), law="binary", sigma=0, temperature=0, w=1.3)
    assert (found.kind, found.order) == ("P/F", 2)
    assert found.value == approx(1.3 * sqrt(2 / pi), abs=1e-9)


@pytest.mark.parametrize("depth", [1, 2, 5, inf])
def test_spin_glass_temperature(depth):
    [found] = transitions(("T", 0.3, 2), depth=depth, w=0, sigma=0.8, kappa=1)
    assert found.kind == "P/SG"
    assert found.value == approx(0.8 * glass_temperature(depth), abs=1e-9)


def glass_temperature(depth):
    return sqrt(2 * cos(pi / (depth + 2)))


@pytest.mark.parametrize("rho", [-0.5, 0, 0.5])
@pytest.mark.parametrize(("depth", "power"), [(1, 0), (2, 0.5), (inf, 1)])
def test_onset_from_the_paramagnet_has_a_kink_at_zero_rho(depth, power, rho):
    expected = 1.6 / (1 + abs(rho)) ** power
    assert onset(depth=depth, rho=rho, temperature=1.6) == approx(expected, abs=1e-9)


@pytest.mark.parametrize(("temperature", "rho"), [(0, 0.2), (0.5, -0.6), (1.2, 0.9)])
def test_onset_in_the_bulk_against_the_rbm(temperature, rho):
    expected = sqrt(2) * onset(temperature=temperature / sqrt(2)) / (1 + abs(rho))
    assert onset(depth=inf, rho=rho, temperature=temperature) == approx(expected, abs=1e-9)


@pytest.mark.parametrize("depth", [2, 3, 8, inf])
def test_every_depth_has_the_same_onset_at_zero_temperature_and_one_rho(depth):
    assert onset(depth=depth, rho=ROOT, temperature=0) == approx(sqrt(pi / 2), abs=1e-9)


@pytest.mark.parametrize(
    ("depth", "rho"),
    [(2, ROOT), (inf, ROOT), (3, 0.410021), (4, 0.409385), (8, 0.411012), (64, 0.414087)],
)
def test_rho_at_which_a_triple_point_has_the_w_of_the_rbm(depth, rho):
    """P/F does not move with σ, so a weaker noise lays bare the line through the triple point."""
    temperature = glass_temperature(depth)
    [found] = transitions(("rho", 0.3, 0.42), depth=depth, sigma=0.9, temperature=temperature)
    assert found.kind == "P/F"
    assert found.value == approx(rho, abs=5e-7)


@pytest.mark.parametrize(
    ("temperature", "rho"), [(0.25, 0.450), (0.5, 0.470), (1, 0.447), (1.2, 0.186)]
)
def test_rho_at_which_the_bulk_has_the_onset_of_the_rbm(temperature, rho):
    w = onset(temperature=temperature)
    found = transitions(("rho", 0.1, 0.5), depth=inf, w=w, temperature=temperature)[0]
    assert (found.kind, found.value) == ("SG/F", approx(rho, abs=5e-4))


@pytest.mark.parametrize("temperature", [sqrt(2), 2])
def test_a_warm_bulk_has_the_onset_of_the_rbm_at_zero_rho(temperature):
    assert onset(depth=inf, temperature=temperature) == approx(onset(temperature=temperature))


def test_the_ends_of_a_long_chain_order_before_the_bulk():
    assert onset(1.4, 1.5, depth=12, temperature=0) == approx(1.49045, abs=5e-6)
    assert onset(depth=inf, temperature=0) == approx(1.77245, abs=5e-6)
    state = solve(Machine(depth=12, temperature=0, w=1.6))
    assert state.condensed_modes.tolist() == [1, *[0] * 10, 1]


@pytest.mark.parametrize(("rho", "temperature"), [(0.7, 0), (0.1, 2)])
def test_a_long_chain_orders_with_the_bulk_at_large_rho_or_from_the_paramagnet(rho, temperature):
    bulk = onset(depth=inf, rho=rho, temperature=temperature)
    long = {"depth": 100, "rho": rho, "temperature": temperature}
    assert not is_ordered(w=bulk * 0.999, **long)
    assert is_ordered(w=bulk * 1.001, **long)


def test_tricritical_point_of_the_binary_law():
    """Above T = 2w/3 the line is continuous, at w sech²(bias/T) = T. Below, it comes later."""

    def line(temperature):
        [found] = transitions(("bias", 0, 0.7), law="binary", sigma=0, temperature=temperature)
        assert found.kind == "P/F"
        return found

    above, below = line(2 / 3 + 1e-3), line(2 / 3 - 1e-3)
    assert (above.order, below.order) == (2, 1)
    assert above.value == approx((2 / 3 + 1e-3) * atanh(sqrt(1 / 3 - 1e-3)), abs=1e-9)
    assert (above.value + below.value) / 2 == approx(2 / 3 * atanh(sqrt(1 / 3)), abs=1e-5)
    assert (line(0).order, line(0).value) == (1, approx(0.5, abs=1e-9))


def test_at_line_hugs_zero_temperature_when_the_noise_is_weak():
    """β E sech⁴ βh tends to 4/3 of the field's density at 0, so T × at_eigenvalue stays finite."""
    machine = Machine(law="binary", sigma=0.2)
    m = solve(machine.replace(temperature=0)).m[0, 0]
    expected = 0.2**2 * 4 / 3 * norm.pdf(m, scale=0.2)
    assert expected < 1e-6
    for temperature in (1e-5, 1e-7, 1e-10):
        state = solve(machine.replace(temperature=temperature))
        assert temperature * state.at_eigenvalue == approx(expected, rel=1e-6, abs=0)
        assert state.replica_symmetric == (temperature > expected)
    [found] = boundary(machine, ("T", 1e-9, 0.5, "log"))
    assert (found.kind, found.value) == ("AT", approx(expected, rel=1e-6, abs=0))
