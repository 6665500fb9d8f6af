"""Every average that one layer needs, by the cheapest rule that is accurate."""

import math

from phasediag.runtime.jit import inlined, small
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
    """Fill `overlap`, `bend`, `slant` and the lower triangle of `response`. Return the moments."""
    if loadings.law.normal or field.terms == 0:
        moments = gaussian_field(field.bias, merge(field, loadings), field.temperature, rule)
        spread_over(field, loadings, moments.chi, moments.second, moments.third)
        return moments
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
def merge(field: Field, loadings: Loadings) -> float:
    """Gaussian loadings merge with the noise. Return the variance, and keep each y_j = E[v_j h]."""
    c, link, y = loadings.c, loadings.link, loadings.scratch
    variance = field.variance
    for j in range(field.terms):
        y[0, j] = c[j]
        if link[j]:
            y[0, j] += link[j] * c[j + 1]
        if j > 0:
            y[0, j] += link[j - 1] * c[j - 1]
        variance += c[j] * y[0, j]
    return max(variance, 0.0)


@small
def spread_over(field: Field, loadings: Loadings, chi: float, second: float, third: float) -> None:
    """The averages of merged loadings, from the means of the slopes of t, t′ and t″.

    By Stein's lemma, E[v_j g] = y_j E g′ and E[v_j v_i g] = E[v_j v_i] E g + y_j y_i E g″.
    """
    link, y = loadings.link, loadings.scratch
    for j in range(field.terms):
        loadings.overlap[j] = y[0, j] * chi
        loadings.slant[j] = y[0, j] * second
        loadings.bend[j] = y[0, j] * third
        for i in range(j + 1):
            loadings.response[j, i] = loadings.bend[j] * y[0, i]
        loadings.response[j, j] += chi
        if j > 0:
            loadings.response[j, j - 1] += link[j - 1] * chi
