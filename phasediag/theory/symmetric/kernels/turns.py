"""The characteristic function of a built-in discrete law, on evenly spaced nodes.

Such a law is symmetric, so φ(a) = Σ 2 chance × cos(au) over its atoms u > 0. From one node to the
next each angle grows by a fixed θ, so no sine is taken. The turn is made with 1 − cos θ, which
keeps the round-off from adding up. A layer's terms are numbered as in `general.waves`.
"""

import math

from phasediag.runtime.jit import index, inlined, small
from phasediag.theory.symmetric.kernels.general.waves import coefficient
from phasediag.theory.symmetric.kernels.layout import Loadings

# The columns of Loadings.turns: the cosine and the sine at the next node, 1 − cos θ, sin θ, the
# diluted u, and the chance of ±u.
COS, SIN, VERSINE, TURN, VALUE, CHANCE = range(6)


@inlined
def start_turns(count: int, p: float, loadings: Loadings, first: float, step: float) -> None:
    """Prepare `next_turn` for the nodes k = first, step, 2 step, …, where the first is tiny."""
    atoms, turns = loadings.law.atoms, loadings.turns
    for term in range(2 * count if turns.size else 0):
        if term < count or loadings.link[term - count]:
            c, row = coefficient(term, count, loadings), 0
            for i in range(len(atoms)):
                if atoms[i, 0] > 0:
                    u = atoms[i, 0] / math.sqrt(p)
                    turns[term, row, COS], turns[term, row, SIN] = 1.0, first * c * u
                    turns[term, row, VERSINE] = 2 * math.sin(0.5 * step * c * u) ** 2
                    turns[term, row, TURN] = math.sin(step * c * u)
                    turns[term, row, VALUE], turns[term, row, CHANCE] = u, 2 * p * atoms[i, 1]
                    row += 1


@small
def next_turn(loadings: Loadings, number: int) -> tuple[float, float, float]:
    """A term's φ, φ′ and φ″ at the next node."""
    turns, term, phi, slope, curvature = loadings.turns, index(number), 1.0, 0.0, 0.0
    for row in range(turns.shape[1]):
        cos, sin, u = turns[term, row, COS], turns[term, row, SIN], turns[term, row, VALUE]
        chance, versine, turn = (
            turns[term, row, CHANCE],
            turns[term, row, VERSINE],
            turns[term, row, TURN],
        )
        phi += chance * (cos - 1)
        slope -= chance * u * sin
        curvature -= chance * u * u * cos
        turns[term, row, COS] = cos - (versine * cos + turn * sin)
        turns[term, row, SIN] = sin - (versine * sin - turn * cos)
    return phi, slope, curvature
