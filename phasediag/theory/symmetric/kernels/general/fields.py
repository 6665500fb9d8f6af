"""The averages of any kind of unit over a Gaussian field.

They are held in a vector, whose entries are named below. With primes for d/dh and g = φ′², the
derivatives by the potential follow from ∂φ/∂a = −(g + Tφ″)/2.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.runtime.jit import inner, small
from phasediag.theory.layered.kinds import ESCAPING, LOWER, MIRRORED, TRAITS, UPPER, bend, slopes
from phasediag.theory.symmetric.kernels.gaussian import gaussian_field
from phasediag.theory.symmetric.kernels.layout import Moments, Rule

# The means of φ′, φ″, φ‴ and φ⁗; of g, g′, g″ and ∂g/∂a; of φ″², times T if the unit is bounded,
# which keeps it finite at T = 0; and of the entropy.
MEAN, CHI, SECOND, THIRD, Q, Q_SLOPE, Q_CURVATURE, Q_BY_A, REPLICON, ENTROPY = range(10)
N_MOMENTS = ENTROPY + 1

COLDEST_BOUNDED = 1e-7
"""A lower T, over the field's deviation, is raised to this. The error is about its square."""
COLDEST_UNBOUNDED = 1e-100
"""This T stands for 0 in an unbounded unit, whose φ′ stays continuous there."""
REACH, WIDEST_PANEL = 9.3, 3.2
"""How far the panels extend, and how wide each may be, in deviations of the field."""
SHARP = 1e-10
"""A narrower bend, in the same units, is a kink, and panels need not crowd towards it."""
TAIL = 40.0
"""A bounded unit's φ′ is constant to round-off this many widths from a bend."""

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


@inner
def unit_field(
    kind: int, mean: float, variance: float, a: float, temperature: float, rule: Rule, out: Array
) -> None:
    """Fill `out` with the averages over h ~ N(mean, variance)."""
    middle, half = two_values(kind)
    if half > 0:
        spin = gaussian_field(half * (mean - a * middle), half * half * variance, temperature, rule)
        from_spin(spin, middle, half, temperature, out)
        return
    spread, bounded = math.sqrt(variance), not TRAITS[kind, ESCAPING]
    warm = max(temperature, COLDEST_BOUNDED * spread if bounded else COLDEST_UNBOUNDED)
    centre, width = bend(kind, a, warm)
    distance = abs((abs(mean) if TRAITS[kind, MIRRORED] else mean) - centre)
    for n in range(N_MOMENTS):
        out[n] = 0.0
    r = 1 if spread else 0  # The first rule has one node.
    while r < rule.sizes.size and spread / max(width, 0.4 * distance) > rule.widest[r]:
        r += 1
    if r < rule.sizes.size:
        _hermite(kind, mean, spread, a, warm, rule.table[r, : rule.sizes[r]], out)
    else:
        _panels(kind, mean, spread, a, warm, out)
    if bounded:  # Warming leaves g + Tφ″ as it was, and the entropy is in proportion to T.
        out[REPLICON] *= warm
        out[ENTROPY] *= temperature / warm
        for n in range(3):
            out[Q + n] += (warm - temperature) * out[CHI + n]


@small
def two_values(kind: int) -> tuple[float, float]:
    """The middle of a kind's two values, and half their difference. NaN for any other kind."""
    lower, upper = TRAITS[kind, LOWER], TRAITS[kind, UPPER]
    return 0.5 * (lower + upper), 0.5 * (upper - lower)


@inner
def from_spin(spin: Moments, middle: float, half: float, temperature: float, out: Array) -> None:
    """The averages of s = middle + half × spin, from the spin's in the field half × (h − a middle).

    Since s² is linear in s, g = 2 middle φ′ − Tφ″ + a constant.
    """
    out[MEAN], out[CHI] = middle + half * spin.magnetisation, half**2 * spin.chi
    out[SECOND], out[THIRD] = half**3 * spin.second, half**4 * spin.third
    out[Q] = middle * (middle + 2 * half * spin.magnetisation) + half**2 * spin.q
    out[Q_SLOPE] = 2 * middle * out[CHI] - temperature * out[SECOND]
    out[Q_CURVATURE] = 2 * middle * out[SECOND] - temperature * out[THIRD]
    out[Q_BY_A] = -middle * out[Q_SLOPE]
    out[REPLICON], out[ENTROPY] = half**4 * spin.quartic, spin.entropy


@small
def _hermite(
    kind: int, mean: float, spread: float, a: float, temperature: float, nodes: Array, out: Array
) -> None:
    """Gauss–Hermite quadrature, for a field that is narrow beside the bends or far from them."""
    for i in range(len(nodes)):
        _, s, chi, second, third, entropy = slopes(
            kind, mean + spread * nodes[i, 0], a, temperature
        )
        weight = nodes[i, 1]
        out[MEAN] += weight * s
        out[CHI] += weight * chi
        out[SECOND] += weight * second
        out[THIRD] += weight * third
        out[Q] += weight * s * s
        out[Q_SLOPE] += weight * 2 * s * chi
        out[Q_CURVATURE] += weight * 2 * (chi * chi + s * second)
        out[Q_BY_A] -= weight * s * (2 * s * chi + temperature * second)
        out[REPLICON] += weight * chi * chi
        out[ENTROPY] += weight * entropy


@small
def _panels(
    kind: int, mean: float, spread: float, a: float, temperature: float, out: Array
) -> None:
    """Gauss–Legendre panels in z = (h − mean)/spread, crowded towards each bend.

    By Stein's lemma, E F⁽ⁿ⁾ = E[He_n(z) F]/spreadⁿ. So the sharp derivatives of φ′ are not needed.
    """
    centre, width = bend(kind, a, temperature)
    first = (centre - mean) / spread
    second = (-centre - mean) / spread if TRAITS[kind, MIRRORED] else first
    sharp, width = width < SHARP * spread, max(width / spread, SHARP)
    tail = 0.0 if sharp else math.inf if TRAITS[kind, ESCAPING] else TAIL * width
    base, cubic, low = slopes(kind, mean, a, temperature)[1], 0.0, -REACH
    while low < REACH:
        size = min(_panel(first - low, width, tail), _panel(second - low, width, tail))
        for i in range(_NODES.size):
            z = low + 0.5 * size * (1 + _NODES[i])
            weight = size * _WEIGHTS[i] * math.exp(-0.5 * z * z) / math.sqrt(8 * math.pi)
            _, s, chi, _, _, entropy = slopes(kind, mean + spread * z, a, temperature)
            rise = weight * (s - base)
            out[MEAN] += rise
            out[CHI] += rise * z
            out[SECOND] += rise * (z * z - 1)
            out[THIRD] += rise * z * (z * z - 3)
            out[Q] += weight * s * s
            out[Q_SLOPE] += rise * (s + base) * z
            out[Q_CURVATURE] += rise * (s + base) * (z * z - 1)
            out[REPLICON] += weight * chi * chi
            out[ENTROPY] += weight * entropy
            cubic += rise * (s * s + s * base + base * base) * z
        low += size
    out[MEAN] += base
    for n in range(1, 4):
        out[MEAN + n] /= spread**n
        out[Q + n] /= spread**n
    mixed = 0.5 * out[Q_CURVATURE] - out[REPLICON]  # E φ′φ‴
    out[Q_BY_A] = -2 * cubic / (3 * spread) - temperature * mixed


@small
def _panel(ahead: float, width: float, tail: float) -> float:
    """The widest panel that may begin a distance before a bend, or after it if that is negative.

    Within the bend's tail, a panel's far end is at most four times as distant as its near one.
    """
    if ahead > 1e-3 * width:
        size = ahead if ahead < 1.5 * width else max(0.75 * ahead, ahead - tail)
    else:
        size = max(width, -3 * ahead) if -ahead < tail else WIDEST_PANEL
    return min(size, WIDEST_PANEL)
