"""PyTorch's state dicts and checkpoints.

They are pickles, and a pickle can run code, so they are loaded with `weights_only`. That refuses
NumPy's scalars and arrays, since NumPy's own constructors can build any object. The stand-ins here
take their place, and can do nothing but view bytes as numbers or text.
"""

import pickle
import re
import warnings
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.readers.entry import Entry, entries_of
from phasediag.readers.opening import reading

_OLDEST_SAFE = (2, 10)
"""Before it, a file can corrupt memory even with `weights_only` (CVE-2026-24747)."""


class _Type:
    """Stands in for numpy.dtype."""

    def __init__(self, code: str, *_: Any) -> None:
        if not re.fullmatch("[biufcSU][0-9]+", code):
            raise pickle.UnpicklingError(f"NumPy type {code!r}")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for numpy.ndarray, and for the function that rebuilds one."""

    def __init__(self, *_: Any) -> None:
        self.values = np.zeros(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, by_columns, data = state
        values = np.frombuffer(data, kind.dtype)
        self.values = values.reshape(shape, order="F" if by_columns else "C")

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        return self.values


def _scalar(kind: _Type, data: bytes) -> Any:
    return np.frombuffer(data, kind.dtype)[0].item()


_STAND_INS: list[Any] = [
    (_Type, "numpy.dtype"),
    (_Array, "numpy.ndarray"),
    (lambda: b"", "builtins.bytes"),  # The data of an empty array.
    *(
        (stand_in, f"numpy.{core}.multiarray.{name}")
        for core in ("core", "_core")  # As NumPy 1 and NumPy 2 call it.
        for stand_in, name in ((_scalar, "scalar"), (_Array, "_reconstruct"))
    ),
]


def read(path: str) -> list[Entry]:
    """The tensors, and NumPy's numbers and arrays. Nothing else is unpickled."""
    torch = _safe_pytorch(path)
    with (
        reading(path, "a PyTorch state dict", 4) as source,
        source.open("rb") as file,
        torch.serialization.safe_globals(_STAND_INS),
        torch.sparse.check_sparse_tensor_invariants(),  # Or a bad index would write out of bounds.
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Detected pickle protocol")
        try:
            return entries_of(torch.load(file, map_location="cpu", weights_only=True), path)
        except pickle.UnpicklingError as error:
            if f"operand {ord(pickle.FRAME)}" in str(error):
                raise InputError(
                    f"{path!r} is in pickle protocol 4 or later, which PyTorch cannot load safely, "
                    "whatever it holds. Save it with torch.save, and give no pickle_protocol."
                ) from None
            raise InputError(
                f"{path!r} holds something other than tensors and numbers, and nothing else is "
                "unpickled. In the program that has the model, save it as "
                "torch.save(model.state_dict(), path). If it is no PyTorch file, give --format."
            ) from None


def _safe_pytorch(path: str) -> Any:
    remedy = "Run: pip install 'phasediag[torch]', or save the arrays as .npz or safetensors."
    try:
        import torch
    except ImportError:
        raise InputError(f"{path!r} needs PyTorch, which is not installed. {remedy}") from None
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < _OLDEST_SAFE:
        raise InputError(
            f"{path!r} needs PyTorch {'.'.join(map(str, _OLDEST_SAFE))} or later: in "
            f"{torch.__version__} a file can run code even with weights_only. {remedy}"
        )
    return torch
