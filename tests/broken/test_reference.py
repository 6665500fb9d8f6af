"""Broken states against a separate solver, and against exact and published values."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from phasediag import Machine, solve

REFERENCE = json.loads((Path(__file__).parents[1] / "rsb_reference.json").read_text())["states"]
CASES = [(name, rsb) for name, case in REFERENCE.items() for rsb in case["rsb"]]
SK = Machine(w=0)


@pytest.mark.parametrize(("name", "rsb"), CASES)
def test_reference_state(name, rsb):
    state, expected = (
        solve(Machine(**REFERENCE[name]["machine"]), rsb=rsb),
        REFERENCE[name]["rsb"][rsb],
    )
    in_f, in_the_rest = (2e-7, 2e-4) if rsb == "full" else (1e-8, 1e-5)
    assert (state.phase, state.replica_symmetric) == (expected["phase"], False)
    assert state.approximate == (rsb != "full") and str(state.rsb) == rsb
    assert state.free_energy == approx(expected["free_energy"], abs=in_f)
    assert state.energy == approx(expected["energy"], abs=in_the_rest)
    for field in ("q", "q_min", "m", "m_bar", "chi_equilibrium"):
        assert abs(getattr(state, field)) == approx(np.abs(expected[field]), abs=in_the_rest), field
    # The reference's full solution is itself good to 1e-8.
    assert abs(state.free_energy - expected["free_energy"]) < state.error + 1e-8 * (rsb == "full")


def test_the_ground_state_of_sherrington_and_kirkpatrick():
    cold = SK.replace(temperature=0)
    published = [-0.7652594, -0.7636080, -0.7633135, -0.7632290, -0.7631975]
    assert [solve(cold, rsb=k).free_energy for k in range(1, 6)] == approx(published, abs=6e-8)
    full = solve(cold, rsb="full")
    assert abs(full.free_energy + 0.7631667) < min(full.error, 2e-6) and full.error < 1e-5
    assert (full.entropy, full.energy, full.at_eigenvalue) == (0, full.free_energy, 1)


def test_the_overlap_function_of_that_glass():
    state, x = solve(SK.replace(temperature=0.5), rsb="full"), np.linspace(0, 1, 2001)
    q = state.q_of(x)[0]
    assert (q[0], q[-1]) == approx((0, 0.6381612), abs=1e-5) and (np.diff(q) >= 0).all()
    assert x[np.argmax(q == q[-1])] == approx(0.4816, abs=2e-3)
    assert np.trapezoid(q, x) == approx(1 - 0.5, abs=5e-4)  # χ_eq = 1.
    assert np.trapezoid(q * q, x) == approx(1 + 2 * 0.5 * state.energy, abs=5e-4)
    assert state.q_of(y=x / 0.5) == approx(state.q_of(x))


def test_its_cold_limit():
    state = solve(SK.replace(temperature=0.04), rsb="full")
    assert ((1 - state.q[0]) / 0.04**2, state.entropy / 0.04**2) == approx((1.59, 0.72), abs=0.015)
