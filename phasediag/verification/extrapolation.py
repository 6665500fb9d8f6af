"""From finite sizes to infinite size, with an error bar and a test against the theory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from phasediag.arrays import Array

FALSE_ALARMS = 1e-3
"""The chance that a correct theory is rejected, over all comparisons together."""

GLASS_POWER = 2 / 3
"""Where replica symmetry is broken, a finite machine differs from its limit by N to minus this."""

THRESHOLD_POWER = 1 / 2
"""Likewise where a retrieved hidden unit has a bias, which shifts its activity of order √N by 1."""


@dataclass(frozen=True, eq=False)
class Observable:
    """One quantity, in theory and in simulation.

    Attributes:
        theory: The value in theory.
        extrapolated: The simulated value at infinite size.
        error: Its standard error, the doubt about the extrapolation included.
        tolerance: The largest difference between the two that counts as agreement.
        slope: Of the fitted line, against 1/N to the `power`.
        sizes: The numbers N of visible units.
        values: The mean over the drawn machines of each size, (size,).
        errors: Their standard errors, from the spread across those machines, (size,).
        power: Of 1/N in the fit: 1, 2/3 in a glass, or 1/2 if a retrieved unit has a bias.
        scale: Its natural size, to which the limits on errors are relative. For spins it is 1.
    """

    theory: float
    extrapolated: float
    error: float
    tolerance: float
    slope: float
    sizes: Sequence[int]
    values: Array
    errors: Array
    power: float = 1.0
    scale: float = 1.0

    def text(self, value: float) -> str:
        """A value to four decimals, or to more if the scale is below 0.1."""
        decimals = 3 - math.floor(math.log10(self.scale)) if self.scale < 0.1 else 4
        return f"{value:z.{decimals}f}"

    @property
    def deviation(self) -> float:
        """The simulation less the theory, in standard errors."""
        return (self.extrapolated - self.theory) / self.error

    @property
    def agrees(self) -> bool:
        """Whether the theory lies within the tolerance."""
        return abs(self.extrapolated - self.theory) <= self.tolerance


def extrapolate(
    theory: float,
    sizes: Sequence[int],
    samples: Array,
    comparisons: int,
    degenerate: bool,
    power: float = 1.0,
    scale: float = 1.0,
) -> Observable:
    """Fit a + b/N^power to `samples`, (size, sample), and test a as one of `comparisons`.

    The weights are N, as the variance across machines falls like 1/N. They are fixed in advance, so
    a is a known combination of the means, and Welch's t applies whatever the variances really are.
    Bonferroni's rule shares the false alarms among the comparisons.

    A fit in 1/√N, or in 1/N if the power is 1/2, measures how much a depends on the assumed law.
    Where a finite machine chooses among `degenerate` states, that law does hold in part, and the
    whole difference joins the error, with its own error. Elsewhere a quarter of it stands for the
    higher terms.
    """
    n, count = np.array(sizes, dtype=float), samples.shape[1]
    values = samples.mean(axis=1)
    errors = samples.std(axis=1, ddof=1) / math.sqrt(count)
    intercept, slope = _line_weights(1 / n**power, n)
    shift = intercept - _line_weights(1 / n if power == THRESHOLD_POWER else n**-0.5, n)[0]
    law = math.hypot(shift @ values, *(shift * errors)) if degenerate else shift @ values / 4
    # Where all samples are equal, the finest thing seen is one flipped spin in the largest of them.
    resolution = 4 * scale / (n[-1] * count)
    variances = (intercept * errors) ** 2 + resolution**2 / len(n)
    freedom = (count - 1) * variances.sum() ** 2 / np.sum(variances**2)
    error = math.sqrt(variances.sum() + law**2)
    return Observable(
        theory=float(theory),
        extrapolated=float(intercept @ values),
        error=error,
        tolerance=float(-stdtrit(freedom, FALSE_ALARMS / (2 * comparisons)) * error),
        slope=float(slope @ values),
        sizes=sizes,
        values=values,
        errors=errors,
        power=power,
        scale=scale,
    )


def _line_weights(x: Array, weights: Array) -> Array:
    """The two rows that turn values at x into the intercept and slope of their best line."""
    return np.asarray(np.polynomial.polynomial.polyfit(x, np.eye(len(x)), 1, w=np.sqrt(weights)))
