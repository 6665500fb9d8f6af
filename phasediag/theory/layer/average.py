"""Every average of one layer over its field, by the cheapest exact route.

Gaussian loadings merge with the noise. Other loadings are summed over their atoms if those are few,
and otherwise joined to the unit by Parseval's sum. Each route fills the layer's averages, those of
its terms, and the lower triangle of `pair_chi`.
"""

import math

from phasediag.runtime.jit import Record, call_routine, compiled, inlined
from phasediag.theory.layer import atoms, hermite, laws, levels, series
from phasediag.theory.layer.bends import blurred_reach
from phasediag.theory.records import MOST_WAVES, Room

AUTO, HERMITE, FOURIER = range(3)
"""The rules. Gauss–Hermite sums over a law's atoms, and the Fourier form never does."""


@compiled
def merges(layer: Record) -> bool:
    """Whether a layer's loadings merge with its noise, so that its field counts as Gaussian."""
    return layer.normal or layer.linear or layer.signal == 0


@inlined
def average_layer(room: Room, i: int) -> None:
    """Take the averages of layer i. Its unit's routines are those of `two_valued` or `general`."""
    point, layer = room.point[0], room.layers[i]
    if merges(layer):
        variance = layer.variance + layer.signal
        call_routine(layer.over_gaussian, (room, i, layer.bias, variance, i))
        _merged_terms(room, layer.n_terms, room.averages[i])
    else:
        call_routine(point.over_law, (room, i))
    if layer.n_bends == len(room.bends):  # The list was cut short.
        room.averages[i].error = math.inf


@compiled
def _merged_terms(room: Room, count: int, out: Record) -> None:
    """The averages of loadings that merge with the noise. With p = E[v h], Stein's lemma gives

    E[v F] = p E F′                E[v v′ F] = E[v v′] E F + p p′ E F″
    """
    terms, pair_chi = room.terms, room.pair_chi
    for j in range(count):
        term = terms[j]
        term.overlap, term.chi = term.covariance * out.chi, term.covariance * out.third
        term.third, term.q_slope = term.covariance * out.fourth, term.covariance * out.q_curvature
        for i in range(j + 1):
            correlation = 1.0 if i == j else terms[i].link if i == j - 1 else 0.0
            pair_chi[j, i] = correlation * out.chi + term.third * terms[i].covariance


def over_law(room: Room, i: int) -> None:
    """The averages of layer i over loadings that are not Gaussian."""
    layer, out = room.layers[i], room.averages[i]
    hermite.clear(out)
    point, terms, pair_chi = room.point[0], room.terms, room.pair_chi
    point.law, point.sparsity = layer.law, layer.sparsity
    for j in range(layer.n_terms):
        term = terms[j]
        term.overlap = term.chi = term.third = term.q_slope = 0.0
        for k in range(j + 1):
            pair_chi[j, k] = 0.0
    if _list_atoms(room, point.sparsity, layer):
        _over_atoms(room, i)
    else:
        levels.over_waves(room, i)


@compiled
def _list_atoms(room: Room, p: float, layer: Record) -> bool:
    """Whether the sum over atoms is to be taken. If so, their second half has been listed."""
    law = room.laws[layer.law]
    if law.n_atoms == 0 or law.rule == FOURIER or room.terms[layer.n_terms - 1].copies > 1:
        return False
    count, most = layer.n_terms, atoms.MOST_PAIRS
    reach = laws.signal_reach(room, p, layer, 0.0)[0]
    end, period, _ = series.whole(room, layer, reach)
    if law.rule == AUTO and end * period < 2.0 * math.pi * MOST_WAVES:
        per_wave = series.atoms_per_wave(layer, laws.work_per_wave(law, count))
        most = min(most, int(per_wave * end * period / (2.0 * math.pi)))
    split, n_first, n_second = atoms.halves(room, p, count)
    if max(n_first, n_second) > min(most, atoms.MOST_IN_HALF):
        return False
    atoms.list_half(room, (p, split, count, int(n_second)))
    low, high = _unfrozen(room, layer)
    for digits in range(int(n_first) if n_first * n_second > most else 0):
        signal = atoms.atom(room, p, digits, 0, split)[1]
        most += atoms.count_below(room, int(n_second), low - signal)
        most -= atoms.count_below(room, int(n_second), high - signal)
    return most >= 0


@compiled
def _unfrozen(room: Room, layer: Record) -> tuple[float, float]:
    """The range of the signal outside which the unit has just its least or its largest value."""
    bends = room.bends
    low, high = (math.inf, -math.inf) if layer.discrete and layer.n_bends else (-math.inf, math.inf)
    for i in range(layer.n_bends):
        reach = hermite.FROZEN * blurred_reach(bends[i].width, layer.variance)
        low, high = min(low, bends[i].field - reach), max(high, bends[i].field + reach)
    return low - layer.bias, high - layer.bias


@compiled
def _over_atoms(room: Room, i: int) -> None:
    """A sum over the values that the loadings can take together. See `atoms`."""
    point, averages, listed = room.point[0], room.averages, room.listed
    layer, out, one, spare = room.layers[i], averages[i], averages[-1], len(averages) - 1
    p, count = point.sparsity, layer.n_terms
    split, n_first, n_second = atoms.halves(room, p, count)
    (low, high), size, out.hermite = _unfrozen(room, layer), int(n_second), True
    for digits in range(int(n_first)):
        chance, signal = atoms.atom(room, p, digits, 0, split)
        start = atoms.count_below(room, size, low - signal)
        stop = atoms.count_below(room, size, high - signal)
        b = 0 if chance else size
        while b < size:
            after = start if b < start else size if b >= stop else b + 1
            if after > b + 1:
                weight, rest = atoms.lump(room, (b, after), split, count)
            else:
                weight, rest = atoms.atom(room, p, listed[b].digits, split, count)
            if weight > 0:
                mean, point.chance = layer.bias + signal + rest, chance * weight
                call_routine(layer.over_gaussian, (room, i, mean, layer.variance, spare))
                atoms.add(one, chance * weight, out)
                atoms.add_to_terms(room, one, chance * weight, count)
            b = after
