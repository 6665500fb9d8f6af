"""Find the locally stable states of one machine, with no starting point from the user.

Descents begin from the patterns that stable states are known to take. Where a deep machine has
several states, its bonds choose among them nearly independently, so the best is then improved
by changing one bond at a time and by splicing it with the others. A mixture of discrete modes is
improved by changing one mode's share.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import TypeVar

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.saddle.cooling import cooled, needs_cooling
from phasediag.saddle.kernels.layout import BIAS, SPARSE
from phasediag.saddle.solver import Solution, Solver, overlaps

Item = TypeVar("Item")

EFFORT = 6000
"""A round of local moves tries about this many, divided by the number of bonds times modes."""


def search(solver: Solver) -> list[Solution]:
    """Stable states, least f first, among which is the equilibrium."""
    return cooled(solver, _descend) if needs_cooling(solver.chain) else _descend(solver)


def search_widely(solver: Solver) -> list[Solution]:
    """`search`, and then the metastable states that a far larger set of starts leads to."""
    found = search(solver)
    return found and _improve(solver, solver.relax_all(_unlikely_starts(solver), found))


def _descend(solver: Solver) -> list[Solution]:
    return _improve(solver, solver.relax_all(_likely_starts(solver)))


def _likely_starts(solver: Solver) -> Iterator[Array]:
    """No mode; each mode that could lead, in each pattern of bonds; mixtures of the strongest."""
    bonds, modes = solver.chain.w.shape
    yield solver.start(0.0)
    for mode in _leaders(solver):
        alone = np.arange(modes) == mode
        for pattern in _patterns(bonds):
            yield solver.start(pattern * alone)
        if solver.chain.theta[BIAS]:  # The bias and the mode can each hold one layer of a bond.
            for m, m_bar in ((0.3, 0.3), (1.0, 0.1), (0.1, 1.0)):
                yield solver.start(m * alone, m_bar * alone)
    if modes > 1:
        rank = np.argsort(np.argsort(-solver.chain.w, axis=1, kind="stable"), axis=1)
        for count in sorted({1, 2, min(3, modes), modes} - ({1} if bonds == 1 else set())):
            for pattern in _patterns(bonds)[:3]:
                yield solver.start(pattern * (rank < count) / np.sqrt(count))
        if _is_rugged(solver):
            for count, ratio in product(
                sorted({2, min(3, modes), min(4, modes), modes}), (0.35, 0.6)
            ):
                yield solver.start(0.7 * (rank < count) * ratio**rank)


def _is_rugged(solver: Solver) -> bool:
    """Discrete modes mix in many proportions: one for each way to order the values of the field."""
    return solver.chain.family == SPARSE and solver.chain.w.shape[1] > 1


def _leaders(solver: Solver) -> list[int]:
    """The modes that no other one matches or beats in every w and in |ρ|."""
    chain = solver.chain
    if chain.w.shape[1] == 1 or len(chain.w) == 1:
        return [int(chain.w[0].argmax())]
    merits = np.vstack([chain.w, np.abs(chain.rho)]).T
    leaders: list[int] = []
    for mode in np.argsort(-merits.sum(axis=1), kind="stable"):
        if not (merits[leaders] >= merits[mode]).all(axis=1).any():
            leaders.append(int(mode))
    return leaders[: _budget(solver)]


@lru_cache(maxsize=4)
def _patterns(bonds: int) -> list[Array]:
    """Which bonds are strong, (bond, 1): all, every other one, or the two with a wall between."""
    if bonds == 1:
        return [np.ones((1, 1))]
    even = 1.0 - np.arange(bonds)[:, None] % 2
    return [np.ones((bonds, 1)), even, 1 - even, *_walls(bonds)]


def _walls(bonds: int) -> list[Array]:
    """Dimerised patterns with a wall near an end or the middle."""
    index, middle = np.arange(bonds)[:, None], bonds // 2
    places = {1, 2, 3, middle - 1, middle, middle + 1, bonds - 3, bonds - 2, bonds - 1}
    sides = [index < place for place in sorted(places) if 0 < place < bonds]
    return [np.where(below, 1.0 - index % 2, index % 2) for below in sides]


def _unlikely_starts(solver: Solver) -> Iterator[Array]:
    """Every mode alone, mixtures, every pattern of bonds, flips of sign, and random starts."""
    bonds, modes = solver.chain.w.shape
    alone, budget = np.eye(modes), _budget(solver)
    strongest = _strongest(solver, 7)
    mixtures = [
        alone[list(chosen)].sum(axis=0) / np.sqrt(count)
        for count in range(2, len(strongest) + 1)
        for chosen in combinations(strongest, count)
    ]
    for row, pattern in _spread(
        list(product([*alone, *mixtures], _patterns(bonds))), budget + modes
    ):
        yield solver.start(pattern * row)
    if 1 < bonds <= 8:
        for choice in _spread(list(product((0.0, 1.0, -1.0), repeat=bonds)), budget):
            yield solver.start(np.outer(choice, alone[strongest[0]]))
    rng = np.random.default_rng(0)
    for _ in range(min(budget, 200)):
        chosen = rng.random((bonds, modes)) < rng.uniform(0.2, 1)
        yield solver.start(*(chosen * rng.random((2, bonds, modes))))


def _improve(solver: Solver, found: list[Solution]) -> list[Solution]:
    """Apply local moves to the best state, until none lowers its free energy."""
    best = None
    while found and (len(solver.chain.w) > 1 or _is_rugged(solver)):
        if best is not None and found[0].free_energy >= best.free_energy * (1 + 1e-11):
            break
        best = found[0]
        found = solver.relax_all(_exchanges(solver, best), found)
        if _is_rugged(solver) and len(found) > 1:
            found = solver.relax_all(_reweightings(solver, found[:2]), found)
        if len(solver.chain.w) > 1 and len(found) > 1:
            found = solver.relax_all(_moves(solver, found), found)
    return found


def _exchanges(solver: Solver, best: Solution) -> Iterator[Array]:
    """A mixture with two of its modes exchanged: w and ρ need not rank them alike."""
    both = np.array(overlaps(best.x, len(solver.chain.w)))
    mixed = np.flatnonzero(both.any(axis=(0, 1)))
    if len(_leaders(solver)) > 1 or np.ptp(np.abs(solver.chain.rho)) > 0:
        for pair in _spread(list(combinations(mixed, 2)), _budget(solver) // 2):
            moved = both.copy()
            moved[..., pair] = both[..., pair[::-1]]
            yield solver.start(*moved)


def _reweightings(solver: Solver, found: list[Solution]) -> Iterator[Array]:
    """Each state with one mode dropped, weakened, strengthened or added: on all bonds, or one."""
    bonds, budget = len(solver.chain.w), _budget(solver)
    parts = [slice(None), *_spread([slice(b, b + 1) for b in range(bonds) if bonds > 1], 4)]
    for part, solution, mode, i in _spread(
        list(product(parts, found, _strongest(solver, 8), range(3))), budget
    ):
        moved = np.array(overlaps(solution.x, bonds))
        own, leading = moved[:, part, mode], np.abs(moved[:, part]).max(axis=-1)
        present = np.abs(own).max() > 0.05 * leading.max()
        own[...] = (0, 0.6, 1.4)[i] * own if present else (0.3, 0.5, 0.9)[i] * leading
        yield solver.start(*moved)


def _moves(solver: Solver, found: list[Solution]) -> Iterator[Array]:
    """The best state with a bond, or one end, handed to another mode; or spliced with a rival."""
    bonds, modes = solver.chain.w.shape
    best, budget = np.array(overlaps(found[0].x, bonds)), _budget(solver)
    for bond, mode in _spread(list(product(range(bonds), range(modes))), budget):
        moved = best.copy()
        moved[:, max(bond - 1, 0) : bond + 2] *= 0.1
        moved[:, bond] = np.arange(modes) == mode
        yield solver.start(*moved)
    leading = np.abs(best).sum(axis=(0, 1)).argmax()
    others = [mode for mode in _strongest(solver, 3) if mode != leading]
    for mode, cut, side in _spread(list(product(others, range(1, bonds), (0, 1))), budget // 2):
        moved, part = best.copy(), slice(cut) if side else slice(cut, None)
        moved[:, part, [leading, mode]] = best[:, part, [mode, leading]]
        yield solver.start(*moved)
    for other, cut in _spread(list(product(found[1:4], range(1, bonds))), budget // 2):
        theirs, below = np.array(overlaps(other.x, bonds)), (np.arange(bonds) < cut)[:, None]
        yield solver.start(*np.where(below, best, theirs))
        yield solver.start(*np.where(below, theirs, best))


def _strongest(solver: Solver, count: int) -> Indices:
    """The modes with the largest w on any bond, the strongest first."""
    return np.argsort(-solver.chain.w.max(axis=0), kind="stable")[:count]


def _budget(solver: Solver) -> int:
    return max(EFFORT // solver.chain.w.size, 8)


def _spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most `most` of the items, evenly spaced."""
    if len(items) <= most:
        return items
    return [items[i] for i in np.linspace(0, len(items) - 1, most).round().astype(int)]
