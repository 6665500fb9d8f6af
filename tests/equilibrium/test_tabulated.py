"""Laws given as data, against sums and integrals that share nothing with the solver."""

import warnings
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, optimize, special, stats

from phasediag import AccuracyWarning, Machine, boundary, diagram, scan, solve, stable_states

SKEWED = [0, 0, 0, 0, 1, 4]
Z, GAUSS = np.polynomial.hermite_e.hermegauss(60)


def listed(values):
    return stats.zscore(values), np.full(len(values), 1 / len(values))


def quantile_rule(law):
    """The tanh-sinh rule in the law's probability, whose nodes reach far into both tails."""
    t = np.linspace(-3.6, 3.6, 721)
    p = special.expit(np.pi * np.sinh(t))
    x = np.where(t < 0, law.ppf(p), law.isf(p[::-1]))
    return (x - law.mean()) / law.std(), 0.01 * np.pi * np.cosh(t) * p * p[::-1]


def spin_map(machine, rule, m, q):
    """The image (m, q) and the free energy of a square RBM of spins whose two layers are alike."""
    (values, chances), w, temperature = rule, np.array(machine.w), machine.temperature
    u = np.array(np.meshgrid(*[values] * len(w))).reshape(len(w), -1)
    p = np.prod(np.meshgrid(*[chances] * len(w)), axis=0).ravel()
    z, gauss = (Z, GAUSS / GAUSS.sum()) if machine.sigma else (np.zeros(1), np.ones(1))
    h = (machine.bias + (w * m) @ u)[:, None] + machine.sigma * q**0.5 * z
    t, log_cosh = np.tanh(h / temperature), np.logaddexp(h / temperature, -h / temperature)
    f = w @ m**2 / 2 - machine.sigma**2 * (1 - q) ** 2 / (4 * temperature)
    return u @ (p * (t @ gauss)), p @ t**2 @ gauss, f - temperature * p @ log_cosh @ gauss


def iterated(machine, rule, m):
    q = 0.5
    for _ in range(2000):
        last, (m, q, f) = m, spin_map(machine, rule, m, q)
        if abs(m - last).max() < 1e-13:
            break
    return f, m


@pytest.mark.parametrize("bias", [0, 0.15, -0.4])
def test_every_sign_is_searched(bias):
    machine = Machine(law=SKEWED, w=(2, 1.8), sigma=0.2, temperature=0.6, bias=bias)
    starts = np.array(list(product([-0.5, 0, 0.5], repeat=2)))
    ends = [iterated(machine, listed(SKEWED), start + 1e-3) for start in starts]
    f, m = min(ends, key=lambda end: end[0])
    state = solve(machine)
    assert state.free_energy == approx(f, abs=1e-11)
    assert state.m[0] == approx(m if bias else m * np.sign(m[0]), abs=1e-9)
    assert state.m_bar == approx(state.m, abs=1e-9)
    energies = np.array([each.free_energy for each in stable_states(machine)])
    assert np.diff(energies).min(initial=1) > 1e-9
    for f, _ in ends:
        assert abs(energies - f).min() < 1e-10


@pytest.mark.parametrize(
    "keywords",
    [
        {"units": "bernoulli,relu", "w": (3, 2.8), "bias": -0.3},
        {"units": "ternary:0.2", "w": 2, "bias": 0.1},
        {"depth": 3, "rho": 0.3, "w": (2, 1.5), "bias": (0.3, -0.3, 0.2, 0)},
    ],
)
def test_the_opposite_law_has_the_opposite_overlaps(keywords):
    up, down = (
        solve(Machine(law=sign * np.array(SKEWED), sigma=0.3, temperature=0.4, **keywords))
        for sign in (1, -1)
    )
    assert abs(up.m).max() > 0.1 and up.free_energy == approx(down.free_energy, abs=1e-12)
    assert np.array([up.m, up.m_bar]) == approx(-np.array([down.m, down.m_bar]), abs=1e-9)


def test_a_free_sign_is_reported_as_positive():
    """The middle bond is absent, so only the upper half feels the bias."""
    machine = Machine(law=SKEWED, depth=3, w=[[2], [0], [2]], sigma=0.2, temperature=0.6)
    machine = machine.replace(bias=(0, 0, 0.2, 0.2))
    grid = scan(machine, temperature=np.linspace(0.4, 0.8, 5))
    assert (np.sign(grid.m.values[..., 0]) == [1, 0, -1]).all()
    assert (solve(machine.replace(bias=0)).m[[0, 2]] > 0.1).all()


@pytest.mark.parametrize("law", [stats.gamma(2), stats.t(3), stats.lognorm(1)])
def test_one_mode_against_an_integral(law):
    state = solve(Machine(law=law, w=2, sigma=0, temperature=0.7, bias=0.2))
    mean, deviation = law.mean(), law.std()

    def integrands(x):
        u = (x - mean) / deviation
        h = (2 * state.m.item() * u + 0.2) / 0.7
        return np.array([u * np.tanh(h), np.tanh(h) ** 2, np.logaddexp(h, -h)]) * law.pdf(x)

    m, q, log_cosh = integrate.quad_vec(integrands, *law.support(), epsabs=1e-11, epsrel=0)[0]
    assert [state.m.item(), state.q[0]] == approx([m, q], abs=1e-9) and abs(m) > 0.3
    assert state.free_energy == approx(m * m - 0.7 * log_cosh, abs=1e-9)


@pytest.mark.parametrize("law", [stats.gamma(2), stats.t(4)])
def test_two_modes_against_a_double_integral(law):
    machine = Machine(law=law, w=(2, 1.95), sigma=0, temperature=0.8)
    state = solve(machine)
    m, q, f = spin_map(machine, quantile_rule(law), state.m[0], state.q[0])
    assert state.phase == "CM"
    assert [*state.m[0], state.q[0], state.free_energy] == approx([*m, q, f], abs=1e-9)


def test_a_heavy_tail_in_a_relu_layer_between_correlated_bonds():
    law, rho, temperature = stats.lognorm(0.6), 0.4, 0.5
    machine = Machine(law=law, units="spin,relu,spin", depth=2, rho=rho, w=[[1.6], [1.3]])
    machine = machine.replace(sigma=0, temperature=temperature, bias=(0, -0.2, 0))
    state = solve(machine, start=solve(machine.replace(law="laplace")))
    u, p = quantile_rule(law)
    pairs = (1 - rho) * np.outer(p, p) + rho * np.diag(p)
    h = 1.6 * state.m[0, 0] * u[:, None] + 1.3 * state.m_bar[1, 0] * u - 0.2
    x = np.maximum(h / (2 * temperature) ** 0.5, -1e3)
    s = (2 * temperature) ** 0.5 * (x + np.pi**-0.5 / special.erfcx(-x))
    expected = [np.sum(pairs * s * factor) for factor in (u[:, None], u, s)]
    assert [state.m_bar[0, 0], state.m[1, 0], state.q[1]] == approx(expected, abs=2e-9)
    assert abs(state.m).min() > 0.2


@pytest.mark.parametrize(
    ("name", "near", "keywords"),
    [
        ("binary", [-1, -1, 1, 1 + 1e-7], {"w": (2, 1.9), "depth": 2, "rho": 0.6, "bias": 0.1}),
        ("binary", [-1, -1, 1, 1 + 1e-7], {"units": "spin,gaussian", "retrieved": 2, "w": 0}),
        ("sparse:0.2", [-1, *[0] * 8, 1 + 1e-8], {"w": (2, 1.9, 1.8), "temperature": 0}),
        ("uniform", np.arange(20_000), {"w": 2, "depth": 2, "rho": -0.5}),
        ("laplace", stats.gennorm(1 + 1e-7), {"w": (2, 1.9)}),
    ],
)
def test_the_data_route_gives_a_built_in_laws_results(name, near, keywords):
    noise = {"gain": 1, "kappa": 0.02} if "retrieved" in keywords else {"sigma": 0.5}
    machine = Machine(law=near, **{"temperature": 0.5} | noise | keywords)
    assert machine.loading_law.tabulated
    state, known = solve(machine), solve(machine.replace(law=name))
    assert (state.phase, state.replica_symmetric) == (known.phase, known.replica_symmetric)
    for field in ("q", "chi", "m", "m_bar", "free_energy", "energy", "at_eigenvalue"):
        assert abs(getattr(state, field)) == approx(abs(getattr(known, field)), rel=1e-6), field
    assert state.m.any()


@pytest.mark.parametrize("temperature", [0, 0.01, 0.05])
def test_the_error_of_the_atoms_is_shown(temperature):
    """The exponential law, whose overlap at T = 0 is E|u| = 2/e."""
    machine = Machine(law=stats.expon(), w=2, sigma=0, temperature=temperature)
    with pytest.warns(AccuracyWarning, match="the law expon are not resolved") as caught:
        state = solve(machine)
    m, beta = state.m.item(), 1 / (temperature or 1e-12)

    def log_cosh(u):
        return np.logaddexp(2 * beta * m * u, -2 * beta * m * u) / beta * np.exp(-1 - u)

    f = m * m - sum(integrate.quad(log_cosh, *ends, epsabs=1e-13)[0] for ends in ((-1, 0), (0, 60)))
    assert abs(state.free_energy - f) < state.error < 1e-3
    if not temperature:  # The atoms give χ = 0, and the density does not.
        assert "the phase may be wrong" in str(caught[0].message)


def test_scans_and_lines_warn_of_that_error_too():
    machine = Machine(law=stats.expon(), w=2, sigma=0, temperature=0.03, bias=0.5)
    with pytest.warns(AccuracyWarning, match="not resolved"):
        grid = scan(machine, temperature=[0.03, 1])
    assert grid.error[0] > 1e-9 and grid.error[1] < 1e-11
    with pytest.warns(AccuracyWarning, match="not resolved"):
        boundary(machine.replace(w=1.5), ("bias", 0.8, 2))
    with warnings.catch_warnings(action="error"):
        solve(machine.replace(law=SKEWED))


def test_a_scan_finds_the_right_sign():
    machine = Machine(law=SKEWED, w=(1.5, 1.4), sigma=0.2, temperature=0.9)
    axes = {"w": np.linspace(0.8, 1.6, 12), "bias": np.linspace(-0.2, 0.2, 4)}
    grid = scan(machine, **axes)
    for (i, w), (j, bias) in product(*map(enumerate, axes.values())):
        state = solve(machine.replace(w=(w, w * 1.4 / 1.5), bias=bias))
        assert grid.m.values[i, j] == approx(state.m, abs=1e-8)
    assert grid.m.min() < -0.1 and grid.m.max() > 0.1


def coexistence(bias, temperature):
    """The w at which a noiseless RBM orders: the least c²/2 over the gain from the field c u."""
    u, p = listed(SKEWED)

    def w(c):
        rise = np.cosh(c * u / temperature) + np.tanh(bias / temperature) * np.sinh(
            c * u / temperature
        )
        return c * c / (2 * temperature * p @ np.log(rise))

    ends = sorted([-0.1 * bias, -9 * bias])
    return optimize.minimize_scalar(w, bounds=ends, options={"xatol": 1e-9}).fun


@pytest.mark.parametrize("bias", [0.002, 0.02, -0.2])
def test_a_bias_makes_the_onset_first_order(bias):
    machine = Machine(law=SKEWED, sigma=0, temperature=0.8, bias=bias)
    [onset] = boundary(machine, ("w", 0, 2))
    assert (onset.kind, onset.order) == ("P/F", 1)
    assert onset.value == approx(coexistence(bias, 0.8), abs=1e-8)
    below, above = (solve(machine.replace(w=onset.value + step)) for step in (-1e-4, 1e-4))
    assert below.phase == "P" and above.m.item() * bias < 0


def test_without_a_bias_it_stays_continuous():
    [onset] = boundary(Machine(law=SKEWED, sigma=0, temperature=0.8), ("w", 0, 2))
    assert (onset.kind, onset.order, onset.value) == ("P/F", 2, approx(0.8, abs=1e-10))


def test_a_diagram_across_the_bias():
    machine = Machine(law=SKEWED, sigma=0, temperature=0.8)
    chart = diagram(machine, x=("w", 0, 2), y=("bias", -0.5, 0.5), spinodals=True)
    lines = {kind: [each for each in chart.lines if each.kind == kind] for kind in ("P/F", "F/F")}
    assert chart.complete and [len(each) for each in lines.values()] == [2, 1]
    assert lines["F/F"][0].y == approx(0, abs=1e-9)
    for line in lines["P/F"]:
        away = abs(line.y) > 1e-3
        assert line.order == 1
        assert line.x[away] == approx([coexistence(b, 0.8) for b in line.y[away]], abs=1e-7)
    spinodals = [line for line in chart.lines if line.kind == "spinodal"]
    growth_is_one = [s for s in spinodals if s.x == approx(0.8 * np.cosh(s.y / 0.8) ** 2, abs=1e-6)]
    assert np.ptp(np.concatenate([line.y for line in growth_is_one])) == approx(1)


def test_a_tiny_jump_is_traced_past_the_glass_temperature():
    """There q responds so steeply that Landau's expansion needs a smaller push."""
    machine = Machine(law=[58.64, 51.94, 46.3, 43.59], sigma=0.71, bias=0.004, kappa=0.3)
    chart = diagram(machine)
    assert chart.complete and [point.kind for point in chart.points] == ["triple"]
    assert [line.order for line in chart.lines if line.kind == "P/F"] == [1]


def test_a_line_between_relative_signs_ends_where_the_second_mode_fades():
    machine = Machine(law=[46.38, 40.52, 48.33, 55.34, 50.94, 48.4], w=(0.85, 1), sigma=0.29)
    machine = machine.replace(kappa=0.3)
    chart = diagram(machine, x=("w", 1.5, 3), y=("T", 0.9, 1.3))
    [line] = [each for each in chart.lines if each.kind == "CM/CM"]
    w, temperature = line.x.max(), line.y[line.x.argmax()]
    sides = (machine.replace(w=(0.85 * w, w), temperature=temperature + t) for t in (-0.01, 0.01))
    assert chart.complete and sorted(np.sign(solve(side).m.prod()) for side in sides) == [-1, 1]
