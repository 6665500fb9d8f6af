"""The Gauss–Legendre rule to any precision, in whole numbers."""

from functools import lru_cache

from numpy.polynomial.legendre import leggauss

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
