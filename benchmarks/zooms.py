"""Zoom in on the special points of a diagram, and compare with what the wide window shows."""

import warnings
from collections.abc import Iterator

import numpy as np
import shapely

from phasediag import Diagram, diagram
from phasediag.continuation.chart import Point

WIDTHS = (1e-1, 1e-2, 1e-3, 1e-4)
"""Of the narrow windows, as fractions of the point's own values."""


def zoom_faults(wide: Diagram, point: Point, rng: np.random.Generator) -> Iterator[str]:
    """The fault of each zoom, or "". Only the point and the lines that leave it may show.

    The point lies off centre, at the place that the last zoom gave it. A window is left out if the
    wide diagram has anything else near it.
    """
    centre, axes = np.array([point.x, point.y]), (wide.x_axis, wide.y_axis)
    arms, others = [], [shapely.Point(p.x, p.y) for p in wide.points if p is not point]
    for line in wide.lines:
        if centre.tolist() in np.column_stack([line.x, line.y])[[0, -1]].tolist():
            arms.append((line.kind, line.order))
        else:
            others.append(shapely.linestrings(line.x, line.y))
    first, last = np.array([axis[1:3] for axis in axes]).T
    blur = 2e-4 * (last - first)
    for width in WIDTHS:
        low = centre - width * abs(centre) * rng.uniform(0.1, 0.9, 2)
        high = low + width * abs(centre)
        crowded = shapely.intersects(shapely.box(*low - blur, *high + blur), others).any()
        if (
            crowded
            or not (first < low).all()
            or not (high < last).all()
            or (abs(centre) < blur).any()
        ):
            continue
        x, y = zip([axis.name for axis in axes], low.tolist(), high.tolist(), strict=True)
        with warnings.catch_warnings(action="ignore"):
            narrow = diagram(wide.machine, x, y, rsb=wide.rsb, workers=1)
        lines = sorted((line.kind, line.order) for line in narrow.lines)
        points = [p.kind for p in narrow.points if (abs(centre - [p.x, p.y]) < blur).all()]
        phases = {region.phase for region in narrow.regions}
        named = {phase for kind, _ in arms for phase in kind.split("/")}
        if (
            lines == sorted(arms)
            and points == [point.kind]
            and len(narrow.points) == 1
            and phases <= named
        ):
            centre = np.array([narrow.points[0].x, narrow.points[0].y])
            yield ""
        else:
            shown = [p.kind for p in narrow.points], lines, phases
            yield f"{point.kind} of {sorted(arms)} shows {shown}: {wide.machine}, {x}, {y}"
