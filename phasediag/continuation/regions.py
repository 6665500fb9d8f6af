"""The regions between the lines: each gets its phase from one solve inside it."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from phasediag.continuation.geometry import Points, as_line, innermost
from phasediag.continuation.tracer import NEAR_EDGE, SAG, clamp
from phasediag.continuation.window import Spot, Window


class Cell(NamedTuple):
    """A region in the unit square, its equilibrium, and the surveyed spots that contradict it."""

    polygon: shapely.Polygon
    spot: Spot | None
    contrary: list[Spot]


def cells(window: Window, lines: Iterable[Points], surveyed: Sequence[Spot]) -> list[Cell]:
    """Cut the square along the lines. A contradiction shows that a line is missing."""
    net = shapely.union_all([shapely.box(0, 0, 1, 1).exterior, *map(as_line, lines)])
    places = np.array([spot.u for spot in surveyed])
    found = []
    for polygon in shapely.polygonize(shapely.get_parts(net)).geoms:
        # The very centre can lie on a line of symmetry, such as ρ = 0, with a phase of its own.
        centre, radius = innermost(polygon)
        spot = window.equilibrium(clamp(centre + (0.137 + 0.291j) * radius, NEAR_EDGE))
        inside = shapely.contains_xy(polygon, places.real, places.imag)
        contrary = [
            other
            for other in compress(surveyed, inside)
            if spot is not None
            and _differ(spot, other)
            and polygon.boundary.distance(shapely.Point(other.u.real, other.u.imag)) > 3 * SAG
        ]
        found.append(Cell(polygon, spot, contrary))
    return found


def _differ(a: Spot, b: Spot) -> bool:
    return a.label != b.label and (a.broken != b.broken or a.phase != b.phase)
