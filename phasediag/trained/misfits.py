"""The ways in which a network is unlike its fitted ensemble.

Each test allows for the scatter of a finite draw, and for the error of what was measured.
`benchmarks/fit.py` counts their false alarms and their misses.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.trained.ensemble import can_retrieve, has_threshold, live_units, retrieval_law
from phasediag.trained.entries import Entries
from phasediag.trained.law import LAW_MODES, noise_law
from phasediag.trained.noise import FEWEST
from phasediag.trained.spectrum import Bond, Side, Spectrum, correlation

ERRORS = 4
"""Standard errors that a test allows. A machine has tens of tests, and 2% may fail any."""

MOST_LOCALITY = 6.0
"""In standard errors. The statistic is skewed in small matrices, and local weights give tens."""

SPIKY = 3.0
"""Above this kurtosis single entries pass for modes, and taking those out copies them to other
units. That looks local and uneven, so those two tests allow for more."""

MOST_EXCESS_KURTOSIS = 0.6
"""Sparse modes that hide in the bulk add a few tenths, and Student's t with 4 degrees over 2."""

MOST_ZEROS = 0.5
MOST_UNEVENNESS = 0.2
"""A spread of this size among the units widens the bulk as much as a clean one may be off."""

CALIBRATED = 100 * 100
"""The fewest weights in a bond for which the tests are known to see what they look for."""

SMALL = 0.1
"""A bias below this share of a layer's other fields, or a ρ² below it, hardly moves a line."""


def misfits(network: Network, spectra: Sequence[Spectrum]) -> list[str]:
    """Each way in which the network is unlike the ensemble, as a short sentence."""
    found = []
    for number, spectrum in enumerate(spectra, 1):
        faults = _noise_misfit(network, spectra, spectrum.entries), _bulk_misfit(spectrum)
        found += [f"Bond {number} {fault}." for fault in faults if fault]
    others = [_pairing_misfit(layer, *pair) for layer, pair in enumerate(pairwise(spectra), 1)]
    others += [_uneven_correlation(spectra), _bias_misfit(network, spectra)]
    return [*found, *filter(None, others), *_one_sided_misfits(network, spectra)]


def _noise_misfit(
    network: Network, spectra: Sequence[Spectrum], entries: Entries | None
) -> str | None:
    """The plainest way in which the noise is not independent draws from the ensemble's law."""
    if entries is None:
        return None
    spikiness = max(1, entries.kurtosis / SPIKY)
    if entries.locality > MOST_LOCALITY * spikiness:
        return (
            "has local weights: groups of units share their large ones "
            f"({entries.locality:,.0f} standard errors)"
        )
    if entries.unevenness > MOST_UNEVENNESS * spikiness**0.5:
        return f"has uneven weights: their size varies by {entries.unevenness:.0%} among the units"
    if retrieval_law(network, spectra):
        return None
    if entries.zeros > MOST_ZEROS:
        return f"has sparse weights: {entries.zeros:.0%} of them are 0"
    if entries.clipped_kurtosis > _most_kurtosis(entries.count):
        return f"has heavy-tailed weights: beside the modes, a kurtosis of {entries.kurtosis:.1f}"
    if (entries.likeness > _most_kurtosis(entries.pairs)).any():
        return (
            "has local weights: units resemble a few others "
            f"(their cosines have a kurtosis of {entries.likeness.max():.1f})"
        )
    if can_retrieve(network) and not ((law := noise_law(entries)) and law.normal):
        return "has noise that is not normal: columns may be retrieved, unlike the ensemble's"
    return None


def _most_kurtosis(count: float | Array) -> float | Array:
    """The greatest that is put down to chance, in so many normal values."""
    return 3 + MOST_EXCESS_KURTOSIS + ERRORS * (24 / count) ** 0.5


def _bulk_misfit(spectrum: Spectrum) -> str | None:
    bond = spectrum.bond
    if 0 < min(bond.shape) < FEWEST:
        return "has too few singular values to tell its noise from its modes"
    if not bond.clean_bulk:
        low, high = bond.sigma_range
        return f"has no clean bulk: σ is {low:.3g} to {high:.3g}, depending on where it is fitted"
    if len(bond.w) > max(2, min(bond.shape) / 20):
        return (
            f"has {len(bond.w)} modes among {min(bond.shape)} singular values: the theory "
            "takes them to be few"
        )
    return None


def _rho_and_error(below: Spectrum, above: Spectrum) -> tuple[Array, Array]:
    """|ρ| and its standard error, which is larger where few units carry it, (below, above)."""
    v, u = below.upper, above.lower
    variance = np.maximum(v.vectors.T**2 @ u.vectors**2, 1 / len(v.live))
    return abs(correlation(below, above)), np.sqrt(variance) / np.outer(v.cosines, u.cosines)


def _mixing(bond: Bond) -> Array:
    """The mean squared cosine of each singular vector with each mode, (mode, mode), at most 1.

    Drawn loadings overlap by 1/√N, which turns two vectors by that over their relative gap in w².
    """
    squares = bond.w[:, None] ** 2
    turn = (squares + squares.T + 2 * bond.sigma**2) ** 2 / (2 * min(bond.shape))
    return np.asarray(turn / (turn + (squares - squares.T) ** 2))


def _pairing_misfit(layer: int, below: Spectrum, above: Spectrum) -> str | None:
    """Mixing in either bond shares a mode's ρ out among others, which adds to their errors."""
    rho, error = _rho_and_error(below, above)
    if not rho.size:
        return None
    partners = rho == rho.max(axis=1, keepdims=True)
    shared = _mixing(below.bond) @ (partners * rho**2) @ _mixing(above.bond)
    stray = np.where(rho**2 > ERRORS**2 * (error**2 + shared), rho**2, 0)
    if stray[:LAW_MODES].sum(axis=1).max() > SMALL:
        return f"In layer {layer} a mode is correlated with several, and the ensemble keeps one."
    return None


def _uneven_correlation(spectra: Sequence[Spectrum]) -> str | None:
    """Follows the leading mode up the layers. Where it is mixed, any of its group may stand in."""
    mode, found = 0, []
    for below, above in pairwise(spectra):
        rho, error = _rho_and_error(below, above)
        if not rho.size:
            break
        partner = int(rho[mode].argmax())
        shared = np.linalg.norm(rho[below.mixed()[mode] > 0], axis=1).max()
        margin = (ERRORS - 1) * error[mode, partner]
        found.append((rho[mode, partner], rho[mode, partner] - margin, shared + margin))
        mode = partner
    if len(found) < 2:
        return None
    measured, least, most = np.transpose(found)
    if least.max() > most.min() + SMALL:
        return (
            f"The leading mode's ρ is {measured.min():.2f} to {measured.max():.2f}, depending on "
            "the layer: the ensemble takes the mean."
        )
    return None


def _bias_misfit(network: Network, spectra: Sequence[Spectrum]) -> str | None:
    layers = zip(network.layer_units, network.biases, live_units(spectra), strict=True)
    sizes = {
        layer: np.sqrt(np.mean(bias[live] ** 2))
        for layer, (unit, bias, live) in enumerate(layers)
        if not has_threshold(unit)
    }
    scales = _field_scales(network, spectra)
    if all(size <= SMALL * scales[layer] for layer, size in sizes.items()):
        return None
    field = network.biases[0] * (0 in sizes)
    share = (field @ spectra[0].lower.vectors[:, :1]).sum() ** 2 / (field @ field or 1)
    along = f", {share:.0%} of the visible one along the top mode" * bool(share > SMALL)
    listed = ", ".join(f"{sizes[i]:.2g}" if i in sizes else "-" for i in range(len(scales)))
    return f"The ensemble leaves out the biases: {listed} by layer (rms){along}."


def _field_scales(network: Network, spectra: Sequence[Spectrum]) -> list[float]:
    """Per layer, the field that moves a free unit by its own size, or the noise's if that is more.

    That size is 1 for a bounded unit, and √T for another.
    """
    temperature, sigma = network.temperature, max(s.bond.sigma for s in spectra)
    sizes = [1 if unit.bounded else temperature**0.5 for unit in network.layer_units]
    return [
        max(
            temperature if unit.bounded else temperature**0.5,
            *(sigma * sizes[other] for other in (layer - 1, layer + 1) if 0 <= other < len(sizes)),
        )
        for layer, unit in enumerate(network.layer_units)
    ]


def _one_sided_misfits(network: Network, spectra: Sequence[Spectrum]) -> Iterator[str]:
    """In a layer with a threshold, the ensemble's loadings ignore it, and have either sign.

    Where units can be mirrored, the signs of the loadings are a matter of convention.
    """
    scales = _field_scales(network, spectra)
    for layer, (unit, bias) in enumerate(zip(network.layer_units, network.biases, strict=True)):
        sides = [s.upper for s in spectra[:layer][-1:]] + [s.lower for s in spectra[layer:][:1]]
        sides = [side for side in sides if side.cosines.size and not unit.mirrored]
        if any(_share_along_modes(side, np.ones(len(bias))) for side in sides):
            yield (
                f"In layer {layer} a mode's loadings are mostly of one sign, which matters for "
                f"{unit.title} units."
            )
        for side in sides if has_threshold(unit) else ():
            centred = bias - bias[side.live].mean()
            share = _share_along_modes(side, centred)
            if share**0.5 * centred[side.live].std() > SMALL * scales[layer]:
                yield f"In layer {layer} the thresholds follow a mode: {share:.0%} of their spread."
                break


def _share_along_modes(side: Side, vector: Array) -> float:
    """The largest share of the vector's square that a leading mode has, if it is beyond chance."""
    vector = vector[side.live]
    shares = (vector @ side.vectors[side.live, :LAW_MODES]) ** 2 / (vector @ vector or 1)
    return float(shares.max()) if shares.max() > max(SMALL, ERRORS**2 / len(vector)) else 0.0
