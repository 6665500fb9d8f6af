import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from phasediag import Machine, __version__
from tests.equilibrium.support import REFERENCE, assert_matches_reference

ROOT_TWO_OVER_PI = "0.797884560802865355879892119869"
HOPFIELD = ("--law", "binary", "--w", "1,1,1", "--sigma", 0, "-T", 0.4)


def table(text):
    return {line[:19].strip(): line[19:] for line in text.splitlines()[1:]}


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_text(cli):
    run = cli("solve", "--w", 2, "-T", 0.5, "--sigma", 0.5)
    rows = table(run.out)
    assert run.status == 0
    assert (rows["phase"], rows["q"]) == ("F (ferromagnet)", "0.75  0.75")
    assert "approximate" not in run.out


def test_broken_replica_symmetry_is_marked(cli):
    assert "approximate" in cli("solve", "--w", 2, "-T", 0.1).out


def test_json_is_strict_and_records_the_machine(cli):
    expected = REFERENCE["three layers, T = 0"]
    run = cli("solve", "--widths", "1,0.5,0.25", "--w", 1.8, "--rho", 0.4, "-T", 0, "--json")
    record = strict(run.out)
    assert (record["at_eigenvalue"], record["replica_symmetric"]) == (None, False)
    assert_matches_reference(SimpleNamespace(**record | {"at_eigenvalue": "inf"}), expected)
    assert Machine(**record["machine"]) == Machine(**expected["machine"])
    assert (record["format"], record["phasediag_version"]) == ("phasediag.state", __version__)
    assert "precise" not in record


def test_flags_override_a_machine_file_and_w_repeats_per_bond(cli):
    Path("m.toml").write_text("depth = 2\nsigma = 0.3\nrho = 0.3\nT = 5\nw = 9\n")
    run = cli("solve", "--machine", "m.toml", "--w", "2,1", "--w", "1,2", "-T", 0.6, "--json")
    assert_matches_reference(SimpleNamespace(**strict(run.out)), REFERENCE["a row of w per bond"])


def test_all(cli):
    text = cli("solve", *HOPFIELD, "--all").out
    assert "state 1 of 2: equilibrium" in text
    assert "state 2 of 2: metastable" in text
    states = strict(cli("solve", *HOPFIELD, "--all", "--json").out)["states"]
    assert [state["condensed_modes"] for state in states] == [[1], [3]]


def test_a_forced_rule_is_named_and_warns_on_standard_error(cli):
    run = cli("solve", "--w", 2, "-T", 0.1, "--quadrature", "hermite", "--nodes", 400, "--json")
    assert (run.status, strict(run.out)["quadrature"]) == (0, "hermite")
    assert "warning: quadrature hermite is inaccurate" in run.err


def test_digits_as_text(cli):
    run = cli("solve", "-T", 0, "--digits", 30)
    rows = table(run.out)
    assert (rows["free_energy"], rows["at_eigenvalue"]) == ("-" + ROOT_TWO_OVER_PI, "inf")
    assert rows["quadrature"] == "real space, 30 digits"
    assert "approximate" in run.out


def test_digits_in_json_stand_beside_the_usual_numbers(cli):
    record = strict(cli("solve", "-T", 0, "--digits", 30, "--json").out)
    assert record["free_energy"] == pytest.approx(-float(ROOT_TWO_OVER_PI))
    assert record["precise"]["free_energy"] == "-" + ROOT_TWO_OVER_PI
    assert record["precise"]["digits"] == 30


def test_digits_of_every_state(cli):
    states = strict(cli("solve", *HOPFIELD, "--all", "--digits", 25, "--json").out)["states"]
    assert len(set(states[1]["precise"]["m"][0])) == 1
    for state in states:
        assert list(map(float, state["precise"]["m"][0])) == pytest.approx(state["m"][0])


@pytest.mark.parametrize(
    "flags", [("--digits", 30, "--law", "laplace", "--depth", 2), ("--digits", 0)]
)
def test_digits_are_refused_before_any_solving(cli, monkeypatch, flags):
    monkeypatch.setattr("phasediag.api.solve.solve", pytest.fail)
    run = cli("solve", *flags)
    assert (run.status, run.out) == (2, "")
    assert "digits" in run.err
