"""Files of data, with a row per sample."""

import gzip
import math

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.reading.opening import numpy_arrays, reading, require_room
from phasediag.reading.tables import read_table
from phasediag.runtime.files import PathLike

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_samples(path: PathLike) -> Array:
    """The samples of a file, (sample, unit), neither scaled nor centred. Images are flattened.

    The file is .npy, .npz, a table in text, or IDX (MNIST's format). The last two may be gzipped.
    """
    if str(path).lower().endswith((".npy", ".npz")):
        return checked_samples(_only_table(numpy_arrays(path), path), repr(str(path)))
    with reading(path, "samples (.npy, .npz, CSV or IDX)", 2) as source:
        content = source.read_bytes()
        if source.suffix.lower() == ".gz":
            content = gzip.decompress(content)
        if content.startswith(b"\0\0"):
            return checked_samples(_idx(content, path), repr(str(path)))
        return read_table(content, path, finite=True)


def checked_samples(samples: np.ndarray, name: str) -> Array:
    """`samples` as finite floats, (sample, unit). `name` is what messages call them."""
    if samples.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of type {samples.dtype}. Give real numbers.")
    if samples.ndim < 2 or not samples.size:
        raise InputError(
            f"{name} has the shape {samples.shape}. Give a row per sample and a column per unit."
        )
    require_room(samples.size, name)
    table = samples.reshape(len(samples), -1).astype(np.float64, copy=False)
    finite = np.isfinite(table).all(axis=1)
    if not finite.all():
        raise InputError(
            f"{name}, row {finite.argmin() + 1} (counting from 1), holds NaN or infinity. "
            "Remove that row, or give it finite numbers."
        )
    return table


def _only_table(arrays: dict[str, np.ndarray], path: PathLike) -> np.ndarray:
    tables = [key for key, array in arrays.items() if array.ndim >= 2] or list(arrays)
    if len(tables) != 1:
        raise InputError(
            f"{str(path)!r} holds {len(tables)} arrays that could be the samples "
            f"({', '.join(tables[:8])}). Save the one that you mean in a file of its own."
        )
    return arrays[tables[0]]


def _idx(content: bytes, path: PathLike) -> np.ndarray:
    """Two zero bytes, a type, the number of axes, their big-endian lengths, then the values."""
    if content[2] not in _IDX_TYPES:
        raise InputError(f"{str(path)!r} is neither IDX nor text. Give .npy, .npz, CSV or IDX.")
    dtype, axes = np.dtype(_IDX_TYPES[content[2]]), content[3]
    shape = np.frombuffer(content, ">u4", axes, offset=4).tolist()
    values = content[4 + 4 * axes :]
    if len(values) != math.prod(shape) * dtype.itemsize:
        raise InputError(
            f"{str(path)!r} announces the shape {tuple(shape)} but holds {len(values):,} bytes. "
            "It is damaged: download or copy it again."
        )
    return np.frombuffer(values, dtype).reshape(shape)
