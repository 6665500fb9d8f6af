"""The limits of metastability of the states that coexist on the first-order lines."""

from collections.abc import Iterator

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.conditions import Onset, Softening
from phasediag.continuation.crossings import BRACKET
from phasediag.continuation.junctions import Piece
from phasediag.continuation.strands import Strand, new_strand
from phasediag.continuation.tracer import NEAR_EDGE, Sample, clamp, correct
from phasediag.continuation.window import Spot, Window
from phasediag.saddle.kernels.relax import NEAREST

STRIDE = 0.01
FALL = 5e-3
"""A state that moves by more than this in no distance has lost its stability."""


class Fold:
    """Where a stable state meets an unstable one, and both vanish.

    Hold the state at a position a along its soft direction v with a force h: x − F(x) = h v. A
    fold is an extremum of h(a) at which h = 0. The extremum exists on both sides, and g is its h.
    """

    noise = 1e-14

    def __init__(self, window: Window, direction: Array) -> None:
        self.window, self._v = window, direction.ravel() / np.linalg.norm(direction)

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        self.window.place(u)
        x = guess[0]
        for _ in range(12):
            step, force, tangent, slope = self._constrained(x)
            curvature = (self._constrained(x + 1e-6 * tangent)[3] - slope) / 1e-6
            move = step - tangent * slope / (curvature or np.nan)
            if not np.abs(move).max() < 0.1:
                break
            x = x + move
            if np.abs(move).max() < 1e-8:
                self._tangent = tangent
                return Sample(u, force, x[None], None)
        return None

    def turn(self) -> None:
        """Take the last evaluation's soft direction as v."""
        self._v = self._tangent.ravel() / np.linalg.norm(self._tangent)

    def _constrained(self, x: Array) -> tuple[Array, float, Array, float]:
        """Newton's step at fixed a, the force, dx/da and dh/da."""
        image, jacobian = self.window.solver.linearise(x)
        v, sides = self._v, np.zeros((x.size + 1, 2))
        bordered = np.block([[np.eye(x.size) - jacobian, -v[:, None]], [v, 0]])
        sides[:-1, 0], sides[-1, 1] = (image - x).ravel(), 1
        solved = np.linalg.lstsq(bordered, sides, rcond=1e-13)[0]
        step, tangent = (solved[:-1, i].reshape(x.shape) * (x != 0) for i in (0, 1))
        return step, solved[-1, 0], tangent, solved[-1, 1]


class Spinodal:
    """A line on one side of which a state stays, while on the other it falls."""

    noise = Onset.noise

    def __init__(self, window: Window, last: Spot, beyond: complex) -> None:
        self.window, self._condensed, self.exact = window, last.condensed, not last.broken
        self._condition: Onset | Softening | Fold
        carried = window.relax(beyond, last.x, NEAREST)
        if carried is None or carried.distance(last) > 1e-4:
            window.relax(last.u, last.x, NEAREST)
            self._condition = Fold(window, window.solver.softest()[1])
        elif carried.growth.max() > 1:
            self._condition = Onset(window, last, carried.growth > 1)
        else:
            self._condition = Softening(window, last)

    def evaluate(self, u: complex, guess: Array) -> Sample | None:
        return self._condition.evaluate(u, guess)

    def admits(self, sample: Sample, normal: complex) -> bool:
        [x] = sample.unknowns
        sides = [self.window.relax(clamp(sample.u + h * normal), x) for h in (1e-9, -1e-9)]
        moves = [(np.abs(spot.x - x).max(), spot.condensed) for spot in sides if spot]
        stays = any(move < FALL and (kept == self._condensed).all() for move, kept in moves)
        on_edge = sample.u != clamp(sample.u, 1e-9)
        if not on_edge and not (stays and any(move > FALL for move, _ in moves)):
            return False
        if isinstance(self._condition, Fold):
            self._condition.turn()
        return True

    def confirms(self, sample: Sample, normal: complex) -> bool:
        return True


def spinodals(window: Window, pieces: list[Piece]) -> list[Strand[Spinodal]]:
    """Carry each coexisting state away from its line until it falls, and trace where it does."""
    strands: list[Strand[Spinodal]] = []
    for spot, heading in _departures(pieces):
        last = _last_stable(window, spot, heading)
        if last is None or abs(last.u - spot.u) < NEAR_EDGE:
            continue
        curve = Spinodal(window, last, clamp(last.u + 10 * BRACKET * heading))
        root = correct(curve, last.u, heading, last.x[None], 1e-5)
        if root is not None and (strand := new_strand(curve, root.sample, strands)):
            strands.append(strand)
    return strands


def _departures(pieces: list[Piece]) -> Iterator[tuple[Spot, complex]]:
    """States at a few places on each first-order line, each with both normals."""
    for piece in pieces:
        if piece.condition.order == 1 and (count := len(piece.samples)) > 2:
            for i in np.unique(np.linspace(1, count - 2, 9)[[4, 2, 6, 1, 7]].astype(int)):
                chord = piece.samples[i + 1].u - piece.samples[i - 1].u
                for spot in piece.samples[i].detail:
                    yield from ((spot, side * chord / abs(chord)) for side in (1j, -1j))


def _last_stable(window: Window, spot: Spot, heading: complex) -> Spot | None:
    """The state just before it falls, or None if it reaches the edge. Steps halve at a fall."""
    step = STRIDE
    for _ in range(5000):
        u = spot.u + step * heading
        if u != clamp(u, NEAR_EDGE):
            if step < 1e-4:
                return None
            step /= 2
        elif (moved := window.relax(u, spot.x)) and moved.distance(spot) < 4 * FALL:
            spot, step = moved, min(1.3 * step, STRIDE)
        elif step < BRACKET:
            return spot
        else:
            step /= 2
    return None
