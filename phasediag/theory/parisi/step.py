"""One step of Parisi's recursion, from a level down to the one below it:

    φ_below(h) = (1/y) ln E exp[y φ(h + √d z)]

With ⟨ ⟩ for the mean under that weight, φ′_below = ⟨φ′⟩ and φ″_below = ⟨φ″⟩ + y Var φ′. Along the
step, E φ′² rises by the *variance* Var φ′, and its mean lies below the chord by the *sag*.

A step that is wide beside the upper grid's spacing is summed on its nodes. A narrower one takes
Gauss–Hermite points, at which φ is interpolated.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled, index, inlined, reordered
from phasediag.theory.parisi import records
from phasediag.theory.parisi.grid import HALF, STENCIL, fill_cardinals, half_stencil, place
from phasediag.theory.parisi.records import CHI, FIELD, MEAN, PHI, SPACING, Levels

WIDE = 1.15
"""The trapezoid rule is exact for a Gaussian whose deviation is this many times the spacing."""
RULES = ((0.08, 4), (0.35, 6), (0.7, 8), (WIDE, 12))
"""Up to each deviation over the spacing, so many Gauss–Hermite points serve."""
MOST_POINTS = RULES[-1][1]
SHALLOW = 6e-3
"""Below this variance, over the square of the scale on which φ varies, the sag would cancel."""
WEAK_TILT = 5.0
"""A tilt is weak if y times φ, less its tangent, stays below this at all the points."""
FAINT_TILT = 2e-5
"""It is faint if the standard deviation of that is below this."""

_WIDEST, _COUNTS = (np.array(column) for column in zip(*RULES, strict=True))
_Z, _W = np.zeros((2, len(RULES), MOST_POINTS))
for _rule, _count in enumerate(_COUNTS):
    _Z[_rule, :_count], _W[_rule, :_count] = np.polynomial.hermite_e.hermegauss(_count)
_W /= math.sqrt(2 * math.pi)

# The rows of the points: their distance from a centre, their weight, φ and φ′ less their tangent at
# that centre, and φ″. Then comes a row for each kind of transition.
OFFSET, SHARE, OF_PHI, OF_MEAN, OF_CHI, OF_KINDS = range(6)
N_POINT_ROWS = OF_KINDS + records.N_KINDS
# The cardinals hold a row for each point, and then φ, φ′ and φ″ less a parabola.
REST_PHI, REST_MEAN, REST_CHI, N_CARDINAL_ROWS = range(MOST_POINTS, MOST_POINTS + 4)


@reordered()
def choose_points(levels: Levels, level: int, h: float, d: float, y: float) -> None:
    """Fill in `points` and `chosen`, for the step from a field h up to a level."""
    grid, table = levels.grids[level], levels.table
    peak, best = grid.first, -math.inf
    for node in range(grid.first, grid.end):
        exponent = 2.0 * y * d * table[PHI, index(node)] - (table[FIELD, index(node)] - h) ** 2
        if exponent > best:
            peak, best = node, exponent
    softness = 1.0 - y * d * table[CHI, peak]
    chosen = levels.chosen[0]
    chosen.spacing = table[SPACING, peak]
    chosen.interpolated = not d >= (WIDE * chosen.spacing) ** 2 * softness
    if chosen.interpolated:
        _interpolated(levels, level, peak, h, d, y)
    else:
        _on_nodes(levels, level, peak, h, d, y)


@compiled
def _height(levels: Levels, level: int, spacing: float, d: float, tilt: float) -> float:
    """A step's variance, over the square of the scale on which φ varies. `tilt` is y φ″."""
    return d * ((levels.grids[level].pitch / spacing) ** 2 + math.fabs(tilt))


@inlined
def _on_nodes(levels: Levels, level: int, peak: int, h: float, d: float, y: float) -> None:
    """The trapezoid rule, on the nodes whose weight counts beside that of the peak."""
    grid, table, points = levels.grids[level], levels.table, levels.points
    centre, top, slope = table[FIELD, peak], table[PHI, peak], table[MEAN, peak]
    shift, first, count, total = h + y * d * slope - centre, 0, 0, 0.0
    used, tail = 0, grid.tail if y else math.inf
    for node in range(grid.first, grid.end):
        x = table[FIELD, index(node)] - centre
        phi = table[PHI, index(node)] - top - slope * x
        exponent = y * phi - 0.5 * x * (x - 2.0 * shift) / d
        if used or exponent > -tail:
            share = table[SPACING, index(node)] * math.exp(exponent) if exponent > -tail else 0.0
            points[OFFSET, used], points[SHARE, used], points[OF_PHI, used] = x, share, phi
            points[OF_MEAN, used] = table[MEAN, index(node)] - slope
            points[OF_CHI, used] = table[CHI, index(node)]
            first, used, total = first if used else node, used + 1, total + share
            count = used if share else count
    for g in range(count):
        points[SHARE, g] *= 1.0 / total
    rest = (math.log(total / math.sqrt(2.0 * math.pi * d)) - 0.5 * shift * shift / d) / y
    if y and y * max(points[OF_PHI, 0], points[OF_PHI, count - 1]) < WEAK_TILT:
        untilted = 0.0  # The rule's own error would swamp the tilt's, so it is divided out.
        for g in range(count):
            untilted += points[SHARE, g] * math.expm1(-y * points[OF_PHI, g])
        rest = -math.log1p(untilted) / y
    chosen = levels.chosen[0]
    chosen.count, chosen.first, chosen.n_nodes, chosen.slope = count, first, count, slope
    chosen.shift, chosen.rest = shift, rest
    chosen.phi = top + slope * (h - centre + 0.5 * y * d * slope)


@inlined
def _interpolated(levels: Levels, level: int, peak: int, h: float, d: float, y: float) -> None:
    """Gauss–Hermite points for the parabola through the peak, whose own step is closed."""
    grid, table, points = levels.grids[level], levels.table, levels.points
    cardinals, chosen = levels.cardinals, levels.chosen[0]
    centre, top, slope = table[FIELD, peak], table[PHI, peak], table[MEAN, peak]
    chi = table[CHI, peak]
    half, stretch = half_stencil(grid, peak), 1.0 / (1.0 - y * d * chi)
    for k in range(STENCIL):
        node, inside = index(peak - HALF + k), abs(k - HALF) <= half
        x = table[FIELD, node] - centre
        parabola = x * (slope + 0.5 * chi * x)
        cardinals[REST_PHI, k] = table[PHI, node] - top - parabola if inside else 0.0
        cardinals[REST_MEAN, k] = table[MEAN, node] - slope - chi * x if inside else 0.0
        cardinals[REST_CHI, k] = table[CHI, node] - chi if inside else 0.0
    middle, spread, rule = stretch * (h - centre + y * d * slope), math.sqrt(d * stretch), 0
    while rule < len(_WIDEST) - 1 and spread > _WIDEST[rule] * chosen.spacing:
        rule += 1
    count, bends, excess = _COUNTS[rule], levels.bends[level], 0.0
    for g in range(count):
        x, phi, mean, curvature = spread * _Z[rule, g], 0.0, 0.0, 0.0
        t = place(grid, bends, centre + middle + x) + (grid.origin - peak)
        fill_cardinals(t, half, cardinals[g])
        for k in range(STENCIL):
            phi += cardinals[g, k] * cardinals[REST_PHI, k]
            mean += cardinals[g, k] * cardinals[REST_MEAN, k]
            curvature += cardinals[g, k] * cardinals[REST_CHI, k]
        gain = math.expm1(y * phi)
        points[OFFSET, g], points[OF_PHI, g] = x, 0.5 * chi * x * x + phi
        points[OF_MEAN, g], points[OF_CHI, g] = chi * x + mean, chi + curvature
        points[SHARE, g], excess = _W[rule, g] * (1.0 + gain), excess + _W[rule, g] * gain
    for g in range(count):
        points[SHARE, g] *= 1.0 / (1.0 + excess)
    top, slope = top + middle * (slope + 0.5 * chi * middle), slope + chi * middle
    chosen.count, chosen.first, chosen.n_nodes = count, peak - half, 2 * half + 1
    chosen.slope, chosen.shift, chosen.phi = slope, 0.0, top - 0.5 * y * d * slope * slope
    chosen.rest = (math.log1p(excess) - 0.5 * math.log1p(-y * d * chi)) / y


@compiled
def step_down(levels: Levels, level: int, node: int, d: float, y: float) -> None:
    """Fill in a node's column of the table, and each point's share in its transitions.

    With ψ for φ less the line of slope φ′_below, the transitions give the means of u times 1,
    2ψ′, y(ψ′² − Var) and ψ − ⟨ψ⟩. From them follow the changes that a change of φ makes. A
    derivative by y is taken at a fixed h + y d φ′_below.
    """
    table, points, chosen = levels.table, levels.points, levels.chosen[0]
    count = chosen.count
    offset = phi = mean = chi = 0.0
    for g in range(count):
        share = points[SHARE, g]
        offset, phi = offset + share * points[OFFSET, g], phi + share * points[OF_PHI, g]
        mean, chi = mean + share * points[OF_MEAN, g], chi + share * points[OF_CHI, g]
    variance = by_offset = of_chi = of_psi = cube = skew = 0.0
    for g in range(count):
        share, x, slope = points[SHARE, g], points[OFFSET, g] - offset, points[OF_MEAN, g] - mean
        psi = points[OF_PHI, g] - phi - mean * x
        variance, by_offset = variance + share * slope * slope, by_offset + share * slope * x
        of_chi += share * (points[OF_CHI, g] - chi) ** 2
        of_psi, skew = of_psi + share * psi * psi, skew + share * slope * slope * psi
        points[OF_KINDS + records.WITH_MEAN, g] = 2.0 * share * slope
        points[OF_KINDS + records.WITH_PHI, g], cube = share * psi, cube + share * psi**3
    for g in range(count):
        share, slope = points[SHARE, g], points[OF_MEAN, g] - mean
        points[OF_KINDS + records.AVERAGE, g] = share
        points[OF_KINDS + records.WITH_SQUARE, g] = y * share * (slope * slope - variance)
    by_y = (phi - chosen.rest - mean * (offset - chosen.shift - 0.5 * y * d * mean)) / y
    if y * y * of_psi < FAINT_TILT**2:  # That difference cancels, so its series is taken.
        by_y = 0.5 * of_psi - y * cube / 6.0
    sag, slope = 0.5 * variance - 2.0 * by_y / d, chosen.slope + mean
    height = _height(levels, level, chosen.spacing, d, y * chi) / SHALLOW
    if height < 2.0:  # Hermite's rule gives the sag from E φ″² at the step's two ends.
        narrow = d * (of_chi - y * variance * (2.0 * chi + y * variance)) / 12.0
        t = max(height - 1.0, 0.0)
        sag = narrow + (sag - narrow) * t * t * (3.0 - 2.0 * t)
    table[PHI, node], table[MEAN, node] = chosen.phi + chosen.rest, slope
    table[CHI, node] = chi + y * variance if chosen.interpolated else by_offset / d
    table[records.VARIANCE, node], table[records.SAG, node] = variance, sag
    table[records.PHI_BY_Y, node] = 0.25 * d * (variance - 2.0 * sag + 2.0 * slope * slope)
    table[records.VARIANCE_BY_Y, node] = skew
    table[records.SAG_BY_Y, node] = 0.5 * skew - 2.0 * (of_psi - 2.0 * by_y) / (y * d)


@compiled
def add_on_nodes(levels: Levels, row: int, factor: float, out: Array) -> None:
    """Add a multiple of a row of the points to their nodes. `out` begins at the first of those."""
    points, cardinals, chosen = levels.points, levels.cardinals, levels.chosen[0]
    if not chosen.interpolated:
        for g in range(chosen.count):
            out[g] += factor * points[index(row), g]
        return
    skipped = HALF - chosen.n_nodes // 2
    for g in range(chosen.count):
        share, weights = factor * points[index(row), g], cardinals[g, skipped:]
        for k in range(STENCIL if skipped == 0 else chosen.n_nodes):
            out[k] += share * weights[k]
