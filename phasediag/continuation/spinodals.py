"""The limits of metastability of the states that coexist on the first-order lines."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.chart import is_symmetric
from phasediag.continuation.conditions import Threshold
from phasediag.continuation.geometry import nearest
from phasediag.continuation.junctions import Piece
from phasediag.continuation.strands import Strand, new_strand
from phasediag.continuation.tracer import Sample, clamp, correct
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Label, Solution, distance, soft_orders

STRIDE = 0.04
"""The longest step by which a state is carried away from its first-order line."""
FOLD_WIDTH = 30
"""A distance d inside a fold, its state has moved by less than this times √d, except at a cusp."""
BRINK_WIDTH = 1e-6
"""How closely a `Brink` is located."""


class AbruptThreshold(Threshold):
    """Where a margin of a metastable state passes through 0, and the state falls."""

    def __init__(self, window: Window, state: Solution, orders: Label) -> None:
        super().__init__(window, state, orders)
        self.resting: dict[complex, Solution] = {}

    def admits(self, sample: Sample) -> bool:
        changed = self.window.differences(sample.detail[0], self.states[0]) - self.orders
        holds = not any(order.soft for order in changed) and self.is_first_instability(sample)
        on_edge = sample.u != clamp(sample.u, self.tolerances.hair)
        if not on_edge and not (holds and self.is_abrupt(sample)):
            return False
        self.resting[sample.u] = sample.detail[0]
        return True

    def is_abrupt(self, sample: Sample) -> bool:
        """An order that is not soft has no expansion, so the state is moved across the line."""
        if self.leading.soft:
            return super().is_abrupt(sample)
        [x], offset = sample.unknowns, 10 * self.tolerances.same_line
        sides = (self.window.relax(clamp(sample.u + offset * 1j**k), x) for k in range(4))
        return any(side and distance(side.x, x) > self.tolerances.distinct for side in sides)

    def confirms(self, sample: Sample) -> bool:
        return True


class Fold:
    """Where a stable state meets an unstable one, and both vanish.

    Hold the state at a position a along its soft direction, with a force h. A fold is an extremum
    of h(a) at which h = 0. The extremum exists on both sides of the line, and g is its h.
    """

    def __init__(self, window: Window, state: Solution) -> None:
        self.window, self.tolerances = window, window.tolerances
        self.states = (state,)
        self.resting: dict[complex, Solution] = {}
        self._direction = window.theory.direction(state, frozenset())
        self._curvature = 0.0  # The latest d²h/da².
        self.noise = 30 * self.tolerances.force_noise

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        """Newton's method on dh/da = 0. The sample's detail is the soft direction."""
        theta, hold, x = self.window.theta(u), self.window.theory.hold, guess[0]
        # At its extremum, h changes by no more than its noise within this distance.
        resolution = self.tolerances.force_noise**0.5
        v, nudge = self._direction / np.linalg.norm(self._direction), 60 * resolution
        for _ in range(12):
            here = hold(theta, x, v)
            if here and abs(here.slope * here.tangent).max() < resolution * abs(self._curvature):
                return Sample(
                    u,
                    here.force,
                    (here.x - here.slope / self._curvature * here.tangent)[None],
                    here.tangent,
                )
            there = here and hold(theta, here.x + nudge * here.tangent, v)
            if not here or not there or here.slope == there.slope:
                break
            self._curvature = (there.slope - here.slope) / nudge
            x, last = here.x - here.tangent * here.slope / self._curvature, x
            if not distance(x, last) < 0.1:
                break
            if distance(x, here.x) < resolution:
                return Sample(u, here.force, x[None], here.tangent)
        return None

    def admits(self, sample: Sample) -> bool:
        """Whether the state is stable on one side. If so, the soft direction is taken from here."""
        [x], tolerances = sample.unknowns, self.tolerances
        sides = (self.window.relax(clamp(sample.u + tolerances.hair * 1j**k), x) for k in range(4))
        within = max(tolerances.fall / 4, FOLD_WIDTH * (tolerances.hair * tolerances.zoom) ** 0.5)
        stable = (
            side
            for side in sides
            if side
            and distance(side.x, x) < within
            and not any(order.soft for order in self.window.differences(side, self.states[0]))
        )
        if sample.u == clamp(sample.u, tolerances.hair):
            if (state := next(stable, None)) is None:
                return False
            self.resting[sample.u] = state
        self._direction = sample.detail
        return True

    def confirms(self, sample: Sample) -> bool:
        return True


class Brink:
    """Where a state falls in a way that no force can hold, as it does along its levels.

    g is the distance beyond the last point at which the state stays, which bisection finds.
    """

    def __init__(self, window: Window, state: Solution, outward: complex) -> None:
        self.window, self.tolerances = window, window.tolerances
        self.states = (state,)
        self.resting: dict[complex, Solution] = {}
        self._outward, self.noise = outward, max(self.tolerances.hair, BRINK_WIDTH)

    def _staying(self, u: complex, x: Array) -> Solution | None:
        state = self.window.relax(clamp(u), x)
        alike = state and not self.window.differences(state, self.states[0])
        return state if state and alike and distance(state.x, x) < self.tolerances.fall else None

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        """Step back until the state is found, then on until it falls, and then bisect."""
        inside, step = 0.0, self.noise
        while not (state := self._staying(u + inside * self._outward, guess[0])):
            inside, step = inside - step, 4 * step
            if step > 8 * self.tolerances.reach:
                return None
        step, growth = (step / 8, 0.5) if inside else (step, 4.0)
        while step > 0.4 * self.noise:
            if step > 8 * self.tolerances.reach:
                return None
            if further := self._staying(u + (inside + step) * self._outward, state.x):
                state, inside = further, inside + step
            else:
                growth = 0.5
            step *= growth
        return Sample(u, -inside, state.x[None], state)

    def admits(self, sample: Sample) -> bool:
        """Whether the state jumps there. The outward direction turns with the line."""
        beyond = self.window.relax(clamp(sample.u + self.noise * self._outward), sample.detail.x)
        if beyond and distance(beyond.x, sample.detail.x) < self.tolerances.distinct:
            return False
        if self.resting and abs(chord := sample.u - next(reversed(self.resting))) > self.noise**0.5:
            across = 1j * chord / abs(chord)
            self._outward = across if (across / self._outward).real > 0 else -across
        self.resting[sample.u] = sample.detail
        return True

    def confirms(self, sample: Sample) -> bool:
        return True


Spinodal = AbruptThreshold | Fold | Brink


def stretches(strand: Strand[Spinodal]) -> Iterator[tuple[slice, Solution]]:
    """Cut a spinodal where it crosses its state's AT line. Give each part's vertices and a state.

    `resting` holds the state that falls at each vertex. The segment with the crossing is broken.
    """
    resting = strand.curve.resting
    known = [(i, resting[s.u]) for i, s in enumerate(strand.samples[1:-1], 1) if s.u in resting]
    first, state = 0, known[0][1] if known else strand.curve.states[0]
    for (before, _), (after, following) in pairwise(known):
        if is_symmetric([following]) != is_symmetric([state]):
            cut = before if is_symmetric([state]) else after
            if cut > first:
                yield slice(first, cut + 1), state
            first, state = cut, following
    yield slice(first, None), state


def spinodals(window: Window, pieces: list[Piece]) -> list[Strand[Spinodal]]:
    """Carry each coexisting state away from its line until it falls, and trace where it does.

    If a broken state falls where no spinodal could be traced, that point is marked unconverged.
    """
    strands: list[Strand[Spinodal]] = []
    falls: list[tuple[Solution, complex]] = []
    tolerances = window.tolerances
    for state, heading, gap in _departures(window, pieces):
        traced = [s for s in strands if soft_orders(s.curve.states[0]) == soft_orders(state)]
        last = _last_stable(window, state, heading, min(tolerances.fall, 0.2 * gap), traced)
        if last is None or abs(last.u - state.u) < tolerances.same_line:
            continue
        if not is_symmetric([last]):
            falls.append((last, heading))
        beyond = clamp(last.u + 10 * max(tolerances.bracket, tolerances.hair) * heading)
        carried = window.relax(beyond, last.x, stable=False)
        curve: Spinodal = Fold(window, last)
        if carried and distance(carried.x, last.x) < tolerances.same_branch:
            orders = carried.unstable or carried.label - last.label
            curve = AbruptThreshold(window, last, orders) if orders else curve
        root = correct(curve, last.u, heading, last.x[None], tolerances.reach)
        alike = [strand for strand in strands if type(strand.curve) is type(curve)]
        if root is not None and (strand := new_strand(curve, root.sample, alike)):
            strands.append(strand)
    for last, heading in falls:
        if all(nearest(s.points, last.u)[2] > tolerances.stall for s in strands):
            strands = _with_brink(Brink(window, last, heading), heading, strands)
    return strands


def _with_brink(
    brink: Spinodal, heading: complex, strands: list[Strand[Spinodal]]
) -> list[Strand[Spinodal]]:
    """The strands with one more, and without those that are only parts of it."""
    [last], tolerances = brink.states, brink.tolerances
    root = correct(brink, last.u, heading, last.x[None], tolerances.reach)
    new = root and new_strand(brink, root.sample, [])
    if new is None:
        brink.window.unconverged.append(last.u)
        return strands
    apart = (max(nearest(new.points, u)[2] for u in s.points.tolist()) for s in strands)
    return [*(s for s, gap in zip(strands, apart, strict=True) if gap > 3 * tolerances.sag), new]


def _departures(window: Window, pieces: list[Piece]) -> Iterator[tuple[Solution, complex, float]]:
    """States at a few places on each first-order line, with each normal and the jump there.

    A window may hold no such line, and yet the limit of a retrieval state. The survey has those.
    """
    pieces = [piece for piece in pieces if len(piece.condition.states) == 2]
    if not pieces:
        for state, u in window.metastable():
            if window.theory.retrieved(state.label):
                moved = window.relax(u, state.x)
                if not moved or not window.theory.retrieved(moved.label):
                    yield state, (u - state.u) / abs(u - state.u), state.amplitude
    for piece in pieces:
        if (count := len(piece.samples)) > 2:
            for i in np.unique(np.linspace(1, count - 2, 9)[[4, 2, 6, 1, 7]].astype(int)):
                u, _, pair, _ = piece.samples[i]
                chord = piece.samples[i + 1].u - piece.samples[i - 1].u
                for state in filter(None, (window.relax(u, x) for x in pair)):
                    yield from ((state, s * chord / abs(chord), distance(*pair)) for s in (1j, -1j))


def _stays(window: Window, state: Solution, moved: Solution, trend: Array, fall: float) -> bool:
    """Whether a state has not fallen. A lopsided order grows gently one way, but not the other."""
    tips = window.theory.lopsided and any(order.soft for order in moved.label - state.label)
    return distance(moved.x, state.x + trend) < fall and not tips


def _last_stable(
    window: Window, state: Solution, heading: complex, fall: float, traced: list[Strand[Spinodal]]
) -> Solution | None:
    """The state just before it falls, or None if it reaches the edge or a `traced` spinodal.

    Steps halve at a fall, which is a departure from the trend of the last step.
    """
    step, tolerances, slope, growth = STRIDE / 4, window.tolerances, 0 * state.x, 1.5
    for _ in range(5000):
        u = state.u + step * heading
        if u != clamp(u, tolerances.near_edge):
            if step < tolerances.aside:
                return None
            step, growth = step / 2, 1
        elif (moved := window.relax(u, state.x)) and _stays(
            window, state, moved, step * slope, fall
        ):
            slope = (moved.x - state.x) / step
            state, step, growth = moved, min(growth * step, STRIDE), 1.5
        elif step < tolerances.bracket:
            return state
        elif step < tolerances.radius and any(s.crosses(state.u, u) for s in traced):
            return None
        else:
            step, growth = step / 2, 1
    return None
