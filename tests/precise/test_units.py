"""Refined states of the other units, against the reference and closed forms.

Most starts are written down here, so that the fast solver has no part in the result.
"""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from phasediag import InputError, Machine, refine, solve
from tests.equilibrium.support import NUMBERS, assert_same
from tests.precise.test_refine import assert_digits, mp
from tests.release.interface import run

_FILE = json.loads((Path(__file__).parents[1] / "units_reference.json").read_text())
REFERENCE = _FILE["states"] | _FILE["metastable"]


def start(machine, q, chi, m=None, m_bar=None):
    """What `refine` reads of a state."""
    none = np.zeros((machine.n_bonds, machine.n_overlaps))
    parts = {"q": q, "chi": chi, "m": m or none, "m_bar": m_bar or none}
    return SimpleNamespace(machine=machine, **{k: np.array(v, float) for k, v in parts.items()})


def reference_start(name):
    entry = REFERENCE[name]
    machine = Machine(**entry["machine"])
    chi = np.subtract(entry["self_overlap"], entry["q"]) / machine.temperature
    return start(machine, entry["q"], chi, entry["m"], entry["m_bar"])


def assert_matches(precise, name):
    for field in (*NUMBERS, "self_overlap"):
        right = REFERENCE[name][field]
        right = {"entropy": -np.inf, "at_eigenvalue": np.inf}[field] if right is None else right
        given = np.array(getattr(precise, field), float)
        np.testing.assert_allclose(given, right, rtol=0, atol=1e-9, err_msg=field)


@pytest.mark.parametrize(
    "name",
    [
        "ternary, past a first-order line",
        "bernoulli-relu, paramagnet",
        "infinite depth, spin-relu",
        "Hopfield, three patterns mixed",
    ],
)
def test_reference_state(name):
    assert_matches(refine(reference_start(name), 12), name)


@pytest.mark.parametrize("name", ["bernoulli, T = 0", "relu-relu, T = 0"])
def test_reference_state_from_the_solver(name):
    assert_matches(refine(solve(Machine(**REFERENCE[name]["machine"]))), name)


def test_two_gaussian_layers_follow_from_the_determinant():
    """det(1 − WᵀW), where WᵀW has the spectrum of Marchenko and Pastur, with the gain as typed."""
    machine = Machine(units="gaussian", kappa=0.3, gain=0.6, w=0, temperature=0.5)
    precise = refine(solve(machine))
    with mp.workdps(40):
        kappa, gain = mp.mpf("0.3"), mp.mpf("0.6")

        def spectral(function):
            def term(angle):
                x = 1 + kappa + 2 * mp.sqrt(kappa) * mp.cos(angle)
                return function(1 - gain**2 * x) * 2 * mp.sin(angle) ** 2 / x

            return mp.fsum(term(mp.pi * n / 200) for n in range(200)) / 200

        log_det = kappa * spectral(mp.log) / (1 + kappa)
        assert_digits(precise.free_energy, (log_det - mp.log(mp.pi)) / 4)
        assert_digits(precise.chi[1], spectral(lambda x: 1 / x))
        assert_digits(precise.self_overlap[1], spectral(lambda x: 1 / x) / 2)
    assert_digits(precise.energy, mp.mpf(1) / 4)
    assert precise.q == ["0", "0"]


@pytest.mark.parametrize("sign", [1, -1])
def test_hopfield_retrieval_at_zero_temperature(sign):
    """Amit, Gutfreund and Sompolinsky's one equation, for y = m/√(2κr)."""
    kappa = mp.mpf("0.137")
    y = mp.findroot(
        lambda y: mp.erf(y) - y * (mp.sqrt(2 * kappa) + 2 * mp.exp(-y * y) / mp.sqrt(mp.pi)), 1.6
    )
    m = mp.erf(y)
    r = m**2 / (2 * kappa * y**2)
    machine = Machine.named("hopfield", kappa=0.137, temperature=0)
    rough = start(
        machine, [1, 1.3739], [0.1469, 1.1722], [[0, sign * 0.9754]], [[0, sign * 2.6354]]
    )
    precise = refine(rough)
    assert_digits(precise.m[0][1], sign * m)
    assert_digits(precise.m_bar[0][1], sign * m / mp.sqrt(kappa))
    assert_digits(precise.q[1], r)
    assert_digits(precise.chi[1], mp.sqrt(r))
    assert (precise.entropy, precise.at_eigenvalue) == ("-inf", "inf")


def test_the_command_line_gives_the_digits_of_a_retrieval_state():
    flags = "--machine hopfield --retrieved 2 -T 0 --digits 25 --json"
    precise = json.loads(run(f"solve {flags}"))["precise"]
    expected = REFERENCE["Hopfield, retrieval at T = 0"]
    assert float(precise["m"][0][1]) == pytest.approx(expected["m"][0][1], abs=1e-9)
    assert list(map(float, precise["self_overlap"])) == pytest.approx(expected["self_overlap"])
    assert (precise["m"][0][2], precise["entropy"]) == ("0", "-inf")


@pytest.mark.parametrize("temperature", [0, 0.5])
def test_ternary_units_that_are_never_zero_are_spins(temperature):
    state = solve(Machine(w=2.5, temperature=temperature))
    spins = refine(state, 20)
    ternary = refine(replace(state, machine=state.machine.replace(units="ternary:-100")), 20)
    for name in ("q", "chi", "self_overlap", "m", "m_bar", "entropy", "at_eigenvalue"):
        assert getattr(ternary, name) == getattr(spins, name)
    assert abs(mp.mpf(ternary.free_energy) + 100 - mp.mpf(spins.free_energy)) < 1e-17


def test_units_that_are_all_but_off_keep_their_digits():
    """Each is on with probability e^(−1000), which no float holds, and at T = 0 never."""
    machine = Machine(units="bernoulli", bias=-1, w=0, temperature=0.001)
    precise = refine(start(machine, [0, 0], [0, 0]), 20)
    assert_digits(precise.q[0], mp.exp(-2000), 20)
    assert_digits(precise.free_energy, -mp.exp(-1000) / 1000, 20)
    precise = refine(start(machine.replace(temperature=0), [0, 0], [0, 0]))
    assert {*precise.q, *precise.chi, precise.free_energy, precise.at_eigenvalue} == {"0"}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_list_is_scaled_in_full_precision(sign):
    """With no noise or heat, only the units on one side of the mean are on: m = E|u|/2."""
    values = [mp.mpf(text) for text in ("0.1", "0.1", "0.2", "0.7")]
    mean = mp.fsum(values) / 4
    m = (values[-1] - mean) / 4 / mp.sqrt(mp.fsum((x - mean) ** 2 for x in values) / 4)
    machine = Machine(units="bernoulli", law=[0.1, 0.1, 0.2, 0.7], sigma=0, temperature=0)
    on, rough = 0.25 if sign > 0 else 0.75, [[sign * round(float(m), 4)]]
    precise = refine(start(machine, [on, on], [0, 0], rough, rough))
    assert_digits(precise.m[0][0], sign * m)
    assert_digits(precise.q[0], mp.mpf(on))


def test_a_symmetric_list_can_be_anticorrelated():
    """At ρ = −1 an inner unit's u is −v, although these floats are not evenly spaced."""
    machine = Machine(law=[0.1, 0.2, 0.3, 0.4], depth=2, rho=-1, sigma=0, temperature=0)
    rough = [[0.8944], [-0.8944]]
    precise = refine(start(machine, [1, 1, 1], [0, 0, 0], rough, rough))
    assert_digits(precise.m[1][0], -2 / mp.sqrt(5))


@pytest.mark.parametrize("law", [stats.gamma(2), stats.binom(3, 0.3), np.arange(400.0) ** 2])
def test_a_law_that_is_known_only_as_a_table_is_refused(law):
    with pytest.raises(InputError, match="precision of a table"):
        refine(start(Machine(law=law), [0, 0], [1, 1]))


def test_only_the_columns_that_are_retrieved_count_against_the_limit():
    machine = Machine.named("tubiana-monasson", temperature=0)
    state = solve(machine)
    assert state.condensed_modes[0] > 1
    assert_same(state, refine(state, 12), 1e-9)
    overlaps = [[0, *[0.1] * 7, 0]]
    with pytest.raises(InputError, match=r"7 modes and columns.*allows 6"):
        refine(start(machine, state.q, state.chi, overlaps, overlaps))


def test_a_rectified_unit_at_its_threshold_is_the_limit_of_a_small_temperature():
    machine = Machine(units="relu,ternary:0.3", bias=(0, 0.1), w=0, sigma=0.4, temperature=0)
    precise = refine(start(machine, [1e-9, 0], [0.3634, 0]))
    assert precise.q == ["0", "0"]
    assert_digits(precise.chi[0], 1 - 2 / mp.pi)
    with pytest.raises(InputError, match="exactly at their threshold"):
        refine(start(machine.replace(units="relu", bias=0), [1e-9, 1e-9], [0.4, 0.4]))
