"""Symmetric copies of a state, and the choice of the equilibrium among equals.

On a tie in f, the state with the larger overlap of the visible layer with the first mode is taken,
and after that with the later modes and bonds. These functions take a leading axis of points.
"""

from typing import Any

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.saddle.kernels.layout import FREE_ENERGY, GAUSSIAN, Chain
from phasediag.saddle.solver import Solution, overlaps

TIE = 1e-10
"""Free energies within this fraction of each other are equal."""


def mirrored(x: Array) -> Array:
    """States, (…, layer, 1 + 2K), with the chain reversed."""
    modes = x.shape[-1] // 2
    return x[..., ::-1, np.r_[0, 1 + modes : 1 + 2 * modes, 1 : 1 + modes]]


def is_mirror_symmetric(chain: Chain) -> Mask:
    """Whether each machine reads the same from both ends."""
    return (
        (chain.widths == chain.widths[..., ::-1]).all(axis=-1)
        & (chain.sigma == chain.sigma[..., ::-1]).all(axis=-1)
        & (chain.w == chain.w[..., ::-1, :]).all(axis=(-2, -1))
    )


def twins(chain: Chain, mode: int) -> Mask:
    """Which modes, (…, mode), have the same parameters as `mode`."""
    same_w = (chain.w == chain.w[..., mode, None]).all(axis=-2)
    same_rho = np.abs(chain.rho) == np.abs(chain.rho[..., mode, None])
    return same_w & (same_rho | (chain.w.shape[-2] == 1))


def preferred_copy(chain: Chain, x: Array) -> Array:
    """Of each state's mirror images and exchanges of twin modes, the one that wins the tie."""
    bonds = chain.w.shape[-2]
    best = _sorted_twins(chain, x)
    if bonds > 1 and (symmetric := is_mirror_symmetric(chain)).any():
        images = [mirrored(x)]
        if bonds == x.shape[-2]:  # A ring can also be turned by one layer.
            images += [x[..., ::-1, :], mirrored(x[..., ::-1, :])]
        for image in (_sorted_twins(chain, image) for image in images):
            best = np.where((symmetric & _wins(image, best, bonds))[:, None, None], image, best)
    return best


def equilibria(chain: Chain, states: Array, summaries: Array) -> tuple[Array, Array]:
    """Each point's equilibrium, from (point, candidate, …) states and summaries in order of f."""
    f = summaries[..., FREE_ENERGY]
    x, summary = preferred_copy(chain, states[:, 0]), summaries[:, 0]
    for candidate in range(1, f.shape[1]):
        tied = (f[:, candidate] <= f[:, 0] * (1 - TIE)) & np.isfinite(f[:, candidate])
        if tied.any():
            other = preferred_copy(chain, states[:, candidate])
            better = tied & _wins(other, x, chain.w.shape[-2])
            x = np.where(better[:, None, None], other, x)
            summary = np.where(better[:, None], summaries[:, candidate], summary)
    return x, summary


def families(solutions: list[Solution], chain: Chain) -> list[list[Solution]]:
    """Solutions in order of f, grouped with their symmetric copies."""
    groups: list[list[Solution]] = []
    for solution in solutions:
        if home := next((g for g in reversed(groups) if _same_family(g[0], solution, chain)), None):
            home.append(solution)
        else:
            groups.append([solution])
    return groups


def representatives(solutions: list[Solution], chain: Chain) -> list[Solution]:
    """Of one machine's solutions in order of f, the member of each family that wins the tie."""
    if len(solutions) < 2:
        return solutions
    chosen = []
    for best, *others in families(solutions, chain):
        for other in others:
            best = other if _wins(other.x[None], best.x[None], len(chain.w))[0] else best
        chosen.append(best)
    return chosen


def _same_family(a: Solution, b: Solution, chain: Chain) -> bool:
    """Whether two states agree in what mirrors, exchanges of modes and rings leave unchanged."""
    if abs(a.free_energy - b.free_energy) > TIE * abs(a.free_energy):
        return False
    return bool(np.abs(_invariants(a.x, chain) - _invariants(b.x, chain)).max() < 1e-5)


def _invariants(x: Array, chain: Chain) -> Array:
    """Gaussian modes can also be rotated into each other, which keeps only the sum of squares."""
    sizes = [(x**2).sum()] if chain.family == GAUSSIAN else np.sort(np.abs(x[:, 1:]), axis=None)
    return np.concatenate([np.sort(x[:, 0]), sizes])


def _wins(x: Array, other: Array, bonds: int) -> Mask:
    """Whether the first overlap in which two states differ is larger in x."""
    lead = (np.abs(overlaps(x, bonds)[0]) - np.abs(overlaps(other, bonds)[0])).reshape(len(x), -1)
    first = (np.abs(lead) > 1e-10).argmax(axis=1)
    return lead[np.arange(len(x)), first] > 1e-10


def _sorted_twins(chain: Chain, x: Array) -> Array:
    """Exchange twin modes so that the earlier has the larger overlaps."""
    bonds, modes = chain.w.shape[-2:]
    for mode in range(modes - 1):
        later = twins(chain, mode)[:, mode:]
        if later[:, 1:].any():
            m = np.abs(overlaps(x, bonds)[0][..., mode:])
            size = m[:, 0] + 1e-6 * m.sum(axis=1)
            other = mode + np.where(later, size, -1).argmax(axis=1)
            x, points = x.copy(), np.arange(len(x))
            for side in (1, 1 + modes):
                mine, theirs = x[:, :, side + mode].copy(), x[points, :, side + other]
                x[:, :, side + mode], x[points, :, side + other] = theirs, mine
    return x


class SymmetryCount:
    """Counts the symmetries of a machine that a state keeps. The count drops where one breaks."""

    def __init__(self, chain: Chain) -> None:
        bonds, modes = chain.w.shape
        self._reflects = bonds > 1 and is_mirror_symmetric(chain._replace(w=np.sort(chain.w)))
        self._ring = bonds == chain.widths.size
        classes = {tuple(np.flatnonzero(twins(chain, mode))) for mode in range(modes)}
        self._twins = [list(members) for members in classes if len(members) > 1]
        entries: Any = np.arange(chain.widths.size * (1 + 2 * modes)).reshape(chain.widths.size, -1)
        self._overlaps = np.array(overlaps(entries, bonds), np.intp)  # (m or m̄, bond, mode)

    def __call__(self, x: Array, drift: float = 0.0) -> int:
        """Overlaps that differ by less than `drift` count as equal."""
        if not self._reflects and not self._twins:
            return 0
        both = abs(x.take(self._overlaps))
        tolerance, count = max(1e-5 * both.max(), drift), 0
        if self._reflects:
            plain = np.sort(both)
            images = [plain[::-1, ::-1], *([plain[::-1], plain[:, ::-1]] if self._ring else [])]
            count += sum(abs(image - plain).max() <= tolerance for image in images)
        for members in self._twins:
            columns = both[..., members].reshape(-1, len(members))
            ordered = columns[:, columns.sum(axis=0).argsort()]
            count += (np.abs(np.diff(ordered)).max(axis=0) <= tolerance).sum()
        return int(count)
