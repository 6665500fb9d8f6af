"""Both fast rules, against the real-space integrals of `refine`."""

import warnings

import pytest
from pytest import approx

from phasediag import AccuracyWarning, InputError, Machine, refine, scan, solve
from tests.equilibrium.support import assert_same

WARM = [
    Machine(w=1.3, sigma=0.6, kappa=0.5),
    Machine(w=0.5, temperature=0.9, depth=3),
    Machine(law="binary", w=1.8, sigma=0.6, bias=0.3, temperature=0.7),
    Machine(law="sparse:0.2", w=(2, 1.9), sigma=0.4, bias_std=0.2),
    Machine(law="binary", depth="inf", rho=-0.5, w=1.5, sigma=0.4),
]
COLD = [
    Machine(w=2, temperature=0.001, bias=0.2),
    Machine(depth=3, rho=(0.3, 0.8), w=(2, 1.9), temperature=0),
    Machine(law="binary", w=2, sigma=0.7, kappa=0.01, temperature=0.02),
    Machine(law="sparse:0.05", depth=2, rho=0.5, w=3, sigma=0.2, temperature=0),
    Machine(law="uniform", w=2, sigma=0.3, bias=0.4, bias_std=0.1, temperature=0.05),
    Machine(law="uniform", w=3, kappa=100, temperature=0),
    Machine(law="laplace", w=4, sigma=0.3, bias=-0.4, temperature=0.05),
    Machine(law="laplace", w=3, kappa=0.1, bias=0.3, temperature=0),
]


@pytest.mark.parametrize("machine", WARM + COLD)
def test_each_rule_agrees_with_the_real_space_integrals(machine):
    state = solve(machine)
    precise = refine(state, 16)
    assert_same(state, precise, 1e-10)
    for rule in ["fourier", "hermite"] if machine in WARM else ["fourier"]:
        forced = solve(machine, quadrature=rule, nodes=200 if rule == "hermite" else None)
        assert forced.quadrature == rule
        assert_same(forced, precise, 1e-10)


@pytest.mark.parametrize("nodes", [372, 400, 1000])
def test_more_nodes_than_numpy_can_give(nodes):
    machine = Machine(w=0.5, temperature=0.5)
    state = solve(machine, quadrature="hermite", nodes=nodes)
    assert_same(state, refine(state, 16), 1e-10)


def test_auto_takes_hermite_for_a_narrow_field_and_fourier_for_a_cold_one():
    narrow = solve(Machine(w=1.001, sigma=0.1))
    assert narrow.quadrature == "hermite"
    assert_same(narrow, refine(narrow, 16), 1e-11)
    assert solve(Machine(w=2, temperature=0.1)).quadrature == "fourier"


def test_hermite_is_badly_wrong_when_cold_and_says_so():
    machine = Machine(w=2, temperature=0.1)
    with pytest.warns(AccuracyWarning, match="hermite is inaccurate.*auto"):
        state = solve(machine, quadrature="hermite", nodes=100)
    assert abs(state.at_eigenvalue - 3.34) > 1
    assert solve(machine).at_eigenvalue == approx(3.34, abs=5e-3)
    with pytest.warns(AccuracyWarning, match="hermite is inaccurate"):
        scan(machine, T=[0.1, 1.5], quadrature="hermite")


def test_hermite_warns_exactly_when_it_misses_the_tolerance():
    machine = Machine(w=0.5, temperature=0.6)
    right, verdicts = float(refine(solve(machine), 16).at_eigenvalue), set()
    for nodes in (8, 32, 64, 200, 400):
        with warnings.catch_warnings(record=True, action="always") as caught:
            state = solve(machine, quadrature="hermite", nodes=nodes)
        assert bool(caught) == (abs(state.at_eigenvalue / right - 1) > 1e-8)
        verdicts.add(bool(caught))
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("machine", "options", "cause"),
    [
        (Machine(law="laplace"), {"quadrature": "hermite"}, "laplace law.*auto or fourier"),
        (Machine(law="uniform"), {"quadrature": "hermite"}, "uniform law.*auto or fourier"),
        (Machine(law="binary", w=[1] * 30), {"quadrature": "hermite"}, "too many"),
        (Machine(temperature=0), {"quadrature": "hermite"}, "T = 0"),
        (Machine(), {"quadrature": "simpson"}, "simpson.*hermite or fourier"),
        (Machine(), {"nodes": 50}, "nodes.*hermite"),
        (Machine(), {"quadrature": "hermite", "nodes": 0}, "nodes"),
        (Machine(), {"quadrature": "hermite", "nodes": 10**9}, "nodes"),
    ],
)
def test_a_rule_that_cannot_serve_is_refused(machine, options, cause):
    with pytest.raises(InputError, match=cause):
        solve(machine, **options)
    with pytest.raises(InputError, match=cause):
        scan(machine, bias=[0, 1], **options)
