"""The characteristic function of a layer's signal Σ c_j v_j, and its derivatives."""

import math
from typing import Any

from phasediag.model.laws import LAWS
from phasediag.runtime.jit import dispatch, inlined, inner, seam, small
from phasediag.theory.symmetric.kernels.general.waves import next_wave
from phasediag.theory.symmetric.kernels.layout import General, Loadings
from phasediag.theory.symmetric.kernels.turns import next_turn

Derivatives = tuple[float, float, float]

COMPILED = tuple(dict.fromkeys(law.characteristic for law in LAWS.values()))
"""The characteristic function of each law that the kernels know. A law's code is its place."""

# The rows that `product` fills.
SLOPE, CURVATURE, CROSS = range(3)


@inlined
def product(
    general: General | None, k: float, count: int, p: float, loadings: Loadings, out: Any
) -> Any:
    """Φ = E exp(ik Σ c_j v_j), a product over single loadings and correlated pairs.

    With a_j = k c_j, `out` gets ∂_jΦ/Φ, ∂_j²Φ/Φ, and ∂_j∂_(j+1)Φ/Φ for a pair. A pair is equal
    with probability ρ and independent otherwise: φ(a, b) = ρ φ(a + b) + (1 − ρ) φ(a) φ(b).
    All these are complex if `general` is given, since the law may then be skewed.
    """
    total, j = 1.0, 0
    while j < count:
        a, rho = k * loadings.c[j], loadings.link[j]
        f, f1, f2 = _single(general, (a, j), loadings, p)
        if rho == 0:
            value = _nonzero(f)
            out[SLOPE, j], out[CURVATURE, j] = f1 / value, f2 / value
        else:
            b = k * loadings.c[j + 1]
            g, g1, g2 = _single(general, (b, j + 1), loadings, p)
            s, s1, s2 = _single(general, (a + b, count + j), loadings, p)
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


_undiluted = dispatch(COMPILED)


@inner
def diluted(a: float, code: int, p: float) -> Derivatives:
    """φ(a), φ′(a) and φ″(a) for one loading. Dilution turns φ(a) into 1 − p + p φ(a/√p)."""
    root = 1.0 if p == 1 else math.sqrt(p)
    phi, slope, curvature = _undiluted(code, (a if p == 1 else a / root,))
    return 1 - p + p * phi, root * slope, curvature


def _real_single(general: None, at: tuple[float, int], loadings: Loadings, p: float) -> Derivatives:
    if loadings.turns.size:
        return next_turn(loadings, at[1])
    return diluted(at[0], loadings.law.code, p)


@seam(_real_single)
def _single(
    general: General, at: tuple[float, int], loadings: Loadings, p: float
) -> tuple[complex, ...]:
    """`diluted` at (a, term). A law that is summed over its atoms must be asked node after node."""
    if loadings.law.code >= 0:
        real = diluted(at[0], loadings.law.code, p)
        return complex(real[0]), complex(real[1]), complex(real[2])
    return next_wave(general.waves[at[1]])
