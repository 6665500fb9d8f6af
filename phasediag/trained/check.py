"""Checking TAP states by Gibbs sampling: chains start in a state, and either stay or leave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.simulation.gibbs import Gibbs
from phasediag.trained.tap import Sampled, TapState

CHAINS = 4
SWEEPS = 500
"""Each chain makes this many sweeps to settle, and as many again to measure."""

Q_TOLERANCE = 0.02
LEAVING_DISTANCE = 0.2


def checked(
    network: Network, states: Sequence[TapState], rng: np.random.Generator
) -> list[TapState]:
    """The states, each with what the sampler did from it."""
    if not states:
        return []
    layers = zip(*(state.magnetisations for state in states), strict=True)
    x = [np.repeat(layer, CHAINS, axis=0) for layer in layers]
    gibbs = Gibbs(network, [np.where(rng.uniform(-1, 1, v.shape) < v, 1, -1) for v in x], rng)
    gibbs.sweep(SWEEPS)
    sums = [np.zeros_like(values) for values in x]
    for _ in range(SWEEPS):
        gibbs.sweep()
        for total, spins in zip(sums, gibbs.states, strict=True):
            total += spins
    means = [total.reshape(len(states), CHAINS, -1) / SWEEPS for total in sums]
    return [
        replace(state, sampled=_compare(state, [mean[i] for mean in means]))
        for i, state in enumerate(states)
    ]


def _compare(state: TapState, means: Sequence[Array]) -> Sampled:
    """`means` holds each layer's time averages, (chain, unit).

    Products of two different chains carry no bias from their noise, so q is taken from those. The
    distance is not: chains that leave in different directions must not cancel.
    """
    pairs = np.triu_indices(CHAINS, 1)
    q = np.array([abs(mean @ mean.T)[pairs].mean() / mean.shape[1] for mean in means])
    distance = float(np.sqrt(np.mean((np.hstack(means) - np.hstack(state.magnetisations)) ** 2)))
    if distance > LEAVING_DISTANCE:
        return Sampled(q, distance, "leaves")
    return Sampled(q, distance, "agrees" if abs(q - state.q).max() <= Q_TOLERANCE else "differs")
