"""The second jump that a state with one step may hide, in a machine of three layers or more.

Two runs of bonds can be two glasses, which each have their own x. Both replicons of the one step
can then be stable, although a glass is missing from it, or shares it with the other. Either shows
as a fixed point of `plateau` with a negative complexity: above the step at x = 1, or within it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.theory.parisi.plateau import DISTANT, Plateaus, Sweep
from phasediag.theory.parisi.solver import LevelSolver


class Jumps(NamedTuple):
    """A guess of two steps."""

    margin: float  # It is positive if they are better than one.
    rises: Array  # (layer, step)
    tilts: Array  # Their y, (step,)
    added: Array  # What they add to the largest q, (layer,)


def second_jump(tester: LevelSolver, solver: LevelSolver, couplings: Array) -> Jumps | None:
    """The likeliest that the solver's last state hides. The tester has evaluated its table."""
    guesses = [*_above(tester, solver, couplings), *_within(tester, solver, couplings)]
    return max(guesses, key=lambda guess: guess.margin, default=None)


def _take_step(tester: LevelSolver, solver: LevelSolver, second_y: float) -> Array:
    """Give the tester the solver's step, and an empty one above it. Returns the first's rises."""
    levels, rises = tester.levels, solver.levels.rises["e"][:, 0].copy()
    levels.feet[:], levels.rises["e"] = solver.levels.feet, np.outer(rises, [1, 0])
    levels.staircase["n_steps"], levels.tilts["y"] = 2, (solver.levels.tilts["y"][0], second_y)
    tester.room.layers["temperature"] = solver.room.layers["temperature"]
    return rises


def _above(tester: LevelSolver, solver: LevelSolver, couplings: Array) -> Iterator[Jumps]:
    """A plateau at x = 1. An unstable top always has one, so only new layers count there."""
    T, top = solver.room.point["temperature"][0], solver.room.averages[:-1]
    if not T:
        return
    rises = _take_step(tester, solver, 1 / T)
    plateaus = Plateaus(tester, couplings, 1, T * top["chi"], top["replicon"])
    if found := plateaus.largest():
        stable = solver.room.point["at_eigenvalue"][0] < 1
        found = plateaus.simplest(found) if stable else found
        counted = stable | (found.rise > 2 * rises)
        if (counted[::2] & (found.given > DISTANT * plateaus.most)).any():
            both, tilts = np.column_stack([rises, found.rise]), tester.levels.tilts["y"].copy()
            yield Jumps(_margin(plateaus, found, counted), both, tilts, found.rise)


def _within(tester: LevelSolver, solver: LevelSolver, couplings: Array) -> Iterator[Jumps]:
    """A run of bonds that takes the step alone, while the others take it just after."""
    y, lower = solver.levels.tilts["y"][0], solver.levels.rises["replicon"][:, 0]
    if solver.levels.staircase["at_eigenvalue"][0] > 1:  # It is a rise, and no jump.
        return
    rises = _take_step(tester, solver, y)
    plateaus = Plateaus(tester, couplings, 0, (1 + DISTANT) * rises, lower)
    for found in plateaus.parts(plateaus.swept(rises[::2])):
        first, margin = np.minimum(found.rise, rises), _margin(plateaus, found, rises > 0)
        tilts = y * np.array([1 - DISTANT, 1 + DISTANT])
        yield Jumps(margin, np.column_stack([first, rises - first]), tilts, 0 * rises)


def _margin(plateaus: Plateaus, sweep: Sweep, counted: Mask) -> float:
    """−Σ over the size of the step, in some layers."""
    weights = plateaus.shares * sweep.d * counted
    return -float(weights @ sweep.sag / (weights @ sweep.rise))
