"""Reading machines: formats, layouts, conventions and checkpoints."""

import itertools
import json
import pickle
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.io import savemat
from scipy.special import softmax

from phasediag import AccuracyWarning, InputError, Network
from phasediag.weights.conventions import Given
from phasediag.weights.series import series

rng = np.random.default_rng(0)
W, W2, SQUARE = (rng.normal(size=shape) for shape in ((5, 3), (3, 4), (3, 3)))
A, B, C = (rng.normal(size=n) for n in (5, 3, 4))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(source, several=None, **given):
    [stored] = series(source, Given(**given), several)
    return stored.read()


def steps(source, several=None, **given):
    return [stored.step for stored in series(source, Given(**given), several)]


def assert_same(network, weights, biases, units="pm1"):
    """The network has the distribution of these weights and biases, by enumeration."""

    def distribution(weights, biases, values):
        states = np.array(list(itertools.product(values, repeat=sum(map(len, biases)))))
        layers = np.split(states, np.cumsum([len(bias) for bias in biases])[:-1], axis=1)
        bonds = zip(layers, weights, layers[1:], strict=False)
        return softmax(states @ np.hstack(biases) + sum(np.vecdot(x @ w, y) for x, w, y in bonds))

    expected = distribution(weights, biases, (0, 1) if units == "01" else (-1, 1))
    found = distribution(network.weights, network.biases, (-1, 1))
    np.testing.assert_allclose(found, expected, rtol=1e-10)


def write_hdf5(name, arrays, **options):
    with h5py.File(name, "w", **options) as file:
        file.update(arrays)


def test_a_3_by_2_machine_keeps_its_distribution_as_spins():
    network, _ = read({"W": W[:3, :2], "vbias": A[:3], "hbias": B[:2]}, units="01")
    assert_same(network, [W[:3, :2]], [A[:3], B[:2]], "01")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("m.npz", lambda name, arrays: np.savez(name, **arrays)),
        ("m.H5", write_hdf5),
        ("m.mat", savemat),
        ("m.mat", lambda name, arrays: savemat(name, {"rbm": arrays})),
        ("m.safetensors", lambda name, arrays: save_file(arrays, name)),
    ],
)
def test_each_format_whole_and_cut_short(name, write):
    write(name, {"W": W, "v_bias": A, "h_bias": B})
    assert_same(read(name, units="01")[0], [W], [A, B], "01")
    Path(name).write_bytes(Path(name).read_bytes()[:150])
    with pytest.raises(InputError, match="cannot be read"):
        read(name, units="01")


@pytest.mark.parametrize(
    "arrays",
    [
        {"W": W, "a": A, "b": B},
        {"W": W, "b": A, "c": B},
        {"W1": W.T, "vbias1": A, "hbias1": B},
        {"optimal": {"W": W, "a": A, "b": B}, "init_type": "gaussian", "num_states": 2},
        {"weight": W.T, "visible_bias": A, "hidden_bias": B},
        {"arr_0": W[None], "arr_1": B[None], "arr_2": A[:, None]},
        {"model": {"rbm.W": W, "rbm.bv": A, "rbm.bh": B}, "optimizer": {"W": W}, "epoch": 3},
        {"W": W, "vbias": A, "hbias": B, "chains": np.ones((9, 5)), "loss": np.ones(5)},
    ],
)
def test_hand_made_layouts(arrays):
    assert_same(read(arrays, units="pm1")[0], [W], [A, B])
    with pytest.raises(InputError, match="--units 01 or --units pm1"):
        read(arrays)


def test_what_the_file_does_not_say_is_marked_as_assumed():
    def origins(arrays, **given):
        conventions = read(arrays, units="01", **given)[1]
        return conventions["rows"].origin, conventions["temperature"].origin

    assert origins(W) == ("assumed", "assumed")
    assert origins(W, rows="upper", temperature=2) == ("given", "given")
    assert origins({"W": W, "vbias": A, "temperature": 0.5}) == ("file", "file")
    assert read({"W": W, "temperature": 0.5}, units="01")[0].temperature == 0.5


def test_b_and_c_do_not_say_which_layer_is_visible():
    _, conventions = read({"W": W.T, "b": B, "c": A}, units="01")
    assert (conventions["rows"].origin, conventions["biases"].origin) == ("assumed", "assumed")


def test_equal_layers_get_their_own_biases():
    network, _ = read({"W1": SQUARE, "vbias1": A[:3], "hbias1": B}, units="pm1")
    assert_same(network, [SQUARE], [A[:3], B])
    deep = {"W1": SQUARE, "W2": SQUARE, "vbias0": A[:3], "hbias1": B, "hbias2": C[:3]}
    assert_same(read(deep, units="pm1")[0], [SQUARE, SQUARE], [A[:3], B, C[:3]])


@pytest.mark.parametrize(("key", "value"), [("beta", 2.0), ("T", 0.5), ("temperature", "0.5")])
def test_what_may_be_the_temperature_is_not_dropped_in_silence(key, value):
    with pytest.warns(AccuracyWarning, match="T = 1 is assumed"):
        read({"W": W, key: value}, units="01")
    assert read({"W": W, key: value}, units="01", temperature=0.5)[0].temperature == 0.5


def test_keys_and_orientation_can_be_named():
    arrays = {"top": W2.T, "bottom": W.T, "x": A, "y": C, "other": SQUARE}
    keys = {"weights": "bottom,top", "biases": ["x", None, "y"]}
    network, conventions = read(arrays, units="pm1", rows="upper", **keys)
    assert_same(network, [W, W2], [A, 0 * B, C])
    assert conventions["left_out"].value == ["other (3, 3)"]


def test_a_vector_that_may_be_biases_is_not_dropped_in_silence():
    with pytest.warns(AccuracyWarning, match="'offset' has its length"):
        read({"W": W, "offset": B}, units="01")


def test_biases_inside_the_matrix():
    first = np.block([[np.zeros((1, 1)), B[None]], [A[:, None], W]])
    last = np.roll(first, -1, axis=(0, 1))
    assert_same(read(first, units="01", biases_inside="first")[0], [W], [A, B], "01")
    network, _ = read(last.T, units="01", biases_inside="last", rows="upper")
    assert_same(network, [W], [A, B], "01")


def test_text_files_of_one_deep_machine():
    files = {"w1.txt": W2, "w0.txt": W, "bias0.txt": A, "bias1.txt": B[None], "bias2.txt": C}
    for name, values in files.items():
        np.savetxt(name, values)
    assert_same(read(list(files), units="01")[0], [W, W2], [A, B, C], "01")


def test_a_matlab_stack_with_a_label_layer():
    savemat("vh.mat", {"vishid": W, "visbiases": A, "hidbiases": B})
    savemat("po.mat", {"hidpen": W2, "hidbiases": 2 * B, "penbiases": C, "labpen": np.ones((2, 4))})
    network, conventions = read(["po.mat", "vh.mat"])
    assert_same(network, [W, W2], [A, 3 * B, C], "01")
    assert conventions["left_out"].value == ["labpen (2, 4), a label layer"]
    assert_same(read("po.mat")[0], [W2], [2 * B, C], "01")


def test_matlab_7_3_stores_the_axes_in_reverse():
    arrays = {"vishid": W.T, "visbiases": A[:, None], "hidbiases": B[:, None]}
    write_hdf5("m.mat", arrays, userblock_size=512)
    with open("m.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert_same(read("m.mat")[0], [W], [A, B], "01")


def test_bfloat16():
    header = json.dumps({"W": {"dtype": "BF16", "shape": [2, 2], "data_offsets": [0, 8]}}).encode()
    values = struct.pack("<4H", 0x3F80, 0xC000, 0x3F00, 0x4040)
    Path("m.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + values)
    assert read("m.safetensors", units="pm1")[0].weights[0].tolist() == [[1, -2], [0.5, 3]]


def test_a_bernoulli_rbm():
    from sklearn.neural_network import BernoulliRBM

    rbm = BernoulliRBM(5, n_iter=2, random_state=0)
    with pytest.raises(InputError, match="fit"):
        read(rbm)
    rbm.fit(np.eye(5))
    biases = [rbm.intercept_visible_, rbm.intercept_hidden_]
    assert_same(read(rbm)[0], [rbm.components_.T], biases, "01")


def test_pytorch_state_dicts():
    torch = pytest.importorskip("torch")
    module = torch.nn.ParameterDict({k: torch.tensor(v) for k, v in dict(W=W, a=A, b=B).items()})
    torch.save(module.state_dict(), "learnergy.pth")
    torch.save(module, "whole.pt")
    assert_same(read("learnergy.pth")[0], [W], [A, B], "01")
    assert_same(read(module, units="pm1")[0], [W], [A, B])
    with pytest.raises(InputError, match="nothing else is unpickled"):
        read("whole.pt", units="01")


@pytest.mark.parametrize(("version", "cause"), [(None, "not installed"), ("2.5.1", "2.6 or later")])
def test_a_missing_or_old_pytorch(monkeypatch, version, cause):
    Path("m.pt").touch()
    monkeypatch.setitem(sys.modules, "torch", version and type("", (), {"__version__": version}))
    with pytest.raises(InputError, match=cause):
        read("m.pt", units="01")


def test_learnergy_is_known_by_its_keys_in_a_pytorch_file(monkeypatch):
    """A stand-in for PyTorch lets this run where it is not installed."""
    arrays = {"W": W, "a": A, "b": B}
    torch = SimpleNamespace(__version__="2.6.0", load=lambda *_, **__: arrays)
    monkeypatch.setitem(sys.modules, "torch", torch)
    Path("m.pth").touch()
    network, conventions = read("m.pth")
    assert_same(network, [W], [A, B], "01")
    assert conventions["library"].value == "learnergy"


def test_nothing_else_is_unpickled():
    Path("m.pkl").write_bytes(pickle.dumps(W))
    np.save("m.npy", {"W": W})
    for name in ("m.pkl", "m.npy"):
        with pytest.raises(InputError, match="pickle"):
            read(name, units="01")


def write_run(name, model_type, updates=(1, 10, 100, 2)):
    with h5py.File(name, "w") as file:
        file["parallel_chains"] = np.ones((7, 5))
        for update in updates:
            for key, values in {"weight_matrix": W / update, "vbias": A, "hbias": B}.items():
                file[f"update_{update}/{key}"] = values
                if model_type:
                    file[f"update_{update}/params/{key}"] = file[f"update_{update}/{key}"]
        if model_type:
            file["model_type"] = model_type


@pytest.mark.parametrize(("model_type", "units"), [("BBRBM", "01"), ("IIRBM", "pm1"), (None, "01")])
def test_a_run_in_hdf5(model_type, units):
    write_run("run.h5", model_type)
    stored = series("run.h5", Given(), None)
    assert [item.step for item in stored] == [1, 2, 10, 100]
    assert_same(stored[2].read()[0], [W / 10], [A, B], units)


def test_groups_may_count_in_thousands_and_powers_of_ten():
    steps = {"step_10k": 10_000, "step_1.5k": 1500, "step_1e5": 100_000, "step_900": 900}
    np.savez("run.npz", **{f"{name}/W": W / step for name, step in steps.items()})
    stored = series("run.npz", Given(units="pm1"), None)
    assert [item.step for item in stored] == [900, 1500, 10_000, 100_000]
    assert stored[2].read()[0].weights[0] == pytest.approx(W / 10_000)


def test_a_run_that_goes_on_in_a_second_file():
    write_run("a.h5", "BBRBM", [5, 20])
    write_run("b.h5", "BBRBM", [100, 30])
    write_run("c.h5", "BBRBM", [5])
    assert steps(["b.h5", "a.h5"]) == [5, 20, 30, 100]
    with pytest.raises(InputError, match="both hold step 5"):
        steps(["a.h5", "c.h5"])


def test_a_file_that_a_training_holds_open_is_read_without_a_lock():
    write_run("run.h5", "BBRBM", [1])
    training = "import h5py; f = h5py.File('run.h5', 'a'); print(flush=True); input(); f['x'] = 1"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", training], **pipes) as process:
        process.stdout.readline()
        assert_same(read("run.h5")[0], [W], [A, B], "01")
        process.communicate(b"\n")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arrays", "name"),
    [
        ({"weight_matrix": np.ones((3, 5, 4)), "vbias": np.ones((3, 5))}, "Potts units"),
        ({"W": W, "model_type": "PBRBM"}, "Potts units"),
        ({"W": W, "model_type": "BGRBM"}, "Gaussian units"),
        ({"W": W, "model_type": "BEBM"}, "non-binary units"),
        ({"W": W, "log_sigma": A}, "Gaussian units"),
        ({"W": W, "hidden_type": "dReLU"}, "ReLU units"),
        ({"W": W, "hlayer/gamma_plus": B}, "ReLU units"),
        ({"W": W * 1j}, "complex weights"),
        ({"W": W, "W_imag": W}, "complex weights"),
        ({"W": W, "hyperparameters/model_type": "BGRBM"}, "Gaussian units"),
        ({"W": W, "num_states": 5}, "Potts units"),
        ({"W": np.ones((6, 4)), "vbias": np.ones((2, 3))}, "Potts units"),
    ],
)
def test_other_units_are_refused_by_name(arrays, name):
    write_hdf5("m.h5", arrays)
    with pytest.raises(InputError, match=name):
        read("m.h5", units="01")


@pytest.mark.parametrize(
    ("source", "given", "cause"),
    [
        ("missing.npy", {}, "no file"),
        (".", {}, "folder"),
        ([], {}, "nothing to locate"),
        (object(), {}, "holds no array"),
        ({"vbias": A}, {}, "no matrix of weights"),
        ({"W": W}, {"weights": "J"}, r"no matrix 'J'. It holds W \(5, 3\)"),
        ({"W": W}, {"units": "binary"}, "'01' or 'pm1'"),
        ({"W": W, "model_type": "IIRBM"}, {}, "states that its units are ±1"),
        ({"W": W, "vbias": C}, {}, "their layer has 5"),
        ({"W": W, "vbias": A}, {"rows": "upper"}, "their layer has 3"),
        ({"W": SQUARE, "bias": B}, {}, "no telling which layers"),
        ({"W": W, "x": A}, {"biases": "x"}, "2 layers"),
        ({"W": W}, {"biases": [A, B]}, "in a dict"),
        ({"W": W * np.nan}, {}, "NaN"),
        ([W, np.ones((7, 9))], {}, "neither checkpoints"),
        ({"data": np.ones((9, 5)), "rbm": W}, {}, "which of data .* are the weights"),
        ({"model/W": SQUARE, "ema/W": SQUARE}, {}, "which of .* are the weights"),
        ({"W_vh": W, "W_hv": W.T}, {}, "which of .* are the weights"),
        ([W2, W], {}, "from the visible layer up"),
        ({"W": W, "vbias": A, "best/vbias": A}, {}, "could each be the biases of layer 0"),
        ([SQUARE, SQUARE], {}, "--several"),
        (Network([W]), {}, "states its own layout"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(source, given, cause):
    with pytest.raises(InputError, match=cause):
        read(source, **{"units": "01", **given})


def test_square_matrices_are_what_the_user_says():
    assert read([SQUARE, SQUARE], "bonds", units="01")[0].widths == (3, 3, 3)
    assert steps([SQUARE, SQUARE], "checkpoints") == [0, 1]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["w10.npy", "w2.npy", "w1.npy"], [1, 2, 10]),
        (["rbm784_100.npy", "rbm784_20.npy"], [20, 100]),
        (["loss0.2_epoch10.npy", "loss0.9_epoch9.npy"], [9, 10]),
        (["final.npy", "epoch_10.npy", "epoch_9.npy"], [9, 10, None]),
        (["checkpoint-100/w.npy", "checkpoint-20/w.npy"], [20, 100]),
        (["20250102_0900.npy", "20250101_1100.npy", "20250101_1000.npy"], [0, 1, 2]),
        (["epoch_7.npy"], [7]),
        (["step2k.npy", "step1.5k.npy", "step500.npy"], [500, 1500, 2000]),
        (["step_1e5.npy", "step_2.5e+04.npy", "step_900.npy"], [900, 25_000, 100_000]),
        (["iter1M.npy", "iter500k.npy"], [500_000, 1_000_000]),
        (["s1e10.npy", "s1e2.npy"], [2, 10]),
        (["epoch10ema.npy", "epoch2Model.npy"], [2, 10]),
        (["t1.0.npy", "t0.5.npy", "t0.25.npy"], [0, 1, 2]),
        (["epoch_1.5.npy", "epoch_1.npy"], [0, 1]),
        (["rbm784_final.npy", "rbm784_100.npy"], [100, None]),
    ],
)
def test_checkpoints_are_taken_in_numeric_order(names, expected):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        np.save(name, W)
    stored = series(names, Given(), None)
    assert [item.step for item in stored] == expected
    assert [item.label for item in stored] == names[::-1]


def test_files_with_the_same_number_are_one_checkpoint():
    for step in (5, 10):
        for name, values in {"W": W / step, "vbias": A, "hbias": B}.items():
            np.save(f"{name}_{step}.npy", values)
    first, _ = series(sorted(Path().glob("*.npy")), Given(units="pm1"), None)
    assert_same(first.read()[0], [W / 5], [A, B])


def test_numbers_that_count_nothing_leave_the_files_as_given():
    files = {"W_5x3.npy": W, "W_3x4.npy": W2, "rbm5_start.npy": W, "rbm5_end.npy": W}
    for name, values in files.items():
        np.save(name, values)
    names = list(files)
    assert read(names[:2], units="01")[0].widths == (5, 3, 4)
    assert [stored.label for stored in series(names[2:], Given(), None)] == names[2:]


def test_checkpoints_by_key():
    first, second = series({"W_epoch10": W, "W_epoch9": 2 * W}, Given(units="pm1"), None)
    assert (first.step, second.step) == (9, 10)
    assert_same(first.read()[0], [2 * W], [0 * A, 0 * B])
    assert steps({30: W, 4: W}) == [4, 30]


def test_saved_networks_need_no_flags():
    for step in (10, 2):
        Network([SQUARE], [B, B], temperature=step).save(f"n{step}.npz")
    stored = series(["n10.npz", "n2.npz"], Given(), None)
    assert [(item.step, item.read()[0].temperature) for item in stored] == [(2, 2), (10, 10)]
    assert read("n2.npz", units="pm1", temperature=0.5)[0].temperature == 0.5
