"""The magnetisations of TAP states, as a NumPy file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.runtime.files import stamp, to_json, write_npz
from phasediag.trained.checkpoint import Checkpoint

FORMAT_VERSION = 1


def write_states(path: Path, checkpoints: Sequence[Checkpoint], about: Mapping[str, Any]) -> None:
    """A row per state, checkpoint by checkpoint, and the last checkpoint's leading modes.

    `about` goes into the JSON `header`.
    """
    if not any(checkpoint.search for checkpoint in checkpoints):
        raise InputError(
            "there are no states to save, since the TAP equations were not solved. They need "
            "--starts above 0, T above 0, and a machine that has an equilibrium."
        )
    states = [state for checkpoint in checkpoints for state in checkpoint.states]
    arrays: dict[str, Any] = {
        "header": to_json({**about, **stamp("states", FORMAT_VERSION, about["seed"])}),
        "checkpoint": np.array([c.name for c in checkpoints for _ in c.states], str),
        "free_energy": np.array([state.free_energy for state in states], float),
        "stable": np.array([state.stable for state in states], bool),
        "sampler": np.array([s.sampled.verdict if s.sampled else "" for s in states], str),
    }
    for layer, width in enumerate(checkpoints[-1].widths):
        rows = [state.magnetisations[layer] for state in states]
        arrays[f"magnetisations_{layer}"] = np.reshape(rows, (len(states), width))
    arrays |= {f"modes_{bond}": u.T for bond, u in enumerate(checkpoints[-1].modes, 1)}
    write_npz(path, arrays)
