"""What the averages need of a law: the characteristic function of the signal Σ c v, and its reach.

Two linked loadings are equal with probability ρ, and otherwise independent. So the signal is made
of *factors* E exp(ikcu): one for each of its J terms, and one for each linked pair in the event
that its loadings are equal. That of the pair (j, j + 1) is number J + j.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import Law, laplace, uniform
from phasediag.runtime.jit import Record, compiled, inlined
from phasediag.theory.layer.parseval import CROSS, CURVE, PLAIN, SLOPE, TINY, Block, Spectra
from phasediag.theory.records import Room

NORMAL, ATOMS, LAPLACE, UNIFORM = range(4)
"""The kinds of law. One with a density is known by its characteristic function."""

# The rows of a factor's phases: each atom's u, its chance × exp(ikcu) at the present k, and the
# turn from one k to the next. That is held as 1 − cos θ and sin θ, so that round-off cannot add up.
VALUE, COS, SIN, VERSINE, TURN, N_PHASES = range(6)

RARE, LONGEST_CORE = 1e-9, 40.0
"""A law's core ends where P(tail) × E[u²; tail] is below the first, or at the second."""

_NONZERO = 1e-60
"""A factor of Φ is divided out of it again, so this keeps it from being exactly 0."""

_laplace, _uniform = compiled(laplace.characteristic), compiled(uniform.characteristic)


def kind_of(law: Law) -> int:
    """One of the kinds above."""
    if law.normal or law.atoms:
        return NORMAL if law.normal else ATOMS
    densities: dict[object, int] = {_laplace: LAPLACE, _uniform: UNIFORM}
    if (kind := densities.get(law.characteristic)) is None:
        raise InputError(
            f"the solver was compiled without the {law.name} law. Add it to `of_density` in "
            "phasediag/theory/layer/laws.py, and start Python again."
        )
    return kind


def core_of(law: Law) -> float:
    """The |u| beyond which two loadings of one unit hardly ever lie together."""
    if not law.tabulated:
        return law.bound
    values, chances = np.transpose(sorted(law.atoms, key=lambda atom: -abs(atom[0])))
    common = np.cumsum(chances) * np.cumsum(chances * values**2) > RARE
    return min(abs(float(values[common.argmax()])), LONGEST_CORE)


@inlined
def of_density(kind: int, a: float) -> tuple[float, float, float]:
    """E cos(au) and its two derivatives, for a law with a density."""
    return _laplace(a) if kind == LAPLACE else _uniform(a)


@compiled
def signal_reach(room: Room, p: float, layer: Record, near: float) -> tuple[float, float]:
    """How far the signal extends, and the largest |c u| that is counted.

    A rare atom far out in a tail is left out if it cannot bring the field within `near` of 0.
    A bounded signal reaches the sum of its bounds, or Bernstein's estimate of where its tail is
    lost in round-off. An unbounded law is Laplace's. Its density has a kink only at 0, so the short
    waves, which have a finite `near`, see no more of it.
    """
    law, terms = room.laws[layer.law], room.terms
    largest = total = 0.0
    for j in range(layer.n_terms):
        pair = math.fabs(terms[j + 1].c) if terms[j].link else 0.0
        largest = max(largest, math.fabs(_of_one(terms[j])) + pair)
    spread, bound = math.sqrt(layer.signal), law.bound / math.sqrt(p)
    if bound == math.inf:
        return max(8.5 * spread, 4.0 * spread + 22.0 * largest) * (near == math.inf), math.inf
    cut = largest * law.core / math.sqrt(p) + near
    for j in range(layer.n_terms):
        total += terms[j].copies * min(math.fabs(_of_one(terms[j])) * bound, cut)
    return min(total, 8.5 * spread + 24.0 * min(largest * bound, cut)), cut


@compiled
def _of_one(term: Record) -> float:
    """The c of each of a term's copies."""
    return term.c / math.sqrt(term.copies)


@compiled
def work_per_wave(law: Record, count: int) -> float:
    """The time of one wave with `count` terms, over that with none."""
    return 1.0 + count * (1.0 + law.n_atoms / 60)


@compiled
def start_factors(room: Room, step: float, cut: float, count: int) -> None:
    """Put each factor of `count` terms at the first k. No |c u| above `cut` is listed.

    If all laws are symmetric, the atoms come in pairs ±u, of which the positive one is listed.
    """
    point, terms, atoms = room.point[0], room.terms, room.atoms
    factors, phases, p, skewed = room.factors, room.phases, point.sparsity, point.skewed
    for f in range(2 * count):
        factor, j, pair = factors[f], f % count, f >= count
        if pair and not terms[j].link:
            continue
        factor.c, factor.n_atoms = _of_one(terms[j]) + (terms[j + 1].c if pair else 0.0), 0
        for i in range(room.laws[point.law].n_atoms):
            u, chance = atoms[point.law, i].value / math.sqrt(p), p * atoms[point.law, i].chance
            if (skewed or u >= 0) and math.fabs(factor.c * u) <= cut:
                chance, angle = chance * (1 if skewed or not u else 2), step * u
                column, half = factor.n_atoms, math.sin(0.5 * angle * factor.c)
                phases[f, VALUE, column], phases[f, COS, column] = u, chance
                phases[f, SIN, column] = chance * TINY * angle * factor.c
                phases[f, VERSINE, column] = 2.0 * half * half
                phases[f, TURN, column] = math.sin(angle * factor.c)
                factor.n_atoms += 1


@inlined
def next_factors(room: Room, spectra: Spectra, i: complex, block: Block, count: int) -> None:
    """Evaluate each factor and its two derivatives on the next block of waves.

    `i` is the imaginary unit. Under a symmetric law it is 0, and the spectra are real.
    """
    kind, terms, factors = room.laws[room.point[0].law].kind, room.terms, room.factors
    first, size, step = block
    for f in range(2 * count):
        if f >= count and not terms[f - count].link:
            continue
        own, scale = spectra[f], step * factors[f].c
        if kind != ATOMS:
            for n in range(size):
                a = (first + n + TINY) * scale
                own[PLAIN, n], own[SLOPE, n], own[CURVE, n] = of_density(kind, a)
        elif factors[f].n_atoms == 1:
            _of_atom(room.phases[f], own, i, size, 1.0 - room.point[0].sparsity)
        else:
            _of_atoms(room, f, own, i, size)
        if f < count and terms[f].copies > 1:
            _of_copies(own, terms[f].copies, size)


@compiled
def _of_copies(own: Spectra, copies: int, size: int) -> None:
    """From Φ(a/√n) to Φ(a/√n)ⁿ, for n copies, and likewise its derivatives by a."""
    for n in range(size):
        plain, slope = own[PLAIN, n], own[SLOPE, n]
        others = plain ** (copies - 2)
        own[CURVE, n] = others * ((copies - 1) * slope * slope + plain * own[CURVE, n])
        own[PLAIN, n] = others * plain * plain
        own[SLOPE, n] = others * plain * slope * math.sqrt(copies)


@inlined
def _of_atoms(room: Room, f: int, own: Spectra, i: complex, size: int) -> None:
    """Sum one factor over its atoms, whose phases turn on from each k to the next."""
    phases, n_atoms, absent = room.phases[f], room.factors[f].n_atoms, 1.0 - room.point[0].sparsity
    for n in range(size):
        x0, y0, x1, y1, x2, y2 = absent, 0.0, 0.0, 0.0, 0.0, 0.0
        for atom in range(n_atoms):
            u, x, y = phases[VALUE, atom], phases[COS, atom], phases[SIN, atom]
            x0, y0, x1, y1 = x0 + x, y0 + y, x1 + u * x, y1 + u * y
            x2, y2 = x2 + u * u * x, y2 + u * u * y
            versine, turn = phases[VERSINE, atom], phases[TURN, atom]
            phases[COS, atom] = x - (versine * x + turn * y)
            phases[SIN, atom] = y - (versine * y - turn * x)
        own[PLAIN, n], own[SLOPE, n], own[CURVE, n] = x0 + i * y0, i * x1 - y1, -x2 - i * y2


@compiled
def _of_atom(phases: Array, own: Spectra, i: complex, size: int, absent: float) -> None:
    """The same for the single listed atom of a binary or a sparse law, at a third of the cost."""
    u, x, y = phases[VALUE, 0], phases[COS, 0], phases[SIN, 0]
    versine, turn = phases[VERSINE, 0], phases[TURN, 0]
    for n in range(size):
        wave = x + i * y
        own[PLAIN, n], own[SLOPE, n], own[CURVE, n] = absent + wave, u * (i * x - y), -u * u * wave
        x, y = x - (versine * x + turn * y), y - (versine * y - turn * x)
    phases[COS, 0], phases[SIN, 0] = x, y


@compiled
def multiply_by_characteristic(room: Room, spectra: Spectra, size: int, count: int) -> None:
    """Multiply the weights, which are the last of the spectra, by Φ = E exp(ik Σ c v).

    Each term's SLOPE and CURVE become the derivatives of Φ by its kc, over Φ. If it is linked to
    the next, CROSS gets the mixed one. For two independent terms that is the product of their
    SLOPE.
    """
    terms, weights, j = room.terms, spectra[-1, PLAIN], 0
    while j < count:
        v, rho = spectra[j], terms[j].link
        if rho:
            _link(v, spectra[j + 1], spectra[count + j], rho, size)
        for n in range(size):
            weights[n] *= v[PLAIN, n] + _NONZERO
        for n in range(0 if rho else size):
            inverse = _inverse(v[PLAIN, n])
            v[SLOPE, n], v[CURVE, n] = v[SLOPE, n] * inverse, v[CURVE, n] * inverse
        j += 2 if rho else 1


@compiled
def _link(v: Spectra, u: Spectra, equal: Spectra, rho: float, size: int) -> None:
    """The same for two linked terms. The PLAIN of the first becomes their joint factor."""
    for n in range(size):
        v0, v1, v2 = v[PLAIN, n], v[SLOPE, n], v[CURVE, n]
        u0, u1, u2 = u[PLAIN, n], u[SLOPE, n], u[CURVE, n]
        joint = rho * equal[PLAIN, n] + (1.0 - rho) * v0 * u0
        together, apart = rho * _inverse(joint), (1.0 - rho) * _inverse(joint)
        slope, curve = together * equal[SLOPE, n], together * equal[CURVE, n]
        v[PLAIN, n], v[CROSS, n] = joint, curve + apart * v1 * u1
        v[SLOPE, n], v[CURVE, n] = slope + apart * u0 * v1, curve + apart * u0 * v2
        u[SLOPE, n], u[CURVE, n] = slope + apart * v0 * u1, curve + apart * v0 * u2


@compiled
def _inverse(z: complex) -> complex:
    shifted = z + _NONZERO
    return shifted.conjugate() * (1.0 / (shifted.real * shifted.real + shifted.imag * shifted.imag))
