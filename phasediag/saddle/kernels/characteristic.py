"""The characteristic functions of the non-Gaussian loadings, and their derivatives."""

import math

from phasediag.saddle.kernels import inlined, inner, small
from phasediag.saddle.kernels.layout import LAPLACE, SPARSE, Loadings

# The rows of Loadings.scratch that `product` fills.
SLOPE, CURVATURE, CROSS = range(3)


@inlined
def product(k: float, count: int, family: int, p: float, loadings: Loadings) -> float:
    """Φ = E exp(ik Σ c_j v_j), a product over single loadings and correlated pairs.

    With a_j = k c_j, also stores ∂_jΦ/Φ, ∂_j²Φ/Φ, and ∂_j∂_(j+1)Φ/Φ for a pair. A pair is equal
    with probability ρ and independent otherwise: φ(a, b) = ρ φ(a + b) + (1 − ρ) φ(a) φ(b).
    """
    out = loadings.scratch
    total = 1.0
    j = 0
    while j < count:
        a, rho = k * loadings.c[j], loadings.link[j]
        f, f1, f2 = _single(a, family, p)
        if rho == 0:
            value = _nonzero(f)
            out[SLOPE, j], out[CURVATURE, j] = f1 / value, f2 / value
        else:
            b = k * loadings.c[j + 1]
            g, g1, g2 = _single(b, family, p)
            s, s1, s2 = _single(a + b, family, p)
            value = _nonzero(rho * s + (1 - rho) * f * g)
            equal, apart = rho / value, (1 - rho) / value
            out[SLOPE, j] = equal * s1 + apart * f1 * g
            out[SLOPE, j + 1] = equal * s1 + apart * f * g1
            out[CURVATURE, j] = equal * s2 + apart * f2 * g
            out[CURVATURE, j + 1] = equal * s2 + apart * f * g2
            out[CROSS, j] = equal * s2 + apart * f1 * g1
            j += 1
        total *= value
        j += 1
    return total


@small
def _nonzero(value: float) -> float:
    """A factor may be divided out of the product again, so it is never exactly 0."""
    return value if abs(value) > 1e-60 else 1e-60


@inner
def _single(a: float, family: int, p: float) -> tuple[float, float, float]:
    """φ(a), φ′(a) and φ″(a) for one loading."""
    if family == LAPLACE:
        f = 1 / (1 + 0.5 * a * a)
        return f, -a * f * f, f * f * (2 * a * a * f - 1)
    if family == SPARSE:
        root = math.sqrt(p)
        cos = math.cos(a / root)
        return 1 - p + p * cos, -root * math.sin(a / root), -cos
    x = math.sqrt(3.0) * a
    y = x * x
    if y < 0.04:  # The spherical Bessel functions j₀(x) and 3 j₁(x)/x, without cancellation.
        f = 1 - y / 6 * (1 - y / 20 * (1 - y / 42 * (1 - y / 72 * (1 - y / 110))))
        ratio = 1 - y / 10 * (1 - y / 28 * (1 - y / 54 * (1 - y / 88 * (1 - y / 130))))
    else:
        f = math.sin(x) / x
        ratio = 3 * (f - math.cos(x)) / y
    return f, -a * ratio, 2 * ratio - 3 * f
