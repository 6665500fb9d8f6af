"""Machines with no equilibrium, and the edge of their region."""

import numpy as np
import pytest
from pytest import approx

from phasediag import Diagram, InputError, Machine, boundary, diagram, scan, solve, stable_states


@pytest.mark.parametrize("function", [solve, stable_states])
def test_it_is_refused_with_the_cause(function):
    with pytest.raises(InputError, match=r"no equilibrium.*unbounded layers.*more than 2,"):
        function(Machine(units="gaussian", w=0))


@pytest.mark.parametrize(
    ("machine", "axis", "edge"),
    [
        (Machine(units="gaussian", w=0, kappa=0.3), "sigma", 1 / (0.3**0.25 + 0.3**-0.25)),
        (Machine(units="relu", w=0, bias=0.2), "sigma", 0.5**0.5),
        (Machine(units="gaussian", w=0, depth="inf"), "sigma", 8**-0.5),
        (Machine(units="gaussian,relu", sigma=0), "w", 2**0.5),
        (Machine(units="gaussian", sigma=0, depth=2, rho=0.44), "w", 1 / 1.2),
        # A mode's singular value is w + σ²/w.
        (Machine(units="gaussian", sigma=0.3, bias_std=0.1), "w", 0.9),
        (Machine(units="spin,gaussian,gaussian", depth=2, w=0), "sigma", 0.5),
    ],
)
def test_the_edge_is_exact(machine, axis, edge):
    last = boundary(machine, (axis, 0, 2))[-1]
    assert (last.kind, last.value) == ("unbounded", approx(edge, abs=1e-10))


@pytest.mark.parametrize("gap", [1e-2, 1e-4])
@pytest.mark.parametrize("units", ["gaussian,gaussian,spin", "relu,relu,bernoulli"])
def test_states_converge_beside_the_edge(units, gap):
    edge = 0.5**0.5 if "relu" in units else 0.5
    state = solve(Machine(units=units, depth=2, w=0, sigma=edge - gap, bias=0.2, temperature=0.5))
    assert state.residual < 1e-9 and state.q[0] > 0.1 / gap


def test_a_scan_names_it():
    grid = scan(Machine(units="gaussian", w=0, bias=0.1), sigma=[0.2, 0.49, 0.51, 2])
    assert grid.phase.values.tolist() == ["P", "P", "unbounded", "unbounded"]
    assert grid.converged.all()
    for name in ("free_energy", "energy", "q", "chi", "self_overlap", "m", "error"):
        assert np.isnan(grid[name][2:]).all() and np.isfinite(grid[name][:2]).all()


def test_a_scan_names_it_without_heat_or_noise():
    grid = scan(Machine(units="gaussian", law="binary", sigma=0, temperature=0), w=[0.5, 1.5])
    assert grid.phase.values.tolist() == ["P", "unbounded"]


def test_a_diagram_names_it_and_its_lines_end_on_the_edge(tmp_path):
    machine = Machine(units="gaussian,gaussian,spin", depth=2, rho=0.5, temperature=0.5)
    diagram(machine, ("w", 0, 1.2), ("sigma", 0, 0.6)).save(tmp_path / "d.json")
    d = Diagram.load(tmp_path / "d.json")
    assert d.complete
    places = [(0.2, 0.2), (0.2, 0.45), (0.8, 0.1), (0.2, 0.55), (1.1, 0.1)]
    assert [d.phase_at(*place) for place in places] == ["P", "SG", "F", "unbounded", "unbounded"]
    for line in (line for line in d.lines if line.kind == "unbounded"):
        w = np.fmax(line.x, line.y)
        assert w + line.y**2 / w == approx(1, abs=1e-7)
    d.save(tmp_path / "d.svg")
    assert "no equilibrium" in (tmp_path / "d.svg").read_text()


@pytest.mark.parametrize("rsb", [1, "full"])
def test_gaussian_layers_have_nothing_to_break(rsb):
    machine = Machine(units="gaussian", sigma=0.3, w=0.5, bias=0.1)
    assert solve(machine, rsb=rsb).free_energy == solve(machine).free_energy
    assert scan(machine, w=[0.5, 1], rsb=rsb).phase.values.tolist() == ["P", "unbounded"]
