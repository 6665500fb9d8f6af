"""Landau's expansion of a state that is nearly marginal.

The force that holds the state a distance m along its soft direction is h = a m + b m³ + c m⁵.
The order sets in continuously at a = 0 if b > 0, and b = 0 is a tricritical point. If b < 0, it
jumps to m² = −3b/4c at a = 3b²/16c.

Beside a tricritical point the two free energies differ by m⁶, which round-off soon hides. The
forces are still accurate there.
"""

from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.continuation.window import Window
from phasediag.theory.protocol import Label, Solution

NOISE_IN_C = 2e-3
"""The most by which the noise of the force may move c, which is of order 1."""

# From h/m and dh/dm, at m = 1 and at m = 2, to the coefficients of m, m³, m⁵ and m⁷.
_POWERS = np.array([0, 2, 4, 6])
_FIT = np.linalg.inv([factor * m**_POWERS for m in (1, 2) for factor in (1, _POWERS + 1)])


class Expansion(NamedTuple):
    """The coefficients along a unit vector. b is 0 if round-off hides its sign."""

    direction: Array
    a: float
    b: float
    c: float


def expand(window: Window, state: Solution, orders: Label) -> Expansion | None:
    """The expansion in the direction in which some soft orders set in, if it can be had.

    The push must be small beside the order that the state already has, and beside the scale on
    which its response saturates, such as the temperature. It must be large enough for the fifth
    power to show above the noise of the force.
    """
    theory = window.theory
    push = max(window.tolerances.push, (window.tolerances.force_noise / NOISE_IN_C) ** 0.2)
    direction = theory.direction(state, orders)
    direction = direction / (direction @ direction) ** 0.5
    push = min(push, 0.1 * state.amplitude) or push
    while push > window.tolerances.least_push:
        near, far = (
            theory.hold(state.theta, state.x + m * push * direction, direction) for m in (1, 2)
        )
        if near and far and abs(far.force) < window.tolerances.weakly_nonlinear * 2 * push:
            a, b, c, _ = _FIT.dot(
                [near.force / push, near.slope, far.force / (2 * push), far.slope]
            )
            b *= abs(b) > window.tolerances.force_noise / push
            return Expansion(direction, float(a), float(b) / push**2, float(c) / push**4)
        push /= 10
    return None
