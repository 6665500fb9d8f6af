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
from phasediag.theory.layered.parameters import BIAS, BIAS_STD, TEMPERATURE

FULL = (8, 16)
"""The steps of the two staircases from which the full solution is extrapolated."""
SHALLOW = 2e-3
"""Steps lower than this, on the scale of the field, are spaced evenly. Their best heights differ
from that only in the next order, and their equations are too ill-conditioned to find them."""

ONE = np.ones(1)
NOWHERE = np.zeros(0, np.int64)


def one_step(model: Model, table: Array, places: Indices, descend: bool, faint: Array | None) -> Settled:
    """The solution of one step that a table of q and overlaps leads to."""
    q, free = np.clip(table[:, 0], 1e-6, 1), np.zeros(table.size)
    free[places] = descend
    stairs = Staircase.of(model, Shape(1), table, 0.5 * q, 0.5 * q[:, None], ONE)
    spread = np.sqrt(stairs.heights + 2 * model.chain.theta[TEMPERATURE] ** 2)
    stairs = Staircase.of(model, Shape(1), table, 0.5 * q, 0.5 * q[:, None], 0.5 / spread)
    for sweeps in (12, 150):
        stairs = stairs.iterated(sweeps, free.reshape(table.shape))
        if (found := settle([stairs], ONE, places, descend, faint=faint)).reason != "failed":
            break
    return found


def shapes(model: Model, table: Array, steps: int | None) -> list[Shape]:
    """The staircases of k steps, or of the full solution if `steps` is None."""
    if steps is not None:
        return [Shape(steps)]
    theta = model.chain.theta
    grounded = not (theta[BIAS] or theta[BIAS_STD] or table[:, 1:].any())
    return [Shape(count, True, True, grounded) for count in FULL]


def climb(stairs: Staircase, steps: int | None) -> list[Staircase] | None:
    """From one step to the staircases of `shapes`, at the same overlaps. The last is a guess."""
    wanted = shapes(stairs.model, stairs.table, steps)
    counts = range(2, steps + 1) if steps else (2, 4, *FULL)
    found = [stairs]
    for count in counts:
        shape = wanted[0]._replace(steps=count)
        guess = found[-1].refined(shape._replace(spaced=shape.spaced or is_shallow(stairs, count)))
        settled = settle([guess.iterated(3)], ONE, NOWHERE)
        if settled.reason != "solved":
            return None
        found += settled.stairs
    return found[-len(wanted) :]


def is_shallow(stairs: Staircase, steps: int) -> bool:
    """Whether the rise of a staircase, cut into some steps, makes them shallow."""
    return steps > 1 and stairs.heights.sum() < SHALLOW * steps * stairs.levels[:, -1, SMOOTHNESS].min()
