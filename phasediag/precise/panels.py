"""Where to put Gauss–Legendre panels, so that each average keeps its relative accuracy.

With p the field's density, and V and Q the unit's thermal variance and second moment, every
integrand follows p, pQ², pV or pV², up to powers of x. An exponentially small average peaks far
from the field's mean, so each of the four is surveyed. Between bends their logarithms are concave
or nearly so, and the heights at a panel's ends and middle then bound them from both sides. All
sizes are in bits, as whole numbers.

A rule of n nodes errs by ρ^(−2n) times the integrand's height on the ellipse that has its foci at
the panel's ends, and half-axes whose sum is ρ radii, provided that no singularity lies inside.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import add
from typing import NamedTuple

from phasediag.errors import ConvergenceError
from phasediag.precise import Context, Real

BITS_PER_NODE = 5
"""2 log₂ ρ. The ellipse then has half-axes of 2.92 and 2.74 radii."""
CLEARANCE = 2.7
"""How many radii a panel's middle keeps from a singularity."""
SPARE_BITS = 10
"""The last bits of the working precision go to round-off, so the rule does not aim for them."""
MOST_STEPS = 6
"""The orders of the rules are the first few multiples of one step."""
MOST_ROUNDS = 5000
"""Of halving. They span more orders of magnitude than floats do."""

Interval = tuple[Real, Real]
Spots = Sequence[tuple[Real, Real]]
"""Places on the real axis, each with a distance from it."""


class Panel(NamedTuple):
    """An interval of x, and the number of its nodes."""

    middle: Real
    radius: Real
    order: int


class Landscape(NamedTuple):
    """What is known of the integrands beforehand."""

    density: Callable[[Real], int]  # log₂ p(x)
    factors: Callable[[Real], tuple[int, int, int, int]]  # log₂ of 1, Q², V and V² at x
    bends: Spots  # The singularities of V.
    edges: Spots  # Where p turns sharply. A width of 0 is a step or a corner.


class _Cell:
    """The part from `low` to `high` of the interval `whole`, which came from halving."""

    def __init__(self, mp: Context, land: Landscape, whole: Interval, part: Interval) -> None:
        self.whole, self.part = whole, part
        low, high = max(whole[0], part[0]), min(whole[1], part[1])
        self.middle = _halfway(mp, low, high)
        self.radius = mp.ldexp(mp.fsub(high, low, exact=True), -1)
        self.size = mp.mag(self.radius)
        places = (low, self.middle, high)
        p, factors = [land.density(x) for x in places], [land.factors(x) for x in places]
        self.heights = [list(map(add, p, row)) for row in zip(*factors, strict=True)]
        self.floors = [min(mid, max(a, b)) + self.size for a, mid, b in self.heights]
        self.ceilings = [_ceiling(*row) + self.size for row in self.heights]
        if peaks := [land.factors(x) for x, _ in land.bends if low < x < high]:
            self.ceilings = [
                self.ceilings[0] + max(row) for row in zip(*factors, *peaks, strict=True)
            ]

    def nodes(self, land: Landscape, goals: list[int]) -> int | None:
        """How many nodes bring the errors below `goals`. None if a singularity is too near."""
        live = [j for j, goal in enumerate(goals) if self.ceilings[j] > goal]
        if not live:
            return 0
        # Where V adds nothing, the unit is in its ground state and the bends do not show.
        spots = [*(edge for edge in land.edges if edge[1]), *(land.bends if max(live) > 1 else ())]
        keep = (CLEARANCE * self.radius) ** 2
        if any((self.middle - x) ** 2 + off**2 < keep for x, off in spots):
            return None
        excess = max(_on_ellipse(*self.heights[j]) + self.size - goals[j] for j in live)
        return max(1, excess // BITS_PER_NODE + 1)


def panels(mp: Context, land: Landscape, extent: Real, ends: Sequence[Real]) -> Iterator[Panel]:
    """Cover the x between successive `ends` with |x| < `extent`, leaving out what adds nothing.

    Panels come from halving a power of two, so that like fields get the very same ones.
    """
    bits, top = mp.prec - SPARE_BITS, mp.ldexp(1, mp.mag(extent))
    step = 2 * (bits // (8 * BITS_PER_NODE) + 1)  # Four steps hold all the bits.
    wanted = [
        (whole, part) for whole in ((-top, mp.zero), (mp.zero, top)) for part in pairwise(ends)
    ]
    floors: list[list[int]] = []
    for _ in range(MOST_ROUNDS):
        cells = [_Cell(mp, land, a, b) for a, b in wanted if max(a[0], b[0]) < min(a[1], b[1])]
        if not cells:
            return
        floors = [list(map(max, zip(*floors, *(cell.floors for cell in cells), strict=True)))]
        wanted, goals = [], [floor - bits for floor in floors[0]]
        for cell in cells:
            nodes = cell.nodes(land, goals)
            if nodes is None or nodes > MOST_STEPS * step:
                (low, high), cut = cell.whole, _halfway(mp, *cell.whole)
                wanted += [((low, cut), cell.part), ((cut, high), cell.part)]
            elif nodes:
                yield Panel(cell.middle, cell.radius, -(-nodes // step) * step)
    raise ConvergenceError(
        "a layer's field is too narrow to resolve. Move a parameter, or leave out digits."
    )


def _halfway(mp: Context, low: Real, high: Real) -> Real:
    return mp.ldexp(mp.fadd(low, high, exact=True), -1)


def _ceiling(left: int, middle: int, right: int) -> int:
    """The most that a concave function with these three values reaches between them."""
    return max(left, right, 2 * middle - min(left, right))


def _on_ellipse(left: int, middle: int, right: int) -> int:
    """The largest real part on the ellipse of the parabola through these values, from 5 points."""
    tilt, bow = abs(right - left), max(0, 2 * middle - left - right)
    return middle + max(30 * bow + 3 * tilt * k - 4 * bow * k * k for k in range(5)) // 8
