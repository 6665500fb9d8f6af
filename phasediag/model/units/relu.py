"""Rectified linear units, which take any s ≥ 0 in the potential s²/2. The threshold is −bias."""

import math

from phasediag.model.units.unit import Slopes, Unit

FAR_BELOW = -3.0
"""Below this x the closed forms cancel, and the continued fraction takes under 70 terms."""


def slopes(h: float, a: float, temperature: float) -> Slopes:
    """φ = T ln(ℓZ), where ℓ = √(T/a), x = h/√(aT), and Z = ∫ exp(xt − t²/2) dt over t > 0.

    The slopes follow from the cumulants of t. Far below the threshold, the ratios of its
    successive moments obey r_n = n/(r_(n+1) − x), and Z = 1/(r_1 − x).
    """
    length = math.sqrt(temperature / a)
    x = h / (a * length)
    if x > FAR_BELOW:
        mass = math.sqrt(0.5 * math.pi) * math.erfc(-x / math.sqrt(2))
        edge = math.exp(-0.5 * x * x) / mass  # The density of t at 0.
        k1 = x + edge
        k2 = 1 - edge * k1
        k3 = edge * (k1 * k1 - k2)
        k4 = 2 * edge * k1 * k2 - k3 * (k1 + edge)
        logarithm = math.log(length * mass)
        phi, entropy = temperature * logarithm + 0.5 * h * h / a, logarithm + 0.5 * (1 - x * edge)
    else:
        r1 = r2 = r3 = r4 = 0.0
        for n in range(int(8 - 60 / x + 360 / (x * x)), 0, -1):
            r1, r2, r3, r4 = n / (r1 - x), r1, r2, r3
        k1, k2 = r1, r1 * (r2 - r1)
        k3 = r1 * r2 * r3 - k1 * (3 * k2 + k1 * k1)
        k4 = r1 * r2 * r3 * r4 - 4 * k1 * k3 - 3 * k2 * k2 - k1 * k1 * (6 * k2 + k1 * k1)
        logarithm = math.log(length / (r1 - x))
        phi, entropy = temperature * logarithm, logarithm + 0.5 * (1 - x * r1)
    return phi, length * k1, k2 / a, k3 / (a * a * length), k4 / (a * a * temperature), entropy


def bend(a: float, temperature: float) -> tuple[float, float]:
    return 0.0, math.sqrt(a * temperature)


RELU = Unit(name="relu", title="ReLU", slopes=slopes, bend=bend, low=0.0, potential=1.0)
