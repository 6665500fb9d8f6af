"""`phasediag diagram` and `phasediag boundary`."""

import json
from math import pi, sqrt

import pytest

from phasediag import Diagram


def test_the_default_diagram(cli, tmp_path):
    run = cli("diagram")
    assert run.status == 0 and "triple point: w = 1, temperature = 1" in run.out
    assert [path.name for path in tmp_path.iterdir()] == ["diagram.png"]
    assert ["SG/F" in line for line in run.out.splitlines() if "approximate" in line] == [True]


def test_a_deep_machine_has_all_four_phases(cli):
    flags = ["--depth", 2, "--rho", 0.6, "--law", "laplace", "--w", "1,0.9"]
    run = cli("diagram", *flags, "-o", "d.json", "--json")
    assert {region.phase for region in Diagram.load("d.json").regions} == {"P", "SG", "F", "CM"}
    assert json.loads(run.out)["complete"] is True


def test_boundary(cli):
    [transition] = json.loads(cli("boundary", "w=0:3", "-T", 0, "--json").out)["transitions"]
    assert transition == {
        "kind": "SG/F",
        "order": 2,
        "value": pytest.approx(sqrt(pi / 2), abs=1e-10),
        "replica_symmetric": False,
        "approximate": True,
    }
    assert "No transition" in cli("boundary", "w=0:1", "-T", 2).out


def test_a_line_at_zero_field_is_printed_without_round_off(cli):
    assert cli("boundary", "field=-0.3:0.5", "--w", 2, "-T", 0.5).out.endswith("field = 0\n")
    window = "--x", "field=-0.3:0.5", "--y", "T=1:3"
    assert "critical point: field = 0, temperature = 2\n" in cli("diagram", *window, "--w", 2).out


@pytest.mark.parametrize(
    "command", ["boundary", "diagram", "figures", "learn", "locate", "scan", "solve", "verify"]
)
def test_help_has_examples(cli, command):
    assert f"  phasediag {command}" in cli(command, "--help").out
