"""The search, scans and continuation serve a theory that they have never seen."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from phasediag.continuation.assemble import trace_window
from phasediag.continuation.conditions import Coexistence
from phasediag.continuation.transitions import transitions
from phasediag.continuation.window import Window
from phasediag.equilibrium.grid import Grid
from phasediag.equilibrium.search import search
from phasediag.model.axes import Axis
from phasediag.theory.protocol import FREE_ENERGY, Solution
from tests.continuation.landau import Landau

A, B = Axis("a", -0.4, 0.5), Axis("b", -1.2, 0.9)

# f lies between −0.6 and 0 in the window, so the last shift makes it cross zero.
shifts = pytest.mark.parametrize("shift", [-1, 0, 1, 0.02])


def plane(shift):
    return lambda values: np.insert(values, 2, shift, axis=-1)


def polar(values):
    """A curved map, from a distance and an angle about the point a = b = −1."""
    radius, angle = np.moveaxis(values, -1, 0)
    return np.stack([radius * np.cos(angle) - 1, radius * np.sin(angle) - 1, 0 * angle], axis=-1)


def assert_closed_forms(traced, parameters, within=1e-8):
    """a = 0 is the continuous line and one spinodal. The others are a = 3b²/16 and a = b²/4."""
    forms = {}
    for line in traced.lines:
        a, b, _ = parameters(np.column_stack([line.x, line.y])).T
        factor = min((0, 3 / 16, 1 / 4), key=lambda factor: abs(a - factor * b * b).max())
        assert a == approx(factor * b * b, abs=within)
        assert sorted(line.ends) == ["junction", "window"]
        forms[line.kind, line.order, factor] = np.sign(b.mean())
    assert len(traced.lines) == 4
    assert forms == {
        ("P/F", 2, 0): 1,
        ("P/F", 1, 3 / 16): -1,
        ("spinodal", 1, 0): -1,
        ("spinodal", 1, 1 / 4): -1,
    }
    [point] = traced.points
    assert point.kind == "tricritical"
    assert parameters(np.array([point.x, point.y]))[:2] == approx([0, 0], abs=1e-7)
    assert sorted(region.phase for region in traced.regions) == ["F", "P"]


@shifts
def test_the_diagram_matches_the_closed_forms(shift):
    window = Window(Landau(), plane(shift), [A, B])
    assert_closed_forms(trace_window(window, with_spinodals=True), plane(shift))


def test_a_curved_window_has_the_same_lines():
    window = Window(Landau(), polar, [Axis("radius", 0.9, 1.9), Axis("angle", 0.1, 1.2)])
    assert_closed_forms(trace_window(window, with_spinodals=True), polar)


@shifts
@pytest.mark.parametrize(("b", "order"), [(0.5, 2), (1e-6, 2), (-1e-6, 1), (-1e-4, 1), (-1, 1)])
def test_the_transition_along_a(b, order, shift):
    window = Window(Landau(), lambda a: a * [1, 0, 0] + [0, b, shift], [A])
    [(kind, found)] = transitions(window)
    assert (kind, found.condition.order) == ("P/F", order)
    assert A.value(found.sample.u.real) == approx(3 / 16 * min(b, 0) ** 2, abs=1e-11)


@shifts
def test_a_scan_finds_the_least_free_energy(shift):
    values = [axis.value(np.linspace(0, 1, 30)) for axis in (A, B)]
    batches = Grid(Landau(), plane(shift), values).solve(workers=2)
    _, thetas, _, readings = map(np.concatenate, zip(*batches, strict=True))
    a, b, _ = thetas.T[..., None]
    m = np.linspace(0, 1.5, 6000)
    least = (shift + a * m**2 / 2 + b * m**4 / 4 + m**6 / 6).min(axis=1)
    assert len(least) == 900 and readings[:, 0, FREE_ENERGY] == approx(least, abs=1e-7)


@shifts
def test_a_search_with_moves_ends_whatever_the_sign_of_f(shift):
    class Restless(Landau):
        rounds = 0

        def starts(self, theta):
            return [np.zeros(1)]

        def moves(self, found: list[Solution]):
            self.rounds += 1
            assert self.rounds < 3
            return [found[0].x + 1]

    found = search(Restless(), np.array([0.1, -1.0, shift]))
    assert [state.x.item() for state in found] == approx([(0.5 + 0.15**0.5) ** 0.5, 0])


def test_a_line_by_expansion_is_not_beaten_by_its_own_ordered_state():
    """On such a line the free energies agree only to the expansion's accuracy."""
    theory = Landau()
    theory.tolerances = replace(theory.tolerances, narrow_band=1e-5)
    window, b = Window(theory, plane(0), (A, B)), -2e-3
    u = complex(A.fraction(3 * b * b / 16 - 1e-8), B.fraction(b))
    plain, ordered = (window.relax(u, np.array([m])) for m in (0.0, 1.0))
    window.remember(u, ordered)
    line = Coexistence(window, plain, ordered)
    sample = line.evaluate(u, line.guess)
    assert len(sample.detail) == 1 and ordered.below(plain, 1e-13)
    assert line.admits(sample)
