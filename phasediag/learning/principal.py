"""The data's principal axes, and how a machine's modes line up with them."""

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.resources import require_memory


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
