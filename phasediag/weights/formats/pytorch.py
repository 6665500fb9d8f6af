"""PyTorch's state dicts."""

import pickle
import re

from phasediag.errors import InputError
from phasediag.reading.opening import reading
from phasediag.weights.entry import Entry, entries_of

SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".tar")


def read(path: str) -> list[Entry]:
    """The tensors of the file. Nothing else is unpickled, since a pickle can run code."""
    remedy = "Run: pip install 'phasediag[torch]', or save the arrays as .npz or safetensors."
    try:
        import torch
    except ImportError:
        raise InputError(f"{path!r} needs PyTorch, which is not installed. {remedy}") from None
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < (2, 6):
        raise InputError(
            f"{path!r} needs PyTorch 2.6 or later: in {torch.__version__} a file can run code even "
            f"with weights_only. {remedy}"
        )
    with reading(path, "a PyTorch state dict", 4) as source:
        try:
            tensors = torch.load(source, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise InputError(
                f"{path!r} holds something other than tensors, and nothing else is unpickled. "
                "Save it as torch.save(model.state_dict(), path)."
            ) from None
    return entries_of(tensors, path)
