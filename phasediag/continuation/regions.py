"""The regions between the lines: each is described by one solve inside it, and then checked."""

from collections.abc import Iterable, Sequence
from itertools import combinations, compress
from typing import Any, NamedTuple, Protocol

import numpy as np
import shapely

from phasediag.continuation.geometry import Points, as_line, as_points, innermost
from phasediag.continuation.tracer import clamp
from phasediag.theory.tolerances import Tolerances

SQUARE = shapely.box(0, 0, 1, 1)


class Describer(Protocol):
    """Says what is at a place, as a `Window` does. A *state* is anything that has its place `u`."""

    tolerances: Tolerances

    def state_at(self, u: complex) -> Any:
        """It is None if nothing converged."""

    def divided(self, a: Any, b: Any) -> bool:
        """Whether two states must lie in different regions."""

    def contradicts(self, state: Any, other: Any) -> bool:
        """Whether a region's state is divided from one of the survey, even on a second look."""


class Cell(NamedTuple):
    """A region in the unit square, its state, and the surveyed states that contradict it."""

    polygon: shapely.Polygon
    state: Any
    contrary: Sequence[Any] = ()


def cells(window: Describer, lines: Sequence[Points], surveyed: Sequence[Any]) -> list[Cell]:
    """Cut the square along the lines. A contradiction shows that a line is missing."""
    found = [_described(window, face, surveyed) for face in _faces(SQUARE, map(as_line, lines))]
    return _without_slivers(window, found)


def _faces(area: Any, lines: Iterable[Any]) -> list[shapely.Polygon]:
    """The pieces into which some lines cut an area."""
    net = shapely.union_all([area.boundary, *lines])
    faces = shapely.polygonize(shapely.get_parts(net)).geoms
    return [face for face in faces if area is SQUARE or area.contains(face.representative_point())]


def _described(window: Describer, polygon: shapely.Polygon, surveyed: Sequence[Any]) -> Cell:
    # The very centre can lie on a line of symmetry, such as ρ = 0, with a phase of its own.
    (centre, radius), tolerances = innermost(polygon), window.tolerances
    state = window.state_at(clamp(centre + (0.137 + 0.291j) * radius, tolerances.near_edge))
    contrary = [
        other
        for other in (_inside(polygon, surveyed) if state is not None else ())
        if window.divided(state, other)
        and polygon.boundary.distance(as_points(other.u)) > 3 * tolerances.sag
        and window.contradicts(state, other)
    ]
    return Cell(polygon, state, contrary)


def _inside(polygon: shapely.Polygon, states: Sequence[Any]) -> list[Any]:
    places = np.array([state.u for state in states], complex)
    return list(compress(states, shapely.contains_xy(polygon, places.real, places.imag)))


def _without_slivers(window: Describer, found: list[Cell]) -> list[Cell]:
    """Where two lines run together, their chords cross and enclose slivers that are no regions.

    Such a sliver has the state of some region that it touches. It joins its longest neighbour.
    """
    found = sorted(found, key=lambda cell: -cell.polygon.area)
    for i in reversed(range(len(found))):
        polygon, state, _ = found[i]
        if state is None or 2 * polygon.area > window.tolerances.sag * polygon.length:
            continue
        touching = [
            j for j, cell in enumerate(found) if j != i and cell.polygon.intersects(polygon)
        ]
        states = (found[j].state for j in touching if found[j].state is not None)
        if not all(window.divided(state, other) for other in states):
            j = max(touching, key=lambda j: found[j].polygon.intersection(polygon).length)
            if (whole := found[j].polygon | polygon).geom_type == "Polygon":
                found[j] = found[j]._replace(polygon=whole)
                del found[i]
    return found


def with_doubt_blanked(
    window: Describer,
    cell: Cell,
    lines: Sequence[Points],
    surveyed: Sequence[Any],
    failures: Sequence[complex],
) -> list[Cell]:
    """A cell in parts, of which those around a failure or a missing line have no state.

    A missing line runs between two states that differ, with no known line between them. Those of
    the survey are joined by a row of new ones along the cell's rim, since it may run close to that.
    """
    spacing, borders = 1 / window.tolerances.cells, shapely.union_all([*map(as_line, lines)])
    doubts = [u for u in failures if cell.polygon.distance(as_points(u)) < window.tolerances.sag]
    if cell.contrary or cell.state is None:
        inner = cell.polygon.buffer(-0.02 * spacing) - borders.buffer(0.02 * spacing)
        rims = shapely.get_rings(shapely.get_parts(inner))
        rim = [r.interpolate(s) for r in rims for s in np.arange(0, r.length, spacing)]
        places = [complex(point.x, point.y) for point in rim]
        probed = list(map(window.state_at, places))
        doubts += [u for u, state in zip(places, probed, strict=True) if state is None]
        surveyed = [*_inside(cell.polygon, surveyed), *(s for s in probed if s is not None)]
        doubts += [
            (a.u + b.u) / 2
            for a, b in combinations(surveyed, 2)
            if abs(a.u - b.u) < 1.5 * spacing
            and window.divided(a, b)
            and not borders.intersects(as_line(np.array([a.u, b.u])))
        ]
    if not doubts:
        return [cell._replace(state=None) if cell.contrary else cell]
    doubt = shapely.union_all(shapely.buffer(as_points(np.array(doubts)), spacing, quad_segs=4))
    sure = (_described(window, face, surveyed) for face in _faces(cell.polygon - doubt, [borders]))
    blank = [Cell(part, None) for part in shapely.get_parts(cell.polygon & doubt) if part.area]
    return [*(part._replace(state=None) if part.contrary else part for part in sure), *blank]
