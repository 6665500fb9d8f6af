import gzip
import struct

import numpy as np
import pandas as pd
import pytest

from phasediag import InputError
from phasediag.reading.samples import read_samples

TABLE = np.array([[0.5, -1.25, 3e-7], [-0.03, 2.0, 0.1], [1.5, 0.0, -4.0], [0.25, 1.0, 7.5]])


def text(separator=",", end="\n"):
    return "".join(separator.join(map(repr, row)) + end for row in TABLE.tolist())


def read(tmp_path, content, name="data.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_samples(tmp_path / name)


@pytest.mark.parametrize(
    "content",
    [
        *(text(separator) for separator in (",", ", ", ";", "; ", "\t", " ", "   ")),
        *(text(end=end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n", "\n \t\n")),
        "\ufeff" + text(),
        "# saved by numpy\n" + text(" "),
        "  " + text(" ", "\n  "),
        text().replace("-", "−"),
        '"' + text('","', '"\n"')[:-1],
    ],
)
def test_every_spelling_of_a_table_gives_the_same_numbers(tmp_path, content):
    assert read(tmp_path, content) == pytest.approx(TABLE, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((text(s).replace(".", ","), "decimal") for s in (";", "\t", " ", ",")),
        ("0,5\n-0,25\n1,03\n", "decimal comma"),
        ("a,b,c\n" + text(), "row 1, looks like a header"),
        ("\nMy weights\n" + text(), "row 2, looks like a header"),
        (pd.DataFrame(TABLE).to_csv(), "header"),
        (pd.DataFrame(TABLE).to_csv(sep="\t"), "header"),
        (pd.DataFrame(TABLE).to_csv(index=False), "header"),
        (pd.DataFrame(TABLE[:, :2]).to_csv(index=False), "header"),
        (pd.DataFrame(TABLE).to_csv(header=False), "index column"),
        (pd.DataFrame(TABLE, index=[3, 5, 8, 9]).to_csv(header=False), "index column"),
        (pd.DataFrame(TABLE.T, columns=[10, 20, 30, 40]).to_csv(index=False), "header"),
        ("1,5,3\n\n4,5\n6,7,8\n", "row 3, has 2 cell"),
        ("1,5,3\n4,5,6,7\n6,7,8\n", "row 2, has 4 cell"),
        ("1,5,3\n\n4,nan,6\n", "row 3, column 2, holds nan"),
        ("1,5,3\n4,5,inf\n", "row 2, column 3, holds inf"),
        ("1,5,3\n4,,6\n", "row 2, column 2, is empty"),
        ("1\t5\t3\n4\t\t6\n7\t8\t9\n", "row 2, has 2 cell"),
        ("1,5,3\n\n4,cat,6\n", "row 3, column 2, holds 'cat'"),
        ("#DIV/0!,5,3\n4,5,6\n", "row 1, column 1, holds '#DIV/0!'"),
        ("1,#N/A\n4,#N/A\n", "row 1, column 2, holds '#N/A'"),
        (",5,3\n4,5,6\n", "row 1, column 1, is empty"),
        ("\n\n", "no numbers"),
        (text().encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_two_bits_are_not_taken_for_a_header(tmp_path):
    assert read(tmp_path, "0,1\n1,1\n0,0\n").tolist() == [[0, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize(("code", "dtype"), [(0x08, "u1"), (0x0B, ">i2"), (0x0D, ">f4")])
def test_idx_images_are_flattened(tmp_path, code, dtype):
    images = np.arange(24).reshape(2, 3, 4)
    content = struct.pack(">4B3I", 0, 0, code, 3, 2, 3, 4) + images.astype(dtype).tobytes()
    assert np.array_equal(read(tmp_path, content, "images-idx3-ubyte"), images.reshape(2, 12))
    assert np.array_equal(read(tmp_path, gzip.compress(content), "i.gz"), images.reshape(2, 12))
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, content[:-1], "images-idx3-ubyte")
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path, gzip.compress(content)[:-9], "i.gz")


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", TABLE > 0)
    np.savez(tmp_path / "b.npz", x=TABLE, labels=np.arange(4))
    assert np.array_equal(read_samples(tmp_path / "a.npy"), TABLE > 0)
    assert np.array_equal(read_samples(tmp_path / "b.npz"), TABLE)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"train": TABLE, "test": TABLE}, "train, test"),
        ({"x": np.where(TABLE == 2, np.nan, TABLE)}, "row 2"),
        ({"x": TABLE[0]}, "a row per sample"),
        ({"x": TABLE * 1j}, "complex"),
        ({"x": np.array([{}], dtype=object)}, "unpickled"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, arrays, cause):
    np.savez(tmp_path / "data.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read_samples(tmp_path / "data.npz")
