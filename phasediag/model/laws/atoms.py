"""Atoms: values with their probabilities. Any number of them can be compressed to a few hundred.

The values are cut into panels, and each panel is replaced by its own Gauss rule. A rule of n nodes
keeps the panel's first 2n moments, so the law keeps them too.
"""

import math
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError

NODES = 10
"""In the Gauss rule of one panel."""

MOST_ATOMS = 320
"""A law with more values than this is compressed."""

SHARPEST = 0.1
"""The panels are laid out for a step like tanh(u/SHARPEST), which widens in proportion far out."""

NEGLIGIBLE = 1e-16
"""A tail with a smaller share of the variance is lumped."""

FARTHEST = 1e4
"""So is a tail beyond this many standard deviations, where every unit's φ is a polynomial."""

SAME = 1e-9
"""Values, or averages over a law, that differ by less are taken to differ by round-off."""


class Atoms(NamedTuple):
    """Values in rising order, and their probabilities, each (atom,)."""

    values: Array
    chances: Array

    def pairs(self) -> tuple[tuple[float, float], ...]:
        """Each (value, probability)."""
        return tuple(zip(self.values.tolist(), self.chances.tolist(), strict=True))


def merged(values: Array, weights: Array) -> Atoms:
    """The distinct values that occur, in rising order, and the total weight of each."""
    distinct, places = np.unique(values[weights > 0] + 0.0, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(
            f"the law has {len(distinct)} distinct value(s), so no variance to scale to 1. "
            "Give at least two different values."
        )
    return Atoms(distinct, np.bincount(places, weights[weights > 0]).astype(float))


def mean_and_deviation(atoms: Atoms) -> tuple[float, float]:
    """The mean and the standard deviation, even of values whose squares would overflow."""
    mean = float(atoms.chances @ atoms.values)
    spread = (atoms.values - mean) * np.sqrt(atoms.chances)
    largest = np.abs(spread).max()
    return mean, float(largest * np.linalg.norm(spread / largest))


def standardised(atoms: Atoms) -> Atoms:
    """Shifted and scaled to mean 0 and variance 1. A second pass mends the round-off of a shift."""
    for _ in range(2):
        mean, deviation = mean_and_deviation(atoms)
        atoms = Atoms((atoms.values - mean) / deviation, atoms.chances / atoms.chances.sum())
    return atoms


def is_skewed(atoms: Atoms) -> bool:
    """Whether an odd function has a mean. E u³ alone can vanish by chance, or not exist."""
    slopes = np.geomspace(0.02, 10, 12)
    return any(abs(atoms.chances @ np.tanh(slope * atoms.values)) > SAME for slope in slopes)


def folded(atoms: Atoms) -> Atoms:
    """The atoms of |u|, where u is symmetric up to round-off."""
    order = np.argsort(np.abs(atoms.values), kind="stable")
    sizes, chances = np.abs(atoms.values)[order], atoms.chances[order]
    firsts = np.flatnonzero(np.diff(sizes, prepend=-1) > SAME)
    totals = np.add.reduceat(chances, firsts)
    sizes = np.add.reduceat(chances * sizes, firsts) / totals
    return Atoms(np.where(sizes > SAME, sizes, 0), totals)


def unfolded(sizes: Atoms) -> Atoms:
    """The atoms of a symmetric u, from those of |u|."""
    zero = sizes.values == 0
    values, halves = sizes.values[~zero], sizes.chances[~zero] / 2
    return Atoms(
        np.r_[-values[::-1], sizes.values[zero], values],
        np.r_[halves[::-1], sizes.chances[zero], halves],
    )


def compressed(atoms: Atoms, most: int) -> Atoms:
    """A rule of at most `most` atoms for a law of variance 1."""
    for _ in range(2):
        values, chances = _lumped_tail(atoms)
        atoms = Atoms(-values[::-1], chances[::-1])
    if len(atoms.values) <= most:
        return atoms
    rules = [
        _gauss_rule(atoms.values[start:end], atoms.chances[start:end])
        for start, end in pairwise(_panels(atoms, most // NODES))
    ]
    return Atoms(*map(np.concatenate, zip(*rules, strict=True)))


def _lumped_tail(atoms: Atoms) -> Atoms:
    """Replace the far upper tail by its first value and one more, keeping three moments.

    A Gauss rule would follow the higher moments, which a heavy tail does not have.
    """
    values, chances = atoms
    beyond = np.cumsum((chances * (1 + values**2))[::-1])[::-1]
    first = np.count_nonzero((beyond > NEGLIGIBLE) & (values < FARTHEST))
    if first >= len(values) - 2:
        return atoms
    excess, tail = values[first:] - values[first], chances[first:]
    reach = (tail * excess) @ excess / (tail @ excess)
    far = tail @ excess / reach
    return Atoms(
        np.r_[values[: first + 1], values[first] + reach],
        np.r_[chances[:first], max(tail.sum() - far, tail[0]), far],
    )


def _panels(atoms: Atoms, count: int) -> list[int]:
    """The edges of at most `count` panels, as places among the atoms, with equal errors.

    A Gauss rule's error falls as r^(−2n), where r belongs to the largest ellipse around the panel
    that avoids the poles of tanh. It is weighted by the panel's share of E[1 + |u|].
    """
    place, size = np.arcsinh(atoms.values), len(atoms.values)
    totals = np.r_[0, np.cumsum(atoms.chances * (1 + np.abs(atoms.values)))]

    def log_error(start: int, last: int) -> float:
        width = max(place[last] - place[start], 1e-300)
        share = max(totals[last + 1] - totals[start], NEGLIGIBLE)
        return math.log(share) - 2 * NODES * math.asinh(math.pi * SHARPEST / width)

    def edges(allowed: float) -> list[int]:
        found = [0]
        while found[-1] < size and len(found) <= count:
            least = min(found[-1] + NODES, size)
            found.append(
                bisect_left(range(size), allowed, least, key=lambda i: log_error(found[-1], i))
            )
        return found

    low, high = -100.0, 1.0
    while high - low > 0.01:
        middle = (low + high) / 2
        low, high = (low, middle) if edges(middle)[-1] == size else (middle, high)
    return edges(high)


def _gauss_rule(values: Array, chances: Array) -> Atoms:
    """The Gauss rule of some atoms, by Lanczos's iteration and the method of Golub and Welsch."""
    if len(values) <= NODES or values[0] == values[-1]:
        return Atoms(values, chances)
    centre, radius = (values[-1] + values[0]) / 2, (values[-1] - values[0]) / 2
    x, basis = (values - centre) / radius, np.sqrt(chances / chances.sum())[None]
    while len(basis) < NODES:
        following = x * basis[-1]
        for _ in range(2):
            following -= (basis @ following) @ basis
        if (norm := np.linalg.norm(following)) < SAME:  # The values lie in fewer clusters.
            break
        basis = np.vstack([basis, following / norm])
    nodes, vectors = np.linalg.eigh((basis * x) @ basis.T)
    return Atoms(centre + radius * nodes, chances.sum() * vectors[0] ** 2)
