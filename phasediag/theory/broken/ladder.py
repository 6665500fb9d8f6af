"""From overlaps alone to the staircases of a theory, with no guess from the user.

One step is found first, by plain iteration and then Newton's method. Each staircase after that
is the guess for one of more steps.
"""

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels.equations import Model, Shape
from phasediag.theory.broken.kernels.recursion import SMOOTHNESS
from phasediag.theory.broken.newton import Settled, settle
from phasediag.theory.broken.staircase import Staircase
from phasediag.theory.layered.parameters import TEMPERATURE, is_biased

Counts = tuple[int, ...]
"""The steps of a theory's staircases: k alone, or those from which the full one is extrapolated."""

FULL, FULL_FOR_LINES = (6, 10, 16, 24), (4, 8, 12, 16)
"""The second takes half the time. Its errors are a few times larger."""
SHALLOW = 1e-3
"""Steps lower than this, on the scale of the field, are spaced evenly. Their best heights differ
from that only in the next order, and their equations are too ill-conditioned to find them."""

ONE = np.ones(1)
NOWHERE = np.zeros(0, np.int64)


def extrapolation(counts: Counts, order: int) -> Array:
    """Richardson's weights for staircases whose errors are a series from 1/K^order on."""
    powers = np.array([0, *range(order, order + len(counts) - 1)])
    return np.linalg.solve(
        (counts[0] / np.array(counts)) ** powers[:, None], np.eye(len(counts))[0]
    )


def one_step(model: Model, table: Array, places: Indices, descend: bool, faint: Array) -> Settled:
    """The solution of one step that a table of q and overlaps leads to."""
    q, free = np.clip(table[:, :1], 1e-6, 1), np.zeros(table.shape)
    free.put(places, descend)
    stairs = Staircase.of(model, Shape(1), table, 0.5 * q[:, 0], 0.5 * q, ONE)
    spread = np.sqrt(stairs.heights + 2 * model.chain.theta[TEMPERATURE] ** 2)
    stairs = Staircase.of(model, Shape(1), table, 0.5 * q[:, 0], 0.5 * q, 0.5 / spread)
    for sweeps in (12, 200):
        stairs = stairs.iterated(sweeps, free)
        if (found := settle([stairs], ONE, places, descend, faint=faint)).reason != "failed":
            break
    if found.reason in ("closed", "failed"):
        # Near the AT line, a tall step overshoots on its way down. So try low ones, about q itself.
        for share in (1e-2, 1e-3, 1e-1):
            rise = share * q * (1 - 0.9 * q)
            low = Staircase.of(model, Shape(1), table, (q - rise)[:, 0], rise, 0.5 / spread)
            again = settle([low.iterated(12)], ONE, places, descend, faint=faint)
            if again.reason == "solved":
                return again
    return found


def continuous(model: Model, table: Array, steps: int) -> Shape:
    """The shape of a staircase that stands for the full solution."""
    return Shape(steps, True, True, not (is_biased(model.chain) or table[:, 1:].any()))


def discrete(stairs: Staircase, steps: int) -> Shape:
    """The shape of k steps that rise about as far as a given staircase."""
    scale = stairs.levels[:, -1, SMOOTHNESS].min()
    return Shape(steps, spaced=bool(steps > 1 and stairs.heights.sum() < SHALLOW * steps * scale))


def climb(first: Staircase, counts: Counts) -> list[Staircase] | None:
    """From one step to k steps, or to those of the full solution, at the same overlaps."""
    shapes = [discrete(first, k) for k in range(2, counts[0] + 1)]
    if len(counts) > 1:
        shapes[1:] = [continuous(first.model, first.table, k) for k in sorted({4, *counts})]
    found = [first]
    for shape in shapes:
        guess = found[-1].refined(shape)
        for sweeps in (3, 30, 10, 0):
            if (settled := settle([guess.iterated(sweeps)], ONE, NOWHERE)).reason == "solved":
                found += settled.stairs
                break
        else:
            if shape.steps in counts:  # A rung that only serves as a guess can be left out.
                return None
    return found[-len(counts) :]
