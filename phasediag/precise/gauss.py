"""The normal distribution's tail and the Gauss–Legendre rule, both to any precision."""

from functools import lru_cache

from numpy.polynomial.legendre import leggauss

from phasediag.precise import Context, Real

GRID_BITS = 4
"""Taylor series are kept at this many binary places of z, so each term gains as many bits."""
GUARD_BITS = 20


def mills_ratio(mp: Context, z: Real) -> Real:
    """M(z) = exp(z²/2) ∫ exp(−t²/2) dt over t > z, for z ≥ 0."""
    bits = mp.prec + GUARD_BITS
    fixed = int(mp.ldexp(min(z, bits), bits))
    if fixed * fixed >> 2 * bits > 2 * bits:  # The asymptotic series reaches the last bit.
        term, total, n, ratio = 1 << bits, 0, 1, int(mp.ldexp(z**-2, bits))
        while term:
            total, term, n = (
                total + (term if n % 4 == 1 else -term),
                n * term * ratio >> bits,
                n + 2,
            )
        return mp.ldexp(total, -bits) / z
    place = (fixed >> bits - GRID_BITS) + 1
    total, step = 0, (place << bits - GRID_BITS) - fixed
    for coefficient in _taylor(mp, place, bits):
        total = coefficient + (total * step >> bits)
    return mp.ldexp(total, -bits)


@lru_cache(maxsize=4096)
def _taylor(mp: Context, place: int, bits: int) -> list[int]:
    """The coefficients of M(z − t) in t, last first and times 2^bits, from M′ = zM − 1."""
    z = mp.ldexp(place, -GRID_BITS)
    with mp.workprec(bits + GUARD_BITS):
        value = mp.sqrt(mp.pi / 2) * mp.exp(z * z / 2) * mp.erfc(z / mp.sqrt(2))
        found = [1 << bits, int(mp.ldexp(value, bits))]
    while abs(found[-1]) >> GRID_BITS * (n := len(found) - 1) - GRID_BITS:
        found.append((found[-2] - (place * found[-1] >> GRID_BITS)) // n)
    return found[:0:-1]


FLOAT_BITS = 40
"""How many bits of NumPy's nodes are trusted. Each of Newton's steps doubles them."""


@lru_cache(maxsize=64)
def legendre_rule(order: int, bits: int) -> list[tuple[int, int]]:
    """Each node in (−1, 1), from the left, and its weight, both times 2^bits. `order` is even."""
    one, upper = 1 << bits, []
    for guess in leggauss(order)[0][order // 2 :]:
        x = int(guess * 2.0**53) * one >> 53
        for _ in range((bits // FLOAT_BITS).bit_length() + 1):
            before, value = one, x
            for n in range(2, order + 1):
                before, value = value, ((2 * n - 1) * (x * value >> bits) - (n - 1) * before) // n
            gap = one - (x * x >> bits)
            slope = order * (before * one - x * value) // gap
            x -= value * one // slope
        upper.append((x, 2 * one**4 // (gap * slope**2)))
    return [(-x, weight) for x, weight in reversed(upper)] + upper
