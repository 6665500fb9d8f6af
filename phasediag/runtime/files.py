"""Result files: checked before the work, written whole or not at all, and stamped."""

import errno
import json
import math
import os
import shutil
import sys
import threading
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from phasediag import __version__
from phasediag.errors import InputError

PathLike = str | os.PathLike[str]

PICTURES: tuple[str, ...] = (".png", ".pdf", ".svg", ".eps")

Size = str | float | Sequence[float]
"""A picture's width, or its width and height: in inches, or as text with a unit."""

Style = PathLike | Mapping[str, Any]
"""One of matplotlib's styles, a style file, or rcParams."""

LONGEST_CELL = 32_000
"""Excel holds 32,767 characters in a cell, the csv module 131,072, and TeX 200,000 in a line."""

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_output(path: PathLike, suffixes: Collection[str]) -> Path:
    """Return `path` if a file of one of these types can be written there, else refuse it."""
    target = Path(os.path.expanduser(path))
    if target.suffix.lower() not in suffixes:
        raise InputError(
            f"output {str(target)!r} is of an unknown type. End its name in {', '.join(suffixes)}."
        )
    if os.path.isdir(target):
        raise InputError(f"output {str(target)!r} is a folder. Name a file.")
    try:
        _rehearse(Path(os.path.realpath(target)))
    except OSError as error:
        raise InputError(
            f"output {str(target)!r} cannot be written ({error.strerror}). "
            f"{_remedy(error).capitalize()}."
        ) from None
    return target


def output_folder(path: PathLike) -> Path:
    """Create the folder if need be. Refuse it if no file can be written there."""
    folder = Path(os.path.expanduser(path))
    try:
        if folder.suffix.lower() in (*PICTURES, ".json", ".csv", ".npz") and not folder.exists():
            raise InputError(f"output {str(folder)!r} looks like a file's name. Name a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        _rehearse(folder / "trial")
    except OSError as error:
        raise InputError(
            f"the folder {str(folder)!r} cannot be used ({error.strerror}). "
            "Name a folder that you can write to."
        ) from None
    return folder


def _rehearse(target: Path) -> None:
    """Raise the OSError that writing `target` would meet at once, and leave it untouched."""
    with _scratch_folder(target.parent) as folder:
        (folder / "byte").write_bytes(b"0")
        (folder / "byte").replace(folder / target.name)
    if sys.platform == "win32" and target.is_file():  # It cannot replace a file that is open.
        target.open("r+b").close()


def _remedy(error: OSError) -> str:
    if error.errno in _NO_ROOM:
        return "make room there, or write to another disk"
    if error.errno == errno.ENOENT:
        return "create the folder first, or choose another"
    if sys.platform == "win32" and isinstance(error, PermissionError):
        return "close any program that has it open, or choose a folder that you can write to"
    return "choose another name, in a folder that you can write to"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds.

    An OSError in the block keeps its number, and becomes one sentence that names `path`.
    """
    target = Path(os.path.realpath(path))
    try:
        with _scratch_folder(target.parent) as folder:
            yield folder / path.name
            (folder / path.name).replace(target)
    except OSError as error:
        raise OSError(
            error.errno or errno.EIO,
            f"{str(path)!r} could not be written ({error.strerror or error}), so {_remedy(error)}.",
        ) from error


_unfinished: set[Path] = set()
_starting = threading.RLock()


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A new hidden folder. On Windows, `tempfile` tries 2³¹ names if `parent` is not writable."""
    folder = parent / f".phasediag-{os.urandom(6).hex()}"
    with _starting:
        folder.mkdir()
        _unfinished.add(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _unfinished.discard(folder)


def discard_unfinished() -> None:
    """Remove every scratch file before the process is ended outright, and let no other begin."""
    _starting.acquire()
    for folder in 2 * list(_unfinished):  # A writer may create its file during the first pass.
        shutil.rmtree(folder, ignore_errors=True)


def stamp(kind: str, version: int, seed: int | None = None) -> dict[str, Any]:
    """The fields that say what a result file is. The seed is None where nothing is random."""
    return {
        "format": f"phasediag.{kind}",
        "format_version": version,
        "phasediag_version": __version__,
        "seed": seed,
    }


def check_stamp(record: Any, kind: str, version: int, path: PathLike) -> None:
    """Refuse a record of another kind, or of a format newer than `version`."""
    if not isinstance(record, Mapping) or record.get("format") != f"phasediag.{kind}":
        raise InputError(f"{str(path)!r} is not a phasediag {kind} file. Check the file's name.")
    if record.get("format_version") not in range(1, version + 1):
        raise InputError(
            f"{str(path)!r} has format version {record.get('format_version')!r}, and this "
            f"phasediag reads up to {version}. Upgrade phasediag."
        )


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: arrays become lists, and infinities and NaN become null."""
    return json.dumps(plain(value), allow_nan=False, indent=indent)


def write_json(path: Path, record: Any, indent: int | None = None) -> None:
    """Write `record` as strict JSON, whole or not at all."""
    with atomic(path) as scratch:
        scratch.write_text(to_json(record, indent) + "\n", encoding="utf-8")


def write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write what `np.savez` would, whole or not at all. On a full disk, an old one stays open."""
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def json_pieces(record: Any) -> list[str]:
    """`record` as JSON, cut to fit the cells or the lines of a table. Most are one piece."""
    text = to_json(record)
    return [text[start : start + LONGEST_CELL] for start in range(0, len(text), LONGEST_CELL)]


def write_csv(path: Path, blocks: Iterable[Mapping[str, Any]], record: Mapping[str, Any]) -> None:
    """Write blocks of rows, each given by column, under one header.

    A further column, `about`, holds `record` as JSON in the first row. A long one goes on in
    `about_2`, `about_3`, …, and so adds no row. A comment line would be the usual place, but most
    readers take the first line for the header.
    """
    import pandas

    pieces = json_pieces(record)
    names = ["about", *(f"about_{number}" for number in range(2, len(pieces) + 1))]
    about = pandas.DataFrame([pieces], columns=names, dtype=object)
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            rows = pandas.DataFrame(block).reset_index(drop=True)
            table = pandas.concat([rows, about[: int(number == 0)]], axis="columns")
            table.to_csv(file, header=number == 0, index=False)


def plain(value: Any) -> Any:
    """`value` as its JSON would be read back: with lists for arrays and tuples, and no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
