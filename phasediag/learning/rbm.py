"""The binary RBM, whose first modes grow along the data's principal components."""

from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.learning.binary import BinaryLearner, match_means
from phasediag.learning.learner import History, Result, checked_hidden, next_on_ladder
from phasediag.learning.principal import alignment, covariance, principal_axes
from phasediag.model.network import Network

FOLLOWED = 5
"""The number of modes that are compared with principal components."""

SWEEPS = 5


class RBM(BinaryLearner):
    """Persistent contrastive divergence at a constant rate, from small weights."""

    name, pace, least_updates = "rbm", 0.025, 2000

    def __init__(
        self,
        data: np.ndarray,
        *,
        hidden: int = 100,
        epochs: int | None = None,
        rate: float | None = None,
        batch: int = 100,
        seed: int = 0,
    ) -> None:
        super().__init__(data, [checked_hidden(hidden)], rate, batch, seed)
        self.steps = self.stage_epochs(epochs) * self.batches
        self.rbm = self.fresh_rbm(0)
        match_means(self.rbm, data)
        self.start = self.rbm.gibbs.weights[0].astype(np.float64)
        self.covariance = covariance(data)
        self.variances, self.axes = principal_axes(self.covariance)
        self.state = self.rbm.arrays("rbm")

    def update(self, step: int) -> bool:
        self.rbm.update(self.batch(step), self.rate, SWEEPS)
        return False

    def next_record(self, step: int) -> int:
        return next_on_ladder(step, 5, 1.25)

    def network(self) -> Network:
        return Network(self.rbm.gibbs.weights, self.rbm.gibbs.biases, seed=self.seed)

    def observe(self) -> dict[str, Any]:
        loss = self.rbm.reconstruction_loss(self.probe)
        values, cosines = alignment(self.network().weights[0], self.axes[:, :FOLLOWED])
        return {"singular_values": values, "alignment": cosines, "reconstruction_loss": loss}

    def result(self, history: History, converged: bool) -> Result:
        values, cosines = history["singular_values"], history["alignment"]
        modes = np.arange(cosines.shape[1])
        # The last record before a mode passes w = 1. After that, modes of equal w mix.
        onset = np.argmax(values[:, modes] > 1, axis=0) - 1
        summary = {
            "singular_values": values[-1],
            "data_variances": self.variances[modes],
            "alignment": cosines[-1],
            "alignment_at_onset": np.where(onset >= 0, cosines[onset, modes], np.nan),
            "reconstruction_loss": history["reconstruction_loss"][-1],
        }
        return Result(summary, {**history, "predicted": self._linear_theory(history["step"])})

    def _linear_theory(self, steps: Array) -> Array:
        """The top singular values, (record, mode), under dW/dt = (C − diag C) W; NaN once large.

        For spins of zero mean diag C = 1, so this is dw/dt = w (c − 1) for each component.
        """
        rates, axes = np.linalg.eigh(self.covariance - np.diag(self.covariance.diagonal()))
        start, gains = axes.T @ self.start, np.log(np.maximum(1 + self.rate * rates, 1e-9))
        # The cap keeps the modes that have long been large from drowning the rest in round-off.
        grown = (np.exp(np.minimum(step * gains, 20))[:, None] * start for step in steps)
        values = np.array([np.linalg.svdvals(matrix)[:FOLLOWED] for matrix in grown])
        return np.where(values < 100, values, np.nan)
