"""The kernel that draws a layer's spins from their fields, random numbers included.

It is written in 32-bit arithmetic with no calls, so that the compiler vectorises it. Drawing with
NumPy would cost more than the matrix products that give the fields.
"""

from typing import Any, TypeVar

import numpy as np
from numpy import float32, int32, uint32
from numpy.typing import NDArray

from phasediag.runtime.jit import inlined_with, kernel_with

Scalar = TypeVar("Scalar", bound=np.generic)
Singles = NDArray[np.float32]
Streams = NDArray[np.uint32]

STREAMS = 256
"""The number of independent generators. Unit i uses number i mod STREAMS."""

# Sums may not be reordered, or _ROUNDER would cancel.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "nnan", "nsz"}}
_ROUNDER = float32(1.5 * 2**23 + 127)
_NODES = 0.5 * np.cos(np.pi * (np.arange(6) + 0.5) / 6)
_SERIES = tuple(np.polyfit(_NODES, 2**_NODES, 5)[::-1].astype(float32))


def new_streams(rng: np.random.Generator) -> Streams:
    """The states of STREAMS generators: all their first words, then their second, and so on."""
    return aligned(rng.integers(1, 2**32, 4 * STREAMS, dtype=uint32))


def aligned(array: NDArray[Scalar]) -> NDArray[Scalar]:
    """A copy that begins on a cache line, so that no vector of the kernel straddles two."""
    room = np.empty(array.size + 64, array.dtype)
    copy = room[-room.ctypes.data % 64 // array.itemsize :][: array.size].reshape(array.shape)
    copy[...] = array
    return copy


@kernel_with(**_OPTIONS)
def heat_bath(
    spins: Singles, field: Singles, bias: Singles, beta: Singles, streams: Streams
) -> None:
    """Set each spin to +1 with probability 1/(1 + exp(−2βh)), where h = field + bias, else to −1.

    `spins` and `field` are (chain, unit), `bias` is (unit,) and `beta` is (chain,).
    """
    for chain in range(len(spins)):
        rate = float32(-2 / np.log(2)) * beta[chain]
        for first in range(0, len(bias), STREAMS):
            s, h, theta = spins[chain, first:], field[chain, first:], bias[first:]
            count = min(STREAMS, len(theta))
            # Two short loops keep their constants in registers. The first leaves the odds of −1.
            for i in range(count):
                exponent = rate * (h[i] + theta[i])
                s[i] = _power_of_two(max(min(exponent, float32(60)), float32(-60)))
            for i in range(count):
                u = _uniform(streams, i)
                s[i] = float32(1) if u * s[i] + u <= float32(1) else float32(-1)


@inlined_with(**_OPTIONS)
def _power_of_two(x: float32) -> float32:
    """2^x for |x| < 126, to 3e-7: Chebyshev's interpolation about the nearest whole power.

    Adding _ROUNDER leaves that power's exponent in the sum's last bits.
    """
    rounded = x + _ROUNDER
    y = x - (rounded - _ROUNDER)
    c, square = _SERIES, y * y  # Taken in pairs, the terms need not wait for each other.
    series = (c[0] + y * c[1]) + square * ((c[2] + y * c[3]) + square * (c[4] + y * c[5]))
    return series * int32(float32(rounded).view(int32) << 23).view(float32)


@inlined_with(**_OPTIONS)
def _uniform(streams: Streams, i: int) -> float32:
    """Generator i's next number in (0, 1), from 31 bits of xoshiro128+ (Blackman and Vigna)."""
    a, b = streams[i], streams[i + STREAMS]
    c, d = streams[i + 2 * STREAMS], streams[i + 3 * STREAMS]
    bits = int32(uint32(a + d) >> uint32(1))
    c, d = uint32(c ^ a), uint32(d ^ b)
    streams[i] = a ^ d
    streams[i + STREAMS] = b ^ c
    streams[i + 2 * STREAMS] = c ^ (b << uint32(9))
    streams[i + 3 * STREAMS] = (d << uint32(11)) | (d >> uint32(21))
    return float32(bits) * float32(2**-31 - 2**-55) + float32(2**-32)
