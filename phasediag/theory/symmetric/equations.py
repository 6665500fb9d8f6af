"""The replica-symmetric equations x = F(x), and their Jacobian.

Each layer's field gives m̄ = E[v φ′], m = E[u φ′], q = E φ′² and χ = E φ″. A derivative of these by
c is one by h, with a factor v. One by Δ is half of two by h, and ∂φ/∂Γ = (φ′² + Tφ″)/2.
"""

import math
from typing import NamedTuple

from phasediag.runtime.jit import Record, call_routine, compiled, index, inlined
from phasediag.theory import bond, corner
from phasediag.theory.layer.average import average_layer
from phasediag.theory.policy import is_paramagnet
from phasediag.theory.records import LOWER_OVERLAP, POTENTIAL, UPPER_OVERLAP, Room
from phasediag.theory.state import measure_groups, read_state

SLOWER = 0.3
"""How much more slowly a potential flows than q and χ. See `potential`."""
LEAST_PIVOT = 1e-12
"""The pivot of a y is about a, but no less than this, so that it keeps some digits."""


class Equation(NamedTuple):
    """One right-hand side F, and its derivatives by its layer's field.

    Its derivative by the c of each term is in that term's `by_c`.
    """

    slot: int  # That of its unknown.
    image: float  # F
    by_bias: float
    by_variance: float  # ∂F/∂Δ
    by_reaction: float  # ∂F/∂Γ


def evaluate(room: Room) -> None:
    """Fill in every layer's averages, each unknown's F(x) − x, and the Jacobian."""
    point, layers, averages, jacobian = room.point[0], room.layers, room.averages, room.jacobian
    measure_groups(room)
    read_state(room)
    for row in range(point.n_unknowns):
        for column in range(2 * point.band + 1):
            jacobian[row, column] = 0.0
    point.residual, point.error, point.exhausted = 0.0, 0.0, False
    for i in range(len(layers)):
        layer = layers[i]
        bond.gather_noise(room, layer)
        bond.gather_terms(room, layer)
        layer.potential = layer.bare_potential - layer.reaction
        if not math.fabs(layer.potential) + layer.variance + layer.signal < math.inf:
            point.residual = math.inf
            break
        corner.set_temperature(point, layer)
        if layer.unbounded:
            call_routine(layer.set_potential, (room, i))
        call_routine(layer.find_bends, (room, i))
        average_layer(room, i)
        bond.add_retrieved(room, layer, averages[i])
        _add_layer(room, layer, averages[i])
    point.fresh = False


@inlined
def _add_layer(room: Room, layer: Record, own: Record) -> None:
    """Add the equations of a layer's overlaps, q, χ and y, from its `own` averages.

    They keep the paramagnet's q at 0, whether or not that is stable.
    """
    point, terms, pair_chi, T = room.point[0], room.terms, room.pair_chi, layer.temperature
    count, free = layer.n_overlaps, not is_paramagnet(point)
    own.q, own.chi, own.replicon = max(own.q, 0.0) * free, max(own.chi, 0.0), max(own.replicon, 0.0)
    own.temperature, point.error = T, max(point.error, own.error)
    for i in range(count):
        term = terms[i]
        for j in range(count):
            terms[j].by_c = pair_chi[max(i, j), min(i, j)]
        slot, by_reaction = term.slot + term.side, 0.5 * (term.q_slope + T * term.third)
        _add(room, layer, Equation(slot, term.overlap, term.chi, 0.5 * term.third, by_reaction))
    for j in range(count):
        terms[j].by_c = terms[j].q_slope
    by_variance = 0.5 * own.q_curvature * free
    _add(room, layer, Equation(layer.q_slot, own.q, own.q_slope, by_variance, own.q_by_reaction))
    if layer.chi_slot >= 0:
        for j in range(count):
            terms[j].by_c = terms[j].third
        slot, by_reaction = layer.chi_slot, 0.5 * (own.q_curvature + T * own.fourth)
        _add(room, layer, Equation(slot, own.chi, own.third, 0.5 * own.fourth, by_reaction))
    if layer.unbounded:  # See `potential`.
        for j in range(count):
            terms[j].by_c = 0.0
        a0, y = layer.bare_potential, room.unknowns[layer.y_slot].value
        rate = SLOWER / max(a0, layer.reaction)
        image = y + rate * (a0 - layer.reaction - layer.potential)
        _add(room, layer, Equation(layer.y_slot, image, 0.0, 0.0, -rate))


@compiled
def _add(room: Room, layer: Record, equation: Equation) -> None:
    """Record an equation's F(x) − x, and add its row to the Jacobian.

    An unbounded layer's averages feel Γ only through a, so ∂/∂ln a = −a ∂/∂Γ takes its place. That
    ln a follows y, and the variance of the whole field.
    """
    point, terms, own = room.point[0], room.terms, room.unknowns[equation.slot]
    own.image, own.by_bias = equation.image, equation.by_bias
    own.excess = (own.image - own.value) / own.stretch
    miss = math.fabs(own.excess)
    point.residual = max(point.residual, miss) if miss == miss else math.inf
    by_variance, by_reaction, by_y = equation.by_variance, equation.by_reaction, 0.0
    if layer.unbounded:
        if own.role == POTENTIAL:
            by_log = layer.potential * by_reaction
            by_y = 1.0 + min(by_log * layer.log_by_y, -LEAST_PIVOT)
        else:
            by_log, by_reaction = -layer.potential * by_reaction, 0.0
            by_y = by_log * layer.log_by_y
        by_variance += by_log * layer.log_by_variance
        for j in range(layer.n_terms):
            terms[j].by_c += 2.0 * by_log * layer.log_by_variance * terms[j].covariance
    _add_row(room, layer, equation.slot, by_variance, by_reaction, by_y)


@inlined
def _add_row(
    room: Room, layer: Record, slot: int, by_variance: float, by_reaction: float, by_y: float
) -> None:
    """Add an equation to the Jacobian, from its slopes in Δ, Γ and y, and each term's `by_c`.

    An overlap enters two rows and two columns, those of (m − m̄)/2 and of (m + m̄)/2. See `linear`.
    """
    terms, jacobian, role = room.terms, room.jacobian, room.unknowns[slot].role
    first, paired = slot - (role == UPPER_OVERLAP), role >= LOWER_OVERLAP
    for row in range(first, first + 1 + paired):
        share = 1.0 if not paired else 0.5 if row >= slot else -0.5
        middle, line = room.point[0].band - row, index(row)
        if layer.unbounded:
            jacobian[line, index(middle + layer.y_slot)] += share * by_y
        for j in range(layer.n_overlaps):
            term = terms[j]
            entry = share * term.by_c * term.c_by_overlap
            jacobian[line, index(middle + term.slot)] += entry if term.side else -entry
            jacobian[line, index(middle + term.slot + 1)] += entry
        for side in range(2):
            if (b := layer.below if side == bond.FROM_BELOW else layer.above) >= 0:
                place, _, coupling = bond.neighbour(room.bonds[b], side)
                other = room.layers[place]
                jacobian[line, index(middle + other.q_slot)] += share * coupling * by_variance
                if other.chi_slot >= 0:
                    jacobian[line, index(middle + other.chi_slot)] += share * coupling * by_reaction
