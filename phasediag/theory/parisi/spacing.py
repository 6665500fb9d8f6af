"""Where the levels lie along the rise, and what holds them there.

A bond's step has the height σ²√(e ẽ). With v for the heights above a level, its place on the bond
is the share s of (v + 2T²)^POWER that lies above it. So the levels crowd towards a cold top.

There are three kinds of staircase. Each step has a *pull* μ, by which its mean AT eigenvalue
exceeds 1.

- FREE: k steps, in which f is stationary in every height. It hardly depends on them in a shallow
  rise, so there a spring keeps them evenly spaced in s.
- SPACED: a stiff spring holds the steps. This converges from far off, and serves as a guess.
- SMOOTH: the full solution. The steps are even in asin √s, averaged over the bonds, and the y bring
  the pulls close to 0. A staircase then differs from a smooth rise mostly by its two end steps.
  Those are so low that the errors fall about as the fourth power of the number of steps.

A jump below the rise is always a free step, with no spring and no pull.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import Record, compiled
from phasediag.theory.parisi.records import FIRST_RISE, FOOT_Q, FREE, SMOOTH, SPACED, Levels
from phasediag.theory.records import Room

POWER = 0.4
LOWEST_SHARE = 0.25
"""The lowest step of a smooth rise gets only this much of a step's places. With no field, the error
of χ_eq is about the square of its rise."""
SHALLOW = 3e-4
"""Below this `height`, a staircase's own equations are too weak to keep its shape."""
PULL_OVER_SAG = 8.0
"""A smooth rise has sag/e + this × μ = 0. With μ = 0 itself, alternate y could swing freely."""
STIFF_SPRING, SOFT_SPRING = 1e-2, 1e-7
"""The stiffness with which a weak field's q₀ is kept from sinking below half of the first rise."""


@compiled
def height(levels: Levels, bond: Record, j: int) -> float:
    """That of step j on a bond."""
    return bond.sigma**2 * math.sqrt(levels.rises[bond.lower, j].e * levels.rises[bond.upper, j].e)


@compiled
def _rises(levels: Levels, bond: Record) -> bool:
    """Whether a bond has noise, and a rise that is more than its layers' source."""
    return bond.sigma > 0 and levels.feet[bond.lower].rises and levels.feet[bond.upper].rises


@compiled
def _lift(point: Record, v: float) -> tuple[float, float]:
    """(v + 2T²)^POWER less its value at v = 0, over that value, and its derivative."""
    top = 2.0 * max(point.temperature, point.floor) ** 2
    lift = math.expm1(POWER * math.log1p(v / top))
    return lift, POWER * (1.0 + lift) / (top + v)


@compiled
def _stride(count: int, full: bool) -> float:
    """A step's share of the places, unless it is the lowest of a smooth rise."""
    return 1.0 / (count - (1.0 - LOWEST_SHARE) * full)


@compiled
def variance_above(point: Record, whole: float, steps: int, count: int, full: bool) -> float:
    """The v of the level some steps below the top, in a rise of `count` steps and some height."""
    place = min(steps * _stride(count, full), 1.0)
    s = math.sin(0.5 * math.pi * place) ** 2 if full else place
    top = 2.0 * max(point.temperature, point.floor) ** 2
    return top * math.expm1(math.log1p(s * _lift(point, whole)[0]) / POWER)


@compiled
def _place_of(
    room: Room, levels: Levels, bond: Record, level: int, full: bool
) -> tuple[float, float, float]:
    """A level's place on a bond, and its derivatives by any height and by those above the level."""
    first, n_steps, above, whole = levels.staircase[0].first, levels.staircase[0].n_steps, 0.0, 0.0
    if not first < level < n_steps:
        return 1.0 * (level == first), 0.0, 0.0
    for j in range(first, n_steps):
        own = height(levels, bond, j)
        above, whole = above + own * (j >= level), whole + own
    (lift, by_above), (total, by_whole) = _lift(room.point[0], above), _lift(room.point[0], whole)
    s = lift / total
    place = 2.0 / math.pi * math.asin(math.sqrt(s)) if full else s
    slope = (1.0 / (math.pi * math.sqrt(s * (1.0 - s))) if full else 1.0) / total
    return place, -slope * s * by_whole, slope * by_above


@compiled
def _add_misfit(room: Room, levels: Levels, j: int, stiffness: float, row: Array) -> None:
    """Add a multiple of ln(step j's share of the places, over its due) to an equation."""
    own, bonds, share, count = levels.staircase[0], room.bonds, 0.0, 0
    full = own.full and own.n_steps - own.first > 2
    for b in range(len(bonds)):
        if _rises(levels, bonds[b]):
            share += _place_of(room, levels, bonds[b], j, full)[0]
            share, count = share - _place_of(room, levels, bonds[b], j + 1, full)[0], count + 1
    wanted = _stride(own.n_steps - own.first, full)
    wanted *= LOWEST_SHARE if full and j == own.first else 1.0
    row[own.value] += stiffness * math.log(share / (count * wanted))
    for b in range(len(bonds)):
        bond = bonds[b]
        for level in range(j, j + 2 if _rises(levels, bond) else j):
            _, by_any, by_above = _place_of(room, levels, bond, level, full)
            factor = (0.5 if level == j else -0.5) * stiffness / share
            for k in range(own.first, own.n_steps):
                slope = factor * (by_any + by_above * (k >= level)) * height(levels, bond, k)
                row[bond.lower * own.stride + FIRST_RISE + k] += slope
                row[bond.upper * own.stride + FIRST_RISE + k] += slope


@compiled
def _shallowness(height: float) -> float:
    """It falls smoothly from 1 to 0 as a height passes `SHALLOW`."""
    return 1.0 / (1.0 + (height / SHALLOW) ** 4)


@compiled
def hold_step(room: Room, levels: Levels, j: int) -> None:
    """Add the equation of step j's pull. The lowest step of a smooth rise has none, and no sag."""
    own, pull = levels.staircase[0], levels.tilts[j].pull
    of_y, of_pull = levels.system[own.first_tilt + j], levels.system[own.first_pull + j]
    if j >= own.first + (own.kind == SMOOTH):
        _add_misfit(room, levels, j, _shallowness(own.height) if own.kind == FREE else 1.0, of_pull)
    if own.kind != SMOOTH or j <= own.first:
        of_pull[own.value], of_pull[own.first_pull + j] = of_pull[own.value] - pull, -1.0
    else:
        of_y[own.first_pull + j] = ratio = PULL_OVER_SAG * (1.0 - _shallowness(own.height))
        of_y[own.value] += ratio * pull


@compiled
def hold_foot(room: Room, levels: Levels, i: int) -> None:
    """Draw a layer's q₀ towards half of its first rise, where it lies if there is no field.

    The equation of q₀ is then as weak as the square of that rise. In a field, the spring falls off
    as the fourth power of the rise over q₀.
    """
    point, own, q, rise = room.point[0], levels.staircase[0], levels.feet[i].q, levels.rises[i, 0].e
    first, share = i * own.stride, rise / (rise + 2.0 * q)
    if point.even and not point.strongest:
        slope = _shallowness(own.breadth) if own.kind == FREE else 1.0
        force = slope * math.log(0.5 * rise / q)
    else:
        spring = 16.0 * share**4 * (STIFF_SPRING if own.kind == SPACED else SOFT_SPRING)
        force = spring * (0.5 * rise / q - 1.0)
        slope = 4.0 * force * (1.0 - share) + 0.5 * spring * rise / q
    row = levels.system[first + FOOT_Q]
    row[own.value] += force
    row[first + FOOT_Q] -= slope
    row[first + FIRST_RISE] += slope
