import itertools
from dataclasses import replace

import numpy as np
import pytest

from phasediag import Machine, draw, solve, verify
from phasediag.simulation.observables import Q_EDGES
from phasediag.verification import invariants
from phasediag.verification.extrapolation import extrapolate
from phasediag.verification.plan import Plan
from phasediag.verification.surroundings import survey

GLASS = Machine(w=0, kappa=0.25, temperature=0.25)
TINY = {"sizes": (16, 32), "samples": 2, "sweeps": 32, "workers": 1}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("glass")
    return {"sizes": (32, 128), "samples": 80, "tempering": True, "workers": 1, "folder": folder}


@pytest.fixture(scope="module")
def result(options):
    return verify(GLASS, rsb="full", **options)


def test_the_full_solution_agrees(result):
    assert result.verdict == "agree", result.reason
    assert result.observables["energy"].theory == pytest.approx(-0.63681, abs=2e-4)
    assert [x.power for x in result.observables.values()] == [2 / 3] * 3 + [1] * 2


def test_twice_the_error_of_the_symmetric_energy_disagrees(result, options):
    """To resolve that error itself takes the longer run of benchmarks/agreement.py."""
    full = solve(GLASS, rsb="full")
    wrong = replace(full, energy=2 * solve(GLASS).energy - full.energy)
    judged = verify(GLASS, theory=wrong, **options)
    assert judged.verdict == "disagree" and "The worst is energy" in judged.reason


def test_the_picture_shows_the_tolerance_the_machine_and_each_layers_overlaps(result):
    figure, energy = result.figure(), result.observables["energy"]
    assert "full RSB" in figure.get_suptitle() and r"\kappa=0.25" in figure.get_suptitle()
    assert figure.axes[0].patches[0].get_height() == pytest.approx(2 * energy.tolerance)
    for layer, ax in enumerate(figure.axes[-2:]):
        assert [bars.has_yerr for bars in ax.containers] == [True, True]
        second = ax.patches[0].get_data().values * np.diff(Q_EDGES) @ result.per_size[0].q ** 2
        assert second == pytest.approx(result.observables[f"q_squared_{layer}"].theory, abs=0.03)


def test_q_squared_is_that_of_enumeration():
    """The hidden layer is summed out, and the same machines are listed that were simulated."""
    machine = Machine(w=0, temperature=0.4)
    plan = Plan(sizes=(12, 16), samples=32, seed=0, sweeps=128, tempering=True)
    spins, exact = np.array(list(itertools.product([-1.0, 1.0], repeat=12))), []
    for index in range(plan.samples):
        h = spins @ draw(machine, 12, plan.sample_seed(12, index)).weights[0] / 0.4
        p = np.exp(np.logaddexp(h, -h).sum(axis=1))
        exact.append(np.mean(((spins.T * p / p.sum()) @ spins) ** 2))
    found = verify(machine, **vars(plan), workers=1).observables["q_squared_0"]
    assert found.values[0] == pytest.approx(np.mean(exact), abs=0.02)


def test_the_theorys_q_squared_obeys_the_sum_rule_of_the_sk_model():
    """There e = −(1 − ⟨q²⟩)/2T."""
    state = solve(Machine(w=0, temperature=0.5), rsb="full")
    found = invariants.of_theory(state.machine, state)["q_squared_0"]
    assert found == pytest.approx(1 + state.energy, abs=2e-4)


def test_an_exact_law_of_two_thirds_is_recovered():
    n = np.array([32, 64, 128])
    found = extrapolate(0.3, n, np.tile(0.3 + 2 / n[:, None] ** (2 / 3), 4), 1, False, 2 / 3)
    assert (found.extrapolated, found.slope) == pytest.approx((0.3, 2))


@pytest.mark.parametrize(("w", "temperature"), [(0, 0.25), (1.1, 0.15), (1.5, 0.1)])
def test_one_folder_serves_both_theories(tmp_path, w, temperature):
    """In turn both say SG, they differ in the phase, and both say F with different m."""
    machine, done = Machine(law="binary", w=w, temperature=temperature), []
    verify(machine, folder=tmp_path, **TINY)
    verify(machine, rsb=1, folder=tmp_path, progress=lambda n, _: done.append(n), **TINY)
    assert done == [4]


def test_slow_chains_are_reported_beside_the_broken_symmetry():
    reason = verify(GLASS, **TINY | {"sizes": (100, 200)}).reason
    assert "--rsb full" in reason and "did not equilibrate" in reason


def test_a_glass_near_its_line_gets_no_verdict():
    assert "P/SG line" in survey(solve(GLASS.replace(temperature=0.9), rsb=2), 64).doubt
