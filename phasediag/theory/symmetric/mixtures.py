"""Equal mixtures of any number of columns, each at the cost of one column.

n columns with the overlap m/√n act as one column with the overlap m, whose loadings are sums of n
loadings over √n. Its characteristic function is Φ(a/√n)ⁿ, and its kurtosis is 3 + (K − 3)/n. As n
grows past the law's own kurtosis K, that column turns Gaussian, and so is no longer retrieved.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from phasediag.arrays import Array
from phasediag.theory.layered.overlaps import Q
from phasediag.theory.layered.parameters import SPARSITY, Chain, with_columns
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, Solution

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
    """Solves them in the symmetric theory of the same machine with one column.

    `descend` gives the solution that a start flows to, if that column stands for so many.
    """

    def __init__(
        self, theory: LayeredTheory, descend: Callable[[Array, Array, int], Solution | None]
    ) -> None:
        self._theory, self._descend = theory, descend

    def lowest(self, chain: Chain, least: int, most: float = math.inf) -> Mixture | None:
        """That of least f in a range of sizes, or None if they all lose their columns."""
        kurtosis = self._theory.law.fourth_moment / chain.theta[SPARSITY]
        theta = with_columns(chain, 1)
        starts = [x for x in LayeredTheory.starts(self._theory, theta) if self._has_column(x)]
        if chain.shape.linear[1]:  # Such a layer has no quiet state beside its active one.
            starts = [x for x in starts if self._theory.table(x)[1, Q]]
        solved = cache(lambda size: self._solved(theta, starts, size))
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

    def _has_column(self, x: Array) -> bool:
        return bool(self._theory.table(x)[0, -2])

    def _solved(self, theta: Array, starts: list[Array], size: int) -> Solution | None:
        states = (self._descend(theta, start, size) for start in starts)
        useless = self._theory.tolerances.useless
        kept = (s for s in states if s and self._has_column(s.x) and s.readings[ERROR] <= useless)
        return min(kept, key=lambda state: state.free_energy, default=None)


def _ladder(least: int, most: float) -> Iterator[int]:
    """The first two sizes of a range, one odd and one even, and then ever fewer, up to its last."""
    size = least
    while size < most:
        yield size
        size = size + 1 if size == least else math.ceil(size * RUNG)
    if least <= most:
        yield int(most)
