"""Choosing a law for the loadings of a network's leading modes."""

from collections.abc import Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.model.laws import SMALLEST_P, Law, parse_law
from phasediag.trained.spectrum import Spectrum

LAW_MODES = 4
"""The leading modes of each bond that choose the law."""

# N times the variance of the kurtosis of N draws. The noise in the vectors is Gaussian, so the
# laws with short tails get the Gaussian value too.
_KURTOSIS_VARIANCE = {"gaussian": 24.0, "binary": 24.0, "uniform": 24.0, "laplace": 1188.0}


def choose_law(spectra: Sequence[Spectrum]) -> tuple[str, float]:
    """A law for the loadings, and the kurtosis k of the leading modes that chose it.

    It is the sparse law with p = 1/k, unless every bulk is clean, k is within three standard errors
    of a named law's, and the loadings show no peak at 0.
    """
    excess = weight = partners = 0.0
    for spectrum in spectra:
        mixed = _mixed(spectrum)[:LAW_MODES]
        partners = max(partners, mixed.sum(axis=1).max(initial=1) - 1)
        for side in (spectrum.lower, spectrum.upper):
            shrinking = side.cosines[:LAW_MODES] ** 4
            cumulants = (side.cumulants()[:LAW_MODES] * mixed).sum(axis=1)
            excess += side.live.sum() * shrinking @ cumulants
            weight += side.live.sum() * shrinking @ shrinking
    if not weight:
        return "gaussian", 3.0
    kurtosis = max(1.0, float(3 + excess / weight))
    named = min(map(parse_law, _KURTOSIS_VARIANCE), key=lambda law: abs(law.kurtosis - kurtosis))
    error = ((_KURTOSIS_VARIANCE[named.name] + 8 * partners) / weight) ** 0.5
    if (
        all(spectrum.bond.clean_bulk for spectrum in spectra)
        and abs(named.kurtosis - kurtosis) < 3 * error
        and not _peaked(spectra, named, parse_law(sparse_law(kurtosis)), partners > 0)
    ):
        return str(named), kurtosis
    return sparse_law(kurtosis), kurtosis


def sparse_law(kurtosis: float) -> str:
    """The sparse law of this kurtosis."""
    return f"sparse:{max(1 / kurtosis, SMALLEST_P):.3g}"


def _mixed(spectrum: Spectrum) -> Array:
    """Which modes are so close in w that the singular vectors mix them, (mode, mode).

    Mixing moves a mode's excess kurtosis into its cumulants with the others, and keeps their sum.
    Without a clean bulk those cumulants are no sign of mixing, and only the diagonal counts.
    """
    bond = spectrum.bond
    if not bond.clean_bulk or not bond.w.size:
        return np.eye(len(bond.w))
    reach = 4 * np.hypot(bond.w, bond.sigma) * np.sqrt(len(bond.w) / min(bond.shape))
    return 1.0 * (abs(bond.w[:, None] - bond.w) < reach[:, None])


def _peaked(spectra: Sequence[Spectrum], named: Law, sparse: Law, mixing: bool) -> bool:
    """Whether the loadings' mean size is clearly below the named law's, and nearer the sparse's.

    Mixing pulls it towards the Gaussian value, so it must then be below that too. One loading's
    size scatters by about 0.3.
    """
    count, sums = 0, np.zeros(3)
    for side in (side for spectrum in spectra for side in (spectrum.lower, spectrum.upper)):
        units, cosines = side.live.sum(), side.cosines[:LAW_MODES]
        count += units * len(cosines)
        sums[0] += abs(side.vectors[:, :LAW_MODES]).sum() * units**0.5
        sums[1:] += [units * mean_size(law, cosines).sum() for law in (named, sparse)]
    measured, smooth, spiked = sums / count
    smooth = min(smooth, (2 / np.pi) ** 0.5) if mixing else smooth
    return bool(measured < min(smooth - 3 * 0.3 / count**0.5, (smooth + spiked) / 2))


def mean_size(law: Law, cosines: Array) -> Array:
    """E|c u + √(1 − c²) z| for each cosine c: (2/π) ∫ (1 − φ(k))/k² over k > 0."""
    step, end = 0.05, 100
    k = np.arange(step / 2, end, step)
    t = cosines[:, None] * k
    signal = 1 - law.p + law.p * law.characteristic(t / law.p**0.5)[0]
    phi = signal * np.exp((t**2 - k**2) / 2)
    tail = (1 - phi[:, -200:].mean(axis=1)) / end
    return 2 / np.pi * (step * ((1 - phi) / k**2).sum(axis=1) + tail)
