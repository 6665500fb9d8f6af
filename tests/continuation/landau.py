"""Landau's free energy of sixth order, as a theory: f = shift + a m²/2 + b m⁴/4 + m⁶/6."""

import numpy as np

from phasediag.theory.protocol import Held, Order, Solution, Theory
from phasediag.theory.tolerances import TOLERANCES

MAGNETISED = frozenset({Order(0, "magnetisation")})


class Landau(Theory):
    """theta is (a, b, shift), and x is (m,)."""

    phases = ("P", "F")
    roots = np.array([True])

    def starts(self, theta):
        return [np.zeros(1), np.full(1, 3.0)]

    def relax(self, theta, start, stable=True):
        a, b, shift = theta.tolist()
        m, root = abs(start.item()), (b * b - 4 * a) ** 0.5
        squares = [] if isinstance(root, complex) else [(-b - root) / 2, (-b + root) / 2]
        extrema = [0.0, *(square**0.5 for square in squares if square > 0)]
        if not stable:
            m = min(extrema, key=lambda extremum: abs(extremum - m))
        elif len(extrema) == 3:  # The middle one is the barrier between two minima.
            m = extrema[2] if m > extrema[1] else 0.0
        else:
            m = extrema[-1] if a < -TOLERANCES.marginal else 0.0
        f = shift + a * m**2 / 2 + b * m**4 / 4 + m**6 / 6
        x, none = np.array([m]), frozenset()
        unstable = MAGNETISED if self.hold(theta, x, None).slope < -TOLERANCES.slack else none
        return Solution(theta, x, np.array([f, 1, 0]), MAGNETISED if m else none, unstable, m)

    def hold(self, theta, start, direction):
        (a, b, _), m = theta.tolist(), start.item()
        return Held(start, a * m + b * m**3 + m**5, a + 3 * b * m**2 + 5 * m**4, np.ones(1))

    def margin(self, solution, order):
        return -self.hold(solution.theta, solution.x, None).slope

    def direction(self, solution, orders):
        return np.ones(1)

    def phase(self, label):
        return "F" if label else "P"
