"""How many sweeps a chain needs to forget where it was."""

import numpy as np

from phasediag.arrays import Array

_WINDOW = 5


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
