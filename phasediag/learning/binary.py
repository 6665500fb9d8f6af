"""What the binary machines share: their example data, their batches and their first weights."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from phasediag.arrays import Array
from phasediag.learning.contrastive import Contrast
from phasediag.learning.learner import Learner, checked_epochs, checked_scale
from phasediag.model.network import Network
from phasediag.runtime.numbers import whole_number
from phasediag.runtime.resources import require_memory

CHAINS = 100
PROBE = 1000
"""How many samples, spread over the data, the reconstruction loss is measured on."""


def example(rng: np.random.Generator, *, dense: bool = False) -> Array:
    """5,000 samples of 200 spins, each a noisy sum of five features with random signs.

    The features cover from 36% to 12% of the spins, and overlap at random. If `dense`, they have
    the same lengths, but each is spread over all the spins.
    """
    signs, sizes = rng.choice([-1, 1], (5, 200)), np.array([[72], [56], [44], [32], [24]])
    cover = np.sqrt(sizes / 200) if dense else rng.permuted(np.arange(200) < sizes, axis=1)
    features = signs * cover
    return np.sign(rng.choice([-1, 1], (5000, 5)) @ features + rng.normal(size=(5000, 200)))


class BinaryLearner(Learner):
    """A machine of binary layers, trained on shuffled batches of ±1 samples.

    Attributes:
        pace: The default rate, times the variance along the data's first principal axis.
        least_updates: By default a stage has 10 epochs, or more if it takes more to make these.
    """

    pace: ClassVar[float]
    least_updates: ClassVar[int]

    def __init__(
        self, data: np.ndarray, hidden: Sequence[int], rate: float | None, batch: int, seed: int
    ) -> None:
        super().__init__(seed)
        self.data, self.widths = data, (data.shape[1], *hidden)
        batch = min(whole_number("batch", batch, 1, 10**9), len(data))
        self.batches = -(-len(data) // batch)
        self.probe = data[:: -(-len(data) // PROBE)]
        self.rate = rate = self._usual_rate() if rate is None else checked_scale("rate", rate)
        self.settings: dict[str, Any] = {"hidden": list(hidden), "rate": rate, "batch": batch}
        needed = 64 * sum(lower * upper for lower, upper in pairwise(self.widths))
        needed += 32 * sum(self.widths) * (batch + PROBE)
        require_memory(needed, "training", "Give fewer hidden units, or a smaller batch.")
        self._shuffled = lru_cache(maxsize=1)(self._shuffle)

    def _usual_rate(self) -> float:
        """Rounded to one digit, so that it is the same on every computer."""
        top = np.linalg.norm(self.probe - self.probe.mean(axis=0), 2) ** 2 / len(self.probe)
        return float(f"{self.pace / max(top, 2):.1g}")

    def stage_epochs(self, given: int | None, name: str = "epochs") -> int:
        """The epochs of one stage of training."""
        usual = max(10, -(-self.least_updates // self.batches))
        return usual if given is None else checked_epochs(given, name)

    def batch(self, step: int) -> np.ndarray:
        """The samples of an update. An epoch takes each sample once."""
        epoch, index = divmod(step, self.batches)
        return self.data[self._shuffled(epoch)[index]]

    def _shuffle(self, epoch: int) -> list[np.ndarray]:
        return np.array_split(self.random(1, epoch).permutation(len(self.data)), self.batches)

    def fresh_rbm(self, bond: int) -> Contrast:
        """An RBM for one bond, counting from 0, with weights of σ = 0.01 and no biases."""
        rng, shape = self.random(0, bond), self.widths[bond : bond + 2]
        weights = rng.normal(0, 0.01 / np.prod(shape) ** 0.25, shape)
        return Contrast(Network([weights]), CHAINS, rng)


def match_means(rbm: Contrast, samples: np.ndarray) -> None:
    """Give the lower layer the biases that alone would reproduce the means of `samples`."""
    rbm.offsets[0][:] = samples.sum(axis=0, dtype=np.float64) / (len(samples) + 2)
    rbm.gibbs.biases[0][:] = np.arctanh(rbm.offsets[0].clip(-0.999, 0.999))
    rbm.gibbs.biases[1][:] = -rbm.offsets[0] @ rbm.gibbs.weights[0]
