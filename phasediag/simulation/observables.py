"""What is measured on the chains of one drawn network."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.model.units import SPIN
from phasediag.simulation.gibbs import Gibbs
from phasediag.simulation.heat_bath import Singles
from phasediag.simulation.retrieval import patterns, strongest_columns
from phasediag.simulation.tempering import Tempering

SNAPSHOTS = 256
"""The number of configurations, over all chains, that replica overlaps are taken from."""

Q_EDGES = np.linspace(-1, 1, 42)
"""The edges of the bins of P(q). There q is divided by the self-overlap, which is 1 for spins."""

_BLOCK = 32
"""Sweeps are measured this many at a time, which saves calls."""


class Trace(NamedTuple):
    """The history of some chains. Side 0 of a bond is m (with u), and side 1 is m̄ (with v).

    The hidden units of retrieved columns count only in the energy, the magnetisation and their
    own overlaps.

    Attributes:
        energy: Per unit, (sweep, chain).
        overlaps: m and m̄ of the modes, and then of the strongest columns, (sweep, chain, side,
            bond, overlap).
        columns: Which columns those are, (sweep, chain, column).
        q: The overlap of each chain with the one before it, over all units, (sweep, chain).
        self_overlap: The mean of s², (sweep, chain, layer). It has no layers if all are spins.
        magnetisation: The mean of s, (sweep, chain, layer).
        kept: The sweeps at which the units were kept, (snapshot,).
        spins: One (snapshot, chain, unit) array per layer.
    """

    energy: Array
    overlaps: Array
    columns: Indices
    q: Array
    self_overlap: Array
    magnetisation: Array
    kept: Indices
    spins: list[Singles]


def record(
    machine: Machine,
    network: Network,
    sampler: Gibbs | Tempering,
    sweeps: int,
    retrieved: int,
    checkpoint: Callable[[], None],
) -> Trace:
    """Run a drawn network's `sampler` for `sweeps` sweeps, measuring after each.

    The `retrieved` most active hidden units are set to 0, and the rest are scaled so that a mean of
    products over the layer is the mean over them alone.
    """
    chains, units, modes = len(sampler.states[0]), sum(network.widths), machine.n_modes
    loadings = [[(x / len(x)).astype(np.float32) for x in pair] for pair in network.loadings or ()]
    xi = patterns(machine, network) if machine.retrieved else None
    energy, q = np.empty((2, sweeps, chains))
    overlaps = np.empty((sweeps, chains, 2, machine.n_bonds, machine.n_overlaps))
    columns = np.empty((sweeps, chains, machine.n_columns), np.int64)
    self_overlap = np.empty((sweeps, chains, 0 if machine.all_spins else machine.n_layers))
    means = np.empty((sweeps, chains, machine.n_layers))
    snapshots = max(2, min(SNAPSHOTS // chains, sweeps))
    kept = np.arange(0, sweeps, sweeps // snapshots)[-snapshots:]
    history = []
    for first in range(0, sweeps, _BLOCK):
        block = slice(first, first + _BLOCK)
        spins = _advance(sampler, energy[block], checkpoint)
        means[block] = np.dstack([layer.mean(axis=-1) for layer in spins])
        if xi is not None:
            columns[block], overlaps[block, :, :, 0, modes:] = strongest_columns(
                machine, xi, *spins
            )
            np.put_along_axis(spins[1], columns[block, :, :retrieved], 0, axis=-1)
        for bond, (u, v) in enumerate(loadings):
            overlaps[block, :, 0, bond, :modes] = spins[bond] @ u
            overlaps[block, :, 1, bond, :modes] = spins[(bond + 1) % len(spins)] @ v
        if retrieved:
            spins[1] *= math.sqrt(network.widths[1] / (network.widths[1] - retrieved))
        q[block] = sum(np.vecdot(layer, np.roll(layer, 1, axis=1)) for layer in spins)
        if self_overlap.size:
            self_overlap[block] = np.dstack([np.vecdot(x, x) / x.shape[-1] for x in spins])
        keep = np.isin(np.arange(first, first + len(spins[0])), kept)
        history.append([layer[keep] for layer in spins])
    layers = [np.concatenate(blocks) for blocks in zip(*history, strict=True)]
    return Trace(energy / units, overlaps, columns, q / units, self_overlap, means, kept, layers)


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


def normalised(spins: Sequence[Singles]) -> list[Singles]:
    """Configurations scaled to a mean s² of 1 over these layers, so that overlaps lie within ±1."""
    squares = sum(np.vecdot(layer, layer) for layer in spins) / sum(x.shape[-1] for x in spins)
    length = np.sqrt(np.where(squares > 0, squares, 1))[..., None]
    return [np.divide(layer, length, dtype=np.float32) for layer in spins]


def q_density(network: Network, q: Array) -> Array:
    """P(q) in the bins `Q_EDGES`. It is even if the network is, whatever signs the chains took."""
    density = np.histogram(np.clip(q, -1, 1), Q_EDGES, density=True)[0]
    return (density + density[::-1]) / 2 if _is_even(network) else density


def _is_even(network: Network) -> bool:
    mirrored = all(unit.mirrored for unit in network.layer_units)
    return mirrored and not any(bias.any() for bias in network.biases)


def susceptibility(network: Network, spins: Sequence[Singles]) -> float:
    """χ_SG = Σ_ij (⟨s_i s_j⟩ − ⟨s_i⟩⟨s_j⟩)² / N. In an even network ⟨s_i⟩ = 0, and it is N⟨q²⟩."""
    if not _is_even(network):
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

    The overlaps are those of `normalised` layers.
    """
    density = np.array(
        [
            _spin_density(own, width) if unit == SPIN else q_density(network, own)
            for unit, width, own in zip(network.layer_units, network.widths, q, strict=True)
        ]
    )
    return (density + density[:, ::-1]) / 2 if _is_even(network) else density


def _spin_density(q: Array, width: int) -> Array:
    """A layer of n spins has only n + 1 overlaps.

    Each is spread up to halfway to its neighbours, or a narrow layer would leave most bins empty.
    """
    counts = np.bincount(np.rint((q + 1) * width / 2).astype(int), minlength=width + 1)
    edges = np.clip((2 * np.arange(width + 2) - 1) / width - 1, -1, 1)
    below = np.interp(Q_EDGES, edges, np.cumsum([0, *counts]) / len(q))
    return np.diff(below) / np.diff(Q_EDGES)
