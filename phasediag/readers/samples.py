"""Files of data, with a row per sample."""

import gzip
import math

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.readers.entry import named, the_one_named
from phasediag.readers.formats import FORMATS, format_of
from phasediag.readers.opening import ambiguous, reading, require_room, with_key
from phasediag.readers.tables import Table, read_table
from phasediag.readers.words import words
from phasediag.runtime.files import PathLike

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_samples(given: PathLike) -> Array:
    """The samples of FILE or FILE:KEY, (sample, unit), neither scaled nor centred."""
    path, key = with_key(given)
    (values, names), column = one_array(path, key, axes=2)
    if column is not None:
        raise InputError(f"{path!r} has no array {column!r}. Leave out :{column}.")
    if labels := [name for name in names or () if words(name) == {"label"}]:
        raise InputError(f"{path!r} has the column {labels[0]!r}, which is no unit. Remove it.")
    return checked_samples(values, repr(path))


def one_array(path: str, key: str | None, axes: int) -> tuple[Table, str | None]:
    """The array that `key` names, or else the only one with so many axes; and the key if unused.

    The file has any format of weights, or is IDX (MNIST's). Text and IDX may be gzipped.
    """
    if (format := format_of(path)) in (None, "text"):
        with reading(path, "a table or IDX", 2) as source:
            content = source.read_bytes()
            if source.suffix.lower() == ".gz":
                content = gzip.decompress(content)
            if content.startswith(b"\0\0"):
                return Table(_idx(content, path), None), key
            return read_table(content, path, finite=True), key
    entries = FORMATS[str(format)][0](path)
    found = [entry for entry in entries if len(entry.axes) >= axes] or entries
    if key is not None and (len(found) != 1 or named(entries, key)):
        return Table(the_one_named(entries, key).real(), None), None
    if not found:
        raise InputError(f"{path!r} holds no array. Check the file's name.")
    if len(found) > 1:
        cases = {f"{path}:{e.name}": f"you mean the one of shape {e.shape}" for e in found[:12]}
        raise ambiguous(f"{path!r} holds {len(found)} arrays that would fit", cases)
    return Table(found[0].real(), None), key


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


def _idx(content: bytes, path: PathLike) -> np.ndarray:
    """Two zero bytes, a type, the number of axes, their big-endian lengths, then the values."""
    if content[2] not in _IDX_TYPES:
        raise InputError(f"{str(path)!r} is neither IDX nor text. Give it its own suffix.")
    dtype, axes = np.dtype(_IDX_TYPES[content[2]]), content[3]
    shape = np.frombuffer(content, ">u4", axes, offset=4).tolist()
    values = content[4 + 4 * axes :]
    if len(values) != math.prod(shape) * dtype.itemsize:
        raise InputError(
            f"{str(path)!r} announces the shape {tuple(shape)} but holds {len(values):,} bytes. "
            "It is damaged: download or copy it again."
        )
    return np.frombuffer(values, dtype).reshape(shape)
