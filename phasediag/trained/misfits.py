"""The ways in which a network is unlike its matching ensemble."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from phasediag.model.network import Network
from phasediag.trained.ensemble import significant_rho
from phasediag.trained.law import LAW_MODES
from phasediag.trained.noise import FEWEST
from phasediag.trained.spectrum import Spectrum


def misfits(network: Network, spectra: Sequence[Spectrum]) -> list[str]:
    """Each way in which the network is unlike the ensemble, as a sentence."""
    found = [_bulk_misfit(number, spectrum) for number, spectrum in enumerate(spectra, 1)]
    found += [_pairing_misfit(layer, *pair) for layer, pair in enumerate(pairwise(spectra), 1)]
    found += [_uneven_correlation(spectra), _bias_misfit(network, spectra)]
    return [text for text in found if text]


def _bulk_misfit(number: int, spectrum: Spectrum) -> str | None:
    bond = spectrum.bond
    if 0 < min(bond.shape) < FEWEST:
        return f"Bond {number} has too few singular values to tell its noise from its modes."
    if not bond.clean_bulk:
        return (
            f"Bond {number} has no clean bulk: σ is {bond.sigma_range[0]:.3g} to "
            f"{bond.sigma_range[1]:.3g}, depending on where it is fitted. The count of modes and "
            "the corrections for noise are as uncertain."
        )
    if len(bond.w) > max(2, min(bond.shape) / 20):
        return (
            f"Bond {number} has {len(bond.w)} modes among {min(bond.shape)} singular values, and "
            "the theory takes them to be few."
        )
    return None


def _pairing_misfit(layer: int, below: Spectrum, above: Spectrum) -> str | None:
    squares = significant_rho(below, above) ** 2
    leading = squares[:LAW_MODES]
    if leading.size and (leading.sum(axis=1) - leading.max(axis=1)).max() > 0.1:
        return (
            f"In layer {layer} a leading mode from below is correlated with several from above, "
            "and the ensemble keeps only one of them."
        )
    return None


def _uneven_correlation(spectra: Sequence[Spectrum]) -> str | None:
    matrices = [significant_rho(*pair) for pair in pairwise(spectra)]
    top = [matrix[0].max() for matrix in matrices if matrix.size]
    if top and np.ptp(top) > 0.2:
        return (
            f"The leading mode's ρ is {min(top):.2f} to {max(top):.2f}, depending on the layer, "
            "and the ensemble takes the mean."
        )
    return None


def _bias_misfit(network: Network, spectra: Sequence[Spectrum]) -> str | None:
    sides = [spectra[0].lower, *(spectrum.upper for spectrum in spectra)]
    sizes = [
        np.sqrt(np.mean(bias[side.live] ** 2)) if side.live.any() else 0
        for bias, side in zip(network.biases, sides, strict=True)
    ]
    if max(sizes) <= 0.1 * max(network.temperature, *(s.bond.sigma for s in spectra)):
        return None
    field = network.biases[0]
    share = (field @ sides[0].vectors[:, :1]).sum() ** 2 / (field @ field or 1)
    along = f" {share:.0%} of the squared visible field lies along the top mode." * bool(
        share > 0.1
    )
    return (
        "The ensemble has no biases, but the fields on the ±1 spins have a root mean square of "
        f"{', '.join(f'{size:.3g}' for size in sizes)} by layer.{along}"
    )
