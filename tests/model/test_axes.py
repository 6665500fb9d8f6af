import numpy as np
import pytest

from phasediag import InputError, Machine, scan
from phasediag.model.axes import Axis, axis_names, moved, windows, without_round_off

DEEP = Machine(depth=2, kappa=2, sigma=(0.6, 0.4), w=(1, 2), rho=(0.1, 0.2), law="sparse:0.5")


@pytest.mark.parametrize(
    ("axes", "changes"),
    [
        ({"w": 3}, {"w": (1.5, 3)}),
        ({"w1": 5, "w2": 0}, {"w": (5, 0)}),
        ({"sigma": 0.1}, {"sigma": 0.1}),
        ({"sigma2": 0.1}, {"sigma": (0.6, 0.1)}),
        ({"rho": -1}, {"rho": -1}),
        ({"width0": 3, "width2": 4}, {"widths": (3, 2, 4)}),
        ({"kappa": 0.5}, {"kappa": 0.5}),
        ({"Beta": 4}, {"temperature": 0.25}),
        ({"p": 0.1}, {"law": "sparse:0.1"}),
        ({"T": 0, "Bias-Std": 2}, {"temperature": 0, "bias_std": 2}),
    ],
)
def test_what_each_axis_sets(axes, changes):
    assert moved(DEEP, **axes) == DEEP.replace(**changes)


def test_w_keeps_the_ratios_across_bonds_and_lifts_modes_from_zero():
    rows = DEEP.replace(w=[[1, 2], [4, 3]])
    assert moved(rows, w=2).w == ((0.5, 1), (2, 1.5))
    assert moved(rows, w1=7).w == ((7, 2), (7, 3))
    assert moved(Machine(w=0), w=2) == Machine(w=2)


@pytest.mark.parametrize(
    ("machine", "names", "cause"),
    [
        (DEEP, ["T", "temperature"], "temperature is given twice"),
        (DEEP, ["T", "beta"], "same entry"),
        (DEEP, ["w", "w2"], "same entry"),
        (DEEP, ["sigma1", "sigma"], "same entry"),
        (DEEP, ["kappa", "width1"], "same entry"),
        (DEEP, ["depth"], "no axis 'depth'"),
        (DEEP, ["w0"], "Use w1 to w2"),
        (DEEP, ["sigma3"], "Use sigma1 to sigma2"),
        (DEEP, ["width3"], "Use width0 to width2"),
        (Machine(), ["rho"], "RBM has no inner layer"),
        (Machine(), ["p"], "only the sparse law"),
        (Machine(widths=(1, 2)), ["kappa"], "given by widths"),
        (Machine(depth="inf"), ["kappa"], "infinite depth"),
        (Machine(depth="inf"), ["sigma1"], "infinite depth"),
    ],
)
def test_bad_axes_are_refused(machine, names, cause):
    with pytest.raises(InputError, match=cause):
        axis_names(machine, names)


def test_windows_are_linear_or_logarithmic_and_exact_at_their_ends():
    linear, logarithmic = windows(DEEP, ("T", 0.1, 0.7), ("kappa", 0.01, 100, "log"))
    assert linear == Axis("temperature", 0.1, 0.7, False)
    for axis, quarter in ((linear, 0.25), (logarithmic, 0.1)):
        assert (axis.value(0), axis.value(1)) == (axis.low, axis.high)
        assert axis.value(0.25) == pytest.approx(quarter)
        assert axis.fraction(quarter) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("w", "not an axis"),
        (("w", 0), "not an axis"),
        (("w", 0, 3, 200), "not an axis"),
        (("w", 3, 0), "lower end first"),
        (("w", 1, 1), "lower end first"),
        (("w", 0, 3, "log"), "above 0"),
        (("rho", 0, 2), "rho = 2"),
        (("beta", -1, 2), "beta = -1"),
    ],
)
def test_bad_windows_are_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        windows(DEEP, spec)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (np.linspace(0, 1, 11), np.arange(11) / 10),
        (np.linspace(0.3, -0.3, 301), np.arange(150, -151, -1) / 500),
        (np.arange(10, 11, 0.01), np.arange(1000, 1100) / 100),
        (np.linspace(1e-20, 1, 11), [1e-20, *np.arange(1, 11) / 10]),
        (np.linspace(0, 1, 4), [0, 1 / 3, 2 / 3, 1]),
        (np.geomspace(0.5, 32, 7), [0.5, 1, 2, 4, 8, 16, 32]),
        (np.geomspace(3e-20, 3e10, 31), [float(f"3e{n}") for n in range(-20, 11)]),
    ],
)
def test_an_even_axis_holds_the_decimals_that_are_meant(given, meant):
    assert without_round_off(given).tobytes() == np.array(meant, float).tobytes()


@pytest.mark.parametrize("given", [[0.1 + 0.2], [0, 0.1 + 0.2, 1], 1 + np.arange(3) * 2.0**-52])
def test_any_other_axis_keeps_every_digit(given):
    assert without_round_off(np.array(given)).tolist() == list(given)


def test_the_command_scans_round_values_and_python_keeps_those_given(cli):
    import xarray

    cli("scan", "T=0:0.4:5", "kappa=2:16:4:log", "--w", "1.5")
    found = xarray.load_dataset("scan.nc").q.sel(temperature=0.3, kappa=8)
    own = scan(Machine(w=1.5, kappa=8), T=(given := np.linspace(0, 0.4, 5)))
    assert found.values == pytest.approx(own.q.sel(temperature=given[3]).values)
