"""The numbers behind the claims, against closed forms; and that a verdict can go against one."""

from math import pi, sqrt

import numpy as np
import pytest

from phasediag import Machine
from phasediag.learning.learner import Result
from phasediag.learning.loop import train
from phasediag.learning.recipes import prepare
from phasediag.papers import learning_claims, theory_claims
from phasediag.papers.claim import CONDITIONAL, FAILS, HOLDS
from phasediag.papers.onsets import onset, triple_onset


def test_onsets_of_the_rbm():
    assert onset(Machine(temperature=0)) == pytest.approx(sqrt(pi / 2), abs=1e-7)
    assert triple_onset(Machine()) == pytest.approx(1, abs=1e-7)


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
    star = sqrt(2) - 1
    assert (claim.number, claim.verdict) == (5, CONDITIONAL)
    assert cold == pytest.approx([star] * 5, abs=1e-6)
    assert triple == pytest.approx([star, 0.410021, 0.409385, 0.411012, star], abs=1e-6)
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


@pytest.mark.parametrize("judge", ["paramagnet", "f_grows_with_rho", "narrow_middle"])
def test_a_wrong_onset_changes_the_verdict(monkeypatch, judge):
    monkeypatch.setattr(theory_claims, "onset", lambda machine: 1.01 + machine.mode_rho[0])
    assert getattr(theory_claims, judge)().verdict == FAILS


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
