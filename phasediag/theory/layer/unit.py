"""One unit in a given field: φ(h) = T ln Σ_pieces g ∫ ds exp[(hs − ε)/T], and its slopes.

In the energy ε = as²/2 − bs + c, the curvature a is what the reaction leaves of a₀.
"""

import math
from typing import NamedTuple

import numpy as np

from phasediag.model.units import Unit
from phasediag.runtime.jit import Record, Records, compiled
from phasediag.theory.layered.parameters import coefficients
from phasediag.theory.records import PIECE

DECAY = 40.0
"""A weight that has fallen by exp(−DECAY) is dropped."""
FAR_BELOW = -3.0
"""Below this x the closed forms of a half-line cancel, and its continued fraction is short."""

_NODES, _WEIGHTS = np.array(np.polynomial.legendre.leggauss(24)) / 2 + [[0.5], [0]]  # On [0, 1].


class Thermal(NamedTuple):
    """The averages of one unit, or of one of its pieces.

    φ = h × place − cost + T × log_mass, where `place` is the likeliest s and `cost` its energy. In
    this form, the small difference between two large φ keeps its digits.
    """

    place: float
    cost: float
    log_mass: float
    mean: float  # φ′
    chi: float  # φ″
    third: float  # φ‴
    fourth: float  # φ⁗
    entropy: float


def piece_records(unit: Unit) -> Records:
    """A unit's pieces, (piece,)."""
    rows = zip(unit.pieces, coefficients(unit), strict=True)
    return np.array([(piece.low, piece.high, *rest) for piece, rest in rows], PIECE)


@compiled
def phi(unit: Thermal, h: float, T: float) -> float:
    """φ in the field h."""
    return h * unit.place - unit.cost + T * unit.log_mass


@compiled
def thermal(pieces: Records, first: int, end: int, h: float, a: float, T: float) -> Thermal:
    """The unit that has the pieces from `first` to `end`. They are mixed in one at a time."""
    total = of_piece(pieces[first], h, a, T)
    for i in range(first + 1, end):
        total = mixed(total, of_piece(pieces[i], h, a, T), h, T)
    return total


@compiled
def advantage(one: Thermal, other: Thermal, h: float, T: float) -> float:
    """By how much the φ of one part exceeds that of another."""
    by_mass = T * (one.log_mass - other.log_mass)
    return h * (one.place - other.place) - (one.cost - other.cost) + by_mass


@compiled
def mixed(one: Thermal, other: Thermal, h: float, T: float) -> Thermal:
    """φ = T ln[exp(φ₁/T) + exp(φ₂/T)], and its slopes. p is the chance of the rarer part."""
    lead = advantage(one, other, h, T) / T
    major, minor = (one, other) if lead >= 0 else (other, one)
    lead = math.fabs(lead)
    odds = math.exp(-lead)
    p = odds / (1.0 + odds)
    # 1 − 2p, to full relative accuracy. That keeps the small mean of a unit in a weak field.
    tilt = -math.expm1(-lead) * (1.0 - p) if lead < 1.0 else 1.0 - 2.0 * p
    d1, d2, d3 = minor.mean - major.mean, minor.chi - major.chi, minor.third - major.third
    mean = 0.5 * (minor.mean + major.mean - tilt * d1) if lead < 1.0 else major.mean + p * d1
    slope, log_sum = p * (1.0 - p) / T, math.log1p(odds)
    curvature, twist = slope * tilt / T, slope * (1.0 - 6.0 * T * slope) / (T * T)
    fourth = slope * (4.0 * d1 * d3 + 3.0 * d2 * d2)
    fourth += d1 * d1 * (6.0 * curvature * d2 + twist * d1 * d1)
    return Thermal(
        major.place,
        major.cost,
        major.log_mass + log_sum,
        mean,
        major.chi + p * d2 + slope * d1 * d1,
        major.third + p * d3 + d1 * (3.0 * slope * d2 + curvature * d1 * d1),
        major.fourth + p * (minor.fourth - major.fourth) + fourth,
        major.entropy + p * (minor.entropy - major.entropy + lead) + log_sum,
    )


@compiled
def energy(piece: Record, s: float, a: float) -> float:
    """ε(s) on a piece of a unit whose potential is a."""
    return s * (0.5 * (a + piece.a) * s - piece.b) + piece.c


@compiled
def of_piece(piece: Record, h: float, a: float, T: float) -> Thermal:
    """One piece alone. Its own a is the unit's, plus its excess."""
    potential, a, drive, low, high = a, a + piece.a, h + piece.b, piece.low, piece.high
    place = low
    log_mass = shift = chi = third = fourth = excitation = 0.0
    if low < high:
        if a > 0:
            place = min(max(drive / a, low), high)
        elif drive > 0.5 * a * (low + high):
            place = high
        if high - low < math.inf:
            log_mass, shift, chi, third, fourth = _interval(low, high, place, drive, a, T)
        else:
            side = 1.0 if high == math.inf else -1.0
            start = low if side > 0 else high
            log_mass, shift, chi, third, fourth = _half_line(side * (drive - a * start), a, T)
            shift, third = side * shift, side * third
        excitation = (0.5 * a * shift - (drive - a * place) * (not low < place < high)) * shift / T
        excitation += 0.5 * a * chi  # The mean energy above that of `place`, over T.
    cost, log_mass = energy(piece, place, potential), log_mass + piece.log_g
    return Thermal(place, cost, log_mass, place + shift, chi, third, fourth, log_mass + excitation)


@compiled
def _half_line(drive: float, a: float, T: float) -> tuple[float, float, float, float, float]:
    """t > 0 with the weight exp[(drive·t − at²/2)/T]. An infinite drive gives the whole line.

    Returns the logarithm of its mass and its mean, both from its peak, and then φ″, φ‴ and φ⁗. They
    follow from the cumulants k of t/√(T/a). Far below 0, the ratios of successive moments obey
    Laplace's continued fraction, r_n = n/(r_(n+1) − x). With r_n = −n u_n/(x u_(n−1)), it needs no
    division.
    """
    length = math.sqrt(T / a)
    x = min(drive / (a * length), DECAY)
    if x > FAR_BELOW:
        mass = math.sqrt(0.5 * math.pi) * math.erfc(-x * math.sqrt(0.5))
        edge = math.exp(-0.5 * x * x) / mass  # The density of t at 0.
        k1, shift = x + edge, edge + min(x, 0.0)
        k2 = 1.0 - edge * k1
        k3 = edge * (k1 * k1 - k2)
        k4 = 2.0 * edge * k1 * k2 - k3 * (k1 + edge)
        mass = mass if x > 0 else 1.0 / edge
    else:
        t, u0, u1, u2, u3, u4 = -1.0 / x, 1.0, 0.0, 0.0, 0.0, 0.0
        for n in range(int(8.0 + t * (60.0 + 360.0 * t)), 0, -1):
            u0, u1, u2, u3, u4 = u0 + (n + 1) * t * t * u1, u0, u1, u2, u3
        k1, r2, r3, r4 = t * u1 / u0, 2.0 * t * u2 / u1, 3.0 * t * u3 / u2, 4.0 * t * u4 / u3
        k2, shift, mass = k1 * (r2 - k1), k1, 1.0 / (k1 - x)
        k3 = k1 * r2 * r3 - k1 * (3.0 * k2 + k1 * k1)
        k4 = k1 * (r2 * r3 * r4 - 4.0 * k3) - 3.0 * k2 * k2 - k1 * k1 * (6.0 * k2 + k1 * k1)
    return math.log(length * mass), length * shift, k2 / a, k3 / (a * a * length), k4 / (a * a * T)


@compiled
def _interval(
    low: float, high: float, place: float, drive: float, a: float, T: float
) -> tuple[float, float, float, float, float]:
    """The same for a finite interval, with the weight exp[(drive·s − as²/2)/T] and any a.

    It is cut at the vertex of the exponent. Gauss–Legendre nodes cover each half from its heavier
    end, as far as the weight reaches, and give the moments of s − place.
    """
    vertex = min(max(drive / a, low), high) if a != 0 else place
    if a * min(place - low, high - place) ** 2 > 2.0 * DECAY * T:  # Neither end is felt.
        return 0.5 * math.log(2.0 * math.pi * T / a), 0.0, 1.0 / a, 0.0, 0.0
    force = 0.0 if low < place < high else drive - a * place
    mass = m1 = m2 = m3 = m4 = 0.0
    for end in (low, high):
        start, length = (vertex, end - vertex) if a >= 0 else (end, vertex - end)
        rate = math.fabs(force - a * (start - place))
        root = math.sqrt(max(rate * rate + 2.0 * a * DECAY * T, 0.0))
        length = math.copysign(min(math.fabs(length), 2.0 * DECAY * T / (rate + root)), length)
        for i in range(len(_NODES) if length else 0):
            t = (start - place) + length * _NODES[i]
            fall = min(t * (force - 0.5 * a * t), 0.0)  # Round-off must not lift the other end.
            weight = math.fabs(length) * _WEIGHTS[i] * math.exp(fall / T)
            mass, m1, m2 = mass + weight, m1 + weight * t, m2 + weight * t * t
            m3, m4 = m3 + weight * t * t * t, m4 + weight * t * t * t * t
    k1 = m1 / mass
    k2 = m2 / mass - k1 * k1
    k3 = m3 / mass - k1 * (3.0 * k2 + k1 * k1)
    k4 = m4 / mass - 4.0 * k1 * k3 - 3.0 * k2 * k2 - k1 * k1 * (6.0 * k2 + k1 * k1)
    return math.log(mass), k1, k2 / T, k3 / (T * T), k4 / (T * T * T)
