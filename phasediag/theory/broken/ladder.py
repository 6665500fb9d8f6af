"""From overlaps alone to the staircases of a theory, with no guess from the user.

One step is found first, by the sweeps of `flow` and then Newton's method. Each staircase after that
is the guess for one of more steps.
"""

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.flow import swept, tilted
from phasediag.theory.broken.kernels.equations import Model, Shape, at_eigenvalue
from phasediag.theory.broken.kernels.results import CHI_EQUILIBRIUM, R
from phasediag.theory.broken.machine import bounded, has_field, largest_q
from phasediag.theory.broken.memory import Memory, Settled
from phasediag.theory.broken.newton import settle
from phasediag.theory.broken.staircase import Staircase
from phasediag.theory.layered.overlaps import actual
from phasediag.theory.layered.parameters import TEMPERATURE

Counts = tuple[int, ...]
"""The steps of a theory's staircases: k alone, or those from which the full one is extrapolated."""

FULL, FULL_FOR_LINES = (6, 10, 16, 24), (4, 8, 12, 16)
"""The second takes half the time. Its errors are a few times larger."""
SHALLOW = 1e-3
"""Steps lower than this, on the scale of the field, are spaced evenly. Their best heights differ
from that only in the next order, and their equations are too ill-conditioned to find them."""
OPENING = 1.6
"""Past the AT line, a step opens by about this times (Q − q)Q/q times the eigenvalue less 1."""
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
    if not model.chain.theta[TEMPERATURE] and bounded(model.chain).any():
        return np.inf
    q, chi = actual(model.chain.scaling, table)[:, [0, -1]].T
    flat = Staircase.of(model, Shape(1), table, q, np.zeros((len(table), 1)), ONE, chi)
    return at_eigenvalue(model.chain, flat.levels[:, -1, R].copy()) - 1


def first_guess(model: Model, table: Array, excess: float) -> Staircase:
    """One step, for a symmetric solution whose AT eigenvalue is 1 + `excess`.

    Near the line it is low and lies about q, so that it leaves the overlaps where they are. A tall
    step would move them by more than the distance to the line, and could carry the state across.
    Far past the line, or for a table that solves nothing (`excess` = ∞), it is half of q.
    """
    temperature, (q, chi) = (
        model.chain.theta[TEMPERATURE],
        actual(model.chain.scaling, table)[:, [0, -1]].T,
    )
    q = np.clip(q, 1e-6, largest_q(model.chain))
    thermal = temperature * chi if model.chain.scaling.any() else 1 - q
    room = thermal * (1 + thermal / q) if temperature else q
    rise = np.fmin(OPENING * excess * room, q / 2) if excess < 1 else q / 2
    q_min = q - rise * (0.5 if excess < 1 else 1)
    stairs = Staircase.of(model, Shape(1), table, q_min, rise[:, None], ONE, chi)
    y = 0.5 / np.sqrt(stairs.heights + 2 * temperature**2)
    stairs = Staircase.of(model, Shape(1), table, q_min, rise[:, None], y, chi)
    if model.general and not chi.any():  # A search's start has no χ, so it takes a cautious one.
        chi = stairs.results[:, CHI_EQUILIBRIUM]
        for share in 0.5 ** np.arange(1, 12):
            stairs = Staircase.of(model, Shape(1), table, q_min, rise[:, None], y, share * chi)
            if np.isfinite(stairs.residuals).all():
                break
    return stairs


def one_step(
    stairs: Staircase, places: Indices, descend: bool, faint: Array | None, memory: Memory
) -> Settled:
    """The solution of one step that a guess leads to."""
    if known := memory.recall([stairs], places):
        return known
    for sweeps in (12, 60 if stairs.model.general else 200):
        stairs = swept(stairs, sweeps, places if descend else NOWHERE)
        found = settle([stairs], ONE, places, memory, descend, faint=faint)
        if found.reason != "failed":
            break
    return found


def continuous(model: Model, table: Array, steps: int) -> Shape:
    """The shape of a staircase that stands for the full solution."""
    return Shape(steps, True, True, not has_field(model.chain, table))


def discrete(stairs: Staircase, steps: int) -> Shape:
    """The shape of k steps that rise about as far as a given staircase."""
    return Shape(steps, spaced=steps > 1 and stairs.relief < SHALLOW * steps)


def climb(first: Staircase, counts: Counts, memory: Memory) -> list[Staircase] | None:
    """From one step to k steps, or to those of the full solution, at the same overlaps."""
    shapes = [discrete(first, k) for k in range(2, counts[0] + 1)]
    if len(counts) > 1:
        shapes[1:] = [continuous(first.model, first.table, k) for k in sorted({4, *counts})]
    found = [first]
    for shape in shapes:
        guess = found[-1].refined(shape)
        for sweeps in SWEEPS:
            settled = memory.recall([guess], NOWHERE)
            settled = settled or settle([tilted(guess, sweeps)], ONE, NOWHERE, memory)
            if settled.reason == "solved":
                found += settled.stairs
                break
        else:
            if shape.steps in counts:  # A rung that only serves as a guess can be left out.
                return None
    return found[-len(counts) :]
