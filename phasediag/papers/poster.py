"""The poster's experiment: a DBM trained on MNIST, beside machines that fail to generate."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phasediag import AccuracyWarning, InputError, Network
from phasediag.arrays import Array
from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.data import binarised
from phasediag.learning.dbm import DBM
from phasediag.learning.loop import train
from phasediag.learning.modes import overlap_moments, raw_cosines, sample
from phasediag.runtime.resources import Progress

SIDE, DIGITS = 28, 60_000
POSTER: dict[str, Any] = {"hidden": (700, 700), "pretrain": 8, "epochs": 16, "rate": 0.006}

SPOILT = {"stopped early": (2000, 0.006), "rate too high": (5000, 0.2)}
"""Machines that see this many digits once in each stage, at this rate."""


class Sampled(NamedTuple):
    """Visible spins, their overlaps' moments, and their `likeness` to digits."""

    spins: np.ndarray
    moments: dict[str, Any]
    likeness: float


class PosterExperiment:
    """The 784-700-700 DBM on MNIST, and three machines that are meant to fail.

    Attributes, once it has run:
        correlation: v_α · u_α' between all the modes of the trained machine's two bonds.
        sampled: Some of the data, then the trained machine and the failures, by name.
    """

    def __init__(self, images: Array) -> None:
        if images.shape[1] != SIDE**2:
            raise InputError(
                f"the images have {images.shape[1]:,} value(s) each, and MNIST's have {SIDE**2}. "
                "Give train-images-idx3-ubyte.gz."
            )
        if len(images) != DIGITS:
            warnings.warn(
                f"the file has {len(images):,} images, and the poster used {DIGITS:,}: claims 11 "
                "and 12 are judged on another experiment. Give train-images-idx3-ubyte.gz.",
                AccuracyWarning,
                stacklevel=2,
            )
        self.digits, note = binarised(images)
        self.parameters = {**POSTER, "digits": len(images), "preparation": note, "seed": 0}
        self._held_out = min(1000, len(images) // 2)

    def run(self, folder: Path, progress: Progress | None = None) -> None:
        """Train the machine, or resume it from `folder`; then make the failures, and sample all.

        The "rewired" machine is the trained one with its second bond's rows shuffled: the same
        singular values, and no interlayer correlation.
        """
        learner, rng = DBM(self.digits, **POSTER), np.random.default_rng(0)
        result = train(learner, folder=TrainingFolder(folder, learner), progress=progress)
        trained = learner.network()
        below, above = trained.weights
        failures = {name: self._spoilt(*recipe) for name, recipe in SPOILT.items()}
        failures["rewired"] = Network([below, rng.permutation(above)], trained.biases)
        drawn = {
            "data": (trained, self.digits[: self._held_out]),
            "trained": (trained, result.curves["samples"]),
            **{name: (own, sample(own, rng, progress=progress)) for name, own in failures.items()},
        }
        [self.correlation] = raw_cosines(trained, max(trained.widths))
        self.sampled = {
            name: Sampled(spins, overlap_moments(network, spins), self._likeness(spins))
            for name, (network, spins) in drawn.items()
        }

    def _spoilt(self, count: int, rate: float) -> Network:
        learner = DBM(self.digits[:count], hidden=POSTER["hidden"], pretrain=1, epochs=1, rate=rate)
        for step in range(learner.steps):  # Not `train`, which would stop a diverging run.
            learner.update(step)
        return learner.network()

    def _likeness(self, spins: np.ndarray) -> float:
        """The median, over images, of the cosine between their ink and the nearest digit's."""
        ours, theirs = (
            (x > 0) / np.sqrt(np.maximum(1, np.sum(x > 0, axis=1, keepdims=True)), dtype=np.float32)
            for x in (spins, self.digits[self._held_out :])
        )
        return float(np.median((ours @ theirs.T).max(axis=1)))
