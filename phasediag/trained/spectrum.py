"""The spectrum of a bond: its noise, and its modes corrected for that noise."""

from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.errors import InputError
from phasediag.runtime.resources import require_memory
from phasediag.trained.entries import Entries, noise_entries
from phasediag.trained.noise import RESOLUTION, fit_noise

MAX_UNITS = 20_000
"""The most units in the narrower layer of a bond."""

LEADING = 8
"""How many singular vectors are kept even if they lie in the bulk."""


@dataclass(frozen=True, eq=False)
class Bond:
    """What the singular values and vectors of one bond's couplings show.

    Attributes:
        shape: The units that have weights, (lower, upper). All else refers to these alone.
        sigma: σ, fitted to the median singular value.
        sigma_range: The least and the greatest σ among the fits at the three quartiles.
        clean_bulk: Whether those fits agree as they do for pure noise.
        threshold: Singular values above it are modes.
        w: The modes' strengths, corrected for the noise, largest first, (mode,).
        kurtosis: Of the lower and the upper loadings, corrected for the noise, (mode, 2).
        singular_values: All those of the couplings, largest first.
    """

    shape: tuple[int, int]
    sigma: float
    sigma_range: tuple[float, float]
    clean_bulk: bool
    threshold: float
    w: Array
    kurtosis: Array
    singular_values: Array


@dataclass(frozen=True, eq=False)
class Side:
    """A bond's modes as one of its two layers sees them.

    Attributes:
        live: The units that have weights in this bond, (unit,).
        vectors: The singular vectors, of length 1, (unit, mode).
        cosines: The expected cosine of each with the true mode, (mode,).
        leading: The first singular vectors, whether or not they are modes, (unit, vector).
    """

    live: Mask
    vectors: Array
    cosines: Array
    leading: Array

    def cumulants(self) -> Array:
        """⟨u_α² u_β²⟩ less its value for random orthogonal vectors, (mode, mode)."""
        count = self.live.sum()
        squares = count * self.vectors**2
        gaussian = (1 + 2 * np.eye(squares.shape[1])) * count / (count + 2)
        return squares.T @ squares / count - gaussian

    def carrier(self) -> tuple[int, int, float] | None:
        """A leading mode that one unit carries, that unit, and its share of the squared loadings.

        The unit has a tenth of the mode, and eight times the share of any other.
        """
        for mode, shares in enumerate((self.vectors[:, :5] ** 2).T if self.live.sum() > 15 else []):
            second, first = np.sort(shares)[-2:]
            if first > max(0.1, 8 * second):
                return mode, int(shares.argmax()), float(first)
        return None


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A bond's numbers, with its vectors: these are large, and no result keeps them.

    `entries` is None if there is no noise, or too little of it to judge.
    """

    bond: Bond
    lower: Side
    upper: Side
    entries: Entries | None

    def mixed(self) -> Array:
        """1 where two modes are so close in w that the singular vectors mix them, (mode, mode).

        Without a clean bulk there is no telling, and only the diagonal counts.
        """
        bond = self.bond
        if not bond.clean_bulk or not bond.w.size:
            return np.eye(len(bond.w))
        reach = 4 * np.hypot(bond.w, bond.sigma) * np.sqrt(len(bond.w) / min(bond.shape))
        return 1.0 * (abs(bond.w[:, None] - bond.w) < reach[:, None])


def spectrum(couplings: Array) -> Spectrum:
    """Split couplings, (lower unit, upper unit), into noise and modes."""
    squares = couplings**2
    lower, upper = _live(squares.sum(axis=1)), _live(squares.sum(axis=0))
    matrix = couplings if lower.all() and upper.all() else couplings[np.ix_(lower, upper)]
    shape = (len(matrix), matrix.shape[1])
    wide = shape[0] < shape[1]
    tall = matrix.T if wide else matrix
    values, short_vectors = _singular_pairs(tall)
    noise = fit_noise(values, shape)
    outside = values[values > noise.threshold]
    leading = np.count_nonzero(values[:LEADING] > RESOLUTION * values.max(initial=0))
    kept = values[: max(len(outside), leading)]
    short_vectors = short_vectors[:, : len(kept)]
    long_vectors = tall @ short_vectors / kept
    u, v = (short_vectors, long_vectors) if wide else (long_vectors, short_vectors)
    signs = np.where(u.sum(axis=0) < 0, -1, 1)

    sigma = float(noise.sigmas[1])
    root_kappa = (shape[1] / shape[0]) ** 0.5 if values.size else 1.0
    w = strengths(outside, sigma, root_kappa)
    sides = (
        _side(lower, u * signs, _cosines(w, sigma, 1 / root_kappa)),
        _side(upper, v * signs, _cosines(w, sigma, root_kappa)),
    )
    kurtosis = [3 + side.cumulants().diagonal() / side.cosines**4 for side in sides]
    bond = Bond(
        shape=shape,
        sigma=sigma,
        sigma_range=(float(noise.sigmas.min()), float(noise.sigmas.max())),
        clean_bulk=noise.clean,
        threshold=float(noise.threshold),
        w=w,
        kurtosis=np.maximum(kurtosis, 1).T,
        singular_values=values,
    )
    entries = noise_entries(matrix, u[:, : len(w)], outside, v[:, : len(w)]) if sigma else None
    return Spectrum(bond, *sides, entries)


def strengths(values: Array, sigma: float, root_kappa: float) -> Array:
    """w of the modes whose singular values are λ² = (w² + σ²√κ)(w² + σ²/√κ)/w²."""
    half = (values**2 - sigma**2 * (root_kappa + 1 / root_kappa)) / 2
    return np.sqrt(half + np.sqrt(half**2 - sigma**4))


def weakest_visible(bond: Bond) -> float:
    """The w of a mode whose singular value lies on the threshold."""
    root_kappa = (bond.shape[1] / bond.shape[0]) ** 0.5
    return float(strengths(np.array(bond.threshold), bond.sigma, root_kappa))


def correlation(below: Spectrum, above: Spectrum) -> Array:
    """ρ between the modes of two adjacent bonds, corrected for the noise, (below, above)."""
    measured = below.upper.vectors.T @ above.lower.vectors
    return np.clip(measured / np.outer(below.upper.cosines, above.lower.cosines), -1, 1)


def _live(squared_norms: Array) -> Mask:
    """The units whose weights exceed a thousandth of the root mean square."""
    return squared_norms > 1e-6 * squared_norms.mean()


def _singular_pairs(tall: Array) -> tuple[Array, Array]:
    """Singular values, largest first, and right vectors: by the Gram matrix, faster than an SVD."""
    units = tall.shape[1]
    if units > MAX_UNITS:
        raise InputError(
            f"a bond joins {len(tall):,} units to {units:,}. The narrower layer may have "
            f"{MAX_UNITS:,}: give a part of the machine."
        )
    require_memory(32 * (tall.size + units**2), "the spectrum", "Give a part of the machine.")
    squares, vectors = np.linalg.eigh(tall.T @ tall)
    return np.sqrt(squares[::-1].clip(0)), vectors[:, ::-1]


def _cosines(w: Array, sigma: float, c: float) -> Array:
    return np.sqrt((w**4 - sigma**4) / (w**2 * (w**2 + sigma**2 * c)))


def _side(live: Mask, vectors: Array, cosines: Array) -> Side:
    padded = np.zeros((len(live), vectors.shape[1]))
    padded[live] = vectors
    return Side(live, padded[:, : len(cosines)], cosines, padded[:, :LEADING])
