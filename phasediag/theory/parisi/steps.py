"""Newton's steps for the levels, at given overlaps.

As in `theory.newton`, each solves (shift − J) δ = residual, with the least shift that keeps it
short and leaves the determinant the sign that it has at a large shift.
"""

import math

from phasediag.runtime.jit import (
    compiled,
    inlined,
)
from phasediag.theory.parisi import equations
from phasediag.theory.parisi.elimination import LEAST_SHIFT, eliminate, is_shifted
from phasediag.theory.parisi.records import (
    FIRST_RISE,
    FOOT_CHI,
    FOOT_POTENTIAL,
    FOOT_Q,
    SMOOTH,
    Levels,
)
from phasediag.theory.parisi.spacing import SHALLOW
from phasediag.theory.records import Room

SOLVED, CLOSED, FAILED = range(3)
"""How the levels may end. They close where the symmetric state is stable."""
NEARBY, CARRIED, OPENED = 3, 30, 120
"""The most steps that levels get: as they were, merged into one step, and newly opened."""
LONGEST_STEP, SHORT_STEP, LEAST_RADIUS = 1.0, 1e-2, 1e-3
"""A short step is taken whatever the sign of the determinant."""
NEAR, ROUGH = 0.03, 0.1
"""The longest step that may be left to the next evaluation, or to the next rung of the ladder."""
LARGE_SHIFT = 1e3
LOWEST = 2e-9
"""A `relative_rise` below this is lost in the errors."""
FAINTEST = 1e-6
"""Below this `height`, the errors of the Jacobian can exceed its slope by the rise."""
NEGLIGIBLE = 1e-3
"""A q₀ or an e below this share of the largest rise counts less in a step's length."""

STEP, WEIGHT = 1, 2
"""Two rows of the scratch: the latest step, and how much each of its entries counts."""


@inlined
def converge(room: Room, levels: Levels, tolerance: float, patience: int) -> int:
    """Take steps until one is shorter than the tolerance. That one is left in the factors.

    Steps that are lost in the errors end too: they are `NEAR` but no longer shrink, they swing to
    and fro in a shallow rise, or they wander in the `FAINTEST` one. From a guess that is taken to
    be `NEARBY`, it gives up unless plain steps soon come near.
    """
    own, radius, last, shift, first = levels.staircase[0], LONGEST_STEP, 0.0, 0.0, 0.0
    for count in range(max(patience, CARRIED)):
        length = math.inf
        if equations.evaluate(room, levels):
            first = first if count else own.height
            _weigh(room, levels)
            positive = eliminate(levels, 0.0)
            if _closes(levels, first) or relative_rise(levels) < LOWEST:
                return CLOSED
            length, shift = _restrain(levels, positive, radius, shift)
        settled = length < tolerance or (count > 0 and 0.5 * last < length < NEAR)
        wanders = own.height < (SHALLOW if radius < SHORT_STEP else FAINTEST * (count > 2 * NEARBY))
        if (settled and not shift) or (wanders and length < math.inf):
            return SOLVED
        astray = patience == NEARBY and (shift or (length > NEAR and count >= NEARBY))
        if radius < LEAST_RADIUS or astray or not (count or length < math.inf):
            break
        if length == math.inf:
            radius = last = 0.5 * last
            move(levels, -0.5)
            continue
        turns_back = accept(levels) < -0.3 * length * last and length > 0.5 * last and count > 0
        radius = 0.5 * min(length, last) if turns_back else min(1.5 * radius, LONGEST_STEP)
        last = length
    return FAILED


@compiled
def _restrain(levels: Levels, positive: bool, radius: float, before: float) -> tuple[float, float]:
    """Shift the plain step that the factors hold, if need be. Return its length and its shift.

    What the shift does not shorten is scaled down. `before` is the shift of the last step.
    """
    own, shift, residual = levels.staircase[0], 0.0, 0.0
    for row in range(own.size):
        miss = math.fabs(levels.system[row, own.value]) * levels.scratch[WEIGHT, row]
        residual = max(residual, miss * (own.kind != SMOOTH)) if miss == miss else math.inf
    if residual == math.inf:
        return math.inf, shift
    wanted = True
    if own.kind == SMOOTH and step_length(levels, False) > SHORT_STEP:
        wanted, positive = eliminate(levels, LARGE_SHIFT), eliminate(levels, 0.0)
    while step_length(levels, False) > SHORT_STEP and shift < LARGE_SHIFT * (1.0 + residual):
        if positive == wanted and step_length(levels, True) <= radius:
            break
        shift = max(3.0 * shift, max(0.03 * residual / radius, max(before / 9.0, LEAST_SHIFT)))
        positive = eliminate(levels, shift)
    length = step_length(levels, False)
    for row in range(own.size if length > radius else 0):
        levels.factors[row, own.value] *= radius / length
    return (radius, shift + LEAST_SHIFT) if radius < length < math.inf else (length, shift)


@compiled
def step_length(levels: Levels, shifted: bool) -> float:
    """That of the step in the factors, or of its part that a shift shortens."""
    own, length = levels.staircase[0], 0.0
    for row in range(own.size):
        change = math.fabs(levels.factors[row, own.value]) * levels.scratch[WEIGHT, row]
        if is_shifted(own, row) or not shifted:
            length = max(length, change) if change == change else math.inf
    return length


@compiled
def relative_rise(levels: Levels) -> float:
    """The largest rise of any layer, over the largest q, or over 0.01 if that is more."""
    rise, q = 0.0, 1e-2
    for i in range(len(levels.feet)):
        total = 0.0
        for j in range(levels.staircase[0].first, levels.staircase[0].n_steps):
            total += levels.rises[i, j].e
        rise, q = max(rise, total), max(q, total + levels.feet[i].q)
    return rise / q


@compiled
def _closes(levels: Levels, first: float) -> bool:
    """Whether the rise is vanishing.

    That is, it is low, has fallen tenfold from its `first` height, and the plain step in the
    factors would take it below 0.
    """
    own, rise, change = levels.staircase[0], 0.0, 0.0
    for i in range(len(levels.feet)):
        for j in range(own.first, own.n_steps):
            e, step = levels.rises[i, j].e, levels.factors[i * own.stride + FIRST_RISE + j]
            rise, change = rise + e, change + e * step[own.value]
    fallen = own.height < 0.1 * min(first, 1.0)
    return fallen and change < -1.2 * rise


@compiled
def _weigh(room: Room, levels: Levels) -> None:
    """A change of χ counts beside χ or 1/σ. That of a faint q₀, e or y counts less."""
    own, weights, tilts = levels.staircase[0], levels.scratch[WEIGHT], levels.tilts
    for i in range(len(levels.feet)):
        foot, first, scale = levels.feet[i], i * own.stride, room.layers[i].chi_scale
        for j in range(-1, own.n_steps):
            size = levels.rises[i, j].e if j >= 0 else foot.q
            least = NEGLIGIBLE * equations.largest_rise(levels, max(j, 0))
            weights[first + (FIRST_RISE + j if j >= 0 else FOOT_Q)] = min(size / least, 1.0)
        weights[first + FOOT_CHI] = scale / (1.0 + scale * math.fabs(foot.chi))
        weights[first + FOOT_POTENTIAL] = 1.0
    for j in range(own.n_steps):
        share = min(tilts[j].y / tilts[own.n_steps // 2].y, 1.0)
        felt = min(max(own.breadth / SHALLOW, SHORT_STEP), 1.0)
        weights[own.first_tilt + j] = share * felt if j >= own.first else 1.0
        weights[own.first_pull + j] = 0.0


@compiled
def accept(levels: Levels) -> float:
    """Take the step in the factors. Return its product with the last, where that is largest."""
    own, step, turn = levels.staircase[0], levels.scratch[STEP], 0.0
    for row in range(own.size):
        new = levels.factors[row, own.value]
        product, step[row] = new * step[row] * levels.scratch[WEIGHT, row] ** 2, new
        turn = product if math.fabs(product) > math.fabs(turn) else turn
    move(levels, 1.0)
    return turn


@compiled
def move(levels: Levels, share: float) -> None:
    """Move the unknowns by a share of the step in the scratch, which is left as that share."""
    own, step = levels.staircase[0], levels.scratch[STEP]
    for i in range(len(levels.feet)):
        foot, first = levels.feet[i], i * own.stride
        foot.q *= _factor(share * step[first + FOOT_Q])
        foot.chi += share * step[first + FOOT_CHI]
        foot.potential *= _factor(share * step[first + FOOT_POTENTIAL])
        for j in range(own.n_steps):
            levels.rises[i, j].e *= _factor(share * step[first + FIRST_RISE + j])
    for j in range(own.n_steps):
        levels.tilts[j].y *= _factor(share * step[own.first_tilt + j])
        levels.tilts[j].pull += share * step[own.first_pull + j]
    for row in range(own.size):
        step[row] *= math.fabs(share)


@compiled
def _factor(step: float) -> float:
    """A step in a logarithm is taken as a linear one, since a shallow rise is nearly linear."""
    return 1.0 + min(step, 10.0) if step > -0.8 else 0.2 * math.exp(max(3.0 * (step + 0.8), -5.0))
