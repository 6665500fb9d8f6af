import json
from pathlib import Path

import numpy as np
import pandas
import pytest
import xarray
from matplotlib.image import imread

from phasediag import Machine, __version__, scan

MACHINE = Machine(depth=2, w=(1, 0.9), rho=0.5)
FLAGS = ("--depth", 2, "--w", "1,0.9", "--rho", 0.5, "w=0:3:7", "T=0:2:5")


@pytest.fixture
def grid():
    return scan(MACHINE, w=np.linspace(0, 3, 7), T=np.linspace(0, 2, 5))


def test_netcdf_is_the_default_and_reads_back_whole(cli, grid):
    run = cli("scan", *FLAGS)
    assert run.status == 0
    assert f"35 points: {int((grid.phase == 'P').sum())} P" in run.out
    assert f"{int((~grid.replica_symmetric).sum())} of them are approximate" in run.out
    saved = xarray.load_dataset("scan.nc")
    assert saved.equals(grid)
    assert saved.replica_symmetric.dtype == bool
    assert Machine(**json.loads(saved.attrs["machine"])) == MACHINE
    assert saved.attrs["phasediag_version"] == __version__


def test_csv_has_a_row_per_point_and_every_digit(cli, grid):
    assert cli("scan", *FLAGS, "-o", "grid.csv").status == 0
    table = pandas.read_csv("grid.csv", dtype=str)
    columns = {
        "w": grid.w.broadcast_like(grid.phase),
        "temperature": grid.temperature.broadcast_like(grid.phase),
        "q_2": grid.q.sel(layer=2),
        "m_bar_2_1": grid.m_bar.sel(bond=2, mode=1),
        **{name: grid[name] for name in ("phase", "at_eigenvalue", "replica_symmetric")},
    }
    for name, values in columns.items():
        assert table[name].tolist() == list(map(str, values.values.ravel().tolist()))
    assert Machine(**json.loads(table["about"][0])["machine"]) == MACHINE


def test_heat_maps_and_curves(cli):
    assert cli("scan", "w=0:3:8", "T=0:2:6", "-o", "maps.png").status == 0
    assert cli("scan", "T=0:3:20", "--w", 2, "-o", "curves.svg").status == 0
    assert sorted(path.name for path in Path().iterdir()) == ["curves.svg", "maps.png"]
    assert imread("maps.png")[..., :3].std() > 0.1
    assert "entropy per unit" in Path("curves.svg").read_text(encoding="utf-8")


def test_logarithmic_and_falling_axes(cli):
    assert cli("scan", "kappa=0.1:10:3:log", "T=1:0:3", "--w", 2, "--workers", 1).status == 0
    saved = xarray.load_dataset("scan.nc")
    assert saved.kappa.values == pytest.approx([0.1, 1, 10])
    assert saved.q.isel(kappa=1, layer=0).values == pytest.approx([0.5, 0.75, 1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["w=0:3"], "w=0:3:200"),
        (["w=0:3:1"], "number of points"),
        (["w=0:3:2.5"], "number of points"),
        (["w=0,5:3:4"], "decimal point"),
        (["w=0:3:5", "-o", "absent/grid.nc"], "Create the folder"),
        (["w=0:3:2", "T=0:1:2", "bias=0:1:2", "-o", "a.png"], "one or two axes"),
        (["beta=0:3:5"], "Start beta above 0"),
        (["w=0:3:5", "--variables", "entrpy"], "Did you mean entropy?"),
        (["w=0:3:5", "--plot", "q"], "Add one, like -o scan.png"),
        (["w=0:3:100000", "T=0:1:100000"], "Use at most"),
    ],
)
def test_refusals_write_nothing(cli, arguments, cause):
    run = cli("scan", *arguments)
    assert (run.status, run.out) == (2, "")
    assert cause in run.err
    assert not list(Path().iterdir())


def test_files_hold_only_the_variables_that_were_named(cli):
    files = ("-o", "a.nc", "-o", "a.csv")
    run = cli("scan", "beta=0.5:2:4", "--w", 0.5, "--variables", "Energy, q", *files)
    assert run.status == 0 and "2 P, 2 SG" in run.out and "temperature" not in run.out
    saved = xarray.load_dataset("a.nc")
    assert list(saved.data_vars) == ["energy", "q"] and "at 2 of the points" in saved.note
    assert saved.energy[0] == pytest.approx(-0.25)  # The paramagnet's is −βσ²/2.
    assert list(pandas.read_csv("a.csv")) == ["beta", "energy", "q_0", "q_1", "about"]


def test_the_same_command_resumes_from_its_folder(cli):
    assert cli("scan", "w=0:3:4", "--folder", "run").status == 0
    first, parts = xarray.load_dataset("scan.nc"), sorted(Path("run").iterdir())
    files = [part.stat().st_ino for part in parts]
    assert cli("scan", "w=0:3:4", "--folder", "run").status == 0
    assert xarray.load_dataset("scan.nc").identical(first)
    assert len(parts) > 2 and [part.stat().st_ino for part in parts] == files
    assert "differ in axes" in cli("scan", "w=0:3:5", "--folder", "run").err
