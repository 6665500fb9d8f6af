"""The lines that cross a segment of the window: bracket each by bisection, then name its kind."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from phasediag.continuation.conditions import (
    DISTINCT,
    MERGING,
    AlmeidaThouless,
    Coexistence,
    Condition,
    Onset,
    Softening,
)
from phasediag.continuation.tracer import Sample, clamp, correct
from phasediag.continuation.window import Spot, Window
from phasediag.saddle.kernels.relax import NEAREST, WEAK

BRACKET = 1e-8
REACH = 1e-3
"""A label changes just beside its line. In a very narrow window, that can be as far as this."""
FLAT = 1e-7
"""Two states whose relative difference in f grows more slowly than this are copies, not rivals."""


class Crossing(NamedTuple):
    """A point on a line, with the equilibria just before and after it."""

    condition: Condition
    sample: Sample
    sides: tuple[Spot, Spot]


def crossings(
    window: Window,
    a: Spot,
    b: Spot,
    jump: float,
    known: Callable[[Spot, Spot], bool] = lambda a, b: False,
) -> Iterator[Crossing]:
    """The lines between two equilibria, in order from a to b.

    A segment is halved while its ends differ in label, or by more than `jump` in an overlap, or
    by most of what the segment that it came from did. Segments that are `known` are skipped.
    """
    stack = [(a, b, jump)]
    while stack:
        a, b, suspect = stack.pop()
        distance = a.distance(b)
        if (a.label == b.label and distance < suspect) or known(a, b):
            continue
        length, u = abs(b.u - a.u), 0.5 * (a.u + b.u)
        if length < BRACKET:
            if crossing := _identify(window, a, b):
                yield crossing
            continue
        starts = [a.x, b.x, *(window.nearby(u) if length > 1e-3 else ())]
        if middle := window.best(u, starts) or window.equilibrium(u):
            suspect = min(jump, max(0.75 * distance, DISTINCT))
            stack += [(middle, b, suspect), (a, middle, suspect)]


def _identify(window: Window, a: Spot, b: Spot) -> Crossing | None:
    """The line inside a tiny bracket. There is none in a steep crossover, or between copies."""
    direction = (b.u - a.u) / abs(b.u - a.u)
    if _coexist(window, a, b):
        jump = Coexistence(window, a, b)
        root = correct(jump, a.u, direction, jump.guess, REACH)
        if root is not None and _copies(jump, root.sample, direction):
            return None
        if root is not None and _exchange(jump, root.sample, direction):
            return Crossing(jump, root.sample, (a, b))
    # Beside a tricritical point a small jump cannot be resolved, and counts as continuous.
    for condition in _continuous(window, a, b):
        root = correct(condition, a.u, direction, condition.guess, REACH)
        if root is not None and (
            a.distance(b) < MERGING or condition.admits(root.sample, direction)
        ):
            return Crossing(condition, root.sample, (a, b))
    if (a.phase != b.phase or a.broken != b.broken) and not _unresolved(a, b):
        window.unconverged.append(a.u)
    return None


def _beside(jump: Coexistence, seed: Sample, offset: complex) -> tuple[float, float]:
    """The difference in f on the two sides of a line; NaN where only one state exists."""
    before, after = (jump.evaluate(clamp(seed.u + h), seed.unknowns) for h in (-offset, offset))
    return before.value if before else math.nan, after.value if after else math.nan


def _copies(jump: Coexistence, seed: Sample, direction: complex) -> bool:
    """Whether two states keep equal free energies off the line too, as mirror images do."""
    return all(abs(gap) < FLAT * 1e-4 for gap in _beside(jump, seed, 1e-4 * direction))


def _exchange(jump: Coexistence, seed: Sample, direction: complex) -> bool:
    """Whether each state is the lower on one side.

    Where f is very flat, a state that grows out of the other only seems to coexist with it.
    """
    gaps = (_beside(jump, seed, 10.0**-n * direction) for n in range(9, 2, -1))
    return any(a * b < 0 and min(abs(a), abs(b)) > 10 * jump.noise for a, b in gaps)


def _continuous(window: Window, a: Spot, b: Spot) -> Iterator[Condition]:
    """The conditions that could explain how the labels differ."""
    fewer, more = sorted((a, b), key=lambda spot: spot.condensed.sum())
    if (new := more.condensed & ~fewer.condensed).any() and not _unresolved(a, b):
        yield Onset(window, fewer, new)
    if a.symmetries != b.symmetries and min(a.amplitude, b.amplitude) > WEAK:
        yield Softening(window, max(a, b, key=lambda spot: spot.symmetries))
    if a.broken != b.broken:
        yield AlmeidaThouless(window, a)


def _unresolved(a: Spot, b: Spot) -> bool:
    """Just past an onset the overlaps are too small to show which modes a state keeps."""
    return 0 < min(a.amplitude, b.amplitude) <= WEAK


def _coexist(window: Window, a: Spot, b: Spot) -> bool:
    """Whether each of two distinct states persists at the other's point."""
    gap = a.distance(b)
    if gap <= DISTINCT:
        return False
    carried = ((window.relax(there.u, here.x, NEAREST), here) for here, there in ((a, b), (b, a)))
    return all(spot is not None and spot.distance(here) < 0.1 * gap for spot, here in carried)
