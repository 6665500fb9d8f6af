"""Where states are metastable, and the lines that bound them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.conditions import Condition, Threshold
from phasediag.continuation.crossings import Crossing
from phasediag.continuation.following import Following
from phasediag.continuation.tracer import Sample, clamp, gradient
from phasediag.continuation.walks import Walks
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Solution, distance, soft_orders

DEPARTURES = (4, 2, 6, 1, 7)
"""The eighths of a first-order line from which its states are walked away."""

Coexisting = tuple[Condition, Sequence[Sample]]
"""A first-order line, and some of its points."""


class Present(NamedTuple):
    """The metastable states at a place: the lowest of each phase."""

    u: complex
    states: dict[str, Solution]


class Metastable(Following):
    """A window that has been surveyed, in which lines count only where their state is beaten.

    Attributes:
        parent: The window of the equilibrium.
        kinds: Those that are sought: those that coexist on its lines, and any that have a mode.
    """

    metastable_only = True

    def __init__(self, window: Window, lines: Iterable[Coexisting]) -> None:
        vars(self).update(vars(window), anchors=[])
        self.parent, kind = window, window.theory.kind
        self._lines = [(line, samples) for line, samples in lines if len(line.states) == 2]
        self.kinds = {kind(state.label) for line, _ in self._lines for state in line.states}
        self.kinds |= {own for s in self.others if (own := kind(s.label)).condensed}

    @property
    def others(self) -> list[Solution]:
        """The metastable states of the survey."""
        nodes = self._places.items()
        return [self.placed(state, u) for node, u in nodes for state in self.found[node][1:]]

    def crossings(self, walks: Walks) -> Iterator[Crossing]:
        """Points of its lines, on the ways from the first-order lines and between the nodes."""
        for state, heading, jump in self._departures():
            self.anchors.append(state)
            edge = _edge_ahead(state.u, heading, self.tolerances.aside)
            yield from walks.on_the_way(state, edge, largest=0.2 * jump)
        for state in self.others:
            for u in self.around(state.u) if self.theory.kind(state.label) in self.kinds else ():
                if not (self._is_settled(state, u) or walks.has_line(state, u)):
                    yield from walks.on_the_way(state, u)

    def _departures(self) -> Iterator[tuple[Solution, complex, float]]:
        """States on the first-order lines, with the way in which each is beaten, and the jump."""
        for line, samples in self._lines:
            for i in dict.fromkeys((len(samples) - 1) * eighth // 8 for eighth in DEPARTURES):
                u, _, pair, _ = sample = samples[i]
                rise = gradient(line, sample)
                rise = rise if len(self.axes) > 1 else rise.real
                for x, sign in zip(pair, (1, -1), strict=True):
                    if rise and (state := self.relax(u, x)):
                        yield state, sign * rise / abs(rise), distance(*pair)

    def _is_settled(self, state: Solution, u: complex) -> bool:
        """Whether no line of a state that matters can lie on its way to the node at u.

        That node holds either the state itself or, if none with its modes, another of its phase.
        """
        there = [self.placed(other, u) for other in self.found[self.node(u)]]
        if like := [other for other in there if soft_orders(other) == soft_orders(state)]:
            near = (s for s in like if distance(s.x, state.x) < 4 * self.tolerances.jump)
            return any(other.label == state.label for other in near)
        return self.phase(state.label) in (self.phase(other.label) for other in there[1:])


class MetastableSurvey:
    """Tells `regions` which states are metastable at a place, once their lines have been traced.

    It counts those that have a mode, or that some of the `bounds` belong to.
    """

    def __init__(self, window: Metastable, bounds: Iterable[Sample]) -> None:
        self._window, self._kind, self.tolerances = window, window.theory.kind, window.tolerances
        self._kinds = {self._kind(sample.detail[0].label) for sample in bounds}
        self._kinds |= {kind for kind in window.kinds if kind.condensed}
        self._sources = defaultdict(list)
        for state in (*window.anchors, *window.others):
            self._sources[self._kind(state.label)].append(state)
        self.surveyed = [
            self._present(least, window.found[window.node(least.u)]) for least in window.shown
        ]

    def _present(self, least: Solution, states: Iterable[Solution | None]) -> Present:
        """Those of some states that count, and lie above their equilibrium."""
        above = (s for s in states if s and least.below(s, self._tie(least, s)))
        counted = (s for s in above if self._kind(s.label) in self._kinds)
        ordered = sorted(counted, key=lambda state: -state.free_energy)
        return Present(least.u, {self._kind(state.label).phase: state for state in ordered})

    def _tie(self, a: Solution, b: Solution) -> float:
        """Two states of one kind may be copies, and must differ by more than round-off."""
        alike = self._kind(a.label) == self._kind(b.label)
        return self.tolerances.same_energy if alike else self.tolerances.noise

    def state_at(self, u: complex, hints: Sequence[Array] = ()) -> Present | None:
        window = self._window
        if (least := window.parent.equilibrium(u)) is None:
            return None
        found = [window.relax(u, x) for x in [*hints, *window.nearby(u)]]
        for kind in sorted(self._kinds):
            if kind.phase not in self._present(least, found).states:
                found += [window.relax(u, s.x) for s in window.closest(u, self._sources[kind], 3)]
        return self._present(least, found)

    def divided(self, a: Present, b: Present) -> bool:
        return a.states.keys() != b.states.keys()

    def contradicts(self, state: Present, other: Present) -> bool:
        hints = [each.x for present in (state, other) for each in present.states.values()]
        return self.divided(state, self.state_at(other.u, hints) or other)


def listed_kind(line: Condition) -> str | None:
    """What users see of a metastable line. The others only bound the metastable regions."""
    if line.falls:
        return "spinodal"
    plain = isinstance(line, Threshold) and line.of_replicas and line.order == 2
    return f"metastable {min(line.orders).name}" if plain else None


def _edge_ahead(u: complex, heading: complex, inset: float) -> complex:
    """Where a straight line from u comes within `inset` of the square's edge."""
    parts = ((u.real, heading.real), (u.imag, heading.imag))
    lengths = [((way > 0) - inset * np.sign(way) - at) / way for at, way in parts if way]
    return clamp(u + max(min(lengths), 0) * heading)
