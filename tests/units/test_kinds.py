"""Every kind of unit in the registry: its φ against mpmath, and its averages against SciPy."""

import mpmath as mp
import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from phasediag import Machine
from phasediag.model.units import UNITS
from phasediag.theory.layered.overlaps import actual, compressed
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


@pytest.mark.parametrize("name", UNITS)
def test_slopes_and_entropy(name):
    unit = UNITS[name]
    cases = [(0.3, 0.5, 0.7), (-0.2, 0.9, 0.05), (-0.95, 1, 0.1), (-1, 1, 0.1), (-30, 0.2, 0.4)]
    with mp.workdps(60):
        for case in cases + [(0.1, -0.6, 0.3), (1e-9, 0.4, 0.2)] * unit.bounded:
            h, a, t = map(mp.mpf, case)
            right = [*mp.diffs(lambda h: phi(unit, h, a, t), h, 4)]  # noqa: B023
            right.append(mp.diff(lambda t: phi(unit, h, a, t), t))  # noqa: B023
            assert unit.slopes(*case) == approx(list(map(float, right)), rel=2e-10, abs=2e-15)


@pytest.mark.parametrize("name", UNITS)
def test_phi_bends_where_its_kind_says(name):
    unit, (a, temperature) = UNITS[name], (0.8, 1e-3)
    centre, width = unit.bend(a, temperature)
    for h in np.linspace(-1, 1, 41):
        if width == np.inf or abs((abs(h) if unit.mirrored else h) - centre) > 25 * width:
            assert abs(unit.slopes(h, a, temperature)[3]) < 1e-2
    assert width == np.inf or abs(unit.slopes(centre + width, a, temperature)[3]) > 1


def image(machine, values):
    """The right-hand sides of the equations, and their Jacobian, at a table of actual values."""
    chain = ReplicaSymmetric(machine).chain(pack(machine))
    return linearise(machine, compressed(chain, values).ravel())


@pytest.mark.parametrize("name", UNITS)
@pytest.mark.parametrize(("variance", "temperature"), [(1e-4, 0.5), (0.3, 0.4), (0.7, 1e-3)])
def test_averages_over_a_gaussian_field(name, variance, temperature):
    text, unit = name + ":0.3" * UNITS[name].tunable, UNITS[name]
    machine = Machine(units=(text, "ternary"), w=0, bias=0.15, temperature=temperature)
    found = image(machine, np.array([[0, 0, 0, 0], [variance, 0, 0, 0.2]]))[0][0]
    a, spread = machine.layer_units[0].potential - 0.2, variance**0.5
    centre, width = unit.bend(a, temperature)
    bends = [
        (s * centre + k * min(width, 1) - 0.15) / spread for s in (1, -1) for k in (-40, 0, 40)
    ]

    def mean(order, power):
        def term(z):
            slope = unit.slopes(0.15 + spread * z, a, temperature)[order]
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
            return density * function(u, unit.slopes(0.6 * u - 0.1, unit.potential, temperature))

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
    assert actual(chain, compressed(chain, values.reshape(2, 6))).ravel() == approx(values)
