"""Fill rows of neighbouring points with the states that are known at some of them."""

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.saddle.cooling import needs_cooling
from phasediag.saddle.kernels.layout import FREE_ENERGY, SUMMARY_SIZE
from phasediag.saddle.kernels.reference import by_address
from phasediag.saddle.kernels.sweep import BACKWARD, FORWARD, FRESH, MEMORY, Rows, Walk, sweep
from phasediag.saddle.parameters import as_chain
from phasediag.saddle.search import search
from phasediag.saddle.solver import Solution, Solver
from phasediag.saddle.symmetry import TIE


def seeded_rows(
    thetas: Array, values: Array, bounds: Indices, seeded: Indices, seeds: Array, stop: Indices
) -> Rows:
    """Rows that are empty but for `seeds`, (seeded, room, layer, 1 + 2K), padded with NaN."""
    states = np.zeros((len(thetas), *seeds.shape[1:]))
    pending = np.zeros(states.shape[:2], np.int64)
    states[seeded] = np.where(np.isnan(seeds), 0, seeds)
    pending[seeded] = np.where(np.isnan(seeds[..., 0, 0]), 0, FRESH)
    summaries = np.full((*pending.shape, SUMMARY_SIZE), np.inf)
    return Rows(thetas, values, bounds, states, summaries, pending, stop)


def fill_rows(solver: Solver, rows: Rows, fine: Mask) -> None:
    """Carry the seeds along every row. The `fine` points are searched if states compete there."""
    x, prediction = np.zeros((2, *solver.shape))
    walk = Walk(x, np.zeros(SUMMARY_SIZE), prediction, np.zeros((MEMORY, *solver.shape)))
    arguments = (solver.space, by_address(rows), by_address(walk))
    sweep(*arguments)
    if _search_again(solver, rows, fine):
        sweep(*arguments)


def _search_again(solver: Solver, rows: Rows, fine: Mask) -> bool:
    """Search where carrying states is not enough. Return whether a lower one was found.

    A third state can hide in a sliver between two rivals, or on an island among mixtures of modes.
    One in the corner needs cooling.
    """
    f, jumps = rows.summaries[..., FREE_ENERGY], _jumps(rows)
    corner = np.flatnonzero(needs_cooling(as_chain(solver.machine, rows.thetas)))
    crowded = np.flatnonzero(fine & np.isfinite(f[:, 1]))
    found = False
    for point in sorted({*jumps, *(jumps + 1), *corner, *crowded}):
        solver.chain.theta[:] = rows.thetas[point]
        lowest = [] if rows.stop[0] else search(solver)[:1]
        if not lowest:
            rows.summaries[point] = np.inf
        elif lowest[0].free_energy < f[point, 0] * (1 + TIE):
            _put_first(rows, point, lowest[0])
            found = True
    return found


def _put_first(rows: Rows, point: int, lowest: Solution) -> None:
    """Give a point a new lowest state, to be carried both ways. The others move up a room."""
    first = (*lowest, np.array(FORWARD | BACKWARD))
    for rooms, new in zip((rows.states, rows.summaries, rows.pending), first, strict=True):
        rooms[point] = np.roll(rooms[point], 1, axis=0)
        rooms[point, 0] = new


def _jumps(rows: Rows) -> Indices:
    """The points after which the equilibrium changes branch.

    There, one side's equilibrium is closer to a metastable state of the other than to its best.
    """
    f = rows.summaries[..., FREE_ENERGY]
    rivalled = np.isfinite(f[:, 1])
    contested = rivalled[1:] | rivalled[:-1]
    contested[rows.bounds[1:-1] - 1] = False
    pairs = np.flatnonzero(contested)
    if not len(pairs):
        return pairs
    changed = np.zeros(len(pairs), bool)
    for here, there in ((pairs, pairs + 1), (pairs + 1, pairs)):
        gaps = np.abs(rows.states[there] - rows.states[here, :1]).max(axis=(2, 3))
        nearest = np.where(np.isfinite(f[there]), gaps, np.inf).argmin(axis=1)
        changed |= f[there, nearest] > f[there, 0] * (1 - TIE)
    return pairs[changed]
