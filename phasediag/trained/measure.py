"""Measuring a machine by Gibbs sampling: its relaxation time, and its modes' susceptibilities.

Chains from very different starts run side by side, in rounds of doubling length. Each round is
measured alone, so the earlier ones are its burn-in. The chains have met once a round is many
relaxation times long.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.runtime.resources import require_memory
from phasediag.simulation.autocorrelation import relaxation_time
from phasediag.simulation.gibbs import Gibbs, random_states
from phasediag.trained.spectrum import LEADING, Spectrum

CHAINS = 32
SWEEP_RANGE = (100, 10**6)
"""Of the longest round. Fewer sweeps could not show that even the fastest chains have met."""

SHORTEST_ROUND = 500
"""In sweeps. With fast chains, this already gives a variance to about 2%."""

MET = 20
"""A round of this many relaxation times had ten to settle, and gives a variance to about 8%."""

ENOUGH = 100
"""After a round of this many relaxation times, a longer one is not worth its cost."""

_APART = 5  # The number of directions, besides the modes, in which the chains are compared.
_EACH_KIND = 6  # The most chains that start from states, from data, or from either sign of a mode.
_NO_BIAS = 1e-5  # A bias below this, in units of T, is the rounding of a change of units.
_TWO_PEAKS = 2  # Mean |m| over its spread is 1.3 in a paramagnet, and 1.6 at a critical point.


@dataclass(frozen=True, eq=False, kw_only=True)
class Measured:
    """What block Gibbs sampling shows of one machine.

    Attributes:
        equilibrated: Whether chains from different starts met. If not, `relaxation_time` and
            `mode_susceptibility` are lower bounds.
        relaxation_time: 1/(1 − λ) in sweeps, where the slowest correlation decays as λ^t.
        mode_susceptibility: Per bond, Var(û·s)/T along each leading singular vector û of its lower
            layer, (mode,).
        mirrored: Whether the chains lay in mirror images, and were turned the same way up. Both
            measurements are then those within one image.
        sweeps: The length of the round that was measured.
        samples: The visible layer of the chains after their last sweep, (chain, unit). Those that
            started from the data are left out.
        data: The samples of the data, in the same units, if any were given.
        seconds_per_sweep: How long a sweep of all the chains took on this computer.
    """

    equilibrated: bool
    relaxation_time: float
    mode_susceptibility: tuple[Array, ...]
    mirrored: bool
    sweeps: int
    samples: Array | None = None
    data: Array | None = None
    seconds_per_sweep: float = 0.0

    @property
    def sweeps_to_try(self) -> int:
        """A round in which the chains meet if they relax in four times the present lower bound."""
        needed = 4 * MET * self.relaxation_time
        unit = 10 ** math.floor(math.log10(needed))
        return min(max(math.ceil(needed / unit) * unit, 2 * self.sweeps), SWEEP_RANGE[1])


def measure(
    network: Network,
    spectra: Sequence[Spectrum],
    states: Sequence[Sequence[Array]],
    data: Array | None,
    sweeps: int,
    rng: np.random.Generator,
) -> Measured:
    """Sample a network at T > 0, in rounds of at most `sweeps`.

    Some chains start from `states`, each of which has a vector per layer, and some from the
    visible samples in `data`.
    """
    vectors = [spectrum.lower.leading for spectrum in spectra]
    recorded = 4 * (LEADING + _APART) + 2 * sum(u.shape[1] for u in vectors)
    require_memory(8 * sweeps * CHAINS * recorded, "--check", "Give fewer --sweeps.")
    modes = _even_modes(network, spectra)
    gibbs = Gibbs(network, _starts(network, modes, states, data, rng), rng)
    lengths = _round_lengths(sweeps)
    means = _run(gibbs, lengths[0] // 2, modes, vectors)[0]
    for length in lengths:
        began = time.perf_counter()
        apart = np.linalg.svd(means, full_matrices=False)[2][:_APART].T
        means, watched, overlaps = _run(gibbs, length, np.hstack([apart, modes]), vectors)
        measured = _measured(network, watched, overlaps, sweeps)
        if measured.equilibrated and length >= ENOUGH * measured.relaxation_time:
            break
    from_data = 0 if data is None else len(data[:_EACH_KIND])
    samples = gibbs.states[0][: CHAINS - from_data].astype(float)
    pace = (time.perf_counter() - began) / length
    return replace(measured, samples=samples, data=data, seconds_per_sweep=pace)


def _round_lengths(longest: int) -> list[int]:
    lengths = [longest]
    while lengths[0] >= 2 * SHORTEST_ROUND:
        lengths.insert(0, lengths[0] // 2)
    return lengths


def _even_modes(network: Network, spectra: Sequence[Spectrum]) -> Array:
    """The leading singular vectors of all bonds, on the even layers end to end, (unit, mode).

    A sweep draws the odd layers afresh, so the even ones are a Markov chain by themselves. Unlike
    the whole machine's, that chain is reversible, and its correlations are sums of exponentials.
    """
    layers = [[np.empty((width, 0))] for width in network.widths[::2]]
    values = []
    for bond, spectrum in enumerate(spectra):
        side = spectrum.upper if bond % 2 else spectrum.lower
        layers[(bond + 1) // 2].append(side.leading)
        values.append(spectrum.bond.singular_values[: side.leading.shape[1]])
    strongest = np.argsort(-np.hstack(values), kind="stable")[:LEADING]
    return block_diag(*map(np.hstack, layers))[:, strongest]


def _starts(
    network: Network,
    modes: Array,
    states: Sequence[Sequence[Array]],
    data: Array | None,
    rng: np.random.Generator,
) -> list[Array]:
    """One (chain, unit) array per layer: the data, states and modes, all zero, and random units."""
    layers = [layer.astype(float) for layer in random_states(network, CHAINS, rng)]
    signs = np.sign(modes[:, :_EACH_KIND].T)
    even = [np.hstack(state[::2]) for state in states[:_EACH_KIND]]
    placed = np.vstack([*even, signs, -signs, np.zeros(len(modes))])
    parts = np.split(placed, np.cumsum(network.widths[::2])[:-1], axis=1)
    for layer, part in zip(layers[::2], parts, strict=True):
        layer[: len(part)] = part
    if data is not None:
        layers[0][-len(data[:_EACH_KIND]) :] = data[:_EACH_KIND]
    return layers


def _run(
    gibbs: Gibbs, sweeps: int, directions: Array, vectors: Sequence[Array]
) -> tuple[Array, Array, list[Array]]:
    """Make `sweeps` sweeps, and return what was recorded.

    That is the even layers' time averages, (chain, unit); their projections on `directions`; and
    those of each bond's lower layer on its `vectors`. Projections are (sweep, chain, direction).
    """
    total = np.zeros((CHAINS, len(directions)))
    watched = np.empty((sweeps, CHAINS, directions.shape[1]))
    overlaps = [np.empty((sweeps, CHAINS, u.shape[1])) for u in vectors]
    for sweep in range(sweeps):
        gibbs.sweep()
        even = np.concatenate(gibbs.states[::2], axis=1, dtype=float)
        total += even
        watched[sweep] = even @ directions
        for overlap, units, u in zip(overlaps, gibbs.states, vectors, strict=False):
            overlap[sweep] = units @ u
    return total / sweeps, watched, overlaps


def _measured(network: Network, watched: Array, overlaps: list[Array], longest: int) -> Measured:
    """The result of one round. The first direction of `watched` is that of the chains' order.

    Where the chains have not met, the weights of their states are unknown, and so is any mean over
    them. But the variance is at least the least within one state. The relaxation time is halved,
    to lie below its error, and a round cannot vouch for one of more than a quarter of its length.
    """
    sweeps, order = len(watched), watched[..., :1]
    mirrored = _symmetric(network) and _in_mirror_images(order, longest)
    signs = np.where(order < 0, -1, 1) if mirrored else 1
    time = relaxation_time(signs * watched)
    met = bool(sweeps >= MET * time)
    turned = [signs * overlap for overlap in overlaps]
    variances = [m.var(axis=(0, 1)) if met else m.var(axis=0).min(axis=0) for m in turned]
    return Measured(
        equilibrated=met,
        relaxation_time=time if met else max(1, min(time / 2, sweeps / 4)),
        mode_susceptibility=tuple(variance / network.temperature for variance in variances),
        mirrored=mirrored,
        sweeps=sweeps,
    )


def _symmetric(network: Network) -> bool:
    """Whether changing the sign of every unit leaves the energy as it is."""
    unbiased = max(abs(bias).max() for bias in network.biases) < _NO_BIAS * network.temperature
    return bool(unbiased) and all(unit.mirrored for unit in network.layer_units)


def _in_mirror_images(order: Array, longest: int) -> bool:
    """Whether the order has two peaks, between which even the longest round could not average.

    Chains that change sign more freely are left as they are. Turning them would cut the variance
    of a paramagnet to 1 − 2/π of its value.
    """
    size = abs(order)
    return bool(size.mean() > _TWO_PEAKS * size.std() and MET * relaxation_time(order) > longest)
