"""Parseval's sum, which joins a unit's series to a law's characteristic function.

With y = h − bias, a *series* gives a function of the field as Re Σ a_k exp(iky) over k = 0, step,
2 step, … Its mean is then Re Σ a_k Φ(k), where Φ = E exp(iky). A derivative by h is a factor ik,
and a loading v under the mean is a derivative of Φ.
"""

import math
from typing import Any, NamedTuple

from phasediag.runtime.jit import Record, compiled, index, inlined
from phasediag.theory.records import Room

MEAN, ENTROPY, SQUARE, CUBE, REPLICON, PHI, N_SERIES = range(7)
"""The columns of the waves: the series of φ′, the entropy, φ′², φ′³, φ″² and φ."""
BLOCK = 32
"""This many waves are summed together, so that the loops over them are vectorised."""
OF_MEAN, OF_CHI, OF_THIRD, OF_Q_SLOPE, OF_PAIR, WITH_V, N_ROWS = range(7)
"""The rows of a block. See `add_waves_to_terms`."""
PLAIN, SLOPE, CURVE, CROSS, N_SPECTRA = range(5)
"""The rows of a factor's spectra: E exp(iav) at a = kc, its derivatives by a, and a mixed one."""
TINY = 1e-20
"""The first k, in steps. It stands for the limit k → 0."""
WINDOW_REACH = 144.0
"""The window of `window` blurs a function over this much, divided by the window's end."""

Spectra = Any
"""(factor, row, wave): real under a symmetric law, and otherwise complex."""


class Block(NamedTuple):
    """Some consecutive waves."""

    first: int
    size: int
    step: float


@compiled
def window(k: float, end: float) -> float:
    """It is 1 at k = 0 and 0 at `end`, to round-off. It changes no function that is smooth."""
    return 0.5 * math.erfc(12.0 * k / end - 6.0) if 0 < end < math.inf else 1.0 * (end > 0)


@compiled
def weigh(weights: Spectra, block: Block, variance: float, low: float, high: float) -> None:
    """Begin each wave's weight: the noise's Φ, between the windows that end at low and high."""
    first, size, step = block
    rate = 0.5 * variance * step * step
    damping, ratio = math.exp(-rate * first * first), math.exp(-rate * (2 * first + 1))
    quickening, windowed = math.exp(-2.0 * rate), low > 0 or high < math.inf
    for n in range(size):
        k = (first + n + TINY) * step
        weights[n] = damping * (window(k, high) - window(k, low) if windowed else 1.0)
        damping, ratio = damping * ratio, ratio * quickening


@inlined
def add_waves(room: Room, weights: Spectra, block: Block, T: float, out: Record) -> None:
    """Add a block of waves to the averages."""
    (first, size, step), waves, rows = block, room.waves, room.block
    phi = m = chi = third = fourth = q = q_slope = curvature = cubic = replicon = entropy = 0.0
    for n in range(size):
        k, wave, weight = (first + n + TINY) * step, index(first + n), weights[n]
        mean, square = waves[wave, MEAN] * weight, waves[wave, SQUARE] * weight
        turned = complex(mean.imag, -mean.real)
        rows[OF_MEAN, n], rows[OF_CHI, n], rows[OF_THIRD, n] = turned, k * mean, -k * k * turned
        rows[OF_Q_SLOPE, n], rows[OF_PAIR, n] = k * square, k * turned
        m, chi = m + mean.real, chi - k * mean.imag
        third, fourth = third - k * k * mean.real, fourth + k * k * k * mean.imag
        q, q_slope = q + square.real, q_slope - k * square.imag
        curvature -= k * k * square.real
        cubic -= k * (waves[wave, CUBE] * weight).imag
        phi += (waves[wave, PHI] * weight).real
        replicon += (waves[wave, REPLICON] * weight).real
        entropy += (waves[wave, ENTROPY] * weight).real
    out.phi, out.magnetisation, out.chi = out.phi + phi, out.magnetisation + m, out.chi + chi
    out.third, out.fourth = out.third + third, out.fourth + fourth
    out.q, out.q_slope = out.q + q, out.q_slope + q_slope
    out.q_curvature, out.replicon = out.q_curvature + curvature, out.replicon + replicon
    out.q_by_reaction += T * (0.5 * curvature - replicon) + 2 / 3 * cubic
    out.entropy += entropy


@inlined
def add_waves_to_terms(room: Room, spectra: Spectra, size: int, count: int) -> None:
    """Add that block to each average with a factor v, and to the lower triangle of E[v v′ φ″].

    A factor v is −i times a derivative of Φ. So the block's rows hold the coefficients of φ′, φ″,
    φ‴ and (φ′²)′ times −iΦ, and OF_PAIR those of φ″ times −Φ.
    """
    terms, pair_chi, rows = room.terms, room.pair_chi, room.block
    for j in range(count):
        term, linked = terms[j], j > 0 and terms[j - 1].link != 0
        overlap = chi = third = q_slope = second = 0.0
        for n in range(size):
            v = spectra[j, SLOPE, n]
            overlap, chi = overlap + (rows[OF_MEAN, n] * v).real, chi + (rows[OF_CHI, n] * v).real
            third += (rows[OF_THIRD, n] * v).real
            q_slope += (rows[OF_Q_SLOPE, n] * v).real
            second += (rows[OF_PAIR, n] * spectra[j, CURVE, n]).real
        term.overlap, term.chi = term.overlap + overlap, term.chi + chi
        term.third, term.q_slope = term.third + third, term.q_slope + q_slope
        pair_chi[j, j] += second
        for n in range(size if j else 0):
            rows[WITH_V, n] = rows[OF_PAIR, n] * spectra[j, SLOPE, n]
        for i in range(j):
            own, other = (OF_PAIR, CROSS) if linked and i == j - 1 else (WITH_V, SLOPE)
            cross = 0.0
            for n in range(size):
                cross += (rows[index(own), n] * spectra[i, index(other), n]).real
            pair_chi[j, i] += cross
