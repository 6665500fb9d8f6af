"""Polylines and polygons in the unit square, whose points are complex numbers."""

from typing import Any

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


def heading(points: Points, end: int) -> complex:
    """The direction in which a polyline leaves by an end, 0 or −1, over its last few chords."""
    ordered = points[:: 1 if end else -1]
    chord = complex(ordered[-1] - ordered[max(len(ordered) - 4, 0)])
    return chord / abs(chord) if chord else 1


def as_line(points: Points) -> shapely.LineString:
    """A polyline for shapely."""
    return shapely.linestrings(points.real, points.imag)


def as_points(u: Any) -> Any:
    """A point, or an array of them, for shapely."""
    return shapely.points(np.real(u), np.imag(u))


def innermost(polygon: shapely.Polygon) -> tuple[complex, float]:
    """The centre and radius of the largest circle inside a polygon, roughly.

    In a sliver, the time grows as its length over the tolerance.
    """
    tolerance = max(0.1 * polygon.area / polygon.length, 3e-4 * polygon.length, 1e-5)
    radius = shapely.maximum_inscribed_circle(polygon, tolerance)
    centre = shapely.get_point(radius, 0)
    if not polygon.contains(centre):
        centre = polygon.representative_point()
    return complex(centre.x, centre.y), radius.length
