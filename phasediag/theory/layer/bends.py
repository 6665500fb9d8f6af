"""The fields at which a unit's φ′ bends or jumps, and panels of quadrature that crowd towards them.

φ′ bends where the likeliest s reaches the end of an interval, and jumps where another piece takes
over. Heat blurs a bend over the width √(aT), and a jump over 2T/height. The nearest singularity of
φ lies at least π/2 of those widths from the real axis.
"""

import math

import numpy as np

from phasediag.runtime.jit import Record, compiled, inlined
from phasediag.theory.layer.unit import DECAY, advantage, of_piece, thermal
from phasediag.theory.records import Room

NODES, WEIGHTS = np.array(np.polynomial.legendre.leggauss(16)) / 2 + [[0.5], [0]]
"""The Gauss–Legendre rule of a panel, on [0, 1]."""
SHARP = 1e-12
"""A narrower bend, over the size of the field, is lost in round-off. Panels just end on it."""
TAIL = 36.0
"""A tail of the field whose weight is exp(−TAIL) is lost in round-off."""
CROWDED = 0.7
"""Two pieces have a variance of 1/4 of their jump squared. Above this share, others count too."""
_HALF = 0.5 ** (1 / 3)
"""A jump of this height adds half as much to E φ″² as one of height 1."""


def most_bends(pieces: int) -> int:
    """More than a unit of so many pieces can have."""
    return pieces * (3 * pieces + 5) + 1


@inlined
def list_bends(room: Room, layer: Record, far: float) -> None:
    """List a layer's bends, and its jumps between the fields −far and far."""
    pieces, T = room.pieces, layer.temperature
    layer.n_bends, layer.jumps, layer.leap = 0, False, 0.0
    for i in range(layer.first_piece, layer.end_piece):
        piece = pieces[i]
        a, length = layer.potential + piece.a, piece.high - piece.low
        width = max(math.sqrt(max(a, 0.0) * T), 2.0 * T / length)
        for j in range(layer.first_piece, layer.end_piece if length > 0 else 0):
            other = pieces[j]
            for k, s in enumerate(_meetings(piece, other)):
                # If a ≤ 0, the unit jumps from one end to the other. Each is given half of that.
                place, jump = (s, 0.0) if a > 0 else (piece.low + 0.5 * length, length * _HALF)
                inside = a > 0 and piece.low < s < piece.high and other.low <= s <= other.high
                new = math.fabs(s) < math.inf and not (k and s == other.low)
                if new and (i == j or inside) and _is_felt(room, layer, j, a * place - piece.b):
                    _add_bend(room, layer, a * place - piece.b, width, jump)
    if layer.end_piece - layer.first_piece > 1:
        _add_jumps(room, layer, far)


@compiled
def _meetings(piece: Record, other: Record) -> tuple[float, float, float]:
    """The s at which the peak of an interval may meet that of another piece, with no jump."""
    return other.low, other.high, (piece.b - other.b) / (piece.a - other.a)


@compiled
def _add_bend(room: Room, layer: Record, field: float, width: float, jump: float) -> None:
    """Where two pieces only touch, round-off leaves a jump of about its own square root."""
    bend = room.bends[min(layer.n_bends, len(room.bends) - 1)]
    bend.field, bend.width, bend.jump = field, width, jump * (jump * jump > SHARP)
    layer.jumps, layer.leap = layer.jumps or bend.jump > 0, layer.leap + bend.jump
    layer.n_bends = min(layer.n_bends + 1, len(room.bends))


@compiled
def _best_rival(room: Room, layer: Record, i: int, h: float) -> tuple[int, float]:
    """The likeliest piece in the field h, and its lead over piece i less any round-off."""
    pieces, a, T = room.pieces, layer.potential, layer.temperature
    own, rival, most = of_piece(pieces[i], h, a, T), i, 0.0
    for j in range(layer.first_piece, layer.end_piece):
        other = own if j == i else of_piece(pieces[j], h, a, T)
        size = math.fabs(h * (other.place - own.place)) + math.fabs(other.cost - own.cost) + T
        lead = advantage(other, own, h, T) - SHARP * size
        if lead > most:
            rival, most = j, lead
    return rival, most


@compiled
def _is_felt(room: Room, layer: Record, i: int, h: float) -> bool:
    """Whether piece i has any weight in the field h."""
    if layer.end_piece - layer.first_piece == 1:
        return True
    return _best_rival(room, layer, i, h)[1] < DECAY * layer.temperature + SHARP * h * h


@compiled
def _add_jumps(room: Room, layer: Record, far: float) -> None:
    """Follow the likeliest piece as the field rises.

    The lead of another piece can turn only where their peaks meet. So it overtakes before the next
    such field exactly if it is ahead there. Where further pieces share the weight at a jump, φ′
    rises more steeply than that jump would have it, and a narrower bend is added.
    """
    a, T, h = layer.potential, layer.temperature, -far
    leader = _best_rival(room, layer, layer.first_piece, h)[0]
    while h < far and layer.n_bends < len(room.bends):
        ahead, rival, jump = min(_next_turn(room, layer, leader, h), far), leader, 0.0
        for _ in range(layer.end_piece - layer.first_piece):
            best = _best_rival(room, layer, leader, ahead)[0]
            if best in (leader, rival):
                break
            rival, (ahead, jump) = best, _overtaking(room, layer, (leader, best), h, ahead)
        if rival != leader:
            _add_bend(room, layer, ahead, 2.0 * T / jump, jump)
            unit = thermal(room.pieces, layer.first_piece, layer.end_piece, ahead, a, T)
            if T * unit.chi > CROWDED * jump * jump > CROWDED * SHARP:
                _add_bend(room, layer, ahead, math.sqrt(T / unit.chi), 0.0)
        h, leader = ahead, rival


@compiled
def _next_turn(room: Room, layer: Record, leader: int, h: float) -> float:
    """The next field above h at which the leader's peak may meet that of another piece."""
    pieces, found = room.pieces, math.inf
    for j in range(layer.first_piece, layer.end_piece):
        for moving, other in ((leader, j), (j, leader)):
            piece, a = pieces[moving], layer.potential + pieces[moving].a
            for s in _meetings(piece, pieces[other]):
                turn = a * (s if a > 0 else 0.5 * (piece.low + piece.high)) - piece.b
                if j != leader and piece.low < piece.high and h < turn < found:
                    found = turn
    return found


@compiled
def _overtaking(
    room: Room, layer: Record, pair: tuple[int, int], low: float, high: float
) -> tuple[float, float]:
    """The field between two others at which the second piece overtakes the first, and the jump.

    It takes Newton's steps, and halves the bracket where they would leave it.
    """
    pieces, a, T, h, jump = room.pieces, layer.potential, layer.temperature, high, 0.0
    for _ in range(100):
        own, other = of_piece(pieces[pair[0]], h, a, T), of_piece(pieces[pair[1]], h, a, T)
        lead, jump = advantage(other, own, h, T), other.mean - own.mean
        low, high = (low, h) if lead > 0 else (h, high)
        aim = h - lead / jump
        last, h = h, aim if jump > 0 and low <= aim <= high else 0.5 * (low + high)
        if math.fabs(h - last) <= SHARP * (math.fabs(jump) + 1e-3 * math.fabs(h)):
            break
    return h, math.fabs(jump)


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
