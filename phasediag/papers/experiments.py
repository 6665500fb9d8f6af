"""The trainings that the figures and the claims share. Each is run once, when first asked for."""

import tempfile
from functools import cache

import numpy as np

from phasediag.learning.binary import example
from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.learner import Result
from phasediag.learning.loop import train
from phasediag.learning.recipes import prepare
from phasediag.trained.path import training_path


@cache
def experiment(machine: str, dense: bool = False) -> Result:
    """A solvable machine trained on its built-in data, with every option at its default.

    The RBM's built-in data has sparse features, which favour a composition. Its control is trained
    on `dense` ones.
    """
    samples = example(np.random.default_rng(0), dense=True) if dense else None
    learner, _ = prepare(machine, samples)
    if machine != "rbm":
        return train(learner)
    with tempfile.TemporaryDirectory() as scratch:
        folder = TrainingFolder(scratch, learner)
        result = train(learner, folder=folder)
        result.summary.update(training_path(map(folder.checkpoint, result.curves["step"])))
    return result
