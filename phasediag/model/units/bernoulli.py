"""Bernoulli units, which are 0 or 1."""

import math

from phasediag.model.units.unit import Slopes, Unit


def slopes(h: float, a: float, temperature: float) -> Slopes:
    """φ = T ln(1 + exp y), where y = (h − a/2)/T."""
    y = (h - 0.5 * a) / temperature
    decay = math.exp(-abs(y))
    rarer, rest = decay / (1 + decay), math.log1p(decay)
    on, variance = 1 - rarer if y > 0 else rarer, rarer * (1 - rarer)
    return (
        temperature * (max(y, 0.0) + rest),
        on,
        variance / temperature,
        variance * (1 - 2 * on) / temperature**2,
        variance * (1 - 6 * variance) / temperature**3,
        rest + abs(y) * rarer,
    )


def bend(a: float, temperature: float) -> tuple[float, float]:
    return 0.5 * a, 2 * temperature


BERNOULLI = Unit(name="bernoulli", title="Bernoulli", slopes=slopes, bend=bend, values=(0.0, 1.0))
