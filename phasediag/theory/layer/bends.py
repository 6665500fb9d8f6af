"""The fields at which a unit's φ′ bends or jumps, and panels of quadrature that crowd towards them.

φ′ bends where the likeliest s reaches the end of an interval, and jumps where another piece takes
over. Heat blurs a bend over the width √(aT), and a jump over 2T/height. The nearest singularity of
φ lies at least π/2 of those widths from the real axis.
"""

import math

import numpy as np

from phasediag.runtime.jit import Record, compiled, inlined
from phasediag.theory.layer.unit import DECAY, advantage, of_piece
from phasediag.theory.records import Room

NODES, WEIGHTS = np.array(np.polynomial.legendre.leggauss(16)) / 2 + [[0.5], [0]]
"""The Gauss–Legendre rule of a panel, on [0, 1]."""
SHARP = 1e-12
"""A narrower bend, over the size of the field, is lost in round-off. Panels just end on it."""
TAIL = 36.0
"""A tail of the field whose weight is exp(−TAIL) is lost in round-off."""
_HALF = 0.5 ** (1 / 3)
"""A jump of this height adds half as much to E φ″² as one of height 1."""


@inlined
def list_bends(room: Room, layer: Record, far: float) -> None:
    """List a layer's bends, and its jumps between the fields −far and far."""
    pieces, T = room.pieces, layer.temperature
    layer.n_bends, layer.jumps, layer.leap = 0, False, 0.0
    for i in range(layer.first_piece, layer.end_piece):
        piece = pieces[i]
        a, length = layer.potential + piece.a, piece.high - piece.low
        width = max(math.sqrt(max(a, 0.0) * T), 2.0 * T / length)
        for end in (piece.low, piece.high):
            if length > 0 and math.fabs(end) < math.inf:
                # If a ≤ 0, the unit jumps from one end to the other. Each is given half of that.
                place, jump = (end, 0.0) if a > 0 else (piece.low + 0.5 * length, length * _HALF)
                _add_bend(room, layer, a * place - piece.b, width, jump)
        for j in range(layer.first_piece, layer.end_piece):
            other = pieces[j]  # Two pieces that peak at the same s make a bend with no jump.
            s = other.low if other.low == other.high else (piece.b - other.b) / (piece.a - other.a)
            if j != i and piece.low < s < piece.high and other.low <= s <= other.high:
                _add_bend(room, layer, a * s - piece.b, width, 0.0)
    if layer.end_piece - layer.first_piece > 1:
        _add_jumps(room, layer, far)


@compiled
def _add_bend(room: Room, layer: Record, field: float, width: float, jump: float) -> None:
    """Where two pieces only touch, round-off leaves a jump of about its own square root."""
    bend, layer.n_bends = room.bends[layer.n_bends], layer.n_bends + 1
    bend.field, bend.width, bend.jump = field, width, jump * (jump * jump > SHARP)
    layer.jumps, layer.leap = layer.jumps or bend.jump > 0, layer.leap + math.fabs(bend.jump)


@compiled
def _add_jumps(room: Room, layer: Record, far: float) -> None:
    """Follow the likeliest piece as the field rises.

    Between two bends each piece's φ is a parabola, which tells where another overtakes it. Heat
    deforms the parabolas, so Newton's method corrects that place.
    """
    pieces, bends = room.pieces, room.bends
    a, T, h, leader = layer.potential, layer.temperature, -far, layer.first_piece
    ends = layer.n_bends
    while h < far and layer.n_bends < len(bends):
        own, step, rival = of_piece(pieces[leader], h, a, T), math.inf, leader
        for i in range(ends):
            step = min(step, bends[i].field - h) if bends[i].field > h + SHARP * far else step
        for i in range(layer.first_piece, layer.end_piece):
            other = of_piece(pieces[i], h, a, T)
            gap, slope = -advantage(other, own, h, T), other.mean - own.mean
            rate = slope + math.sqrt(max(slope * slope + 2.0 * gap * (other.chi - own.chi), 0.0))
            ahead = -math.inf if h == -far and gap < 0 else 2.0 * gap / rate
            if ahead < step and (rate > 0 or ahead == -math.inf):
                step, rival = ahead, i
        h += max(step, 0.0)
        if rival != leader and -math.inf < step and h < far:
            jump = 0.0
            for _ in range(30):
                own, other = of_piece(pieces[leader], h, a, T), of_piece(pieces[rival], h, a, T)
                jump = other.mean - own.mean
                change = advantage(other, own, h, T) / jump if jump * jump > SHARP else 0.0
                h -= change
                if math.fabs(change) <= SHARP * math.fabs(jump):
                    break
            _add_bend(room, layer, h, 2.0 * T / math.fabs(jump), jump)
        leader = rival


@compiled
def panel_end(room: Room, layer: Record, left: float, widest: float, size: float) -> float:
    """Where a panel that begins at `left` must end. `size` is that of the field.

    Near a bend, a panel's far end is at most four times as distant as its near one. A discrete
    unit's φ′ is constant beyond DECAY widths, so there the bend is no longer near.
    """
    bends = room.bends
    right = left + widest
    for i in range(layer.n_bends):
        bend, sharp = bends[i], bends[i].width < SHARP * size
        ahead, width = bend.field - left, max(bend.width, SHARP * size)
        near = 0.0 if sharp else DECAY * width if layer.discrete else math.inf
        if ahead > sharp * width:  # A sliver would put its nodes on the jump itself.
            right = min(right, bend.field - (0.0 if ahead < 1.5 * width else min(ahead / 4, near)))
        elif -ahead < near:
            right = min(right, left + max(width, -3.0 * ahead))
    return right


@compiled
def sharp_replicon(bend: Record, T: float, size: float) -> float:
    """∫ φ″² dh across a jump that is too sharp for the panels, and otherwise 0."""
    return bend.jump * bend.jump * bend.jump / (6.0 * T) if bend.width < SHARP * size else 0.0


@compiled
def blurred_reach(width: float, variance: float) -> float:
    """How far a jump of φ′ is felt through Gaussian noise: Chernoff's bound, at its best rate."""
    scale = max(0.5 * width, math.sqrt(0.5 * variance / TAIL))
    return 0.5 * variance / scale + TAIL * scale
