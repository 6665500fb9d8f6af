"""Refined states, against closed forms, numerical integrals and the reference."""

import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import mpmath
import numpy as np
import pytest

from phasediag import ConvergenceError, InputError, Machine, refine, solve, stable_states
from tests.equilibrium.support import NUMBERS, REFERENCE, assert_matches_reference, assert_same

mp = mpmath.MPContext()
mp.dps = 120


def refined(digits=30, **keywords):
    return refine(solve(Machine(**keywords)), digits)


def assert_digits(text, exact, digits=30):
    """`text` is `exact`, correctly rounded."""
    assert len(Decimal(text).as_tuple().digits) == digits
    assert Decimal(text) == Decimal(mp.nstr(exact, digits))


@pytest.mark.parametrize("digits", [1, 5, 30, 100])
def test_spin_glass_at_zero_temperature(digits):
    precise = refined(digits, temperature=0)
    assert_digits(precise.free_energy, -mp.sqrt(2 / mp.pi), digits)
    assert_digits(precise.entropy, -1 / (2 * mp.pi), digits)
    assert (precise.m, precise.at_eigenvalue) == ([["0"]], "inf")


@pytest.mark.parametrize(
    ("w", "temperature", "digits"), [("1.7", "0.3", 60), ("3", "1e-7", 30), ("1.00000001", "1", 30)]
)
def test_gaussian_ferromagnet_takes_parameters_as_the_decimals_typed(w, temperature, digits):
    precise = refined(digits, w=float(w), temperature=float(temperature), sigma=0.5)
    assert_digits(precise.q[0], 1 - mp.mpf(temperature) / mp.mpf(w), digits)


@pytest.mark.parametrize("temperature", ["0.99999999", "0.5", "0.001"])
def test_curie_weiss_magnet_down_to_an_entropy_that_no_float_holds(temperature):
    precise = refined(law="binary", sigma=0, temperature=float(temperature))
    beta = 1 / mp.mpf(temperature)
    m = mp.findroot(lambda m: mp.tanh(beta * m) - m, float(precise.m[0][0]))
    assert m > 1e-4
    assert_digits(precise.m[0][0], m)
    assert_digits(precise.energy, -(m**2) / 2)
    with mp.workdps(1000):
        assert_digits(precise.entropy, mp.log(2 * mp.cosh(x := beta * m)) - x * mp.tanh(x))


def test_sherrington_kirkpatrick_state_by_numerical_integration():
    precise = refined(35, law="binary", w=1.5, temperature=0.6)
    with mp.workdps(40):
        m, q, beta = mp.mpf(precise.m[0][0]), mp.mpf(precise.q[0]), 1 / mp.mpf("0.6")
        nodes = [mp.mpf(j) / 20 for j in range(-280, 281)]
        weights = [mp.npdf(z) / 20 for z in nodes]
        t = [mp.tanh(beta * (mp.sqrt(q) * z + 1.5 * m)) for z in nodes]
        assert abs(mp.fdot(weights, t) - m) < 1e-34
        assert abs(mp.fdot(weights, [x**2 for x in t]) - q) < 1e-34
        quartic = mp.fdot(weights, [(1 - x**2) ** 2 for x in t])
        assert abs(beta**2 * quartic - mp.mpf(precise.at_eigenvalue)) < 1e-34


@pytest.mark.parametrize(
    ("law", "m"),
    [
        ("gaussian", mp.sqrt(2 / mp.pi)),
        ("uniform", mp.sqrt(3) / 2),
        ("laplace", 1 / mp.sqrt(2)),
        ("sparse:0.1", 1 / mp.sqrt(10)),
    ],
)
def test_no_noise_and_no_heat(law, m):
    precise = refined(law=law, sigma=0, temperature=0, w=3)
    assert_digits(precise.m_bar[0][0], m)
    assert_digits(precise.free_energy, -3 * m**2 / 2)
    assert precise.at_eigenvalue == "0"


def test_a_bias_can_hold_one_layer_of_a_condensed_bond():
    keywords = {"law": "binary", "depth": 3, "kappa": 0.01, "rho": 1, "w": 2.2, "bias": -1}
    precise = refined(sigma=0, temperature=0, **keywords)
    assert precise.m[0] == ["0"]
    assert_digits(precise.m_bar[0][0], mp.one)


@pytest.mark.parametrize(("last", "temperature"), [(0, 0), (0.1, 0.5)])
def test_layers_that_no_noise_reaches_have_no_overlap(last, temperature):
    precise = refined(depth=3, sigma=(1, 0, last), w=0, temperature=temperature)
    assert precise.q == [*refined(w=0, temperature=temperature).q, "0", "0"]


@pytest.mark.parametrize("depth", [1, 7, 100, "inf"])
def test_paramagnet_of_any_depth(depth):
    precise = refined(depth=depth, w=0.1, sigma=0.3)
    assert set(precise.q) == {"0"}
    assert_digits(precise.at_eigenvalue, mp.mpf("0.18") * mp.cos(mp.pi / (float(depth) + 2)))


def test_the_triple_point_needs_no_newton_step():
    assert_digits(refined().free_energy, -mp.ln2 - mp.mpf(1) / 4)


@pytest.mark.parametrize(
    "name",
    [
        "spin glass, narrow hidden layer",
        "ferromagnet, wide hidden layer",
        "cold",
        "strong mode",
        "compositional with light tails",
        "random bias",
        "three layers",
        "three layers, T = 0",
        "a row of w per bond",
        "only the top bond orders",
        "infinite depth, dimerised",
    ],
)
def test_reference_state(name):
    expected = REFERENCE[name]
    assert_matches_reference(refined(12, **expected["machine"]), expected)


@pytest.mark.parametrize(
    "keywords",
    [
        {"law": "laplace", "w": 1.000001, "sigma": 0.5},
        {"law": "uniform", "w": 2, "bias": 0.3, "temperature": 1e-6},
        {"depth": 2, "rho": -0.4, "w": 2, "temperature": 0.3},
    ],
)
def test_more_digits_change_none_of_the_first(keywords):
    short, long = refined(20, **keywords), refined(32, **keywords)
    for name in NUMBERS:
        for a, b in zip(*(np.ravel(getattr(each, name)) for each in (short, long)), strict=True):
            assert_digits(str(a), mp.mpf(str(b)), 20)


@pytest.mark.parametrize("law", ["gaussian", "binary"])
def test_a_bond_without_the_mode_still_overlaps_it(law):
    state = solve(Machine(law=law, depth=3, w=[[3], [0], [0.1]], rho=-0.5, temperature=0))
    precise = refine(state)
    assert_same(state, precise, 1e-11)
    assert float(precise.m[1][0]) == pytest.approx(-0.5 * state.m_bar[0, 0])
    assert precise.m[2] == precise.m_bar[1] == ["0"]


def test_overlaps_that_decay_along_a_chain_keep_their_digits():
    """Where the modes are weak the equations are linear, and the decay is geometric."""
    w = [[3], *[[1e-8]] * 44]
    m = [mp.mpf(row[0]) for row in refined(depth=45, w=w, rho=0.5, temperature=0).m]
    assert 0 < m[42] < mp.mpf("1e-330")
    assert abs(m[41] / m[40] / (m[21] / m[20]) - 1) < 1e-28


def test_a_metastable_state_stays_on_its_branch():
    _, weaker = stable_states(Machine(law="binary", sigma=0.3, w=(2, 1.7), temperature=0.5))
    assert_same(refine(weaker, 12), weaker, 1e-10)


def test_the_digits_do_not_depend_on_the_start():
    state = solve(Machine(w=2, kappa=0.5, temperature=0.5))
    rough = refine(replace(state, q=state.q.round(4), m=state.m.round(4)))
    assert replace(rough, residual="") == replace(refine(state), residual="")
    with pytest.raises(ConvergenceError, match="too far"):
        refine(replace(state, m=state.m + 0.05))


def test_a_member_of_a_ring_has_no_digits_of_its_own():
    state = solve(Machine(w=(3, 3), temperature=0))
    turned = state.m[0, 0] * np.array([[0.6, 0.8]])
    with pytest.raises(ConvergenceError, match="ring"):
        refine(replace(state, m=turned, m_bar=turned))


@pytest.mark.parametrize(
    ("keywords", "digits", "cause"),
    [
        ({"law": "laplace", "w": (1, 1)}, 30, "laplace law.*RBM with one mode"),
        ({"law": "uniform", "depth": 2}, 30, "uniform law.*RBM with one mode"),
        ({"law": "binary", "w": [1] * 10}, 30, "10 modes.*allows 9"),
        ({"law": "sparse:0.1", "w": [0.1] * 4, "depth": 2}, 30, "4 modes.*allows 3"),
        ({}, 0, "digits"),
        ({}, 2.5, "digits"),
        ({}, 10**6, "digits"),
    ],
)
def test_what_cannot_be_served_is_refused(keywords, digits, cause):
    with pytest.raises(InputError, match=cause):
        refined(digits, **keywords)


def test_a_machine_is_not_a_state():
    with pytest.raises(InputError, match="needs a State"):
        refine(Machine())


def test_the_precision_of_the_caller_is_left_alone_and_progress_is_reported():
    calls = []
    with mpmath.workdps(7):
        refine(solve(Machine(w=3, temperature=0)), progress=lambda *pair: calls.append(pair))
        assert mpmath.mp.dps == 7
    assert calls and all(done <= total for done, total in calls)


def test_it_loads_no_code_of_the_fast_solver():
    code = "import sys, phasediag.precise.refine; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "phasediag.precise.equations" in loaded
    assert not [name for name in loaded if name.startswith(("phasediag.theory", "numba"))]
