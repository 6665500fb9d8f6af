"""Groups, and their growth.

A group is one mode on a run of bonds that ρ ties together: the whole chain, or a single bond if
ρ = 0. A bond with w = 0 ends a run. A group condenses as a whole, and its sign is free. It is
uncondensed when its overlaps are exactly 0, and the equations then keep them so.
"""

import math

from phasediag.arrays import Array
from phasediag.saddle.kernels import inlined, inner, small
from phasediag.saddle.kernels.layout import CHI, UNCORRELATED, Chain, Work


@small
def upper(bond: int, layers: int) -> int:
    """The layer above a bond."""
    return bond + 1 if bond + 1 < layers else 0


@small
def group_end(chain: Chain, first: int, mode: int) -> int:
    """One past the last bond of the group that begins at bond `first`."""
    end = first + 1
    if abs(chain.rho[mode]) > UNCORRELATED and chain.w[first, mode] > 0:
        while end < chain.w.shape[0] and chain.w[end, mode] > 0:
            end += 1
    return end


@small
def amplitude(x: Array, first: int, end: int, mode: int) -> float:
    """The group's largest overlap."""
    modes, largest = x.shape[1] // 2, 0.0
    for b in range(first, end):
        largest = max(largest, abs(x[b, 1 + modes + mode]), abs(x[upper(b, len(x)), 1 + mode]))
    return largest


@small
def reset(x: Array, first: int, end: int, mode: int, factor: float, offset: float) -> None:
    """Replace each overlap m of the group by factor·m + offset."""
    column = 1 + x.shape[1] // 2 + mode
    for b in range(first, end):
        above = upper(b, len(x))
        x[b, column] = factor * x[b, column] + offset
        x[above, 1 + mode] = factor * x[above, 1 + mode] + offset


@inlined
def make_positive(chain: Chain, x: Array) -> None:
    """Flip each group so that its first overlaps that stand above round-off are positive."""
    bonds, modes = chain.w.shape
    for mode in range(modes):
        first = 0
        while first < bonds:
            end = group_end(chain, first, mode)
            noise = 1e-6 * amplitude(x, first, end, mode)
            for b in range(first, end):
                leading = x[b, 1 + modes + mode] + x[upper(b, len(x)), 1 + mode]
                if abs(leading) > noise:
                    if leading < 0:
                        reset(x, first, end, mode, -1.0, 0.0)
                    break
            first = end


@inlined
def find_growth(chain: Chain, work: Work, x: Array) -> float:
    """Store the growth of each uncondensed group on all its bonds, and return the largest."""
    bonds, modes = chain.w.shape
    largest = 0.0
    for mode in range(modes):
        first = 0
        while first < bonds:
            end, growth = group_end(chain, first, mode), 0.0
            if amplitude(x, first, end, mode) == 0:
                for b in range(first, end):
                    chi = work.layers[b, CHI] * work.layers[upper(b, len(x)), CHI]
                    work.edges[b] = chain.w[b, mode] * math.sqrt(chi)
                growth = chain_eigenvalue(work.edges[first:end], chain.rho[mode], bonds == len(x))
            for b in range(first, end):
                work.growth[b, mode] = growth
            largest = max(largest, growth)
            first = end
    return largest


@inner
def chain_eigenvalue(edges: Array, rho: float, ring: bool) -> float:
    """The largest eigenvalue of a chain of bonds, with correlation ρ across each inner layer.

    With edges w√(χχ′) it is a mode's growth. With ρ = 1 it is that of the tridiagonal matrix with
    the edges beside a zero diagonal, which is the AT matrix. It is found by bisection on Sturm's
    sequence, between the largest edge and 1 + |ρ| times that.
    """
    low = 0.0
    for b in range(edges.size):
        low = max(low, edges[b])
    high = (1 + abs(rho)) * low
    if ring or edges.size == 1:
        return high if ring else low
    while high - low > 4e-16 * high + 1e-300:
        trial, enhancement, below = 0.5 * (low + high), 1.0, False
        for b in range(edges.size):
            loop = (edges[b] / trial) ** 2 * enhancement
            if loop >= 1:
                below = True
                break
            enhancement = 1 + rho * rho * loop / (1 - loop)
        low, high = (trial, high) if below else (low, trial)
    return high
