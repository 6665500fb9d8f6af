"""Identities that hold for every machine, on seeded random ones."""

import mpmath
import numpy as np
import pytest
from pytest import approx

from phasediag import Machine, solve
from phasediag.precise.equations import Equations
from phasediag.precise.start import unknowns
from phasediag.theory.layered.parameters import pack
from phasediag.theory.layered.symmetry import SYMMETRY
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from tests.equilibrium.support import LAWS, NUMBERS, assert_same, linearise, random_machine

seeds = pytest.mark.parametrize("seed", range(20))


def slope(function, step=1e-5):
    return (function(step) - function(-step)) / (2 * step)


def shares(machine):
    """Each bond's M over the number of spins."""
    widths = machine.layer_widths
    return np.sqrt(widths[1:] * widths[:-1]) / widths.sum()


def test_the_random_machines_cover_every_phase():
    assert {solve(random_machine(seed)).phase for seed in range(20)} >= {"SG", "F", "CM"}


@pytest.mark.parametrize("seed", range(8))
def test_the_free_energy_is_stationary_at_a_solution(seed):
    """f as a function of the order parameters comes from the real-space integrals."""
    machine = random_machine(seed, laws=("gaussian", "binary"), most_modes=2 - seed % 2)
    state, equations = solve(machine), Equations(mpmath.MPContext(), machine)
    solution, widths, temperature = unknowns(state), machine.layer_widths, machine.temperature

    def free_energy(x):
        chi = np.array([1 - x.get(("q", i, 0), 0) for i in range(len(widths))]) / temperature
        bonds = -(machine.bond_sigma**2) * temperature * chi[1:] * chi[:-1] / 2
        for (bond, mode), w in np.ndenumerate(machine.bond_w):
            bonds[bond] += w * x.get(("m", bond, mode), 0) * x.get(("m_bar", bond, mode), 0)
        layers = [
            float(a.work + a.heat) for a in (equations.layer(i, x)[1] for i in range(len(widths)))
        ]
        return shares(machine) @ bonds - widths @ layers / widths.sum()

    def slope_at(distance):
        def along(t):
            moved = zip(solution.items(), direction, strict=True)
            return free_energy({k: v * (1 + (distance + t) * d) for (k, v), d in moved})

        return slope(along)

    direction = np.random.default_rng(seed).normal(size=len(solution))
    assert free_energy(solution) == approx(state.free_energy, abs=1e-11)
    assert abs(slope_at(0)) < 1e-8
    assert abs(slope_at(0.1)) > 1e-6


@seeds
def test_only_the_explicit_dependence_of_the_free_energy_on_w_counts(seed):
    """This is its stationarity, for every law."""
    machine = random_machine(seed)
    state, change = solve(machine), np.random.default_rng(seed).normal(size=machine.bond_w.shape)
    found = slope(lambda t: solve(machine.replace(w=machine.bond_w + t * change)).free_energy)
    expected = -shares(machine) @ (change * state.m * state.m_bar).sum(axis=1)
    assert found == approx(expected, abs=1e-7)


@seeds
def test_the_energy_is_the_derivative_of_beta_f(seed):
    machine = random_machine(seed)
    state, beta = solve(machine), 1 / machine.temperature

    def beta_f(t):
        return (beta + t) * solve(machine.replace(temperature=1 / (beta + t))).free_energy

    assert slope(beta_f, 1e-4) == approx(state.energy, abs=1e-7)
    assert state.entropy == approx(beta * (state.energy - state.free_energy), abs=1e-10)


@pytest.mark.parametrize("variant", ["warm", "zero temperature", "ring"])
@pytest.mark.parametrize("seed", range(10))
def test_the_jacobian_equals_finite_differences(seed, variant):
    machine, rng = random_machine(seed), np.random.default_rng(seed)
    if variant == "ring":
        machine = machine.replace(depth="inf", sigma=0.6, w=machine.w[0])
    machine = machine.replace(temperature=0) if variant == "zero temperature" else machine
    both, q = (
        rng.uniform(0.1, 0.6, (2, *machine.bond_w.shape)),
        rng.uniform(0.3, 0.9, machine.n_layers),
    )
    x = ReplicaSymmetric(machine).start(both, q)
    jacobian = linearise(machine, x)[1]
    for entry in np.flatnonzero(x):
        unit = np.eye(x.size)[entry].reshape(x.shape)
        column = slope(lambda t, unit=unit: linearise(machine, x + t * unit)[0]).ravel()
        np.testing.assert_allclose(jacobian[:, entry], column, rtol=0, atol=1e-7)


@pytest.mark.parametrize("law", LAWS)
def test_the_pivots_and_the_reduced_jacobian_agree_on_stability(law):
    """Newton's method from random points finds saddles as well as stable states."""
    verdicts = []
    for seed in range(30):
        machine, rng = random_machine(seed, laws=[law]), np.random.default_rng(seed)
        if seed % 2:  # Loosely tied bonds compete, which makes saddles with any law.
            machine = machine.replace(rho=machine.mode_rho / 20, w=2 * machine.bond_w)
        theory, shape = ReplicaSymmetric(machine), machine.bond_w.shape
        for _ in range(4):
            start = rng.uniform(-0.3, 0.7, shape) * (rng.random(shape[1]) < 0.8)
            found = theory.relax(pack(machine), theory.start(start), stable=False)
            if found is None or not found.amplitude:
                continue
            j = linearise(machine, found.x)[1]
            c = ~theory.roots
            relaxed = np.linalg.solve(np.eye(c.sum()) - j[c][:, c], j[c][:, ~c])
            leading = np.linalg.eigvals(j[~c][:, ~c] + j[~c][:, c] @ relaxed).real.max()
            assert (SYMMETRY in found.unstable) == (leading > 1), machine
            verdicts.append(leading > 1)
    assert 0 < sum(verdicts) < len(verdicts)


@pytest.mark.parametrize("factor", [1e-6, 3.7, 1e6])
@pytest.mark.parametrize("seed", range(10))
def test_scaling_every_energy_changes_no_order_parameter(seed, factor):
    machine = random_machine(seed)
    energies = ("sigma", "w", "bias", "bias_std", "temperature")
    state = solve(machine)
    scaled = solve(machine.replace(**{k: factor * np.array(getattr(machine, k)) for k in energies}))
    assert_same(scaled, state, 1e-9, ("q", "m", "m_bar", "entropy", "at_eigenvalue"))
    assert scaled.phase == state.phase
    assert scaled.free_energy / factor == approx(state.free_energy, abs=1e-10)
    assert scaled.energy / factor == approx(state.energy, abs=1e-9)


@seeds
def test_reversing_the_chain_mirrors_the_state(seed):
    machine = random_machine(seed)
    flipped = {"widths": machine.widths, "sigma": machine.bond_sigma, "w": machine.w}
    state = solve(machine)
    mirror = solve(machine.replace(**{name: value[::-1] for name, value in flipped.items()}))
    assert mirror.q[::-1] == approx(state.q, abs=1e-9)
    assert abs(mirror.m[::-1]) == approx(abs(state.m_bar), abs=1e-9)
    assert abs(mirror.m_bar[::-1]) == approx(abs(state.m), abs=1e-9)
    assert_same(mirror, state, 1e-9, NUMBERS[3:])


@seeds
def test_the_sign_of_rho_only_flips_every_other_bond(seed):
    machine = random_machine(seed)
    state, other = solve(machine), solve(machine.replace(rho=-machine.mode_rho))
    flips = (-1) ** np.arange(machine.n_bonds)[:, None]
    assert other.m == approx(flips * state.m, abs=1e-10)
    assert other.m_bar == approx(flips * state.m_bar, abs=1e-10)
    assert_same(other, state, 1e-10, ("q", *NUMBERS[3:]))


@seeds
def test_the_order_of_the_modes_and_the_sign_of_the_bias_do_not_matter(seed):
    machine = random_machine(seed)
    changed = {"w": machine.bond_w[:, ::-1], "rho": machine.mode_rho[::-1], "bias": -machine.bias}
    state, other = solve(machine), solve(machine.replace(**changed))
    assert other.m[:, ::-1] == approx(state.m, abs=1e-9)
    assert_same(other, state, 1e-9, ("q", *NUMBERS[3:]))


def test_the_sparse_law_with_no_zeros_is_the_binary_law():
    machine = Machine(depth=2, rho=0.4, w=(2, 1.5), sigma=0.5, temperature=0.4)
    assert_same(solve(machine.replace(law="sparse:1")), solve(machine.replace(law="binary")), 1e-12)
