"""Quiet planting: an equilibrium sample of a glassy RBM, which no sampler could reach.

Draw a configuration, and then the weights given it. Above the Kauzmann line of an unbiased machine,
that pair cannot be told from random weights and a sample of their equilibrium. Block Gibbs sampling
from there keeps the plateau's overlap with it below the dynamic line, and loses it above.

The weights are ±g/√N, one bit each, since a sparse layer freezes only if it is very wide.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from phasediag.model.machine import Machine
from phasediag.runtime.jit import kernel

Bits = NDArray[np.uint64]
_PAIRS, _NIBBLES, _BYTES, _ONES = (np.uint64(2**64 // k) for k in (3, 5, 17, 255))


@kernel
def _count_unlike(weights: Bits, spins: Bits, counts: NDArray[np.int64]) -> None:
    """For each hidden unit, how many of its weights differ in sign from their spin."""
    for unit in range(len(weights)):
        total = np.uint64(0)
        for word in range(len(spins)):
            x = weights[unit, word] ^ spins[word]
            x -= (x >> np.uint64(1)) & _PAIRS
            x = (x & _NIBBLES) + ((x >> np.uint64(2)) & _NIBBLES)
            total += (((x + (x >> np.uint64(4))) & _BYTES) * _ONES) >> np.uint64(56)
        counts[unit] = total


def planted_overlaps(machine: Machine, n_visible: int, seed: int) -> Iterator[float]:
    """The spins' overlap with the planted ones, after each sweep.

    The machine has spins and ternary units, and no modes or biases. `n_visible` is a
    multiple of 64. By a change of gauge, every planted spin and active unit is +1. Those are as
    many as their mean, since a few hundred would scatter by more than the lines lie apart.
    """
    rng, values = np.random.default_rng(seed), np.array([-1.0, 0.0, 1.0])
    n_hidden = round(n_visible * machine.layer_widths[1] / machine.layer_widths[0])
    coupling = machine.bond_sigma[0] / (n_visible * n_hidden) ** 0.25 / machine.temperature
    costs = 0.5 * machine.layer_units[1].potential / machine.temperature * values**2
    _, quiet, _ = softmax(n_visible * np.log(np.cosh(coupling * values)) - costs)
    weights = rng.integers(2**64, size=(n_hidden, n_visible // 64), dtype=np.uint64)
    for unit in range(round((1 - quiet) * n_hidden)):
        weights[unit] = _packed(rng.random(n_visible) < expit(2 * coupling))
    fields = coupling * (n_visible - 2 * np.arange(n_visible + 1))
    down, _, up = softmax(np.outer(values, fields) - costs[:, None], axis=0)
    spins, counts = np.ones(n_visible, bool), np.empty(n_hidden, np.int64)
    while True:
        _count_unlike(weights, _packed(spins), counts)
        draws = rng.random(len(counts))
        active = np.flatnonzero(draws < (down + up)[counts])
        signs = np.where(draws[active] < up[counts[active]], 1, -1).astype(np.float32)
        positive = np.unpackbits(weights[active].view(np.uint8), axis=1)
        spins = rng.random(n_visible) < expit(2 * coupling * (2 * signs @ positive - signs.sum()))
        yield 2 * spins.mean() - 1


def _packed(signs: NDArray[np.bool_]) -> Bits:
    return np.packbits(signs).view(np.uint64)
