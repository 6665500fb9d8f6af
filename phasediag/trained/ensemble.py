"""The ensemble that matches a network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.optimize import linear_sum_assignment

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.keywords import MAX_MODES
from phasediag.model.laws import Law, parse_law
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.model.units import Unit
from phasediag.trained.law import choose_law, noise_law, suits_modes
from phasediag.trained.spectrum import Spectrum, correlation

RETRIEVED = 8
"""How many columns an ensemble may retrieve on its diagram. Its phase takes all that it needs."""


def fit_ensemble(
    network: Network, spectra: Sequence[Spectrum], law: str | None = None
) -> tuple[Machine, float]:
    """The ensemble of this network, and the kurtosis of its leading modes.

    It has no biases, except that a layer with a threshold keeps the mean and the spread of its own.
    Unless the `law` is given, it is that of the columns if they can be retrieved, and otherwise it
    is chosen by that kurtosis. The modes come in the order of their onset.
    """
    of_modes, kurtosis = choose_law(spectra)
    of_columns = retrieval_law(network, spectra)
    law = law or str(of_columns or of_modes)
    (w, rho), live = _paired_modes(spectra), live_units(spectra)
    layers = zip(network.layer_units, network.biases, live, strict=True)
    kept = [bias[units] if has_threshold(kind) else np.zeros(1) for kind, bias, units in layers]
    biased = any(bias.any() for bias in kept)
    ensemble = Machine(
        sigma=[spectrum.bond.sigma for spectrum in spectra],
        w=w if len(w) > 1 else w[0],
        rho=rho,
        widths=[int(units.sum()) for units in live],
        law=law,
        temperature=network.temperature,
        units=network.units,
        bias=[bias.mean() for bias in kept] if biased else 0,
        bias_std=[bias.std() for bias in kept] if biased else 0,
        retrieved=RETRIEVED if of_columns and not parse_law(law).normal else 0,
    )
    return ensemble, kurtosis


def has_threshold(unit: Unit) -> bool:
    """Whether the bias is a threshold, as a ReLU's is, so that 0 is no natural value for it."""
    return not (unit.bounded or unit.mirrored)


def can_retrieve(network: Network) -> bool:
    """Whether the network is an RBM whose columns may be retrieved, if they are not normal."""
    return [unit.bounded for unit in network.layer_units] == [True, False]


def retrieval_law(network: Network, spectra: Sequence[Spectrum]) -> Law | None:
    """The law of columns that may be retrieved, if the noise and the modes share one."""
    entries = spectra[0].entries
    law = noise_law(entries) if entries and can_retrieve(network) else None
    return law if law and not law.normal and suits_modes(law, spectra) else None


def live_units(spectra: Sequence[Spectrum]) -> list[Mask]:
    """Per layer, the units that have weights, or all if none has."""
    lower = [spectrum.lower.live for spectrum in spectra]
    upper = [spectrum.upper.live for spectrum in spectra]
    live = [lower[0], *map(np.logical_or, upper, lower[1:]), upper[-1]]
    return [units if units.any() else ~units for units in live]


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
        matrix[: len(below.bond.w), : len(above.bond.w)] = _significant_rho(below, above)
        rows, rank = rank, _partners(matrix)[rank]
        w[bond], rho[bond - 1] = w[bond, rank], matrix[rows, rank]
    joined = (w[:-1] > 0) & (w[1:] > 0)
    mean_rho = rho.sum(axis=0) / np.maximum(joined.sum(axis=0), 1)
    growth = [_growth(strengths, r) for strengths, r in zip(w.T, mean_rho, strict=True)]
    order = np.argsort(np.negative(growth), kind="stable")[:MAX_MODES]
    return w[:, order], mean_rho[order]


def _significant_rho(below: Spectrum, above: Spectrum) -> Array:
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
