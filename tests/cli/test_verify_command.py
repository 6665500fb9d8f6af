import json
from pathlib import Path

import pytest

from phasediag import solve

POINT = ("verify", "--law", "binary", "--w", 1.8, "--sigma", 0.5)
QUICK = ("--sizes", "50,100,200", "--samples", 6, "--sweeps", 64)


def test_json_files_and_a_resumed_run_tell_the_same(cli):
    first = cli(*POINT, *QUICK, "--json", "--seed", 3, "--folder", "run", "-o", "v.json")
    result = json.loads(first.out)
    assert (first.status, result["verdict"], result["seed"]) == (0, "agree", 3)
    assert (result["format"], result["machine"]["w"]) == ("phasediag.verification", [1.8])
    energy = result["observables"]["energy"]
    assert energy["sizes"] == [50, 100, 200] and len(energy["values"]) == 3
    assert energy["extrapolated"] == pytest.approx(energy["theory"], abs=4 * energy["error"])
    assert json.loads(Path("v.json").read_text()) == result
    assert cli(*POINT, *QUICK, "--json", "--seed", 3, "--folder", "run").out == first.out
    other = cli(*POINT, *QUICK, "--folder", "run")
    assert other.status == 2 and "differ in seed" in other.err


def test_a_wrong_solver_is_caught_with_status_1(cli, monkeypatch):
    monkeypatch.setattr(
        "phasediag.verification.verify.solve",
        lambda machine, rsb: solve(machine.replace(w=2.2)),
    )
    run = cli(*POINT, *QUICK, "-o", "v.svg")
    assert run.status == 1 and "\ndisagree: " in run.out
    assert "phasediag.verification" in Path("v.svg").read_text()


def test_the_triple_point_is_inconclusive_with_status_3(cli):
    run = cli("verify", "--sizes", "20,40", "--samples", 2)
    assert run.status == 3 and "\ninconclusive: " in run.out


def test_the_flag_for_broken_symmetry_reaches_the_theory_and_the_file(cli):
    tiny = ("--sizes", "16,32", "--samples", 2, "--sweeps", 32)
    run = cli("verify", "--w", 0, "-T", 0.5, *tiny, "--rsb", 2, "-o", "v.json")
    assert "Phase SG in theory (2-step RSB)" in run.out
    assert json.loads(Path("v.json").read_text())["rsb"] == 2


def test_a_sweep_prints_its_crossing_and_draws_itself(cli):
    run = cli(*POINT, "--sizes", "30,90", "--samples", 6, "--along", "T=0.8:2.8:4")
    assert run.status == 0
    assert "The P/F line is at temperature = 1.8000 in theory" in run.out
    assert Path("verify.png").read_bytes().startswith(b"\x89PNG")


def test_a_line_in_the_glass_is_called_approximate(cli):
    tiny = ("--sizes", "16,32", "--samples", 2, "--sweeps", 32)
    run = cli("verify", "--law", "binary", "-T", 0.7, "--along", "w=0.6:2:2", *tiny)
    assert "The SG/F line is at w = 1.0244 in theory, roughly: replica symmetry" in run.out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--sizes", "100,x"), "not a number"),
        (("--sizes", "100,1e6"), "GiB"),
        (("--along", "T=0.5:2"), "not understood"),
        (("--rsb", "half"), "or full"),
        (("-o", "v.txt"), "unknown type"),
        (("-o", "missing/v.png"), "cannot be written"),
    ],
)
def test_bad_flags_are_refused_before_any_work(cli, flags, cause):
    run = cli(*POINT, *flags, "--folder", "run")
    assert (run.status, run.out) == (2, "") and cause in run.err
    assert not Path("run").exists()
