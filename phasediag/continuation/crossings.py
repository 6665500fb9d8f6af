"""The lines that cross a segment of the window: bracket each by bisection, then name its kind."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from phasediag.continuation.conditions import (
    DISTINCT,
    AlmeidaThouless,
    Coexistence,
    Condition,
    Onset,
    Softening,
)
from phasediag.continuation.tracer import Root, Sample, clamp, correct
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
    for condition in _candidates(window, a, b):
        root = correct(condition, a.u, direction, condition.guess, REACH)
        if root is not None:
            copies = condition.order == 1 and _copies(condition, root, direction)
            return None if copies else Crossing(condition, root.sample, (a, b))
        if a.phase != b.phase or a.broken != b.broken:
            window.unconverged.append(a.u)
            break
    return None


def _copies(condition: Condition, root: Root, direction: complex) -> bool:
    """Whether two states keep equal free energies off the line too, as mirror images do."""
    sides = (clamp(root.sample.u + h * direction) for h in (1e-4, -1e-4))
    samples = [condition.evaluate(u, root.sample.unknowns) for u in sides]
    return all(sample is not None and abs(sample.value) < FLAT * 1e-4 for sample in samples)


def _candidates(window: Window, a: Spot, b: Spot) -> Iterator[Condition]:
    """Just past an onset the overlaps are too small to show which modes or symmetries they keep."""
    if _coexist(window, a, b):
        yield Coexistence(window, a, b)
        return
    fewer, more = sorted((a, b), key=lambda spot: spot.condensed.sum())
    resolved = min(a.amplitude, b.amplitude) > WEAK
    if (new := more.condensed & ~fewer.condensed).any() and (resolved or not fewer.amplitude):
        yield Onset(window, fewer, new)
    if a.symmetries != b.symmetries and resolved:
        yield Softening(window, max(a, b, key=lambda spot: spot.symmetries))
    if a.broken != b.broken:
        yield AlmeidaThouless(window, a)


def _coexist(window: Window, a: Spot, b: Spot) -> bool:
    """Whether each of two distinct states persists at the other's point."""
    gap = a.distance(b)
    if gap <= DISTINCT:
        return False
    carried = ((window.relax(there.u, here.x, NEAREST), here) for here, there in ((a, b), (b, a)))
    return all(spot is not None and spot.distance(here) < 0.1 * gap for spot, here in carried)
