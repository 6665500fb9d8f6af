"""The lines that cross a segment of the window: bracket each, then name its kind."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from phasediag.continuation.conditions import Coexistence, Condition, Threshold, thresholds
from phasediag.continuation.edge import Edge
from phasediag.continuation.tracer import Sample, clamp, correct
from phasediag.continuation.window import Window
from phasediag.theory.protocol import DIVERGENCE, Solution, distance

NARROWING = 16
"""Where the secant method fails, it is tried again on a segment this many times shorter."""

Known = Callable[[Solution, Solution], bool]
"""Whether the line between two states has been found already."""


class Crossing(NamedTuple):
    """A point on a line, with the equilibria just before and after it."""

    condition: Condition
    sample: Sample
    sides: tuple[Solution, Solution]


def crossings(
    window: Window,
    a: Solution,
    b: Solution,
    jump: float,
    known: Known = lambda a, b: False,
    rounds: int = 2,
) -> Iterator[Crossing]:
    """The lines between two equilibria, in order from a to b, but for an `Edge`.

    A segment is cut while its ends differ in label, or may hide a jump of more than `jump`, or keep
    most of the distance of the segment that it came from. Segments that are `known` are skipped.
    Where an end proves to be no equilibrium, the line is sought further on, for so many `rounds`.
    """
    tolerances, stack = window.tolerances, [(a, b, jump, math.inf)]
    while stack:
        a, b, suspect, aim_below = stack.pop()
        if (facing := window.theory.facing(b.theta, b.x, a.x)) is not b.x:
            b = replace(b, x=facing)
        gap = distance(a.x, b.x)
        if (a.label == b.label and gap < max(suspect, tolerances.distinct)) or known(a, b):
            continue
        if DIVERGENCE in a.label ^ b.label:
            yield (edge := edge_between(window, a, b))
            stack += [(*pair, jump, math.inf) for pair in short_of(window, edge)]
            continue
        length = abs(b.u - a.u)
        if length < tolerances.bracket:
            lines = _identify(window, a, b)
            lost = lines is None and length < tolerances.precision and rounds
            if lost and (beyond := _missed(window, a, b)) is not None:
                lines = [
                    c for p, q in beyond for c in crossings(window, p, q, jump, known, rounds - 1)
                ]
            if lines is not None or length < tolerances.precision:
                window.unconverged += [a.u] * (lines is None)
                yield from lines or ()
                continue
        elif length < aim_below and (a.label != b.label or length < tolerances.reach):
            aim_below = length / NARROWING
            if bracket := _aimed(window, a, b):
                parts = reversed(list(pairwise([a, *bracket, b])))
                stack += [(*part, min(jump, 0.75 * gap), aim_below) for part in parts]
                continue
        for middle in _lowest(window, a, b, 0.5 * (a.u + b.u)):
            # A jump puts the middle half its size off the chord.
            bent = 4 * distance(middle.x, 0.5 * (a.x + b.x)) > jump
            suspect = min(jump if bent else math.inf, 0.75 * gap)
            stack += [(middle, b, suspect, aim_below), (a, middle, suspect, aim_below)]


def _lowest(window: Window, a: Solution, b: Solution, *places: complex) -> list[Solution]:
    """The equilibria at some places between two others, less those that are not found.

    Where states compete, a third can win in a sliver.
    """

    def from_neighbours(u: complex) -> Solution | None:
        nearby = window.nearby(u)
        others = nearby if abs(b.u - a.u) > window.tolerances.reach or len(nearby) > 1 else ()
        return window.best(u, [a.x, b.x, *(x for x in others if x is not a.x and x is not b.x)])

    found = zip(places, window.each(from_neighbours, places), strict=True)
    return [state for u, best in found if (state := best or window.equilibrium(u))]


def _missed(window: Window, a: Solution, b: Solution) -> list[list[Solution]] | None:
    """Search at the ends of a bracket that holds no line. None if they are the equilibria.

    A state that beats one is followed outwards. Returns the segments in which it ceases to win.
    """
    found = [
        (end, window.equilibrium(end.u, [a.x, b.x]), end.u - a.u + end.u - b.u) for end in (a, b)
    ]
    beaten = [f for f in found if f[1] and f[1].below(f[0], window.tolerances.round_off)]
    return [ends for each in beaten if (ends := _reign(window, *each))] if beaten else None


def _reign(window: Window, loser: Solution, winner: Any, step: complex) -> list[Solution]:
    """The last place at which a state wins and the next, in doubling steps. Or else nothing."""
    while (u := winner.u + (step := 2 * step)) == clamp(u) and abs(
        step
    ) < 2 / window.tolerances.cells:
        if not (ahead := window.best(u, [winner.x, loser.x])):
            break
        if ahead.label != winner.label or distance(ahead.x, winner.x) > window.tolerances.jump:
            return [winner, ahead]
        window.remember(u, winner := ahead)
    return []


def _aimed(window: Window, a: Solution, b: Solution) -> list[Solution]:
    """The equilibria just before and after the zero of the likeliest line's g, if it has one."""
    length, half = abs(b.u - a.u), 0.4 * window.tolerances.bracket
    direction = (b.u - a.u) / length
    coexist = _coexist(window, a, b)
    condition = Coexistence(window, a, b) if coexist else next(thresholds(window, a, b), None)
    if condition is None:
        return []
    root = correct(condition, condition.states[0].u, direction, condition.guess, length)
    if root is None or not half < ((root.sample.u - a.u) / direction).real < length - half:
        return []
    return _lowest(window, a, b, *(root.sample.u + offset * direction for offset in (-half, half)))


def edge_between(window: Window, a: Solution, b: Solution) -> Crossing:
    """Where the equilibrium ceases to exist. The side on which it does exist comes first."""
    inside, outside = (b, a) if DIVERGENCE in a.label else (a, b)
    edge = Edge(window, outside)
    return Crossing(edge, edge.between(inside.u, outside.u), (inside, outside))


def short_of(window: Window, edge: Crossing) -> Iterator[tuple[Solution, Solution]]:
    """The equilibria at the ends of what lies before an edge. Beside it they diverge."""
    inside, gap = edge.sides[0], window.tolerances.aside
    if abs(way := inside.u - edge.sample.u) > 2 * gap and (
        last := window.state_at(edge.sample.u + gap * way / abs(way), [inside.x])
    ):
        yield inside, last


def _identify(window: Window, a: Solution, b: Solution) -> list[Crossing] | None:
    """The line inside a tiny bracket, or None if the bracket is too wide to tell.

    There is no line in a steep crossover, or between copies.
    """
    direction, reach = (b.u - a.u) / abs(b.u - a.u), window.tolerances.reach
    # Where a whole ring of states is marginal, the bracket closes on some mixture of the two.
    offset = 10 * window.tolerances.clearance * direction
    sides = (clamp(a.u - offset), a.x), (clamp(b.u + offset), b.x)
    before, after = window.each(lambda side: window.relax(*side), sides)
    for pair in ((before or a, after or b), (a, b)):
        if _coexist(window, *pair):
            jump = Coexistence(window, *pair)
            root = correct(jump, a.u, direction, jump.guess, reach)
            if root and root.sample.detail[0].unstable & window.theory.steep:
                break  # The jump is so faint that the order's margin stands for it.
            if root and _tied_off_the_line(jump, root.sample, direction):
                return []
            if root and distance(*root.sample.unknowns) and _exchange(jump, root.sample, direction):
                return [Crossing(jump, root.sample, pair)]
    close = distance(a.x, b.x) < window.tolerances.merging
    for threshold in thresholds(window, a, b):
        root = correct(threshold, a.u, direction, threshold.guess, reach)
        if root and threshold.of_replicas and _is_past_a_jump(threshold, root.sample):
            continue
        if root and threshold.is_abrupt(root.sample):
            # The jump is too small for f to show, so the bracket has closed on a spinodal.
            jump = Coexistence(window, a, b)
            if small := correct(
                jump, root.sample.u, direction, root.sample.unknowns[[0, 0]], reach
            ):
                return [Crossing(jump, small.sample, (a, b))]
        if root and (close or threshold.admits(root.sample)):
            return [Crossing(threshold, root.sample, (a, b))]
    # Beside the end of a first-order line, the jump is too small to trace.
    slight = window.tolerances.copy < distance(a.x, b.x) < 2 * window.tolerances.distinct
    ending = slight and not any(order.soft for order in a.label ^ b.label)
    if not window.divided(a, b) or window.is_faint(a, b) or ending:
        return []
    # The two states may coexist over less than the bracket.
    jump = Coexistence(window, a, b)
    root = correct(jump, 0.5 * (a.u + b.u), direction, jump.guess, reach)
    if root and len(root.sample.detail) == 2 and _exchange(jump, root.sample, direction):
        return [Crossing(jump, root.sample, (a, b))]
    return None


def _is_past_a_jump(threshold: Threshold, sample: Sample) -> bool:
    """Whether another order has set in by a jump, before the state reaches this line."""
    gained = threshold.changes(sample) - threshold.states[0].label
    return any(not order.soft for order in gained & threshold.window.theory.steep)


def _coexist(window: Window, a: Solution, b: Solution) -> bool:
    """Whether each of two distinct states persists at the other's point."""
    gap = distance(a.x, b.x)
    moves = ((window.relax(to.u, state.x, stable=False), state) for state, to in ((a, b), (b, a)))
    return gap > window.tolerances.distinct and all(
        moved and distance(moved.x, state.x) < 0.1 * gap for moved, state in moves
    )


def _tied_off_the_line(jump: Coexistence, seed: Sample, direction: complex) -> bool:
    """Whether two states keep equal free energies off the line too, as mirror images do."""
    tolerances = jump.tolerances
    offset = tolerances.aside
    most = max(tolerances.flat * offset * tolerances.zoom, tolerances.round_off)
    return all(abs(gap) < most for gap in _beside(jump, seed, offset * direction))


def _exchange(jump: Coexistence, seed: Sample, direction: complex) -> bool:
    """Whether each state is the lower on one side.

    Where f is very flat, a state that grows out of the other only seems to coexist with it.
    """
    offsets = np.geomspace(1e-9, max(jump.tolerances.reach, jump.tolerances.aside), 7).tolist()
    gaps = (_beside(jump, seed, offset * direction) for offset in offsets)
    return any(a * b < 0 and min(abs(a), abs(b)) > 10 * jump.noise for a, b in gaps)


def _beside(jump: Coexistence, seed: Sample, offset: complex) -> tuple[float, float]:
    """The difference in f on the two sides of a line. It is NaN where only one state exists."""
    before, after = (jump.evaluate(clamp(seed.u + h), seed.unknowns) for h in (-offset, offset))
    return before.value if before else math.nan, after.value if after else math.nan
