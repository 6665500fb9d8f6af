"""The tails of a law that is given by its atoms. `waves` says what a term c u is.

A heavy tail would stretch the series of `spectrum` too far. So that takes only the *near*
atoms, whose |c u| is within a cut. A *far* atom carries the field to where the unit's φ is nearly a
polynomial. Only the mean and variance of the other terms matter there, so they count as Gaussian.
That fails only if two terms are far at once, and the weight of such events is the reported error.
"""

import math

from phasediag.runtime.jit import inner, small
from phasediag.theory.layered.kinds import ESCAPING, TRAITS, bend
from phasediag.theory.symmetric.kernels.fourier import Field, signal_extent
from phasediag.theory.symmetric.kernels.gaussian import ALIASING
from phasediag.theory.symmetric.kernels.general import fields
from phasediag.theory.symmetric.kernels.general.fields import unit_field
from phasediag.theory.symmetric.kernels.general.waves import coefficient
from phasediag.theory.symmetric.kernels.layer import merge
from phasediag.theory.symmetric.kernels.layout import General, Loadings, Rule

CLEARANCE = 4.0
"""A far atom lies at least this many of the bend's blurred widths beyond it."""


@inner
def near_cut(kind: int, a: float, field: Field, loadings: Loadings) -> float:
    """The largest |c u| of a near atom."""
    centre, width = bend(kind, a, field.temperature)
    bends = abs(field.bias) + abs(centre) + CLEARANCE * (width + math.sqrt(field.variance))
    return signal_extent(field, loadings)[1] * loadings.law.bound[1] + bends


@inner
def near_reach(field: Field, loadings: Loadings, cut: float) -> float:
    """How far the signal of near atoms extends: the sum of its terms' bounds, or Bennett's."""
    variance, largest, _ = signal_extent(field, loadings)
    step, total = min(largest * loadings.law.bound[0], cut), 0.0
    if not step:
        return 0.0
    for j in range(field.terms):
        total += min(abs(loadings.c[j]) * loadings.law.bound[0], cut)
    spread, reach = max(variance, largest * largest) / step, total
    for _ in range(8):  # Newton's method, from above, for the reach of chance exp(−ALIASING).
        rate = math.log1p(reach / spread)
        reach = (reach + ALIASING * step) / rate - spread
    return min(total, reach)


@inner
def add_far_atoms(
    general: General, kind: int, a: float, field: Field, loadings: Loadings, rule: Rule, cut: float
) -> float:
    """Add the events in which some term is far to the averages, and return the error."""
    count, atoms, link = field.terms, loadings.law.atoms, loadings.link
    chances = sizes = products = 0.0
    for term in range(2 * count):
        first, last = term % count, term % count + (term >= count)
        tie = link[first] + (link[first - 1] if first and term < count else 0.0)
        share, c = tie if term >= count else 1 - tie, coefficient(term, count, loadings)
        if not share or abs(c) * loadings.law.bound[0] <= cut:
            continue
        variance, chance, size = _without(first, last, field, loadings), 0.0, 0.0
        for i in range(len(atoms)):
            u, weight = atoms[i, 0], share * atoms[i, 1]
            if abs(c * u) > cut:
                unit_field(
                    kind, field.bias + c * u, variance, a, field.temperature, rule, general.one
                )
                _add_far_atom(general, weight, u, first, last, count, loadings)
                chance += weight
                size += weight * (u * u if TRAITS[kind, ESCAPING] else abs(u))
        products += chance * sizes + size * chances
        chances, sizes = chances + chance, sizes + size
    return products


@small
def _without(first: int, last: int, field: Field, loadings: Loadings) -> float:
    """`merge` the loadings but those from `first` to `last`, which are independent of the rest."""
    c, saved = loadings.c, (loadings.c[first], loadings.c[last])
    c[first] = c[last] = 0.0
    variance = merge(field, loadings)
    c[first], c[last] = saved
    loadings.scratch[0, first] = loadings.scratch[0, last] = 0.0
    return variance


@small
def _add_far_atom(
    general: General, weight: float, u: float, first: int, last: int, count: int, loadings: Loadings
) -> None:
    """Add an event in which some loadings equal u. The others follow Stein's lemma, with φ‴ = 0."""
    one, y, chi = general.one, loadings.scratch[0], weight * general.one[fields.CHI]
    for n in range(one.size):
        general.total[n] += weight * one[n]
    for j in range(count):
        fixed = first <= j <= last
        mean = weight * u * fixed
        loadings.overlap[j] += mean * one[fields.MEAN] + y[j] * chi
        loadings.bend[j] += mean * one[fields.SECOND]
        loadings.slant[j] += mean * one[fields.Q_SLOPE] + weight * y[j] * one[fields.Q_CURVATURE]
        loadings.response[j, j] += chi * (u * u if fixed else 1.0)
        if first < j <= last:
            loadings.response[j, j - 1] += chi * u * u
        elif j and not first <= j <= last + 1:
            loadings.response[j, j - 1] += chi * loadings.link[j - 1]
