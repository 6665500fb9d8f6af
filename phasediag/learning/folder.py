"""The folder of one run: its checkpoints, and the state from which it resumes."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.files import PathLike, atomic, check_stamp, output_folder, plain, stamp, to_json
from phasediag.learning.learner import Learner

FORMAT_VERSION = 1

Records = list[dict[str, Any]]


def identity(learner: Learner) -> dict[str, Any]:
    """All that two runs must share for one to go on from the other."""
    digest = hashlib.sha256(np.ascontiguousarray(learner.data).data).hexdigest()[:16]
    data = f"{'×'.join(map(str, learner.data.shape))}:{digest}"
    run = {"machine": learner.name, **learner.settings, "seed": learner.seed, "data": data}
    return plain(run)


def default_name(learner: Learner) -> str:
    """A name for a run's folder that the same run gets again, and no other does."""
    digest = hashlib.sha256(to_json([identity(learner), learner.steps]).encode()).hexdigest()
    return f"learn-{learner.name}-{digest[:6]}"


class RunFolder:
    """`state.npz`, which holds a learner's state and records, and `checkpoints/step-N.npz`."""

    def __init__(self, path: PathLike, learner: Learner) -> None:
        self.path = output_folder(path)
        self._state = self.path / "state.npz"
        self._identity = identity(learner)

    def checkpoint(self, step: int) -> Path:
        """The file of the network after `step` updates."""
        return self.path / "checkpoints" / f"step-{step:07d}.npz"

    def save(self, learner: Learner, step: int, converged: bool, records: Records) -> None:
        """Replace the saved state."""
        header = stamp("training", FORMAT_VERSION, learner.seed)
        header |= {"run": self._identity, "step": step, "converged": converged}
        arrays: dict[str, Any] = {f"state/{name}": array for name, array in learner.state.items()}
        for name in records[0] if records else ():
            arrays[f"history/{name}"] = [record[name] for record in records]
        with atomic(self._state) as scratch:
            np.savez(scratch, header=to_json(header), **arrays)

    def resume(self, learner: Learner) -> tuple[int, bool, Records]:
        """Put the saved state into `learner`; return its step, convergence and records.

        A folder with no state is claimed for this run, at step 0.
        """
        if not self._state.exists():
            if any(self.checkpoint(0).parent.glob("*")):
                raise self._refusal("holds checkpoints, but no state.npz to resume from")
            self.save(learner, 0, False, [])
        try:
            with self._state.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
                header = json.loads(str(arrays["header"]))
                self._check(header, learner)
                for name, array in learner.state.items():
                    array[...] = arrays[f"state/{name}"]
                history = {key[8:]: arrays[key] for key in arrays if key.startswith("history/")}
        except InputError:
            raise
        except (ValueError, KeyError, zipfile.BadZipFile) as error:
            raise self._refusal(f"holds a damaged state.npz ({error})") from None
        rows = zip(*history.values(), strict=True)
        records = [dict(zip(history, row, strict=True)) for row in rows]
        return header["step"], header["converged"], records

    def _check(self, header: dict[str, Any], learner: Learner) -> None:
        check_stamp(header, "training", FORMAT_VERSION, self._state)
        for name, value in self._identity.items():
            if (saved := header["run"].get(name)) != value:
                raise self._refusal(f"holds a different run: its {name} is {saved}, not {value}")
        if header["step"] > learner.steps:
            raise self._refusal(f"holds a longer run, of {header['step']:,} updates")

    def _refusal(self, fault: str) -> InputError:
        return InputError(f"the folder {str(self.path)!r} {fault}. Choose another, or delete it.")
