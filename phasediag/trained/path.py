"""The path of an RBM's checkpoints across the phase diagram."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from phasediag.trained.locate import locate


def training_path(checkpoints: Iterable[Path]) -> dict[str, Any]:
    """The fields that the summary of an RBM's training gains from its checkpoints.

    They are the `path`, with the phase, σ, law and two strongest w of each checkpoint's matching
    ensemble, and the last checkpoint's `ensemble` and `misfits`.
    """
    points = locate(list(checkpoints), starts=0).checkpoints
    path = [
        {"step": point.step, "phase": point.phase, "sigma": point.bonds[0].sigma}
        | dict(zip(("w1", "w2"), [*point.bonds[0].w, 0.0, 0.0], strict=False))
        | {"law": point.ensemble.law}
        for point in points
    ]
    return {"path": path, "ensemble": points[-1].ensemble.to_dict(), "misfits": points[-1].misfits}
