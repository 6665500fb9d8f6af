"""Broken states of every kind of unit, with retrieved columns, and under a skewed law."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from benchmarks.broken import check_broken_units
from phasediag import ConvergenceError, Machine, scan, solve, stable_states
from phasediag.theory.parisi.theory import MORE_STEPS
from tests.broken.support import never_converge

ONE_STEP = json.loads((Path(__file__).parents[1] / "units_reference.json").read_text())["one_step"]
HOPFIELD = Machine(
    units=["spin", "gaussian"], law="binary", gain=1, w=0, retrieved=1, temperature=0
)
GLASSES = {
    "bernoulli": Machine(units="bernoulli", sigma=2, w=0, kappa=0.5, temperature=0.1),
    "ternary": Machine(units="ternary:0.2", w=0, kappa=2, bias_std=0.1, temperature=0.25),
    "gaussian": Machine(units=["spin", "gaussian"], w=1.3, kappa=0.5, temperature=0.25),
    "relu": Machine(units=["spin", "relu"], w=0, kappa=0.7, temperature=0.2),
    "skewed": Machine(law=[-1, -1, -1, 0, 3], w=1.4, temperature=0.2),
    "retrieval": HOPFIELD.replace(kappa=0.004, law="sparse:0.2", gain=2, temperature=0.5),
}


@pytest.mark.parametrize("name", ONE_STEP)
def test_reference_state(name):
    expected = dict(ONE_STEP[name])
    state = solve(Machine(**expected.pop("machine")), rsb=1)
    assert state.phase == expected.pop("phase") and not state.replica_symmetric
    for field, value in expected.items():
        assert getattr(state, field) == approx(value, abs=1e-8), field


@pytest.mark.parametrize("rsb", [1, "full"])
@pytest.mark.parametrize("name", GLASSES)
def test_the_energy_is_the_derivative_of_beta_f(name, rsb):
    machine = GLASSES[name]
    state, betas = solve(machine, rsb=rsb), np.array([0.999, 1.001]) / machine.temperature
    assert (state.q - state.q_min).min() > 1e-3 and state.free_energy > solve(machine).free_energy
    f = [solve(machine.replace(temperature=1 / b), rsb=rsb, start=state).free_energy for b in betas]
    assert (np.diff(betas * f) / np.diff(betas))[0] == approx(state.energy, abs=3e-7)


@pytest.mark.parametrize("name", GLASSES)
def test_the_energy_of_one_step_follows_from_its_overlaps(name):
    """The solver takes e = f + Ts, and never uses this formula."""
    machine = GLASSES[name]
    state, n = solve(machine, rsb=1), machine.layer_widths / machine.layer_widths.sum()
    q, chi, columns = state.q, state.chi, state.m_bar[0, machine.n_modes :]
    y = (state.chi_equilibrium - chi)[0] / (q - state.q_min)[0]
    noise = q @ chi[::-1] + machine.temperature * chi.prod() + y * (q.prod() - state.q_min.prod())
    w = np.r_[machine.bond_w[0], [machine.gain] * machine.retrieved]
    bond = w @ (state.m * state.m_bar)[0] + machine.bond_sigma[0] ** 2 * noise
    potentials = np.array([unit.potential for unit in machine.layer_units])
    own = potentials * state.self_overlap / 2 - machine.layer_bias_std**2 * state.chi_equilibrium
    expected = n @ own + n[1] * columns @ columns / 2 - np.sqrt(n.prod()) * bond
    assert state.energy == approx(expected, abs=1e-8)


@pytest.mark.parametrize(("rsb", "temperature"), [(2, 0), ("full", 0.3)])
def test_ternary_units_that_are_never_0_are_spins(rsb, temperature, monkeypatch):
    monkeypatch.setitem(MORE_STEPS, 16, 16)  # Both are to take the same steps.
    spins = Machine(law="binary", w=1.2, kappa=0.6, bias=0.1, temperature=temperature)
    state, expected = solve(spins.replace(units="ternary:-9"), rsb=rsb), solve(spins, rsb=rsb)
    assert state.free_energy + 9 == approx(expected.free_energy, abs=1e-9)
    for field in ("q", "q_min", "m", "chi", "chi_equilibrium", "entropy"):
        assert getattr(state, field) == approx(getattr(expected, field), abs=1e-6), field


def test_they_reach_the_published_ground_state_of_spins():
    state = solve(Machine(units="ternary:-9", w=0, temperature=0), rsb="full")
    assert abs(state.free_energy + 9 + 0.763166726) < state.error < 1e-7


def test_a_silent_machine_has_nothing_to_break():
    machine = Machine(units=["ternary:1.1", "relu", "relu"], depth=2, sigma=0.2, w=0, temperature=0)
    assert solve(machine, rsb=1).free_energy == approx(0, abs=1e-12)


def test_the_ground_state_is_the_limit_of_cold_ones():
    machine = Machine(units=["ternary:0.2", "relu"], w=0, bias=0.2, temperature=0)
    ground, cold = (solve(machine.replace(temperature=t), rsb=2) for t in (0, 1e-7))
    assert (ground.entropy, ground.at_eigenvalue) == (-np.inf, np.inf)
    assert ground.energy == ground.free_energy == approx(cold.energy, abs=1e-6)
    assert ground.q_min == approx(cold.q_min, abs=1e-5)


def test_hopfields_capacity_with_one_step():
    """Steffan and Kühn give κ = 0.138186 and m = 0.966777. Near that fold, m moves as a root."""
    machine = HOPFIELD.replace(kappa=0.137)
    [state] = [s for s in stable_states(machine) if s.phase == "F"]
    loads, m = [0.138180, 0.138183, 0.138185, 0.138186], []
    for kappa in loads:
        state = solve(machine.replace(kappa=kappa), rsb=1, start=state)
        assert state.phase == "F" and not state.replica_symmetric
        m.append(state.m[0, 1])
    load = np.polynomial.Polynomial.fit(m, loads, 3)
    peak = min(load.deriv().roots(), key=lambda root: abs(root - m[-1]))
    assert (load(peak), peak) == (approx(0.138186, abs=5e-7), approx(0.966777, abs=1e-6))
    assert solve(machine.replace(kappa=0.138187), rsb=1, start=state).phase == "SG"


@pytest.mark.parametrize("kappa", [0.04, 0.05])
def test_retrieval_that_is_all_but_frozen(kappa):
    state, symmetric = (solve(HOPFIELD.replace(kappa=kappa), rsb=rsb) for rsb in (1, 0))
    assert state.phase == "F" and state.free_energy == approx(symmetric.free_energy, abs=1e-11)


def test_a_scan_equals_solve_and_names_where_there_is_no_equilibrium():
    machine = Machine(units=["spin", "relu", "relu"], depth=2, w=0, bias=-0.1, temperature=0.1)
    sigmas = [0.2, 0.6, 0.8]
    grid = scan(machine, sigma=sigmas, rsb=1)
    assert grid.converged.all() and grid.phase.values.tolist() == ["P", "SG", "unbounded"]
    for i, sigma in enumerate(sigmas[:-1]):
        state = solve(machine.replace(sigma=sigma), rsb=1)
        for name in ("free_energy", "q", "q_min", "chi", "self_overlap"):
            assert grid[name][i].values == approx(getattr(state, name), abs=1e-7), name


def test_a_state_that_fails_is_reported(monkeypatch):
    never_converge(monkeypatch)
    with pytest.raises(ConvergenceError, match="2-step RSB"):
        solve(GLASSES["relu"], rsb=2)


@pytest.mark.parametrize("seed", [2, 3, 65])
def test_random_machines(seed):
    """In the first, a Gaussian layer has only a sixteenth of its potential left. In the last, its
    q is 250 times the other layer's."""
    assert check_broken_units(seed) == ""


def test_a_high_threshold_breaks_at_a_tiny_x():
    """The values are those of a separate solver, by nested Gauss–Legendre panels."""
    machine = Machine(
        units="bernoulli,relu", kappa=0.2, gain=1, w=0, bias=(-0.1, -1.5), temperature=0.03
    )
    state = solve(machine, rsb=1)
    assert state.free_energy == approx(-0.01445166612, abs=1e-10)
    assert state.q == approx([0.4072000911, 0.807113472], abs=1e-6)
    assert state.q_min == approx([0.2871156078, 0.4729879672], abs=1e-6)
    assert state.q_of([0.014298, 0.014299])[0] == approx([state.q_min[0], state.q[0]])


def test_a_ternary_glass_beside_its_first_order_line():
    machine = Machine(units="ternary:0.955", w=0, temperature=0.36)
    state = solve(machine, rsb=1)
    assert state.phase == "SG" and (state.q > state.q_min).all()
    assert state.free_energy > solve(machine).free_energy


@pytest.mark.parametrize(
    "options",
    [
        {  # The rise of the first layer dies out far below the top.
            "units": "bernoulli,gaussian,bernoulli",
            "depth": 2,
            "kappa": 60.07,
            "sigma": (1.512, 0.543),
            "bias": (-0.25, 0, 0),
            "bias_std": (0.245, 0.206, 0.106),
            "temperature": 1.57e-4,
        },
        {  # y leaps in the middle of the rise.
            "units": "ternary:0.662,gaussian",
            "widths": (3.1496, 0.01365),
            "gain": 1.948,
            "bias": (-0.25, 0),
            "temperature": 0.004176,
        },
    ],
)
def test_an_uneven_rise_is_the_limit_of_its_steps(options):
    machine = Machine(w=0, **options)
    four, eight, full = (solve(machine, rsb=rsb).free_energy for rsb in (4, 8, "full"))
    assert 0 < full - eight < 0.3 * (eight - four)


@pytest.mark.parametrize("rsb", [1, "full"])
def test_a_glass_near_its_collapse_is_still_broken(rsb):
    """The symmetric glass wins from σ = 1.3864, but the broken one only from about 1.403."""
    machine = Machine(
        units=("bernoulli", "relu"), w=0, kappa=2.12, bias=(-0.3343, -1.5), temperature=1e-4
    )
    assert solve(machine.replace(sigma=1.395), rsb=rsb).phase == "P"
    symmetric, broken = (solve(machine.replace(sigma=1.41), rsb=k) for k in (0, rsb))
    assert broken.phase == "SG" and broken.free_energy > symmetric.free_energy + 1e-3
