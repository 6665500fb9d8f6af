"""Find every line of a window, with none known in advance.

Lines are seeded where neighbours of a coarse grid differ, and on a small circle around each point
where a line stops. The circles find the lines that leave a junction, however thin the slivers
between them.
"""

import cmath
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.conditions import Condition
from phasediag.continuation.crossings import crossings
from phasediag.continuation.strands import Strand, new_strand
from phasediag.continuation.tracer import clamp
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Label, Solution

MOST_LINES = 500


class Explorer:
    """Collects the `strands` of a window."""

    def __init__(self, window: Window) -> None:
        self.window, self._tolerances = window, window.tolerances
        self._sides: dict[Strand[Condition], set[Label]] = {}
        self._circles: list[tuple[complex, float]] = []

    @property
    def strands(self) -> list[Strand[Condition]]:
        return list(self._sides)

    @property
    def full(self) -> bool:
        """Whether the limit on the number of lines has been reached."""
        return len(self.strands) >= MOST_LINES

    def between(self, a: Solution, b: Solution, closely: bool = False) -> None:
        """Trace each new line that passes between two equilibria.

        Unless looking `closely`, one known line is taken to account for their difference.
        """
        known = (lambda a, b: False) if closely else self._crossed
        jump = self._tolerances.jump / (4 if closely else 1)
        for condition, seed, sides in crossings(self.window, a, b, jump, known):
            alike = [strand for strand in self.strands if strand.curve.rank == condition.rank]
            if not self.full and (strand := new_strand(condition, seed, alike)):
                for stalled in filter(strand.outruns, alike):
                    del self._sides[stalled]
                self._sides[strand] = {state.label for state in sides}

    def around_junctions(self) -> None:
        """Probe a circle around each junction, those that this reveals included."""
        while not self.full and (circle := self._next_circle()):
            self._circles.append(circle)
            ring = list(self._on_circle(*circle))
            for a, b in pairwise(ring + ring[:1]):
                self.between(a, b, closely=True)

    def _crossed(self, a: Solution, b: Solution) -> bool:
        """Whether a known line accounts for the difference between two states."""
        labels = {a.label, b.label}
        lines = [s for s, sides in self._sides.items() if sides == labels]
        apart = abs(a.u - b.u) >= self._tolerances.together
        return apart and any(strand.crosses(a.u, b.u) for strand in lines)

    def _next_circle(self) -> tuple[complex, float] | None:
        """A centre and radius not yet probed. A circle leaves out the neighbouring junctions."""
        ends = [(s, i) for s in self.strands for i in (0, -1) if s.ends[i] in ("stop", "failure")]
        largest, together = self._tolerances.radius, self._tolerances.together
        sharp = np.array([not self.window.is_faint(*s.samples[i].detail) for s, i in ends])
        stops = np.array([strand.points[i] for strand, i in ends])
        for centre, (strand, _) in zip(stops.tolist(), ends, strict=True):
            gaps = abs(stops - centre)
            apart = gaps > np.where(sharp, together, self._tolerances.blur)
            widest = 0.45 * gaps[apart].min(initial=largest / 0.45)
            # A first-order line can leave a junction and reach its critical point soon after.
            for radius in (widest, min(widest, 0.1 * largest))[: 3 - strand.curve.order]:
                probed = ((abs(centre - c), r) for c, r in self._circles)
                if not any(
                    gap < 0.5 * radius and radius <= 2 * r < 4 * radius for gap, r in probed
                ):
                    return centre, radius
        return None

    def _on_circle(self, centre: complex, radius: float) -> Iterable[Solution]:
        hints: list[Array] = []
        for k in range(8):
            u = clamp(
                centre + cmath.rect(radius, (k + 0.37) * cmath.pi / 4), self._tolerances.near_edge
            )
            if state := self.window.equilibrium(u, hints):
                hints = [state.x]
                yield state
