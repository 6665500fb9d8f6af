"""Averages over a Gaussian field, by Gauss–Hermite quadrature or in the Fourier form."""

import math

from phasediag.runtime.jit import inlined, small
from phasediag.theory.symmetric.kernels.layout import HERMITE, Moments, Rule

ALIASING = 36.0
"""The trapezoid rule's step keeps the aliasing error near exp(−ALIASING)."""

DECAY = 40.0
"""Its sum stops where the integrand has fallen to exp(−DECAY)."""


@small
def gaussian_field(mean: float, variance: float, temperature: float, rule: Rule) -> Moments:
    """The moments of h ~ N(mean, variance), by the first Hermite rule that fits, else Fourier."""
    spread = math.sqrt(variance)
    for r in range(rule.sizes.size):
        if spread <= rule.widest[r] * temperature:
            return _hermite(mean, spread, temperature, rule, r)
    if abs(mean) > saturation(variance, temperature):
        return Moments(math.copysign(1.0, mean), 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0)
    period = abs(mean) + reach(variance, temperature)
    return _trapezoid(mean, variance, temperature, 2 * math.pi / period)


@small
def reach(variance: float, temperature: float) -> float:
    """How far sech² βh, blurred by the variance, extends: Chernoff's bound at its best rate."""
    scale = max(0.5 * temperature, math.sqrt(variance / (2 * ALIASING)))
    return 0.5 * variance / scale + ALIASING * scale


@small
def saturation(variance: float, temperature: float) -> float:
    """The mean beyond which tanh βh is ±1, far below round-off."""
    return 1.5 * reach(variance, temperature)


@small
def cutoff(variance: float, temperature: float) -> float:
    """The k at which πkT/2 + variance·k²/2 reaches DECAY."""
    rate = 0.5 * math.pi * temperature
    return 2 * DECAY / (rate + math.sqrt(rate * rate + 2 * DECAY * variance))


@small
def thermal_weights(x: float, decay: float, rest: float) -> tuple[float, float]:
    """γ = x / sinh x and −γ′/(xγ) at x = πkT/2, given decay = exp(−x) and rest = 1 − exp(−2x).

    With ∫ for (2/π) ∫ dk over k > 0: t′ = ∫ γ cos kh, and one spin's entropy is
    (π²T/4) ∫ (−γ′/x) cos kh. Both stay regular at T = 0.
    """
    if x < 0.1:
        y = x * x
        sinhc = 1 + y / 6 * (1 + y / 20 * (1 + y / 42 * (1 + y / 72 * (1 + y / 110))))
        return 1 / sinhc, (1 + y / 10 * (1 + y / 28 * (1 + y / 54 * (1 + y / 88)))) / (3 * sinhc)
    inverse = 1 / (rest * x * x)
    return 2 * decay * x * x * x * inverse, (x * (2 - rest) - rest) * inverse


@small
def fourier_moments(
    t0: float, t1: float, t2: float, t3: float, entropy: float, temperature: float
) -> Moments:
    """Moments from the Fourier sums for t, its three derivatives, and the entropy."""
    chi = max(t1, 0.0)
    quartic = max((4 * t1 - temperature**2 * t3) / 6, 0.0)
    entropy *= 0.25 * math.pi**2 * temperature
    return Moments(t0, chi, t2, t3, 1 - temperature * chi, quartic, entropy, 1.0, 0.0)


@inlined
def _trapezoid(mean: float, variance: float, temperature: float, step: float) -> Moments:
    """Sum over k = j·step, with recurrences in j for every exponential and sine."""
    dx = 0.5 * math.pi * temperature * step
    first = math.expm1(-dx)
    decay_ratio, rest_step = 1 + first, -first * (2 + first)
    ratio = math.exp(-0.5 * variance * step * step)
    ratio_ratio = ratio * ratio
    turn_cos, turn_sin = (math.cos(step * mean), math.sin(step * mean)) if mean else (1.0, 0.0)
    decay, rest, damping, cos, sin = 1.0, 0.0, 1.0, 1.0, 0.0
    t0, t1, t2, t3, entropy = 0.5 * mean, 0.5, 0.0, 0.0, 1 / 6
    j = 0.0
    for _ in range(int(cutoff(variance, temperature) / step)):
        j += 1
        k = j * step
        rest += decay * decay * rest_step
        decay *= decay_ratio
        damping *= ratio
        ratio *= ratio_ratio
        gamma, disorder = thermal_weights(j * dx, decay, rest)
        weight = gamma * damping
        if mean:
            cos, sin = cos * turn_cos - sin * turn_sin, sin * turn_cos + cos * turn_sin
            t0 += weight * sin / k
            t2 -= weight * sin * k
            weight *= cos
        t1 += weight
        t3 -= weight * k * k
        entropy += weight * disorder
    norm = 2 * step / math.pi
    return fourier_moments(norm * t0, norm * t1, norm * t2, norm * t3, norm * entropy, temperature)


@inlined
def _hermite(mean: float, spread: float, temperature: float, rule: Rule, r: int) -> Moments:
    """Sum over the nodes h = mean + spread·z of the Gauss–Hermite rule r; half, if mean = 0."""
    beta = 1 / temperature
    t0 = t1 = t2 = q = quartic = entropy = slope = 0.0
    size = rule.sizes[r]
    for i in range(0 if mean else size // 2, size):
        z, weight = rule.table[r, i, 0], rule.table[r, i, 1]
        if not mean and 2 * i + 1 > size:
            weight *= 2
        t, sech2, spin_entropy = _spin(beta * (mean + spread * z))
        t0 += weight * t
        t1 += weight * sech2
        t2 -= weight * 2 * t * sech2
        slope -= weight * 2 * t * sech2 * z
        q += weight * t * t
        quartic += weight * sech2 * sech2
        entropy += weight * spin_entropy
    if not mean:
        t0 = t2 = 0.0
    t3 = 4 * t1 - 6 * quartic
    if rule.kind == HERMITE and beta * spread > 0.1:
        # Equal by Stein's lemma, but this is the derivative of the sum even where the sum is poor.
        t3 = slope / (beta * spread)
    return Moments(t0, beta * t1, beta**2 * t2, beta**3 * t3, q, beta * quartic, entropy, 0.0, 0.0)


@small
def _spin(y: float) -> tuple[float, float, float]:
    """tanh y, sech² y and the entropy of a spin in the field y, each to full relative accuracy."""
    if abs(y) < 0.5:
        rest = -math.expm1(-2 * abs(y))
        decay = 1 - rest
    else:
        decay = math.exp(-2 * abs(y))
        rest = 1 - decay
    up = 1 / (1 + decay)
    entropy = math.log1p(decay) + 2 * abs(y) * decay * up
    return math.copysign(rest * up, y), 4 * decay * up * up, entropy
