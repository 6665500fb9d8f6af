"""The unbiased ensemble that matches a network's spectra, and the ways in which it does not."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.optimize import linear_sum_assignment

from phasediag.arrays import Array, Indices
from phasediag.model.machine import MAX_MODES, Machine
from phasediag.model.network import Network
from phasediag.trained.law import LAW_MODES
from phasediag.trained.noise import FEWEST
from phasediag.trained.spectrum import Spectrum, correlation


def matching_ensemble(spectra: Sequence[Spectrum], temperature: float, law: str) -> Machine:
    """The machine with these σ, w, ρ and widths. Its modes come in the order of their onset."""
    w, rho = _paired_modes(spectra)
    lower = [spectrum.lower.live for spectrum in spectra]
    upper = [spectrum.upper.live for spectrum in spectra]
    live = [lower[0], *map(np.logical_or, upper, lower[1:]), upper[-1]]
    return Machine(
        sigma=[spectrum.bond.sigma for spectrum in spectra],
        w=w if len(w) > 1 else w[0],
        rho=rho,
        widths=[int(units.sum()) or len(units) for units in live],
        law=law,
        temperature=temperature,
    )


def leading_modes(ensemble: Machine) -> Machine:
    """The ensemble with the two modes that set in first, and each bond's two strongest.

    A continuous line between P, SG, F and CM is where a first or a second mode condenses, so it
    does not depend on the weaker modes. They only add lines inside CM.
    """
    w = ensemble.bond_w
    strongest = [mode for row in w for mode in np.argsort(-row, kind="stable")[:2] if row[mode]]
    kept = sorted({*range(min(2, ensemble.n_modes)), *strongest})
    return ensemble.replace(w=w[:, kept] if len(w) > 1 else w[0, kept], rho=ensemble.mode_rho[kept])


def _paired_modes(spectra: Sequence[Spectrum]) -> tuple[Array, Array]:
    """w (bond, mode) and |ρ| (mode,), with each mode followed from bond to bond.

    Modes are paired so that the sum of ρ² is greatest, and by rank where that leaves a choice.
    """
    count = max(1, *(len(spectrum.bond.w) for spectrum in spectra))
    w = np.array([np.pad(s.bond.w, (0, count - len(s.bond.w))) for s in spectra])
    rho = np.zeros((len(spectra) - 1, count))
    rank = np.arange(count)
    for bond, (below, above) in enumerate(pairwise(spectra), 1):
        matrix = np.zeros((count, count))
        matrix[: len(below.bond.w), : len(above.bond.w)] = _significant(below, above)
        rows, rank = rank, _partners(matrix)[rank]
        w[bond], rho[bond - 1] = w[bond, rank], matrix[rows, rank]
    joined = (w[:-1] > 0) & (w[1:] > 0)
    mean_rho = rho.sum(axis=0) / np.maximum(joined.sum(axis=0), 1)
    growth = [_growth(strengths, r) for strengths, r in zip(w.T, mean_rho, strict=True)]
    order = np.argsort(np.negative(growth), kind="stable")[:MAX_MODES]
    return w[:, order], mean_rho[order]


def _significant(below: Spectrum, above: Spectrum) -> Array:
    """|ρ| between two bonds' modes, or 0 where it is within three standard errors of 0."""
    rho = abs(correlation(below, above))
    error = 1 / np.outer(below.upper.cosines, above.lower.cosines) / len(below.upper.live) ** 0.5
    return np.where(rho > 3 * error, rho, 0)


def _partners(rho: Array) -> Indices:
    rank = np.arange(len(rho))
    by_rank = 1e-9 * (rank[:, None] - rank) ** 2
    return np.asarray(linear_sum_assignment(by_rank - rho**2)[1])


def _growth(w: Array, rho: float) -> float:
    """A mode's growth at χ = 1, from its w in each bond.

    Its square is the top eigenvalue of the matrix with w_b² on the diagonal and ρ w_b w_(b+1)
    beside it: exactly for one or two bonds, and closely enough to rank the modes for more.
    """
    return float(eigvalsh_tridiagonal(w**2, rho * w[:-1] * w[1:])[-1]) ** 0.5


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
    squares = _significant(below, above) ** 2
    leading = squares[:LAW_MODES]
    if leading.size and (leading.sum(axis=1) - leading.max(axis=1)).max() > 0.1:
        return (
            f"In layer {layer} a leading mode from below is correlated with several from above, "
            "and the ensemble keeps only one of them."
        )
    return None


def _uneven_correlation(spectra: Sequence[Spectrum]) -> str | None:
    matrices = [_significant(*pair) for pair in pairwise(spectra)]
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
