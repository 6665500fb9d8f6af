"""The checkpoints of a training and the state from which it resumes, kept in its folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from phasediag.learning.learner import Learner
from phasediag.runtime.files import PathLike, stamp, to_json, write_npz
from phasediag.runtime.folder import RunFolder

Records = list[dict[str, Any]]


def identity(learner: Learner) -> dict[str, Any]:
    """All that two runs must share for one to go on from the other."""
    digest = hashlib.sha256(np.ascontiguousarray(learner.data).data).hexdigest()[:16]
    data = f"{'×'.join(map(str, learner.data.shape))}:{digest}"
    return {"machine": learner.name, **learner.settings, "seed": learner.seed, "data": data}


def default_name(learner: Learner) -> str:
    """A name for a run's folder that the same run gets again, and no other does."""
    digest = hashlib.sha256(to_json([identity(learner), learner.steps]).encode()).hexdigest()
    return f"learn-{learner.name}-{digest[:6]}"


class TrainingFolder(RunFolder):
    """`state.npz` holds a learner's state and records, and `checkpoints/` its networks."""

    kind, version, manifest, work = "training", 1, "state.npz", "checkpoints/*"

    def __init__(self, path: PathLike, learner: Learner) -> None:
        self._learner = learner
        super().__init__(path, identity(learner))

    def claim(self) -> None:
        self.save(0, False, [])

    def read_manifest(self) -> dict[str, Any]:
        return json.loads(str(self._arrays()["header"]))

    def checkpoint(self, step: int) -> Path:
        """The file of the network after `step` updates."""
        return self.path / "checkpoints" / f"step-{step:07d}.npz"

    def save(self, step: int, converged: bool, records: Records) -> None:
        """Replace the saved state with the learner's present one."""
        header = stamp(self.kind, self.version, self._learner.seed)
        header |= {"run": self.run, "step": step, "converged": converged}
        arrays: dict[str, Any] = {f"state/{name}": x for name, x in self._learner.state.items()}
        for name in records[0] if records else ():
            arrays[f"history/{name}"] = [record[name] for record in records]
        write_npz(self.path / self.manifest, {"header": to_json(header), **arrays})

    def resume(self) -> tuple[int, bool, Records]:
        """Put the saved state into the learner. Return its step, convergence and records."""
        with self.reading():
            arrays = self._arrays()
            header = json.loads(str(arrays["header"]))
            if header["step"] > self._learner.steps:
                raise self.refusal(f"a longer run, of {header['step']:,} updates")
            for name, array in self._learner.state.items():
                array[...] = arrays[f"state/{name}"]
        history = {key[8:]: x for key, x in arrays.items() if key.startswith("history/")}
        rows = zip(*history.values(), strict=True)
        records = [dict(zip(history, row, strict=True)) for row in rows]
        return header["step"], header["converged"], records

    def _arrays(self) -> dict[str, np.ndarray]:
        with (self.path / self.manifest).open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            return dict(arrays)
