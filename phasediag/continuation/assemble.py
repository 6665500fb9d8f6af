"""Trace a whole window: survey it, follow its lines, join them, and label the regions between."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from phasediag.continuation.chart import Line, Point, Region, is_symmetric
from phasediag.continuation.conditions import Threshold
from phasediag.continuation.explore import Explorer
from phasediag.continuation.junctions import Junction, Piece, join
from phasediag.continuation.metastable import metastable_thresholds
from phasediag.continuation.regions import Cell, cells
from phasediag.continuation.spinodals import spinodals, stretches
from phasediag.continuation.strands import Strand
from phasediag.continuation.tracer import Sample
from phasediag.continuation.window import Window
from phasediag.equilibrium.takeover import Node, neighbours
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import Solution, distance

SEARCHED = 6
"""At how many of the survey's nodes along each axis there is a full search."""


class Traced(NamedTuple):
    """The parts of a diagram in the axes' own units, and the states along its lines."""

    lines: list[Line]
    points: list[Point]
    regions: list[Region]
    states: list[Solution]


def trace_window(
    window: Window, with_spinodals: bool = False, workers: int = 1, progress: Progress | None = None
) -> Traced:
    """Every line, special point and region of a window of two axes."""
    with window.on_threads(workers):
        pieces, junctions, areas = _explore(window, workers, progress or (lambda *_: None))
    kinds = {piece: piece.kind for piece in pieces}
    lines = [
        _line(window, kind, p.condition.order, p.points, p.ends, p.condition.states)
        for p, kind in sorted(kinds.items(), key=lambda item: item[1])
    ]
    lines += _hidden_lines(window, kinds)
    if with_spinodals:
        lines += [*_spinodal_lines(window, pieces, junctions), *_metastable_lines(window, pieces)]
    marks = [(kind, junction.u) for junction in junctions if (kind := junction.kind(kinds))]
    marks += [("unconverged", u) for u in window.unconverged]
    return Traced(
        lines,
        [Point(kind, *map(float, _values(window, u))) for kind, u in marks],
        [_region(window, cell) for cell in areas],
        [state for piece in pieces for sample in _clear_samples(piece) for state in sample.detail],
    )


def _clear_samples(piece: Piece) -> list[Sample]:
    """All but those at a junction, where a state is doubly marginal and round-off moves it."""
    first, last = (end == "junction" for end in piece.ends)
    return piece.samples[first : len(piece.samples) - last]


def _explore(
    window: Window, workers: int, progress: Progress
) -> tuple[list[Piece], list[Junction], list[Cell]]:
    """Survey, trace and cut into regions. Where the survey contradicts a region, look again."""
    inset = window.tolerances.near_edge
    states = window.survey(
        window.tolerances.cells, inset, SEARCHED, workers, lambda n, of: progress(30 * n // of, 100)
    )
    explorer = Explorer(window)
    for done, (node, state) in enumerate(states.items()):
        for axis, neighbour in enumerate(map(states.get, neighbours(node, 1))):
            if neighbour and not _is_smooth(states, node, axis, window.tolerances.jump):
                explorer.between(state, neighbour)
        progress(30 + 60 * done // len(states), 100)
    while True:
        explorer.around_junctions()
        pieces, junctions = join(explorer.strands)
        borders = [piece.points for piece in pieces if not piece.condition.silent]
        areas = cells(window, borders, list(states.values()))
        before = explorer.strands
        for cell in areas:
            for other in cell.contrary[:3]:
                explorer.between(cell.state or other, other, closely=True)
        if explorer.strands == before:
            progress(100, 100)
            return pieces, junctions, areas


def _is_smooth(states: dict[Node, Solution], node: Node, axis: int, jump: float) -> bool:
    """Whether a node and the next lie on one branch: close, or on their row's trend."""
    a, b = states[node], states[neighbours(node, 1)[axis]]
    if a.label != b.label or distance(a.x, b.x) < jump:
        return a.label == b.label
    before, after = (states.get(neighbours(node, step)[axis]) for step in (-1, 2))
    if not (before and after and before.label == after.label == a.label):
        return False
    return distance(3 * (b.x - a.x), after.x - before.x) < jump


def _values(window: Window, points: Any) -> tuple[Any, Any]:
    """Points of the unit square, in the axes' own units."""
    return window.axes[0].value(points.real), window.axes[1].value(points.imag)


def _line(
    window: Window,
    kind: str,
    order: int,
    points: Any,
    ends: Iterable[str],
    states: Sequence[Solution],
) -> Line:
    (x, y), approximate = _values(window, points), any(state.approximate for state in states)
    return Line(kind, order, x, y, tuple(ends), is_symmetric(states), approximate=approximate)


def _region(window: Window, cell: Cell) -> Region:
    rings = (cell.polygon.exterior, *cell.polygon.interiors)
    outer, *holes = (_values(window, np.array(ring.coords) @ [1, 1j]) for ring in rings)
    if cell.contrary or cell.state is None:
        return Region(None, False, *outer, tuple(holes))
    state, theory = cell.state, window.theory
    phase, count = theory.phase(state.label), theory.retrieved(state.label)
    return Region(
        phase, is_symmetric([state]), *outer, tuple(holes), count, approximate=state.approximate
    )


def _hidden_lines(window: Window, kinds: dict[Piece, str]) -> Iterator[Line]:
    """The lines that run within round-off of another, as the AT line does near a triple point.

    They show by an order that is lost across that line, and that has no line of its own.
    """
    for piece in kinds:
        condition, (sample, normal) = piece.condition, piece.middle
        plain = (o for o in condition.states[0].label - window.theory.steep if not o.silent)
        lost = {o for o in plain if not o.soft and o.name not in kinds.values()}
        if lost and isinstance(condition, Threshold) and condition.leading.soft:
            for order in lost - (condition.ordered_side(sample.detail[0], normal) or lost):
                yield Line(order.name, 2, *_values(window, piece.points), tuple(piece.ends), True)


def _ends(strand: Strand[Any]) -> list[str]:
    """A metastable line is not joined to others, so wherever it stops counts as a junction."""
    return ["junction" if end == "stop" else end for end in strand.ends]


def _metastable_lines(window: Window, pieces: list[Piece]) -> Iterator[Line]:
    for strand in metastable_thresholds(window, pieces):
        kind = f"metastable {strand.curve.leading.name}"
        yield _line(window, kind, 2, strand.points, _ends(strand), strand.curve.states)


def _spinodal_lines(window: Window, pieces: list[Piece], junctions: list[Junction]) -> list[Line]:
    """Spinodals stall just short of the point where their jump vanishes, and are led to it."""
    cusps = [j.u for j in junctions if any(piece.merges_at(end) for piece, end in j.arms)]
    lines: list[Line] = []
    ends_seen: list[tuple[type, Any]] = []
    for strand in spinodals(window, pieces):
        points, stall = strand.points.copy(), window.tolerances.stall
        for end in (end for end in (0, -1) if strand.ends[end] != "window"):
            points[end] = next((u for u in cusps if abs(u - points[end]) < stall), points[end])
        # Beside a cusp, round-off can leave a fragment of a spinodal, or have it traced twice.
        own = type(strand.curve), np.sort_complex(points[[0, -1]])
        near = 10 * window.tolerances.same_line
        if (points[0] == points[-1] and points[0] in cusps) or any(
            kind is own[0] and abs(seen - own[1]).max() < near for kind, seen in ends_seen
        ):
            continue
        ends_seen.append(own)
        ends = _ends(strand)
        for part, state in stretches(strand):
            own_ends = ("junction" if part.start else ends[0], "junction" if part.stop else ends[1])
            lines.append(_line(window, "spinodal", 1, points[part], own_ends, [state]))
    return lines
