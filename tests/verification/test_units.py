"""The verdict on machines of other units, and on retrieval."""

import json
from dataclasses import replace

import numpy as np
import pytest

from phasediag import InputError, Machine, solve, stable_states, verify
from phasediag.simulation.experiment import Experiment, perform
from phasediag.verification import invariants
from phasediag.verification.report import report
from phasediag.verification.surroundings import survey

pytestmark = pytest.mark.filterwarnings("ignore:.*Raise retrieved")

SMALL = {"sizes": (80, 240), "samples": 8, "sweeps": 32, "workers": 1}
HOPFIELD = Machine.named("hopfield", kappa=0.06, temperature=0.2)
ORDERED = {"sigma": 0.4, "law": "binary", "temperature": 0.6}


def retrieval(machine):
    return next(state for state in stable_states(machine) if state.m.any())


@pytest.mark.parametrize(
    ("machine", "phase"),
    [
        (Machine(units="bernoulli", bias=(-0.3, -0.5), temperature=0.6), "P"),
        (Machine(units="ternary:0.3,ternary:-0.2", w=2, **ORDERED), "F"),
        (Machine(units="spin,gaussian", w=1.3, **ORDERED), "F"),
        (Machine(units="relu", w=0.3, sigma=0.5, bias=(0.3, -0.2), temperature=0.3), "P"),
    ],
    ids=["bernoulli", "ternary", "gaussian", "relu"],
)
def test_each_kind_agrees(machine, phase):
    result = verify(machine, **SMALL)
    assert (result.verdict, result.phase) == ("agree", phase), result.reason
    assert ("self_overlap_0" in result.observables) == (machine.layer_units[0].name != "spin")


def test_errors_are_judged_by_the_layers_scale_and_a_wrong_self_overlap_disagrees():
    machine = Machine(units="gaussian", w=0, sigma=0.3, bias=(40, -20), temperature=500)
    state = solve(machine)
    wrong = replace(state, self_overlap=state.self_overlap * [1, 1.3])
    result = verify(machine, theory=wrong, **SMALL)
    assert result.verdict == "disagree" and "1 of the 12" in result.reason
    found = result.observables["self_overlap_1"]
    assert found.error > 1 and not found.agrees
    assert found.extrapolated == pytest.approx(state.self_overlap[1], abs=3 * found.error)


def test_hopfields_metastable_retrieval_agrees():
    assert solve(HOPFIELD).phase == "SG"
    options = SMALL | {"sizes": (600, 3000), "samples": 24}
    result = verify(HOPFIELD, theory=retrieval(HOPFIELD), **options)
    assert result.verdict == "agree" and "metastable" in result.reason, result.reason
    assert result.observables["m_squared_1"].tolerance < 0.01
    assert "self-overlap $Q$, layer 1" in [ax.get_ylabel() for ax in result.figure().axes]
    assert result.per_size[-1].m_bar[0, 1] == pytest.approx(0.06**-0.5, rel=0.01)


def test_a_retrieved_relus_threshold_is_extrapolated_away():
    machine = Machine.named(
        "tubiana-monasson", law="binary", retrieved=1, kappa=0.05, bias=(-0.1, -2)
    )
    result = verify(machine, **SMALL | {"sizes": (600, 2400), "samples": 12})
    assert result.verdict == "agree", result.reason
    found = result.observables["m_bar_squared_1"]
    assert found.power == 0.5 and found.theory - found.values[-1] > 8 * found.errors[-1]


def test_small_machines_that_lose_their_patterns_get_no_verdict():
    machine = HOPFIELD.replace(kappa=0.125, temperature=0.1)
    result = verify(machine, theory=retrieval(machine), **SMALL | {"samples": 4})
    assert result.verdict == "inconclusive"
    assert "spinodal" in result.reason and "did not hold" in result.reason


def test_a_hidden_layer_with_no_unit_to_spare_is_refused():
    with pytest.raises(InputError, match="1 hidden one"):
        verify(HOPFIELD, sizes=(15, 100))


def test_machines_that_diverge_are_reported_and_resume(tmp_path):
    machine = Machine(units="gaussian", w=0.95, sigma=0)
    options = SMALL | {"sizes": (10, 20), "samples": 4, "folder": tmp_path}
    result = verify(machine, **options)
    assert result.verdict == "inconclusive"
    assert "P/unbounded line" in result.reason and "diverged" in result.reason
    assert np.isnan(result.observables["energy"].extrapolated)
    assert report(verify(machine, **options)) == report(result)
    result.save(tmp_path / "result.json")
    saved = json.loads((tmp_path / "result.json").read_text())
    assert saved["observables"]["energy"]["extrapolated"] is None


def test_a_jump_between_a_quiet_state_and_an_active_one_is_a_line():
    near, far = (solve(Machine(units=f"ternary:{d}", w=0, temperature=0.2)) for d in (0.93, 1.3))
    assert "P/SG line" in survey(near, 250).doubt and survey(far, 250).doubt is None


def test_a_skewed_law_keeps_each_modes_sign():
    """Frozen Bernoulli units are on where their loading has the sign of m, so m = ±√3/4."""
    machine = Machine(units="bernoulli", law=[0, 0, 0, 1], w=8, sigma=0, temperature=0.1)
    state = solve(machine.replace(law="binary"))
    for sign, active in ((1, 0.25), (-1, 0.75)):
        order = np.full((2, 1, 1), sign * 3**0.5 / 4)
        found = perform(Experiment(machine, 1500, 1, order, 32, False))
        assert found.m == pytest.approx(order, abs=0.05)
        assert found.m_sum[0] == pytest.approx(order[..., 0], abs=0.05)
        assert found.self_overlap[0] == pytest.approx([active] * 2, abs=0.05)
        expected = invariants.of_theory(machine, replace(state, m=order[0], m_bar=order[1]))
        assert expected["m_sum_1"] == expected["m_bar_sum_1"] == order[0, 0, 0]
