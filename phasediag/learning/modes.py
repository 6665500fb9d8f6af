"""What the poster measures on a trained machine: how its modes pair up, and which ones it uses."""

from itertools import pairwise
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.runtime.resources import Progress
from phasediag.simulation.gibbs import Gibbs

CORRELATED_MODES = 150
OVERLAP_MODES = 100
SNAPSHOTS = 10


def raw_cosines(network: Network, modes: int = CORRELATED_MODES) -> list[Array]:
    """For each inner layer, the cosines v_α · u_α' of the bonds below and above it, (α, α').

    This is the poster's measure: the singular vectors as they stand, those inside the noise too.
    It is not the model's ρ, which `trained.spectrum.correlation` estimates for the modes outside.
    """
    bonds = [np.linalg.svd(matrix, full_matrices=False) for matrix in network.weights]
    return [below.Vh[:modes] @ above.U[:, :modes] for below, above in pairwise(bonds)]


def sample(
    network: Network,
    rng: np.random.Generator,
    *,
    chains: int = 100,
    sweeps: int = 5000,
    progress: Progress | None = None,
) -> np.ndarray:
    """Visible spins, (snapshot × chain, unit), from the second half of chains begun at random."""
    gibbs, snapshots = Gibbs(network, chains, rng), []
    for sweep in range(1, sweeps + 1):
        gibbs.sweep()
        if (sweeps - sweep) % (sweeps // (2 * SNAPSHOTS)) == 0:
            snapshots.append(gibbs.states[0].copy())
        if progress:
            progress(sweep, sweeps)
    return np.vstack(snapshots[-SNAPSHOTS:])


def overlap_moments(network: Network, spins: np.ndarray) -> dict[str, Any]:
    """Moments of m_α = u_α · s / N over visible `spins`, for the first bond's leading modes.

    Biases alone give overlaps: they shift each m_α, and independent spins scatter it by O(N^−½).
    So beside the second moment ⟨m²⟩ stand the variance of m, and the `floor`, which is the
    variance that independent spins of the same means would give. `active_at_once` is the mean
    number of modes that lie, in one sample, more than three such deviations from their mean;
    `active_by_chance` is the same once each spin has been shuffled across the samples.
    """
    vectors = np.linalg.svd(network.weights[0], full_matrices=False).U[:, :OVERLAP_MODES]
    vectors /= np.sqrt(len(vectors))
    overlaps, independent = (
        spins @ vectors,
        np.random.default_rng(0).permuted(spins, axis=0) @ vectors,
    )
    floor = spins.var(axis=0, dtype=np.float64) @ vectors**2
    far = (np.array([overlaps, independent]) - overlaps.mean(axis=0)) ** 2 > 9 * floor + 1e-20
    active, by_chance = far.sum(axis=2).mean(axis=1)
    return {
        "second_moment": np.mean(overlaps**2, axis=0),
        "variance": overlaps.var(axis=0),
        "floor": floor,
        "active_at_once": active,
        "active_by_chance": by_chance,
    }
