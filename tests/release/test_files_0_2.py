"""The files that release 0.2.0 wrote open whole and are reproduced, and its run folders resume.

`0.2/make.sh` has the commands that wrote them. Numbers are held to the accuracy that the manual
states. How the solver reached them is not held at all.
"""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

import phasediag
from phasediag import AccuracyWarning, Diagram, InputError, Machine, Network
from tests.release.files import (
    arrays_of,
    assert_holds,
    assert_same_table,
    contents,
    read_arrays,
    read_json,
    restamp,
)
from tests.release.interface import HERE

SCAN = "scan w=0.5:2:3 T=0.3:1.2:3 --units bernoulli,relu --rsb 1 --folder scan-run"
VERIFY = "verify --units spin,gaussian --w 0.2 --sigma 0.4 --sizes 40,80 --samples 3 --json"
RESUME_VERIFY = f"{VERIFY} --folder verify-run"
SCANNED, T = Machine(units=("bernoulli", "relu")), np.linspace(0.3, 1.2, 3)

SOLVERS_OWN = ("residual", "error", "quadrature")
RESPONSES = ("susceptibility", "mode_susceptibility", "specific_heat")
SYMMETRIC, RESPONSE, FULL, FULL_F = 1e-8, 1e-6, 2e-4, 2e-7
CURVE = 1e-3
"""For a line, as a fraction of the window, and for q(x)."""


@pytest.fixture(autouse=True)
def in_a_copy_of_the_files(tmp_path, monkeypatch):
    shutil.copytree(HERE / "0.2", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def assert_same_state(found, stored, tolerance):
    """The fields of a state, or the variables or columns of a scan."""
    assert found.keys() >= stored.keys()
    for name in stored.keys() - {*SOLVERS_OWN, "phasediag_version"}:
        own = max(tolerance, RESPONSE) if name.startswith(RESPONSES) else tolerance
        assert_holds(found[name], stored[name], own, name)


def read_table(path):
    """The columns of a CSV file, and its record."""
    table = pd.read_csv(path)
    about = json.loads(table.pop("about")[0])
    return table.to_dict("list"), about


@pytest.mark.parametrize("name", ["hopfield.json", "broken.json", "family.json"])
def test_a_diagram_opens_whole_and_is_saved_as_it_was(name):
    stored, diagram = read_json(name), Diagram.load(name)
    diagram.save("again.json")
    assert_holds(read_json("again.json"), stored)
    if family := stored.pop("family", None):
        stored |= {"machine": family["example"], "varied": family["varied"]}
    assert_holds(diagram, {key: x for key, x in stored.items() if key not in ("format", "seed")})


def test_the_lines_are_written_as_they_were():
    for name in ("again.csv", "again.dat"):
        Diagram.load("hopfield.json").save(name)
    assert_same_table("again.csv", "hopfield.csv", 0)
    new, old = (Path(f"{x}.dat").read_text("utf-8").splitlines() for x in ("again", "hopfield"))
    assert_holds(json.loads(new[0][1:]), json.loads(old[0][1:]))
    assert new[1:] == old[1:]


def shapes(diagram):
    """The lines, points and regions of each kind, in a window of side 1.

    The rim is cut off, since a line that runs along an edge may end anywhere on it. A spinodal is
    cut at a vertex near its AT line, and the vertices are the tracer's choice, so it counts whole.
    """
    axes, pieces = (diagram.x_axis, diagram.y_axis), {}
    low, high = np.array([(axis.low, axis.high) for axis in axes]).T

    def add(key, shape, item):
        scaled = (np.column_stack([item.x, item.y]) - low) / (high - low)
        pieces.setdefault(key, []).append(shapely.make_valid(shape(scaled)))

    for x in diagram.lines:
        marks = () if x.kind == "spinodal" else (x.replica_symmetric, x.approximate)
        add((x.kind, x.order, *marks), shapely.LineString, x)
    for x in diagram.points:
        add((x.kind,), shapely.MultiPoint, x)
    for x in diagram.regions:
        add((x.phase, x.retrieved, x.replica_symmetric, x.approximate), shapely.Polygon, x)
    inside = shapely.box(CURVE, CURVE, 1 - CURVE, 1 - CURVE)
    cut = {key: shapely.union_all(own) & inside for key, own in pieces.items()}
    return {key: shape for key, shape in cut.items() if not shape.is_empty}


def assert_same_diagram(path, stored_path):
    found, stored = read_json(path), read_json(stored_path)
    assert_holds(
        found, {k: stored[k] for k in stored.keys() - {"lines", "points", "regions"}}, 1e-12
    )
    new, old = shapes(Diagram.load(path)), shapes(Diagram.load(stored_path))
    assert new.keys() == old.keys()
    for key, shape in old.items():
        assert shape.hausdorff_distance(new[key]) < CURVE, key


@pytest.mark.parametrize(
    ("name", "flags"),
    [("hopfield.json", "--machine hopfield"), ("broken.json", "--rsb 1 --x w=0.5:2 --y T=0.3:1.5")],
)
def test_a_diagram_is_traced_as_it_was(cli, name, flags):
    assert cli("diagram", *flags.split(), "-o", "new.json").status == 0
    assert_same_diagram("new.json", name)


def test_the_family_is_traced_as_it_was():
    def family(snr, load):
        return Machine(law="binary", w=snr, sigma=snr**0.5, kappa=load)

    phasediag.diagram(family, x=("snr", 0.1, 3), y=("load", 0.1, 4)).save("new.json")
    assert_same_diagram("new.json", "family.json")


@pytest.mark.parametrize(
    "flags", ["--law loadings.txt --w 2 --sigma 0.5 --bias 0.3 -T 0.5", "--machine own-law.json"]
)
def test_the_given_law_is_solved_as_it_was(cli, flags):
    """Its values are packed by zlib, whose bytes may vary, so the machines are built to compare."""
    found, stored = (
        json.loads(cli("solve", *flags.split(), "--json").out),
        read_json("own-law.json"),
    )
    assert Machine.from_dict(found.pop("machine")) == Machine.from_dict(stored.pop("machine"))
    assert_same_state(found, stored, SYMMETRIC)


def test_the_full_solution_is_as_it_was(cli):
    """The corners of q(x) are the solver's choice, so it is compared as a curve."""
    cli("solve", "--w", 1.15, "-T", 0.3, "--rsb", "full", "-o", "new.csv")
    (new, found), (old, stored) = read_table("new.csv"), read_table("state.csv")
    assert_same_state(found, stored, FULL)
    assert found["free_energy"] == pytest.approx(stored["free_energy"], abs=FULL_F)
    assert new["y"] == pytest.approx(np.divide(new["x"], 0.3))
    for layer in ("q_0", "q_1"):
        curves = [shapely.LineString(np.column_stack([t["x"], t[layer]])) for t in (new, old)]
        assert shapely.hausdorff_distance(*curves) < 2 * CURVE  # Each may be off by that.


def test_the_scan_resumes_says_so_once_and_is_solved_as_it_was(cli):
    old_parts = {data for data, _ in contents("scan-run").values()}
    first = cli(*SCAN.split(), "-o", "new.nc", "-o", "new.csv")
    assert first.status == 0 and first.err.count("computed again") == 1
    assert "6 part(s) in 'scan-run' are from phasediag 0.2.0" in first.err
    after = contents("scan-run")
    assert not old_parts & {data for data, _ in after.values()}
    again = cli(*SCAN.split(), "-o", "new.nc", "-o", "new.csv")
    assert (again.out, again.err, contents("scan-run")) == (first.out, "", after)

    found, stored = xr.load_dataset("new.nc"), xr.load_dataset("scan.nc")
    assert stored.converged.all() and stored.phase.shape == (3, 3)
    assert all(found[name].dims == x.dims for name, x in stored.variables.items())
    values = ({k: x.values.tolist() for k, x in g.variables.items()} for g in (found, stored))
    assert_same_state(*values, SYMMETRIC)
    assert_holds(json.loads(found.attrs.pop("machine")), json.loads(stored.attrs.pop("machine")))
    assert_holds(found.attrs, stored.attrs)
    (new, about), (old, stored_about) = read_table("new.csv"), read_table("scan.csv")
    assert_same_state(new, old, SYMMETRIC)
    assert_holds(about, stored_about)


def change_scan(**fields):
    path = Path("scan-run/run.json")
    path.write_text(json.dumps(read_json(path) | fields))


def resume_scan(machine=SCANNED, w=(0.5, 1.25, 2)):
    """The one warning that it gives."""
    with pytest.warns(AccuracyWarning, match="computed again") as told:
        phasediag.scan(machine, w=w, temperature=T, rsb=1, folder="scan-run")
    [warning] = told
    return str(warning.message)


def test_the_scan_resumes_with_more_variables_and_with_round_off():
    change_scan(variables=read_json("scan-run/run.json")["variables"][:-1])
    assert "and replaced" in resume_scan(w=np.nextafter([0.5, 1.25, 2], 0))


def assert_set_aside(resume):
    manifest = read_json("scan-run/run.json")
    parts = {path.name: path.read_bytes() for path in Path("scan-run").glob("part-*")}
    assert "set-aside" in resume()
    aside = Path("scan-run/set-aside")
    assert {path.name: path.read_bytes() for path in aside.glob("part-*")} == parts
    assert read_json(aside / "run.json") == manifest


def test_parts_are_set_aside_if_an_axis_has_an_unknown_hash():
    """It may be from round-off in that release's values, or from other values between the ends."""
    digest = hashlib.sha256(np.array([0.5, 0.6, 2]).data).hexdigest()[:12]
    change_scan(axes=[f"w: 3 from 0.5 to 2, {digest}", read_json("scan-run/run.json")["axes"][1]])
    assert_set_aside(resume_scan)


def test_the_parts_of_a_family_are_set_aside():
    """The manifest becomes the one that the release writes for this family, but for the hash."""
    example = read_json("scan-run/run.json")["machine"] | {"w": [1.25], "temperature": 0.75}
    fixed = {key: x for key, x in example.items() if key not in ("w", "temperature")}
    family = {"fixed": fixed, "varied": ["w", "temperature"], "example": example}
    change_scan(machine=None, family=family, machines="0" * 64)

    def other(w, temperature):
        return SCANNED.replace(w=w, temperature=0.75)

    with pytest.raises(InputError, match="differ in machines"):
        phasediag.scan(other, w=[0.5, 1.25, 2], temperature=T, rsb=1, folder="scan-run")
    assert_set_aside(lambda: resume_scan(SCANNED.replace))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.5:2:3", "0.5:2:3:log", "axes"),
        ("0.5:2:3", "0.5:2:4", "axes"),
        ("0.5:2:3", "0.5:2.0000001:3", "axes"),
        ("w=", "sigma=", "axes"),
        (" T=0.3:1.2:3", "", "axes"),
        ("relu", "spin", "machine"),
        ("--rsb 1", "--rsb 2", "rsb"),
        ("--rsb 1", "--rsb 1 --variables q", "variables"),
    ],
)
def test_another_scan_is_refused_and_the_folder_left_alone(cli, old, new, cause):
    before = contents("scan-run")
    run = cli(*SCAN.replace(old, new).split())
    assert run.status == 2 and f"differ in {cause}" in run.err
    assert contents("scan-run") == before


@pytest.mark.parametrize(("folder", "command"), [("scan-run", SCAN), ("verify-run", RESUME_VERIFY)])
def test_a_folder_of_a_newer_format_is_refused_and_left_alone(cli, folder, command):
    restamp(folder, format_version=99)
    before = contents(folder)
    run = cli(*command.split())
    assert run.status == 2 and "Upgrade phasediag" in run.err
    assert contents(folder) == before


def test_the_network_opens_whole_and_its_seed_draws_it():
    stored, network = read_arrays("network.npz"), Network.load("network.npz")
    header = json.loads(str(stored.pop("header")))
    assert_holds(network, {key: x for key, x in header.items() if key != "format"})
    np.testing.assert_equal(arrays_of(network), stored)
    drawn = phasediag.draw(network.machine, 36, seed=1)
    assert_holds(arrays_of(drawn), {name: x.tolist() for name, x in stored.items()}, 1e-12)


def test_the_verification_resumes_from_its_samples(cli):
    before = contents("verify-run")
    run = cli(*RESUME_VERIFY.split())
    assert_holds(json.loads(run.out), read_json("verify.json"), RESPONSE)
    assert "warning" not in run.err and contents("verify-run") == before


def test_the_verification_is_simulated_as_it_was(cli):
    """Rounding may flip a spin on another computer, so the means agree within their errors."""
    found = json.loads(cli(*VERIFY.split()).out)["observables"]
    for name, old in read_json("verify.json")["observables"].items():
        assert found[name]["values"] == pytest.approx(old["values"], abs=5 * max(old["errors"]))


def test_the_network_is_located_as_it_was(cli):
    """What the sampler measures is held only to its noise, and a singular vector has no sign."""
    cli("locate", "network.npz", "--check", "-o", "new.json", "-o", "new.csv", "-o", "new.npz")
    found, stored = read_json("new.json"), read_json("located.json")
    [new], [old] = found["checkpoints"], stored["checkpoints"]
    assert_holds(new["nearest_line"], old.pop("nearest_line"), CURVE)
    assert_holds(new["measured"], old.pop("measured"), 0.3)
    assert_holds(new["states"][0]["sampled"], old["states"][0].pop("sampled"), 0.03)
    assert_holds(found, stored, 1e-6)

    (columns, about), (old_columns, old_about) = read_table("new.csv"), read_table("history.csv")
    assert_holds(about, old_about, 1e-6)
    for name, values in old_columns.items():
        measured = name.startswith(("relaxation_time", "mode_susceptibility"))
        assert_holds(columns[name], values, 0.3 if measured else 1e-6, name)

    arrays, old_arrays = read_arrays("new.npz"), read_arrays("states.npz")
    assert_holds(json.loads(str(arrays["header"])), json.loads(str(old_arrays.pop("header"))), 1e-6)
    assert abs(arrays["modes_1"]) == pytest.approx(abs(old_arrays.pop("modes_1")), abs=1e-6)
    assert_holds(arrays, {name: x.tolist() for name, x in old_arrays.items()}, 1e-6)
