"""Locating a continuous line by finite-size scaling: the curves of all sizes cross there."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.simulation.observables import binder_cumulant

RESAMPLES = 400

CLEAR = 0.9
"""The fraction of the resampled curves that must cross, for a crossing to be reported."""


class Curves(NamedTuple):
    """A quantity that falls with N on the disordered side of a line, and rises on the other.

    Attributes:
        quantity: Its name.
        resampled: (resample, point, size). Number 0 is of the samples as they are.
        reach: How much it changes in all, from far on one side to far on the other.
    """

    quantity: str
    resampled: Array
    reach: float


def binder_curves(quantity: str, moments: Array, seed: int) -> Curves:
    """Binder cumulants, from second and fourth moments of shape (point, size, sample, 2)."""
    means = _resampled_means(moments, seed)
    return Curves(quantity, binder_cumulant(means[..., 0], means[..., 1]), 2 / 3)


def susceptibility_curves(susceptibility: Array, sizes: Sequence[int], seed: int) -> Curves:
    """ln(χ_SG / N^⅓), from χ_SG of shape (point, size, sample): on the line it grows as N^⅓."""
    scaled = np.log(_resampled_means(susceptibility, seed) / np.cbrt(sizes))
    return Curves("susceptibility", scaled, math.log(sizes[-1]))


def _resampled_means(values: Array, seed: int) -> Array:
    """Bootstrap means. A sample has one seed at all points, so it is taken or left at all."""
    _, sizes, count = values.shape[:3]
    rng = np.random.default_rng(seed)
    weights = rng.multinomial(count, np.full(count, 1 / count), (RESAMPLES + 1, sizes)) / count
    weights[0] = 1 / count
    return np.einsum("rns,pns...->rpn...", weights, values)


def find_crossing(
    values: Array, sizes: Sequence[int], curves: Curves, span: Indices
) -> tuple[float, float] | tuple[None, None]:
    """The crossing and its error, among the points `span`, which run from disorder to order.

    The error is the spread of the resampled crossings, with that of interpolating between two
    points: a uniform doubt over their distance, scaled by the part of its reach that the largest
    size's curve covers there.
    """
    if len(span) < 2:
        return None, None
    values, resampled = values[span], curves.resampled[:, span]
    places = np.array([_place(sizes, copy) for copy in resampled])
    if np.isnan(places[0]) or np.mean(np.isfinite(places)) < CLEAR:
        return None, None
    crossings = np.interp(places[np.isfinite(places)], np.arange(len(values)), values)
    before = min(int(places[0]), len(values) - 2)
    covered = np.diff(resampled[0, :, -1])[before] / curves.reach
    interpolation = np.diff(values)[before] * covered / math.sqrt(12)
    return float(crossings[0]), math.hypot(crossings.std(), interpolation)


def _place(sizes: Sequence[int], curves: Array) -> float:
    """The fractional index at which the curves turn from falling with N to rising.

    Far from the line a cumulant does not depend on N, and its trend changes sign by noise. The
    turn that counts is where the running sum of the trend is least. With none, the index is NaN.
    """
    logs = np.log(sizes)
    trend = curves @ (logs - logs.mean())
    last = int(np.cumsum(trend).argmin())
    if last == len(trend) - 1 or not trend[last] < 0:
        return math.nan
    return float(last + trend[last] / (trend[last] - trend[last + 1]))
