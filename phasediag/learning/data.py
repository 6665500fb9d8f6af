"""Samples made ready for a machine: centred or binarised, with a note that says how."""

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.numbers import LARGEST, number
from phasediag.resources import require_memory


def centred(samples: Array) -> tuple[Array, str]:
    """The samples less their mean, and a note."""
    _check(samples)
    return samples - samples.mean(axis=0), "each column's mean was subtracted; nothing was scaled"


def binarised(samples: Array, threshold: float | None = None) -> tuple[np.ndarray, str]:
    """The samples as ±1 spins in float32, and a note. The threshold is by default mid-range."""
    _check(samples)
    low, high = samples.min(), samples.max()
    cut = (low + high) / 2 if threshold is None else number("threshold", threshold)
    spins = np.where(samples > cut, np.float32(1), np.float32(-1))
    varying = np.ptp(spins, axis=0) > 0
    if not varying.any():
        raise InputError(
            f"cut at {cut:g}, all samples are the same: their values run from {low:g} to "
            f"{high:g}. Give a threshold that separates them."
        )
    lost = np.sum((np.ptp(samples, axis=0) > 0) & ~varying)
    return spins, (
        f"values above {cut:g} became +1 ({np.mean(spins > 0):.1%} of them) and the rest −1; "
        f"they ran from {low:g} to {high:g}"
        + f"; {lost:,} of the {len(varying):,} columns varied and no longer do"
        * bool(lost)
    )


def _check(samples: Array) -> None:
    if len(samples) < 2 or not np.ptp(samples, axis=0).any():
        raise InputError(
            f"the data has {len(samples):,} row(s), and no two differ. Give a row per sample."
        )
    if max(-samples.min(), samples.max()) > LARGEST:
        raise InputError(f"the data holds a number beyond ±{LARGEST:g}. Rescale it.")


def covariance(samples: np.ndarray, weights: Array | None = None) -> Array:
    """The (weighted) covariance of the columns, normalised by the number of samples."""
    units = samples.shape[1]
    require_memory(32 * units**2, f"the covariance of {units:,} columns", "Give fewer columns.")
    return np.atleast_2d(np.cov(samples, rowvar=False, ddof=0, aweights=weights))


def principal_axes(matrix: Array) -> tuple[Array, Array]:
    """A covariance's eigenvalues, largest first, and its eigenvectors, (unit, axis)."""
    variances, axes = np.linalg.eigh(matrix)
    return np.maximum(variances[::-1], 0), axes[:, ::-1]


def alignment(weights: Array, axes: Array) -> tuple[Array, Array]:
    """The singular values of W, and |cos| between each left vector and the axis of its rank."""
    vectors, values, _ = np.linalg.svd(weights, full_matrices=False)
    count = min(len(values), axes.shape[1])
    return values, np.abs(np.sum(vectors[:, :count] * axes[:, :count], axis=0))
