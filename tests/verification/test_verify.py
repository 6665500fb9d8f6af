import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from phasediag import ConvergenceError, InputError, Machine, solve, verify
from phasediag.verification import invariants
from phasediag.verification.surroundings import survey

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())["states"]
SMALL = {"sizes": (100, 200, 400), "sweeps": 64, "workers": 1}
TINY = {"sizes": (40, 80), "samples": 4, "sweeps": 32, "workers": 1}
DIMERS = Machine(w=2, sigma=0.3, depth=2, rho=0.1, law="binary")


def reference(name):
    return Machine(**REFERENCE[name]["machine"])


def test_the_right_kappa_agrees_and_the_misprinted_one_disagrees():
    """The review defines κ as √(N_h/N_v), where its equations need N_h/N_v."""
    machine = reference("ferromagnet")
    right = verify(machine)
    assert right.verdict == "agree"
    assert right.observables["q_squared_0"].theory == pytest.approx(0.25159660784**2)
    wrong = verify(machine, theory=solve(machine.replace(kappa=machine.kappa**0.5)))
    assert wrong.verdict == "disagree"
    assert wrong.observables["q_squared_0"].theory == pytest.approx(0.332**2, abs=1e-3)
    assert not wrong.observables["q_squared_0"].agrees


@pytest.mark.parametrize(
    "name", ["paramagnet", "bias", "mirror images", "infinite depth, dimerised"]
)
def test_reference_states_agree(name):
    machine = reference(name).replace(**({"w": 0.6} if name == "paramagnet" else {}))
    result = verify(machine, samples=8, **SMALL)
    assert result.verdict == "agree", result.reason


def test_a_small_cold_hidden_layer_is_not_taken_for_frozen():
    """Its 12 spins are nearly fixed by m̄, so replicas that are paired by m̄ would have q̄ = 1."""
    machine = Machine(w=4, sigma=0.2, temperature=0.3, kappa=0.05)
    right, state = verify(machine, workers=1), solve(machine)
    assert right.verdict != "disagree"
    assert right.observables["q_squared_1"].values[0] < 0.995
    frozen = replace(state, q=np.array([state.q[0], 1.0]))
    wrong = verify(machine, theory=frozen, sizes=(250, 1000), samples=64, sweeps=32, workers=1)
    assert wrong.verdict == "disagree" and not wrong.observables["q_squared_1"].agrees


def test_equal_modes_that_form_a_ring_of_states_agree():
    result = verify(Machine(w=(2, 2), sigma=0.5), samples=16, **SMALL)
    assert result.verdict == "agree", result.reason


def test_a_slightly_wrong_temperature_disagrees():
    machine = reference("ferromagnet, no noise")
    assert (
        verify(machine, theory=solve(machine.replace(temperature=1.1)), **SMALL).verdict
        == "disagree"
    )


def test_mirror_images_have_the_same_invariants_only_in_a_symmetric_machine():
    machine = reference("mirror images")
    state = solve(machine)
    image = replace(state, q=state.q[::-1], m=state.m_bar[::-1], m_bar=state.m[::-1])
    assert invariants.of_theory(machine, state) == invariants.of_theory(machine, image)
    lopsided = machine.replace(sigma=(0.3, 0.4))
    assert invariants.of_theory(lopsided, state) != invariants.of_theory(lopsided, image)


@pytest.mark.parametrize(
    ("machine", "options", "cause", "remedy"),
    [
        (reference("spin glass"), TINY, "Replica symmetry is broken", "--rsb full"),
        (Machine(w=1.1, sigma=0.5), TINY, "too near the P/F line", "sizes from 640 up"),
        (reference("strong mode"), TINY, "above 0.05", "--samples"),
        (
            Machine(w=1.8, sigma=0.5, law="binary"),
            SMALL | {"samples": 2},
            "few samples",
            "--samples",
        ),
        (
            Machine(law="binary", w=3, sigma=0.1, bias=1, temperature=0.2),
            SMALL
            | {"samples": 4, "theory": solve(Machine(w=0, bias=1, sigma=0.1, temperature=0.2))},
            "from ordered starts",
            "--tempering",
        ),
        (
            Machine(w=2.5, temperature=0.28),
            {"sizes": (400, 500), "samples": 2, "sweeps": 32},
            "too near the AT line",
            "further from the line",
        ),
    ],
    ids=["glass", "line", "errors", "samples", "starts", "AT"],
)
def test_what_cannot_be_decided_is_inconclusive(machine, options, cause, remedy):
    result = verify(machine, **options)
    assert result.verdict == "inconclusive"
    assert cause in result.reason and remedy in result.reason


def test_a_failure_of_the_solver_nearby_leaves_the_simulation_but_no_verdict(monkeypatch):
    def fail(machine, **_):
        raise ConvergenceError("no stable solution was found.")

    monkeypatch.setattr("phasediag.verification.surroundings.solve", fail)
    result = verify(Machine(w=0.3, sigma=0.2), **TINY)
    assert result.verdict == "inconclusive" and "could not be solved" in result.reason
    assert result.observables["energy"].extrapolated == pytest.approx(-(0.2**2) / 2, abs=0.02)


def test_the_folder_of_another_theory_is_refused_and_kept(tmp_path):
    machine = Machine(w=2, sigma=0.3)
    verify(machine, folder=tmp_path, **TINY)
    kept = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="another theory"):
        verify(machine, theory=solve(machine.replace(w=3)), folder=tmp_path, **TINY)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == kept


def test_a_deep_machines_figure_shows_the_observable_that_misses():
    result = verify(Machine(w=0.2, sigma=0.2, depth=4), **TINY)
    miss = {"q_squared_4": replace(result.observables["q_squared_4"], theory=1)}
    figure = replace(result, observables=result.observables | miss).figure()
    assert {"energy per spin", "$q^2$, layer 4"} < {ax.get_ylabel() for ax in figure.axes}
    assert "Of 20 observables" in figure.get_suptitle()


def test_a_noisy_response_counts_only_if_it_misses(tmp_path):
    machine = Machine(w=0.2, sigma=0.4)
    options, state = TINY | {"samples": 8, "folder": tmp_path}, solve(machine)
    right = verify(machine, **options)
    assert right.verdict == "agree" and right.observables["mode_susceptibility_1"].error > 0.1
    unknown = {"susceptibility": np.nan, "specific_heat": np.nan, "mode_susceptibility": [[np.nan]]}
    alone = verify(machine, theory=replace(state, **unknown), **options).observables
    assert len(alone) == 5
    assert all(x.tolerance == right.observables[name].tolerance for name, x in alone.items())
    wrong = verify(machine, theory=replace(state, mode_susceptibility=[[5.0]]), **options)
    assert wrong.verdict == "disagree" and "worst is mode_susceptibility_1" in wrong.reason


def test_runs_shorter_than_their_autocorrelation_are_inconclusive(monkeypatch):
    monkeypatch.setattr("phasediag.simulation.experiment.LONGEST", 1)
    result = verify(Machine(w=1.5, sigma=0.5), **SMALL | {"sweeps": 32, "samples": 4})
    assert result.verdict == "inconclusive"
    assert "autocorrelation times" in result.reason


def test_tempering_settles_what_gibbs_cannot():
    machine = Machine(law="binary", w=1, sigma=0.1, bias=0.7, temperature=0.1)
    options = {"sizes": (60, 120), "samples": 6, "sweeps": 64}
    assert "did not equilibrate" in verify(machine, **options).reason
    assert verify(machine, tempering=True, **options).verdict == "agree"


@pytest.mark.parametrize(
    ("machine", "line", "mix"),
    [
        (Machine(w=1.7, sigma=0.7), None, False),
        (Machine(w=0.95, sigma=0.5), "P/F", False),
        (Machine(w=0, sigma=0.95), "P/SG", False),
        (Machine(w=(2, 1.95), sigma=0.5), None, True),
        (Machine(w=(2, 1.4), sigma=0.5, law="laplace"), "F/CM", False),
        (reference("compositional"), None, False),
        (Machine(w=1e12, sigma=0, law="binary"), None, False),
        (reference("weaker mode wins by its rho").replace(rho=(0.4, 0.7)), "F/F", False),
        (reference("past a first-order line"), "P/F", False),
        (DIMERS.replace(temperature=1.6), "F/F", False),  # The mirror symmetry breaks at 1.571.
        (DIMERS.replace(temperature=1), None, False),
        (DIMERS.replace(temperature=0.41), "F/F", False),  # The weak bond jumps at 0.401.
        (DIMERS.replace(depth=5, rho=0.3, temperature=0.6), None, False),
    ],
)
def test_lines_within_reach_of_the_fluctuations_are_named(machine, line, mix):
    found = survey(solve(machine), 250)
    assert found.modes_mix == mix
    assert found.doubt is None if line is None else f"the {line} line" in found.doubt


@pytest.mark.parametrize(
    ("machine", "options", "cause"),
    [
        (Machine(temperature=0), {}, "T = 0"),
        (Machine(w=1.7e-21, sigma=0.7e-21, temperature=1e-21), {}, "units in which T is near 1"),
        (Machine(), {"sizes": (100, 100)}, "1 different size"),
        (Machine(), {"sizes": 100}, "1 different size"),
        (Machine(), {"sizes": (100, 200.5)}, "whole number"),
        (Machine(), {"sizes": (100, 10**6)}, r"about [\d,.]+ GiB"),
        (Machine(), {"samples": 1}, "samples"),
        (Machine(), {"samples": 10**5}, "limit"),
        (Machine(), {"rsb": "half"}, "from 0 to 8 steps, or full"),
        (Machine(), {"seed": -1}, "seed"),
        (Machine(), {"sweeps": 0}, "sweeps"),
        (Machine(), {"workers": 0}, "workers"),
        (Machine(kappa=0.001), {}, "would be empty"),
        (Machine(), {"theory": 0.3}, "does not fit"),
        ("rbm", {}, "Machine"),
    ],
)
def test_bad_requests_are_refused(machine, options, cause):
    with pytest.raises(InputError, match=cause):
        verify(machine, **options)
