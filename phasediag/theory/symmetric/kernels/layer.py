"""Every average that one layer needs, by the cheapest rule that is accurate."""

import math

from phasediag.jit import inlined, small
from phasediag.theory.symmetric.kernels.atoms import (
    MOST_IN_HALF,
    MOST_PAIRS,
    atom_count,
    find_bands,
    middle,
    sum_atoms,
)
from phasediag.theory.symmetric.kernels.fourier import Field, fourier_field, natural_grid
from phasediag.theory.symmetric.kernels.gaussian import gaussian_field
from phasediag.theory.symmetric.kernels.layout import FOURIER, HERMITE, Loadings, Moments, Rule


@inlined
def average(field: Field, loadings: Loadings, rule: Rule) -> Moments:
    """Fill `overlap`, `bend` and the lower triangle of `response`, and return the moments."""
    if loadings.law.normal or field.terms == 0:
        return _merged(field, loadings, rule)
    grid = natural_grid(field, loadings)
    if len(loadings.law.atoms) and rule.kind != FOURIER:
        # The number of atoms that cost as much as the Fourier form.
        budget = math.inf if rule.kind == HERMITE else (1 + field.terms) * grid.end / grid.step / 5
        split = middle(field, loadings)
        if atom_count(field, loadings, split) <= min(budget, MOST_IN_HALF):
            size, pairs = find_bands(field, loadings, split)
            if pairs <= min(budget, MOST_PAIRS):
                return sum_atoms(field, loadings, rule, split, size)
    return fourier_field(field, loadings, grid)


@small
def _merged(field: Field, loadings: Loadings, rule: Rule) -> Moments:
    """Gaussian loadings merge with the noise into one variable.

    With y_j = E[v_j h], Stein's lemma gives E[v_j g] = y_j E g′ and
    E[v_j v_i g] = E[v_j v_i] E g + y_j y_i E g″.
    """
    c, link, y = loadings.c, loadings.link, loadings.scratch
    variance = field.variance
    for j in range(field.terms):
        y[0, j] = c[j]
        if link[j]:
            y[0, j] += link[j] * c[j + 1]
        if j > 0:
            y[0, j] += link[j - 1] * c[j - 1]
        variance += c[j] * y[0, j]
    moments = gaussian_field(field.bias, max(variance, 0.0), field.temperature, rule)
    for j in range(field.terms):
        loadings.overlap[j] = y[0, j] * moments.chi
        loadings.bend[j] = y[0, j] * moments.third
        for i in range(j + 1):
            loadings.response[j, i] = loadings.bend[j] * y[0, i]
        loadings.response[j, j] += moments.chi
        if j > 0:
            loadings.response[j, j - 1] += link[j - 1] * moments.chi
    return moments
