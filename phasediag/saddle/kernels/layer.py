"""Every average that one layer needs, by the cheapest rule that is accurate."""

import math

from phasediag.saddle.kernels import inlined, inner
from phasediag.saddle.kernels.fourier import Field, clear, fourier_field, natural_grid
from phasediag.saddle.kernels.gaussian import gaussian_field
from phasediag.saddle.kernels.layout import AUTO, GAUSSIAN, HERMITE, SPARSE, Loadings, Moments, Rule

MOST_ATOMS = 3**10


@inlined
def average(field: Field, loadings: Loadings, rule: Rule) -> Moments:
    """Fill `overlap`, `bend` and the lower triangle of `response`, and return the moments."""
    if field.family == GAUSSIAN or field.terms == 0:
        return _merged(field, loadings, rule)
    grid = natural_grid(field, loadings)
    if field.family == SPARSE:
        atoms = (2.0 if field.p == 1 else 3.0) ** field.terms
        cheaper = atoms <= MOST_ATOMS and 5 * atoms < (1 + field.terms) * grid.end / grid.step
        if rule.kind == HERMITE or (rule.kind == AUTO and cheaper):
            return _atoms(field, loadings, rule, int(atoms))
    return fourier_field(field, loadings, grid)


@inlined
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


@inner
def _atoms(field: Field, loadings: Loadings, rule: Rule, atoms: int) -> Moments:
    """Sum over every value of discrete loadings: each leaves a Gaussian field."""
    v = loadings.scratch
    t0 = t1 = t2 = t3 = q = quartic = entropy = used_fourier = 0.0
    clear(field.terms, loadings)
    for atom in range(atoms):
        weight, signal = _atom(atom, field, loadings)
        if weight == 0:
            continue
        one = gaussian_field(field.bias + signal, field.variance, field.temperature, rule)
        t0 += weight * one.magnetisation
        t1 += weight * one.chi
        t2 += weight * one.second
        t3 += weight * one.third
        q += weight * one.q
        quartic += weight * one.quartic
        entropy += weight * one.entropy
        used_fourier = max(used_fourier, one.used_fourier)
        for j in range(field.terms):
            loadings.overlap[j] += weight * v[0, j] * one.magnetisation
            loadings.bend[j] += weight * v[0, j] * one.second
            for i in range(j + 1):
                loadings.response[j, i] += weight * v[0, j] * one.chi * v[0, i]
    return Moments(t0, t1, t2, t3, q, quartic, entropy, used_fourier, 0.0)


@inlined
def _atom(digits: int, field: Field, loadings: Loadings) -> tuple[float, float]:
    """Store the loadings that `digits` spells (+, −, 0). Return their probability and Σ c v."""
    v = loadings.scratch
    base, size = 2 if field.p == 1 else 3, 1 / math.sqrt(field.p)
    weight, signal = 1.0, 0.0
    for j in range(field.terms):
        digits, digit = digits // base, digits % base
        v[0, j] = 0.0 if digit == 2 else size * (1 - 2 * digit)
        chance = 1 - field.p if digit == 2 else 0.5 * field.p
        if j > 0:
            rho = loadings.link[j - 1]
            chance = (1 - rho) * chance + (rho if v[0, j] == v[0, j - 1] else 0.0)
        weight *= chance
        signal += loadings.c[j] * v[0, j]
    return weight, signal
