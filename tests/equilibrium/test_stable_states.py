"""The list of locally stable states."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from benchmarks.random_machines import random_mixture
from benchmarks.stress import check_machine
from phasediag import Machine, scan, solve, stable_states
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from tests.equilibrium.support import assert_same, random_machine


def test_a_weaker_binary_mode_is_stable_alone_as_if_the_other_were_absent():
    machine = Machine(law="binary", sigma=0.3, w=(2, 1.7), temperature=0.5)
    stronger, weaker = stable_states(machine)
    for mode, state in enumerate((stronger, weaker)):
        alone = solve(machine.replace(w=machine.w[mode]))
        assert state.m[0, mode] == approx(alone.m[0, 0], abs=1e-11)
        assert state.m[0, 1 - mode] == 0
        assert state.free_energy == approx(alone.free_energy, abs=1e-12)


def test_a_weaker_gaussian_mode_is_never_stable():
    assert len(stable_states(Machine(sigma=0.3, w=(2, 1.99), temperature=0.1))) == 1


def test_hopfield_mixtures_are_odd_and_listed_once():
    """The symmetric mixtures of 1, 3 and 5 patterns have m = 1, 1/2 and 3/8 when cold."""
    states = stable_states(Machine(law="binary", sigma=0, w=[1] * 5, temperature=0.01))
    symmetric = [s.m[0][s.m[0] > 0] for s in states if np.ptp(s.m[0][s.m[0] > 0]) < 1e-9]
    assert [len(m) for m in symmetric] == [1, 3, 5]
    assert [m[0] for m in symmetric] == approx([1, 1 / 2, 3 / 8], abs=1e-9)


def test_mirror_images_are_one_state_until_the_machine_is_lopsided():
    machine = Machine(depth=2, law="binary", sigma=0.3, w=2, temperature=0.6)
    assert [s.condensed_modes.tolist() for s in stable_states(machine)] == [[1, 0]]
    lopsided = stable_states(machine.replace(widths=(1, 1, 1.01)))
    assert [s.condensed_modes.tolist() for s in lopsided] == [[0, 1], [1, 0]]


def test_dimerised_chains_and_domain_walls():
    machine = Machine(depth=4, law="binary", rho=0.1, sigma=0.3, w=2, temperature=0.6)
    patterns = [tuple(state.m[:, 0] > 0.7) for state in stable_states(machine)]
    assert {(1, 0, 0, 1), (1, 0, 1, 0)} <= set(patterns)
    assert (0, 1, 0, 1) not in patterns


@pytest.mark.parametrize("seed", range(10))
def test_the_list_begins_with_the_equilibrium_and_each_state_stays_put(seed):
    machine = random_machine(seed, most_modes=2)
    states = stable_states(machine)
    assert_same(states[0], solve(machine), 1e-9)
    assert all(a.free_energy < b.free_energy for a, b in pairwise(states))
    for state in states:
        assert_same(solve(machine, start=state), state, 1e-9)


@pytest.mark.parametrize(
    ("keywords", "free_energy"),
    [
        (
            dict(w=(0.86, 0.82, 0.79, 0.78), kappa=0.85, sigma=0, temperature=0.02, bias=0.17),
            -0.307873,
        ),
        (dict(w=(0.9, 0.89), kappa=0.7, sigma=0.1, temperature=0.1, bias=0.2), -0.329520),
    ],
)
def test_a_graded_mixture_of_sparse_modes_is_the_equilibrium(keywords, free_energy):
    state = solve(Machine(law="sparse:0.5", **keywords))
    assert (state.phase, state.free_energy) == ("CM", approx(free_energy, abs=1e-6))


@pytest.mark.parametrize("seed", [*range(12), 683])
def test_no_random_start_beats_a_mixture(seed):
    assert check_machine(seed, random_mixture) == ""


def test_a_mirror_image_takes_its_chi_with_it():
    """A dimerised chain of three layers leaves out one end, and either end may be found first."""
    machine = Machine(depth=2, law="binary", w=1.7)
    grid = scan(machine, T=np.linspace(0.1, 1.2, 12))
    assert np.ptp(grid.q.values[0]) > 0.02
    assert grid.q.values == approx((1 - grid.temperature * grid.chi).values, abs=1e-10)
    state = solve(machine.replace(temperature=0.2))
    flipped = replace(state, q=state.q[::-1], m=state.m_bar[::-1], m_bar=state.m[::-1])
    for found in (*stable_states(state.machine), solve(state.machine, start=flipped)):
        assert found.q == approx(1 - 0.2 * found.chi, abs=1e-10)


def test_so_it_does_at_zero_temperature_where_every_q_is_1():
    machine = Machine(depth=2, law="binary", w=1.7, temperature=0)
    theory, theta = ReplicaSymmetric(machine), pack(machine)
    for pattern in ([[1], [0]], [[0], [1]]):
        found = theory.relax(theta, theory.start(pattern))
        x, readings = theory.preferred(theta[None], found.x[None], found.readings[None])
        state = theory.report(theta[None], x, readings)
        field = 1.7 * state["m_bar"][0, 0, 0]
        assert field > 0.5
        assert state["chi"][0, 0] == approx(np.sqrt(2 / np.pi) * np.exp(-(field**2) / 2), abs=1e-10)
