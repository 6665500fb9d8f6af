"""Polylines and polygons in the unit square, whose points are complex numbers."""

import numpy as np
import shapely
from numpy.typing import NDArray

Points = NDArray[np.complex128]


def nearest(points: Points, u: complex) -> tuple[int, float, float]:
    """The segment of a polyline that is nearest to u, the fraction along it, and the distance."""
    chords = np.diff(points)
    along = ((u - points[:-1]) * chords.conj()).real / np.maximum(abs(chords) ** 2, 1e-300)
    fractions = along.clip(0, 1)
    distances = abs(points[:-1] + fractions * chords - u)
    segment = int(distances.argmin())
    return segment, float(fractions[segment]), float(distances[segment])


def middle_vertex(points: Points) -> int:
    """The inner vertex that is nearest to half-way along a polyline of three or more."""
    lengths = abs(np.diff(points)).cumsum()
    return int(abs(lengths[:-1] - 0.5 * lengths[-1]).argmin()) + 1


def as_line(points: Points) -> shapely.LineString:
    """A polyline for shapely."""
    return shapely.linestrings(points.real, points.imag)


def innermost(polygon: shapely.Polygon) -> tuple[complex, float]:
    """The centre and radius of the largest circle inside a polygon, roughly."""
    tolerance = max(0.1 * polygon.area / polygon.length, 1e-5)
    radius = shapely.maximum_inscribed_circle(polygon, tolerance)
    centre = shapely.get_point(radius, 0)
    if not polygon.contains(centre):
        centre = polygon.representative_point()
    return complex(centre.x, centre.y), radius.length
