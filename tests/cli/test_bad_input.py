"""Bad input is refused at once, naming the parameter and the remedy, in the shell and in Python."""

import math
import re
from pathlib import Path

import pytest

from phasediag import InputError, Machine, boundary, diagram, scan, solve, stable_states

COMMANDS = [["solve"], ["scan", "T=0:1:3"], ["boundary", "T=0:1"], ["diagram"]]
BAD_MACHINES = [
    (["--sigma", "-1"], {"sigma": -1}, "sigma = -1.*at least 0"),
    (["--w", "nan"], {"w": math.nan}, "w is nan.*finite"),
    (["--bias", "NaN"], {"bias": math.nan}, "bias is nan.*finite"),
    (["--rho", "1.5", "--depth", "2"], {"rho": 1.5, "depth": 2}, "rho = 1.5.*from -1 to 1"),
    (["--rho", "-1.01"], {"rho": -1.01}, "rho = -1.01.*from -1 to 1"),
    (["--kappa", "0"], {"kappa": 0}, "kappa = 0.*Give a number from"),
    (["--law", "cauchy"], {"law": "cauchy"}, "law 'cauchy'.*Choose gaussian"),
    (["--sigma", "0,5"], {"sigma": (0, 5)}, "sigma has 2.*point, not a comma"),
]


def assert_refused(run, message):
    assert (run.status, run.out) == (2, "")
    assert re.fullmatch(f"error: .*{message}.*\n", run.err)
    assert {path.name for path in Path().iterdir()} <= {"m.toml"}


@pytest.mark.parametrize(("flags", "keywords", "message"), BAD_MACHINES)
def test_a_bad_parameter(cli, flags, keywords, message):
    for command in COMMANDS:
        assert_refused(cli(*command, *flags), message)
    with pytest.raises(InputError, match=message):
        Machine(**keywords)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sigam = 0.5", "'sigam'.*Did you mean 'sigma'"),
        ("sigma = 0,5", "m.toml.*sigma = 0.5"),
        ('sigma = "0.5"', "sigma must be one number"),
        ("T = 1\ntemperature = 2", "twice"),
    ],
)
def test_a_bad_machine_file(cli, text, message):
    Path("m.toml").write_text(text)
    assert_refused(cli("solve", "--machine", "m.toml"), message)


def test_a_missing_machine_file(cli):
    assert_refused(cli("solve", "--machine", "m.toml"), "m.toml.*cannot be read")


def test_a_misspelt_key_in_python():
    with pytest.raises(InputError, match="Did you mean 'sigma'"):
        Machine.from_dict({"sigam": 0.5})
    with pytest.raises(TypeError, match="sigam"):
        Machine(sigam=0.5)


def test_a_decimal_comma_in_a_single_number(cli):
    assert_refused(cli("solve", "-T", "0,5"), "temperature.*decimal point")


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ("T", "temperature", "temperature is given twice.*Choose two"),
        ("w", "w1", "w and w1 set the same entry.*Replace"),
        ("w", "rho", "no axis rho.*depth of 2"),
        ("T", "w2", "no axis w2.*add a mode"),
        ("T", "beta", "temperature and beta set the same entry.*Replace"),
        ("T", "gamma", "no axis 'gamma'.*Choose sigma"),
    ],
)
def test_a_bad_pair_of_axes(cli, x, y, message):
    assert_refused(cli("scan", f"{x}=0:1:3", f"{y}=0:1:3"), message)
    assert_refused(cli("diagram", "--x", f"{x}=0:1", "--y", f"{y}=0:1"), message)
    with pytest.raises(InputError, match=message):
        scan(Machine(), **{x: [0, 1], y: [0, 1]})
    with pytest.raises(InputError, match=message):
        diagram(Machine(), x=(x, 0, 1), y=(y, 0, 1))


def test_the_very_same_axis_twice(cli):
    assert_refused(cli("scan", "w=0:1:3", "w=1:2:3"), "w is given twice")


def test_a_boundary_along_an_axis_that_the_machine_lacks(cli):
    assert_refused(cli("boundary", "p=0.1:1"), "axis p.*sparse:0.1")
    with pytest.raises(InputError, match="axis p"):
        boundary(Machine(), ("p", 0.1, 1))


@pytest.mark.parametrize("command", [["scan", "w=0:3:5"], ["diagram"]])
def test_an_output_of_an_unknown_type(cli, command):
    run = cli(*command, "-o", "good.csv", "-o", "result.xlsx")
    assert_refused(run, r"result.xlsx.*unknown type.*\.csv")


@pytest.mark.parametrize("function", [solve, stable_states, scan])
def test_keywords_in_place_of_a_machine(function):
    with pytest.raises(InputError, match="not a Machine"):
        function({"w": 2})


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is empty"), ("[machine]\nw = 2", "section [machine]"), ('w = "2"', "without quotes")],
)
def test_a_machine_file_in_another_form(cli, tmp_path, text, cause):
    (tmp_path / "m.toml").write_text(text)
    run = cli("solve", "--machine", "m.toml")
    assert run.status == 2 and cause in run.err
