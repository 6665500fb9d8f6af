"""Equal mixtures of any number of columns, each at the cost of one column.

n columns with the overlap m/√n act as one column with the overlap m, whose loadings are sums of n
loadings over √n. Its characteristic function is Φ(a/√n)ⁿ, and its kurtosis is 3 + (K − 3)/n. As n
grows past the law's own kurtosis K, that column turns Gaussian, and so is no longer retrieved.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from phasediag.arrays import Array
from phasediag.theory.layered.overlaps import Q
from phasediag.theory.layered.parameters import Chain, cued_columns, with_columns
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, Solution

Descend = Callable[[Array, Array, int], Solution | None]
"""Gives the solution at theta that a start flows to, if the last column stands for so many."""

RUNG = 1.4
"""The sizes that are tried first grow by this factor."""
LARGEST = 4
"""They end at the first past the kurtosis that is not retrieved or, past this many times the
kurtosis, at the first that is higher than a smaller one."""


class Mixture(NamedTuple):
    """A number of columns, and the state of the single column that stands for them."""

    size: int
    state: Solution


class Mixtures:
    """Solves them in the symmetric theory of the same machine with few columns.

    Those that have a field stay as they are, and one more stands for the rest. `theories` gives the
    theory with some number of columns, and its descent.
    """

    def __init__(self, theories: Callable[[int], tuple[LayeredTheory, Descend]]) -> None:
        self._theories = theories

    def lowest(self, chain: Chain, least: int, most: float = math.inf) -> Mixture | None:
        """That of least f in a range of sizes, or None if they all lose their columns."""
        cued = cued_columns(chain)
        (theory, descend), theta = self._theories(cued + 1), with_columns(chain, cued + 1)
        kurtosis, least = theory.laws[0].fourth_moment / chain.sparsity[0], max(least, cued + 1)
        starts = [x for x in LayeredTheory.starts(theory, theta) if _has_column(theory, x)]
        if chain.shape.linear[1]:  # Such a layer has no quiet state beside its active one.
            starts = [x for x in starts if theory.table(x)[1, Q]]
        solved = cache(
            lambda size: _lowest(theory, (descend(theta, x, size - cued) for x in starts))
        )
        sizes, floor = [], math.inf
        for size in _ladder(least, most):
            sizes.append(size)
            f = state.free_energy if (state := solved(size)) else math.inf
            if size > max(least, LARGEST * kurtosis if state else kurtosis) and f >= floor:
                break
            floor = min(floor, f)
        while found := [Mixture(size, state) for size in sizes if (state := solved(size))]:
            best = min(found, key=lambda mixture: mixture.state.free_energy)
            beside = sizes[max(sizes.index(best.size) - 1, 0) :][:3]
            if not (between := {(best.size + size) // 2 for size in beside} - {*sizes}):
                return best
            sizes = sorted([*sizes, *between])
        return None


def _has_column(theory: LayeredTheory, x: Array) -> bool:
    return bool(theory.table(x)[0, -2])


def _lowest(theory: LayeredTheory, states: Iterable[Solution | None]) -> Solution | None:
    useless = theory.tolerances.useless
    kept = (s for s in states if s and _has_column(theory, s.x) and s.readings[ERROR] <= useless)
    return min(kept, key=lambda state: state.free_energy, default=None)


def _ladder(least: int, most: float) -> Iterator[int]:
    """The first two sizes of a range, one odd and one even, and then ever fewer, up to its last."""
    size = least
    while size < most:
        yield size
        size = size + 1 if size == least else math.ceil(size * RUNG)
    if least <= most:
        yield int(most)
