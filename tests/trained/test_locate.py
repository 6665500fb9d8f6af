import json

import h5py
import numpy as np
import pytest

from phasediag import (
    AccuracyWarning,
    ConvergenceError,
    InputError,
    Machine,
    Network,
    draw,
    locate,
    solve,
)
from phasediag.runtime.files import to_json
from phasediag.trained import phase
from phasediag.trained.placement import nearest_line


def as_bits(network):
    """The weights and biases of units in {0, 1} that have the network's distribution."""
    arrays = {f"W{bond}": 4 * matrix for bond, matrix in enumerate(network.weights)}
    sums = [np.zeros(width) for width in network.widths]
    for bond, matrix in enumerate(network.weights):
        sums[bond] += matrix.sum(axis=1)
        sums[bond + 1] += matrix.sum(axis=0)
    return arrays | {f"bias{layer}": -2 * total for layer, total in enumerate(sums)}


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"w": 0.8, "sigma": 0.4}, "P"),
        ({"w": 0, "temperature": 0.5}, "SG"),
        ({"w": 2, "temperature": 0.8}, "F"),
        ({"w": (2, 1.8), "sigma": 0.3, "temperature": 0.4}, "F"),
        ({"w": (2, 1.8), "sigma": 0.3, "temperature": 0.4, "law": "sparse:0.1"}, "CM"),
        ({"w": 2, "sigma": (1, 0.6), "depth": 2, "rho": -0.6}, "F"),
    ],
)
def test_a_drawn_network_gives_back_its_parameters_in_both_units(no_diagram, keywords, expected):
    machine = Machine(**keywords)

    def in_bits(network):
        keywords = {"units": "01", "rows": "lower", "temperature": machine.temperature}
        return locate(as_bits(network), starts=0, **keywords)

    small, network = draw(machine, 50), draw(machine, 1000)
    for spins, bits in zip(locate(small, starts=0).bonds, in_bits(small).bonds, strict=True):
        assert (bits.sigma, *bits.w) == pytest.approx((spins.sigma, *spins.w), rel=1e-12)
    [checkpoint] = in_bits(network).checkpoints
    own_w = [
        np.linalg.svd(np.linalg.qr(u, "r") * w @ np.linalg.qr(v, "r").T, compute_uv=False) / 1000
        for (u, v), w in zip(network.loadings, machine.bond_w, strict=True)
    ]
    assert checkpoint.phase == solve(machine).phase == expected
    assert checkpoint.misfits == ()
    for bond, sigma, w in zip(checkpoint.bonds, machine.bond_sigma, own_w, strict=True):
        assert bond.sigma == pytest.approx(sigma, rel=0.05)
        assert bond.w == pytest.approx(w[w > 0], rel=0.05)
    for rho in checkpoint.rho:
        assert abs(rho[0, 0]) == pytest.approx(abs(machine.rho), abs=0.05)


def test_at_one_and_a_half_sigma_the_parameters_come_back_on_average(no_diagram, no_entries):
    """No estimator gets every single draw within 5% here: test_spectrum.py shows the limit."""
    machine = Machine(w=1.5, depth=2, rho=0.5, law="binary", temperature=0.8)
    checkpoints = locate([draw(machine, 1000, seed) for seed in range(4)], starts=0).checkpoints
    bonds = [bond for checkpoint in checkpoints for bond in checkpoint.bonds]
    assert {checkpoint.phase for checkpoint in checkpoints} == {solve(machine).phase}
    assert [bond.sigma for bond in bonds] == pytest.approx([1] * 8, rel=0.05)
    assert np.mean([bond.w for bond in bonds]) == pytest.approx(1.5, rel=0.05)
    assert np.mean([abs(c.rho[0]) for c in checkpoints]) == pytest.approx(0.5, abs=0.05)


def test_the_states_agree_with_the_replica_solution_in_both_units(no_diagram):
    machine = Machine(w=1.7, sigma=0.5, kappa=0.5, law="binary")
    network = draw(machine, 500)
    [spins] = locate(network, starts=4).states
    [bits] = locate(as_bits(network), units="01", starts=4).states
    assert bits.q == pytest.approx(spins.q, abs=1e-6)
    assert spins.q == pytest.approx(solve(machine).q, abs=0.03)
    assert spins.free_energy == pytest.approx(solve(machine).free_energy, abs=0.01)


@pytest.mark.parametrize(
    ("w", "temperature", "kind", "distance"),
    [(0, 0.75, "P/SG", 0.5), (2, 1, "P/F", 2 / 2**0.5), (0.5, 20, "P/F", 39 / 2**0.5)],
)
def test_the_distance_to_the_exact_lines_of_the_rbm(w, temperature, kind, distance):
    line = nearest_line(Machine(w=w, sigma=0.5, temperature=temperature))
    assert (line.kind, line.distance) == (kind, pytest.approx(distance, rel=1e-4))


def test_a_hundred_modes():
    machine = Machine(w=np.geomspace(6, 2, 100), sigma=0.3, law="laplace")
    [checkpoint] = locate(draw(machine, 800), law="laplace", starts=0).checkpoints
    assert (len(checkpoint.bonds[0].w), checkpoint.modes_solved) == (100, 100)
    assert (checkpoint.phase, checkpoint.nearest_line.kind) == ("CM", "F/CM")
    assert checkpoint.condensed_modes[0] > 2


def test_doubts_about_the_phase_are_stated():
    near = locate(draw(Machine(w=1, sigma=0.2, law="binary"), 100), starts=0)
    assert "too near the line" in str(near)
    cold = locate(draw(Machine(w=(6, 5), sigma=0.5, temperature=0.5), 200), starts=0)
    assert "sparse:0.333 has the same kurtosis, and gives CM" in str(cold)


def test_a_mode_that_may_hide_in_the_noise_is_a_stated_doubt(no_diagram):
    machine = Machine(w=1.2, temperature=0.9, law="binary")
    network = draw(machine, 300)
    [missed] = locate(network, starts=0).checkpoints
    assert (solve(machine).phase, missed.phase) == ("F", "SG")
    assert "could hide in the noise, and would give F" in missed.caveats[0]
    assert locate(network, temperature=2, starts=0).checkpoints[0].caveats == ()
    deep = locate(draw(Machine(w=0, depth=2, kappa=0.5), 100), temperature=1.2, starts=0)
    assert "could hide in the noise" in str(deep)


def test_an_empty_list_of_states_is_explained(no_diagram):
    cold = locate(draw(Machine(w=2, temperature=0.2), 300), starts=4, check=True, sweeps=100)
    assert (cold.phase, cold.states) == ("F", ())
    assert cold.checkpoints[0].measured.sweeps == 100
    assert "does not mean that there is none" in str(cold)


def test_the_diagrams_report_their_progress(tmp_path):
    placing, drawing = [], []
    network = draw(Machine(w=2, sigma=0.5), 60)
    location = locate(network, starts=0, progress=lambda done, of: placing.append(done / of))
    location.save(tmp_path / "a.svg", progress=lambda done, of: drawing.append(done / of))
    for fractions in (placing, drawing):
        assert len(set(fractions)) > 3
        assert (fractions, fractions[-1]) == (sorted(fractions), 1)


@pytest.mark.parametrize("broken", ["0.1,0.2\n0.3,0.4\n0.5", "0.1,0.2\n,0.4\n0.5,0.6", ""])
def test_a_broken_table_among_checkpoints_is_skipped(no_diagram, tmp_path, broken):
    for step, text in enumerate(["0.1,0.2\n0.3,0.4\n0.5,0.6", broken] * 2):
        (tmp_path / f"epoch_{step}.csv").write_text(text)
    with pytest.warns(AccuracyWarning, match="is skipped"):
        location = locate(list(tmp_path.iterdir()), units="01", starts=0)
    assert [checkpoint.step for checkpoint in location.checkpoints] == [0, 2]


def test_broken_checkpoints_are_named_and_the_rest_are_used(no_diagram, tmp_path):
    for step, w in {1: 0, 2: np.nan, 10: 3, 11: 3}.items():
        np.save(tmp_path / f"w{step}.npy", draw(Machine(w=0, sigma=0.3), 40).weights[0] + w / 40)
    (tmp_path / "w11.npy").write_bytes(b"\x93NUMPY")
    paths = sorted(tmp_path.iterdir())
    with pytest.warns(AccuracyWarning) as caught:
        location = locate(paths, units="pm1", several="checkpoints")
    assert [(c.step, c.phase) for c in location.checkpoints] == [(1, "P"), (10, "F")]
    assert [skipped.step for skipped in location.skipped] == [2, 11]
    assert "w2.npy' holds NaN" in str(caught[0].message)
    assert locate(paths, units="pm1", several="checkpoints", step=1).phase == "P"
    with pytest.raises(InputError, match="Choose among 1, 2, 10, 11"):
        locate(paths, units="pm1", several="checkpoints", step=3)


def test_a_half_written_checkpoint_is_skipped(no_diagram, tmp_path):
    with h5py.File(tmp_path / "run.h5", "w") as file:
        for step in (1, 2):
            file[f"update_{step}/weight_matrix"] = np.ones((4, 3))
        file["update_1/vbias"] = np.ones(4)
    with pytest.warns(AccuracyWarning, match="step 2 is skipped.*lacks biases"):
        assert len(locate(tmp_path / "run.h5").checkpoints) == 1


def test_biases_read_as_weights_are_suspected(no_diagram):
    matrix = np.random.default_rng(0).normal(0, 0.1, (61, 41))
    matrix[:, 0] = -2
    with pytest.warns(AccuracyWarning, match="unit 0 of layer 1.*--biases-inside first"):
        locate(matrix, units="01", starts=0)
    assert locate(matrix, units="01", biases_inside="first", starts=0).bonds[0].w.size == 0
    with pytest.warns(AccuracyWarning, match="unit 7 of layer 1, counting from 0. The theory"):
        locate(np.roll(matrix, 7, axis=1), units="01", starts=0)


@pytest.mark.parametrize("data", [[[0] * 30], [[-1] * 30], [[0] * 29 + [255]]])
def test_data_on_any_scale_start_the_search(no_diagram, data):
    network = Network([np.full((30, 30), 0.1)], [np.full(30, 0.1), np.zeros(30)])
    up, down = locate(network, data=data).states
    assert ("data" in up.reached_from, down.reached_from["data"]) == (False, 1)


@pytest.mark.parametrize(
    "network",
    [
        Network([np.zeros((5, 4))]),
        Network([np.ones((1, 1))]),
        Network([np.ones((3, 2)), np.zeros((2, 2))]),
        Network([np.eye(12) + 1], temperature=0),
    ],
)
def test_degenerate_machines_get_a_report_and_strict_json(network):
    location = locate(network, check=True, sweeps=100)
    assert f"ensemble: {location.phase} (" in str(location)
    assert json.loads(to_json(location.to_dict()))["checkpoints"][0]["phase"] == location.phase


def test_a_failure_of_the_solver_is_reported_and_the_rest_is_kept(no_diagram, monkeypatch):
    def fail(_):
        raise ConvergenceError("no state")

    monkeypatch.setattr(phase, "solve", fail)
    with pytest.warns(AccuracyWarning, match="no state"):
        location = locate(draw(Machine(w=2, sigma=0.5), 60))
    assert (location.phase, len(location.states)) == (None, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"data": np.ones((2, 5))}, "5 columns"),
        ({"data": np.ones((2, 5)), "starts": 0, "check": True}, "5 columns"),
        ({"data": np.ones((2, 4)), "starts": 0}, "nothing to start"),
        ({"sweeps": 500}, "Give --check too"),
        ({"sweeps": 5, "check": True}, "sweeps"),
        ({"shape": "2x3"}, "has 6 values, but the visible layer has 4"),
        ({"shape": "4"}, "rows and columns"),
        ({"shape": (-2, -2)}, "rows and columns"),
        ({"starts": -1}, "starts"),
        ({"law": "cauchy"}, "unknown"),
        ({"temperature": -1}, "temperature"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        locate(np.ones((4, 3)), units="pm1", **options)


def test_checkpoints_of_different_machines_are_refused(no_diagram):
    with pytest.raises(InputError, match="widths"):
        locate([Network([np.ones((4, 3))]), Network([np.ones((4, 2))])])


@pytest.mark.parametrize("units", ["gaussian,spin", "spin,relu", "ternary", "bernoulli"])
def test_the_sampler_agrees_with_the_states_of_other_units(no_diagram, units):
    network = draw(Machine(units=units, w=0.5, sigma=0.3, bias_std=1), 60)
    [checkpoint] = locate(network, check=True, starts=2, sweeps=500).checkpoints
    assert [state.sampled.verdict for state in checkpoint.states] == ["agrees"]
    assert checkpoint.measured.equilibrated


def test_a_machine_is_measured_with_no_search_for_states(no_diagram):
    location = locate(Network([np.zeros((5, 4))]), check=True, starts=0)
    [checkpoint] = location.checkpoints
    assert (checkpoint.n_states, checkpoint.measured.equilibrated) == (None, True)
    assert checkpoint.measured.relaxation_time == pytest.approx(1, abs=0.1)


def test_a_machine_with_no_equilibrium_is_not_sampled(no_diagram):
    location = locate(draw(Machine(units="gaussian", w=2, sigma=0.2), 40), check=True)
    assert (location.checkpoints[0].measured, location.states) == (None, ())
    assert "The machine itself: it has no equilibrium" in str(location)
