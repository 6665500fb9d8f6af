"""Landau's expansion of a state that is nearly marginal.

The force that holds the state a distance m along its soft direction is h = a m + b m³ + c m⁵.
The order sets in continuously at a = 0 if b > 0, and b = 0 is a tricritical point. If b < 0, it
jumps to m² = −3b/4c at a = 3b²/16c.

In a lopsided theory h also has the terms d m² + e m⁴. Unless d = 0 the order then always jumps, to
about m = −2d/3b at a = 2d²/9b.

Beside a tricritical point the two free energies differ by m⁶, which round-off soon hides. The
forces are still accurate there.
"""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Label, Solution, distance

NOISE_IN_C = 2e-3
"""The most by which the noise of the force may move c, which is of order 1."""

# From h/m and dh/dm, at m = 1 and at m = 2, to the coefficients of m, m³, m⁵ and m⁷.
_POWERS = np.array([0, 2, 4, 6])
_FIT = np.linalg.inv([factor * m**_POWERS for m in (1, 2) for factor in (1, _POWERS + 1)])
# The same for m², m⁴, m⁶ and m⁸.
_EVEN_FIT = np.linalg.inv([k * m ** (_POWERS + 1) for m in (1, 2) for k in (1, _POWERS + 2)])

EXTRAPOLATION = 7
"""An expansion is trusted to this many times the push by which it was found."""


class Expansion(NamedTuple):
    """The coefficients along a unit vector. b and d are 0 if round-off hides their signs.

    `response` is the way that the whole state moves when it is pushed along that vector. `reach` is
    the largest jump that the expansion can give, or rule out.
    """

    direction: Array
    response: Array
    a: float
    b: float
    c: float
    d: float = 0.0
    e: float = 0.0
    reach: float = 0.0

    @property
    def abrupt(self) -> bool:
        """Whether the order sets in with a jump."""
        return self.b < 0 or self.d != 0

    def transition(self) -> tuple[float, float] | None:
        """The a at which the order sets in, and the m to which it jumps, if the terms tell."""
        *_, b, c, d, e, _ = self
        if not d:
            if b >= 0:
                return 0.0, 0.0
            return (3 * b * b / (16 * c), (-0.75 * b / c) ** 0.5) if c > 0 else None
        gain = np.polynomial.Polynomial([0, -2 * d / 3, -b / 2, -2 * e / 5, -c / 3])  # a − 2f/m²
        turns = gain.deriv().roots()
        peaks = [m for m in turns[turns.imag == 0].real if gain.deriv(2)(m) < 0 < gain(m)]
        near = [(float(gain(m)), float(m)) for m in peaks if abs(m) < self.reach]
        return max(near, default=None)


def expand(window: Window, state: Solution, orders: Label) -> Expansion | None:
    """The expansion in the direction in which some soft orders set in, if it can be had.

    The push must be small beside the order that the state already has, and beside the scale on
    which its response saturates, such as the temperature. It must be large enough for the fifth
    power to show above the noise of the force.
    """
    theory = window.theory
    if orders & theory.steep:
        return None
    push = max(window.tolerances.push, (window.tolerances.force_noise / NOISE_IN_C) ** 0.2)
    direction = theory.direction(state, orders)
    direction = direction / (direction @ direction) ** 0.5
    push = min(push, 0.1 * state.amplitude) or push
    while push > window.tolerances.least_push:
        ahead = _forces(window, state, direction, push)
        behind = _forces(window, state, direction, -push) if theory.lopsided else ahead
        if ahead is not None and behind is not None:
            a, b, c, last = _FIT.dot((ahead.values + behind.values) / 2).tolist()
            d, e, _, _ = _EVEN_FIT.dot((ahead.values - behind.values) / 2).tolist()
            b *= abs(b) > window.tolerances.force_noise / push
            d *= abs(d) > 30 * window.tolerances.force_noise / push
            terms = b / push**2, c / push**4, d / push, e / push**3
            # A jump far below the push lies at so small an a that the fit's error could hide it.
            if not (0 < abs(d) < 0.3 * b and abs(last) > window.tolerances.marginal):
                return Expansion(direction, ahead.shift, a, *terms, EXTRAPOLATION * push)
        push /= 10
    return None


def is_odd(window: Window, state: Solution, direction: Array) -> bool:
    """Whether a push and its opposite lead to symmetric copies, so that h has no even terms."""
    push = window.tolerances.push * direction
    ahead, behind = map(window.theory.invariants, (state.x + push, state.x - push))
    return distance(abs(ahead), abs(behind)) < window.tolerances.copy


class _Forces(NamedTuple):
    values: Array  # h/m and dh/dm, at m = push and at twice that
    shift: Array  # How far the push has moved the state.


def _forces(window: Window, state: Solution, direction: Array, push: float) -> _Forces | None:
    """The forces that hold a pushed state, if they are still nearly linear."""
    pushed = (state.x + m * push * direction for m in (1, 2))
    near, far = window.each(lambda x: window.theory.hold(state.theta, x, direction), pushed)
    if near and far and abs(far.force) < window.tolerances.weakly_nonlinear * 2 * abs(push):
        values = [near.force / push, near.slope, far.force / (2 * push), far.slope]
        return _Forces(np.array(values), near.x - state.x)
    return None
