"""The numbers behind the claims, against closed forms; and that a verdict can go against one."""

import json
from math import pi, sqrt
from pathlib import Path

import numpy as np
import pytest

from phasediag import InputError, Machine, boundary, solve
from phasediag.learning.learner import Result
from phasediag.learning.loop import train
from phasediag.learning.recipes import prepare
from phasediag.papers import learning_claims, theory_claims
from phasediag.papers.claim import CONDITIONAL, FAILS, HOLDS, SKIPPED, Claim
from phasediag.papers.gallery import keep_earlier, save_claims
from phasediag.papers.onsets import onset, rho_star, triple_onset

STAR = sqrt(2) - 1


def test_a_transition_prints_what_it_is_first():
    [line] = boundary(Machine(sigma=0.5), ("w", 0, 1.5))
    assert repr(line) == (
        f"Transition(kind='P/F', order=2, value={line.value!r}, replica_symmetric=True, "
        "approximate=False)"
    )


def test_onsets_of_the_rbm():
    assert onset(Machine(temperature=0)) == pytest.approx(sqrt(pi / 2), abs=1e-7)
    assert triple_onset(Machine()) == pytest.approx(1, abs=1e-7)


@pytest.mark.parametrize(
    "machine",
    [
        Machine(widths=(1, 0.3, 2, 0.7), sigma=(1, 0.6, 0.8), rho=0.5, temperature=0.3),
        Machine(depth=2, kappa=3, rho=-0.6, law="laplace", temperature=0),
        Machine(depth="inf", rho=0.3, law="binary", temperature=0.5),
        Machine(depth=4, rho=0.2, temperature=1.5),
    ],
)
def test_one_state_gives_the_onset_that_a_search_finds(machine):
    [line] = boundary(machine, ("w", 0, onset(machine) + 1e-3))
    assert line.kind in ("SG/F", "P/F")
    assert line.value == pytest.approx(onset(machine), abs=1e-7)


def test_the_solver_has_the_full_onset_too():
    """The glass's response to the mode has its pole there, and a search finds F beyond it."""
    machine = Machine(depth="inf", rho=0.5, temperature=0.7)
    found = onset(machine, "full")
    far, near, beyond = (
        solve(machine.replace(w=found + d), rsb="full") for d in (-2e-7, -1e-7, 1e-3)
    )
    assert (far.phase, near.phase, beyond.phase) == ("SG", "SG", "F")
    assert near.mode_susceptibility == pytest.approx(2 * far.mode_susceptibility, rel=0.01)


@pytest.mark.parametrize("temperature", [0, 0.5, 1])
def test_the_full_onsets_meet_their_closed_forms_well_within_the_tolerance(temperature):
    machines = ({}, {"depth": 2, "rho": -0.5}, {"depth": "inf", "rho": 0.2})
    found = [onset(Machine(temperature=temperature, **m), "full") for m in machines]
    exact = [1, 2**0.25 / sqrt(1.5), sqrt(2) / 1.2]
    assert found == pytest.approx(exact, abs=theory_claims.EQUAL["full"] / 10)


@pytest.mark.parametrize("name", ["RBM", "three layers", "four layers"])
def test_the_full_onsets_match_a_separate_solver(name):
    case = json.loads((Path(__file__).parents[1] / "rsb_reference.json").read_text())["onsets"][
        name
    ]
    found = onset(Machine(**case["machine"]), "full")
    assert found == pytest.approx(case["w"]["full"], abs=theory_claims.EQUAL["full"])


@pytest.mark.parametrize("keywords", [{"bias": 0.1}, {"bias_std": 0.1}, {"w": (1, 0.9)}])
def test_an_onset_that_may_be_a_jump_or_of_another_mode_is_refused(keywords):
    with pytest.raises(InputError, match="Use boundary"):
        onset(Machine(**keywords))


def test_the_paramagnet_gives_way_at_one():
    claim = theory_claims.paramagnet()
    assert claim.verdict == HOLDS
    assert [row["w"] for row in claim.evidence["onsets"]] == pytest.approx([1] * 18, abs=1e-7)


def test_heavy_tails_compose():
    claim = theory_claims.law_decides()
    assert claim.verdict == HOLDS
    assert [row["phase"] for row in claim.evidence["laws"]] == ["F", "F", "F", "CM", "CM"]


def test_the_onset_falls_as_the_root_of_one_plus_rho():
    claim = theory_claims.f_grows_with_rho()
    assert claim.verdict == HOLDS
    assert claim.evidence["onset"][-1] == pytest.approx(1.5 / np.sqrt(1 + claim.evidence["rho"]))
    assert claim.evidence["spread"] < 1e-7


def test_narrowing_depends_on_what_is_fixed():
    claim = theory_claims.narrow_middle()
    cold = [
        [row[0] for row in t.values()] for t in claim.evidence["onset_by_what_is_fixed"].values()
    ]
    assert claim.verdict == CONDITIONAL
    assert cold[0] == pytest.approx([1.217] * 3, abs=5e-4)
    # The outer layers have equal χ = √(2/πΔ), so w² χ₀ χ₁ (1 + ρ) = 1 with these Δ₀ Δ₁.
    products = np.array([1 * 2, 0.5 * 2, 1 * 1.5])
    assert cold[1] == pytest.approx(np.sqrt(pi / 2 * np.sqrt(products) / 1.5), abs=1e-7)


def test_rho_star():
    claim = theory_claims.depth_and_rho_star()
    cold, triple, warm = (list(x.values()) for x in list(claim.evidence.values())[:3])
    assert (claim.number, claim.verdict) == (5, CONDITIONAL)
    assert cold == pytest.approx([STAR] * 5, abs=1e-6)
    assert triple == pytest.approx([STAR, 0.410021, 0.409385, 0.411012, STAR], abs=1e-6)
    assert warm == pytest.approx([0.450, 0.470, 0.447, 0.186, 0], abs=6e-4)


def test_the_ends_of_a_long_machine_order_first():
    claim = theory_claims.convergence_in_depth()
    uncorrelated, *others = claim.evidence["cases"]
    assert (claim.number, claim.verdict) == (6, HOLDS)
    assert uncorrelated["onset"][-1] == pytest.approx(1.49045, abs=1e-5)
    assert uncorrelated["bulk"] == pytest.approx(sqrt(pi), abs=1e-7)
    assert all(case["onset"][-1] == pytest.approx(case["bulk"], rel=5e-3) for case in others)


def test_close_modes_compose_only_with_heavy_tails():
    claim = theory_claims.close_modes()
    ratios = claim.evidence["least_w2_over_w1"]
    assert claim.verdict == CONDITIONAL
    assert [law for law in ratios if ratios[law]] == ["laplace", "sparse:0.1"]


def test_rho_and_narrowing_in_the_full_solution():
    by_rho, narrow = theory_claims.f_grows_with_rho("full"), theory_claims.narrow_middle("full")
    assert (by_rho.verdict, narrow.verdict) == (HOLDS, CONDITIONAL)
    vertical = 2**0.25 / np.sqrt(1 + by_rho.evidence["rho"])
    assert by_rho.evidence["onset"][:2] == pytest.approx(np.array([vertical] * 2), abs=1e-6)
    same_sigma, same_noise = narrow.evidence["onset_by_what_is_fixed"].values()
    # With equal outer layers, marginality gives χ₀ χ₁ = 1/(√2 σ²), and σ² is 1 or 1/√2.
    assert same_sigma["middle halved"][:3] == pytest.approx([2**0.25 / sqrt(1.5)] * 3, abs=1e-6)
    assert same_noise["middle halved"][:3] == pytest.approx([1 / sqrt(1.5)] * 3, abs=1e-6)
    assert "True with w and the noise per weight fixed. False with w and σ" in narrow.finding


def test_rho_star_in_the_full_solution():
    claim = theory_claims.depth_and_rho_star("full")
    cold, _, warm = list(claim.evidence.values())[:3]
    assert claim.verdict == CONDITIONAL
    exact = [cold["2"], cold["inf"], warm["0.25"], warm["0.5"], warm["1"]]
    assert exact == pytest.approx([STAR] * 5, abs=1e-6)
    assert warm["1.2"] == pytest.approx(sqrt(2) / 1.2 - 1, abs=1e-6)
    true, false = claim.finding.split("False")
    assert "a common 0 < T ≤ σ" in true and "at T = 0 for L = 3, 4 and 8" in false


def test_steps_of_breaking_confirm_that_four_layers_miss_rho_star():
    """The error of k steps falls as 1/(k + ½)², so two values of k extrapolate."""
    three, four = (rho_star(3, 0, k) for k in (3, 4))
    limit = four + (four - three) / ((4.5 / 3.5) ** 2 - 1)
    assert rho_star(3, 0, "full") == pytest.approx(limit, abs=theory_claims.EQUAL["full"])
    assert STAR - limit > 10 * theory_claims.EQUAL["full"]


@pytest.fixture
def fewer_doublings(monkeypatch):
    """The deepest machine costs the most in the full solution, so it is left to the gallery."""
    monkeypatch.setattr(theory_claims, "DOUBLINGS", (4, 8, 16))


def test_convergence_in_the_full_solution(fewer_doublings):
    claim = theory_claims.convergence_in_depth("full")
    uncorrelated, correlated, _ = claim.evidence["cases"]
    assert claim.verdict == HOLDS
    bulk = [uncorrelated["bulk"], correlated["bulk"]]
    assert bulk == pytest.approx([sqrt(2), sqrt(2) / 1.8], abs=1e-6)
    assert 2**0.25 < uncorrelated["onset"][-1] < 0.9 * sqrt(2)
    # Towards the bulk, a uniform chain's excess falls as 1/L², a little slower while it is short.
    excess = np.array(correlated["onset"]) - correlated["bulk"]
    assert 2.5 < excess[-2] / excess[-1] < 4


def test_the_claims_that_are_judged_once_rest_on_exact_states():
    for judge, w in (
        (theory_claims.law_decides, (2, 1.9)),
        (theory_claims.close_modes, (1, 0.999)),
    ):
        keywords = judge().evidence["machine"] | {"w": w}
        states = [solve(Machine(**keywords | {"law": law})) for law in theory_claims.LAWS]
        assert all(state.replica_symmetric for state in states)


def test_second_judgements_are_filed_apart(tmp_path, fewer_doublings):
    claims = list(theory_claims.judged())
    assert [claim.number for claim in claims] == [1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7]
    save_claims(claims, tmp_path)
    record = json.loads((tmp_path / "claims.json").read_text())
    symmetric, full = record["claims"], record["claims_in_full_rsb"]
    assert [row["number"] for row in symmetric] == [1, 2, 3, 4, 5, 6, 7]
    assert [row["number"] for row in full] == [3, 4, 5, 6]
    assert all(row["finding"].startswith("Full RSB.") for row in full)
    cold = [row["evidence"]["onset"][0][0] for row in (symmetric[2], full[0])]
    assert cold == pytest.approx([sqrt(pi / sqrt(2)), 2**0.25], abs=1e-6)


def test_the_claims_of_the_first_release_are_still_read(tmp_path):
    row = {"number": 11, "claim": "A band", "verdict": HOLDS, "finding": "Seen."}
    row |= {"evidence": {"modes": 120}, "from_earlier_run": False}
    stamp = {"format": "phasediag.claims", "format_version": 1, "phasediag_version": "0.1.0"}
    (tmp_path / "claims.json").write_text(json.dumps(stamp | {"seed": 0, "claims": [row]}))
    save_claims(keep_earlier([Claim(11, "A band", SKIPPED, "", {})], tmp_path), tmp_path)
    saved = json.loads((tmp_path / "claims.json").read_text())["claims"]
    assert saved == [row | {"from_earlier_run": True}]


@pytest.mark.parametrize("rsb", [0, "full"])
@pytest.mark.parametrize("judge", ["f_grows_with_rho", "narrow_middle", "depth_and_rho_star"])
def test_a_wrong_onset_changes_the_verdict(monkeypatch, judge, rsb):
    monkeypatch.setattr(theory_claims, "onset", lambda machine, _: 1.01 + machine.mode_rho[0])
    assert getattr(theory_claims, judge)(rsb).verdict == FAILS


def test_a_wrong_line_changes_the_verdict_on_the_paramagnet(monkeypatch):
    monkeypatch.setattr(theory_claims, "crossing", lambda *_: 1.01)
    assert theory_claims.paramagnet().verdict == FAILS


@pytest.mark.filterwarnings("ignore:the weights were still changing")
@pytest.mark.parametrize(("options", "verdict"), [({}, HOLDS), ({"epochs": 1500}, FAILS)])
def test_the_gaussian_claim_needs_a_trained_machine(options, verdict):
    result = train(prepare("gaussian", **options)[0])
    assert learning_claims.principal_axes(result).verdict == verdict


def test_hasty_annealing_misses_the_thresholds():
    assert learning_claims.splitting(train(prepare("softmax", epochs=300)[0])).verdict == FAILS


@pytest.mark.parametrize(
    ("ends", "cosine", "verdict"),
    [
        (["CM", "CM"], 1, HOLDS),
        (["CM", "F"], 1, CONDITIONAL),
        (["F", "F"], 1, FAILS),
        (["CM", "CM"], 0.5, FAILS),
        (["CM", "CM"], np.nan, FAILS),
    ],
)
def test_the_rbm_claim_needs_principal_modes_and_paths_that_end_in_cm(ends, cosine, verdict):
    summary = {"alignment_at_onset": np.array([1, cosine]), "alignment": [], "misfits": []}
    results = {
        kind: Result(summary | {"path": [{"phase": "P"}, {"phase": end}]}, {})
        for kind, end in zip("ab", ends, strict=True)
    }
    assert learning_claims.towards_composition(results).verdict == verdict
