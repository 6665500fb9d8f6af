"""The limits of metastability of the states that coexist on the first-order lines."""

from collections.abc import Iterator

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.conditions import Threshold
from phasediag.continuation.junctions import Piece
from phasediag.continuation.strands import Strand, new_strand
from phasediag.continuation.tracer import Sample, clamp, correct
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Solution, distance

STRIDE = 0.01
"""The longest step by which a state is carried away from its first-order line."""


class AbruptThreshold(Threshold):
    """Where a margin of a metastable state passes through 0, and the state falls."""

    def admits(self, sample: Sample) -> bool:
        changed = self.window.differences(sample.detail[0], self.states[0]) - self.orders
        holds = not any(order.soft for order in changed) and self.is_first_instability(sample)
        on_edge = sample.u != clamp(sample.u, self.tolerances.hair)
        return on_edge or (holds and self.is_abrupt(sample))

    def is_abrupt(self, sample: Sample) -> bool:
        """An order that is not soft has no expansion, so the state is moved across the line."""
        if self.leading.soft:
            return super().is_abrupt(sample)
        [x], tolerances = sample.unknowns, self.tolerances
        sides = (
            self.window.relax(clamp(sample.u + tolerances.beside * 1j**k), x) for k in range(4)
        )
        return any(side and distance(side.x, x) > tolerances.distinct for side in sides)

    def confirms(self, sample: Sample) -> bool:
        return True


class Fold:
    """Where a stable state meets an unstable one, and both vanish.

    Hold the state at a position a along its soft direction, with a force h. A fold is an extremum
    of h(a) at which h = 0. The extremum exists on both sides of the line, and g is its h.
    """

    noise = 1e-14

    def __init__(self, window: Window, state: Solution) -> None:
        self.window, self.tolerances = window, window.tolerances
        self.approximate, self.states = state.approximate, (state,)
        self._direction = window.theory.direction(state, frozenset())

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        """Newton's method on dh/da = 0. The sample's detail is the soft direction."""
        theta, hold, x = self.window.theta(u), self.window.theory.hold, guess[0]
        v, nudge = self._direction / np.linalg.norm(self._direction), 1e-6
        for _ in range(12):
            here = hold(theta, x, v)
            there = here and hold(theta, here.x + nudge * here.tangent, v)
            if not here or not there or here.slope == there.slope:
                break
            x, last = here.x - here.tangent * here.slope * nudge / (there.slope - here.slope), x
            if not distance(x, last) < 0.1:
                break
            if distance(x, here.x) < 1e-8:
                return Sample(u, here.force, x[None], here.tangent)
        return None

    def admits(self, sample: Sample) -> bool:
        """Whether the state is stable on one side. If so, the soft direction is taken from here."""
        [x], tolerances = sample.unknowns, self.tolerances
        sides = (self.window.relax(clamp(sample.u + tolerances.hair * 1j**k), x) for k in range(4))
        if sample.u == clamp(sample.u, tolerances.hair) and not any(
            side
            and distance(side.x, x) < tolerances.fall / 4
            and not any(order.soft for order in self.window.differences(side, self.states[0]))
            for side in sides
        ):
            return False
        self._direction = sample.detail
        return True

    def confirms(self, sample: Sample) -> bool:
        return True


Spinodal = AbruptThreshold | Fold


def spinodals(window: Window, pieces: list[Piece]) -> list[Strand[Spinodal]]:
    """Carry each coexisting state away from its line until it falls, and trace where it does."""
    strands: list[Strand[Spinodal]] = []
    tolerances = window.tolerances
    for state, heading, gap in _departures(window, pieces):
        last = _last_stable(window, state, heading, min(tolerances.fall, 0.2 * gap))
        if last is None or abs(last.u - state.u) < tolerances.same_line:
            continue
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
    return strands


def _departures(window: Window, pieces: list[Piece]) -> Iterator[tuple[Solution, complex, float]]:
    """States at a few places on each first-order line, with each normal and the jump there."""
    for piece in pieces:
        if piece.condition.order == 1 and (count := len(piece.samples)) > 2:
            for i in np.unique(np.linspace(1, count - 2, 9)[[4, 2, 6, 1, 7]].astype(int)):
                u, _, pair, _ = piece.samples[i]
                chord = piece.samples[i + 1].u - piece.samples[i - 1].u
                for state in filter(None, (window.relax(u, x) for x in pair)):
                    yield from ((state, s * chord / abs(chord), distance(*pair)) for s in (1j, -1j))


def _last_stable(window: Window, state: Solution, heading: complex, fall: float) -> Solution | None:
    """The state just before it falls, or None if it reaches the edge. Steps halve at a fall."""
    step, tolerances = STRIDE, window.tolerances
    for _ in range(5000):
        u = state.u + step * heading
        if u != clamp(u, tolerances.near_edge):
            if step < tolerances.aside:
                return None
            step /= 2
        elif (moved := window.relax(u, state.x)) and distance(moved.x, state.x) < fall:
            state, step = moved, min(1.3 * step, STRIDE)
        elif step < tolerances.bracket:
            return state
        else:
            step /= 2
    return None
