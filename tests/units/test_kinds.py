"""Every kind of unit in the registry: its φ against mpmath, and its averages against SciPy."""

import mpmath as mp
import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from phasediag import Machine
from phasediag.model.units import UNITS
from phasediag.theory.layer.unit import piece_records, thermal
from phasediag.theory.layered.overlaps import actual, compressed, scaling
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric
from tests.equilibrium.support import LAWS, linearise


def phi(unit, h, a, temperature):
    """φ from its definition, which knows only the unit's values."""
    if unit.bounded:
        total = sum(mp.exp((h * s - a * s * s / 2) / temperature) for s in unit.values)
    else:
        width = mp.sqrt(2 * temperature / a)
        total = mp.exp(h * h / (2 * a * temperature)) * width * mp.sqrt(mp.pi) / 2
        total *= mp.erfc((unit.low - h / a) / width)
    return temperature * mp.log(total)


def slopes(unit, h, a, temperature):
    """φ, its first four derivatives, and the entropy, from the solver's pieces."""
    one = thermal(piece_records(unit), 0, len(unit.pieces), h, a, temperature)
    return h * one.place - one.cost + temperature * one.log_mass, *one[3:]


@pytest.mark.parametrize("name", UNITS)
def test_slopes_and_entropy(name):
    unit = UNITS[name]
    cases = [(0.3, 0.5, 0.7), (-0.2, 0.9, 0.05), (-0.95, 1, 0.1), (-1, 1, 0.1), (-30, 0.2, 0.4)]
    with mp.workdps(60):
        for case in cases + [(0.1, -0.6, 0.3), (1e-9, 0.4, 0.2)] * unit.bounded:
            h, a, t = map(mp.mpf, case)
            right = [*mp.diffs(lambda h: phi(unit, h, a, t), h, 4)]  # noqa: B023
            right.append(mp.diff(lambda t: phi(unit, h, a, t), t))  # noqa: B023
            assert slopes(unit, *case) == approx(list(map(float, right)), rel=2e-10, abs=2e-15)


@pytest.mark.parametrize("name", UNITS)
def test_phi_bends_where_its_layer_says_and_nowhere_else(name):
    unit, temperature = UNITS[name], 1e-3
    machine = Machine(units=name, w=0.2, sigma=0.3, bias=0.4, temperature=temperature)
    theory = ReplicaSymmetric(machine)
    theory.relax(pack(machine), theory.start(0.0))
    layer = theory.solver.room.layers[-1]
    bends, a = theory.solver.room.bends[: layer["n_bends"]], layer["potential"]
    for h in np.linspace(-1, 1, 41):
        if (abs(h - bends["field"]) > 25 * bends["width"]).all():
            assert abs(slopes(unit, h, a, temperature)[3]) < 1e-2
    for h in bends["field"] + bends["width"]:
        assert abs(slopes(unit, h, a, temperature)[3]) > 1
    assert bool(len(bends)) != unit.linear


def image(machine, values):
    """The right-hand sides of the equations, and their Jacobian, at a table of actual values."""
    chain = ReplicaSymmetric(machine).chain(pack(machine))
    return linearise(machine, compressed(scaling(chain), values).ravel())


@pytest.mark.parametrize("name", UNITS)
@pytest.mark.parametrize(("variance", "temperature"), [(1e-4, 0.5), (0.3, 0.4), (0.7, 1e-3)])
def test_averages_over_a_gaussian_field(name, variance, temperature):
    text, unit = name + ":0.3" * UNITS[name].tunable, UNITS[name]
    machine = Machine(units=(text, "ternary"), w=0, bias=0.15, temperature=temperature)
    found = image(machine, np.array([[0, 0, 0, 0], [variance, 0, 0, 0.2]]))[0][0]
    a, spread = machine.layer_units[0].potential - 0.2, variance**0.5
    width = temperature if unit.bounded else temperature**0.5
    bends = [(s * a / 2 + k * width - 0.15) / spread for s in (1, 0, -1) for k in (-40, 0, 40)]

    def mean(order, power):
        def term(z):
            slope = slopes(unit, 0.15 + spread * z, a, temperature)[order]
            return slope**power * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

        return quad(term, -10, 10, points=np.clip(bends, -9, 9), epsabs=1e-13, limit=200)[0]

    assert found[[0, -1]] == approx([mean(1, 2), mean(2, 1)], abs=1e-11)


@pytest.mark.parametrize("name", ["ternary:0.3", "relu"])
@pytest.mark.parametrize(("law", "reach"), [("uniform", 3**0.5), ("laplace", 30)])
@pytest.mark.parametrize("temperature", [0.3, 0.004])
def test_averages_over_a_law_with_a_density(name, law, reach, temperature):
    machine = Machine(units=name, law=law, sigma=0, w=1.5, bias=-0.1, temperature=temperature)
    found = image(machine, np.array([[0, 0, 0.4, 0], [0, 0.4, 0, 0]]))[0][0]
    unit = machine.layer_units[0]

    def mean(function):
        def term(u):
            density = 0.5 / reach if law == "uniform" else np.exp(-abs(u) * 2**0.5) / 2**0.5
            return density * function(u, slopes(unit, 0.6 * u - 0.1, unit.potential, temperature))

        return quad(term, -reach, reach, points=[-1 / 3, 0, 1 / 6, 2 / 3], epsabs=1e-12, limit=200)[
            0
        ]

    right = [mean(lambda u, s: s[1] ** 2), mean(lambda u, s: u * s[1]), mean(lambda u, s: s[2])]
    assert found[[0, 2, 3]] == approx(right, abs=2e-8)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("temperature", [0, 0.4])
def test_the_jacobian_against_differences(law, temperature):
    """Every kind is a layer, and the inner ones have four correlated loadings."""
    kinds = [name + ":0.3" * unit.tunable for name, unit in UNITS.items()]
    machine = Machine(
        units=kinds,
        widths=np.linspace(1, 2, len(kinds)),
        law=law,
        w=(0.9, 0.6),
        rho=(0.5, 0.2),
        sigma=0.5,
        bias=np.linspace(-0.3, 0.2, len(kinds)),
        temperature=temperature,
    )
    rng = np.random.default_rng(0)
    values = rng.uniform(0.2, 0.7, (len(kinds), 6))
    values[0, 1:3] = values[-1, 3:5] = 0
    step = 1e-5 * rng.normal(size=values.shape) * (values > 0)
    ahead, behind = (image(machine, values + sign * step)[0] for sign in (1, -1))
    predicted = image(machine, values)[1] @ step.ravel()
    assert predicted == approx((ahead - behind).ravel() / 2, abs=1e-11)


def test_compression_is_undone():
    machine = Machine.named("hopfield")
    chain, values = ReplicaSymmetric(machine).chain(pack(machine)), np.geomspace(1e-9, 1e6, 12)
    assert actual(
        scaling(chain), compressed(scaling(chain), values.reshape(2, 6))
    ).ravel() == approx(values)
