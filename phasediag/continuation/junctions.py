"""Join traced lines at their junctions, and say what kind of point each junction is."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import shapely

from phasediag.continuation.conditions import Condition
from phasediag.continuation.geometry import Points, as_line, middle_vertex, nearest
from phasediag.continuation.strands import Strand, segment_through
from phasediag.continuation.tracer import Sample, clamp, correct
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
        """Whether it is a first-order line whose jump vanishes at this end, 0 or −1."""
        states = self.samples[end].unknowns
        return len(states) == 2 and distance(*states) < self.condition.tolerances.merging

    def shortfall(self, end: int) -> float:
        """If it stalled here for want of a jump, how far on that would vanish. Else it is 0."""
        last, inner = self.samples[end], self.samples[-2 if end else 1]
        if not self.merges_at(end):
            return 0.0
        jump, before = distance(*last.unknowns), distance(*inner.unknowns)
        stalled = jump < min(before, 2 * self.condition.tolerances.distinct)
        return abs(last.u - inner.u) * jump / (before - jump) if stalled else 0.0

    def fades_at(self, end: int) -> bool:
        """Whether the order of its states is about to vanish at this end."""
        weakest = min(state.amplitude for state in self.samples[end].detail)
        return 0 < weakest < self.condition.tolerances.fading

    def end_at(self, end: int, u: complex, reason: str = "junction") -> None:
        """Move one end onto a junction, or an edge. Vertices that overshot it are dropped."""
        inner, old = -2 if end else 1, self.samples[end].u
        while len(self.samples) > 3 and abs(self.samples[inner].u - old) < abs(u - old):
            del self.samples[inner]
        self.samples[end] = self.samples[end]._replace(u=u)
        self.ends[end] = reason


@dataclass(eq=False)
class Junction:
    """A point where lines stop, with each line's end: 0 or −1."""

    u: complex
    arms: list[tuple[Piece, int]] = field(default_factory=list)

    def kind(self, kinds: dict[Piece, str]) -> str | None:
        """What is marked here: nothing at a kink."""
        arms = [(piece, end) for piece, end in self.arms if not piece.condition.silent]
        lines = [(piece, end) for piece, end in arms if "/" in kinds[piece]]
        merging = any(piece.merges_at(end) for piece, end in lines)
        if DIVERGENCE.name in (kinds[piece] for piece, _ in self.arms):
            return None
        if len(lines) >= 3:
            phases = {phase for piece, _ in lines for phase in kinds[piece].split("/")}
            return "triple" if len(lines) == 3 or len(phases) >= 3 else "multicritical"
        if merging and len(lines) == 1:
            return "critical"
        if merging and {piece.condition.order for piece, _ in lines} == {1, 2}:
            return "tricritical"
        if {piece.condition.of_replicas and piece.condition.order for piece, _ in arms} == {1, 2}:
            return "tricritical"
        if len(self.arms) == 1:
            return "unconverged"
        return "AT junction" if 0 < len(lines) < len(arms) else None


def join(strands: list[Strand[Condition]]) -> tuple[list[Piece], list[Junction]]:
    """Lines that share their end points exactly, and the junctions at which they do."""
    pieces = [Piece(s.curve, list(s.samples), list(s.ends)) for s in strands]
    junctions = _cluster(pieces)
    pieces = _kept(pieces, junctions, lambda piece: not _is_fragment(piece, junctions))
    for junction in junctions[::-1]:
        if len(junction.arms) == 1 and (host := _host(junction, junctions)):
            host.arms += junction.arms
            junctions.remove(junction)
        elif all(piece.fades_at(end) for piece, end in junction.arms):
            junction.u = _onset_near(junction.u, pieces)
        elif len(junction.arms) == 1:
            junction.u = _line_ahead(*junction.arms[0], pieces) or junction.u
        junction.u = _edge_near(junction, pieces)
    for junction in junctions:
        for piece, end in junction.arms:
            piece.end_at(end, junction.u)
    for junction in junctions:
        pieces += _split_through_lines(junction, pieces, junctions)
    # A line that missed a rival has run on past a junction, into that rival's region.
    pieces = _kept(
        pieces, junctions, lambda p: len(p.samples) < 3 or p.condition.confirms(p.middle[0])
    )
    for junction in junctions[::-1]:
        [(piece, end), *others] = junction.arms
        if not others and not piece.merges_at(end):
            piece.ends[end] = "failure"
            if (landing := _edge_ahead(piece, end)) is not None:
                piece.end_at(end, landing, "window")
                junctions.remove(junction)
        elif len(others) == 1:
            _carry_to_edge(junction)
    return pieces, junctions


def _carry_to_edge(junction: Junction) -> None:
    """Restore the last stretch of a line that an AT line meets just before an edge of the window.

    That stretch was too short to trace, but it parts two regions.
    """
    (piece, end), (other, _) = sorted(junction.arms, key=lambda arm: arm[0].condition.rank)
    if other.condition.of_replicas and (landing := _edge_ahead(piece, end)) is not None:
        piece.samples.insert(len(piece.samples) if end else 0, piece.samples[end])
        piece.end_at(end, landing, "window")


def _kept(
    pieces: list[Piece], junctions: list[Junction], test: Callable[[Piece], bool]
) -> list[Piece]:
    """The pieces that pass a test. The others are taken out of the junctions."""
    pieces = list(filter(test, pieces))
    for junction in junctions:
        junction.arms = [(piece, end) for piece, end in junction.arms if piece in pieces]
    junctions[:] = [junction for junction in junctions if junction.arms]
    return pieces


def _is_fragment(piece: Piece, junctions: list[Junction]) -> bool:
    """Whether a line lies wholly within the blur of one junction."""
    homes = (j.u for j in junctions if (piece, 0) in j.arms and (piece, -1) in j.arms)
    return any(abs(piece.points - u).max() < 2 * piece.condition.tolerances.blur for u in homes)


def _edge_ahead(piece: Piece, end: int) -> complex | None:
    """Where a line that stalled beside an edge meets it: straight on or, if it grazes, across."""
    u, tolerances = piece.samples[end].u, piece.condition.tolerances
    x, y = (round(v) if abs(v - round(v)) < tolerances.together else v for v in (u.real, u.imag))
    across, chord = complex(x, y) - u, u - piece.samples[-2 if end else 1].u
    if not across:
        return None
    rate = (chord * across.conjugate()).real / abs(across) ** 2
    ahead = u + chord / rate if rate * tolerances.stall > abs(chord) else u
    return complex(ahead.real if x == u.real else x, ahead.imag if y == u.imag else y)


def _cluster(pieces: list[Piece]) -> list[Junction]:
    """Each junction takes its place from the line that locates it best."""
    junctions: list[Junction] = []
    stops = [(p, end) for p in pieces for end in (0, -1) if p.ends[end] in ("stop", "failure")]
    for piece, end in sorted(stops, key=lambda arm: _vagueness(*arm)):
        u, tolerances = piece.samples[end].u, piece.condition.tolerances
        home = min(junctions, key=lambda junction: abs(junction.u - u), default=None)
        near = tolerances.blur if piece.fades_at(end) else tolerances.together
        if home is None or abs(home.u - u) > near:
            junctions.append(home := Junction(u))
        home.arms.append((piece, end))
    return junctions


def _vagueness(piece: Piece, end: int) -> tuple[bool, bool, int]:
    """A line stops short of its junction if its order or its jump vanishes there."""
    return piece.fades_at(end), piece.shortfall(end) > 0, piece.condition.rank


def _host(lone: Junction, junctions: list[Junction]) -> Junction | None:
    """The junction that a lone end stalled short of."""
    [(piece, end)] = lone.arms
    others = [j for j in junctions if all(arm is not piece for arm, _ in j.arms)]
    host = min(others, key=lambda junction: abs(junction.u - lone.u), default=None)
    reach = max(piece.condition.tolerances.stall, 2 * piece.shortfall(end))
    return host if host is not None and abs(host.u - lone.u) < reach else None


def _onset_near(u: complex, pieces: list[Piece]) -> complex:
    """The nearest point of a line on which all order vanishes, if one is close, or else u."""
    for piece in pieces:
        onset = not piece.condition.states[0].amplitude and piece.condition.rank == 0
        if onset and (foot := _foot(piece, u, 2 * piece.condition.tolerances.blur)) is not None:
            return foot
    return u


def _line_ahead(piece: Piece, end: int, pieces: list[Piece]) -> complex | None:
    """Where a line whose order has become vague would meet the line at which its state begins."""
    last, points = piece.samples[end], piece.points[:: 1 if end else -1]
    chord = last.u - points[max(len(points) - 4, 0)]
    way = chord / abs(chord) if piece.condition.of_replicas and chord else 0
    ahead = piece.condition.window.relax(
        clamp(last.u + piece.condition.tolerances.together * way), last.unknowns[0]
    )
    if not (way and ahead and ahead.vague):
        return None
    ray = as_line(np.array([last.u, last.u + way]))
    hits = (
        (complex(*xy), other)
        for other in pieces
        if other.condition.of_replicas and other.condition.rank < piece.condition.rank
        for xy in shapely.get_coordinates(ray.intersection(as_line(other.points)))
    )
    u, other = min(hits, key=lambda hit: abs(hit[0] - last.u), default=(last.u, None))
    return _foot(other, u, piece.condition.tolerances.reach) if other else None


def _edge_near(junction: Junction, pieces: list[Piece]) -> complex:
    """The nearest point of an `Edge`, if lines have stalled beside one, or else the junction's."""
    u = junction.u
    for piece in (piece for piece in pieces if piece.condition.rank == DIVERGENCE.rank):
        tolerances = piece.condition.tolerances
        reach = tolerances.stall if len(junction.arms) == 1 else tolerances.together
        u = _foot(piece, u, reach) or u
    return u


def _foot(piece: Piece, u: complex, reach: float) -> complex | None:
    """The point of a line that is nearest to u, if it is within reach."""
    segment, _, gap = nearest(piece.points, u)
    if not gap < reach:
        return None
    a, b = piece.samples[segment : segment + 2]
    root = correct(piece.condition, u, 1j * (b.u - a.u) / abs(b.u - a.u), a.unknowns, reach)
    return root and root.sample.u


def _split_through_lines(
    junction: Junction, pieces: list[Piece], junctions: list[Junction]
) -> list[Piece]:
    """Cut each line that runs through a junction without noticing it. Return the new halves."""
    halves = []
    for piece in pieces:
        points, tolerances = piece.points, piece.condition.tolerances
        if abs(points[[0, -1]] - junction.u).min() < tolerances.together:
            continue
        segment = segment_through(
            piece.condition, piece.samples, points, junction.u, 10 * tolerances.same_line
        )
        if segment is None:
            continue
        cut = piece.samples[segment]._replace(u=junction.u)
        half = Piece(
            piece.condition, [cut, *piece.samples[segment + 1 :]], ["junction", piece.ends[1]]
        )
        piece.samples, piece.ends[1] = [*piece.samples[: segment + 1], cut], "junction"
        for other in junctions:
            other.arms = [(half, -1) if arm == (piece, -1) else arm for arm in other.arms]
        junction.arms += [(piece, -1), (half, 0)]
        halves.append(half)
    return halves
