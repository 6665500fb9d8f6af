"""Averages of tanh βh and its relatives over a field, as integrals over h.

On each side of h = 0 every integrand is an alternating power series in y = e^(−2β|h|), and each
term has a closed integral. The weights of Cohen, Rodriguez Villegas and Zagier ("Convergence
acceleration of alternating series") make n terms accurate to 5.8⁻ⁿ for all y in [0, 1]. So the cost
is the same at any temperature, and an exponentially small average keeps its relative accuracy.
"""

from functools import cache
from math import ceil
from typing import NamedTuple

from phasediag.precise import Context, Real
from phasediag.precise.fields import Field


class Averages(NamedTuple):
    """Averages over one field, with t = tanh βh."""

    t: Real  # E t
    q: Real  # E t²
    chi: Real  # β E sech² βh
    quartic: Real  # E sech⁴ βh
    log_cosh: Real  # E[T ln 2cosh βh]
    entropy: Real  # E[ln 2cosh βh − βh t]


def spread_averages(mp: Context, field: Field, mirror: Field, temperature: Real) -> Averages:
    """Over a field with a density. `mirror` is the distribution of −h."""
    (above, upper_moment), (below, lower_moment) = field.half(0), mirror.half(0)
    sign, size = above - below, upper_moment + lower_moment
    if not temperature:
        return Averages(sign, mp.one, 2 * field.at_zero(), mp.zero, size, mp.zero)
    weights, total = _weights(ceil(1.35 * mp.dps) + 8)
    orders = range(1, len(weights) + 1)
    rates = [2 * n / temperature for n in orders]
    right = [field.half(rate) for rate in rates]
    left = right if mirror is field else [mirror.half(rate) for rate in rates]
    even = [a[0] + b[0] for a, b in zip(right, left, strict=True)]

    def alternating(terms: list[Real]) -> Real:
        return mp.fdot(weights, terms) / total

    sech2 = 4 * alternating([n * y for n, y in zip(orders, even, strict=True)])
    sech4 = 8 * alternating([(n - n**3) * y for n, y in zip(orders, even, strict=True)]) / 3
    log = alternating([y / n for n, y in zip(orders, even, strict=True)])
    odd = alternating([a[0] - b[0] for a, b in zip(right, left, strict=True)])
    moment = alternating([a[1] + b[1] for a, b in zip(right, left, strict=True)])
    return Averages(
        t=sign - 2 * odd,
        q=1 - sech2,
        chi=sech2 / temperature,
        quartic=sech4,
        log_cosh=size + temperature * log,
        entropy=log + 2 * moment / temperature,
    )


def sharp_averages(mp: Context, h: Real, temperature: Real) -> Averages:
    """Over a field of one value. At T = 0, a unit with no field is free."""
    if not h:
        chi = 1 / temperature if temperature else mp.inf
        return Averages(mp.zero, mp.zero, chi, mp.one, temperature * mp.ln2, +mp.ln2)
    if not temperature:
        return Averages(mp.sign(h), mp.one, mp.zero, mp.zero, abs(h), mp.zero)
    x = abs(h) / temperature
    t, y = mp.tanh(h / temperature), mp.exp(-2 * x)
    sech2, log = 4 * y / (1 + y) ** 2, mp.log1p(y)
    entropy = log + 2 * x * y / (1 + y)
    return Averages(t, t**2, sech2 / temperature, sech2**2, abs(h) + temperature * log, entropy)


@cache
def _weights(terms: int) -> tuple[list[int], int]:
    """Whole numbers c and d for which Σ c_k a_k / d approximates a_0 − a_1 + a_2 − …"""
    coefficients = [1]  # Of the Chebyshev polynomial T_n(1 + 2y).
    for k in range(terms):
        coefficients.append(coefficients[-1] * 2 * (terms**2 - k**2) // ((2 * k + 1) * (k + 1)))
    return [(-1) ** k * sum(coefficients[k + 1 :]) for k in range(terms)], sum(coefficients)
