import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from phasediag import ConvergenceError

SAMPLES = np.random.default_rng(0).normal(size=(300, 4)) * [3, 2, 0.5, 0.2] + 10


def test_gaussian_from_a_csv(cli):
    np.savetxt("data.csv", SAMPLES, delimiter=",")
    run = cli("learn", "gaussian", "data.csv", "--hidden", 3, "--json")
    summary = json.loads(run.out)
    c = np.linalg.eigvalsh(np.cov(SAMPLES.T, ddof=0))[::-1]
    assert summary["singular_values"] == pytest.approx([*np.sqrt(1 - 1 / c[:2]), 0], abs=1e-6)
    assert "mean was subtracted" in summary["preparation"]
    folder = Path(summary["folder"])
    assert json.loads((folder / "result.json").read_text()) == summary
    assert (folder / "figure.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("machine", "flags", "line"),
    [
        ("ising", [], "Cramér–Rao"),
        ("softmax", ["--epochs", 300], "seen at σ_v²"),
        ("dbm", ["--hidden", "8,6,4", "--epochs", 1, "--pretrain", 1], "dbm: 200 updates"),
    ],
)
def test_built_in_data(cli, machine, flags, line):
    run = cli("learn", machine, *flags, "-o", "run")
    assert (run.status, line in run.out, Path("run/figure.png").exists()) == (0, True, True)


def test_the_numbers_outlive_a_diagram_that_fails(cli, monkeypatch):
    def fail(*_, **__):
        raise ConvergenceError("no line was found.")

    monkeypatch.setattr("phasediag.learning.figures.diagram", fail)
    run = cli("learn", "rbm", "--hidden", 10, "--epochs", 1, "-o", "run", "--json")
    assert run.status == 1
    assert json.loads(Path("run/result.json").read_text()) == json.loads(run.out)


def test_gzipped_idx_is_binarised_at_mid_range(cli):
    images = np.random.default_rng(0).integers(0, 256, (400, 2, 2), dtype=np.uint8)
    header = b"\0\0\x08\x03" + np.array(images.shape, ">u4").tobytes()
    Path("images.gz").write_bytes(gzip.compress(header + images.tobytes()))
    run = cli("learn", "ising", "images.gz")
    assert f"values above 127.5 became +1 ({np.mean(images > 127):.1%} of them)" in run.out


@pytest.mark.parametrize("row", ["1,2", "1,2,3,4", "1,nan,3", "1,two,3"])
def test_a_bad_row_is_named(cli, row):
    Path("data.csv").write_text(f"1.5,0,3\n4,5,7\n{row}\n0,1,1\n")
    run = cli("learn", "gaussian", "data.csv")
    assert run.status == 2
    assert "row 3" in run.err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["hopfield"], "no machine 'hopfield'"),
        (["ising", "--hidden", 3], "ising takes no hidden"),
        (["gaussian", "--hidden", 0], "hidden = 0"),
        (["gaussian", "--sigma-v", "nan"], "sigma_v is nan"),
        (["softmax", "--sigma-v", 50], "where σ_v ends"),
        (["rbm", "--epochs", 0], "epochs = 0"),
        (["rbm", "--seed", -1], "seed = -1"),
        (["rbm", "--threshold", 4], "all samples are the same"),
        (["dbm", "--hidden", "100000,100000"], "GiB"),
        (["gaussian", "-o", "figure.png"], "Name a folder"),
        (["gaussian", "missing.npy"], "missing.npy"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, args, cause):
    run = cli("learn", *args)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert not list(Path().iterdir())


@pytest.mark.parametrize("args", [["rbm"], ["dbm", "--pretrain", 1]])
def test_locate_reads_the_checkpoints_with_no_flags(cli, args):
    run = cli("learn", *args, "--hidden", 30, "--epochs", 1, "-o", "run", "--json")
    learnt, files = json.loads(run.out), sorted(Path("run/checkpoints").iterdir())
    first, last = json.loads(cli("locate", files[-1], files[0], "--json").out)["checkpoints"]
    assert (first["step"], first["phase"], last["step"]) == (0, "P", learnt["updates"])
    assert last["bonds"][0]["singular_values"][0] == pytest.approx(learnt["singular_values"][0])
