"""Cases that catch a naive solver."""

from math import acosh, inf, sqrt

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq, minimize_scalar

from phasediag import InputError, Machine, boundary, solve, stable_states
from tests.equilibrium.support import LAWS, assert_same


@pytest.mark.parametrize("law", LAWS)
def test_a_hundred_millionth_either_side_of_the_curie_point(law):
    """Landau's expansion gives m² = 3(1 − T) over the law's kurtosis."""
    kurtosis = dict(zip(LAWS, (3, 1, 1.8, 6, 5), strict=True))[law]
    below, on, above = (
        solve(Machine(law=law, sigma=0, w=1, temperature=1 + step)) for step in (-1e-8, 0, 1e-8)
    )
    assert (below.phase, on.phase, above.phase) == ("F", "P", "P")
    assert below.m[0, 0] == approx(sqrt(3e-8 / kurtosis), rel=1e-4)
    assert above.m[0, 0] == on.m[0, 0] == 0


def test_the_default_machine_is_on_the_triple_point_and_takes_the_least_ordered_phase():
    state = solve(Machine())
    assert (state.phase, state.replica_symmetric) == ("P", True)
    assert state.q.tolist() == [0, 0]
    assert state.at_eigenvalue == approx(1, abs=1e-14)


@pytest.mark.parametrize("distance", [1e-3, 1e-5, 1e-8])
def test_just_inside_the_spin_glass(distance):
    """at_eigenvalue − 1 ≈ (4/3)(1 − T)² drowns in round-off, and the phase must not."""
    inside, outside = (solve(Machine(w=0.5, temperature=1 + s * distance)) for s in (-1, 1))
    assert (inside.phase, inside.replica_symmetric) == ("SG", False)
    assert (outside.phase, outside.replica_symmetric) == ("P", True)
    assert inside.q == approx([distance] * 2, rel=distance + 1e-6)
    assert inside.at_eigenvalue - 1 == approx(4 / 3 * distance**2, rel=0.01, abs=1e-13)


def test_a_bias_makes_the_onset_first_order_long_before_the_mode_grows():
    machine = Machine(sigma=0.2, temperature=0.2, bias=1)
    [jump] = boundary(machine, ("w", 0, 5))
    assert (jump.kind, jump.order, jump.value) == ("P/F", 1, approx(2.401, abs=5e-4))
    assert solve(machine.replace(w=jump.value - 1e-7)).m[0, 0] == 0
    assert solve(machine.replace(w=jump.value + 1e-7)).m[0, 0] == approx(0.64, abs=5e-3)
    assert [state.phase for state in stable_states(machine.replace(w=153))] == ["F", "P"]
    assert [state.phase for state in stable_states(machine.replace(w=154))] == ["F"]


@pytest.mark.parametrize("p", [0.1, 0.5, 0.8])
def test_every_sparse_law_composes_when_cold_even_with_a_weak_second_mode(p):
    machine = Machine(law=f"sparse:{p}", sigma=0, w=(1, 0.1), temperature=0.002)
    state = solve(machine)
    assert state.phase == "CM"
    assert state.m[0] == approx([sqrt(p), sqrt(p) * (1 - p)], abs=1e-6)


@pytest.mark.parametrize("law", [*LAWS, "sparse:0.3", "sparse:0.4"])
def test_kurtosis_above_three_composes_near_the_onset(law):
    phase = "CM" if law in ("laplace", "sparse:0.2", "sparse:0.3") else "F"
    assert solve(Machine(law=law, sigma=0.3, w=(1.05, 1.049))).phase == phase


def test_the_gaussian_law_composes_only_when_bonds_rank_the_modes_differently():
    machine = Machine(depth=2, sigma=0.3, rho=0.3, temperature=0.6)
    assert solve(machine.replace(w=[[2, 1], [1, 2]])).phase == "CM"
    assert solve(machine.replace(w=[[2, 1], [2, 1]])).phase == "F"


def test_equal_gaussian_modes_are_a_first_order_line():
    [found] = boundary(Machine(w=(2, 1), sigma=0.5), ("w2", 1.1, 3))
    assert (found.kind, found.order, found.value) == ("F/F", 1, approx(2, abs=1e-8))


def test_a_weaker_mode_with_a_larger_rho_condenses_first():
    machine = Machine(depth=2, sigma=0.5, w=(1, 0.9), rho=(0.1, 0.9))
    first = boundary(machine, ("w", 0.5, 1.2))[0]
    assert (first.kind, first.value) == ("P/F", approx(1 / (0.9 * sqrt(1.9)), abs=1e-9))
    state = solve(machine.replace(w=(0.85, 0.85 * 0.9)))
    assert (state.m > 0).tolist() == [[False, True], [False, True]]


def test_a_ring_of_equal_gaussian_modes_is_reported_on_the_first():
    machine = Machine(w=(2, 2), sigma=0.5, temperature=0.7)
    [state], alone = stable_states(machine), solve(machine.replace(w=2))
    assert_same(solve(machine), state, 1e-12)
    assert state.m[0].tolist() == [approx(alone.m[0, 0], abs=1e-10), 0]
    assert_same(state, alone, 1e-10, ("q", "free_energy", "entropy"))


def test_the_ring_of_the_gaussian_bulk_at_zero_rho_is_reported_on_the_first_bond():
    """With one bond ordered, a layer has the field of an RBM whose noise is √2 times larger."""
    [state] = stable_states(Machine(depth=inf, w=2, sigma=0.5, temperature=0.7))
    rbm = solve(Machine(w=2, sigma=0.5 * sqrt(2), temperature=0.7))
    assert state.m[:, 0].tolist() == [approx(rbm.m[0, 0], abs=1e-10), 0]
    assert_same(state, rbm, 1e-10, ("q", "free_energy", "energy", "at_eigenvalue"))


DIMERS = Machine(law="binary", depth=5, rho=0.3, w=2, sigma=0.3, temperature=0.6)


def test_a_deep_machine_with_small_rho_dimerises():
    assert solve(DIMERS).m[:, 0] == approx([0.995, 0.317, 0.980, 0.319, 0.982], abs=5e-4)


@pytest.mark.parametrize("depth", [6, 7, 20, 21])
def test_a_dimerised_chain_has_a_domain_wall_where_the_depth_is_even(depth):
    strong = solve(DIMERS.replace(depth=depth, rho=0.1)).m[:, 0] > 0.7
    assert strong.sum() == (depth + 1) // 2
    assert not (strong[1:] & strong[:-1]).any()


def test_a_swept_bias_jumps_at_the_two_spinodals_and_nowhere_else():
    temperature, biases = 0.3, np.linspace(0, 0.8, 401)

    def bias_that_holds(m):
        def excess(bias):
            return np.tanh((m + bias) / temperature) + np.tanh((m - bias) / temperature) - 2 * m

        return brentq(excess, 0, 2)

    end_of_f = -minimize_scalar(lambda m: -bias_that_holds(m), bounds=(0.3, 0.99)).fun
    end_of_p = temperature * acosh(1 / sqrt(temperature))
    assert end_of_p < 0.4 < 0.55 < end_of_f
    state = None
    for path, spinodal in ((biases, end_of_f), (biases[::-1], end_of_p)):
        overlaps = []
        for bias in path:
            machine = Machine(law="binary", sigma=0, temperature=temperature, bias=bias)
            state = solve(machine, start=state)
            overlaps.append(state.m[0, 0])
        [jump] = np.flatnonzero(abs(np.diff(overlaps)) > 0.1)
        assert (path[jump] - spinodal) * (path[jump + 1] - spinodal) < 0


def test_a_start_keeps_its_branch_and_its_signs():
    machine = Machine(law="binary", depth=2, rho=-0.8, sigma=0.2, w=(2, 1.8), temperature=0.3)
    weaker = next(state for state in stable_states(machine) if not state.m[:, 0].any())
    followed = solve(machine.replace(temperature=0.301), start=weaker)
    assert followed.m == approx(weaker.m, abs=1e-3)
    assert followed.m[0, 1] > 0 > followed.m[1, 1]
    assert followed.free_energy > solve(followed.machine).free_energy + 0.01


@pytest.mark.parametrize("start", [0.5, Machine(), "like"])
def test_a_start_must_be_a_state_of_a_like_machine(start):
    start = solve(Machine(w=(2, 1))) if start == "like" else start
    with pytest.raises(InputError, match="start"):
        solve(Machine(w=2), start=start)


def test_a_long_chain_of_uncorrelated_bonds():
    """Release 0.1.0 found this value by condensing one bond at a time."""
    assert solve(Machine(depth=1000, w=2)).free_energy == pytest.approx(-1.2110958832481, abs=1e-12)
