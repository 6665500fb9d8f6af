"""Averages over discrete loadings, as a sum over their values. Each leaves a Gaussian field.

The loadings are split into two independent halves, and each half's atoms are sorted by their
signal Σ c v. For one atom of the first half, tanh βh is ±1 for all but a band of the second half,
so running totals give the rest. When cold, the cost is thus the square root of the number of atoms.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import inlined, inner, small
from phasediag.theory.symmetric.kernels.fourier import Field, clear
from phasediag.theory.symmetric.kernels.gaussian import gaussian_field, saturation
from phasediag.theory.symmetric.kernels.layout import Loadings, Moments, Rule

MOST_IN_HALF = 3**10
MOST_PAIRS = 3**12
"""The most pairs of atoms, one from each half, that are averaged one by one."""

# The columns of Loadings.halves. The first half keeps the ends of each atom's band. The second
# keeps the total of the probability over the atoms before, and then of its product with each v.
SIGNAL, DIGITS, BAND_START, BAND_END = range(4)
TOTALS = 2


@small
def middle(field: Field, loadings: Loadings) -> int:
    """The number of loadings in the first half. It is the larger, and parts no correlated pair."""
    count = (field.terms + 1) // 2
    return count + 1 if loadings.link[count - 1] else count


@small
def value_count(field: Field, loadings: Loadings) -> int:
    """How many values one loading can take. Dilution adds 0 to the law's own."""
    return len(loadings.law.atoms) + (field.p < 1)


@small
def atom_count(field: Field, loadings: Loadings, terms: int) -> float:
    """How many values `terms` loadings can take together."""
    return math.pow(float(value_count(field, loadings)), float(terms))


@inlined
def find_bands(field: Field, loadings: Loadings, split: int) -> tuple[int, int]:
    """List both halves. Return the first one's size, and the number of pairs in all the bands."""
    first, second = loadings.halves[0], loadings.halves[1]
    size = _list_half(field, loadings, range(split), first)
    start = end = _list_half(field, loadings, range(split, field.terms), second)
    width, pairs = saturation(field.variance, field.temperature), 0
    for a in range(size):
        h = field.bias + first[a, SIGNAL]
        while start > 0 and h + second[start - 1, SIGNAL] >= -width:
            start -= 1
        while end > 0 and h + second[end - 1, SIGNAL] > width:
            end -= 1
        first[a, BAND_START], first[a, BAND_END] = start, end
        pairs += end - start
    return size, pairs


@inner
def sum_atoms(field: Field, loadings: Loadings, rule: Rule, split: int, size: int) -> Moments:
    """Fill in the loadings' averages and return the moments, once the bands are found."""
    first, second, v = loadings.halves[0], loadings.halves[1], loadings.scratch[0]
    last = int(atom_count(field, loadings, field.terms - split))
    t0 = t1 = t2 = t3 = q = quartic = entropy = 0.0
    clear(field.terms, loadings)
    _add_up(field, loadings, split, last)
    for a in range(size):
        chance, signal = atom(int(first[a, DIGITS]), field, loadings, range(split))
        start, end = int(first[a, BAND_START]), int(first[a, BAND_END])
        above, below = second[last, TOTALS] - second[end, TOTALS], second[start, TOTALS]
        t0 += chance * (above - below)
        q += chance * (above + below)
        for j in range(field.terms):
            column = TOTALS + max(1 + j - split, 0)
            net = second[last, column] - second[end, column] - second[start, column]
            loadings.overlap[j] += chance * net * (v[j] if j < split else 1.0)
        for b in range(start, end):
            weight, rest = atom(int(second[b, DIGITS]), field, loadings, range(split, field.terms))
            weight *= chance
            if weight:
                h = field.bias + signal + rest
                one = gaussian_field(h, field.variance, field.temperature, rule)
                t0 += weight * one.magnetisation
                t1 += weight * one.chi
                t2 += weight * one.second
                t3 += weight * one.third
                q += weight * one.q
                quartic += weight * one.quartic
                entropy += weight * one.entropy
                _add_atom(weight, one, field.terms, loadings)
    too_wide = math.sqrt(field.variance) > rule.widest[rule.sizes.size - 1] * field.temperature
    return Moments(t0, t1, t2, t3, q, quartic, entropy, 1.0 if too_wide else 0.0, 0.0)


@small
def _add_atom(weight: float, one: Moments, count: int, loadings: Loadings) -> None:
    """Add one atom's term to each average with a factor v_j or v_j v_i, for i ≤ j."""
    v = loadings.scratch[0]
    for j in range(count):
        loadings.overlap[j] += weight * v[j] * one.magnetisation
        loadings.bend[j] += weight * v[j] * one.second
        loadings.slant[j] += weight * v[j] * one.chi
        for i in range(j + 1):
            loadings.response[j, i] += weight * v[j] * one.chi * v[i]


@small
def _add_up(field: Field, loadings: Loadings, split: int, size: int) -> None:
    """Fill in the second half's running totals. Those of its first row stay 0."""
    second, v = loadings.halves[1], loadings.scratch[0]
    for b in range(size):
        chance, _ = atom(int(second[b, DIGITS]), field, loadings, range(split, field.terms))
        for j in range(1 + field.terms - split):
            term = chance * v[split + j - 1] if j else chance
            second[b + 1, TOTALS + j] = second[b, TOTALS + j] + term


@inner
def _list_half(field: Field, loadings: Loadings, half: range, table: Array) -> int:
    """List the atoms of some loadings in order of their signal. Return how many there are."""
    size = int(atom_count(field, loadings, half.stop - half.start))
    for digits in range(size):
        table[digits, SIGNAL] = atom(digits, field, loadings, half)[1]
        table[digits, DIGITS] = digits
    _sort(table, size)
    return size


@small
def _sort(table: Array, size: int) -> None:
    """Shell's sort of the first rows, by signal. NumPy's would allocate."""
    gap = size
    while gap > 1:
        gap = max(5 * gap // 11, 1)
        for row in range(gap, size):
            signal, digits, place = table[row, SIGNAL], table[row, DIGITS], row
            while place >= gap and table[place - gap, SIGNAL] > signal:
                table[place, SIGNAL] = table[place - gap, SIGNAL]
                table[place, DIGITS] = table[place - gap, DIGITS]
                place -= gap
            table[place, SIGNAL], table[place, DIGITS] = signal, digits


@inner
def atom(digits: int, field: Field, loadings: Loadings, half: range) -> tuple[float, float]:
    """One atom of some loadings. `digits` has a digit for each loading, which picks its value.

    Stores the values in the first row of `scratch`, and returns their probability and Σ c v.
    """
    v, size, atoms = loadings.scratch[0], 1 / math.sqrt(field.p), loadings.law.atoms
    weight, signal, base = 1.0, 0.0, value_count(field, loadings)
    for j in half:
        digits, digit = divmod(digits, base)
        v[j] = size * atoms[digit, 0] if digit < len(atoms) else 0.0
        chance = field.p * atoms[digit, 1] if digit < len(atoms) else 1 - field.p
        if j > 0:
            rho = loadings.link[j - 1]
            chance = (1 - rho) * chance + (rho if v[j] == v[j - 1] else 0.0)
        weight *= chance
        signal += loadings.c[j] * v[j]
    return weight, signal
