"""What is measured on the chains of one drawn network."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.network import Network
from phasediag.simulation.gibbs import Gibbs
from phasediag.simulation.heat_bath import Singles
from phasediag.simulation.tempering import Tempering

SNAPSHOTS = 256
"""The number of configurations, over all chains, that replica overlaps are taken from."""

Q_EDGES = np.linspace(-1, 1, 42)
"""The edges of the bins of P(q)."""

_BLOCK = 32
"""Sweeps are measured this many at a time, which saves calls."""


class Trace(NamedTuple):
    """The history of some chains. Side 0 of a bond is m (with u), and side 1 is m̄ (with v).

    Attributes:
        energy: Per spin, (sweep, chain).
        overlaps: m and m̄, (sweep, chain, side, bond, mode).
        q: The overlap of each chain with the one before it, over all units, (sweep, chain).
        kept: The sweeps at which the spins were kept, (snapshot,).
        spins: One (snapshot, chain, unit) array per layer.
    """

    energy: Array
    overlaps: Array
    q: Array
    kept: Indices
    spins: list[Singles]


def record(
    network: Network, sampler: Gibbs | Tempering, sweeps: int, checkpoint: Callable[[], None]
) -> Trace:
    """Run a drawn network's `sampler` for `sweeps` sweeps, measuring after each."""
    chains, units = len(sampler.states[0]), sum(network.widths)
    loadings = [[(x / len(x)).astype(np.float32) for x in pair] for pair in network.loadings or ()]
    energy, q = np.empty((2, sweeps, chains))
    overlaps = np.empty((sweeps, chains, 2, len(loadings), loadings[0][0].shape[1]))
    snapshots = max(2, min(SNAPSHOTS // chains, sweeps))
    kept = np.arange(0, sweeps, sweeps // snapshots)[-snapshots:]
    history = []
    for first in range(0, sweeps, _BLOCK):
        block = slice(first, first + _BLOCK)
        spins = _advance(sampler, energy[block], checkpoint)
        for bond, (u, v) in enumerate(loadings):
            overlaps[block, :, 0, bond] = spins[bond] @ u
            overlaps[block, :, 1, bond] = spins[(bond + 1) % len(spins)] @ v
        q[block] = sum(np.vecdot(layer, np.roll(layer, 1, axis=1)) for layer in spins)
        keep = np.isin(np.arange(first, first + len(spins[0])), kept)
        history.append([layer[keep] for layer in spins])
    layers = [np.concatenate(blocks) for blocks in zip(*history, strict=True)]
    return Trace(energy / units, overlaps, q / units, kept, layers)


def _advance(
    sampler: Gibbs | Tempering, energies: Array, checkpoint: Callable[[], None]
) -> list[Singles]:
    """Make a sweep for each row of `energies`, and return each layer's (sweep, chain, unit)."""
    block = [np.empty((len(energies), *spins.shape), np.float32) for spins in sampler.states]
    for sweep in range(len(energies)):
        checkpoint()
        energies[sweep] = sampler.sweep_energies()
        for layer, spins in zip(block, sampler.states, strict=True):
            layer[sweep] = spins
    return block


def moments(values: Array, axis: int | tuple[int, ...]) -> Array:
    """⟨x²⟩ and ⟨x⁴⟩ along `axis`, stacked first."""
    squares = values**2
    return np.array([squares.mean(axis), (squares**2).mean(axis)])


def binder_cumulant(second: Array, fourth: Array) -> Array:
    """U = 1 − ⟨x⁴⟩/(3⟨x²⟩²): 0 for a Gaussian, 2/3 for two sharp peaks at ±x, NaN for x = 0."""
    with np.errstate(invalid="ignore"):
        return 1 - fourth / (3 * second**2)


def replica_overlaps(spins: Sequence[Singles]) -> Array:
    """q = Σ_i s_i^a s_i^b / N over all units, for every two snapshots of different chains."""
    snapshots, chains, _ = spins[0].shape
    rows = [layer.reshape(snapshots * chains, -1) for layer in spins]
    products = np.zeros((snapshots * chains,) * 2)
    for layer in rows:
        products += layer @ layer.T
    chain = np.tile(np.arange(chains), snapshots)
    return products[chain[:, None] < chain] / sum(layer.shape[1] for layer in rows)


def q_density(network: Network, q: Array) -> Array:
    """P(q) in the bins `Q_EDGES`. With no bias it is even, whichever signs the chains fell into."""
    density = np.histogram(q, Q_EDGES, density=True)[0]
    return density if _biased(network) else (density + density[::-1]) / 2


def _biased(network: Network) -> bool:
    return any(bias.any() for bias in network.biases)


def susceptibility(network: Network, spins: Sequence[Singles]) -> float:
    """χ_SG = Σ_ij (⟨s_i s_j⟩ − ⟨s_i⟩⟨s_j⟩)² / N. With no bias ⟨s_i⟩ = 0, and it is N⟨q²⟩."""
    if _biased(network):
        spins = [layer - layer.mean(axis=(0, 1)) for layer in spins]
    return sum(network.widths) * float(np.mean(replica_overlaps(spins) ** 2))


def layer_overlaps(spins: Sequence[Singles], copies: Indices) -> Array:
    """Each layer's q, (layer, pair), for every two snapshots of different chains in one copy.

    `copies` says in which copy of the state each snapshot lies, (snapshot, chain). Should no two
    chains ever meet in one, the different snapshots of each chain are paired instead.
    """
    snapshots, chains = copies.shape
    chain, copy = np.tile(np.arange(chains), snapshots), copies.ravel()
    apart, together = chain[:, None] < chain, copy[:, None] == copy
    pairs = next(pairs for pairs in (apart & together, np.triu(together, 1), apart) if pairs.any())
    rows = [layer.reshape(len(chain), -1) for layer in spins]
    return np.array([(x @ x.T)[pairs].astype(float) / x.shape[1] for x in rows])


def layer_q_density(network: Network, q: Array) -> Array:
    """Each layer's P(q) in the bins `Q_EDGES`, (layer, bin), from its overlaps, (layer, pair).

    A layer of n units has only n + 1 overlaps. Each is spread up to halfway to its neighbours, or
    a narrow layer would leave most bins empty.
    """
    rows = []
    for width, own in zip(network.widths, q, strict=True):
        counts = np.bincount(np.rint((own + 1) * width / 2).astype(int), minlength=width + 1)
        edges = np.clip((2 * np.arange(width + 2) - 1) / width - 1, -1, 1)
        below = np.interp(Q_EDGES, edges, np.cumsum([0, *counts]) / len(own))
        rows.append(np.diff(below) / np.diff(Q_EDGES))
    density = np.array(rows)
    return density if _biased(network) else (density + density[:, ::-1]) / 2
