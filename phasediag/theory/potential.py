"""The potential a = a₀ − Γ that the reaction leaves to an unbounded layer, here in units of a₀.

Below a high threshold only a few units are active, so a must be tiny for them to carry the layer's
q. It can then lie far below the round-off of a₀ − Γ. So y = ln a is an unknown of its own, which
also keeps a positive wherever a step may lead. Its equation a = a₀ − Γ is written as the fixed
point of F(y) = y + rate × (a₀ − Γ − a). Γ answers y only by way of both layers' q, so the rate is
low: at their own pace, y would overshoot and circle the solution.

Let ε² be the weight of the field's tail above the threshold. The active units add about ε²/a² to q,
so nothing depends on ln a between the places where a is small and where it has fallen to ε. To give
that plateau no length, y is taken from 2 sinh y = a − ε/a. With no threshold, ε is 1 and y is ln a.
"""

import math

from phasediag.runtime.jit import Record, compiled
from phasediag.theory.bond import FROM_ABOVE, neighbour, noise_eigenvalue
from phasediag.theory.policy import SEED_MODES
from phasediag.theory.records import EVALUATE, Room
from phasediag.theory.tolerances import TOLERANCES

RESOLVED = 1e-6
"""A start takes a₀ − Γ for its a if that is above this, and otherwise guesses a from its q."""
LEAST = 1e-50
"""The averages take no smaller a than this. See `layer.general.by_panels`."""
FAINT = TOLERANCES.faint


@compiled
def _log_tail(layer: Record) -> tuple[float, float]:
    """ln ε, and its derivative by the field's variance."""
    variance, gap = layer.variance + layer.signal, layer.threshold - layer.bias
    z2 = min(gap * gap / variance, 1e12) if gap > 0 else 0.0
    slope = (0.25 * z2 + 0.75 * z2 / (1.0 + z2)) / variance if 0 < z2 < 1e12 else 0.0
    return -0.25 * z2 - 0.75 * math.log1p(z2), slope


@compiled
def _first_guess(layer: Record, exact: bool) -> float:
    """The y of a state, from its ln a if it is `exact` and has one, and otherwise from a₀ − Γ.

    Its q gives y too, but only roughly. That serves where a₀ − Γ is not resolved. It also bounds y
    from below, unless the state is `exact`: a start's a₀ − Γ may be tiny by chance.
    """
    left = 1.0 - layer.reaction / layer.bare_potential
    log_potential = layer.log_potential if exact else math.nan
    noise = (layer.variance + layer.signal) / layer.bare_potential**2
    by_q = -math.asinh(0.5 * math.sqrt(min((layer.q + 1e-300) / (noise + 1e-300), 1 / RESOLVED)))
    if math.isnan(log_potential) and left < RESOLVED:
        return by_q
    log_potential = math.log(left) if math.isnan(log_potential) else log_potential
    y = math.asinh(0.5 * (math.exp(log_potential) - math.exp(_log_tail(layer)[0] - log_potential)))
    return y if exact or not noise else max(y, by_q - 1.0)


def set_potential(room: Room, i: int) -> None:
    """Give an unbounded layer its a, and the slopes of ln a in y and in the field's variance."""
    point, layer = room.point[0], room.layers[i]
    own = room.unknowns[layer.y_slot]
    if point.fresh:
        own.value = room.x[own.layer, own.column] = _first_guess(layer, point.goal == EVALUATE)
    y, point.exhausted = own.value, point.exhausted or layer.potential <= 0
    (log_tail, slope), p = _log_tail(layer), 2.0 * math.sinh(y)
    total = max(math.sqrt(p * p + 4.0 * math.exp(log_tail)), 1e-150)  # a + ε/a
    larger = math.log(0.5 * (math.fabs(p) + total))
    layer.log_potential = larger if p > 0 else log_tail - larger
    a = math.exp(layer.log_potential)
    layer.log_by_y = 2.0 * math.cosh(y) / total
    layer.log_by_variance = slope * math.exp(log_tail - layer.log_potential) / total
    layer.potential = layer.bare_potential * max(a, LEAST)


def restrain(room: Room) -> None:
    """Cut the step of each y where two adjacent unbounded layers would drive each other's q away.

    Each layer's q follows its Δ with a slope that grows as 1/a². A step may no more than halve the
    distance of their loop's gain from 1, and past 1 it must turn back. The other unknowns go on. As
    q grows the reaction of the bounded layers falls, and a no longer needs to.
    """
    layers, averages = room.layers, room.averages
    for i in range(len(layers)):
        slope = min(0.5 * averages[i].q_curvature, averages[i].q / (layers[i].variance + 1e-300))
        layers[i].slope = max(slope, 0.0) if layers[i].unbounded else 0.0
    gain = noise_eigenvalue(room)
    for i in range(len(layers) if gain > 0 else 0):
        if layers[i].unbounded:
            own = room.unknowns[layers[i].y_slot]
            own.step = max(own.step, 0.5 * math.log(2.0 * gain / (1.0 + gain)) / layers[i].log_by_y)


@compiled
def column_gain(room: Room) -> float:
    """What a column gains in the visible layer's χ by taking over the active units' share of q.

    A column's growth is 1 − a/2, so it always sets in with a jump, to an overlap of about √a. Where
    a is tiny, the free energy cannot resolve that jump, and this gain stands for it. An overlap m
    replaces Gaussian noise of variance c² = (w²m)² by loadings, whose kurtosis K changes χ by
    (K − 3) c² E φ⁗/6. As a → 0 the state jumps where that gain equals a, if c² is the active units'
    whole variance over 1.6 + 0.45 K. No more than the faintest overlap that f resolves is counted.
    """
    point, hidden, bond, mode = room.point[0], room.layers[1], room.bonds[0], room.modes[0, -1]
    seeded = room.modes[0, point.seeded_mode]
    refuted = point.action == SEED_MODES and seeded.column and seeded.slot < 0  # The seed has died.
    if refuted or not (mode.column and hidden.threshold > hidden.bias):
        return 0.0
    visible = room.layers[0]
    kurtosis = 3.0 + (room.laws[visible.law].kurtosis / visible.sparsity - 3.0) / mode.copies
    active = 0.5 * hidden.potential * room.averages[1].q_by_reaction  # The part of q ∝ 1/a².
    share = neighbour(bond, FROM_ABOVE)[2] * active / (1.6 + 0.45 * kurtosis)
    return (kurtosis - 3.0) * min(share, (mode.w**2 * FAINT) ** 2) * room.averages[0].fourth / 6.0
