"""Each format of file gives its arrays, and none runs code."""

import json
import os
import pickle
import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy import sparse
from scipy.io import savemat

from phasediag import AccuracyWarning, InputError
from phasediag.readers.weights.given import Given
from tests.readers.weights.support import (
    W2,
    A,
    B,
    C,
    W,
    assert_same,
    read,
    write_hdf5,
)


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
    ("kind", "values"),
    [
        ("BF16", struct.pack("<4H", 0x3F80, 0xC000, 0x3B80, 0x43E0)),
        ("F8_E4M3", bytes([0x38, 0xC0, 0x02, 0x7E])),  # A subnormal number, and the largest.
        ("F8_E5M2", bytes([0x3C, 0xC0, 0x1C, 0x5F])),
    ],
)
def test_short_floats(kind, values):
    tensor = {"dtype": kind, "shape": [2, 2], "data_offsets": [0, len(values)]}
    header = json.dumps({"W": tensor}).encode()
    Path("m.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + values)
    assert read("m.safetensors", units="pm1")[0].weights[0].tolist() == [[1, -2], [2**-8, 448]]


def test_complex_numbers_with_no_imaginary_part_are_real():
    assert_same(read({"W": W + 0j, "a": A + 0j, "b": B + 0j}, units="pm1")[0], [W], [A, B])


def test_pytorch_state_dicts():
    torch = pytest.importorskip("torch")
    module = torch.nn.ParameterDict({k: torch.tensor(v) for k, v in dict(W=W, a=A, b=B).items()})
    torch.save(module.state_dict(), "m.pth")
    torch.save(module.state_dict(), "new.pth", pickle_protocol=4)
    torch.save(module, "whole.pt")
    assert_same(read("m.pth", units="01")[0], [W], [A, B], "01")
    for name, cause in (("m.pth", "--units 01 or --units pm1"), ("new.pth", "pickle protocol 4")):
        with pytest.raises(InputError, match=cause):
            read(name)
    assert_same(read(module, units="pm1")[0], [W], [A, B])
    with pytest.raises(InputError, match="nothing else is unpickled"):
        read("whole.pt", units="01")


def test_nothing_else_is_unpickled():
    Path("m.pkl").write_bytes(pickle.dumps(W))
    np.save("m.npy", {"W": W})
    for name in ("m.pkl", "m.npy"):
        with pytest.raises(InputError, match="pickle"):
            read(name, units="01")


def test_the_format_overrides_the_suffix():
    write_hdf5("m.pt", {"W": W, "vbias": A, "hbias": B})
    assert_same(read("m.pt", units="01", format="HDF5")[0], [W], [A, B], "01")
    for name in ("w.mat", "w.weights"):
        np.savetxt(name, W)
        with pytest.raises(InputError, match="--format"):
            read(name, units="pm1")
        assert_same(read(name, units="pm1", format="txt")[0], [W], [0 * A, 0 * B])
    with pytest.raises(InputError, match="Choose 'numpy' or 'hdf5'"):
        Given(format="pickle")


@pytest.mark.parametrize("name", ["m.mat", "m.txt"])
def test_octaves_text_is_refused_with_its_remedy(name):
    Path(name).write_text("# Created by Octave\n# name: W\n1.5 2\n3 4\n# name: b\n5 6\n")
    with pytest.raises(InputError, match=r"Octave.*save -v7"):
        read(name, units="01")


def test_a_name_may_start_with_a_tilde():
    np.save("~old.npy", W)
    assert_same(read("~old.npy", units="pm1")[0], [W], [0 * A, 0 * B])


def test_integers_in_safetensors():
    signs = np.sign(W).astype(np.int8)
    save_file({"W": signs, "temperature": np.array(2)}, "m.safetensors")
    network, _ = read("m.safetensors", units="pm1")
    assert (network.temperature, network.weights[0].tolist()) == (2, signs.tolist())


def test_hdf5_that_this_process_is_writing():
    with h5py.File("m.h5", "w") as file:
        file["W"] = W
        assert_same(read("m.h5", units="pm1")[0], [W], [0 * A, 0 * B])
        file["vbias"] = A
        assert_same(read("m.h5", units="pm1")[0], [W], [A, 0 * B])


def test_the_attributes_of_an_hdf5_group():
    with h5py.File("m.h5", "w") as file:
        file["optim_run/W"] = W
        file["optim_run"].attrs.update(vbias=A, hbias=B, temperature=2, units="pm1")
    network, _ = read("m.h5")
    assert_same(network, [W], [A, B])
    assert network.temperature == 2


def put_matlab(group, key, value):
    """One variable, as MATLAB 7.3 lays it out."""
    if isinstance(value, dict):
        item, kind = group.create_group(key), "struct"
        for name, field in value.items():
            put_matlab(item, name, field)
    elif sparse.issparse(value):
        item, kind = group.create_group(key), "double"
        item.update(data=value.data, ir=value.indices.astype("u8"), jc=value.indptr.astype("u8"))
        item.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
    elif isinstance(value, str):
        item, kind = group.create_dataset(key, data=[[ord(c)] for c in value], dtype="u2"), "char"
    elif np.asarray(value).dtype == object:
        store = group.file.require_group("#refs#")
        references = [[put_matlab(store, str(len(store)), cell).ref] for cell in value]
        item, kind = group.create_dataset(key, data=references, dtype=h5py.ref_dtype), "cell"
    else:
        item, kind = group.create_dataset(key, data=np.atleast_2d(value).T), "double"
    item.attrs["MATLAB_class"] = np.bytes_(kind)
    return item


def save_matlab_7_3(name, variables):
    with h5py.File(name, "w", userblock_size=512) as file:
        for key, value in variables.items():
            put_matlab(file, key, value)
    with open(name, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def cell(*values):
    return np.fromiter(values, object)


@pytest.mark.parametrize("save", [savemat, save_matlab_7_3])
def test_text_cells_and_sparse_matrices_in_each_version_of_matlab(save):
    deep = {"W": cell(W, sparse.csc_array(W2)), "b": cell(A, B, C), "temperature": 2.0}
    save("deep.mat", {"dbm": deep | {"units": cell("bernoulli", "bernoulli", "bernoulli")}})
    network, conventions = read("deep.mat")
    assert_same(network, [W, W2], [A, B, C], "01")
    assert (conventions["weights"].value, network.temperature) == (["dbm/W/0", "dbm/W/1"], 2)

    save("m.mat", {"vishid": W, "visbiases": A, "hidbiases": B, "type": "gaussian"})
    for units in (None, "01"):
        with pytest.raises(InputError, match=r"is 'gaussian'.*--units gaussian,bernoulli"):
            read("m.mat", units=units)
    assert read("m.mat", units="gaussian,bernoulli")[0].units == ("gaussian", "spin")


def test_an_array_of_structs_and_an_object_in_matlab_7_3():
    save_matlab_7_3("m.mat", {"rbm": {"W": cell(W, W2), "hbias": cell(B, C)}, "kind": 0})
    with h5py.File("m.mat", "r+") as file:
        file["kind"].attrs["MATLAB_object_decode"] = 3
        for field in file["rbm"].values():
            del field.attrs["MATLAB_class"]
    with pytest.warns(AccuracyWarning, match="MATLAB objects"):
        assert_same(read("m.mat", units="pm1")[0], [W, W2], [0 * A, B, C])


def test_a_sparse_matrix_from_scipy():
    sparse.save_npz("m.npz", sparse.csr_array(W))
    assert_same(read("m.npz", units="pm1")[0], [W], [0 * A, 0 * B])
    with pytest.raises(InputError, match="memory"):
        read(sparse.coo_array((10**7, 10**7)), units="pm1")


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "not installed"), ("2.9.1", "2.10 or later")]
)
def test_a_missing_or_old_pytorch(monkeypatch, version, cause):
    Path("m.pt").touch()
    monkeypatch.setitem(sys.modules, "torch", version and SimpleNamespace(__version__=version))
    with pytest.raises(InputError, match=cause):
        read("m.pt", units="01")


@pytest.mark.filterwarnings("ignore:Sparse")
def test_pytorch_checkpoints_with_sparse_tensors_and_numpy_values():
    torch = pytest.importorskip("torch")
    others = {"vbias": A.astype(">f8"), "hbias": torch.tensor(B), "temperature": np.float32(2)}
    for matrix in (torch.tensor(W).to_sparse(), torch.tensor(W).to_sparse_csr(), W.T.copy().T):
        torch.save({"W": matrix, "epoch": np.int64(3), "losses": np.zeros(0), **others}, "m.pt")
        network, _ = read("m.pt", units="01")
        assert_same(network, [W], [A, B], "01")
        assert network.temperature == 2
    outside = torch.sparse_coo_tensor([[7], [0]], [1.0], (5, 3), check_invariants=False)
    torch.save({"W": outside}, "m.pt")
    with pytest.raises(InputError, match="cannot be read"):
        read("m.pt", units="01")


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.parametrize("other", [MakesAFolder(), np.array([MakesAFolder()]), np.array([1], "O")])
def test_a_pytorch_file_runs_no_code(other):
    torch = pytest.importorskip("torch")
    torch.save({"W": torch.tensor(W), "other": other}, "m.pt")
    with pytest.raises(InputError, match="nothing else is unpickled"):
        read("m.pt", units="01")
    assert not Path("made").exists()
