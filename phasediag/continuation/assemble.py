"""Trace a whole window: survey it, follow its lines, join them, and label the regions between."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import shapely

from phasediag.continuation.chart import Line, Point, Region, is_symmetric
from phasediag.continuation.conditions import Threshold
from phasediag.continuation.geometry import Points
from phasediag.continuation.junctions import join
from phasediag.continuation.metastable import Metastable, MetastableSurvey, listed_kind
from phasediag.continuation.pieces import Junction, Piece
from phasediag.continuation.regions import Cell, cells, with_doubt_blanked
from phasediag.continuation.spinodals import stretches
from phasediag.continuation.tracer import Sample
from phasediag.continuation.walks import Walks, explorer_of
from phasediag.continuation.window import Node, Window, neighbours
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import Solution, distance

SEARCHED = 6
"""At how many of the survey's nodes along each axis there is a full search."""


class Traced(NamedTuple):
    """The parts of a diagram in the axes' own units, and the states along its lines."""

    lines: list[Line]
    points: list[Point]
    regions: list[Region]
    metastable: list[Region] | None
    states: list[Solution]


def trace_window(
    window: Window, with_spinodals: bool = False, workers: int = 1, progress: Progress | None = None
) -> Traced:
    """Every line, special point and region of a window of two axes."""
    progress, metastable = progress or (lambda *_: None), None
    with window.on_threads(workers):
        pieces, junctions, areas = _explore(window, workers, progress)
        kinds = {piece: piece.kind for piece in pieces}
        ordered = sorted(kinds.items(), key=lambda item: item[1])
        lines = [line for piece, kind in ordered for line in _lines(window, piece, kind)]
        lines += _hidden_lines(window, kinds)
        marks = [(kind, junction.u) for junction in junctions if (kind := junction.kind(kinds))]
        if with_spinodals:
            more, metastable = _metastable(window, pieces)
            lines += more
    marks += [("unconverged", u) for u in dict.fromkeys(window.unconverged)]
    progress(100, 100)
    return Traced(
        lines,
        [Point(kind, *map(float, _values(window, u))) for kind, u in marks],
        [_region(window, cell.polygon, cell.state) for cell in areas],
        metastable,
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
    explorer, surveyed = explorer_of(window), list(states.values())
    for done, (node, state) in enumerate(states.items()):
        for axis, neighbour in enumerate(map(states.get, neighbours(node, 1))):
            if neighbour and not _is_smooth(states, node, axis, window.tolerances.jump):
                explorer.trace(explorer.crossings(state, neighbour))
        progress(30 + 60 * done // len(states), 100)
    while True:
        explorer.around_junctions()
        pieces, junctions = join(explorer.strands)
        borders = [piece.points for piece in pieces if not piece.condition.silent]
        areas, before = cells(window, borders, surveyed), explorer.strands
        for cell in areas:
            for other in cell.contrary[:3]:
                explorer.trace(explorer.crossings(cell.state, other, closely=True))
        if explorer.strands == before:
            failures = [*window.unconverged, *_loose_ends(pieces)]
            return pieces, junctions, _checked(window, areas, borders, surveyed, failures)


def _loose_ends(pieces: Iterable[Piece]) -> list[complex]:
    return [p.samples[end].u for p in pieces for end in (0, -1) if p.ends[end] == "failure"]


def _checked(window: Any, areas: list[Cell], *evidence: Any) -> list[Cell]:
    return [part for cell in areas for part in with_doubt_blanked(window, cell, *evidence)]


def _is_smooth(states: dict[Node, Solution], node: Node, axis: int, jump: float) -> bool:
    """Whether a node and the next lie on one branch: close, or on their row's trend."""
    a, b = states[node], states[neighbours(node, 1)[axis]]
    if a.label != b.label or distance(a.x, b.x) < jump:
        return a.label == b.label
    before, after = (states.get(neighbours(node, step)[axis]) for step in (-1, 2))
    if not (before and after and before.label == after.label == a.label):
        return False
    return distance(3 * (b.x - a.x), after.x - before.x) < jump


def _metastable(window: Window, equilibrium: list[Piece]) -> tuple[list[Line], list[Region]]:
    """The lines and the regions of the metastable states."""
    known = len(window.unconverged)
    beaten = Metastable(window, [(piece.condition, piece.samples) for piece in equilibrium])
    walks = Walks(beaten)
    walks.trace(beaten.crossings(walks))
    walks.around_junctions()
    pieces, _ = join(walks.strands, equilibrium)
    window.unconverged += _loose_ends(pieces)
    kinds = sorted((kind, i) for i, p in enumerate(pieces) if (kind := listed_kind(p.condition)))
    lines = [line for kind, i in kinds[::-1] for line in _lines(window, pieces[i], kind)]
    borders = [p.points for p in equilibrium if not p.condition.silent]
    borders += [_overshot(piece.points, 3 * window.tolerances.sag) for piece in pieces]
    survey = MetastableSurvey(beaten, [sample for piece in pieces for sample in piece.samples])
    failures = window.unconverged[known:]
    areas = cells(survey, borders, survey.surveyed)
    areas = _checked(survey, areas, borders, survey.surveyed, failures)
    return lines, list(_metastable_regions(window, areas))


def _overshot(points: Points, by: float) -> Points:
    """A line that ends on another's true curve may fall short of its chord, so it is lengthened."""
    ways = points[[0, -1]] - points[[1, -2]]
    first, last = points[[0, -1]] + by * ways / np.fmax(abs(ways), 1e-300)
    return np.r_[first, points, last]


def _metastable_regions(window: Window, areas: list[Cell]) -> Iterator[Region]:
    """The cells that hold a like state are joined. Those that are in doubt have no phase."""
    alike = defaultdict(list)
    for cell in areas:
        for phase, state in sorted(cell.state.states.items()) if cell.state else [(None, None)]:
            alike[phase, state and (is_symmetric([state]), state.approximate)].append((cell, state))
    for members in alike.values():
        whole = shapely.union_all([cell.polygon for cell, _ in members])
        yield from (
            replace(_region(window, part, members[0][1]), retrieved=0)
            for part in shapely.get_parts(whole)
        )


def _values(window: Window, points: Any) -> tuple[Any, Any]:
    """Points of the unit square, in the axes' own units."""
    return window.axes[0].value(points.real), window.axes[1].value(points.imag)


def _lines(window: Window, piece: Piece, kind: str) -> Iterator[Line]:
    """A piece as one line or, if it is a spinodal, as one for each side of its state's AT line."""
    condition, (first, last) = piece.condition, piece.ends
    parts: Iterable[tuple[slice, Sequence[Solution]]] = [(slice(0, None), condition.states)]
    if condition.falls:
        parts = ((part, [state]) for part, state in stretches(piece.samples))
    for part, states in parts:
        ends = ("junction" if part.start else first, "junction" if part.stop else last)
        (x, y), approximate = (
            _values(window, piece.points[part]),
            any(s.approximate for s in states),
        )
        yield Line(kind, condition.order, x, y, ends, is_symmetric(states), approximate=approximate)


def _region(window: Window, polygon: shapely.Polygon, state: Solution | None) -> Region:
    rings = (polygon.exterior, *polygon.interiors)
    outer, *holes = (_values(window, np.array(ring.coords) @ [1, 1j]) for ring in rings)
    if state is None:
        return Region(None, False, *outer, tuple(holes))
    phase, count = window.phase(state.label), window.theory.retrieved(state.label)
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
        lost = {o for o in plain if not (o.soft or condition.falls or o.name in kinds.values())}
        if lost and isinstance(condition, Threshold) and condition.leading.soft:
            for order in lost - (condition.ordered_side(sample.detail[0], normal) or lost):
                yield Line(order.name, 2, *_values(window, piece.points), tuple(piece.ends), True)
