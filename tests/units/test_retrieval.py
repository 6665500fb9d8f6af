"""Hopfield's model, the compositional phase of Tubiana and Monasson, and the ternary glass."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx
from scipy.optimize import brentq

from phasediag import (
    Diagram,
    Machine,
    diagram,
    solve,
    stable_states,
)
from phasediag.model.axes import moved

HOPFIELD = Machine.named("hopfield")


def only(d, kind):
    [line] = [line for line in d.lines if line.kind == kind]
    return line


def spinodals(d):
    return [line for line in d.lines if line.kind == "spinodal"]


def test_a_zoom_on_the_capacity_keeps_it():
    d = diagram(HOPFIELD, ("kappa", 0.12, 0.14), ("T", 0, 0.06), spinodals=True)
    assert [x for s in spinodals(d) for x in s.x[s.y == 0]] == approx([0.137905566], abs=1e-9)
    assert only(d, "metastable AT").x.min() == 0.12


def test_the_diagram_of_amit_gutfreund_and_sompolinsky(cli):
    run = cli("diagram", "--machine", "Hopfield", "-o", "d.json")
    assert run.status == 0 and "mixture" not in run.err
    d = Diagram.load("d.json")
    glass, jump, at = (only(d, kind) for kind in ("P/SG", "SG/F", "metastable AT"))
    exact, capacity = sorted(spinodals(d), key=lambda line: line.approximate)
    assert not exact.approximate and 0.025 < exact.y.min() == capacity.y.max() < 0.04
    assert glass.y == approx(1 + np.sqrt(glass.x), abs=1e-9)
    assert jump.order == 1 and jump.x[jump.y == 0] == approx([0.051854], abs=1e-6)
    assert capacity.x[capacity.y == 0] == approx([0.137905566], abs=1e-9)
    assert [d.phase_at(0.04, 0), d.phase_at(0.06, 0), d.phase_at(0.1, 1.4)] == ["F", "SG", "P"]
    assert [at.x.min(), at.x.max()] == approx([0.051854, 0.13819], abs=1e-5)
    assert [d.metastable_at(kappa, 0.1) for kappa in (0.02, 0.1, 0.15)] == [(), ("F",), ()]
    ax = d.plot(Figure().add_subplot())
    assert "F\nmetastable" in {text.get_text() for text in ax.texts}
    assert at.y.max() < ax.child_axes[0].get_ylim()[1] < 2 * at.y.max()
    assert not d.plot(Figure().add_subplot(), inset=False).child_axes

    kappa, temperature = at.x[len(at.x) // 2], at.y[len(at.x) // 2]
    state = solve(HOPFIELD.replace(kappa=kappa, temperature=temperature), start="F")
    assert state.phase == "F" and state.at_eigenvalue == approx(1, abs=1e-7)


@pytest.mark.parametrize("change", [{"gain": 1.3}, {"temperature": 0.9}])
def test_a_paramagnet_that_is_too_cold_to_exist_falls_to_the_glass(change):
    warm = HOPFIELD.replace(temperature=1.6)
    state = solve(cold := warm.replace(**change), start=solve(warm))
    assert state.phase == "SG" and state.q == approx(solve(cold).q)


def test_gaussian_patterns_are_not_retrieved():
    assert solve(HOPFIELD.replace(kappa=0.001, law="gaussian")).phase == "SG"


def test_the_number_of_retrieved_units_grows_as_one_over_p():
    sparsities = np.array([0.5, 0.3, 0.15, 0.1, 0.05, 0.02])
    machines = (
        Machine.named("tubiana-monasson", law=f"sparse:{p}", retrieved=int(0.6 / p) + 2)
        for p in sparsities
    )
    counts = np.array([solve(machine).condensed_modes[0] for machine in machines])
    assert counts[:3].tolist() == [1, 2, 3]
    assert np.polyfit(np.log(sparsities[3:]), np.log(counts[3:]), 1)[0] == approx(-1, abs=0.05)


def test_regions_count_their_retrieved_units():
    machine = Machine.named("tubiana-monasson", retrieved=4)
    d = diagram(machine, ("p", 0.2, 0.5), ("bias0", -0.27, -0.19))
    assert d.complete and sorted(region.retrieved for region in d.regions) == [0, 1, 2, 3]
    assert {"1", "2", "P"} <= {text.get_text() for text in d.plot(Figure().add_subplot()).texts}


def test_the_ternary_glass_has_its_tricritical_point():
    """Ghatak and Sherrington: on the continuous line Q = T, which turns first order at T = ⅓."""
    d = diagram(Machine(units="ternary", w=0), ("D", 0.5, 1.2), ("T", 0.15, 0.7))
    [point], [line] = d.points, [line for line in d.lines if line.order == 2]
    assert d.complete and point.kind == "tricritical"
    assert [point.x, point.y] == approx([0.5 + np.log(4) / 3, 1 / 3], abs=2e-4)
    x, y = line.x[line.y != point.y], line.y[line.y != point.y]
    assert x == approx(0.5 + y * np.log(2 * (1 - y) / y), abs=1e-9)


def test_a_result_serves_as_a_machine(cli, tmp_path):
    flags = ["--units", "Bernoulli, ReLU", "--gain", 0.8, "--bias", "-0.4,-0.3", "--json"]
    (tmp_path / "state.json").write_text(first := cli("solve", *flags).out)
    assert json.loads(first)["machine"]["units"] == ["bernoulli", "relu"]
    assert cli("solve", "--machine", "state.json", "--json").out == first
    assert "gain" not in cli("solve", "--machine", "state.json", "--sigma", 1).out


@pytest.mark.parametrize(("threshold", "temperature"), [(4, 0.9), (4, 0.5), (12, 0.9), (30, 0.3)])
def test_a_high_threshold_puts_the_state_where_the_potential_vanishes(threshold, temperature):
    """There Γ = (1 − q)/T is 1, to within the remaining potential, which is below 1e-4."""
    machine = Machine(units="spin,relu", gain=1, w=0, kappa=0.5, bias=(0, -threshold))
    state = solve(machine.replace(temperature=temperature))
    assert state.q[0] == approx(1 - temperature, abs=1e-4 if temperature == 0.5 else 1e-12)


def test_a_start_whose_potential_is_tiny_by_chance_converges():
    machine = HOPFIELD.replace(units="spin,relu", bias=(0, -1), temperature=0.83474192)
    start = solve(machine.replace(kappa=0.108336))
    cold = machine.replace(kappa=0.09608565)
    assert solve(cold, start=start).q == approx(solve(cold).q, abs=1e-10)


@pytest.mark.parametrize(
    ("fixed", "x", "y"),
    [
        ({"bias": (0, -0.5)}, ("kappa", 1e-3, 0.5), ("temperature", 0, 1.5)),
        ({"bias": (0, -4)}, ("kappa", 1e-3, 0.5), ("temperature", 0, 1.5)),
        ({"kappa": 0.01987372}, ("bias1", -1, 0), ("temperature", 0.05, 1.2)),
        ({"temperature": 0.6}, ("kappa", 0.01, 0.5), ("bias1", -3, 0.5)),
    ],
)
def test_relu_retrieval_sets_in_by_a_jump_however_faint(fixed, x, y):
    machine = HOPFIELD.replace(units="spin,relu", **fixed)
    d = diagram(machine, x, y, workers=1)
    onsets = [line for line in d.lines if line.kind == "P/F"]
    assert d.complete and onsets and all(line.order == 1 for line in onsets)
    assert {point.kind for point in d.points} <= {"triple", "AT junction"}
    for line in onsets:
        a, b = line.x[len(line.x) // 2], line.y[len(line.y) // 2]
        sides = (moved(machine, **{x[0]: a, y[0]: b + step}) for step in (-1e-5, 1e-5))
        assert {solve(side).phase for side in sides} == {"P", "F"}


@pytest.mark.parametrize("kappa", [1e-6, 1.03e-4, 3e-3])
def test_the_glass_of_a_very_light_load_is_found(kappa):
    """Hopfield's glass obeys q = E tanh²(βz√(κq)/[1 − β(1 − q)]), here by Gauss–Hermite."""
    beta, (z, weights) = 1 / 0.979365, np.polynomial.hermite_e.hermegauss(60)

    def excess(q):
        field = beta * z * np.sqrt(kappa * q) / (1 - beta * (1 - q))
        return weights @ np.tanh(field) ** 2 / weights.sum() - q

    states = stable_states(Machine.named("hopfield", kappa=kappa, temperature=1 / beta))
    [glass] = [state for state in states if state.phase == "SG"]
    assert glass.q[0] == approx(brentq(excess, 1 - 1 / beta + 1e-9, 0.9, xtol=1e-14), abs=1e-9)
