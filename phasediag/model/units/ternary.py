"""Ternary units, which are −1, 0 or 1. To be other than 0 costs the energy D."""

import math

from phasediag.model.units.unit import Slopes, Unit


def slopes(h: float, a: float, temperature: float) -> Slopes:
    """φ = T ln[1 + 2 exp(−a/2T) cosh(h/T)]. Its slopes are the cumulants of s, over powers of T."""
    y, lead = abs(h) / temperature, (abs(h) - 0.5 * a) / temperature
    decay, flipped = math.exp(-abs(lead)), math.exp(-2 * y)
    along, zero = (1.0, decay) if lead > 0 else (decay, 1.0)
    rest = decay + along * flipped
    along, zero, against = along / (1 + rest), zero / (1 + rest), along * flipped / (1 + rest)
    mean, short = -along * math.expm1(-2 * y), zero + 2 * against
    second = along * short**2 + zero * mean**2 + against * (1 + mean) ** 2
    third = along * short**3 - zero * mean**3 - against * (1 + mean) ** 3
    fourth = along * short**4 + zero * mean**4 + against * (1 + mean) ** 4 - 3 * second**2
    sign, logarithm = math.copysign(1.0, h), math.log1p(rest)
    return (
        temperature * (max(lead, 0.0) + logarithm),
        sign * mean,
        second / temperature,
        sign * third / temperature**2,
        fourth / temperature**3,
        logarithm + 2 * y * against + abs(lead) * (zero if lead > 0 else along + against),
    )


def bend(a: float, temperature: float) -> tuple[float, float]:
    return max(0.5 * a, 0.0), temperature


TERNARY = Unit(
    name="ternary", title="ternary", slopes=slopes, bend=bend, values=(-1.0, 0.0, 1.0), tunable=True
)
