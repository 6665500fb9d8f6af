"""The values that discrete loadings can take together. Each leaves a Gaussian field.

The loadings are split into two independent halves, and the atoms of the second are sorted by their
signal Σ c v. For one atom of the first half, the unit is frozen for all but a band of the second.
Its averages are linear in the v there, so each side of the band counts as one atom at its mean.
When cold, the cost is thus the square root of the number of atoms.
"""

import math

from phasediag.runtime.jit import Record, compiled
from phasediag.theory.records import Room

MOST_IN_HALF = 3**10
MOST_PAIRS = 3**12
"""The most pairs of atoms, one from each half, that are averaged one by one."""


@compiled
def halves(room: Room, p: float, count: int) -> tuple[int, float, float]:
    """The number of loadings in the first half, and the numbers of atoms in both halves.

    No linked pair is parted. Dilution adds the value 0 to the law's own.
    """
    law, terms = room.laws[room.point[0].law], room.terms
    split = (count + 1) // 2
    split += terms[split - 1].link != 0
    base = float(law.n_atoms + (p < 1))
    return split, math.pow(base, float(split)), math.pow(base, float(count - split))


@compiled
def atom(room: Room, p: float, digits: int, first: int, end: int) -> tuple[float, float]:
    """Give some terms their values at one atom. Return its chance and its Σ c v."""
    terms, atoms, law = room.terms, room.atoms, room.point[0].law
    n_atoms = room.laws[law].n_atoms
    chance, signal, base, size = 1.0, 0.0, n_atoms + (p < 1), 1.0 / math.sqrt(p)
    for j in range(first, end):
        term, digit, digits = terms[j], digits % base, digits // base
        term.value, own = 0.0, 1.0 - p
        if digit < n_atoms:
            term.value, own = size * atoms[law, digit].value, p * atoms[law, digit].chance
        if j > first:
            before = terms[j - 1]
            own += before.link * ((term.value == before.value) - own)
        chance, signal = chance * own, signal + term.c * term.value
    return chance, signal


@compiled
def list_half(room: Room, half: tuple[float, int, int, int]) -> None:
    """List the second half in order of its signal. `half` holds p, its terms' range and its size.

    Row b of `totals` gets the chance of the atoms before b, and then their Σ chance × v for each v.
    """
    terms, listed, totals = room.terms, room.listed, room.totals
    p, first, end, size = half
    for b in range(size):
        listed[b].signal, listed[b].digits = atom(room, p, b, first, end)[1], b
    gap = size
    while gap > 1:  # Shell's sort, which needs no room.
        gap = max(5 * gap // 11, 1)
        for b in range(gap, size):
            signal, digits, place = listed[b].signal, listed[b].digits, b
            while place >= gap and listed[place - gap].signal > signal:
                here, earlier, place = listed[place], listed[place - gap], place - gap
                here.signal, here.digits = earlier.signal, earlier.digits
            listed[place].signal, listed[place].digits = signal, digits
    for b in range(size):
        chance = atom(room, p, listed[b].digits, first, end)[0]
        for j in range(1 + end - first):
            totals[b + 1, j] = totals[b, j] + chance * (terms[first + j - 1].value if j else 1.0)


@compiled
def count_below(room: Room, size: int, signal: float) -> int:
    """How many atoms of the second half have less than some signal."""
    listed = room.listed
    low, high = 0, size
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if listed[middle].signal < signal else (low, middle)
    return low


@compiled
def lump(room: Room, run: tuple[int, int], first: int, end: int) -> tuple[float, float]:
    """Like `atom`, for the mean of a run of the second half."""
    terms, listed, totals = room.terms, room.listed, room.totals
    start, stop = run
    chance, signal = totals[stop, 0] - totals[start, 0], 0.0
    for j in range(first, end):
        terms[j].value = (totals[stop, 1 + j - first] - totals[start, 1 + j - first]) / chance
        signal += terms[j].c * terms[j].value
    # Round-off must not carry the mean of very rare atoms out of their range.
    return chance, min(max(signal, listed[start].signal), listed[stop - 1].signal)


@compiled
def add(one: Record, weight: float, out: Record) -> None:
    """Add a multiple of one atom's averages to the layer's."""
    out.phi += weight * one.phi
    out.magnetisation += weight * one.magnetisation
    out.chi += weight * one.chi
    out.third += weight * one.third
    out.fourth += weight * one.fourth
    out.q += weight * one.q
    out.q_slope += weight * one.q_slope
    out.q_curvature += weight * one.q_curvature
    out.q_by_reaction += weight * one.q_by_reaction
    out.replicon += weight * one.replicon
    out.entropy += weight * one.entropy
    out.hermite = out.hermite and one.hermite


@compiled
def add_to_terms(room: Room, one: Record, chance: float, count: int) -> None:
    """Add one atom's averages to those with a factor v, and to the lower triangle of E[v v′ φ″]."""
    terms, pair_chi = room.terms, room.pair_chi
    for j in range(count):
        term, weight = terms[j], chance * terms[j].value
        term.overlap += weight * one.magnetisation
        term.chi += weight * one.chi
        term.third += weight * one.third
        term.q_slope += weight * one.q_slope
        for i in range(j + 1 if one.chi else 0):
            pair_chi[j, i] += weight * one.chi * terms[i].value
