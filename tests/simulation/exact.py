"""The Boltzmann distribution of a small network, by listing every state."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.network import Network

MAX_UNITS = 22


class Enumeration(NamedTuple):
    """Every state of a network. In state number k, unit i of all layers is +1 if bit i of k is set.

    Attributes:
        states: One (state, unit) array of ±1 per layer.
        energies: (state,).
        probabilities: (state,).
        log_partition: ln Z = ln Σ exp(−E/T).
    """

    states: list[Array]
    energies: Array
    probabilities: Array
    log_partition: float


def enumerate_states(network: Network) -> Enumeration:
    """List the states of a network of at most 22 units, with their exact probabilities."""
    units = sum(network.widths)
    if units > MAX_UNITS:
        raise InputError(
            f"a network of {units:,} units has too many states to list. Use at most {MAX_UNITS}."
        )
    if network.temperature == 0:
        raise InputError("the partition function has no value at T = 0. Give a T above 0.")
    bits = np.unpackbits(
        np.arange(2**units, dtype="<u4").view(np.uint8).reshape(-1, 4), 1, units, "little"
    )
    states = np.split(np.where(bits, 1.0, -1.0), np.cumsum(network.widths)[:-1], axis=1)
    energies = energy(network, states)
    log_weights = -energies / network.temperature
    log_partition = float(logsumexp(log_weights))
    return Enumeration(states, energies, np.exp(log_weights - log_partition), log_partition)


def energy(network: Network, states: Sequence[NDArray[Any]]) -> Array:
    """E of each state, (state,), given one (state, unit) array per layer."""
    terms = [spins @ bias for spins, bias in zip(states, network.biases, strict=True)]
    terms += [np.vecdot(states[b] @ w, states[b + 1]) for b, w in enumerate(network.weights)]
    return -np.sum(terms, axis=0)
