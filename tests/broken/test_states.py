"""Identities that broken states obey, and what happens where they cannot be found."""

import dataclasses

import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure
from pytest import approx

from benchmarks.broken import check_broken, random_broken
from phasediag import (
    AccuracyWarning,
    ConvergenceError,
    InputError,
    Machine,
    boundary,
    refine,
    scan,
    solve,
    stable_states,
)
from tests.broken.support import never_converge
from tests.equilibrium.support import assert_same


@pytest.mark.parametrize(
    ("shape", "noise"), [({"widths": (1, 2, 1)}, 2**0.25), ({"depth": "inf"}, 2**0.5)]
)
def test_other_shapes_that_are_the_sk_glass(shape, noise):
    state = solve(Machine(w=0, temperature=0.6, **shape), rsb=2)
    sk = solve(Machine(w=0, temperature=0.6, sigma=noise), rsb=2)
    assert state.free_energy == approx(sk.free_energy, abs=1e-10)
    assert state.q_of([0.1, 0.3, 1])[1] == approx(sk.q_of([0.1, 0.3, 1])[0], abs=1e-7)


@pytest.mark.parametrize("rsb", [1, 3, "full"])
@pytest.mark.parametrize("law", ["uniform", "laplace"])
def test_the_energy_is_the_derivative_of_beta_f(law, rsb):
    machine = Machine(law=law, w=1.5, kappa=0.6, bias=0.1, bias_std=0.1)
    below, state, above = (
        solve(machine.replace(temperature=1 / b), rsb=rsb) for b in (3.99, 4, 4.01)
    )
    assert state.phase == "F" and not state.replica_symmetric
    slope = (4.01 * above.free_energy - 3.99 * below.free_energy) / 0.02
    assert slope == approx(state.energy, abs=2e-6)


@pytest.mark.parametrize("rsb", [2, "full"])
def test_a_gaussian_mode_keeps_its_growth_at_one(rsb):
    state = solve(Machine(w=1.3, kappa=3, temperature=0.2), rsb=rsb)
    assert 1.3**2 * state.chi_equilibrium.prod() == approx(1, abs=1e-8)


def test_a_weak_bond_between_two_glasses():
    machine = Machine(w=0, depth=3, sigma=(1, 0.1, 0.7), temperature=0.4)
    f = [solve(machine, rsb=rsb).free_energy for rsb in (0, 1, 2, 4, "full")]
    assert (np.diff(f) > 0).all() and f[-1] - f[-2] < 2e-6


@pytest.mark.parametrize("rsb", [1, 3, "full"])
def test_it_joins_the_symmetric_solution_at_the_at_line(rsb):
    machine = Machine(w=1.6, law="binary")
    [line] = boundary(machine, ("T", 0.1, 1))
    warm = machine.replace(temperature=1.001 * line.value)
    assert_same(solve(warm, rsb=rsb), solve(warm), 0)
    assert not solve(warm, rsb=rsb).approximate
    rises = []
    for distance in (1e-2, 1e-3):
        cold = machine.replace(temperature=(1 - distance) * line.value)
        state, symmetric = solve(cold, rsb=rsb), solve(cold)
        assert state.q_min[0] < symmetric.q[0] < state.q[0]
        assert -1e-13 < state.free_energy - symmetric.free_energy < 0.01 * distance**3
        rises.append(state.q[0] - state.q_min[0])
    assert rises[0] == approx(10 * rises[1], rel=0.05)


@pytest.mark.parametrize(
    ("options", "rsb"),
    [
        ({"w": 1.5}, 1),
        ({"w": 0, "bias": 1}, 4),
        ({"w": 0, "kappa": 0.3}, 4),
        ({"w": 2.2, "law": "binary"}, 6),
        ({"w": 2.2, "law": "binary"}, "full"),
    ],
)
def test_the_rise_opens_in_proportion_to_the_distance_past_the_line(options, rsb):
    machine = Machine(**options)
    line = boundary(machine, ("T", 0.02, 2))[0].value
    slopes = []
    for distance in (2e-4, 1.74e-3, 0.1):
        state = solve(machine.replace(temperature=(1 - distance) * line), rsb=rsb)
        slopes.append((state.q[0] - state.q_min[0]) / distance)
    assert min(slopes) > 0
    assert slopes[1:] == [approx(slopes[0], rel=0.02), approx(slopes[0], rel=0.2)]


def test_a_glass_that_only_breaking_makes_stable_is_found():
    machine = Machine(law="binary", bias=1.2, w=2.595, temperature=0.069)
    assert [state.phase for state in stable_states(machine)] == ["F"]
    ordered, glass = stable_states(machine, rsb=1)
    assert (ordered.phase, glass.phase) == ("F", "SG")
    assert 2.595**2 * glass.chi_equilibrium.prod() < 1


def test_the_symmetric_susceptibility_down_to_zero_temperature():
    assert solve(Machine(w=0, temperature=0)).chi == approx([np.sqrt(2 / np.pi)] * 2, abs=1e-12)
    grid = scan(Machine(w=0), T=[0, 1e-9, 2])
    assert grid.chi.values[:, 0] == approx([np.sqrt(2 / np.pi)] * 2 + [0.5], abs=1e-8)
    assert grid.chi_equilibrium.equals(grid.chi.rename("chi_equilibrium"))


def test_a_mirror_image_takes_its_layers_with_it():
    machine = Machine(depth=2, law="binary", w=1.7, temperature=0.2)
    [state] = stable_states(machine, rsb=1)
    assert state.condensed_modes.tolist() == [1, 0] and not state.replica_symmetric
    assert state.q == approx(1 - 0.2 * state.chi) and state.q_of(0) == approx(state.q_min)
    assert state.q_min[0] > state.q_min[2] + 0.05


def test_a_scan_equals_solve():
    machine, w, temperatures = Machine(law="binary"), [0.5, 1.1, 1.4, 2.5], [0.15, 0.6, 1.2]
    grid = scan(machine, w=w, T=temperatures, rsb=1)
    assert grid.converged.all() and grid.rsb == 1
    for i, j in np.ndindex(4, 3):
        state = solve(machine.replace(w=w[i], temperature=temperatures[j]), rsb=1)
        assert (grid.phase[i, j], grid.approximate[i, j]) == (state.phase, state.approximate)
        for name in ("free_energy", "q", "q_min", "m", "chi", "chi_equilibrium"):
            assert grid[name][i, j].values == approx(getattr(state, name), abs=1e-7), name


def test_a_state_that_fails_is_reported_and_not_replaced_by_a_higher_one(monkeypatch):
    never_converge(monkeypatch)
    with pytest.raises(ConvergenceError, match="2-step RSB"):
        solve(Machine(w=0.5, temperature=0.5), rsb=2)
    with pytest.warns(AccuracyWarning, match="1 point.* did not converge"):
        assert scan(Machine(w=0.5), T=[0.5, 1.5], rsb=2).phase.values.tolist() == ["", "P"]


@pytest.mark.parametrize("seed", [0, 1, 2, 19, 43, 407, 193, 464])
def test_random_machines(seed):
    """19, 43 and 407 are at T = 0, with layers of very different widths.

    193 is very cold, and 464 is nearly frozen.
    """
    assert check_broken(seed) == ""


def test_a_step_that_collapses_is_not_taken_for_a_solution():
    machine = random_broken(np.random.default_rng([5, 106]))
    one, two, full = (solve(machine, rsb=rsb).free_energy for rsb in (1, 2, "full"))
    assert 0 < full - two < 0.3 * (full - one)


def test_bad_input_is_refused():
    for rsb in (-1, 1.5, 99, "half", None, True):
        with pytest.raises(InputError, match="rsb"):
            solve(Machine(), rsb=rsb)
    with pytest.raises(InputError, match="quadrature to auto"):
        solve(Machine(), rsb=1, quadrature="fourier")
    with pytest.raises(InputError, match="unknowns"):
        solve(Machine(depth=2000), rsb="full")
    state = solve(Machine(w=0, temperature=0.5), rsb=1)
    with pytest.raises(InputError, match="leave out rsb"):
        refine(state)
    for arguments in ({}, {"x": 1.1}, {"y": -1}, {"x": 0.5, "y": 1}, {"x": "a"}):
        with pytest.raises(InputError, match="q_of takes"):
            state.q_of(**arguments)


def test_the_picture_has_each_layers_steps_and_peaks():
    state = solve(Machine(w=0, kappa=0.3, temperature=0.5), rsb=2)
    left, right = state.plot(Figure().subplots(1, 2))
    assert [line.get_ydata()[-1] for line in left.lines] == approx(state.q)
    peaks = [line.get_xydata()[1] for line in right.lines if line.get_gid() == "peak"][:3]
    q, weights = np.transpose(peaks)
    assert weights.sum() == approx(1)
    assert (1 - weights @ q) / 0.5 == approx(state.chi_equilibrium[0], abs=1e-8)


def test_the_command_line(cli):
    machine = ("--w", 1.15, "-T", 0.1)
    approximate = cli("solve", *machine).out
    assert (
        "SG" in approximate and "phase may be wrong" in approximate and "--rsb full" in approximate
    )
    exact = cli("solve", *machine, "--rsb", "Full", "-o", "q.csv", "-o", "q.png")
    assert "F (ferromagnet)" in exact.out and "approximate" not in exact.out
    table = pandas.read_csv("q.csv")
    assert table.x.iloc[[0, -1]].tolist() == [0, 1] and table.q_1.is_monotonic_increasing
    refused = cli("solve", *machine, "--rsb", 1, "--digits", 20)
    assert refused.status == 2 and "leave out rsb" in refused.err
    assert (
        cli(
            "scan", "w=0.5:2:2", "-T", 0.3, "--rsb", 1, "-o", "s.nc", "-o", "s.png", "-o", "s.csv"
        ).status
        == 0
    )


@pytest.mark.parametrize("tau", [1e-3, 1.2e-3, 1.5e-3, 2e-3, 3e-3])
def test_just_below_the_glass_transition_q_follows_its_series(tau):
    state = solve(Machine(w=0, temperature=1 - tau), rsb="full")
    assert state.q[0] == approx(tau + tau**2, abs=1e-6)


def test_a_nearly_frozen_state_has_no_negative_entropy():
    machine = Machine(sigma=0.703, w=1.894, kappa=29.5, law="binary", temperature=0)
    assert solve(machine).entropy < 0 == solve(machine, rsb="full").entropy


@pytest.mark.parametrize(("weaker", "temperature"), [(0.2, 0.1), (0.7, 0.4), (0.5, 0.05)])
@pytest.mark.parametrize("joint", [0, 1e-3])
def test_two_unlike_glasses_each_get_their_own_q(weaker, temperature, joint):
    parts = [solve(Machine(w=0, sigma=s, temperature=temperature), rsb="full") for s in (1, weaker)]
    machine = Machine(w=0, sigma=(1, joint, weaker), depth=3, temperature=temperature)
    whole = solve(machine, rsb="full")
    mean = np.mean([s.free_energy for s in parts])
    assert whole.free_energy == approx(
        mean, abs=whole.error + parts[0].error + joint**2 / temperature
    )
    assert whole.q[::2] == approx([s.q[0] for s in parts], abs=2e-4) and whole.error < 1e-7


def test_the_cold_plateau_begins_near_one_half():
    state = solve(Machine(w=0, temperature=0.003), rsb="full")
    assert state.q_of(0.45)[0] < state.q_of(0.56)[0] == approx(state.q[0], abs=1e-15)


def test_q_of_x_follows_replaced_overlaps():
    """`verify(theory=…)` takes its moments from q(x), so it must see what the user changed."""
    state = solve(Machine(w=0, temperature=0.5), rsb=1)
    changed = dataclasses.replace(state, q=np.full(2, 0.4), q_min=np.full(2, 0.3))
    assert changed.q_of([0, 1])[0] == approx([0.3, 0.4])


def test_a_bond_with_almost_no_noise_has_the_limit_of_none():
    """Its layer's field is 10⁵ times wider than its noise."""
    machine = Machine(depth=2, law="uniform", w=2.7, rho=0.2, bias=-1.1, temperature=0)
    faint, fainter = (solve(machine.replace(sigma=(s, 0.8)), rsb=1) for s in (1e-3, 2e-5))
    assert fainter.q_min[2] < fainter.q[2] and fainter.m == approx(faint.m, abs=1e-5)
    assert fainter.free_energy == approx(faint.free_energy, abs=1e-6)


@pytest.mark.parametrize("w", [1.001, 1.002, 1.005])
def test_the_mixed_phase_beside_the_glass(w):
    """The full solution of a Gaussian mode has w χ_eq = 1."""
    states = [solve(Machine(w=w, temperature=0.9), rsb=rsb) for rsb in (1, 2, "full")]
    assert (np.diff([state.free_energy for state in states]) > 0).all()
    for state in states:
        assert state.phase == "F" and w * state.chi_equilibrium == approx([1, 1], abs=1e-8)


@pytest.mark.parametrize("temperature", [0.05, 0.4, 0.9])
def test_the_overlap_function_is_smooth_at_both_ends(temperature):
    """Ternary units that are never 0 are spins, and take twice the steps.

    At its foot, y = E φ‴² / 2 E φ″³ is q φ⁗² / 2, so q(x) is a straight line there.
    """
    spins, ternary = (
        solve(Machine(w=0, temperature=temperature, units=units), rsb="full")
        for units in ("spin", "ternary:-50")
    )
    x = np.linspace(0, 1, 2001)
    assert spins.q_of(x) == approx(ternary.q_of(x), abs=2e-3 if temperature < 0.2 else 1e-3)
    foot = temperature * np.array([0.001, 0.01, 0.03])
    slopes = spins.q_of(foot)[0] / foot
    assert slopes == approx(slopes[0], rel=5e-3)


@pytest.mark.parametrize("joint", [0, 1e-6])
def test_two_unlike_glasses_each_get_their_own_least_q(joint):
    alone = solve(Machine(w=0, sigma=0.7, bias=0.3, temperature=0.3), rsb="full")
    machine = Machine(w=0, depth=3, sigma=(1, joint, 0.7), bias=(0, 0, 0.3, 0.3), temperature=0.3)
    assert solve(machine, rsb="full").q_min == approx([0, 0, *alone.q_min], abs=2e-4)


@pytest.mark.parametrize(("units", "sigma"), [("spin", 0.3), ("bernoulli", 1)])
def test_a_glass_beside_a_machine_that_does_not_break(units, sigma):
    parts = Machine(w=0, temperature=0.35), Machine(w=0, units=units, sigma=sigma, temperature=0.35)
    kinds = ("spin", "spin", units, units)
    whole = Machine(w=0, depth=3, sigma=(1, 0, sigma), units=kinds, temperature=0.35)
    expected = np.concatenate([solve(part, rsb="full").q for part in parts])
    assert solve(whole, rsb="full").q == approx(expected, abs=2e-4)


def test_the_cold_chi_is_that_of_a_marginal_state():
    """χ is 1.59 T in the glass. With a faint noise, one step leaves a χ that σ does not move."""
    assert solve(Machine(w=0, temperature=0), rsb="full").chi.tolist() == [0, 0]
    assert solve(Machine(w=0, temperature=1e-4), rsb="full").chi == approx(1.59e-4, rel=0.06)
    faint, fainter = (solve(Machine(w=1, sigma=s, temperature=0), rsb=1) for s in (3e-3, 1e-4))
    assert fainter.chi == approx(faint.chi, abs=1e-3) and faint.chi[0] < 0.3
