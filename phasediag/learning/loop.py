"""The one training loop: updates, records, checkpoints, divergence and resuming."""

import time
from contextlib import nullcontext
from typing import Any

import numpy as np

from phasediag.errors import ConvergenceError
from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.learner import History, Learner, Result
from phasediag.runtime.blas import one_blas_thread
from phasediag.runtime.resources import Progress

SECONDS_BETWEEN_SAVES = 10
SMALL = 4 * 10**6
"""A learner whose data and state hold fewer numbers than this is trained on one thread."""


def train(
    learner: Learner, *, folder: TrainingFolder | None = None, progress: Progress | None = None
) -> Result:
    """Update `learner` until it converges or has made all its steps.

    With a folder, the run saves its checkpoints there, and goes on from what the folder holds.
    A run that was interrupted ends with the same numbers as one that was not.

    Raises:
        ConvergenceError: If it diverged. No checkpoint is made of a state that has.
    """
    size = learner.data.size + sum(array.size for array in learner.state.values())
    with one_blas_thread() if size < SMALL else nullcontext():
        return learner.result(*_run(learner, folder, progress))


def _run(
    learner: Learner, folder: TrainingFolder | None, progress: Progress | None
) -> tuple[History, bool]:
    """The history of the whole run, and whether it converged."""
    step, converged, records = folder.resume() if folder else (0, False, [])
    save_due = time.monotonic() + SECONDS_BETWEEN_SAVES
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            if not records:
                records.append(_record(learner, step, folder))
            record_due = learner.next_record(step)
            while step < learner.steps and not converged:
                converged = learner.update(step)
                step += 1
                last = converged or step == learner.steps
                if last or step == record_due:
                    records.append(_record(learner, step, folder))
                    record_due = learner.next_record(step)
                if folder and (last or time.monotonic() > save_due):
                    folder.save(step, converged, records)
                    save_due = time.monotonic() + SECONDS_BETWEEN_SAVES
                if progress:
                    progress(step, learner.steps)
    except FloatingPointError as cause:
        kept = folder.checkpoint(records[-1]["step"]) if folder and records else None
        raise ConvergenceError(
            f"training diverged by update {step:,}: {cause}. Lower the rate."
            + (f" The last good checkpoint is {str(kept)!r}." if kept and kept.exists() else "")
        ) from None
    history = {name: np.array([record[name] for record in records]) for name in records[0]}
    return history, converged


def _record(learner: Learner, step: int, folder: TrainingFolder | None) -> dict[str, Any]:
    record = {"step": step, **learner.observe()}
    if folder and (network := learner.network()):
        folder.checkpoint(step).parent.mkdir(exist_ok=True)
        network.save(folder.checkpoint(step))
    return record
