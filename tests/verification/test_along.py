import numpy as np
import pytest

from phasediag import InputError, Machine
from phasediag.verification.along import verify_along

MACHINE = Machine(law="binary", sigma=0.3)
QUICK = {"sizes": (32, 128), "sweeps": 64, "workers": 1}


@pytest.mark.parametrize(
    ("axis", "values"), [("T", [1.4, 1.1, 1.02, 0.94, 0.86, 0.5]), ("w", [0.7, 0.9, 1.1, 2])]
)
def test_the_binder_crossing_finds_the_onset_from_either_side(axis, values):
    result = verify_along(MACHINE, axis, values, samples=8, **QUICK)
    [crossing] = result.crossings
    assert (crossing.kind, crossing.theory) == ("P/F", pytest.approx(1))
    assert crossing.value == pytest.approx(1, abs=2.5 * crossing.error)
    assert crossing.error < 0.06 and crossing.equilibrated
    assert result.verdict == "agree"
    assert result.points[np.abs(result.values - 1).argmin()].verdict == "inconclusive"


def test_the_glass_is_found_by_the_overlap_of_replicas():
    result = verify_along(Machine(w=0), "T", [0.75, 1.25], samples=16, **QUICK)
    binder, susceptibility = result.crossings
    assert (binder.kind, binder.quantity) == ("P/SG", "binder_q")
    assert binder.curves[0, 1] > 0.25 and binder.curves[1, 1] < 0.07
    assert susceptibility.value == pytest.approx(1, abs=0.15)
    assert result.verdict == "inconclusive" and "At temperature = 0.75" in result.reason


@pytest.mark.parametrize(
    ("axis", "values", "cause"),
    [
        ("T", [1], "1 value"),
        ("T", [1, 1, 2], "all different"),
        ("T", [0, 1], "T = 0"),
        ("T", [1, np.nan], "finite"),
        ("w", np.linspace(1, 2, 501), "to 500"),
        ("heat", [1, 2], "no axis"),
    ],
)
def test_bad_axes_are_refused(axis, values, cause):
    with pytest.raises(InputError, match=cause):
        verify_along(MACHINE, axis, values)
