"""Follow a curve g(u) = 0 through the unit square by pseudo-arclength continuation.

This module knows no physics. A point of the square is the complex number u = x + iy. Evaluating
g may need hidden unknowns, which the tracer extrapolates along the curve and hands back as a guess.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.tolerances import Tolerances

FIRST_STEP, LONGEST_STEP = 1e-3, 0.04
MOST_TRIES, MOST_OBSTACLES = 4000, 3


class Sample(NamedTuple):
    """One evaluation of g."""

    u: complex
    value: float
    unknowns: Array
    detail: Any


class Curve(Protocol):
    """What the tracer follows."""

    tolerances: Tolerances
    noise: float
    """How far round-off can move g."""

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        """g at u, or None where it does not exist."""

    def admits(self, sample: Sample) -> bool:
        """Whether a zero of g belongs to the curve. Where it ceases to, the curve ends."""

    def confirms(self, sample: Sample) -> bool:
        """A slower, surer `admits`."""

    def obstacle(self, sample: Sample) -> "Second | None":
        """The condition whose zero may have ended the curve, before a sample that it refuses."""


Second = Callable[[Sample], float]
"""A second condition, as a smooth function of a curve's samples. It may be NaN."""


class Root(NamedTuple):
    """A zero of g, and g's slope along the direction in which it was sought."""

    sample: Sample
    slope: float


@dataclass
class Path:
    """A traced curve, and why each end is one: "window", "stop", "loop" or "failure"."""

    samples: list[Sample]
    ends: tuple[str, str]


def correct(
    curve: Curve, origin: complex, direction: complex, guess: Array, reach: float, slope: float = 0
) -> Root | None:
    """The zero of g on the line origin + s·direction with |s| ≤ reach, by the secant method.

    A move leaves an error of about its product with the move before. A known `slope` shows that
    the curve is smooth here, and the last move is then made without evaluating g at its end.
    """
    s, before, smooth, sample = 0.0, 0.0, bool(slope), _evaluate(curve, origin, guess)
    if sample is not None and not smooth:
        slope = _slope(curve, sample, direction)
    for attempt in range(12):
        if sample is None or not slope:
            return None
        move = -sample.value / slope
        if abs(move) < curve.tolerances.precision or (
            attempt >= 4 and abs(sample.value) < curve.noise
        ):
            return Root(sample, slope)
        if not abs(s + move) <= reach:
            return None
        s += move
        last_move = 30 * abs(move) < before < curve.tolerances.precision / abs(move)
        if smooth and last_move and _inset(origin + s * direction) >= 0:
            return Root(sample._replace(u=origin + s * direction), slope)
        before = abs(move)
        last, sample = sample, _evaluate(curve, origin + s * direction, sample.unknowns)
        if sample is not None and abs(last.value) > curve.noise:
            slope = (sample.value - last.value) / move
    return None


def gradient(curve: Curve, sample: Sample) -> complex:
    """∂g/∂x + i ∂g/∂y, or 0 if g has no neighbourhood here."""
    return complex(_slope(curve, sample, 1), _slope(curve, sample, 1j))


def trace(curve: Curve, seed: Sample, rise: complex) -> Path:
    """Follow the curve both ways from a zero at which g has the gradient `rise`."""
    tangent, sag = -1j * rise / abs(rise), curve.tolerances.sag
    ahead, last = _follow(curve, seed, tangent, abs(rise))
    if last == "loop":
        return Path(_thinned(ahead, sag), (last, last))
    behind, first = _follow(curve, seed, -tangent, -abs(rise))
    return Path(_thinned(behind[:0:-1] + ahead, sag), (first, last))


def _follow(curve: Curve, seed: Sample, tangent: complex, slope: float) -> tuple[list[Sample], str]:
    """The vertices in one direction, and why they end.

    A step that is not admitted has passed a junction. If no second condition locates that, the step
    is halved, which bisects for the end of the curve.
    """
    tolerances, most_sag = curve.tolerances, curve.tolerances.sag
    samples, step, may_grow, retreats, obstacles = [seed], FIRST_STEP, True, 0, 0
    for _ in range(MOST_TRIES):
        here = samples[-1].u
        if step < tolerances.shortest_step:
            if retreats < 8 and _retreat(curve, samples):
                step, retreats = min(0.6 * abs(here - samples[-1].u), FIRST_STEP), retreats + 1
                continue
            return _stopped(samples, tolerances)
        target, heading, guess = _predict(samples, tangent, step)
        leaving = _inset(target) < 0
        if leaving:
            root = _land(curve, samples[-1], target, guess)
        else:
            root = correct(curve, target, 1j * heading, guess, min(most_sag, 0.3 * step), slope)
        sag = math.inf if root is None else _sag(samples, tangent, root.sample.u)
        if root is None or sag > most_sag or not curve.admits(root.sample):
            refused = root and sag <= most_sag and obstacles < MOST_OBSTACLES
            if root and refused and (second := curve.obstacle(root.sample)):
                obstacles += 1
                if junction := _junction(curve, second, samples[-1], root.sample, slope):
                    return _stopped([*samples, junction], tolerances)
            step, may_grow = 0.5 * step, False
            continue
        samples.append(root.sample)
        if leaving or _inset(root.sample.u) < min(tolerances.on_edge, _inset(here)):
            return _onto_edge(samples, tolerances)
        if len(samples) > 8 and _passes(here, root.sample.u, seed.u, 2 * most_sag):
            return [*samples[:-1], seed], "loop"
        miss = abs(root.sample.u - target) + 1e-30
        growth = min(
            2.5, 0.9 * (most_sag / (sag + 1e-30)) ** 0.5, 0.7 * (most_sag / miss) ** (1 / 3)
        )
        step = min(step * (growth if may_grow else 1), LONGEST_STEP)
        slope, may_grow = root.slope, True
    return samples, "failure"


def _stopped(samples: list[Sample], tolerances: Tolerances) -> tuple[list[Sample], str]:
    ended = round(_inset(samples[-1].u), 12) <= tolerances.near_edge
    return _onto_edge(samples, tolerances) if ended else (samples, "stop")


def meet(curve: Curve, second: Second, a: Sample, b: Sample, slope: float) -> Sample | None:
    """The zero of both g and a second condition, between two samples, by Broyden's method.

    The unknowns are the distances along their chord and across it, in which g has this `slope`.
    """
    before, after, length = second(a), second(b), abs(b.u - a.u)
    if not before * after < 0:
        return None
    jacobian, way = np.array([[0, slope], [(after - before) / length, 0]]), (b.u - a.u) / length
    place, values, sample = np.zeros(2), np.array([0, before]), a
    for _ in range(12):
        if not (np.isfinite(values).all() and np.linalg.det(jacobian)):
            break
        move = -np.linalg.solve(jacobian, values)
        if (size := np.hypot(*move)) < 0.1 * curve.tolerances.clearance:
            return sample._replace(u=clamp(a.u + way * complex(*place + move)))
        place, guess = place + move, sample.unknowns + (b.unknowns - a.unknowns) * move[0] / length
        inside = 0 < place[0] < length and abs(place[1]) < 3 * curve.tolerances.sag
        if not (found := inside and _evaluate(curve, a.u + way * complex(*place), guess)):
            break
        sample, values = found, np.array([found.value, second(found)])
        jacobian += np.outer(values, move) / size**2
    return None


def _junction(curve: Curve, second: Second, a: Sample, b: Sample, slope: float) -> Sample | None:
    """Where the curve meets a second condition, if it does hold just before and not just after."""
    if not (junction := meet(curve, second, a, b, slope)):
        return None
    way, gap = (b.u - a.u) / abs(b.u - a.u), 10 * curve.tolerances.clearance
    before, after = (
        correct(curve, junction.u + side * gap * way, 1j * way, junction.unknowns, gap, slope)
        for side in (-1, 1)
    )
    ends = before and after and not curve.admits(after.sample) and curve.confirms(before.sample)
    return junction if ends else None


def _retreat(curve: Curve, samples: list[Sample]) -> bool:
    """Drop the last vertices until one passes the surer test. Return whether any was dropped.

    Bisection ends on a short chord. A long one has stepped just past a kink, and is dropped too.
    """
    count = len(samples)
    if count > 1 and abs(samples[-1].u - samples[-2].u) > 1e3 * curve.tolerances.shortest_step:
        samples.pop()
    while len(samples) > 1 and not curve.confirms(samples[-1]):
        samples.pop()
        while len(samples) > 1 and not curve.admits(samples[-1]):  # It now knows what it missed.
            samples.pop()
    return len(samples) < count


def _predict(
    samples: list[Sample], tangent: complex, step: float
) -> tuple[complex, complex, Array]:
    """The next point, direction and unknowns, by extrapolation in arclength."""
    c = samples[-1]
    if len(samples) == 1:
        return c.u + step * tangent, tangent, c.unknowns
    b = samples[-2]
    near = abs(c.u - b.u)
    chord, curvature = (c.u - b.u) / near, 0j
    if len(samples) > 2:
        far = abs(b.u - samples[-3].u)
        curvature = (chord - (b.u - samples[-3].u) / far) / (near + far)
    heading = chord + curvature * (2 * step + near)
    guess = c.unknowns + (c.unknowns - b.unknowns) * min(step / near, 3)
    return c.u + step * (chord + curvature * (step + near)), heading / abs(heading), guess


def _sag(samples: list[Sample], tangent: complex, u: complex) -> float:
    """How far a circle through the last points bows away from the new chord."""
    back = samples[-1].u - samples[-2].u if len(samples) > 1 else 1e-30 * tangent
    chord = u - samples[-1].u
    turned = chord * back.conjugate() / abs(back)
    if turned.real <= 0:
        return math.inf
    return abs(turned.imag) * abs(chord) / (4 * (abs(chord) + abs(back)))


def _land(curve: Curve, last: Sample, target: complex, guess: Array) -> Root | None:
    """The zero on the edge that the step to `target` crosses."""
    step = target - last.u
    fx, fy = (
        (min(max(end, 0), 1) - start) / (end - start) if not 0 <= end <= 1 else math.inf
        for start, end in ((last.u.real, target.real), (last.u.imag, target.imag))
    )
    fraction = min(fx, fy)
    u = clamp(last.u + fraction * step)
    u = complex(round(u.real), u.imag) if fx <= fy else complex(u.real, round(u.imag))
    guess = last.unknowns + fraction * (guess - last.unknowns)
    return correct(curve, u, 1j if fx <= fy else 1, guess, fraction * abs(step))


def _onto_edge(samples: list[Sample], tolerances: Tolerances) -> tuple[list[Sample], str]:
    """End the curve on the edges that its last vertex all but touches."""
    u = samples[-1].u
    close = max(2 * _inset(u), 10 * tolerances.on_edge)
    x, y = (round(v) if abs(v - round(v)) <= close else v for v in (u.real, u.imag))
    return [*samples, samples[-1]._replace(u=complex(x, y))], "window"


def _evaluate(curve: Curve, u: complex, guess: Array) -> Sample | None:
    return curve.evaluate(u, guess) if _inset(u) >= 0 else None


def _slope(curve: Curve, sample: Sample, direction: complex) -> float:
    """A one-sided difference, over the shortest step in which g changes by more than its noise."""
    slope = 0.0
    for step in (1e-9, 1e-7, 1e-5, 1e-3):
        others = (
            _evaluate(curve, sample.u + h * direction, sample.unknowns) for h in (step, -step)
        )
        other = next(
            (o for o in others if o and abs(o.unknowns - sample.unknowns).max() < 0.01), None
        )
        if other is None:
            break
        slope = ((other.value - sample.value) / (other.u - sample.u) * direction).real
        if abs(other.value - sample.value) > 300 * curve.noise:
            break
    return slope


def _inset(u: complex) -> float:
    """The distance to the nearest edge: negative outside the square."""
    return min(u.real, u.imag, 1 - u.real, 1 - u.imag)


def clamp(u: complex, inset: float = 0.0) -> complex:
    """The nearest point that is at least `inset` inside the square."""
    return complex(min(max(u.real, inset), 1 - inset), min(max(u.imag, inset), 1 - inset))


def _passes(a: complex, b: complex, u: complex, within: float) -> bool:
    """Whether the chord from a to b passes by u."""
    along = (u - a) / (b - a)
    return 0 < along.real <= 1 and abs(along.imag * (b - a)) < min(within, 0.1 * abs(b - a))


def _thinned(samples: list[Sample], spacing: float) -> list[Sample]:
    """Drop the vertices that bisection piled up at the ends."""
    kept = [samples[0]]
    for sample in samples[1:-1]:
        if min(abs(sample.u - kept[-1].u), abs(sample.u - samples[-1].u)) > spacing:
            kept.append(sample)
    if len(kept) == 1 and len(samples) > 2:
        middle = 0.5 * (samples[0].u + samples[-1].u)
        kept.append(min(samples[1:-1], key=lambda sample: abs(sample.u - middle)))
    return [*kept, samples[-1]]
