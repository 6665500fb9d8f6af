"""The regions between the lines: each gets its phase from one solve inside it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from phasediag.continuation.geometry import Points, as_line, innermost
from phasediag.continuation.tracer import clamp
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Solution, soft_orders


class Cell(NamedTuple):
    """A region in the unit square, its equilibrium, and the surveyed states that contradict it."""

    polygon: shapely.Polygon
    state: Solution | None
    contrary: list[Solution]


def cells(window: Window, lines: Iterable[Points], surveyed: Sequence[Solution]) -> list[Cell]:
    """Cut the square along the lines. A contradiction shows that a line is missing."""
    net = shapely.union_all([shapely.box(0, 0, 1, 1).exterior, *map(as_line, lines)])
    places = np.array([state.u for state in surveyed])
    found, tolerances = [], window.tolerances
    for polygon in shapely.polygonize(shapely.get_parts(net)).geoms:
        # The very centre can lie on a line of symmetry, such as ρ = 0, with a phase of its own.
        centre, radius = innermost(polygon)
        state = window.equilibrium(clamp(centre + (0.137 + 0.291j) * radius, tolerances.near_edge))
        if state and window.is_faint(state):
            state = _clearest(window, state, surveyed)
        inside = shapely.contains_xy(polygon, places.real, places.imag)
        contrary = [
            other
            for other in compress(surveyed, inside)
            if state is not None
            and window.divided(state, other)
            and polygon.boundary.distance(shapely.Point(other.u.real, other.u.imag))
            > 3 * tolerances.sag
            # The survey may have missed the region's state.
            and window.divided(state, window.best(other.u, [other.x, state.x]) or other)
        ]
        found.append(Cell(polygon, state, contrary))
    return found


def _clearest(window: Window, state: Solution, surveyed: Sequence[Solution]) -> Solution:
    """A faint state, with any soft orders that it shows only further from its onset.

    Only its leading kind of order counts. The symmetries that it breaks may be restored there.
    """
    own = {order for order in soft_orders(state) if order.rank == min(state.label).rank}
    alike = [other for other in surveyed if window.is_faint(other) and own <= other.label]
    strongest = max([state, *alike], key=lambda other: other.amplitude)
    return replace(state, label=state.label | soft_orders(strongest))
