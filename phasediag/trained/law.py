"""Choosing a law for the loadings of a network's leading modes, and for its noise."""

from collections.abc import Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.model.laws import SMALLEST_P, Law, parse_law
from phasediag.trained.entries import Entries
from phasediag.trained.spectrum import Spectrum

LAW_MODES = 4
"""The leading modes of each bond that choose the law."""

# N times the variance of the kurtosis of N draws. The noise in the vectors is Gaussian, so the
# laws with short tails get the Gaussian value too.
_KURTOSIS_VARIANCE = {"gaussian": 24.0, "binary": 24.0, "uniform": 24.0, "laplace": 1188.0}

_HIDDEN = 6.0  # Σ w²/σ² of the modes that may hide in the bulk: four, just too weak to be seen.
_ALIKE = 0.05  # Laws whose moments differ by a smaller fraction are taken as one.


def choose_law(spectra: Sequence[Spectrum]) -> tuple[str, float]:
    """A law for the loadings, and the kurtosis k of the leading modes that chose it.

    It is the sparse law with p = 1/k, unless every bulk is clean, k is within three standard errors
    of a named law's, and the loadings show no peak at 0.
    """
    kurtosis, weight, partners = _leading_kurtosis(spectra)
    if not weight:
        return "gaussian", kurtosis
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


def noise_law(entries: Entries) -> Law | None:
    """The law that the noise's entries follow, if there is one."""
    sparse = sparse_law(max(1, 3 + (entries.kurtosis - 3) / entries.cosine**4))
    laws = map(parse_law, [*_KURTOSIS_VARIANCE, sparse])
    return next((law for law in laws if _follow(entries, law)), None)


def _follow(entries: Entries, law: Law) -> bool:
    """Whether the entries have the law's kurtosis and mean size, and any atoms of it are sharp.

    The residue of the modes pulls them towards the normal values. It is not quite normal itself,
    and hidden modes add an unknown part, so the tolerances grow with its variance. Atoms at 0 and
    ±a give E r⁶ = (E r⁴)², and normal entries among zeros give 5/3 of that.
    """
    root = entries.count**0.5
    residue = 1 - entries.cosine**2 + _HIDDEN / root
    kurtosis = 3 + (law.kurtosis - 3) * entries.cosine**4
    scatter = 4 * _KURTOSIS_VARIANCE.get(law.name, 0) ** 0.5 / root
    size = mean_size(law, np.array([entries.cosine]))[0]
    blur = 0.4 * residue**0.5 if law.atoms else _ALIKE / 3
    sharp = entries.sixth_moment / entries.kurtosis**2 < 1 + _ALIKE + 8 * residue / kurtosis**0.5
    return bool(
        abs(entries.kurtosis - kurtosis) <= (_ALIKE + residue / 2) * kurtosis + scatter
        and abs(entries.mean_size - size) <= blur + 1.5 / root
        and (sharp or not law.atoms)
    )


def suits_modes(law: Law, spectra: Sequence[Spectrum]) -> bool:
    """Whether the leading modes' kurtosis could be this law's.

    N times its variance is under 24 + 6k³ for every law of kurtosis k that `noise_law` gives.
    """
    kurtosis, weight, partners = _leading_kurtosis(spectra)
    variance = 24 + 6 * law.kurtosis**3 + 8 * partners
    return (abs(kurtosis - law.kurtosis) - 0.5) * weight**0.5 <= 4 * variance**0.5


def _leading_kurtosis(spectra: Sequence[Spectrum]) -> tuple[float, float, float]:
    """The kurtosis, how many clean loadings it is worth, and the most modes that one is mixed with.

    Mixing moves a mode's excess kurtosis into its cumulants with the others, and keeps their sum.
    """
    excess = weight = partners = 0.0
    for spectrum in spectra:
        mixed = spectrum.mixed()[:LAW_MODES]
        partners = max(partners, mixed.sum(axis=1).max(initial=1) - 1)
        for side in (spectrum.lower, spectrum.upper):
            shrinking = side.cosines[:LAW_MODES] ** 4
            cumulants = (side.cumulants()[:LAW_MODES] * mixed).sum(axis=1)
            excess += side.live.sum() * shrinking @ cumulants
            weight += side.live.sum() * shrinking @ shrinking
    return max(1.0, float(3 + excess / weight)) if weight else 3.0, weight, partners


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
