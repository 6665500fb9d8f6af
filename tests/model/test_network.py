import json

import numpy as np
import pytest

from phasediag import InputError, Machine, Network, draw


def test_own_arrays_are_copied_and_frozen():
    weights = np.arange(6).reshape(2, 3)
    network = Network([weights, np.ones((3, 1), np.float32)])
    weights[0, 0] = 9
    assert network.widths == (2, 3, 1)
    assert network.weights[0][0, 0] == 0
    assert [bias.tolist() for bias in network.biases] == [[0, 0], [0, 0, 0], [0]]
    with pytest.raises(ValueError, match="read-only"):
        network.weights[0][0, 0] = 1


def test_one_bare_matrix_is_an_rbm():
    assert Network(np.ones((4, 3))).widths == (4, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": []}, "needs weights"),
        ({"weights": [np.ones(3)]}, "shape"),
        ({"weights": [np.ones((0, 3))]}, "not empty"),
        ({"weights": [[[1, 2], [3]]]}, "real numbers"),
        ({"weights": [[[1j]]]}, "real numbers"),
        ({"weights": [[["1"]]]}, "real numbers"),
        ({"weights": [[[np.nan]]]}, "NaN"),
        ({"weights": [np.ones((2, 3)), np.ones((2, 3))]}, "share no layer"),
        ({"weights": [np.ones((2, 3))], "biases": [np.ones(2)]}, "2 layers"),
        ({"weights": [np.ones((2, 3))], "biases": [np.ones(3), np.ones(2)]}, "lengths"),
        ({"weights": [np.ones((2, 3))], "temperature": -1}, "temperature"),
        ({"weights": [np.ones((2, 3))], "units": "softmax"}, "unknown"),
        ({"weights": [np.ones((2, 3))], "units": ["spin"] * 3}, "2 layer"),
        ({"weights": [np.ones((2, 3))], "machine": Machine(units="relu")}, "the same units"),
        ({"weights": [np.ones((2, 3))], "machine": "rbm"}, "Machine"),
        ({"weights": [np.ones((2, 3))], "loadings": [(np.ones((2, 1)),) * 2]}, "loadings"),
    ],
)
def test_bad_arrays_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Network(**arguments)


@pytest.mark.parametrize("depth", [2, "inf"])
def test_a_drawn_network_survives_saving(tmp_path, depth):
    machine = Machine(depth=depth, w=(2, 1), bias_std=0.3, temperature=0.7)
    network = draw(machine, 5, seed=2**64 - 1)
    network.save(tmp_path / "n.NPZ")
    loaded = Network.load(tmp_path / "n.NPZ")
    assert (loaded.machine, loaded.temperature, loaded.seed) == (machine, 0.7, 2**64 - 1)
    for name in ("weights", "biases", "loadings"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(network, name))


@pytest.mark.parametrize(
    ("given", "kept", "version"),
    [
        (["Spin", "spin"], "spin", 1),
        ("bernoulli", "bernoulli", 2),
        ("Ternary:-.5, ReLU", ("ternary:-0.5", "relu"), 2),
    ],
)
def test_units_are_saved_in_a_format_that_is_not_mistaken_for_spins(tmp_path, given, kept, version):
    Network(np.ones((2, 3)), units=given).save(tmp_path / "n.npz")
    assert Network.load(tmp_path / "n.npz").units == kept
    with np.load(tmp_path / "n.npz") as file:
        assert json.loads(str(file["header"]))["format_version"] == version


def test_foreign_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "n.npz"
    with pytest.raises(InputError, match="cannot be read"):
        Network.load(path)
    Network([np.ones((2, 3))]).save(path)
    assert Network.load(path).machine is None
    with np.load(path) as file:
        arrays = dict(file)

    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="cannot be read"):
        Network.load(path)
    np.savez(path, weights=np.ones((2, 3)))
    with pytest.raises(InputError, match="not a phasediag network"):
        Network.load(path)
    np.savez(path, **arrays | {"weights_1": np.array([{}])})
    with pytest.raises(InputError, match="cannot be read"):
        Network.load(path)
    newer = json.loads(str(arrays["header"])) | {"format_version": 3}
    np.savez(path, **arrays | {"header": json.dumps(newer)})
    with pytest.raises(InputError, match="Upgrade"):
        Network.load(path)
