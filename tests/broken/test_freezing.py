"""The glass that sets in by a jump, against a separate solver with nested panels."""

import json
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from benchmarks.freezing import check_freezing
from phasediag import AccuracyWarning, ConvergenceError, Machine, boundary, diagram, scan, solve
from phasediag.plotting.keys import line_kind
from phasediag.simulation.planted import planted_overlaps
from phasediag.theory.parisi.freezing import Freezing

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


def two_glasses(threshold, temperature, middle=0.0):
    return Machine(
        units=f"ternary:5,spin,spin,ternary:{threshold}",
        widths=(10, 1, 1, 10),
        sigma=(TERNARY.bond_sigma[0], middle, TERNARY.bond_sigma[0]),
        w=0,
        temperature=temperature,
    )


@pytest.mark.parametrize(("threshold", "temperature"), [(6, 0.096), (5.3, 0.105), (6, 0.11)])
def test_two_unjoined_glasses_each_take_their_own_step(threshold, temperature):
    first, second = (
        solve(TERNARY.replace(units=f"spin,ternary:{d}", T=temperature), rsb=1)
        for d in (5, threshold)
    )
    step, state = (solve(two_glasses(threshold, temperature), rsb=k) for k in (1, 2))
    assert step.approximate == (second.phase == "SG")
    assert state.free_energy == approx((first.free_energy + second.free_energy) / 2, abs=2e-9)
    assert state.q == approx([*first.q[::-1], *second.q], abs=1e-5)


def test_the_lines_of_the_warmer_of_two_like_glasses():
    *_, kauzmann, dynamic = boundary(two_glasses(5.03, 1, middle=1e-3), ("T", 0.121, 0.125))
    assert (kauzmann.value, dynamic.value) == approx((0.1230126, 0.1235106), abs=1e-6)


@pytest.mark.parametrize(
    ("units", "bias", "widths", "sigma", "temperature"),
    [
        ("bernoulli,spin,ternary:3.69", (-5.47, 0, 0.0543), (76.5, 1.21, 16), (0.277, 1.2), 0.0636),
        (
            "bernoulli,spin,bernoulli,spin,ternary:4.52",
            (-6.49, 0, -6.11, 0.0153, 0),
            (35.6, 0.508, 39.3, 1.17, 12.8),
            (2.82, 2.16, 0.233, 1.13),
            0.0843,
        ),
    ],
)
def test_layers_that_are_all_but_off_do_not_upset_the_test(units, bias, widths, sigma, temperature):
    machine = Machine(units=units, bias=bias, widths=widths, sigma=sigma, w=0)
    grid = scan(machine, T=temperature * np.array([0.97, 0.98, 0.99, 1, 1.01]))
    assert grid.phase.values.tolist() == ["SG", "SG", "SG", "P", "P"]
    assert (grid.complexity.values > 0).tolist() == [False, False, False, True, False]


@pytest.mark.parametrize("temperature", [0.104, 0.109])
def test_a_glass_beside_a_paramagnet_is_not_lost_as_its_levels_open(temperature):
    machine = TERNARY.replace(units="ternary:0.03,ternary:4", T=temperature)
    followed = solve(machine, rsb=1, start=solve(machine.replace(T=0.1), rsb=1))
    state = solve(machine, rsb=1)
    assert state.phase == "SG" and state.free_energy == approx(followed.free_energy, abs=1e-10)


BIASED_CHAIN = Machine(
    units="ternary:0.1,ternary:5.35,spin",
    bias=(0.021, 0, 0),
    widths=(0.846, 1.7, 0.66),
    sigma=(0.899, 1.1),
    w=0,
)


@pytest.mark.parametrize(
    "machine",
    [
        BIASED_CHAIN.replace(T=0.1105),
        BIASED_CHAIN.replace(T=0.1113),
        BIASED_CHAIN.replace(
            units="ternary:0.22,ternary:6.06,spin",
            bias=(-0.023, 0.039, 0),
            widths=(1.01, 1.33, 2.7),
            sigma=(1.2, 1.12),
            T=0.246,
        ),
    ],
)
def test_a_step_is_found_where_no_symmetric_state_is_stable(machine):
    with pytest.raises(ConvergenceError, match="give rsb"):
        solve(machine)
    colder = solve(machine.replace(T=0.98 * machine.temperature), rsb=1)
    state, followed = solve(machine, rsb=1), solve(machine, rsb=1, start=colder)
    assert state.phase == "SG" and not state.approximate
    assert state.q == approx(followed.q, abs=1e-7)
    fall = (colder.free_energy - state.free_energy) / (0.02 * machine.temperature)
    assert fall == approx((colder.entropy + state.entropy) / 2, rel=1e-3)


def test_a_symmetric_glass_whose_step_ends_in_a_fold_is_no_state():
    machine = TERNARY.replace(units="ternary:0.1,ternary:4", gain=0.9, T=0)
    assert (solve(machine).phase, solve(machine, rsb=1).phase) == ("SG", "P")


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


def test_a_scan_gives_no_phase_where_the_test_for_a_plateau_fails(monkeypatch):
    def fail(*_):
        raise FloatingPointError

    temperatures = [0.12, 5]
    assert scan(TERNARY, T=temperatures).phase.values.tolist() == ["SG", "P"]
    monkeypatch.setattr(Freezing, "_plateaus", fail)
    with pytest.warns(AccuracyWarning):
        grid = scan(TERNARY, T=temperatures)
    assert (grid.phase.values.tolist(), grid.converged.values.tolist()) == (
        ["", "P"],
        [False, True],
    )


def test_a_continuous_glass_needs_no_test_for_a_plateau(monkeypatch):
    """Nor do the states just past its AT line, so its diagram does not compile the recursion."""
    monkeypatch.setattr(Freezing, "_plateaus", None)
    assert diagram(Machine(units="bernoulli,relu"), workers=1).complete
