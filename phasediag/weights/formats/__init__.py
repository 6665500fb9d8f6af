"""The formats of files. Each is a module with its `SUFFIXES` and a `read`, listed in `FORMATS`.

A format imports the package that reads it only when it is given a file.
"""

from dataclasses import replace
from pathlib import Path

from phasediag.errors import InputError
from phasediag.reading.opening import DamagedError
from phasediag.weights.entry import Entry
from phasediag.weights.formats import hdf5, matlab, npy, pytorch, safetensors, text

FORMATS = {
    "numpy": npy,
    "hdf5": hdf5,
    "matlab": matlab,
    "safetensors": safetensors,
    "pytorch": pytorch,
    "text": text,
}


def parse_format(text: str) -> str:
    """The format that `text` names, by its name or by one of its suffixes."""
    word = str(text).strip().lower().lstrip(".")
    for name, module in FORMATS.items():
        if word == name or f".{word}" in module.SUFFIXES:
            return name
    raise InputError(f"the format {text!r:.60} is unknown. Choose {', '.join(FORMATS)}.")


def file_entries(path: str, format: str | None) -> list[Entry]:
    """The arrays in a file. Unless its `format` is given, its suffix tells it."""
    name = format or _by_suffix(path)
    try:
        return [replace(entry, format=name) for entry in FORMATS[name].read(path)]
    except DamagedError as error:
        remedy = "" if format else " If its suffix misleads, give --format."
        raise DamagedError(f"{error}{remedy}") from None


def _by_suffix(path: str) -> str:
    suffix = Path(path).suffix.lower()
    for name, module in FORMATS.items():
        if suffix in module.SUFFIXES:
            return name
    pickled = suffix in (".pkl", ".pickle", ".joblib")
    reason = "A pickle can run code, so none is read. " if pickled else ""
    raise InputError(
        f"{path!r} is of an unknown type. {reason}Name its format with --format "
        f"({', '.join(FORMATS)}), or pass the arrays to phasediag.locate in Python."
    )
