"""Result files: checked before the work, written whole or not at all, and stamped."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from phasediag import __version__
from phasediag.errors import InputError

PathLike = str | os.PathLike[str]

PICTURES = (".png", ".pdf", ".svg")


def check_output(path: PathLike, suffixes: Collection[str]) -> Path:
    """Return `path` if a file of one of these types can be written there, else refuse it."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in suffixes:
        raise InputError(
            f"output {str(target)!r} is of an unknown type. End its name in {', '.join(suffixes)}."
        )
    if target.is_dir():
        raise InputError(f"output {str(target)!r} is a folder. Name a file.")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(
            f"output {str(target)!r} cannot be written ({error.strerror}). "
            f"Create the folder {str(target.parent)!r}, or choose one that you can write to."
        ) from None
    return target


def output_folder(path: PathLike) -> Path:
    """Create the folder if need be. Refuse it if no file can be written there."""
    folder = Path(path).expanduser()
    try:
        if folder.suffix.lower() in (*PICTURES, ".json", ".csv", ".npz") and not folder.exists():
            raise InputError(f"output {str(folder)!r} looks like a file's name. Name a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"the folder {str(folder)!r} cannot be used ({error.strerror}). "
            "Name a folder that you can write to."
        ) from None
    return folder


_unfinished: set[str] = set()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".phasediag-") as folder:
        _unfinished.add(folder)
        scratch = Path(folder) / path.name
        yield scratch
        scratch.replace(target)
    _unfinished.discard(folder)


def discard_unfinished() -> None:
    """Remove the scratch files of every `atomic` block, before the process is ended outright."""
    for folder in _unfinished.copy():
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


def write_csv(path: Path, blocks: Iterable[Mapping[str, Any]], record: Mapping[str, Any]) -> None:
    """Write blocks of rows, each given by column, under one header.

    The last column, `about`, holds `record` as JSON in the first row. A comment line would be
    the usual place, but most readers take the first line for the header.
    """
    import pandas

    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        for number, block in enumerate(blocks):
            table = pandas.DataFrame(block).assign(about="")
            if number == 0:
                table = table.reindex([0]) if table.empty else table
                table.loc[0, "about"] = to_json(record)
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
