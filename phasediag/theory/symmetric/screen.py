"""A cheap bound that clears most symmetric states of hiding a plateau. See `parisi.plateau`.

At x = 1 a step of variance d shows a unit its own value, with the precision γ = d/T². Its thermal
variance v then falls at the rate E v², which itself changes by at most B² E v² − 6 (E v²)²/E v if
the unit's values span B. With V = Tχ and u = T²R/(V B²), that bounds the rise:

    δ ≤ V [1 − (1 + 5u (exp(γB²) − 1))^(−1/5)]

If this map has no fixed point above 0, the true one has none.

At T = 0 every AT-stable state is clear. No field then lies on a jump of φ′, so only the continuous
units have a rise, δ/T = E[1/a − 1/(a + d/T)]. That map is concave, and its slope at 0 is below 1.
"""

import math

from phasediag.runtime.jit import Record, compiled
from phasediag.theory import bond
from phasediag.theory.records import Room

FALL, LOWEST = 0.8, 1e-4
"""Each sweep lowers δ to this share at most, until it is this share of V."""
CONCAVE = 1 / 6
"""From this u on, the bound is concave."""


def screen(room: Room) -> None:
    """Sweep the bound down from δ = V. The state is `suspect` if it ever rises.

    It is clear once the map is nowhere steeper than 1 or, just past the AT line, than at δ = 0.
    """
    point, layers, averages = room.point[0], room.layers, room.averages
    point.suspect, steepest = False, max(point.at_eigenvalue, 1.0) + point.slack
    for i in range(len(layers)):
        layers[i].rise = averages[i].temperature * averages[i].chi
    for _ in range(math.ceil(math.log(LOWEST) / math.log(FALL))):
        for k in range(len(layers)):  # The odd layers go first.
            i = 2 * k + 1 if 2 * k + 1 < len(layers) else 2 * (k - len(layers) // 2)
            layer, bound = layers[i], _bound(room, layers[i], averages[i])
            point.suspect = point.suspect or not (i % 2 or bound <= layer.rise)
            layer.rise = bound if i % 2 else min(bound, FALL * layer.rise)
        if point.suspect or bond.noise_eigenvalue(room) < steepest:
            return


@compiled
def squared_span(layer: Record) -> float:
    """B². That of an unbounded unit is four times the largest variance of its tails and jumps."""
    if layer.unbounded:
        return 4.0 * layer.temperature / layer.potential + layer.leap * layer.leap
    return layer.span * layer.span


@compiled
def _bound(room: Room, layer: Record, own: Record) -> float:
    """That of a layer's δ. Its `slope` becomes a bound on δ/d, here and at any lower d."""
    d, T, square = 0.0, own.temperature, squared_span(layer)
    for side in range(2):
        if (b := layer.below if side == bond.FROM_BELOW else layer.above) >= 0:
            other, _, coupling = bond.neighbour(room.bonds[b], side)
            d += coupling * room.layers[other].rise
    layer.slope, variance, height = own.replicon, T * own.chi, d * square / (T * T)
    if not (variance > 0 and height > 0):
        return 0.0
    u = T * own.replicon / (own.chi * square)
    if u < CONCAVE:
        layer.slope *= math.expm1(min(height, 200.0)) / min(height, 200.0)
    return (
        variance
        if height > 200
        else -variance * math.expm1(-0.2 * math.log1p(5.0 * u * math.expm1(height)))
    )
