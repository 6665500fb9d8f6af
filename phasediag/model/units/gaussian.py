"""Gaussian units, which take any real value in the potential s²/2."""

import math

from phasediag.model.units.unit import Slopes, Unit


def slopes(h: float, a: float, temperature: float) -> Slopes:
    """φ = h²/2a + (T/2) ln(2πT/a)."""
    volume = 0.5 * math.log(2 * math.pi * temperature / a)
    return 0.5 * h * h / a + temperature * volume, h / a, 1 / a, 0.0, 0.0, volume + 0.5


def bend(a: float, temperature: float) -> tuple[float, float]:
    return 0.0, math.inf


GAUSSIAN = Unit(name="gaussian", title="Gaussian", slopes=slopes, bend=bend, potential=1.0)
