"""Any unit over a Gaussian field, by quadrature in the field itself."""

import math

from phasediag.runtime.jit import Record, compiled
from phasediag.theory.layer import hermite
from phasediag.theory.layer.bends import NODES, WEIGHTS, list_bends, panel_end, sharp_replicon
from phasediag.theory.layer.unit import DECAY, phi, thermal
from phasediag.theory.records import Room

REACH, WIDEST_PANEL = 9.3, 3.2
"""How far the panels extend, and how wide each may be, in standard deviations of the field."""


def find_bends(room: Room, i: int) -> None:
    """List the bends of layer i's unit."""
    layer = room.layers[i]
    spread = math.sqrt(layer.variance + layer.signal) + layer.temperature
    list_bends(room, layer, math.fabs(layer.bias) + 1e4 * spread + math.fabs(layer.potential))


def over_gaussian(room: Room, i: int, mean: float, variance: float, place: int) -> None:
    """The averages of layer i over a Gaussian field. They go to some place in `room.averages`."""
    layer, out, rules, pieces = room.layers[i], room.averages[place], room.rules, room.pieces
    T, T_machine = layer.temperature, room.point[0].temperature
    hermite.clear(out)
    distant = 0.0 if _tail_matters(layer, mean, variance) else hermite.DISTANT
    first = hermite.choose_rule(room, layer, mean, variance, distant, out)
    if first < 0:
        by_panels(room, layer, mean, variance, out)
        return
    for node in range(first, first + rules[first].n_nodes):
        h = mean + math.sqrt(variance) * rules[node].z
        unit = thermal(pieces, layer.first_piece, layer.end_piece, h, layer.potential, T)
        hermite.add_node(unit, h, rules[node].weight, T, T_machine, out)


@compiled
def _tail_matters(layer: Record, mean: float, variance: float) -> bool:
    """Whether the few units above a distant threshold count. Their s² grows as 1/a²."""
    gap = layer.threshold - mean
    return gap > 0 and gap * gap < variance * (2.0 * DECAY - 4.0 * layer.log_potential)


@compiled
def by_panels(room: Room, layer: Record, mean: float, variance: float, out: Record) -> None:
    """Gauss–Legendre panels that crowd towards each bend.

    With z = (h − mean)/spread, Stein's lemma gives E F⁽ⁿ⁾ = E[He_n(z) F]/spreadⁿ. So the sharp
    derivatives of φ′ are not needed. ∂q/∂Γ is E (⅔ φ′³)′ + T E φ′φ‴.
    """
    pieces, bends = room.pieces, room.bends
    T, T_machine, a = layer.temperature, room.point[0].temperature, layer.potential
    spread, first, end = math.sqrt(variance), layer.first_piece, layer.end_piece
    size, onset = math.fabs(mean) + REACH * spread, math.inf
    left, last = mean - REACH * spread, mean + REACH * spread
    if _tail_matters(layer, mean, variance):
        onset, last = layer.threshold, mean + math.hypot(layer.threshold - mean, REACH * spread)
    # An a that would underflow has been raised, and the weight above the threshold makes up for it.
    lift = 2.0 * (math.log(a / layer.bare_potential) - layer.log_potential) if onset < last else 0.0
    base, cubic = thermal(pieces, first, end, mean, a, T).mean, 0.0
    while left < last:
        left = max(left, onset) if left > mean + REACH * spread and onset < last else left
        widest = min(WIDEST_PANEL, 14.0 * spread / (left - mean) if left >= onset else math.inf)
        right = panel_end(room, layer, left, widest * spread, size)
        width = right - left
        for i in range(len(NODES)):
            h, z = left + width * NODES[i], (left - mean + width * NODES[i]) / spread
            weight = math.exp(lift * (left >= onset) - 0.5 * z * z) * WEIGHTS[i] * width
            weight /= math.sqrt(2.0 * math.pi) * spread
            unit = thermal(pieces, first, end, h, a, T)
            s, rise = unit.mean, weight * (unit.mean - base)
            out.phi += weight * phi(unit, h, T_machine)
            out.magnetisation += rise
            out.chi += rise * z / spread
            out.third += rise * (z * z - 1.0) / variance
            out.fourth += rise * z * (z * z - 3.0) / (variance * spread)
            out.q += weight * s * s
            out.q_slope += rise * (s + base) * z / spread
            out.q_curvature += rise * (s + base) * (z * z - 1.0) / variance
            out.replicon += weight * unit.chi * unit.chi
            out.entropy += weight * unit.entropy
            cubic += rise * (s * s + s * base + base * base) * z / spread
        left = right if width > 0 else math.inf
    for i in range(layer.n_bends):
        density = math.exp(-0.5 * (bends[i].field - mean) ** 2 / variance)
        density /= math.sqrt(2.0 * math.pi) * spread
        out.replicon += sharp_replicon(bends[i], T, size) * density
    out.magnetisation += base
    out.q_by_reaction = 2 / 3 * cubic + T * (0.5 * out.q_curvature - out.replicon)
