"""The glass that sets in by a jump, against a separate solver with nested panels."""

import json
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from benchmarks.freezing import check_freezing
from phasediag import Machine, boundary, diagram, scan, solve
from phasediag.plotting.keys import line_kind
from phasediag.simulation.planted import planted_overlaps

REFERENCE = json.loads((Path(__file__).parents[1] / "glass_reference.json").read_text())
SPARSE = Machine(units=("spin", "bernoulli"), kappa=100, gain=1, w=0, bias=(0, -4))
TERNARY = Machine(units=("spin", "ternary:5"), kappa=10, gain=1, w=0)


@pytest.mark.parametrize("name", REFERENCE["states"])
def test_reference_state(name):
    expected = REFERENCE["states"][name]
    stable = expected["at_eigenvalue"] < 1
    for rsb in (1, 3, "full") if stable else (1,):
        state = solve(Machine(**expected["machine"]), rsb=rsb)
        assert (state.phase, state.approximate) == (expected["phase"], not stable)
        assert state.free_energy == approx(expected["free_energy"], abs=2e-8)
        for field in ("energy", "entropy", "q", "q_min", "at_eigenvalue"):
            assert getattr(state, field) == approx(expected[field], abs=1e-5)


@pytest.mark.parametrize("name", REFERENCE["complexity"])
@pytest.mark.parametrize("rsb", [0, 1])
def test_reference_plateau(name, rsb):
    expected = REFERENCE["complexity"][name]
    state = solve(Machine(**expected["machine"]), rsb=rsb)
    assert state.replica_symmetric and not state.approximate
    assert state.complexity == approx(expected["complexity"], abs=1e-8)
    assert state.q_plateau == approx(expected["q_1"], abs=1e-6)


@pytest.mark.parametrize("name", REFERENCE["lines"])
def test_reference_lines(name):
    expected = REFERENCE["lines"][name]
    *beyond, kauzmann, dynamic = boundary(Machine(**expected["machine"]), expected["axis"])
    assert (kauzmann.order, dynamic.kind, dynamic.order) == (1, "dynamic", 2)
    assert kauzmann.value == approx(expected["kauzmann"], abs=1e-6)
    assert dynamic.value == approx(expected["dynamic"], abs=1e-6)
    assert all(line.approximate for line in beyond) and not kauzmann.approximate


@pytest.mark.parametrize(("machine", "expected"), [(SPARSE, 0.0835878), (TERNARY, 0.0594303)])
def test_the_gardner_line(machine, expected):
    [line] = boundary(machine, ("T", 0.05, 0.1), rsb=1)
    assert (line.kind, line.order, line.value) == ("Gardner", 2, approx(expected, abs=1e-6))


@pytest.mark.parametrize("machine", [SPARSE, TERNARY])
@pytest.mark.parametrize("temperature", [0, 0.03])
def test_past_the_gardner_line_the_full_solution_is_the_limit_of_steps(machine, temperature):
    *steps, full = (solve(machine.replace(T=temperature), rsb=k) for k in (1, 2, 3, 8, "full"))
    assert all(a.free_energy < b.free_energy for a, b in pairwise([*steps, full]))
    assert full.free_energy - steps[-1].free_energy < 1e-3 * (
        full.free_energy - steps[0].free_energy
    )
    assert full.entropy >= 0 and not full.approximate and steps[-1].approximate
    assert np.diff(full.q_of(y=np.linspace(0, 20, 2001))[0]).max() > 0.7


@pytest.mark.parametrize("temperature", [0.15, 0.04])
def test_the_entropy_and_the_specific_heat_are_slopes(temperature):
    cold, state, warm = (
        solve(SPARSE.replace(T=temperature + d), rsb="full") for d in (-1e-3, 0, 1e-3)
    )
    assert state.entropy == approx((cold.free_energy - warm.free_energy) / 2e-3, rel=1e-3)
    assert state.specific_heat == approx((warm.energy - cold.energy) / 2e-3, rel=5e-4)


def test_a_scan_tests_every_point():
    grid = scan(SPARSE, T=[0.18, 0.191, 0.2])
    assert grid.phase.values.tolist() == ["SG", "P", "P"]
    assert grid.approximate.values.tolist() == [True, False, False]
    assert grid.complexity.values == approx([0, 8.835e-5, 0], abs=1e-8)
    assert (grid.q_plateau - grid.q).values[:, 0] == approx([0, 0.59221, 0], abs=1e-5)
    spins = scan(Machine(), T=[0.5, 2])
    assert not spins.complexity.any() and (spins.q_plateau == spins.q).all()


def test_one_of_two_glasses_on_a_weak_bond_freezes_by_itself():
    """Their plateaus have a positive complexity together, but the first is past its line."""
    machine = Machine(
        units=("bernoulli", "spin", "spin", "bernoulli"),
        widths=(100, 1, 1, 100),
        sigma=(SPARSE.bond_sigma[0], 1e-4, 0.9942 * SPARSE.bond_sigma[0]),
        w=0,
        bias=(-4, 0, 0, -4 * 0.9942),
    )
    assert solve(machine.replace(T=0.19010)).approximate
    assert solve(machine.replace(T=0.19015)).complexity > 4e-5


def test_the_three_lines_meet_where_the_transition_turns_continuous():
    traced = diagram(SPARSE.replace(kappa=10), ("bias1", -3.2, -2.2), ("T", 0.25, 0.45))
    [point] = traced.points
    assert traced.complete and point.kind == "tricritical"
    assert (point.x, point.y) == approx((-2.518018, 0.365128), abs=1e-4)
    kinds = {"AT line", "continuous", "random first order", "dynamic line"}
    assert {line_kind(line) for line in traced.lines} == kinds


def test_the_glass_on_a_kauzmann_line_is_no_rival_of_that_line():
    traced = diagram(SPARSE.replace(kappa=10), ("bias1", -3.3, -3.1), ("T", 0.22, 0.26), rsb=1)
    assert traced.complete and sorted(line.kind for line in traced.lines) == ["P/SG", "dynamic"]
    assert not any(region.approximate for region in traced.regions)
    legend = [text.get_text() for text in traced.plot().get_legend().get_texts()]
    assert "RSB: exact up to Gardner" in legend


def test_a_glass_whose_plateau_grows_fast_keeps_the_overlap_of_its_kauzmann_line():
    machine = Machine(units="spin,ternary:7.013", kappa=122.9, gain=1, w=0, temperature=0.0811045)
    symmetric, state = solve(machine), solve(machine, rsb=1)
    assert state.free_energy > symmetric.free_energy and state.entropy > 0
    *_, kauzmann, _ = boundary(machine, ("T", 0.081, 0.09))
    plateau = solve(machine.replace(T=kauzmann.value + 1e-7)).q_plateau
    assert state.q[0] == approx(plateau[0], rel=0.2) and not state.approximate


def test_a_rise_whose_x_would_fall_back_is_not_called_exact():
    machine = Machine(units="spin,ternary:2.5068", kappa=10, gain=1, w=0, temperature=0.2537)
    step, full = solve(machine, rsb=1), solve(machine, rsb="full")
    assert full.approximate and full.free_energy > step.free_energy


@pytest.mark.parametrize("temperature", [0.15, 0.25])
def test_a_planted_sample_keeps_its_overlap_only_where_there_is_a_plateau(temperature):
    machine = Machine(units="spin,ternary:4", kappa=40, gain=1, w=0, temperature=temperature)
    late = np.mean(list(islice(planted_overlaps(machine, 1024, seed=0), 50, 100)))
    assert late > 0.8 if temperature < 0.18887 else abs(late) < 0.1


@pytest.mark.parametrize("seed", [3, 12])
def test_random_sparse_machines(seed):
    assert check_freezing(seed) == ""
