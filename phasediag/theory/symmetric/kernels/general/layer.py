"""One layer's equations, for any kind of unit: m̄ = E[v φ′], m = E[u φ′], q = E φ′², χ = E φ″.

A retrieved column acts on one hidden unit, which feels only its bare potential. So that unit's
overlap is the column's coefficient c, or 0 if the unit cannot follow the sign of c.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import inner, seam, small
from phasediag.theory.layered.kinds import ESCAPING, MIRRORED, TRAITS
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.fourier import Field
from phasediag.theory.symmetric.kernels.general import fields
from phasediag.theory.symmetric.kernels.general.noise import is_quiet, potential
from phasediag.theory.symmetric.kernels.general.signal import unit_average
from phasediag.theory.symmetric.kernels.layout import COLUMN, General, Loadings, Workspace


@seam(lambda general, chain, x: x)
def actual_values(general: General, chain: Chain, x: Array) -> Array:
    """Undo `overlaps.compressed`, and note each value's derivative by its entry of x."""
    for layer in range(x.shape[0]):
        for column in range(x.shape[1]):
            value, scaling = math.sinh(x[layer, column]), chain.scaling[layer, column]
            general.values[layer, column] = value / scaling
            general.stretch[layer, column] = math.sqrt(1 + value * value) / scaling
    return general.values


@seam(lambda general, space, field, layer: False)
def solved_layer(general: General, space: Workspace, field: Field, layer: int) -> bool:
    """Fill a layer's image, its averages, and `response` = ∂(overlaps, q, χ)/∂(c, Δ, Γ).

    The image is NaN if an unbounded layer has no potential left.
    """
    chain, loadings, work = space.chain, space.loadings, space.work
    kind, a = int(chain.kinds[layer]), potential(chain, general.values, layer)
    for column in range(work.image.shape[1]):
        work.image[layer, column] = 0.0
    if not abs(a) + field.variance < math.inf or (TRAITS[kind, ESCAPING] and not a > 0):
        work.image[layer, 0] = math.nan
        return True
    count = modes = field.terms
    if TRAITS[kind, ESCAPING] and field.bias:  # Off its threshold, it needs no warming.
        field = Field(count, field.p, field.bias, field.variance, chain.theta[TEMPERATURE])
    while layer and modes and chain.retrieved[(work.ports[modes - 1, COLUMN] - 1) % chain.rho.size]:
        modes -= 1
    plain = Field(modes, field.p, field.bias, field.variance, field.temperature)
    work.layers[layer, layout.LAYER_ERROR] = unit_average(
        general, kind, a, plain, loadings, space.rule
    )
    for j in range(modes, count):
        _retrieve(loadings, j, bool(TRAITS[kind, MIRRORED]) or loadings.c[j] > 0)
    _store(general.total, space, field, modes, a, layer)
    _respond(general.total, loadings, count, field.temperature)
    slope = loadings.response[count, count]
    slope = min(slope, work.image[layer, 0] / field.variance) if field.variance else slope
    general.amplification[layer] = a * a * slope if TRAITS[kind, ESCAPING] else 0.0
    if is_quiet(chain, space.system, general.values):
        loadings.response[count, count] = 0.0  # The equations keep q = 0, stable or not.
    return True


@small
def _retrieve(loadings: Loadings, j: int, active: bool) -> None:
    loadings.overlap[j], loadings.bend[j], loadings.slant[j] = active * loadings.c[j], 0.0, 0.0
    for i in range(j + 1):
        loadings.response[j, i] = 1.0 if active and i == j else 0.0


@inner
def _store(total: Array, space: Workspace, field: Field, modes: int, a: float, layer: int) -> None:
    """Keep the averages. E φ is E[hφ′] − aQ/2 + T E[entropy], with Q = q + Tχ."""
    loadings, image, out = space.loadings, space.work.image[layer], space.work.layers[layer]
    image[0], image[-1] = max(total[fields.Q], 0.0), max(total[fields.CHI], 0.0)
    phi = field.bias * total[fields.MEAN] + field.variance * image[-1]
    temperature = space.chain.theta[TEMPERATURE]
    out[layout.SELF_OVERLAP] = image[0] + field.temperature * image[-1]
    if TRAITS[int(space.chain.kinds[layer]), ESCAPING]:  # Warming such a layer raises its Q.
        out[layout.SELF_OVERLAP] = image[0] + temperature * image[-1]
        out[layout.LAYER_ERROR] += min(field.temperature - temperature, image[0])
    phi += temperature * total[fields.ENTROPY] - 0.5 * a * out[layout.SELF_OVERLAP]
    for j in range(field.terms):
        image[space.work.ports[j, COLUMN]] = loadings.overlap[j]
        phi += loadings.c[j] * loadings.overlap[j] * (1.0 if j < modes else 0.5)
    out[layout.CHI], out[layout.QUARTIC] = image[-1], max(total[fields.REPLICON], 0.0)
    out[layout.SPIN_ENTROPY], out[layout.MEAN_PHI] = total[fields.ENTROPY], phi
    out[layout.MAGNETISATION] = total[fields.MEAN]


@small
def _respond(total: Array, loadings: Loadings, count: int, temperature: float) -> None:
    """A derivative by Δ is half of two by h, and ∂φ/∂Γ = (g + Tφ″)/2."""
    response, q, chi = loadings.response, count, count + 1
    for j in range(count):
        bend, slant = loadings.bend[j], loadings.slant[j]
        response[j, q], response[j, chi] = 0.5 * bend, 0.5 * (slant + temperature * bend)
        response[q, j], response[chi, j] = slant, bend
        for i in range(j):
            response[i, j] = response[j, i]
    response[q, q], response[q, chi] = 0.5 * total[fields.Q_CURVATURE], -total[fields.Q_BY_A]
    response[chi, q] = 0.5 * total[fields.THIRD]
    response[chi, chi] = response[q, q] + temperature * response[chi, q]
