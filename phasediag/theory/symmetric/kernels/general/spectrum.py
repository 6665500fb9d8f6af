"""Averages over loadings with a density or many values, for a unit with no closed Fourier form.

Each average G over the Gaussian part of the field is a smooth function of the signal S = Σ c v.
It is sampled, and rolled off smoothly beyond the signal's reach, so that it is a Fourier series.
Then E G = Σ_k Ĝ(k) Φ(k), with Φ the signal's characteristic function, and a factor v_j is −i∂_jΦ.

If that would take too many samples, G is first blurred by a further variance d. The series undoes
the blur to second order in d, and its last term is the reported error.
"""

import cmath
import math

from phasediag.arrays import Array, Complexes
from phasediag.runtime.jit import inlined, inner, small, vectorised
from phasediag.theory.layered.kinds import bend
from phasediag.theory.symmetric.kernels.characteristic import CROSS, CURVATURE, SLOPE, product
from phasediag.theory.symmetric.kernels.fourier import Field, clear, signal_extent
from phasediag.theory.symmetric.kernels.gaussian import DECAY, cutoff
from phasediag.theory.symmetric.kernels.general import fields, tails
from phasediag.theory.symmetric.kernels.general.fields import N_MOMENTS, unit_field
from phasediag.theory.symmetric.kernels.general.waves import start_waves
from phasediag.theory.symmetric.kernels.layout import General, Loadings, Rule

MOST_SAMPLES = 2**14
ROLL_OFF = 12.0
"""The window ½ erfc falls to round-off over this many of its widths, and so does its transform."""


@inner
def sample_count(kind: int, a: float, field: Field, loadings: Loadings) -> float:
    """How many samples resolve G."""
    width = bend(kind, a, field.temperature)[1]
    waves = _reach(kind, a, field, loadings) * cutoff(field.variance, width)
    return 2 / math.pi * (math.sqrt(max(waves, 9.0)) + ROLL_OFF) ** 2


@inner
def _reach(kind: int, a: float, field: Field, loadings: Loadings) -> float:
    """How far the signal extends. The tails of an unbounded law are at most Laplace's."""
    if loadings.law.code < 0:
        return tails.near_reach(field, loadings, tails.near_cut(kind, a, field, loadings))
    variance, largest, reach = signal_extent(field, loadings)
    return (
        reach
        if reach < math.inf
        else max(8.5 * math.sqrt(variance), 4 * math.sqrt(variance) + 19 * largest)
    )


@inner
def sum_spectrum(
    general: General, kind: int, a: float, field: Field, loadings: Loadings, rule: Rule
) -> float:
    """Fill in the averages that `signal` describes, and return the error."""
    reach, end = (
        _reach(kind, a, field, loadings),
        cutoff(field.variance, bend(kind, a, field.temperature)[1]),
    )
    finest = (math.sqrt(0.499 * math.pi * MOST_SAMPLES) - ROLL_OFF) ** 2 / reach
    blur = 2 * DECAY / finest**2 if end > finest else 0.0
    end = min(end, finest)
    reach = max(reach, 9 / end)
    edge = math.sqrt(reach / end)
    spacing = math.pi / (end + ROLL_OFF / edge)
    side = int((reach + ROLL_OFF * edge) / spacing)
    size = 2 ** math.ceil(math.log2(2 * side + 1))
    samples, one = general.samples, general.one
    for i in range(-size // 2, size // 2):
        window = 0.5 * math.erfc((abs(i) * spacing - reach) / edge - 0.5 * ROLL_OFF)
        if abs(i) <= side:
            mean = field.bias + i * spacing
            unit_field(kind, mean, field.variance + blur, a, field.temperature, rule, one)
        for n in range(N_MOMENTS):
            samples[i % size, n] = window * one[n] / size if abs(i) <= side else 0.0
    _transform(samples[:size])
    step, cut = 2 * math.pi / (size * spacing), math.inf
    if loadings.law.code < 0:
        cut = tails.near_cut(kind, a, field, loadings)
        start_waves(general, field.terms, loadings, cut, step)
    error = _sum_series(general, field, loadings, size // 2, step, blur)
    if cut < math.inf:
        error += tails.add_far_atoms(general, kind, a, field, loadings, rule, cut)
    return error


@inlined
def _sum_series(
    general: General, field: Field, loadings: Loadings, count: int, step: float, blur: float
) -> float:
    """Sum over k = 0, ±step, …, of which each negative one gives the conjugate of its partner."""
    samples, total, last = general.samples, general.total, general.one
    clear(field.terms, loadings)
    for n in range(N_MOMENTS):
        total[n] = last[n] = 0.0
    for node in range(count):
        x = 0.5 * blur * (node * step) ** 2
        weight = product(general, node * step, field.terms, field.p, loadings, general.derivatives)
        weight *= 2 if node else 1
        for n in range(N_MOMENTS):
            term = (weight * samples[node, n]).real
            total[n] += term * (1 + x + 0.5 * x * x)
            last[n] += term * 0.5 * x * x
        _add_node(weight * (1 + x + 0.5 * x * x), samples[node], field.terms, general, loadings)
    return _error(last, field.variance)


@small
def _error(last: Array, variance: float) -> float:
    """The largest effect of the last term on the equations."""
    return max(abs(last[fields.MEAN]), abs(last[fields.Q]), abs(last[fields.CHI]) * variance**0.5)


@small
def _add_node(
    weight: complex, terms: Complexes, count: int, general: General, loadings: Loadings
) -> None:
    """Add one node's term to each average with a factor v_j or v_j v_i, for i ≤ j."""
    derivatives, chi = general.derivatives, weight * terms[fields.CHI]
    for j in range(count):
        factor = -1j * weight * derivatives[SLOPE, j]
        loadings.overlap[j] += (factor * terms[fields.MEAN]).real
        loadings.bend[j] += (factor * terms[fields.SECOND]).real
        loadings.slant[j] += (factor * terms[fields.Q_SLOPE]).real
        loadings.response[j, j] -= (chi * derivatives[CURVATURE, j]).real
        for i in range(j):
            tied = i == j - 1 and loadings.link[i] > 0
            both = derivatives[CROSS, i] if tied else derivatives[SLOPE, i] * derivatives[SLOPE, j]
            loadings.response[j, i] -= (chi * both).real


@vectorised
def _transform(rows: Complexes) -> None:
    """Cooley and Tukey's Fourier transform of each column, in place. The length is a power of 2."""
    size, reverse = len(rows), 0
    for i in range(1, size):
        bit = size >> 1
        while reverse & bit:
            reverse, bit = reverse ^ bit, bit >> 1
        reverse |= bit
        for n in range(N_MOMENTS if i < reverse else 0):
            rows[i, n], rows[reverse, n] = rows[reverse, n], rows[i, n]
    half = 1
    while half < size:
        for offset in range(half):
            turn = cmath.rect(1.0, -math.pi * offset / half)
            for i in range(offset, size, 2 * half):
                even, odd = rows[i], rows[i + half]
                for n in range(N_MOMENTS):
                    even[n], odd[n] = even[n] + turn * odd[n], even[n] - turn * odd[n]
        half *= 2
