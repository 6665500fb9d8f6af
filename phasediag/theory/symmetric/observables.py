"""The readings of a replica-symmetric state: its thermodynamics, and its AT stability."""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, call_routine, compiled, inlined
from phasediag.theory import bond, corner, readings
from phasediag.theory.protocol import ERROR, FREE_ENERGY, SCALE
from phasediag.theory.records import Room
from phasediag.theory.tolerances import TOLERANCES

MARGINAL = TOLERANCES.marginal
NEARLY_STABLE = 1.001
"""Below this AT eigenvalue a state is screened, so that those on the line surely are."""
EMPTY = 1e-13
"""A q below this is round-off."""


@inlined
def observe(room: Room, found: Array) -> None:
    """Fill in a state's readings.

    The scale of energy includes the units' own potential, which can far exceed the parameters.
    """
    point, layers, averages = room.point[0], room.layers, room.averages
    T, hermite, warmed, continuous = point.temperature, True, False, False
    f, e, s = bond.thermodynamics(room, T)
    scale = bond.energy_scale(room, T)
    for i in range(len(layers)):
        layer, own, place = layers[i], averages[i], readings.FIRST_LAYER + readings.PER_LAYER * i
        found[place + readings.CHI] = own.chi
        found[place + readings.SELF_OVERLAP] = bond.self_overlap(own)
        found[place + readings.LOG_POTENTIAL] = layer.log_potential if layer.unbounded else 0.0
        scale += 0.5 * layer.share * math.fabs(layer.bare_potential) * (own.q + T * own.chi)
        hermite, continuous = hermite and own.hermite, continuous or not layer.discrete
        warmed = warmed or layer.temperature > max(T, corner.ZERO)
    found[FREE_ENERGY], found[SCALE] = f if point.converged else math.inf, scale
    found[readings.ENERGY], found[readings.ENTROPY] = e, -math.inf if continuous and not T else s
    found[ERROR], found[readings.RESIDUAL] = point.error, point.residual
    found[readings.F_ERROR] = scale * (point.error + (100 * corner.FLOOR if warmed else 1e-12))
    found[readings.USED_HERMITE], found[readings.AMPLITUDE] = hermite, point.strongest
    found[readings.SADDLE], found[readings.FOOT] = not point.stable, 0.0
    _replica_stability(room, found)
    point.suspect = False
    if point.screen and T > 0 and point.converged and point.at_eigenvalue < NEARLY_STABLE:
        call_routine(point.screen, (room,))
    found[readings.SUSPECT] = point.suspect


@compiled
def _replica_stability(room: Room, found: Array) -> None:
    """The AT eigenvalue λ, its verdict, and a margin that is finite at T = 0.

    A glass with no field is always unstable, by Poincaré's inequality. Its λ exceeds 1 only by the
    square of its distance from the paramagnet, which round-off hides, so its margin is q/Q. As T
    falls, λ grows as 1/T between two layers that jump, and as 1/√T beside one. So there the margins
    are T(λ − 1) and T(λ² − 1), over the scale. At T = 0 the margin is the `_activity`.
    λ is reported on the side of 1 that the verdict is.
    """
    point, layers, bonds, averages = room.point[0], room.layers, room.bonds, room.averages
    T, eigenvalue, most_jumping, activity = point.temperature, point.at_eigenvalue, 0, -math.inf
    for b in range(len(bonds)):
        low, up = layers[bonds[b].lower], layers[bonds[b].upper]
        jumping = int(low.jumps) + int(up.jumps)
        most_jumping = max(most_jumping, jumping)
        if jumping and bonds[b].sigma > 0 and not T:
            for i in (bonds[b].lower, bonds[b].upper):
                activity = max(activity, _activity(layers[i], averages[i].q))
    excess, glass = eigenvalue - 1.0, point.even and not point.strongest and point.largest_q > 0
    if glass:
        for i in range(len(layers)):
            excess = max(excess, averages[i].q / bond.self_overlap(averages[i]), 2 * MARGINAL)
    infinite = activity > 0
    broken, eigenvalue = infinite or excess > MARGINAL, math.inf if infinite else eigenvalue
    if most_jumping:
        excess *= max(T, corner.ZERO) / found[SCALE] * (1.0 if most_jumping == 2 else 2.0 + excess)
    if activity > -math.inf and (infinite or not broken):
        excess = activity
    found[readings.AT_EIGENVALUE] = max(eigenvalue, 1 + 3e-16) if broken else min(eigenvalue, 1.0)
    found[readings.AT_MARGIN], found[readings.BROKEN] = excess, broken


@compiled
def _activity(layer: Record, q: float) -> float:
    """A number that is positive if some of a layer's units are not 0, at T = 0.

    Their noise then brings some of a neighbour's units to each of its jumps, however few.
    """
    if q > EMPTY or layer.bias_std > 0:
        return max(math.sqrt(q), layer.bias_std)
    rectified = layer.threshold > -math.inf and not corner.may_jump(layer)
    return layer.bias - layer.threshold if rectified else -1.0
