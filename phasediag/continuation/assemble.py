"""Trace a whole phase diagram."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasediag.continuation import spinodals as metastability
from phasediag.continuation.diagram import Diagram, Line, Point, Region
from phasediag.continuation.explore import MOST_LINES, Explorer
from phasediag.continuation.geometry import Points
from phasediag.continuation.junctions import Junction, Piece, join
from phasediag.continuation.regions import Cell, cells
from phasediag.continuation.tracer import NEAR_EDGE
from phasediag.continuation.window import Window
from phasediag.model.axes import windows
from phasediag.model.machine import Machine, require_machine
from phasediag.resources import Progress, worker_count
from phasediag.saddle.accuracy import warn
from phasediag.saddle.grid import neighbours

CELLS = 20
SEARCHED = 6
DEFAULT_X, DEFAULT_Y = ("w", 0, 3), ("temperature", 0, 2)


def diagram(
    machine: Machine | None = None,
    x: Sequence[Any] = DEFAULT_X,
    y: Sequence[Any] = DEFAULT_Y,
    *,
    spinodals: bool = False,
    quadrature: str = "auto",
    nodes: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Diagram:
    """The phase diagram over two axes, with its lines traced by continuation.

    Args:
        machine: Gives the other parameters. By default `Machine()`.
        x, y: The axes: (name, low, high), or (name, low, high, "log").
        spinodals: Also trace where the states of first-order lines lose their stability.
        quadrature, nodes: As for `solve`.
        workers: The number of threads for the first survey of the window.
        progress: Called with (work done, work in all).

    Warns:
        AccuracyWarning: If a line ends in failure or a region is left without a phase.
    """
    machine = Machine() if machine is None else require_machine(machine)
    window = Window(machine, windows(machine, x, y), quadrature, nodes)
    pieces, junctions, areas = _explore(
        window, worker_count(workers), progress or (lambda *_: None)
    )
    kinds = {piece: piece.kind for piece in pieces}
    lines = [
        Line(
            kinds[p],
            p.condition.order,
            *_values(window, p.points),
            tuple(p.ends),
            p.condition.exact,
        )
        for p in pieces
    ]
    marks = [(kind, junction.u) for junction in junctions if (kind := junction.kind(kinds))]
    marks += [("unconverged", u) for u in window.unconverged]
    result = Diagram(
        machine=machine,
        x_axis=window.axes[0],
        y_axis=window.axes[1],
        lines=sorted(lines, key=lambda line: line.kind)
        + (_spinodal_lines(window, pieces, junctions) if spinodals else []),
        points=[Point(kind, *map(float, _values(window, u))) for kind, u in marks],
        regions=[_region(window, cell) for cell in areas],
        quadrature=str(quadrature).lower(),
    )
    window.warn_if_inaccurate([spot for p in pieces for s in p.samples for spot in s.detail])
    if not result.complete:
        crowded = f", since it has over {MOST_LINES} lines" if len(pieces) >= MOST_LINES else ""
        warn(
            f"the diagram is incomplete{crowded}. What did not converge is marked, and not drawn "
            "as a phase. Try a narrower window."
        )
    return result


def _explore(
    window: Window, workers: int, progress: Progress
) -> tuple[list[Piece], list[Junction], list[Cell]]:
    """Survey, trace and cut into regions. Where the survey contradicts a region, look again."""
    spots = window.survey(
        CELLS, NEAR_EDGE, SEARCHED, workers, lambda n, of: progress(30 * n // of, 100)
    )
    explorer = Explorer(window)
    for done, (node, spot) in enumerate(spots.items()):
        for neighbour in map(spots.get, neighbours(node, 1)):
            if neighbour is not None:
                explorer.between(spot, neighbour)
        progress(30 + 60 * done // len(spots), 100)
    while True:
        explorer.around_junctions()
        pieces, junctions = join(explorer.strands)
        areas = cells(window, [piece.points for piece in pieces], list(spots.values()))
        count = len(explorer.strands)
        for cell in areas:
            for other in cell.contrary[:3]:
                explorer.between(cell.spot or other, other, closely=True)
        if len(explorer.strands) == count:
            progress(100, 100)
            return pieces, junctions, areas


def _values(window: Window, points: Any) -> tuple[Any, Any]:
    """Points of the unit square, in the axes' own units."""
    return window.axes[0].value(points.real), window.axes[1].value(points.imag)


def _region(window: Window, cell: Cell) -> Region:
    def ring(outline: Any) -> tuple[Any, Any]:
        return _values(window, np.array(outline.coords) @ [1, 1j])

    spot = None if cell.contrary else cell.spot
    holes = tuple(ring(hole) for hole in cell.polygon.interiors)
    phase, symmetric = (spot.phase, not spot.broken) if spot else (None, False)
    return Region(phase, symmetric, *ring(cell.polygon.exterior), holes)


def _spinodal_lines(window: Window, pieces: list[Piece], junctions: list[Junction]) -> list[Line]:
    """Spinodals stall just short of the critical point from which they leave, and are led to it."""
    cusps = [j.u for j in junctions if any(piece.merges_at(end) for piece, end in j.arms)]
    lines = []
    for strand in metastability.spinodals(window, pieces):
        points: Points = strand.points.copy()
        for end in (0, -1):
            points[end] = next((u for u in cusps if abs(u - points[end]) < 1e-3), points[end])
        ends = tuple("junction" if end == "stop" else end for end in strand.ends)
        lines.append(Line("spinodal", 1, *_values(window, points), ends, strand.curve.exact))
    return lines
