"""The formats of files. Each is a module with its `SUFFIXES` and a `read`, listed in `FORMATS`.

A format imports the package that reads it only when it is given a file.
"""

from pathlib import Path

from phasediag.errors import InputError
from phasediag.weights.entry import Entry
from phasediag.weights.formats import hdf5, matlab, npy, pytorch, safetensors, text

FORMATS = (npy, hdf5, matlab, safetensors, pytorch, text)


def file_entries(path: str) -> list[Entry]:
    """The arrays in a file, whose suffix tells its format."""
    suffix = Path(path).suffix.lower()
    for module in FORMATS:
        if suffix in module.SUFFIXES:
            return module.read(path)
    pickled = suffix in (".pkl", ".pickle", ".joblib")
    reason = "A pickle can run code, so none is read. " if pickled else ""
    raise InputError(
        f"{path!r} is of an unknown type. {reason}Give .npy, .npz, .h5, .mat, .safetensors, .pt, "
        ".csv or .txt, or pass the arrays to phasediag.locate in Python."
    )
