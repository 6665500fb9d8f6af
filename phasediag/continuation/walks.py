"""Find the lines of states that are followed, by walking each state until it changes or falls."""

import cmath
import math
from collections.abc import Generator, Iterable, Iterator

import numpy as np
import shapely

from phasediag.continuation.conditions import Coexistence, Condition
from phasediag.continuation.crossings import Crossing, crossings, edge_between, short_of
from phasediag.continuation.explore import Explorer
from phasediag.continuation.following import BranchWindow, Following, Walk
from phasediag.continuation.geometry import as_line, heading
from phasediag.continuation.spinodals import Fold, spinodal_at
from phasediag.continuation.strands import Strand
from phasediag.continuation.tracer import clamp
from phasediag.continuation.window import Window
from phasediag.theory.protocol import ABSENCE, DIVERGENCE, Solution, soft_orders


class Walks(Explorer):
    """Collects the `strands` of the states that are followed in a window."""

    window: Following

    def crossings(self, a: Solution, b: Solution, closely: bool = False) -> Iterator[Crossing]:
        """Those between two states. One walks towards the other, which then walks back to it."""
        if DIVERGENCE in a.label ^ b.label:
            yield (edge := edge_between(self.window, a, b))
            for pair in short_of(self.window, edge):
                yield from self.crossings(*pair, closely)
            return
        if isinstance(self.window, BranchWindow) and self.window.beats(b, a):
            a, b = b, a
        last = a
        if not a.label & {ABSENCE, DIVERGENCE}:
            last = yield from self.on_the_way(a, b.u, closely)
        if last.u != b.u and not b.label & {ABSENCE, DIVERGENCE}:
            yield from self.on_the_way(b, last.u, closely)

    def on_the_way(
        self, state: Solution, target: complex, closely: bool = False, largest: float = math.inf
    ) -> Generator[Crossing, None, Solution]:
        """The lines that a state meets on its way to a place. Returns the last state.

        Unless looking `closely`, it stops short of a spinodal that has been traced.
        """
        window, known = self.window, self._known(closely)
        walk = Walk(window, state, target if closely else self._short(state, target), largest)
        for moved in walk:
            if window.differences(state, moved):
                yield from self._shown(crossings(window, state, moved, math.inf, known))
            state = moved
        ahead = clamp(state.u + window.tolerances.aside * walk.heading)
        if walk.arrived or window.divergence(ahead) >= 0:
            return state
        may_fold = not any(self._is_past_a_fold(strand, state) for strand in self.strands)
        if not walk.lost and (end := spinodal_at(walk, may_fold)):
            yield from self._shown([Crossing(*end, (state, window.absent(state.u)))])
        elif not any(abs(state.u - u) < 2 * radius for u, radius in self._circles):
            window.unconverged.append(state.u)  # Beside a junction, a steep rise passes for a fall.
        return state

    def _is_past_a_fold(self, strand: Strand[Condition], state: Solution) -> bool:
        """Whether a state falls straight ahead of where its fold could no longer be solved."""
        if not (isinstance(strand.curve, Fold) and _is_like(strand.curve, state)):
            return False
        stops = (end for end in (0, -1) if strand.ends[end] == "stop")
        ways = ((state.u - strand.points[end]) / heading(strand.points, end) for end in stops)
        return any(2 * abs(way.imag) < way.real < 2 * self._tolerances.radius for way in ways)

    def trace(self, found: Iterable[Crossing]) -> None:
        """A fold that has stalled is taken up at once, or many walks would each trace a scrap."""
        for crossing in found:
            known = self.strands
            super().trace([crossing])
            if isinstance(crossing.condition, Fold) and self.strands != known:
                self.around_junctions()

    def _shown(self, found: Iterable[Crossing]) -> Iterator[Crossing]:
        """A jump that is too small to stop a walk is no line of its state."""
        for crossing in found:
            condition = crossing.condition
            hidden = condition.silent and self.window.metastable_only
            if not (hidden or isinstance(condition, Coexistence)) and condition.is_shown(
                crossing.sample
            ):
                yield crossing

    def has_line(self, state: Solution, target: complex) -> bool:
        """Whether a line of a like state has been traced across its way to a place."""
        return any(_is_like(s.curve, state) and s.crosses(state.u, target) for s in self.strands)

    def _short(self, state: Solution, target: complex) -> complex:
        """The target, or a place just before the first spinodal of a like state on the way."""
        own = (s for s in self.strands if s.curve.falls and _is_like(s.curve, state))
        way = as_line(np.array([state.u, target]))
        hits = shapely.get_coordinates([way.intersection(strand.geometry) for strand in own])
        if not len(hits):
            return target
        length = max(abs(hits @ [1, 1j] - state.u).min() - 10 * self._tolerances.sag, 0)
        return state.u + cmath.rect(length, cmath.phase(target - state.u))

    def _add(self, strand: Strand[Condition], sides: Iterable[Solution]) -> None:
        super()._add(strand, sides)
        if strand.curve.rank != DIVERGENCE.rank:
            self.window.anchors += [sample.detail[0] for sample in strand.samples[1:-1]]

    def _on_circle(self, places: Iterable[complex], centre: Solution) -> Iterator[Solution]:
        if DIVERGENCE in centre.label:
            return (self.window.absent(u) for u in places)
        return (self.window.reached(centre, u) or self.window.absent(u) for u in places)


def explorer_of(window: Window, jump: float | None = None) -> Explorer:
    """The explorer that suits a window."""
    return (Walks if isinstance(window, Following) else Explorer)(window, jump)


def _is_like(line: Condition, state: Solution) -> bool:
    return soft_orders(line.states[0]) == soft_orders(state)
