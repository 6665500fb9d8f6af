"""The files that release 0.1.0 wrote open whole, and its run folders resume.

`0.1/make.sh` has the commands that wrote them.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely
import xarray as xr

import phasediag
from phasediag import Diagram, InputError, Machine, Network
from tests.release.files import (
    SINGLE_PRECISION,
    arrays_of,
    assert_holds,
    assert_same_table,
    contents,
    read_arrays,
    read_json,
    restamp,
)
from tests.release.interface import FILES

VERIFY = ("verify", "--w", 0.2, "--sigma", 0.4, "--sizes", "40,80", "--samples", 3, "--json")
RESUME_VERIFY = (*VERIFY, "--folder", "verify-run")
LEARN = ("learn", "rbm", "samples.csv", "--hidden", 4, "--json")
RESUME_LEARN = (*LEARN, "-o", "learn-run", "--epochs")


@pytest.fixture(autouse=True)
def in_a_copy_of_the_files(tmp_path, monkeypatch):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_the_diagram_opens_whole_and_is_saved_as_it_was():
    stored, diagram = read_json("diagram.json"), Diagram.load("diagram.json")
    stamp = ("format", "seed")
    assert_holds(diagram, {key: value for key, value in stored.items() if key not in stamp})
    assert (diagram.phase_at(0.2, 0.5), diagram.phase_at(0.6, 1.1)) == ("F", "P")
    for name in ("again.json", "again.csv"):
        diagram.save(name)
    assert_holds(read_json("again.json"), stored)
    assert_same_table("again.csv", "diagram.csv", 0)


def test_the_diagram_is_traced_as_it_was():
    """A line's vertices are the tracer's choice, so the lines are compared as curves."""
    stored = Diagram.load("diagram.json")
    axes = {"x": ("bias", 0, 0.7), "y": ("T", 0.1, 1.2)}
    traced = phasediag.diagram(stored.machine, spinodals=True, **axes)

    def curves(diagram):
        pieces = {}
        for line in diagram.lines:
            pieces.setdefault((line.kind, line.order), []).append(np.column_stack([line.x, line.y]))
        return {key: shapely.MultiLineString(lines) for key, lines in pieces.items()}

    old, new = curves(stored), curves(traced)
    assert old.keys() == new.keys()
    assert max(old[key].hausdorff_distance(new[key]) for key in old) < 1e-3
    assert_holds(traced.points, read_json("diagram.json")["points"], 1e-3)


def test_the_scan_opens_whole_and_is_solved_as_it_was(cli):
    cli("scan", "w=0:3:4", "T=0:2:3", "--depth", 2, "--rho", 0.5, "-o", "new.nc", "-o", "new.csv")
    found, stored = xr.load_dataset("new.nc"), xr.load_dataset("scan.nc")
    assert stored.converged.all() and stored.phase.shape == (4, 3)
    for name, variable in stored.variables.items():
        assert found[name].dims == variable.dims
        assert_holds(found[name].values.tolist(), variable.values.tolist(), 1e-8, name)
    assert_holds(json.loads(found.attrs.pop("machine")), json.loads(stored.attrs.pop("machine")))
    assert_holds(found.attrs, stored.attrs)
    assert_same_table("new.csv", "scan.csv", 1e-8)


@pytest.mark.parametrize(
    "path", ["network.npz", *(f"learn-run/checkpoints/step-{n:07d}.npz" for n in (0, 4))]
)
def test_a_network_opens_whole(path):
    stored, network = read_arrays(path), Network.load(path)
    header = json.loads(str(stored.pop("header")))
    assert_holds(
        network, {key: header[key] for key in ("widths", "temperature", "machine", "seed")}
    )
    np.testing.assert_equal(arrays_of(network), stored)


def test_a_seed_draws_the_network_that_it_drew():
    drawn = phasediag.draw(Machine(depth=2, w=2, rho=0.5, bias=0.1), 24, seed=1)
    stored = {name: x.tolist() for name, x in arrays_of(Network.load("network.npz")).items()}
    assert_holds(arrays_of(drawn), stored, 1e-12)


def test_the_checkpoints_are_located_as_they_were():
    stored = read_json("learn-run/result.json")
    location = phasediag.locate(list(Path("learn-run/checkpoints").iterdir()), starts=0)
    for found, point in zip(location.checkpoints, stored["path"], strict=True):
        assert (found.step, found.phase) == (point["step"], point["phase"])
        assert found.bonds[0].sigma == pytest.approx(point["sigma"], rel=1e-10)
    assert_holds(location.checkpoints[-1].ensemble, stored["ensemble"], 1e-10)


def test_the_verification_is_simulated_as_it_was(cli):
    """Rounding may flip a spin on another computer, so the means agree within their errors."""
    found, stored = json.loads(cli(*VERIFY).out), read_json("verify.json")
    assert found["verdict"] == stored["verdict"]
    for name, old in stored["observables"].items():
        new = found["observables"][name]
        assert new["theory"] == pytest.approx(old["theory"], abs=1e-10)
        assert new["values"] == pytest.approx(old["values"], abs=5 * max(old["errors"]))


@pytest.mark.parametrize("writer", ["0.1.0", phasediag.__version__, "99.0"])
def test_the_verification_resumes_whichever_program_wrote_it(cli, writer):
    """Its samples hold a wrong q², so they are simulated again, and only once."""
    restamp("verify-run", phasediag_version=writer)
    first = cli(*RESUME_VERIFY)
    assert "6 sample(s)" in first.err and "overestimated q²" in first.err
    assert first.out == cli(*VERIFY).out
    before = contents("verify-run")
    again = cli(*RESUME_VERIFY)
    assert again.out == first.out and "q²" not in again.err
    assert contents("verify-run") == before


def test_stored_samples_are_used_and_only_a_missing_one_is_simulated(cli):
    stored = json.loads(cli(*RESUME_VERIFY).out)["observables"]["energy"]["values"]
    marked, lost = Path("verify-run/sample-0-40-0.json"), Path("verify-run/sample-0-80-2.json")
    sample = read_json(marked)
    marked.write_text(json.dumps(sample | {"energy": [x + 3 for x in sample["energy"]]}))
    lost.unlink()
    before = contents("verify-run")
    found = json.loads(cli(*RESUME_VERIFY).out)["observables"]["energy"]["values"]
    assert found[0] == pytest.approx(stored[0] + 1)  # The mark, shared among three samples.
    after = contents("verify-run")
    assert after.pop(lost) and after == before


def test_the_training_is_done_as_it_was_in_the_folder_of_the_same_name(cli):
    found = json.loads(cli(*LEARN, "--epochs", 2).out)
    stored = read_json("learn-run/result.json") | {"folder": "learn-rbm-903513"}
    assert_holds(found, stored, SINGLE_PRECISION)


@pytest.mark.parametrize("writer", ["0.1.0", "99.0"])
def test_the_training_resumes_whichever_program_wrote_it(cli, writer):
    restamp("learn-run", phasediag_version=writer)
    Path("learn-run/result.json").unlink()
    before = contents("learn-run")
    found = json.loads(cli(*RESUME_LEARN, 2).out)
    assert_holds(found, read_json(FILES / "learn-run/result.json"), 1e-10)
    assert before.items() <= contents("learn-run").items()


def test_a_longer_training_goes_on_from_the_stored_state(cli):
    """The stored weights are marked, so a run that began afresh would end elsewhere."""
    state = read_arrays("learn-run/state.npz")
    state["state/rbm/weights_0"][0, 0] = 0.5
    np.savez("learn-run/state.npz", **state)
    before = contents("learn-run/checkpoints")
    assert json.loads(cli(*RESUME_LEARN, 3).out)["updates"] == 6
    assert before.items() < contents("learn-run/checkpoints").items()
    last = Network.load("learn-run/checkpoints/step-0000006.npz")
    assert last.weights[0][0, 0] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("folder", "command"), [("verify-run", RESUME_VERIFY), ("learn-run", (*RESUME_LEARN, 2))]
)
def test_a_folder_of_a_newer_format_is_refused_and_left_alone(cli, folder, command):
    restamp(folder, format_version=99)
    before = contents(folder)
    run = cli(*command)
    assert run.status == 2
    assert "format version 99" in run.err and "Upgrade phasediag" in run.err
    assert contents(folder) == before


def test_a_sample_of_a_newer_format_is_not_overwritten(cli):
    path = Path("verify-run/sample-0-40-0.json")
    path.write_text(json.dumps(read_json(path) | {"format_version": 99}))
    assert "Upgrade phasediag" in cli(*RESUME_VERIFY).err


def test_a_diagram_of_a_newer_format_is_refused():
    restamp(".", format_version=99)
    with pytest.raises(InputError, match="Upgrade phasediag"):
        Diagram.load("diagram.json")


def test_a_sample_from_before_other_units_is_used_as_it_is(cli):
    """It names its machine with fewer keywords, and holds fewer measurements."""
    first = cli(*RESUME_VERIFY).out
    machine = read_json(FILES / "verify-run/run.json")["machines"][0]
    path = Path("verify-run/sample-0-40-0.json")
    sample = read_json(path) | {"machine": machine}
    for name in ("self_overlap", "m_sum", "diverged"):
        del sample[name]
    path.write_text(json.dumps(sample))
    before = contents("verify-run")
    assert cli(*RESUME_VERIFY).out == first and contents("verify-run") == before


def test_the_verification_is_not_resumed_with_other_units(cli):
    run = cli(*RESUME_VERIFY, "--units", "bernoulli")
    assert run.status == 2 and "differ in machines" in run.err
