"""The softmax RBM: Gaussian visible units and one hidden unit on, so a mixture of Gaussians."""

from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from phasediag.arrays import Array, Indices
from phasediag.errors import InputError
from phasediag.learning.learner import (
    History,
    Learner,
    Result,
    checked_epochs,
    checked_hidden,
    checked_scale,
)
from phasediag.learning.principal import covariance, principal_axes
from phasediag.runtime.resources import require_memory

JITTER = 1e-4
"""The noise, in σ_v, that each update adds to the centres: equal ones could never part."""

APART = 0.02
"""Centres further apart than this, in σ_v, have split."""

RECORDS = 1000


def example(rng: np.random.Generator) -> Array:
    """800 points of a plane, in two pairs of clusters."""
    centres = np.array([[-3, -1.4], [-3, 1.4], [3, -0.8], [3, 0.8]])
    return np.repeat(centres, 200, axis=0) + 0.3 * rng.normal(size=(800, 2))


def responsibilities(data: Array, centres: Array, logits: Array, variance: float) -> Array:
    """p(hidden unit | sample), (hidden unit, sample), if the mixture's weights are ∝ e^logits."""
    fields = centres @ data.T / variance
    fields += (logits - np.sum(centres**2, axis=1) / (2 * variance))[:, None]
    fields -= fields.max(axis=0)
    odds = np.exp(fields, out=fields)
    odds /= odds.sum(axis=0)
    return odds


def gradient(data: Array, centres: Array, logits: Array, variance: float) -> tuple[Array, Array]:
    """The mean log-likelihood's gradient in the centres and in the logits."""
    shares = responsibilities(data, centres, logits, variance) / len(data)
    mass, weights = shares.sum(axis=1), np.exp(logits) / np.exp(logits).sum()
    return (shares @ data - mass[:, None] * centres) / variance, mass - weights


class SoftmaxRBM(Learner):
    """Lowers σ_v² geometrically, from 1.5 times the data's top variance to `sigma_v`².

    An epoch is one step along the gradient, with the lengths that make it an EM step.
    """

    name = "softmax"

    def __init__(
        self,
        data: Array,
        *,
        hidden: int = 16,
        epochs: int = 10_000,
        sigma_v: float | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(seed)
        self.data, self.steps, hidden = data, checked_epochs(epochs), checked_hidden(hidden, 2)
        needed = 8 * hidden * (4 * len(data) + 2 * hidden + 3 * RECORDS * data.shape[1])
        require_memory(needed, "the centres", "Give fewer hidden units.")
        variances, self.axes = principal_axes(covariance(data))
        self.top = variances[0]
        self.first = 1.5 * self.top
        usual = float(f"{np.sqrt(self.top / 40):.2g}")
        final = usual if sigma_v is None else checked_scale("sigma_v", sigma_v)
        self.last = final**2
        if not self.last < self.first:
            raise InputError(
                f"sigma_v is where σ_v ends, and it starts at {np.sqrt(self.first):.3g}. The first "
                f"split is due at {np.sqrt(self.top):.3g}: give less than that."
            )
        self.settings = {"hidden": hidden, "epochs": epochs, "sigma_v": final}
        self.state = {
            "centres": np.tile(data.mean(axis=0), (hidden, 1)),
            "logits": np.full(hidden, -np.log(hidden)),
            "variance": np.array(self.first),
        }

    def update(self, step: int) -> bool:
        centres, logits = self.state["centres"], self.state["logits"]
        variance = self.first * (self.last / self.first) ** ((step + 1) / self.steps)
        pull, excess = gradient(self.data, centres, logits, variance)
        mass = np.maximum(np.exp(logits) + excess, 1e-12)
        centres += variance * pull / mass[:, None]
        centres += JITTER * self.random(1, step).normal(0, self._unit(variance), centres.shape)
        logits[:] = np.log(mass / mass.sum())
        self.state["variance"][...] = variance
        return False

    def _unit(self, variance: float) -> float:
        return np.sqrt(variance / self.data.shape[1])

    def next_record(self, step: int) -> int:
        spacing = -(-self.steps // RECORDS)
        return (step // spacing + 1) * spacing

    def observe(self) -> dict[str, Any]:
        return {name: array.copy() for name, array in self.state.items()}

    def result(self, history: History, converged: bool) -> Result:
        splits = self._splits(history)
        summary = {
            "splits": splits,
            "top_variance": self.top,
            "centres": history["centres"][-1],
            "mixture_weights": np.exp(history["logits"][-1]),
        }
        return Result(summary, {**history, "projections": history["centres"] @ self.axes[:, :2]})

    def _splits(self, history: History) -> list[dict[str, Any]]:
        """Each time that a group of equal centres parts: σ_v², and the predicted threshold.

        One instability frees the centres one after another. So a parting counts only if the
        group has been stable at some time since the last one among its members.
        """
        splits = []
        groups, parted = np.zeros((2, self.settings["hidden"]), dtype=np.int64)
        for record, centres in enumerate(history["centres"]):
            variance = history["variance"][record]
            close = cdist(centres, centres) < APART * np.sqrt(variance)
            if np.array_equal(close, groups[:, None] == groups):
                continue
            parts = connected_components(close)[1]
            for group in np.unique(groups):
                members = np.flatnonzero(groups == group)
                if len(set(parts[members])) > 1:
                    since = range(parted[members].max(), record)
                    if predicted := self._threshold(history, since, members):
                        split = {"variance": variance, "predicted": predicted}
                        splits.append(split | {"centres": len(members)})
                    parted[members] = record
            groups = parts
        return splits

    def _threshold(self, history: History, records: range, members: Indices) -> float | None:
        """Where σ_v² last fell below the top variance of the samples for which `members` answer.

        If it has not yet done so, this is that variance; if it did before `records`, None.
        """
        excess = np.nan
        for record in reversed(records):
            centres, logits, variance = (history[name][record] for name in self.state)
            cluster = responsibilities(self.data, centres, logits, variance)[members].sum(axis=0)
            top, later = np.linalg.eigvalsh(covariance(self.data, cluster + 1e-300))[-1], excess
            if (excess := top - variance) < 0:
                pair = history["variance"][record : record + 2]
                return float(np.interp(0, [excess, later], pair) if later >= 0 else top)
        return None
