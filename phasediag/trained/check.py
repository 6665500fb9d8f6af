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
"""Both are for spins. Other units are first divided by their layer's root mean square."""

HOPPING = 0.25
"""Chains that are on average this far on the way to another state have left, however near it is."""


def checked(
    network: Network, states: Sequence[TapState], rng: np.random.Generator, turned: bool = False
) -> list[TapState]:
    """The states, each with what the sampler did from it.

    If chains are to be `turned`, one that crosses to the state's mirror image has not left it.
    """
    if not states:
        return []
    layers = zip(*(state.magnetisations for state in states), strict=True)
    x = [np.repeat(layer, CHAINS, axis=0) for layer in layers]
    gibbs = Gibbs(network, x, rng)
    gibbs.sweep(SWEEPS)
    sums, squares = [np.zeros_like(values) for values in x], np.zeros((len(x), len(x[0])))
    for _ in range(SWEEPS):
        gibbs.sweep()
        signs = np.copysign(1, sum(map(np.vecdot, gibbs.states, x)))[:, None] if turned else 1
        for total, square, units in zip(sums, squares, gibbs.states, strict=True):
            total += signs * units
            square += np.vecdot(units, units) / units.shape[1]
    means = [total.reshape(len(states), CHAINS, -1) / SWEEPS for total in sums]
    self_overlaps = squares.reshape(len(x), len(states), CHAINS).mean(axis=2) / SWEEPS
    hops = _way_to_another(np.hstack(x)[::CHAINS], np.dstack(means).mean(axis=1)) > HOPPING
    return [
        replace(state, sampled=_compare(state, [m[i] for m in means], self_overlaps[:, i], hops[i]))
        for i, state in enumerate(states)
    ]


def _way_to_another(states: Array, sampled: Array) -> Array:
    """How far each state's chains went towards any other state, as a share of the way, (state,).

    Both arguments are (state, unit).
    """
    along = (sampled - states) @ states.T
    overlaps = states @ states.T
    squares = overlaps.diagonal()[:, None] + overlaps.diagonal() - 2 * overlaps
    np.fill_diagonal(squares, np.inf)
    return ((along - along.diagonal()[:, None]) / squares).max(axis=1)


def _compare(state: TapState, means: Sequence[Array], self_overlap: Array, hops: bool) -> Sampled:
    """`means` holds each layer's time averages, (chain, unit), and `self_overlap` its mean s².

    Products of two different chains carry no bias from their noise, so q is taken from those. The
    distance is not: chains that leave in different directions must not cancel.
    """
    pairs = np.triu_indices(CHAINS, 1)
    q = np.array([abs(mean @ mean.T)[pairs].mean() / mean.shape[1] for mean in means])
    scale = np.where(self_overlap > 0, np.maximum(self_overlap, state.q), 1)
    layers = zip(means, state.magnetisations, scale, strict=True)
    distance = float(np.sqrt(np.hstack([(mean - x) ** 2 / s for mean, x, s in layers]).mean()))
    if hops or distance > LEAVING_DISTANCE:
        return Sampled(q, distance, "leaves")
    agrees = (abs(q - state.q) <= Q_TOLERANCE * scale).all()
    return Sampled(q, distance, "agrees" if agrees else "differs")
