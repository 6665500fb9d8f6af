"""The responses against closed forms: also beside a line, where differences would fail."""

import math

import mpmath
import numpy as np
import pytest

from phasediag import Machine, scan, solve


@pytest.mark.parametrize("units", ["spin", "ternary:0.3", "gaussian", "bernoulli,relu"])
def test_the_modes_of_a_paramagnet(units):
    state = solve(Machine(units=units, w=(0.6, 0.3, 0), sigma=0.3, kappa=0.4, T=1.2))
    (chi, chi_bar), w = state.chi, np.array([0.6, 0.3, 0])
    assert state.phase == "P"
    np.testing.assert_allclose(state.mode_susceptibility, [chi / (1 - w**2 * chi * chi_bar)], 1e-11)


def test_a_paramagnet_of_spins():
    """e = −μσ²/T, with μ = √κ/(1 + κ), and each spin answers a bias as if it were free."""
    state = solve(Machine(w=0.5, sigma=0.9, kappa=0.25, T=1.5))
    assert not state.magnetisation.any()
    assert state.susceptibility == pytest.approx(1 / 1.5, rel=1e-12)
    assert state.specific_heat == pytest.approx(0.4 * 0.9**2 / 1.5**2, rel=1e-11)


def free_unit(values, potential, bias, temperature):
    """The mean of s, Var(s)/T and Var(E)/T², by summing over s."""
    energy = potential * values**2 / 2 - bias * values
    weights = np.exp(-energy / temperature)
    return (
        np.average(values, weights=weights),
        np.cov(values, aweights=weights, ddof=0) / temperature,
        np.cov(energy, aweights=weights, ddof=0) / temperature**2,
    )


@pytest.mark.parametrize(
    ("kind", "values", "potential"),
    [
        ("spin", np.array([-1.0, 1]), 0),
        ("bernoulli", np.array([0.0, 1]), 0),
        ("ternary:0.4", np.array([-1.0, 0, 1]), 0.8),
        ("gaussian", np.linspace(-9, 9, 181), 1),
        ("relu", (np.arange(10**5) + 0.5) * 1e-4, 1),
    ],
)
def test_free_units(kind, values, potential):
    state = solve(Machine(units=kind, w=0, sigma=0, bias=-0.3, T=0.7))
    found = state.magnetisation[0], state.susceptibility, state.specific_heat
    assert found == pytest.approx(free_unit(values, potential, -0.3, 0.7), rel=1e-7)
    assert state.mode_susceptibility.item() == pytest.approx(found[1], rel=1e-12)


@pytest.mark.parametrize("temperature", [0, 0.01, 3])
def test_gaussian_units_obey_equipartition(temperature):
    """Their susceptibility is the mean resolvent, which solves χ = 1/(1 − σ²χ)."""
    state = solve(Machine(units="gaussian", w=0.3, sigma=0.4, bias=0.5, T=temperature))
    chi = (1 - math.sqrt(1 - 4 * 0.16)) / (2 * 0.16)
    assert state.specific_heat == pytest.approx(0.5, rel=1e-7)
    assert [state.susceptibility, *state.magnetisation] == pytest.approx([chi, chi / 2, chi / 2])


def curie_weiss(temperature):
    """The specific heat and the mode's susceptibility where m = m̄ = tanh(m/T), and e = −m²/2."""
    with mpmath.workdps(50):
        t = mpmath.mpf(temperature)
        m = mpmath.findroot(lambda m: mpmath.tanh(m / t) / m - 1, (1e-9, 1), "bisect", maxsteps=200)
        chi = (1 - m * m) / t
        return float(m * m * chi / (t * (1 - chi))), float(chi / (1 - chi * chi))


@pytest.mark.parametrize("units", ["spin", "ternary:-80"])
@pytest.mark.parametrize("gap", [0.9, 0.5, 1e-3, 1e-6, 1e-8])
def test_both_sides_of_the_curie_point(gap, units):
    """Round-off in T itself moves a response by 1e-16/gap. Such ternary units are never 0."""
    machine, tolerance = Machine(law="binary", sigma=0, units=units), 1e-7 + 1e-13 / gap
    below, above = (solve(machine.replace(T=1 + side * gap)) for side in (-1, 1))
    found = below.specific_heat, below.mode_susceptibility.item()
    assert found == pytest.approx(curie_weiss(1 - gap), rel=tolerance)
    assert above.specific_heat == pytest.approx(0, abs=1e-9)
    assert above.mode_susceptibility.item() == pytest.approx(
        (1 + gap) / (gap * (2 + gap)), rel=tolerance
    )


def test_on_the_line_the_mode_s_is_infinite_and_the_rest_are_the_paramagnet_s():
    state = solve(Machine(w=1, sigma=0.5))
    assert state.mode_susceptibility.item() == math.inf
    assert (state.susceptibility, state.specific_heat) == pytest.approx((1, 0.125))


def test_along_a_ring_of_states_a_mode_s_is_infinite():
    """The ring's other responses are those of one mode, which is one of its states."""
    ring, one = solve(Machine(w=(2, 2), bias=0.1)), solve(Machine(w=2, bias=0.1))
    along = abs(ring.m[0]).argmin()
    assert ring.mode_susceptibility[0, along] == math.inf
    for name in ("magnetisation", "susceptibility", "specific_heat"):
        assert getattr(ring, name) == pytest.approx(getattr(one, name), rel=1e-7)


@pytest.mark.parametrize("gap", [1e-3, 1e-6])
def test_the_cusps_at_the_glass_transition(gap):
    """With κ = 1 this is the model of Sherrington and Kirkpatrick.

    There q = τ + τ²/3 + …, with τ = 1 − T, and e = −(1 − q²)/2T. So C = ½ + O(τ²) below the line.
    """
    state = solve(Machine(w=0, T=1 - gap))
    assert state.phase == "SG"
    assert state.specific_heat == pytest.approx(0.5, abs=3 * gap**2 + 1e-9)
    assert state.susceptibility == pytest.approx(1 - gap**2 / 3, abs=gap**3 + 1e-10)


def test_parisi_s_susceptibility_is_constant_in_the_glass():
    """It is 1/σ. So the mode's diverges at w = σ, where the SG/F line is vertical."""
    state = solve(Machine(w=0.6, T=0.5), rsb="full")
    assert state.susceptibility == pytest.approx(1, abs=1e-4) and state.chi[0] < 0.8
    assert state.mode_susceptibility.item() == pytest.approx(1 / (1 - 0.6**2), rel=3e-4)


def test_the_symmetric_glass_when_cold():
    """Here Tχ = 1 − q, and e = −χ + Tχ²/2. At T = 0, χ = √(2/π) and dχ/dT = 1/π, so C = 0."""
    grid = scan(Machine(w=0), T=[0, 1e-6, 1e-4, 1e-3, 1e-2])
    slope = math.sqrt(2 / math.pi) * (math.pi**2 / 12 - 1 / (2 * math.pi))
    assert grid.specific_heat[0] == 0
    assert grid.susceptibility[0] == pytest.approx(math.sqrt(2 / math.pi), rel=1e-12)
    for temperature, heat in zip(grid.temperature[1:], grid.specific_heat[1:], strict=True):
        assert heat / temperature == pytest.approx(slope, rel=3 * temperature.item() + 1e-3)


def test_free_spins_follow_curie_s_law_down_to_zero_temperature():
    state = solve(Machine(w=0, sigma=0, T=0))
    assert (state.susceptibility, state.specific_heat) == (math.inf, 0)


@pytest.mark.parametrize("depth", [4, "inf"])
def test_the_modes_of_a_deep_paramagnet(depth):
    """Solve m = χ(B + ρA) and m̄ = χ(A + ρB) on all bonds, with a field added to one B."""
    machine = Machine(depth=depth, w=0.7, rho=-0.6, sigma=0.3, T=1.3, bias=0.2)
    state, bonds, layers = solve(machine), machine.n_bonds, machine.n_layers
    chi = np.zeros((2 * bonds, 2 * bonds))  # Each m, and then each m̄.
    for b in range(bonds):
        chi[b, b], chi[bonds + b, bonds + b] = state.chi[b], state.chi[(b + 1) % layers]
        if b or machine.periodic:
            below = bonds + (b - 1) % bonds
            chi[b, below] = chi[below, b] = -0.6 * state.chi[b]
    couplings = 0.7 * np.roll(np.eye(2 * bonds), bonds, axis=1)
    slopes = np.linalg.solve(np.eye(2 * bonds) - chi @ couplings, chi).diagonal()[:bonds]
    assert state.phase == "P"
    np.testing.assert_allclose(state.mode_susceptibility[:, 0], slopes, 1e-11)
