"""The formats of files. Each is a module with its `SUFFIXES` and a `read`, listed in `FORMATS`.

A format imports the package that reads it only when it is given a file.
"""

from pathlib import Path

from phasediag.errors import InputError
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
    if format:
        return FORMATS[format].read(path)
    suffix = Path(path).suffix.lower()
    for module in FORMATS.values():
        if suffix in module.SUFFIXES:
            return module.read(path)
    pickled = suffix in (".pkl", ".pickle", ".joblib")
    reason = "A pickle can run code, so none is read. " if pickled else ""
    raise InputError(
        f"{path!r} is of an unknown type. {reason}Give .npy, .npz, .h5, .mat, .safetensors, .pt, "
        ".csv or .txt, or pass the arrays to phasediag.locate in Python."
    )
