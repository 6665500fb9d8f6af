"""The normal tail over the normal density, quickly enough to be called at every node."""

from functools import lru_cache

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
