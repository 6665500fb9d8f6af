"""The characteristic function of a law that is given by its atoms, on evenly spaced nodes.

A layer's signal is made of *terms* c u: one for each of its J loadings, and one for each correlated
pair in the event that its two loadings are equal. The term of the pair (j, j + 1) is number J + j.
From one node to the next, each atom's exp(ikcu) turns by a fixed angle, so no sine is taken.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import compiler, inner, small
from phasediag.theory.symmetric.kernels.layout import General, Loadings

# The rows of General.waves: an atom's chance × exp(ikcu) at the next node, its factor from one
# node to the next, and u.
REAL, IMAGINARY, COS, SIN, VALUE = range(5)


@small
def coefficient(term: int, count: int, loadings: Loadings) -> float:
    """The c of a term."""
    c = loadings.c
    return c[term] if term < count else c[term - count] + c[term - count + 1]


@inner
def start_waves(general: General, count: int, loadings: Loadings, cut: float, step: float) -> None:
    """Prepare `next_wave` for the nodes k = 0, step, 2 step, … It omits any |c u| > cut."""
    atoms = loadings.law.atoms
    for term in range(2 * count):
        if term < count or loadings.link[term - count]:
            c, waves = coefficient(term, count, loadings), general.waves[term]
            for i in range(len(atoms)):
                u, chance = atoms[i, 0], atoms[i, 1]
                waves[REAL, i], waves[IMAGINARY, i] = chance * (abs(c * u) <= cut), 0.0
                waves[COS, i], waves[SIN, i] = math.cos(step * c * u), math.sin(step * c * u)
                waves[VALUE, i] = u


@compiler(cache=False, fastmath={"contract", "reassoc"})
def next_wave(waves: Array) -> tuple[complex, complex, complex]:
    """φ = Σ chance × exp(iau) over a term's near atoms at the next node, and its derivatives."""
    real, imaginary, cos, sin = waves[REAL], waves[IMAGINARY], waves[COS], waves[SIN]
    value, x0, y0, x1, y1, x2, y2 = waves[VALUE], 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(value.size):
        x, y, u = real[i], imaginary[i], value[i]
        x0, y0 = x0 + x, y0 + y
        x1, y1 = x1 + u * x, y1 + u * y
        x2, y2 = x2 + u * u * x, y2 + u * u * y
        real[i], imaginary[i] = x * cos[i] - y * sin[i], x * sin[i] + y * cos[i]
    return complex(x0, y0), complex(-y1, x1), complex(-x2, -y2)
