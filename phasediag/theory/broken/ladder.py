"""From overlaps alone to the staircases of a theory, with no guess from the user.

One step is found first, by plain iteration and then Newton's method. Each staircase after that
is the guess for one of more steps.
"""

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels.equations import Model, Shape, at_eigenvalue
from phasediag.theory.broken.kernels.recursion import R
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
OPENING = 1.6
"""Past the AT line, a step opens by about this times (1 − q)/q times the eigenvalue less 1."""
SWEEPS = (3, 30)
"""The sweeps of y before Newton's method. When very cold, a guess can be far off and need more."""

ONE = np.ones(1)
NOWHERE = np.zeros(0, np.int64)


def extrapolation(counts: Counts, order: int) -> Array:
    """Richardson's weights for staircases whose errors are a series from 1/K^order on."""
    powers = np.array([0, *range(order, order + len(counts) - 1)])
    return np.linalg.solve(
        (counts[0] / np.array(counts)) ** powers[:, None], np.eye(len(counts))[0]
    )


def at_excess(model: Model, table: Array) -> float:
    """The AT eigenvalue less 1, at a table of q and overlaps that need not solve the equations."""
    if not model.chain.theta[TEMPERATURE]:
        return np.inf
    flat = Staircase.of(model, Shape(1), table, table[:, 0], np.zeros((len(table), 1)), ONE)
    return at_eigenvalue(model.chain, flat.levels[:, -1, R].copy()) - 1


def first_guess(model: Model, table: Array, excess: float) -> Staircase:
    """One step, for a symmetric solution whose AT eigenvalue is 1 + `excess`.

    Near the line it is low and lies about q, so that it leaves the overlaps where they are. A tall
    step would move them by more than the distance to the line, and could carry the state across.
    Far past the line, or for a table that solves nothing (`excess` = ∞), it is half of q.
    """
    q = np.clip(table[:, 0], 1e-6, 1)
    rise = np.fmin(OPENING * excess * (1 - q) / q, q / 2) if excess < 1 else q / 2
    q_min = q - rise * (0.5 if excess < 1 else 1)
    stairs = Staircase.of(model, Shape(1), table, q_min, rise[:, None], ONE)
    spread = np.sqrt(stairs.heights + 2 * model.chain.theta[TEMPERATURE] ** 2)
    return Staircase.of(model, Shape(1), table, q_min, rise[:, None], 0.5 / spread)


def one_step(stairs: Staircase, places: Indices, descend: bool, faint: Array) -> Settled:
    """The solution of one step that a guess leads to."""
    free = np.zeros(stairs.table.shape)
    free.put(places, descend)
    for sweeps in (12, 200):
        stairs = stairs.iterated(sweeps, free)
        if (found := settle([stairs], ONE, places, descend, faint=faint)).reason != "failed":
            break
    return found


def continuous(model: Model, table: Array, steps: int) -> Shape:
    """The shape of a staircase that stands for the full solution."""
    return Shape(steps, True, True, not (is_biased(model.chain) or table[:, 1:].any()))


def discrete(stairs: Staircase, steps: int) -> Shape:
    """The shape of k steps that rise about as far as a given staircase."""
    return Shape(steps, spaced=steps > 1 and stairs.relief < SHALLOW * steps)


def climb(first: Staircase, counts: Counts) -> list[Staircase] | None:
    """From one step to k steps, or to those of the full solution, at the same overlaps."""
    shapes = [discrete(first, k) for k in range(2, counts[0] + 1)]
    if len(counts) > 1:
        shapes[1:] = [continuous(first.model, first.table, k) for k in sorted({4, *counts})]
    found = [first]
    for shape in shapes:
        guess = found[-1].refined(shape)
        for sweeps in SWEEPS:
            if (settled := settle([guess.iterated(sweeps)], ONE, NOWHERE)).reason == "solved":
                found += settled.stairs
                break
        else:
            if shape.steps in counts:  # A rung that only serves as a guess can be left out.
                return None
    return found[-len(counts) :]
