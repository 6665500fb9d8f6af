"""The trainings that the figures and the claims share. Each is run once, when first asked for."""

import tempfile

import numpy as np

from phasediag.arrays import Array
from phasediag.learning.binary import example
from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.learner import Result
from phasediag.learning.loop import train
from phasediag.learning.recipes import prepare
from phasediag.trained.path import training_path


class Experiments:
    """The solvable machines on their built-in data, with every option at its default."""

    def __init__(self) -> None:
        self._results: dict[str, Result] = {}

    def __getitem__(self, machine: str) -> Result:
        if machine not in self._results:
            self._results[machine] = _trained(machine)
        return self._results[machine]

    def dense_rbm(self) -> Result:
        """The RBM's control: its built-in data has sparse features, which favour a composition."""
        return _trained("rbm", example(np.random.default_rng(0), dense=True))


def _trained(machine: str, samples: Array | None = None) -> Result:
    learner, _ = prepare(machine, samples)
    if machine != "rbm":
        return train(learner)
    with tempfile.TemporaryDirectory() as scratch:
        folder = TrainingFolder(scratch, learner)
        result = train(learner, folder=folder)
        result.summary.update(training_path(map(folder.checkpoint, result.curves["step"])))
    return result
