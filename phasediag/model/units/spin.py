"""Spins, which are −1 or 1."""

import math

from phasediag.model.units.unit import Slopes, Unit


def slopes(h: float, a: float, temperature: float) -> Slopes:
    """φ = T ln 2cosh(h/T) − a/2."""
    y = abs(h) / temperature
    decay = math.exp(-2 * y)
    t, sech2, rest = math.tanh(h / temperature), 4 * decay / (1 + decay) ** 2, math.log1p(decay)
    return (
        abs(h) + temperature * rest - 0.5 * a,
        t,
        sech2 / temperature,
        -2 * t * sech2 / temperature**2,
        sech2 * (4 - 6 * sech2) / temperature**3,
        rest + 2 * y * decay / (1 + decay),
    )


def bend(a: float, temperature: float) -> tuple[float, float]:
    return 0.0, temperature


SPIN = Unit(name="spin", title="spin", slopes=slopes, bend=bend, values=(-1.0, 1.0))
