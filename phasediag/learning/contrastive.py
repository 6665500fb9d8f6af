"""Persistent contrastive divergence, for binary layers of any depth."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phasediag.model.network import Network
from phasediag.simulation.gibbs import Gibbs

Layers = Sequence[np.ndarray]

MEAN_FIELD_PASSES = 3


def local_field(weights: Layers, biases: Layers, spins: Layers, layer: int) -> np.ndarray:
    """The field that its bias and its neighbours put on a layer, (sample, unit)."""
    below = spins[layer - 1] @ weights[layer - 1] if layer else 0
    above = spins[layer + 1] @ weights[layer].T if layer < len(weights) else 0
    return biases[layer] + below + above


def posterior(
    weights: Layers, biases: Layers, start: Layers, passes: int = MEAN_FIELD_PASSES
) -> list[np.ndarray]:
    """Each layer's mean given the visible one, `start[0]`, by mean field. Exact for an RBM.

    The passes go upwards, from the hidden means in `start`.
    """
    means = list(start)
    driven = [biases[0], biases[1] + means[0] @ weights[0], *biases[2:]]
    for _ in range(passes if len(weights) > 1 else 1):
        for layer in range(1, len(means)):
            means[layer] = np.tanh(local_field(weights[1:], driven[1:], means[1:], layer - 1))
    return means


def gradient(
    data: Layers, model: Layers, offsets: Layers
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The log-likelihood's gradient, from each layer's spins under the data and under the model.

    The energy is written as −Σ (s − μ)ᵀ W (s' − μ') − Σ aᵀs, and the gradient is taken in W and a.
    With zero offsets μ it is the plain one. With the layers' means it keeps the mean sample out
    of W (Montavon and Müller's centring). Returns the changes of the weights and of the biases.
    """
    share = np.repeat([1 / len(data[0]), -1 / len(model[0])], [len(data[0]), len(model[0])])
    share = share.astype(data[0].dtype)
    spins = [np.vstack(pair) - mu for *pair, mu in zip(data, model, offsets, strict=True)]
    weights = [(lower.T * share) @ upper for lower, upper in pairwise(spins)]
    biases, pulls = [share @ layer for layer in spins], [-mu for mu in offsets]
    return weights, [local_field(weights, biases, pulls, layer) for layer in range(len(spins))]


class Contrast:
    """A network in training, with its persistent chains.

    Attributes:
        gibbs: The chains, and the weights and biases, which are changed in place.
        offsets: The running mean of each layer under the data.
    """

    def __init__(self, network: Network, chains: int, rng: np.random.Generator) -> None:
        self.gibbs = Gibbs(network, chains, rng)
        self.offsets = [np.tanh(bias) for bias in self.gibbs.biases]

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Everything that `update` changes, by name."""
        groups: dict[str, Layers] = {
            "weights": self.gibbs.weights,
            "biases": self.gibbs.biases,
            "chains": self.gibbs.states,
            "streams": [self.gibbs.streams],
            "offsets": self.offsets,
        }
        return {
            f"{prefix}/{name}_{index}": array
            for name, group in groups.items()
            for index, array in enumerate(group)
        }

    def infer(self, visible: np.ndarray) -> list[np.ndarray]:
        """Each layer's mean, (sample, unit), given these visible spins."""
        return posterior(self.gibbs.weights, self.gibbs.biases, [visible, *self.offsets[1:]])

    def update(self, visible: np.ndarray, rate: float, sweeps: int) -> None:
        """Advance the chains, and take one step along the gradient for this batch."""
        weights, biases = self.gibbs.weights, self.gibbs.biases
        data = self.infer(visible)
        for offset, means in zip(self.offsets, data, strict=True):
            offset += 0.02 * (means.mean(axis=0) - offset)
        self.gibbs.sweep(sweeps)
        model = list(self.gibbs.states)
        for layer in range(1, len(model), 2):  # Their exact means are less noisy than their spins.
            model[layer] = np.tanh(local_field(weights, biases, model, layer))
        to_weights, to_biases = gradient(data, model, self.offsets)
        for parameter, change in zip(weights + biases, to_weights + to_biases, strict=True):
            change *= rate
            parameter += change

    def reconstruction_loss(self, visible: np.ndarray) -> float:
        """−ln p(spin | the hidden means that its sample gives), per spin. A coin scores ln 2."""
        field = local_field(self.gibbs.weights, self.gibbs.biases, self.infer(visible), 0)
        loss = float(np.logaddexp(0, -2 * field * visible).mean())
        if not loss < 2 * np.log(2):
            raise FloatingPointError(
                f"the machine reconstructs its data far worse than a coin does ({loss:.3g} nats "
                "a spin, against 0.69)"
            )
        return loss
