"""The path of an RBM's checkpoints across the phase diagram."""

import numpy as np

from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.learner import Result
from phasediag.trained.locate import locate


def with_path(result: Result, folder: TrainingFolder) -> Result:
    """The result, with each checkpoint's matching ensemble: its phase, σ, law and top two w."""
    files = [folder.checkpoint(step) for step in result.curves["step"]]
    points = locate(files, starts=0).checkpoints
    path = [
        {"step": point.step, "phase": point.phase, "sigma": point.bonds[0].sigma}
        | dict(zip(("w1", "w2"), np.append(point.bonds[0].w, [0, 0]), strict=False))
        | {"law": point.ensemble.law}
        for point in points
    ]
    found = {"path": path, "ensemble": points[-1].ensemble.to_dict(), "misfits": points[-1].misfits}
    return Result(result.summary | found, result.curves)
