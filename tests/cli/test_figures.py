import json
from pathlib import Path

import pandas as pd
import pytest

from phasediag.papers import theory_claims
from phasediag.papers.claim import FAILS, HOLDS, SKIPPED, Claim
from phasediag.trained.locate import training_path
from tests.release import interface


def test_list(cli):
    run = cli("figures", "--list")
    assert run.out.startswith("rbm ")
    assert run.out.count("needs --mnist") == 3
    assert not list(Path().iterdir())


def thinned_path(checkpoints):
    """Only a path's ends are judged here, so few of the checkpoints between them are located."""
    *earlier, last = checkpoints
    return training_path([*earlier[::9], last])


def test_figures_by_name_and_the_claims(cli, monkeypatch):
    """What takes many solves is left to the tests of claims: 5 and 6, and 4 in full RSB."""
    judges = list(theory_claims.CLAIMS)
    assert judges[4:6] == [theory_claims.depth_and_rho_star, theory_claims.convergence_in_depth]
    del judges[4:6]
    monkeypatch.setattr(theory_claims, "CLAIMS", judges)
    monkeypatch.setattr(theory_claims, "ON_THE_GLASS_LINE", [theory_claims.f_grows_with_rho])
    monkeypatch.setattr("phasediag.papers.gallery.training_path", thinned_path)
    run = cli("figures", "RBM", "learn-rbm", "learn-softmax", "-o", "new/out")
    assert run.status == 0
    written = {path.name for path in Path("new/out").iterdir()}
    assert written >= {"rbm.png", "rbm.pdf", "rbm.csv", "claims.json"}
    assert len(written) == 10
    assert interface.missing("figures", interface.file_facts(Path("new/out"))) == []
    assert json.loads(pd.read_csv("new/out/rbm.csv").about[0])["parameters"]["rbm"]["sigma"] == 1
    assert list(pd.read_csv("new/out/learn-rbm.csv").phase.iloc[[0, -1]]) == ["P", "CM"]

    record = json.loads(Path("new/out/claims.json").read_text())
    claims, [in_full] = record["claims"], record["claims_in_full_rsb"]
    assert (in_full["number"], in_full["verdict"]) == (3, "holds")
    verdicts = {claim["number"]: claim["verdict"] for claim in claims}
    assert verdicts == (
        dict.fromkeys([1, 2, 3, 8, 9], "holds")
        | dict.fromkeys([4, 7, 10], "holds under a condition")
        | dict.fromkeys([11, 12], "skipped")
    )
    ends = {name: own["path"][-1]["phase"] for name, own in claims[-3]["evidence"].items()}
    assert ends == {"sparse": "CM", "dense": "F"}
    assert " 4  holds under a condition  Narrowing" in run.out


def test_without_mnist_its_figures_are_skipped(cli, monkeypatch):
    monkeypatch.setattr("phasediag.cli.commands.figures.chosen", lambda *_: ["mnist-overlaps"])
    monkeypatch.setattr("phasediag.papers.gallery.Gallery.claims", lambda _: [])
    assert "mnist-overlaps     skipped" in cli("figures").out
    assert [path.name for path in Path("figures").iterdir()] == ["claims.json"]


def test_a_run_without_mnist_keeps_the_evidence_from_it(cli, monkeypatch):
    def run(verdict, evidence):
        claims = [Claim(11, "A band", verdict, "Seen.", evidence)]
        monkeypatch.setattr("phasediag.papers.gallery.Gallery.claims", lambda _: claims)
        told = "earlier run" in cli("figures").out
        [saved] = json.loads(Path("figures/claims.json").read_text())["claims"]
        assert saved["from_earlier_run"] == told
        return saved["verdict"], saved["evidence"], told

    monkeypatch.setattr("phasediag.cli.commands.figures.chosen", lambda *_: [])
    assert run(SKIPPED, {}) == run(SKIPPED, {}) == (SKIPPED, {}, False)
    assert run(HOLDS, {"modes": 120}) == (HOLDS, {"modes": 120}, False)
    assert run(SKIPPED, {}) == run(SKIPPED, {}) == (HOLDS, {"modes": 120}, True)
    assert run(FAILS, {"modes": 40}) == (FAILS, {"modes": 40}, False)
    Path("figures/claims.json").write_text("[1, 2")
    assert run(SKIPPED, {}) == (SKIPPED, {}, False)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["rmb"], "no figure 'rmb'"),
        (["mnist-samples"], "Give --mnist"),
        (["--mnist", "missing.gz"], "missing.gz"),
        (["-o", "rbm.png"], "Name a folder"),
    ],
)
def test_bad_input(cli, args, cause):
    run = cli("figures", *args)
    assert (run.status, run.out, list(Path().iterdir())) == (2, "", [])
    assert cause in run.err
