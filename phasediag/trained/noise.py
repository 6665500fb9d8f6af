"""The singular values of pure noise: the Marchenko–Pastur bulk, and the fit of σ to it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phasediag.arrays import Array

QUARTILES = np.array([0.25, 0.5, 0.75])

FEWEST = 8
"""With fewer singular values than this, the shape of a bulk cannot be judged."""

RESOLUTION = 1e-6
"""Singular values below this fraction of the largest are round-off."""

_TRACY_WIDOM = 3.27  # The 99.9% point of the largest eigenvalue's law, for real matrices.


@dataclass(frozen=True)
class Bulk:
    """The spectrum of a `short` × `long` matrix of independent entries of variance 1."""

    short: int
    long: int

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Singular values, and the fraction of the bulk below each.

        With s² = long + short − 2√(long·short) cos φ, the density in φ is ∝ sin²φ / s².
        """
        angle = np.linspace(0, np.pi, 1025)
        squares = self.long + self.short - 2 * math.sqrt(self.long * self.short) * np.cos(angle)
        weights = np.sin(angle[1::2]) ** 2 / squares[1::2]
        return np.sqrt(squares[::2]), np.append(0, weights.cumsum()) / weights.sum()

    def quantile(self, fraction: Array | float) -> Array:
        """The singular value below which this fraction of the bulk lies."""
        values, fractions = self._table
        return np.asarray(np.interp(fraction, fractions, values))

    def scales(self, values: Array) -> Array:
        """The entries' standard deviation, fitted at each quartile of the singular `values`."""
        return np.quantile(values, QUARTILES, method="hazen") / self.quantile(QUARTILES)

    @cached_property
    def errors(self) -> Array:
        """The relative standard error of each of `scales`.

        The spectrum is rigid: a singular value strays by about √(ln n)/π of the spacing there.
        """
        spacing = (self.quantile(QUARTILES + 0.01) - self.quantile(QUARTILES - 0.01)) / 0.02
        stray = math.sqrt(math.log(self.short) + 2) / math.pi
        return stray * spacing / self.short / self.quantile(QUARTILES)

    @property
    def ceiling(self) -> float:
        """The singular value, in units of the fitted scale, that noise very rarely passes.

        It adds to the edge √long + √short the Tracy–Widom fluctuation of the largest value
        (Johnstone, Ann. Statist. 29 (2001) 295) and the error of the fit at the median.
        """
        roots = np.sqrt([self.short, self.long])
        fluctuation = (1 / roots).sum() ** (1 / 3) / (2 * roots.sum())
        return float(roots.sum() * (1 + math.hypot(_TRACY_WIDOM * fluctuation, 3 * self.errors[1])))

    def fits(self, values: Array) -> bool:
        """Whether the fits at the three quartiles agree: within 3%, plus their own errors."""
        scales = self.scales(values)
        allowed = 0.03 + 3 * np.hypot(self.errors, self.errors[1])
        return self.short >= FEWEST and bool((abs(scales - scales[1]) <= allowed * scales[1]).all())


@dataclass(frozen=True)
class Noise:
    """σ fitted at each quartile, the singular value above which lie the modes, and if it fits."""

    sigmas: Array
    threshold: float
    clean: bool


def fit_noise(values: Array, shape: tuple[int, int]) -> Noise:
    """Fit the bulk to all the singular values of a matrix, largest first.

    K modes push the median up, and leave the bulk of a matrix with K fewer rows and columns. So
    the fit is repeated on that until K settles. If no clean bulk is left, or the modes are a third
    of the spectrum, there is no telling where to stop, and the first fit stands.
    """
    if not values.size:
        return Noise(np.zeros(3), 0.0, True)
    floor = RESOLUTION * values[0]
    values = np.where(values > floor, values, 0.0)
    ceiling = Bulk(min(shape), max(shape)).ceiling

    def without(modes: int) -> Noise:
        bulk = Bulk(min(shape) - modes, max(shape) - modes)
        scales = bulk.scales(values[modes:])
        sigmas = scales * math.prod(shape) ** 0.25
        return Noise(sigmas, max(scales[1] * ceiling, floor), bulk.fits(values[modes:]))

    first = noise = without(0)
    modes = 0
    while modes < (outside := int((values > noise.threshold).sum())) < len(values) / 3:
        modes, noise = outside, without(outside)
    return noise if noise.clean and outside <= modes else replace(first, clean=False)
