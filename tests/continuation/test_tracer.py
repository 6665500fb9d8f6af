"""The tracer on curves whose shape is known."""

import numpy as np
import pytest

from phasediag.continuation.strands import new_strand
from phasediag.continuation.tracer import Sample, correct, gradient, trace
from phasediag.theory.tolerances import TOLERANCES


class Formula:
    noise, tolerances = 1e-15, TOLERANCES

    def __init__(self, g, allowed=lambda u: True):
        self.g, self.allowed = g, allowed

    def evaluate(self, u, guess):
        assert 0 <= u.real <= 1 and 0 <= u.imag <= 1
        return Sample(u, self.g(u.real, u.imag), guess, None)

    def admits(self, sample):
        return self.allowed(sample.u)

    confirms = admits

    def obstacle(self, sample):
        return None


def traced(curve, near):
    seed = correct(curve, near, 1j, np.zeros(1), 0.2).sample
    path = trace(curve, seed, gradient(curve, seed))
    return np.array([sample.u for sample in path.samples]), path.ends


def test_a_circle_closes_and_its_chords_stay_near_it():
    points, ends = traced(Formula(lambda x, y: (x - 0.5) ** 2 + (y - 0.5) ** 2 - 0.09), 0.5 + 0.85j)
    assert ends == ("loop", "loop") and points[0] == points[-1]
    assert abs(abs(points - (0.5 + 0.5j)) - 0.3).max() < 1e-10
    assert abs(abs((points[1:] + points[:-1]) / 2 - (0.5 + 0.5j)) - 0.3).max() < 1e-4
    assert abs(np.diff(points)).sum() == pytest.approx(0.6 * np.pi, rel=1e-3)


def test_folds_are_passed_and_both_ends_reach_the_edge():
    def g(x, y):
        return x - 0.5 - 0.3 * np.sin(12 * y)

    points, ends = traced(Formula(g), 0.5 + 0.53j)
    assert ends == ("window", "window")
    assert sorted(points[[0, -1]].imag) == [0, 1]
    assert abs(g(points.real, points.imag)).max() < 1e-10


def test_the_end_of_a_curve_is_located():
    points, ends = traced(Formula(lambda x, y: y - x * x, lambda u: u.real < 0.7), 0.3 + 0.1j)
    assert sorted(ends) == ["stop", "window"]
    assert points.real.max() == pytest.approx(0.7, abs=1e-9)


def test_a_junction_is_solved_as_two_conditions_at_once():
    """A parabola ends on a circle. That is exact, and takes far fewer trials than bisection."""
    trials = []

    def allowed(u):
        trials[-1] += 1
        return abs(u) < 0.8

    class Obstructed(Formula):
        def obstacle(self, sample):
            return lambda sample: abs(sample.u) ** 2 - 0.64

    for kind in (Formula, Obstructed):
        trials.append(0)
        points, _ = traced(kind(lambda x, y: y - x * x, allowed), 0.3 + 0.1j)
    assert points.imag.max() == pytest.approx((3.56**0.5 - 1) / 2, abs=1e-13)
    assert trials[1] < trials[0] - 20


def test_a_kink_stops_the_curve_on_it():
    points, _ = traced(Formula(lambda x, y: y - 0.2 - abs(x - 0.4)), 0.1 + 0.52j)
    assert points.real.max() == pytest.approx(0.4, abs=1e-7)


def test_a_line_that_stalled_gives_way_to_one_that_goes_on():
    def strand(end, near, known):
        curve = Formula(lambda x, y: y - 0.2 - x * x / 2, lambda u: u.real < end)
        return new_strand(curve, correct(curve, near, 1j, np.zeros(1), 0.2).sample, known)

    stalled = strand(0.7, 0.1 + 0.2j, [])
    whole = strand(2, 0.9 + 0.6j, [stalled])
    assert whole.ends == ("window", "window")
    assert whole.outruns(stalled) and not stalled.outruns(whole)
    assert strand(0.7, 0.1 + 0.2j, [whole]) is None
