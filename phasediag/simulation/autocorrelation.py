"""How many sweeps a chain needs to forget where it was."""

import numpy as np

from phasediag.arrays import Array

_WINDOW = 5
_FEWEST_BLOCKS = 7  # With fewer in each chain, chance correlations hide all but stuck chains.
_CORRELATED = 0.4  # Below this, from block to block, the next correlation is mostly noise.
_CONSTANT = 1e-12  # A variance this small, relative to the mean square, is rounding.


def autocorrelation_time(series: Array) -> Array:
    """τ = 1 + 2 Σ_t C(t)/C(0) of each quantity, from series of shape (sweep, chain, quantity).

    C is averaged over the chains. The sum stops at the first t ≥ 5τ (Sokal's window), beyond which
    it would gather only noise. A series much shorter than τ gives about a tenth of its own length.
    A constant has τ = 1.
    """
    sweeps = len(series)
    shifted = series - series[0]
    spectrum = np.fft.rfft(shifted - shifted.mean(axis=0), 2 * sweeps, axis=0)
    covariance = np.fft.irfft(np.sum(np.abs(spectrum) ** 2, axis=1), axis=0)[:sweeps]
    variance = np.where(covariance[0] > 0, covariance[0], 1)
    times = 2 * np.cumsum(covariance / variance, axis=0) - 1
    window = np.argmax(np.arange(sweeps)[:, None] >= _WINDOW * times, axis=0)
    return np.maximum(times[window, np.arange(times.shape[1])], 1)


def relaxation_time(series: Array) -> float:
    """1/(1 − λ), where λ^t is the slowest decay in series of shape (sweep, chain, quantity).

    λ stands for the second eigenvalue of the transition matrix, which no combination of the
    quantities can exceed. Deviations are from the mean of all chains, so chains that stay apart
    never decay, and may give infinity.

    Averaging blocks of b sweeps damps the fast motions, and leaves a decay by λ^b from each block
    to the next. So the blocks are doubled, and wherever some combination is still correlated from
    one to the next, its λ is read from C(2)/C(1), in which its amplitude cancels.
    """
    blocks, length = series - series.mean(axis=(0, 1)), 1
    blocks /= np.sqrt(1 + np.mean(series**2, axis=(0, 1)))
    decay = _slowest(blocks)[0]
    while len(blocks) >= 2 * _FEWEST_BLOCKS:
        doubled = (blocks[:-1:2] + blocks[1::2]) / 2
        correlation, combination = _slowest(doubled)
        by_chance = np.sqrt(2 * doubled.shape[2] / doubled[..., 0].size)
        if correlation > max(_CORRELATED, 2 * by_chance):
            slow = blocks @ combination
            first, second = (np.mean(slow[lag:] * slow[:-lag]) for lag in (1, 2))
            if min(first, second) > 0:
                decay = max(decay, (second / first) ** (1 / length))
        blocks, length = doubled, 2 * length
    return 1 / (1 - max(decay, 0)) if decay < 1 else np.inf


def _slowest(deviations: Array) -> tuple[float, Array]:
    """The largest C(1)/C(0) of any combination of the quantities, and that combination."""
    count, chains = deviations.shape[2], deviations.shape[1]
    flat = deviations.reshape(-1, count)
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    moving = variances > _CONSTANT
    if not moving.any():
        return 0.0, np.zeros(count)
    whitening = axes[:, moving] / np.sqrt(variances[moving])
    lagged = whitening.T @ (flat[chains:].T @ flat[:-chains]) @ whitening / (len(flat) - chains)
    correlations, combinations = np.linalg.eigh((lagged + lagged.T) / 2)
    return float(correlations[-1]), whitening @ combinations[:, -1]
