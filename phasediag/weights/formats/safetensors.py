"""Files in the safetensors format."""

from typing import Any

import numpy as np

from phasediag.reading.opening import reading
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".safetensors",)

_TYPES = {"BOOL": "?", "C64": "<c8"} | {
    f"{kind}{bits}": f"<{kind.lower()}{bits // 8}"
    for kind, sizes in {"F": (16, 32, 64), "I": (8, 16, 32, 64), "U": (8, 16, 32, 64)}.items()
    for bits in sizes
}


def read(path: str) -> list[Entry]:
    """The tensors and the metadata. A tensor of another type is refused later, if it is used."""
    import safetensors

    with reading(path, "safetensors", 2) as source:
        with safetensors.safe_open(source, "numpy") as file:
            arrays: dict[str, Any] = dict(file.metadata() or {})
        for key, tensor in safetensors.deserialize(source.read_bytes()):
            if tensor["dtype"] == "BF16":  # NumPy lacks it: the upper half of a float32.
                values = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
            elif tensor["dtype"] in _TYPES:
                values = np.frombuffer(tensor["data"], _TYPES[tensor["dtype"]])
            else:
                values = np.full(tensor["shape"], tensor["dtype"])
            arrays[key] = values.reshape(tensor["shape"])
    return entries_of(arrays, path)
