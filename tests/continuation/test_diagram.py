"""Whole diagrams, against the reference, closed forms and `solve`."""

import json
from functools import cache
from math import atanh, pi, sqrt
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import brentq

from benchmarks.stress import check_diagram, check_machine
from phasediag import (
    AccuracyWarning,
    ConvergenceError,
    InputError,
    Machine,
    boundary,
    diagram,
    solve,
    stable_states,
)
from phasediag.continuation import explore
from phasediag.continuation.geometry import nearest
from phasediag.model.axes import moved
from phasediag.theory.symmetric.theory import ReplicaSymmetric

REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())["diagrams"]
W, T = ("w", 0, 3), ("temperature", 0, 2)


@cache
def reference(name):
    case = REFERENCE[name]
    return diagram(Machine(**case["machine"]), case["x"], case["y"])


def unit(d, x, y):
    return d.x_axis.fraction(x) + 1j * d.y_axis.fraction(y)


def lines(d, kind, order=None):
    return [line for line in d.lines if line.kind == kind and order in (None, line.order)]


def vertices(d, kind, order=None):
    return np.hstack([[line.x, line.y] for line in lines(d, kind, order)])


def points(d, kind):
    return [(point.x, point.y) for point in d.points if point.kind == kind]


def at(d, u):
    values = {d.x_axis.name: d.x_axis.value(u.real), d.y_axis.name: d.y_axis.value(u.imag)}
    return solve(moved(d.machine, **values))


def mean_tanh_squared(spread):
    half = quad(lambda z: np.tanh(spread * z) ** 2 * np.exp(-z * z / 2), 0, 9, epsabs=1e-14)[0]
    return half * sqrt(2 / pi)


@pytest.mark.parametrize("name", REFERENCE)
def test_reference_lines_and_phases(name):
    d = reference(name)
    assert d.complete
    for on in REFERENCE[name]["on_lines"]:
        u = unit(d, on["x"], on["y"])
        found = lines(d, on["kind"], on["order"])
        assert min(nearest(unit(d, line.x, line.y), u)[2] for line in found) < 1e-4
    for x, y, phase in REFERENCE[name]["phases"]:
        assert d.phase_at(x, y) == phase


def is_cut(axis, value):
    fraction = (value - axis[1]) / (axis[2] - axis[1])
    return round(fraction, 4) in (0.137, 0.419, 0.813)


@pytest.mark.parametrize("name", REFERENCE)
def test_boundary_hits_the_reference_points(name):
    """Each point lies on a cut, at 13.7%, 41.9% or 81.3% of one axis."""
    case = REFERENCE[name]
    for on in case["on_lines"]:
        held, free = sorted("xy", key=lambda c: not is_cut(case[c], on[c]))
        machine = moved(Machine(**case["machine"]), **{case[held][0]: on[held]})
        found = [(t.kind, t.order, t.value) for t in boundary(machine, case[free])]
        assert (on["kind"], on["order"], pytest.approx(on[free], abs=1e-8)) in found


@pytest.mark.parametrize("name", REFERENCE)
def test_lines_end_on_an_edge_or_on_each_other(name):
    d = reference(name)
    ends = [complex(unit(d, line.x[i], line.y[i])) for line in d.lines for i in (0, -1)]
    for u in ends:
        assert min(u.real, u.imag, 1 - u.real, 1 - u.imag) == 0 or ends.count(u) > 1


@pytest.mark.parametrize("name", ["RBM, two Laplace modes", "three layers", "first order"])
def test_the_state_changes_beside_each_vertex_and_chord(name):
    """Within 1e-8 of the vertices, and 1e-4 of the chords."""
    d = reference(name)
    for line in d.lines:
        u = unit(d, line.x, line.y)
        for i in range(2, len(u) - 3, 5):
            normal = 1j * (u[i + 1] - u[i]) / abs(u[i + 1] - u[i])
            near_junction = abs(u[[0, -1]] - u[i]).min() < 0.03
            if near_junction or u[i].imag < 1e-3:
                continue
            for centre, gap in ((u[i], 3e-9), ((u[i] + u[i + 1]) / 2, 1e-4)):
                a, b = (at(d, centre + side * gap * normal) for side in (1, -1))
                if line.kind == "AT":
                    assert a.replica_symmetric != b.replica_symmetric
                else:
                    assert {a.phase, b.phase} == set(line.kind.split("/"))


def test_the_default_diagram_is_that_of_sherrington_and_kirkpatrick():
    d = diagram()
    assert sorted(line.kind for line in d.lines) == ["AT", "P/F", "P/SG", "SG/F"]
    assert sorted(region.phase for region in d.regions) == ["F", "F", "P", "SG"]
    assert points(d, "triple") == [pytest.approx((1, 1), abs=1e-8)]
    assert np.subtract(*vertices(d, "P/F")) == pytest.approx(0, abs=1e-8)
    assert vertices(d, "P/SG")[1] == pytest.approx(1, abs=1e-8)
    w, t = vertices(d, "SG/F")
    assert t.min() == 0 and w[t.argmin()] == pytest.approx(sqrt(pi / 2), abs=1e-8)
    for w_c, t_c in zip(w[t > 0.1], t[t > 0.1], strict=True):
        q = max(1 - t_c / w_c, 0)
        assert mean_tanh_squared(sqrt(q) / t_c) == pytest.approx(q, abs=1e-9)
    assert {line.kind for line in d.lines if not line.replica_symmetric} == {"SG/F"}


@pytest.fixture(scope="module")
def biased():
    return diagram(Machine(law="binary", sigma=0), ("bias", 0, 1.2), ("T", 0, 1.2), spinodals=True)


def test_tricritical_point_and_the_end_of_the_first_order_line(biased):
    assert points(biased, "tricritical") == [
        pytest.approx((2 / 3 * atanh(sqrt(1 / 3)), 2 / 3), abs=1e-4)
    ]
    bias, t = vertices(biased, "P/F", order=1)
    assert t.min() == 0 and bias[t.argmin()] == pytest.approx(0.5, abs=1e-8)
    bias, t = vertices(biased, "P/F", order=2)
    assert np.cosh(bias / t) ** -2 / t == pytest.approx(1, abs=1e-8)


def test_spinodals_are_where_the_mean_field_states_turn_marginal(biased):
    """With σ = 0, m = [tanh β(m + b) + tanh β(m − b)]/2."""

    def excess(m, bias, t):
        return (np.tanh((m + bias) / t) + np.tanh((m - bias) / t)) / 2 - m

    def slope(m, bias, t):
        return (np.cosh((m + bias) / t) ** -2 + np.cosh((m - bias) / t) ** -2) / (2 * t) - 1

    inner, outer = sorted(lines(biased, "spinodal"), key=lambda line: line.x.max())
    for line in (inner, outer):
        assert line.y.min() == 0 and line.y.max() == pytest.approx(2 / 3, abs=1e-4)
    warm = (inner.y > 0.05) & (inner.y < 0.65)
    assert slope(0, inner.x[warm], inner.y[warm]) == pytest.approx(0, abs=1e-7)
    warm = (outer.y > 0.05) & (outer.y < 0.55)
    for bias, t in zip(outer.x[warm], outer.y[warm], strict=True):
        assert excess(brentq(slope, bias, 1, (bias, t)), bias, t) == pytest.approx(0, abs=1e-8)


def test_the_metastable_regions_lie_between_the_jump_and_the_spinodals(biased):
    """When cold, the jump is at a bias of ½. P lasts almost to 0, and F almost to 1."""
    found = [biased.metastable_at(bias, 0.02) for bias in (0.02, 0.3, 0.7, 1.1)]
    assert found == [(), ("P",), ("F",), ()]
    with pytest.raises(InputError, match="with spinodals"):
        reference("RBM").metastable_at(1, 1)


def test_a_critical_point_ends_a_jump():
    """Either side of it, a cut across the line finds the jump, and then does not."""
    machine = Machine(law="binary", sigma=0, widths=(1, 1, 0.9), w=2)
    [(rho, t)] = points(diagram(machine, ("rho", 0, 0.5), ("T", 0.3, 1)), "critical")
    cut = ("rho", rho - 0.001, rho + 0.001)
    below, above = (boundary(machine.replace(temperature=t + h), cut) for h in (-7e-5, 7e-5))
    assert [(jump.kind, jump.order) for jump in below] == [("F/F", 1)] and above == []


def test_equal_gaussian_modes_meet_on_a_first_order_line():
    d = diagram(Machine(w=(2, 1), sigma=0.3, temperature=0.5), ("w1", 0, 2), ("w2", 0, 3))
    assert np.subtract(*vertices(d, "F/F", order=1)) == pytest.approx(0, abs=1e-8)
    assert points(d, "triple") == [pytest.approx((0.5, 0.5), abs=1e-8)]


def test_dimerisation_is_a_continuous_line():
    d = diagram(Machine(depth="inf", law="binary", rho=0.3), W, T)
    line = max(lines(d, "F/F", order=2), key=lambda line: len(line.x))
    u = unit(d, line.x, line.y)[len(line.x) // 2]
    split = [abs(np.subtract(*at(d, u + h).m[:, 0])) for h in (-1e-6, 1e-6)]
    assert split[0] < 1e-7 and 1e-4 < split[1] < 1e-2


def test_a_ring_of_unlike_layers_dimerises_on_a_line_that_is_no_spinodal():
    ring = Machine(
        depth="inf",
        units="spin,gaussian",
        law="sparse:0.349",
        sigma=0.07,
        rho=0.1,
        bias=(-0.8, 0.4),
    )
    d = diagram(ring, ("w", 2.2, 3), ("temperature", 0.8, 2), spinodals=True)
    [line], [(_, tricritical)] = lines(d, "F/F", order=2), points(d, "tricritical")
    u = unit(d, line.x, line.y)[len(line.x) // 2]
    states = [at(d, u + h) for h in (-1e-6, 1e-6)]
    split = [abs(state.m[0, 0] - state.m_bar[1, 0]) for state in states]
    assert split[0] < 1e-7 and 1e-4 < split[1] < 1e-2
    assert d.complete and max(line.y.max() for line in lines(d, "spinodal")) < tricritical + 1e-3


@pytest.mark.parametrize("low", [-1, 0])
def test_a_flat_continuous_line_is_not_taken_for_a_jump(low):
    d = diagram(Machine(depth="inf", law="binary", temperature=0.5), ("rho", low, 1), W)
    assert d.complete and {line.order for line in d.lines} == {2}
    assert not points(d, "critical") and not points(d, "tricritical")


def test_equal_heavy_tailed_modes_condense_together():
    d = diagram(Machine(law="laplace", w=(1, 1)), W, T)
    assert sorted(line.kind for line in d.lines) == ["AT", "P/CM", "P/SG", "SG/CM"]


def test_a_kink_at_zero_correlation_is_a_vertex():
    d = diagram(Machine(depth=2, sigma=0.3, w=2), ("rho", -1, 0.8), ("T", 1, 3))
    rho, t = vertices(d, "P/F")
    assert t == pytest.approx(2 * np.sqrt(1 + abs(rho)), abs=1e-8)
    assert abs(rho).min() < 1e-7 and (rho.min(), rho.max()) == (-1, 0.8)


@pytest.mark.parametrize("law", ["gaussian", "binary", "uniform", "laplace", "sparse:0.2"])
def test_a_diagram_that_touches_the_corner_is_whole(law):
    for machine, x in ((Machine(law=law, sigma=0), W), (Machine(law=law, w=1.5), ("sigma", 0, 2))):
        d = diagram(machine, x, T)
        assert d.complete and d.phase_at(0.5, 0) == "F"


def test_a_logarithmic_axis():
    d = diagram(Machine(temperature=0.4), ("kappa", 0.01, 100, "log"), ("w", 0.5, 2.5))
    [line] = lines(d, "SG/F")
    order = line.x.argsort()
    log_kappa, w = np.log(line.x[order]), line.y[order]
    assert line.x[order[[0, -1]]].tolist() == [0.01, 100]
    assert np.interp(-log_kappa, log_kappa, w) == pytest.approx(w, abs=2e-4)


def test_a_narrow_window_keeps_its_lines():
    d = diagram(Machine(), ("w", 0.999, 1.002), ("T", 0.998, 1.001))
    assert d.complete and {line.kind for line in d.lines} == {"AT", "P/F", "P/SG", "SG/F"}
    assert points(d, "triple") == [pytest.approx((1, 1), abs=1e-8)]


@pytest.mark.parametrize("seed", [0, 1, 2, 6, 109, 127, 158, 159, 248, 485])
def test_random_diagrams(seed):
    """The later seeds hold a hidden rival, a stall at an edge, a flat transition, slivers."""
    assert check_diagram(seed) == ""


def test_a_weak_bond_is_not_carried_over_its_barrier():
    """Three states compete here, and the lowest has its mode on the last bond alone."""
    widths = (0.9702053619917379, 5.6902263931087305, 1.7864895521829225, 0.5957550305765866)
    machine = Machine(
        widths=(*widths, 0.30007591187383803),
        sigma=0.9777071594828393,
        w=2.60876,
        law="laplace",
        bias=1.20145,
        temperature=0,
    )
    assert solve(machine).condensed_modes.tolist() == [0, 0, 0, 1]


def test_random_machines():
    """The last is a mixture whose modes ρ reorders."""
    assert [fault for seed in (*range(30), 8100) if (fault := check_machine(seed))] == []


def test_missing_lines_leave_no_phase_drawn_near_them(monkeypatch):
    whole = diagram()
    monkeypatch.setattr(explore, "MOST_LINES", 0)
    with pytest.warns(AccuracyWarning, match="incomplete"):
        d = diagram()
    assert not d.complete and not d.lines
    assert [d.phase_at(0.5, 1.6), d.phase_at(0.4, 0.4), d.phase_at(2.5, 1.2)] == ["P", "SG", "F"]
    for line in whole.lines:
        for x, y in zip(line.x, line.y, strict=True):
            with pytest.raises(ConvergenceError, match="no phase"):
                d.phase_at(x, y)


def test_a_point_without_a_solution_is_reported(monkeypatch):
    relax = ReplicaSymmetric.relax
    monkeypatch.setattr(
        ReplicaSymmetric,
        "relax",
        lambda t, theta, *a, **k: None if t.chain(theta).w > 2.97 else relax(t, theta, *a, **k),
    )
    with pytest.raises(ConvergenceError, match="no equilibrium was found at w = "):
        boundary(Machine(), W)
    with pytest.warns(AccuracyWarning, match="incomplete"):
        d = diagram()
    assert points(d, "unconverged") and d.phase_at(2.5, 1) == "F"
    with pytest.raises(ConvergenceError, match="no phase"):
        d.phase_at(2.99, 1)


def test_forced_hermite_gives_the_warm_lines_and_warns_of_the_cold():
    warm = diagram(Machine(), ("w", 0, 1.5), ("T", 0.8, 2), quadrature="hermite", nodes=400)
    assert points(warm, "triple") == [pytest.approx((1, 1), abs=1e-8)]
    with pytest.warns(AccuracyWarning, match="hermite is inaccurate"):
        boundary(Machine(temperature=0.4), W, quadrature="hermite", nodes=32)
    with pytest.warns(AccuracyWarning, match="hermite is inaccurate"):
        assert not boundary(
            Machine(temperature=0.1), ("w", 1.15, 1.5), quadrature="hermite", nodes=4
        )
    with pytest.raises(InputError, match="T = 0"):
        diagram(quadrature="hermite")


def test_phase_at_refuses_a_point_outside():
    with pytest.raises(InputError, match="w = 4"):
        reference("RBM").phase_at(4, 1)


@pytest.mark.parametrize("sigma", [0, 0.3])
def test_a_mirror_symmetry_breaks_right_up_to_the_onset(sigma):
    """At ρ = 0 the two bonds decouple at the onset T = w, so the F/F line ends on it."""
    d = diagram(Machine(law="binary", depth=2, sigma=sigma), ("rho", 0, 1), ("T", 0, 2))
    [line] = lines(d, "F/F", order=2)
    assert d.complete
    assert (line.x.min(), line.y.max()) == pytest.approx((0, 1), abs=1e-7)


@pytest.mark.parametrize("low", [1, 1.023])
def test_a_slight_jump_among_three_equal_modes_has_no_critical_point(low):
    """Its states differ in symmetry, so the line cannot end. The junction is release 0.1.0's."""
    machine = Machine(depth=3, w=(1, 1, 1), law="sparse:0.3", sigma=0.5, rho=0.6)
    traced = diagram(machine, ("w", low, 2.6), ("temperature", 0.01, 0.35))
    [point] = traced.points
    assert (point.kind, point.x, point.y) == pytest.approx(
        ("AT junction", 2.342672, 0.126545), abs=2e-6
    )


@pytest.mark.parametrize("offset", [-3e-11, 3e-11])
def test_both_states_are_listed_on_a_first_order_line(offset):
    machine = Machine(law="binary", sigma=0, bias=0.6, temperature=0.3)
    [jump] = boundary(machine, ("w", 0.5, 3))
    tied = machine.replace(w=jump.value + offset)
    states = stable_states(tied)
    assert sorted(state.phase for state in states) == ["F", "P"]
    assert states[0].phase == solve(tied).phase
