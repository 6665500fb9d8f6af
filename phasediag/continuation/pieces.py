"""Lines between their junctions, and what kind of point each junction is."""

from dataclasses import dataclass, field

import numpy as np

from phasediag.continuation.conditions import Condition
from phasediag.continuation.geometry import Points, heading, middle_vertex
from phasediag.continuation.tracer import Sample, clamp
from phasediag.theory.protocol import DIVERGENCE, distance


@dataclass(eq=False)
class Piece:
    """A line between two junctions, or the window's edges."""

    condition: Condition
    samples: list[Sample]
    ends: list[str]

    @property
    def points(self) -> Points:
        return np.array([sample.u for sample in self.samples])

    @property
    def middle(self) -> tuple[Sample, complex]:
        """A vertex away from the ends, if there is one, and the normal there."""
        i = middle_vertex(self.points) if len(self.samples) > 2 else 0
        chord = self.samples[i + 1].u - self.samples[max(i - 1, 0)].u
        return self.samples[i], 1j * chord / abs(chord) if chord else 1j

    @property
    def kind(self) -> str:
        return self.condition.kind(*self.middle)

    def merges_at(self, end: int) -> bool:
        """Whether its state jumps, and that jump vanishes at this end, 0 or −1."""
        return self.condition.jump(self.samples[end]) < self.condition.tolerances.merging

    def shortfall(self, end: int) -> float:
        """If it stalled here for want of a jump, how far on that would vanish. Else it is 0."""
        last, inner = self.samples[end], self.samples[-2 if end else 1]
        if self.condition.falls or not self.merges_at(end):
            return 0.0
        jump, before = distance(*last.unknowns), distance(*inner.unknowns)
        stalled = jump < min(before, 2 * self.condition.tolerances.distinct)
        return abs(last.u - inner.u) * jump / (before - jump) if stalled else 0.0

    def fades_at(self, end: int) -> bool:
        """Whether the order of its states is about to vanish at this end."""
        weakest = min(state.amplitude for state in self.samples[end].detail)
        return 0 < weakest < self.condition.tolerances.fading

    def turns_vague(self, end: int) -> bool:
        """Whether round-off hides its order just beyond this end, and perhaps for a long way."""
        condition, last = self.condition, self.samples[end]
        u = clamp(last.u + condition.tolerances.together * heading(self.points, end))
        ahead = condition.of_replicas and condition.window.relax(u, last.unknowns[0])
        return bool(ahead and ahead.vague)

    def end_at(self, end: int, u: complex, reason: str = "junction") -> None:
        """Move one end onto a junction, or an edge. Vertices that overshot it are dropped."""
        inner, old = -2 if end else 1, self.samples[end].u
        while len(self.samples) > 3 and abs(self.samples[inner].u - old) < abs(u - old):
            del self.samples[inner]
        self.samples[end] = self.samples[end]._replace(u=u)
        self.ends[end] = reason


@dataclass(eq=False)
class Junction:
    """A point where lines stop, with each line's end: 0 or −1. The first locates it best."""

    u: complex
    arms: list[tuple[Piece, int]] = field(default_factory=list)
    landed: bool = False  # Whether it lies on a line that need not be among its arms.

    @property
    def reach(self) -> tuple[float, float]:
        """How far short its lines may have stalled: of another junction, and of another line."""
        (piece, end), tolerances = self.arms[0], self.arms[0][0].condition.tolerances
        if all(piece.condition.falls for piece, _ in self.arms):  # Their fall may have vanished.
            return 2 * tolerances.radius, tolerances.stall * (len(self.arms) == 1)
        if len(self.arms) > 1:
            return 0.0, 2 * tolerances.blur * all(piece.fades_at(end) for piece, end in self.arms)
        if piece.merges_at(end):
            return max(tolerances.stall, 2 * piece.shortfall(end)), 0.0
        return tolerances.stall, 1.0 if piece.turns_vague(end) else tolerances.stall

    def kind(self, kinds: dict[Piece, str]) -> str | None:
        """What is marked here: nothing at a kink."""
        arms = [(piece, end) for piece, end in self.arms if not piece.condition.silent]
        lines = [(piece, end) for piece, end in arms if "/" in kinds[piece]]
        merging = any(piece.merges_at(end) for piece, end in lines)
        if DIVERGENCE.name in (kinds[piece] for piece, _ in self.arms):
            return None
        if any(piece.ends[end] == "failure" for piece, end in self.arms):
            return "unconverged"
        if any(piece.condition.falls for piece, _ in arms):
            return "tricritical" if (len(arms), len(lines)) == (2, 1) else None
        if len(lines) >= 3:
            phases = {phase for piece, _ in lines for phase in kinds[piece].split("/")}
            return "triple" if len(lines) == 3 or len(phases) >= 3 else "multicritical"
        if merging and len(lines) == 1:
            return "critical"
        if merging and {piece.condition.order for piece, _ in lines} == {1, 2}:
            return "tricritical"
        if {piece.condition.of_replicas and piece.condition.order for piece, _ in arms} == {1, 2}:
            return "tricritical"
        return "AT junction" if 0 < len(lines) < len(arms) else None
