"""Gauss–Hermite quadrature over a Gaussian field that is narrow beside the bends of its unit."""

import math

from phasediag.runtime.jit import Record, compiled
from phasediag.theory.layer.bends import blurred_reach
from phasediag.theory.layer.unit import Thermal, phi
from phasediag.theory.records import Room

FROZEN = 1.5
"""Beyond this many times the `blurred_reach` of its jumps, a discrete unit has just one value."""
DISTANT = 0.4
"""A bend at some distance from the mean field counts as being this fraction of that wide."""


@compiled
def clear(out: Record) -> None:
    """Set all the averages to 0."""
    out.phi = out.magnetisation = out.chi = out.third = out.fourth = out.q = out.q_slope = 0.0
    out.q_curvature = out.q_by_reaction = out.replicon = out.entropy = out.error = 0.0


@compiled
def choose_rule(
    room: Room, layer: Record, mean: float, variance: float, distant: float, out: Record
) -> int:
    """The first node of the smallest rule that is exact, or −1 if none is.

    A rule serves a field that is narrow beside the width of every bend. A bend counts as no
    narrower than `distant` times its distance. The first rule has one node, and also serves a
    frozen unit.
    """
    bends, rules = room.bends, room.rules
    spread, width, frozen = math.sqrt(variance), math.inf, layer.discrete
    for i in range(layer.n_bends):
        bend = bends[i]
        distance = math.fabs(mean - bend.field)
        frozen = frozen and distance > FROZEN * blurred_reach(bend.width, variance)
        width = min(width, max(bend.width, distant * distance))
    first = 0
    while first < len(rules) and not max(spread / width, 1e-300 * spread) <= rules[first].widest:
        first += rules[first].n_nodes
    out.hermite = first < len(rules)
    return first if out.hermite else 0 if frozen else -1


@compiled
def add_node(
    unit: Thermal, h: float, weight: float, T: float, T_machine: float, out: Record
) -> None:
    """Add a multiple of the unit in the field h to the averages."""
    s, chi = unit.mean, unit.chi
    out.phi += weight * phi(unit, h, T_machine)
    out.magnetisation += weight * s
    out.chi += weight * chi
    out.third += weight * unit.third
    out.fourth += weight * unit.fourth
    out.q += weight * s * s
    out.q_slope += weight * 2.0 * s * chi
    out.q_curvature += weight * 2.0 * (chi * chi + s * unit.third)
    out.q_by_reaction += weight * s * (2.0 * s * chi + T * unit.third)
    out.replicon += weight * chi * chi
    out.entropy += weight * unit.entropy
