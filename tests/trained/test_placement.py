"""The fitted ensemble of other units, its phase and its place on the diagram."""

import pytest
from pytest import approx

from phasediag import Machine, Network, draw, locate, solve
from phasediag.trained.ensemble import fit_ensemble
from phasediag.trained.placement import divisors, nearest_line, position, rescaled
from phasediag.trained.spectrum import spectrum


def fitted(network, law=None):
    return fit_ensemble(network, [spectrum(matrix) for matrix in network.weights], law)[0]


def test_only_a_relu_layer_keeps_its_biases():
    units = ("gaussian", "spin", "relu")
    network = draw(Machine(units=units, depth=2, w=3, bias=-1, bias_std=0.5), 100)
    ensemble, own = fitted(network), network.biases[2]
    assert ensemble.units == units
    assert (ensemble.bias, ensemble.bias_std) == ((0, 0, own.mean()), (0, 0, own.std()))


@pytest.mark.parametrize("law", ["gaussian", "binary", "uniform", "laplace", "sparse:0.333"])
def test_columns_that_can_be_retrieved_give_their_law(law):
    network = draw(Machine.named("hopfield", law=law, kappa=0.2), 400)
    ensemble, true = fitted(network), network.machine.loading_law
    assert (ensemble.loading_law.name, ensemble.retrieved > 0) == (true.name, not true.normal)
    assert ensemble.loading_law.p == approx(true.p, rel=0.05)
    assert fitted(Network(network.weights)).retrieved == 0


def test_hopfields_machine_is_placed_in_its_phase_of_retrieval(no_diagram):
    [checkpoint] = locate(draw(Machine.named("hopfield", kappa=0.03), 600), starts=0).checkpoints
    assert (checkpoint.phase, checkpoint.misfits) == ("F", ())
    assert "may be retrieved" in " ".join(checkpoint.caveats)


@pytest.mark.parametrize(
    ("keywords", "names"),
    [
        ({"units": "ternary:0.2,spin"}, ("/σ", "/σ")),
        ({"units": "ternary:0.1,relu", "bias": (0, -0.3), "bias_std": (0, 0.2)}, ("/σ", "/σ²")),
        ({"units": "gaussian,spin,gaussian", "depth": 2, "sigma": (0.3, 0.5)}, ("/σ", "/σ²")),
        ({"units": "gaussian,spin,spin", "depth": 2}, ("", "")),
        ({"units": "gaussian,relu", "w": 0.5, "bias": (0, 0.3)}, ("", "")),
    ],
)
def test_the_machine_on_the_diagram_has_the_same_state(keywords, names):
    machine = Machine(**{"w": 1.5, "sigma": 0.4, "temperature": 0.6} | keywords)
    scaled = rescaled(machine)
    assert divisors(machine) == names
    assert position(machine) == approx((scaled.bond_w.max(), scaled.temperature))
    state, same = solve(machine), solve(scaled)
    assert (same.phase, same.at_eigenvalue) == (state.phase, approx(state.at_eigenvalue))
    assert same.free_energy != state.free_energy or scaled is machine
    ratio = scaled.temperature / machine.temperature
    assert same.q == approx(state.q * [1 if u.bounded else ratio for u in machine.layer_units])


def test_the_distance_to_hopfields_line_of_freezing():
    """At κ = 1 it is T = 2σ², for w below √2 σ."""
    line = nearest_line(Machine(units="spin,gaussian", w=0, sigma=0.5, temperature=0.6))
    assert (line.kind, line.distance) == ("P/SG", approx(0.4, rel=1e-4))


def test_the_nearest_line_may_be_the_end_of_the_equilibrium():
    """Two Gaussian layers exist while w + σ²/w < 1."""
    line = nearest_line(Machine(units="gaussian", w=0.7, sigma=0.3))
    assert (line.kind, line.w, line.distance) == ("unbounded", approx(0.9), approx(0.2))


@pytest.mark.parametrize(("w", "expected"), [(0.6, "P"), (1.3, "unbounded")])
def test_an_ensemble_without_an_equilibrium_is_a_result(no_diagram, w, expected):
    assert locate(draw(Machine(units="gaussian", w=w, sigma=0.2), 100), starts=0).phase == expected
