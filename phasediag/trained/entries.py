"""The entries of a bond's noise: what is left of its couplings once the modes are taken out.

The spectrum of a matrix hardly depends on the law of its entries, or on where the large ones lie.
These statistics do, and none depends on the order of the units.
"""

from dataclasses import dataclass

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.trained.noise import FEWEST

MOST_LEVERAGE = 0.25
"""A unit with a larger share in the modes is left out, since they took much of its noise along."""

ZERO = 1e-4
"""A coupling below this fraction of the noise's root mean square counts as 0."""

CLIPPED = 4.5
"""Normal noise hardly passes this size. A very sparse mode may, and yet hide in the bulk."""

_PROBED = 128  # About this many units of a layer are compared with all the others.
_LARGE = 4.0  # The squares are cut off here, in mean squares, so that no few entries decide.
_LEAST_SPREAD = 0.8  # Of the squares. Binary noise has none, and only the residue would show.


@dataclass(frozen=True)
class Entries:
    """Statistics of the noise's entries, in units of their root mean square.

    Attributes:
        count: How many entries they are taken from.
        kurtosis: The mean fourth power, which is 3 for normal noise.
        clipped_kurtosis: That of the entries cut off at `CLIPPED`.
        sixth_moment: The mean sixth power.
        mean_size: The mean absolute value, which is √(2/π) for normal noise.
        cosine: The expected cosine of the entries with the true noise. The rest is a residue.
        zeros: The share of the couplings themselves, modes included, that are 0.
        unevenness: By what fraction the units of a layer differ in the size of their entries,
            beyond chance. It is that of the more uneven layer.
        locality: How far groups of units have their large entries in the same places, in standard
            errors of independent entries.
        likeness: Per layer, the kurtosis of the cosines between its units' entries. It is 3 for
            normal noise, and large where each unit resembles a few others, as on a lattice.
        pairs: Per layer, how many pairs of units that is taken from, at least.
    """

    count: int
    kurtosis: float
    clipped_kurtosis: float
    sixth_moment: float
    mean_size: float
    cosine: float
    zeros: float
    unevenness: float
    locality: float
    likeness: Array
    pairs: Array


def noise_entries(couplings: Array, u: Array, values: Array, v: Array) -> Entries | None:
    """From the couplings and their modes, u (row, mode) and v (column, mode). None if too few.

    Taking the modes out projects the noise too. Entry (i, j) keeps the share (1 − l_i)(1 − l_j) of
    its variance, where the leverage l is a unit's sum of squares over the singular vectors.
    """
    (rows, row_shares), (columns, column_shares) = _kept(u), _kept(v)
    if min(len(row_shares), len(column_shares)) < FEWEST + len(values):
        return None
    noise = (couplings - (u * values) @ v.T)[rows].compress(columns, axis=1)
    if not (scale := np.linalg.norm(noise) / noise.size**0.5):
        return None
    noise = (noise / scale).astype(np.float32)
    noise /= np.sqrt(row_shares[:, None], dtype=np.float32)
    noise /= np.sqrt(column_shares, dtype=np.float32)
    squares = np.square(noise)
    squares /= squares.mean()
    fourths, clipped = np.square(squares), np.minimum(squares, CLIPPED**2)
    cut = np.minimum(squares, _LARGE)
    of_rows = _likeness(noise, u[rows] / np.sqrt(row_shares[:, None]))
    of_columns = _likeness(noise.T, v[columns] / np.sqrt(column_shares[:, None]))
    likeness, pairs = np.transpose([of_rows, of_columns])
    return Entries(
        count=squares.size,
        kurtosis=float(fourths.mean()),
        clipped_kurtosis=float(np.square(clipped).mean() / clipped.mean() ** 2),
        sixth_moment=float((fourths * squares).mean()),
        mean_size=float(np.sqrt(squares).mean()),
        cosine=float(np.sqrt(row_shares.mean() * column_shares.mean())),
        zeros=float(np.count_nonzero(abs(couplings) < ZERO * scale) / couplings.size),
        unevenness=max(_unevenness(cut), _unevenness(cut.T)),
        locality=_locality(cut if len(cut) >= cut.shape[1] else cut.T),
        likeness=likeness,
        pairs=pairs,
    )


def _kept(vectors: Array) -> tuple[Mask, Array]:
    """The units that are kept, and the share of its variance that each of those has left."""
    leverage = np.vecdot(vectors, vectors)
    kept = leverage <= max(MOST_LEVERAGE, min(2 * leverage.mean(), 0.75))
    return kept, 1 - leverage[kept]


def _unevenness(squares: Array) -> float:
    """Half the relative spread of the rows' means, less that of chance and five of its errors."""
    rows, columns = squares.shape
    means = squares.mean(axis=1)
    within = np.vecdot(squares, squares).mean() / columns - np.mean(means**2)
    chance = within / (columns - 1) * (1 + 5 * (2 / rows) ** 0.5)
    return float(np.sqrt(max(means.var() - chance, 0)) / means.mean() / 2)


def _likeness(noise: Array, loadings: Array) -> tuple[float, float]:
    """The kurtosis of the cosines between rows, and the number of pairs that it is taken from.

    It sees a lattice even where training has mixed the other layer's units, so that the entries
    look normal. Normal rows in d dimensions give 3d/(d + 2), and the result is scaled to make
    that 3.

    Taking the modes out gives two rows the cosine −a_i·a_j, where the `loadings` a, (row, mode),
    are the singular vectors over √(1 − l). That is large for a sparse mode, so it is put back.
    """
    rows, d = len(noise), noise.shape[1] - loadings.shape[1]
    lengths = np.sqrt(np.einsum("ij,ij->i", noise, noise)) + np.float32(ZERO)
    probed = np.arange(0, rows, max(1, rows // _PROBED))
    cosines = noise[probed] @ noise.T / np.outer(lengths[probed], lengths)
    cosines += loadings[probed] @ loadings.T
    squares = np.square(cosines[probed[:, None] != np.arange(rows)], dtype=float) + ZERO**2
    return float((1 + 2 / d) * np.mean(squares**2) / squares.mean() ** 2), squares.size / 2


def _locality(tall: Array) -> float:
    """The sum of B_ia B_ib B_ja B_jb over i ≠ j and a ≠ b, in its standard errors.

    B is the n × m squares, less the means of their rows and columns. Two units i and j that both
    have large weights to a and b add to the sum. For independent B of any law, with variance s²,
    its standard error is 2nm s⁴, and its mean is only what the centring brings.
    """
    n, m = tall.shape
    centred = tall - tall.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    gram, squares = (centred.T @ centred).astype(float), np.square(centred)
    variance = float(squares.mean())
    np.fill_diagonal(gram, 0)
    same_row = np.square(squares.sum(axis=1), dtype=float).sum() - np.square(squares).sum()
    centring = (n * m * variance) ** 2 * (1 / (n - 1) ** 2 + 1 / (m - 1) ** 2)
    cycles = np.vdot(gram, gram) - same_row - centring
    return float(cycles / (2 * n * m * max(variance, _LEAST_SPREAD**2) ** 2))
