"""The averages of any kind of unit over a field with loadings, h = √Δ z + bias + Σ c_j v_j.

Each function fills `general.total` with the averages of `fields`, and gives each loading its
E[v φ′], E[v φ‴], E[v g′] and E[v_j v_i φ″], in `overlap`, `bend`, `slant` and `response`.
"""

import math

from phasediag.runtime.jit import inlined, inner, small
from phasediag.theory.layered.kinds import bend
from phasediag.theory.symmetric.kernels.atoms import MOST_IN_HALF, atom, atom_count
from phasediag.theory.symmetric.kernels.fourier import Field, clear
from phasediag.theory.symmetric.kernels.general import fields
from phasediag.theory.symmetric.kernels.general.fields import from_spin, two_values, unit_field
from phasediag.theory.symmetric.kernels.general.spectrum import (
    MOST_SAMPLES,
    sample_count,
    sum_spectrum,
)
from phasediag.theory.symmetric.kernels.layer import average, merge, spread_over
from phasediag.theory.symmetric.kernels.layout import General, Loadings, Rule

MOST_SUMMED = 2**19
"""Where the series would be blurred, a two-valued unit is summed over up to this many atoms."""


@inner
def unit_average(
    general: General, kind: int, a: float, field: Field, loadings: Loadings, rule: Rule
) -> float:
    """Take the averages by the cheapest route that is accurate. Return an estimate of the error."""
    law, width = loadings.law, bend(kind, a, field.temperature)[1]
    if law.normal or field.terms == 0 or width == math.inf:
        total, variance = general.total, merge(field, loadings)
        unit_field(kind, field.bias, variance, a, field.temperature, rule, total)
        spread_over(
            field, loadings, total[fields.CHI], total[fields.Q_CURVATURE], total[fields.THIRD]
        )
        return 0.0
    if two_values(kind)[1] > 0 and law.code >= 0:
        return _as_spin(general, kind, a, field, loadings, rule)
    samples = sample_count(kind, a, field, loadings)
    blurred = two_values(kind)[1] > 0 and samples > MOST_SAMPLES
    most = MOST_SUMMED if blurred else min(0.5 * samples, MOST_IN_HALF)
    if len(law.atoms) and (field.terms == 1 or atom_count(field, loadings, field.terms) <= most):
        _sum_atoms(general, kind, a, field, loadings, rule)
        return 0.0
    return sum_spectrum(general, kind, a, field, loadings, rule)


@inlined
def _as_spin(
    general: General, kind: int, a: float, field: Field, loadings: Loadings, rule: Rule
) -> float:
    """A two-valued unit is a spin in another field, so the spin's closed forms serve."""
    (middle, half), count, temperature = two_values(kind), field.terms, field.temperature
    for j in range(count):
        loadings.c[j] *= half
    bias, variance = half * (field.bias - a * middle), half * half * field.variance
    spin = average(Field(count, field.p, bias, variance, temperature), loadings, rule)
    from_spin(spin, middle, half, temperature, general.total)
    for j in range(count):
        loadings.c[j] /= half
        loadings.overlap[j] *= half
        loadings.bend[j] *= half**3
        loadings.slant[j] = (
            2 * middle * half**2 * loadings.slant[j] - temperature * loadings.bend[j]
        )
        for i in range(j + 1):
            loadings.response[j, i] *= half**2
    return spin.error


@small
def _sum_atoms(
    general: General, kind: int, a: float, field: Field, loadings: Loadings, rule: Rule
) -> None:
    """A sum over every value that the loadings can take together."""
    v, one, total = loadings.scratch[0], general.one, general.total
    clear(field.terms, loadings)
    for n in range(total.size):
        total[n] = 0.0
    for digits in range(int(atom_count(field, loadings, field.terms))):
        chance, signal = atom(digits, field, loadings, range(field.terms))
        if chance:
            unit_field(kind, field.bias + signal, field.variance, a, field.temperature, rule, one)
            for n in range(total.size):
                total[n] += chance * one[n]
            for j in range(field.terms):
                loadings.overlap[j] += chance * v[j] * one[fields.MEAN]
                loadings.bend[j] += chance * v[j] * one[fields.SECOND]
                loadings.slant[j] += chance * v[j] * one[fields.Q_SLOPE]
                for i in range(j + 1):
                    loadings.response[j, i] += chance * v[j] * v[i] * one[fields.CHI]
