"""Traced lines, before they are joined into a diagram."""

from typing import Generic, TypeVar

import numpy as np

from phasediag.continuation.geometry import Points, as_line, middle_vertex, nearest
from phasediag.continuation.tracer import Curve, Path, Sample, correct, gradient, trace

Kind = TypeVar("Kind", bound=Curve)


class Strand(Generic[Kind]):
    """A curve and its traced path. `points` are its vertices in the unit square."""

    def __init__(self, curve: Kind, path: Path) -> None:
        self.curve, self.samples, self.ends = curve, path.samples, path.ends
        self.points: Points = np.array([sample.u for sample in path.samples])
        self.geometry = as_line(self.points)

    def crosses(self, a: complex, b: complex) -> bool:
        """Whether this line passes between two points."""
        return self.geometry.intersects(as_line(np.array([a, b])))

    @property
    def middle(self) -> complex:
        return complex(self.points[middle_vertex(self.points)])

    def outruns(self, other: "Strand[Kind]") -> bool:
        """Whether this is the same line as another, and goes on where that one has stalled."""
        ends, stall = other.points[[0, -1]].tolist(), self.curve.tolerances.stall
        longer = self.geometry.length > other.geometry.length + stall
        near = longer and all(nearest(self.points, end)[2] < stall for end in ends)
        return near and self.passes_through(other.middle)

    def repeats(self, other: "Strand[Kind]") -> bool:
        """Whether this is the same line as another, as far as the noisier of the two can tell."""
        noisier, sharper = (self, other) if self.curve.noise > other.curve.noise else (other, self)
        return noisier.passes_through(sharper.middle) and not self.outruns(other)

    def passes_through(self, u: complex) -> bool:
        """Whether u lies on this line, and not just on one nearby."""
        within = self.curve.tolerances.same_line
        return segment_through(self.curve, self.samples, self.points, u, within) is not None


def new_strand(curve: Kind, seed: Sample, alike: list[Strand[Kind]]) -> Strand[Kind] | None:
    """Trace the curve through a seed, unless it is one of `alike` or has no extent."""
    if any(strand.passes_through(seed.u) for strand in alike):
        return None
    rise = gradient(curve, seed)
    if not rise:
        return None
    strand = Strand(curve, trace(curve, seed, rise))
    if len(strand.points) < 3 or strand.geometry.length < curve.tolerances.sag:
        return None
    return None if any(strand.repeats(other) for other in alike) else strand


def segment_through(
    curve: Curve, samples: list[Sample], points: Points, u: complex, tolerance: float
) -> int | None:
    """The segment of a traced curve along which the true curve passes within `tolerance` of u."""
    segment, fraction, distance = nearest(points, u)
    beyond = segment + fraction in (0, len(points) - 1) and distance > tolerance
    if distance > 3 * curve.tolerances.sag or beyond:
        return None
    a, b = samples[segment : segment + 2]
    guess = a.unknowns + fraction * (b.unknowns - a.unknowns)
    root = correct(curve, u, 1j * (b.u - a.u) / abs(b.u - a.u), guess, 5 * curve.tolerances.sag)
    # Where g is flat, its noise moves the curve by more than the tolerance.
    missed = abs(root.sample.u - u) - 3 * curve.noise / abs(root.slope) if root else distance
    return segment if missed < tolerance else None
