import numpy as np
import pytest

from phasediag import AccuracyWarning, ConvergenceError, InputError, Machine, solve
from phasediag.verification.along import verify_along

MACHINE = Machine(law="binary", sigma=0.3)
QUICK = {"sizes": (32, 128), "sweeps": 64, "workers": 1}
TINY = {"sizes": (16, 32), "samples": 2, "sweeps": 32, "workers": 1}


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


@pytest.mark.parametrize("nudge", [-1e-13, 0, 1e-13])
def test_a_point_on_the_line_does_not_hide_the_crossing(nudge):
    result = verify_along(MACHINE, "T", [0.5, 1 + nudge, 1.5], **TINY)
    assert [(x.kind, x.replica_symmetric) for x in result.crossings] == [("P/F", True)]


def test_two_lines_between_the_same_points_each_get_their_own_mode():
    machine = Machine(w=(2, 1.9), sigma=0.3, law="sparse:0.2")
    result = verify_along(machine, "T", [1, 2.5], **TINY)
    assert [x.kind for x in result.crossings] == ["F/CM", "P/F"]
    binder = np.array([[size.binder_m[0] for size in point.per_size] for point in result.points])
    for crossing, mode in zip(result.crossings, (1, 0), strict=True):
        assert crossing.curves == pytest.approx(binder[..., mode])


def test_starts_that_differ_mark_a_crossing_as_not_equilibrated(monkeypatch):
    monkeypatch.setattr("phasediag.simulation.experiment.TIMES_PER_RUN", 0)
    monkeypatch.setattr("phasediag.verification.equilibration._starts_differ", lambda *_: "apart")
    [crossing] = verify_along(MACHINE, "T", [0.5, 1.5], **TINY).crossings
    assert not crossing.equilibrated


def test_the_theory_is_dotted_where_replica_symmetry_is_broken():
    result = verify_along(Machine(w=0), "T", [0.8, 1.3], **TINY)
    lines = {line.get_label(): line.get_xydata() for line in result.figure().axes[0].lines}
    for label, ends in {"theory": (1, 1.3), "theory, approximate": (0.8, 1)}.items():
        drawn = lines[label][np.isfinite(lines[label][:, 1]), 0]
        assert (drawn.min(), drawn.max()) == pytest.approx(ends, abs=0.01)


def test_a_sweep_follows_the_broken_theory():
    result = verify_along(Machine(w=0), "T", [0.5, 0.6], rsb=1, **TINY)
    assert [x["rsb"] for x in (result.to_dict(), *result.to_dict()["points"])] == [1, 1, 1]
    assert result.curves["energy"][0] == pytest.approx(
        solve(Machine(w=0, temperature=0.5), rsb=1).energy
    )
    assert [point.observables["energy"].power for point in result.points] == [2 / 3] * 2


def test_failures_of_the_solver_between_the_points_do_not_stop_a_sweep(monkeypatch):
    def fail(*_, **__):
        raise ConvergenceError("no stable solution was found.")

    monkeypatch.setattr("phasediag.verification.along.boundary", fail)
    monkeypatch.setattr(
        "phasediag.verification.along.solve",
        lambda machine, **_: (fail if 0.9 < machine.temperature < 1.1 else solve)(machine),
    )
    with pytest.warns(AccuracyWarning, match="no crossing is sought|have gaps") as said:
        result = verify_along(MACHINE, "T", [0.5, 1.5], **TINY)
    assert (len(said), len(result.points), result.crossings) == (2, 2, [])
    gaps = np.isnan(result.curves["energy"])
    assert np.array_equal(gaps, np.abs(result.curve_values - 1) < 0.1)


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


@pytest.mark.parametrize(
    ("values", "scale"), [(np.linspace(2, 2.002, 3), "linear"), ([2, 4, 8], "log")]
)
def test_only_a_geometric_sweep_is_drawn_on_a_logarithmic_axis(values, scale):
    figure = verify_along(MACHINE, "T", values, **TINY).figure()
    assert {ax.get_xscale() for ax in figure.axes} == {scale}
