import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from phasediag import Machine, draw


def test_a_table_needs_its_units_and_shows_what_was_assumed(cli):
    np.savetxt("w.csv", 4 * draw(Machine(w=2, sigma=0.5), 60).weights[0], delimiter=";")
    refused = cli("locate", "w.csv")
    assert (refused.status, refused.out) == (2, "")
    assert "--units" in refused.err

    run = cli("locate", "w.csv", "--units", "01", "--check")
    assert run.status == 0
    for words in ("the lower layer (assumed)", "T = 1 (assumed)", "fits this machine badly"):
        assert words in run.out
    assert "sampler" in run.out
    assert Path("locate.png").read_bytes().startswith(b"\x89PNG")


def test_json_of_saved_checkpoints(cli):
    for step, w in {2: 0.6, 10: 2}.items():
        draw(Machine(w=w, sigma=0.3, law="binary"), 100).save(f"run_{step}.npz")
    run = cli("locate", "run_10.npz", "run_2.npz", "--json", "--seed", 5, "-o", "out.json")
    record = json.loads(run.out)
    assert record == json.loads(Path("out.json").read_text())
    assert (record["format"], record["seed"]) == ("phasediag.location", 5)
    early, late = record["checkpoints"]
    assert [(c["step"], c["phase"]) for c in (early, late)] == [(2, "P"), (10, "F")]
    [bond], [state] = late["bonds"], late["states"]
    assert (bond["sigma"], *bond["w"]) == pytest.approx((0.3, 2), rel=0.05)
    assert bond["clean_bulk"] is True
    assert state["q"] == pytest.approx([0.91, 0.91], abs=0.02)
    assert not Path("locate.png").exists()


def test_the_output_is_checked_before_the_input_is_read(cli):
    run = cli("locate", "missing.npy", "-o", "nowhere/figure.png")
    assert run.status == 2
    assert "cannot be written" in run.err


def test_the_history_the_states_and_the_ensemble_are_handed_on(cli):
    for name, w in {"early": 0.6, "late": 2}.items():
        draw(Machine(w=w, sigma=0.3, law="binary"), 60).save(f"{name}.npz")
    outputs = ("-o", "history.csv", "-o", "states.npz", "-o", "located.json")
    run = cli("locate", "early.npz", "late.npz", "--shape", "6x10", "--verbose", *outputs)
    assert run.status == 0 and "kurtosis below" in run.out
    table = pd.read_csv("history.csv")
    assert table.checkpoint.tolist() == ["early.npz", "late.npz"]
    assert table.relaxation_time.isna().all()
    with np.load("states.npz") as file:
        assert file["magnetisations_0"].shape == (2, 60)
    solved = json.loads(cli("solve", "--machine", "located.json", "--json").out)
    assert solved["phase"] == table.phase[1] == "F"
    assert solved["machine"]["w"] == pytest.approx(table.w1[1])
    record = json.loads(Path("located.json").read_text())
    record["checkpoints"][-1]["misfits"] = ["It has biases."]
    Path("unfit.json").write_text(json.dumps(record))
    assert "only a guide" in cli("solve", "--machine", "unfit.json").err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("-o", "w.csv"), "also an input"),
        (("-o", "states.npz", "--starts", 0), "--starts above 0"),
        (("--plot", "histry"), "Choose among history"),
        (("--shape", "28"), "rows and columns"),
    ],
)
def test_bad_flags_are_refused_before_the_input_is_read(cli, flags, cause):
    run = cli("locate", "w.csv", *flags)
    assert run.status == 2 and cause in run.err
