"""Each library's layout is known by its marks, and read by its own energy."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from phasediag import InputError
from phasediag.readers.opening import DamagedError
from tests.readers.weights.support import (
    SQUARE,
    W2,
    A,
    B,
    C,
    W,
    assert_energy,
    assert_same,
    read,
    write_hdf5,
)


def test_a_matlab_stack_with_a_label_layer():
    savemat("vh.mat", {"vishid": W, "visbiases": A, "hidbiases": B})
    savemat("po.mat", {"hidpen": W2, "hidbiases": 2 * B, "penbiases": C, "labpen": np.ones((2, 4))})
    network, conventions = read(["po.mat", "vh.mat"])
    assert_same(network, [W, W2], [A, 3 * B, C], "01")
    assert conventions["left_out"].value == ["labpen (2, 4), a label layer"]
    assert_same(read("po.mat")[0], [W2], [2 * B, C], "01")


def test_a_bernoulli_rbm():
    from sklearn.neural_network import BernoulliRBM

    rbm = BernoulliRBM(5, n_iter=2, random_state=0)
    with pytest.raises(InputError, match="fit"):
        read(rbm)
    rbm.fit(np.eye(5))
    biases = [rbm.intercept_visible_, rbm.intercept_hidden_]
    assert_same(read(rbm)[0], [rbm.components_.T], biases, "01")


SIGMA_V, SIGMA_H = np.linspace(0.4, 1.7, 5), np.linspace(0.5, 2.2, 3)


def test_hintons_autoencoder_has_four_bonds_and_a_gaussian_top():
    savemat("vh.mat", {"vishid": W, "visbiases": A, "hidrecbiases": B})
    savemat("hp.mat", {"hidpen": W2, "hidgenbiases": 2 * B, "penrecbiases": C})
    savemat("hp2.mat", {"hidpen2": W2.T, "hidgenbiases2": 3 * C, "penrecbiases2": 4 * B})
    savemat("po.mat", {"hidtop": SQUARE, "topgenbiases": B, "toprecbiases": -B})

    def energy(v, h, p, q, top):
        bonds = v @ W @ h + h @ W2 @ p + p @ W2.T @ q + q @ SQUARE @ top
        return top @ top / 2 - bonds - v @ A - (3 * h + 5 * q - top) @ B - 4 * p @ C

    network, _ = read(["vh.mat", "hp.mat", "hp2.mat", "po.mat"])
    assert_energy(network, energy, ["bernoulli"] * 4 + ["gaussian"], [1] * 5)


def write_rbms(model, beta=1.0, **more):
    """As rbms 0.6.0 does. Its sampler keeps the last weights again."""
    with h5py.File("m.h5", "w") as file:
        file.update({"model_type": model, "sampler/beta": beta, "parallel_chains": np.ones((7, 5))})
        for key, values in {"weight_matrix": W, "vbias": A, "hbias": B, **more}.items():
            file[f"update_1/params/{key}"], file[f"sampler/{key}"] = values, 2 * values
            file[f"update_1/{key}"] = file[f"update_1/params/{key}"]


@pytest.mark.parametrize(("model", "units"), [("BBRBM", "01"), ("IIRBM", "pm1")])
def test_the_binary_models_of_rbms_are_sampled_at_their_beta(model, units):
    write_rbms(model, beta=0.5)
    network, _ = read("m.h5")
    assert_same(network, [W], [A, B], units)
    assert network.temperature == 2
    with pytest.raises(InputError, match="states that its units are"):
        read("m.h5", units="relu")


def test_gaussian_visible_units_of_rbms():
    def energy(v, h):
        return ((v / SIGMA_V) ** 2).sum() / 2 - v @ W @ h - A @ v - B @ h

    write_rbms("GBRBM", sigma=SIGMA_V)
    assert_energy(read("m.h5")[0], energy, ["gaussian", "bernoulli"], [SIGMA_V, 1])
    write_rbms("GBRBM")
    with pytest.raises(DamagedError, match="lacks 'sigma'"):
        read("m.h5")


def test_gaussian_hidden_units_of_rbms():
    def energy(precision):
        return lambda v, h: precision * h @ h / 2 - v @ W @ h - A @ v - B @ h

    write_rbms("BGRBM")
    assert_energy(read("m.h5")[0], energy(1), ["bernoulli", "gaussian"])
    write_rbms("IGRBM")
    with pytest.raises(InputError, match=r"--scales none if.*--scales none,precision:5 if"):
        read("m.h5")
    assert_energy(read("m.h5", scales="none")[0], energy(1), ["spin", "gaussian"])
    network, _ = read("m.h5", scales="none,precision:5")
    assert_energy(network, energy(5), ["spin", "gaussian"], [1, 5**-0.5])


@pytest.mark.parametrize(("model", "cause"), [("PBRBM", "Potts units"), ("XYRBM", "not known")])
def test_other_models_of_rbms(model, cause):
    write_rbms(model)
    with pytest.raises(InputError, match=cause):
        read("m.h5", units="01")


def write_julia(model, visible, hidden, **arrays):
    """The arrays are given with Julia's axes, which HDF5 stores in reverse."""
    texts = {"rbm_type": model, "visible_type": visible, "hidden_type": hidden}
    stored = {key: np.asarray(array).T for key, array in arrays.items()}
    write_hdf5("m.h5", {"rbm_hdf5_file_format_version": "1.0.0", **texts, **stored})


@pytest.mark.parametrize(("kind", "units"), [("Binary", "01"), ("Spin", "pm1")])
def test_julia(kind, units):
    write_julia("RBM", kind, kind, weights=W, visible_par=[A], hidden_par=[B])
    assert_same(read("m.h5")[0], [W], [A, B], units)
    with pytest.raises(InputError, match="states that its units are"):
        read("m.h5", units="gaussian")


def test_julia_with_layers_in_the_shape_of_images():
    couplings, fields = np.vstack([W, -B]), np.append(A, 1)
    write_julia(
        "RBM",
        "Binary",
        "Binary",
        weights=couplings.reshape(2, 3, 3, 1, order="F"),
        visible_par=fields.reshape(1, 2, 3, order="F"),
        hidden_par=B.reshape(1, 3, 1),
    )
    assert_same(read("m.h5")[0], [couplings], [fields, B], "01")


@pytest.mark.parametrize("model", ["CenteredRBM", "StandardizedRBM"])
@pytest.mark.parametrize("hidden", ["Binary", "Gaussian", "ReLU"])
def test_julia_with_offsets_and_scales(model, hidden):
    arrays = {"offset_v": A**2, "offset_h": B**2}
    if model == "StandardizedRBM":
        arrays |= {"scale_v": SIGMA_V, "scale_h": 1 + SIGMA_H}
    gamma = [] if hidden == "Binary" else [[1, -1, 1] / SIGMA_H**2]
    write_julia(
        model, "Binary", hidden, weights=W, visible_par=[A], hidden_par=[B, *gamma], **arrays
    )

    def energy(v, h):
        x, y = (v - A**2) / arrays.get("scale_v", 1), (h - B**2) / arrays.get("scale_h", 1)
        return sum(abs(g) @ h**2 / 2 for g in gamma) - x @ W @ y - A @ v - B @ h

    kinds = ["bernoulli", "bernoulli" if hidden == "Binary" else hidden.lower()]
    assert_energy(read("m.h5")[0], energy, kinds, [1, SIGMA_H])


@pytest.mark.parametrize(
    ("model", "hidden", "cause"),
    [
        ("RBM", "PottsGumbel", "Potts units"),
        ("RBM", "xReLU", "two-sided ReLU"),
        ("RBM", "ReLU", "2 parameter"),
        ("StandardizedRBM", "Binary", "lacks 'offset_v'"),
        ("WhitenedRBM", "Binary", "not known"),
    ],
)
def test_what_julia_writes_and_cannot_be_mapped(model, hidden, cause):
    write_julia(model, "Binary", hidden, weights=W, visible_par=[A], hidden_par=[B])
    with pytest.raises(InputError, match=cause):
        read("m.h5")
