"""One layer of a general machine, by the quickest route that its kind of unit allows.

A unit of two values is a spin in other coordinates, and one whose φ′ is linear has closed steps.
Every other kind takes the graded grids, and so does the first under a law that is given by its
atoms, which may be skewed or reach very far.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled, kernel
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.graded import solve_graded
from phasediag.theory.broken.kernels.loadings import extent, linear_overlaps
from phasediag.theory.broken.kernels.spins import solve_spins
from phasediag.theory.broken.kernels.step import parabolic_bend
from phasediag.theory.broken.kinds import LOWER, MIRRORED, TRAITS, UPPER, LawTable, bend, slopes
from phasediag.theory.broken.machine import Chain
from phasediag.theory.layered.parameters import TEMPERATURE


@kernel
def solve_layer(
    chain: Chain, law: LawTable, layer: int, inputs: Array, steps: int, results: Array
) -> None:
    """Fill a layer's results, with its overlaps `compressed`, or make them NaN if it has none.

    `inputs` holds those of `solve_spins`, and then the potential a. The field of a retrieved column
    falls on one unit alone, which feels its bare potential: m̄ = A/a₀, and E φ gains A m̄/2.
    """
    code, a, own, modes = int(chain.kinds[layer]), inputs[-1], inputs[:-1].copy(), chain.rho.size
    for mode in range(modes):
        own[1 + 2 * steps + mode] *= 1 - chain.retrieved[mode]
    if TRAITS[code, LOWER] < TRAITS[code, UPPER] and law.code >= 0:
        solved = _two_valued(chain, law, layer, a, own, steps, results)
    elif bend(code, 1.0, 1.0)[1] == math.inf:
        solved = _linear(chain, law, layer, a, own, steps, results)
    else:
        solved = solve_graded(chain, law, layer, a, own, steps, results)
    for mode in range(modes):
        field = inputs[1 + 2 * steps + mode]
        if chain.retrieved[mode] and (field > 0 or (field and TRAITS[code, MIRRORED])):
            results[out.OVERLAPS + mode] = field / chain.potential[layer]
            results[out.MEAN_PHI] += 0.5 * field**2 / chain.potential[layer]
    for i in range(2 * modes):
        factor = chain.scaling[layer, 1 + i]
        if factor:
            results[out.OVERLAPS + i] = math.asinh(factor * results[out.OVERLAPS + i])
    if not (solved and math.isfinite(results[out.MEAN_PHI])):
        for i in range(results.size):
            results[i] = math.nan


@compiled
def _two_valued(
    chain: Chain, law: LawTable, layer: int, a: float, inputs: Array, steps: int, results: Array
) -> bool:
    """With s = c ± r, φ(h) = ch − a(c² + r²)/2 + φ_spin(r(h − ac)).

    A step keeps that form. It adds ydc²/2, and shifts the spin's field by rydc.
    """
    lower, upper = TRAITS[int(chain.kinds[layer]), LOWER], TRAITS[int(chain.kinds[layer]), UPPER]
    c, r, bias, tilt = 0.5 * (upper + lower), 0.5 * (upper - lower), chain.bias[layer], 0.0
    first = out.OVERLAPS + inputs.size - 1 - 2 * steps
    for j in range(steps):
        tilt += inputs[1 + j] * inputs[1 + steps + j]
    for i in range(inputs.size):
        inputs[i] *= r * r if i <= steps else r if i > 2 * steps else 1.0
    solve_spins(chain, law, r * (bias + c * (tilt - a)), (inputs, steps, results), 1.0)
    mean = r * results[out.MAGNETISATION]
    results[out.MEAN_PHI] += c * bias + 0.5 * (c * c * tilt - a * (c * c + r * r))
    results[out.MAGNETISATION] = c + mean
    results[out.SELF_OVERLAP] = c * (c + 2 * mean) + r * r
    results[out.Q_MIN] = c * (c + 2 * mean) + r * r * results[out.Q_MIN]
    results[out.CHI] *= r * r
    results[out.CHI_EQUILIBRIUM] *= r * r
    for i in range(out.OVERLAPS, first):
        results[i] *= r
    for i in range(first, results.size):
        results[i] *= r ** _POWERS[(i - first) % out.N_COLUMNS]
    return True


_POWERS = np.zeros(out.N_COLUMNS)
_POWERS[[out.R, out.A, out.B, out.SMOOTHNESS, out.RISE]] = 4, 6, 6, -2, 2


@compiled
def _linear(
    chain: Chain, law: LawTable, layer: int, a: float, inputs: Array, steps: int, results: Array
) -> bool:
    """φ = φ(0) + h²/2a. A step takes a to a − yd, and adds −ln(1 − yd/a)/2y."""
    temperature, signal, bias = chain.theta[TEMPERATURE], inputs[1 + 2 * steps :], chain.bias[layer]
    phi, _, _, _, _, entropy = slopes(int(chain.kinds[layer]), 0.0, a, max(temperature, 1e-300))
    results[out.CHI], results[out.ENTROPY], above = 1 / a, entropy, temperature / a
    for j in range(steps, -1, -1):
        row, rise, bent = results[out.OVERLAPS + signal.size + j * out.N_COLUMNS :], 0.0, 0.0
        if j < steps:
            d, y = inputs[1 + j], inputs[1 + steps + j]
            phi -= 0.5 * math.log1p(-y * d / a) / y
            rise, bent = d / (a * (a - y * d)), parabolic_bend(d, y, 1 / a)
            a, above = a - y * d, above + rise
        row[out.R], row[out.A], row[out.B] = a**-2, 0.0, a**-3
        row[out.SMOOTHNESS], row[out.RISE], row[out.BEND] = math.inf, rise, bent
    square = bias**2 + inputs[0] + extent(chain, law, signal)[0]
    results[out.CHI_EQUILIBRIUM], results[out.MAGNETISATION] = 1 / a, bias / a
    results[out.MEAN_PHI], results[out.Q_MIN] = phi + 0.5 * square / a, square / a**2
    results[out.SELF_OVERLAP] = square / a**2 + above
    linear_overlaps(chain, signal, 1 / a, results[out.OVERLAPS :])
    return a > 0
