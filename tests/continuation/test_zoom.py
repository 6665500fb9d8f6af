"""A narrow window shows what a wide one shows there, and a window can be any smooth map."""

from math import atanh, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

from benchmarks.zooms import zoom_faults
from phasediag import Machine, boundary, diagram, solve
from phasediag.continuation.assemble import trace_window
from phasediag.continuation.window import Window
from phasediag.model.axes import Axis
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric

W, T = ("w", 0, 3), ("T", 0, 2)
NOISELESS = Machine(law="binary", sigma=0)
TRICRITICAL = (2 / 3 * atanh(sqrt(1 / 3)), 2 / 3)

WIDE = {
    "triple": (Machine(kappa=0.3, law="binary"), W, T),
    "triple of four layers": (Machine(depth=3), W, T),
    "triple of equal modes": (Machine(law="laplace", w=(1, 1)), W, T),
    "triple with a jump": (
        Machine(w=(2, 1), sigma=0.3, temperature=0.5),
        ("w1", 0, 2),
        ("w2", 0, 3),
    ),
    "tricritical": (Machine(sigma=0.25, bias=0.8), W, T),
    "critical": (NOISELESS.replace(widths=(1, 1, 0.9), w=2), ("rho", 0, 0.5), ("T", 0.3, 1)),
    "AT junction": (Machine(depth=2, rho=0.6, law="laplace", w=(1, 0.9)), W, T),
}


@pytest.mark.parametrize("name", WIDE)
def test_every_zoom_on_a_point_shows_its_lines_and_nothing_else(name):
    wide = diagram(*WIDE[name])
    [point] = [point for point in wide.points if name.startswith(point.kind)]
    faults = list(zoom_faults(wide, point, np.random.default_rng(0)))
    assert len(faults) >= 3 and not any(faults)


@pytest.mark.parametrize("window", [(0.005, 0.36, 0.01, 10), (0.035, 0.06, 0.07, 0.15)])
def test_a_tricritical_point_is_marked_whichever_of_two_equal_modes_leads(window):
    """In these windows the line is first met between states that lead with different modes."""
    machine = Machine(law="sparse:0.2,binary", sigma=0.3, w=(1.2, 1.2))
    found = diagram(machine, ("p", *window[:2]), ("kappa", *window[2:], "log"))
    [point] = [point for point in found.points if point.kind == "tricritical"]
    for shift, order in ((-1e-3, 1), (1e-3, 2)):
        cut = machine.replace(kappa=point.y + shift)
        assert [t.order for t in boundary(cut, ("p", 0.04, 0.06)) if t.kind == "F/CM"] == [order]


def test_a_zoom_on_a_tricritical_point_invents_no_triple_points():
    d = diagram(Machine(sigma=0.25, bias=0.8), ("w", 1.78, 1.85), ("T", 1.15, 1.22))
    assert [point.kind for point in d.points] == ["tricritical"]


def test_a_zoom_on_a_triple_point_invents_no_junctions():
    d = diagram(Machine(depth=3), ("w", 1.24, 1.31), ("T", 1.24, 1.3))
    assert [point.kind for point in d.points] == ["triple"] and len(d.lines) == 4


@pytest.mark.parametrize("shift", [0, 1e-5, 2e-5, 3e-5])
def test_the_at_line_reaches_a_triple_point_along_the_line_that_it_grazes(shift):
    """They lie 1e-9 apart, so the tracer's trials lose the faint order whose AT line it follows."""
    low, high = 1.27194 + shift, 1.27207 + shift
    d = diagram(Machine(depth=3), ("w", low, high), ("T", 1.27193, 1.27206))
    [point] = d.points
    assert (point.kind, len(d.lines)) == ("triple", 4)
    assert (point.x, point.y) == approx([sqrt((1 + sqrt(5)) / 2)] * 2, abs=1e-9)


def test_a_transition_beside_a_triple_point_is_named_for_both_sides():
    [found] = boundary(Machine(depth=3, w=1.273), ("T", 1.25, 1.3))
    assert (found.kind, found.value) == ("P/F", approx(1.273, abs=1e-10))


@pytest.mark.parametrize("width", [1e-2, 1e-4])
@pytest.mark.parametrize("place", [0.02, 0.5, 0.98])
def test_the_tricritical_point_keeps_its_exact_place_even_beside_an_edge(width, place):
    bias, t = TRICRITICAL
    x = ("bias", bias * (1 - width / 2), bias * (1 + width / 2))
    d = diagram(NOISELESS, x, ("T", t * (1 - place * width), t * (1 + (1 - place) * width)))
    assert [(p.kind, p.x, p.y) for p in d.points] == [
        ("tricritical", approx(bias, abs=1e-7), approx(t, abs=1e-7))
    ]
    assert d.complete and sorted(line.order for line in d.lines) == [1, 2]


@pytest.mark.parametrize("below", [1e-3, 1e-4, 1e-5, 1e-6])
def test_a_jump_too_small_for_the_free_energy_to_show(below):
    """With σ = 0, f = m²/2 − T[ln cosh β(m + b) + ln cosh β(m − b)]/2, solved in 50 digits."""
    import mpmath

    t = TRICRITICAL[1] - below
    with mpmath.workdps(50):

        def f(m, bias):
            return (
                m * m / 2
                - t * mpmath.log(mpmath.cosh((m + bias) / t) * mpmath.cosh((m - bias) / t)) / 2
            )

        def equations(m, bias):
            return (f(m, bias) - f(0, bias)) / m**2, mpmath.diff(lambda m: f(m, bias), m) / m

        near = brentq(lambda bias: np.cosh(bias / t) ** 2 * t - 1, 0.1, 1)
        jump, exact = mpmath.findroot(equations, (sqrt(5 * below), near))
    [found] = boundary(NOISELESS.replace(temperature=t), ("bias", 0.4, 0.5))
    assert jump > sqrt(below)
    assert (found.kind, found.order, found.value) == ("P/F", 1, approx(float(exact), abs=1e-11))


def test_the_spinodals_of_a_zoom_leave_its_tricritical_point():
    bias, t = TRICRITICAL
    d = diagram(
        NOISELESS, ("bias", bias - 2e-4, bias + 2e-4), ("T", t - 3e-4, t + 3e-4), spinodals=True
    )
    [point] = d.points
    assert sorted(line.kind for line in d.lines) == ["P/F", "P/F", "spinodal", "spinodal"]
    assert all(point.y in line.y[[0, -1]] for line in d.lines)


@pytest.mark.parametrize(
    ("w", "t"), [(1.0000002608040202, 0.9999746153846154), (1.000003, 0.99998)]
)
def test_equal_modes_condense_together_however_faintly(w, t):
    """The second mode's growth on the first exceeds 1 by only 1e-11 to 1e-10."""
    state = solve(Machine(law="laplace", w=(w, w), temperature=t))
    assert state.phase == "CM" and state.m[0, 0] == approx(state.m[0, 1], rel=1e-3)


def test_a_window_over_beta_and_the_noise_variance():
    """At w = 1 the lines are β = 1 (P/F) and β²σ² = 1 (P/SG), which is curved on these axes."""

    def theta(values):
        return pack(Machine(temperature=1 / values[0], sigma=sqrt(values[1])))

    axes = [Axis("beta", 0.5, 2), Axis("variance", 0.2, 3)]
    window = Window(ReplicaSymmetric(Machine()), lambda v: np.apply_along_axis(theta, -1, v), axes)
    lines, [triple], regions, *_ = trace_window(window)
    named = {line.kind: line for line in lines}
    assert sorted(named) == ["AT", "P/F", "P/SG", "SG/F"]
    assert {region.phase for region in regions} == {"P", "SG", "F"}
    assert named["P/F"].x == approx(1, abs=1e-9)
    assert named["P/SG"].x ** 2 * named["P/SG"].y == approx(1, abs=1e-9)
    assert (triple.x, triple.y) == approx((1, 1), abs=1e-8)


@pytest.mark.parametrize("axis", [("w", 0.98, 1.01), ("w", 0.996, 1.006), ("w", 0.999, 1.002)])
def test_a_boundary_straight_through_the_triple_point(axis):
    assert [(t.kind, t.value) for t in boundary(Machine(), axis)] == [("P/F", approx(1, abs=1e-9))]


def test_a_narrow_boundary_just_above_a_tricritical_point_is_continuous():
    machine = Machine(sigma=0.25, bias=0.8, temperature=1.18362345)
    assert [t.order for t in boundary(machine, ("w", 1.8112, 1.8114))] == [2]


def test_a_thin_window_on_a_critical_point_has_each_spinodal_once():
    machine = WIDE["critical"][0]
    d = diagram(machine, ("rho", 0.1667944, 0.1668188), ("T", 0.5846854, 0.5977425), spinodals=True)
    assert sorted(line.kind for line in d.lines) == ["F/F", "spinodal", "spinodal"]


def test_a_line_of_broken_mirror_symmetry_stays_whole_in_a_zoom():
    ring = Machine(w=0.9161979582484615, rho=-0.3290954958276209, depth=np.inf, law="binary")
    d = diagram(ring, ("T", 0.099287828614, 0.099387178309), ("sigma", 0.351384708168, 0.3517363))
    assert [line.kind for line in d.lines] == ["AT", "AT", "F/F", "F/F"]
    assert [point.kind for point in d.points] == ["AT junction"]


def test_a_small_sixth_order_term_does_not_break_the_line_into_pieces():
    machine = Machine(
        depth=2,
        sigma=(0.493993, 0.031268),
        w=((3.042682,), (1.938526,)),
        rho=-0.538151,
        kappa=0.0585354,
        law="binary",
        temperature=1.109736,
    )
    d = diagram(machine, ("bias", 1.35299, 1.36654), ("width0", 4.4746, 4.51957))
    assert [point.kind for point in d.points] == ["tricritical"] and len(d.lines) == 2
