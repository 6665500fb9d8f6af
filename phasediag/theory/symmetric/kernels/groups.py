"""Groups, and their growth.

A group is one mode on a run of bonds that ρ ties together: the whole chain, or a single bond if
ρ = 0. A bond with w = 0 ends a run. A group condenses as a whole, and its sign is free unless the
law is skewed. It is uncondensed when its overlaps are exactly 0, and the equations keep them so.
"""

import math

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import inner, kernel, small
from phasediag.theory.layered.parameters import UNCORRELATED, Chain
from phasediag.theory.symmetric.kernels.layout import CHI, System, Work

Group = tuple[int, int, int]


@small
def upper(bond: int, layers: int) -> int:
    """The layer above a bond."""
    return bond + 1 if bond + 1 < layers else 0


@kernel
def list_groups(chain: Chain, groups: Indices) -> int:
    """Fill a row of `groups` with the `members` of each group, and return how many there are."""
    count = 0
    for mode in range(chain.w.shape[1]):
        for b in range(chain.w.shape[0]):
            tied = b > 0 and abs(chain.rho[mode]) > UNCORRELATED
            if not (tied and chain.w[b - 1, mode] > 0 and chain.w[b, mode] > 0):
                groups[count, 0], groups[count, 1] = mode, b
                count += 1
            groups[count - 1, 2] = b + 1
    return count


@small
def members(groups: Indices, g: int) -> tuple[int, int, int]:
    """The mode of group g, its first bond, and one past its last."""
    return groups[g, 0], groups[g, 1], groups[g, 2]


@small
def amplitude(x: Array, group: Group) -> float:
    """The group's largest overlap."""
    mode, first, end = group
    modes, largest = (x.shape[1] - 1) // 2, 0.0
    for b in range(first, end):
        largest = max(largest, abs(x[b, 1 + modes + mode]), abs(x[upper(b, len(x)), 1 + mode]))
    return largest


@small
def reset(x: Array, group: Group, factor: float, offset: float) -> None:
    """Replace each overlap m of the group by factor·m + offset."""
    mode, first, end = group
    column = 1 + (x.shape[1] - 1) // 2 + mode
    for b in range(first, end):
        above = upper(b, len(x))
        x[b, column] = factor * x[b, column] + offset
        x[above, 1 + mode] = factor * x[above, 1 + mode] + offset


@small
def make_positive(groups: Indices, x: Array) -> None:
    """Flip each group so that its first overlaps that stand above round-off are positive."""
    for g in range(len(groups)):
        mode, first, end = group = members(groups, g)
        noise = 1e-6 * amplitude(x, group)
        for b in range(first, end):
            leading = x[b, 1 + (x.shape[1] - 1) // 2 + mode] + x[upper(b, len(x)), 1 + mode]
            if abs(leading) > noise:
                if leading < 0:
                    reset(x, group, -1.0, 0.0)
                break


@kernel
def find_growth(chain: Chain, system: System, work: Work, groups: Indices) -> float:
    """Store the growth of each uncondensed group on all its bonds, and return the largest."""
    layers, largest = chain.widths.size, 0.0
    for g in range(len(groups)):
        mode, first, end = members(groups, g)
        growth = 0.0
        if system.slot[first, mode, 0] < 0:
            for b in range(first, end):
                bare = chain.retrieved.size and chain.retrieved[mode]  # Its one unit has χ = 1.
                chi = work.layers[b, CHI] * (1.0 if bare else work.layers[upper(b, layers), CHI])
                work.edges[b - first] = chain.w[b, mode] * math.sqrt(chi)
            ring = chain.sigma.size == layers
            growth = chain_eigenvalue(work.edges[: end - first], chain.rho[mode], ring)
        for b in range(first, end):
            work.growth[b, mode] = growth
        largest = max(largest, growth)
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
