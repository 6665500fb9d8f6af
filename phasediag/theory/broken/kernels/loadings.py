"""The signal Σ (A v + B u) in a layer's field. `signal` holds each mode's A, and then each B.

A mode's v and u are equal with probability ρ, and otherwise independent. So it has three *terms*:
A v, B u, and (A + B) u. They are numbered by kind, and then by mode.
"""

import math
from typing import Any

from phasediag.arrays import Array, Complexes
from phasediag.runtime.jit import compiled
from phasediag.theory.broken.kinds import LawTable, diluted
from phasediag.theory.broken.machine import Chain
from phasediag.theory.layered.parameters import SPARSITY

BOTH = 2
"""The third kind of term."""


@compiled
def coefficient(signal: Array, term: int) -> float:
    """A term's A, B or A + B."""
    first = term - signal.size
    return signal[term] if first < 0 else signal[first] + signal[first + signal.size // 2]


@compiled
def extent(chain: Chain, law: LawTable, signal: Array) -> tuple[float, float]:
    """The signal's variance, and how far the core of its law reaches if it is not Gaussian."""
    modes, variance, total, largest = signal.size // 2, 0.0, 0.0, 0.0
    for mode in range(modes):
        a, b = signal[mode], signal[modes + mode]
        variance += a * a + b * b + 2 * abs(chain.rho[mode]) * a * b
        total, largest = total + abs(a) + abs(b), max(largest, abs(a) + abs(b))
    if law.normal or not total:
        return variance, 0.0
    bound = law.bound[1] / math.sqrt(chain.theta[SPARSITY])
    tails = 8 * math.sqrt(max(variance, 0.0)) + 20 * largest * (bound if bound < math.inf else 1.0)
    return variance, min(bound * total, tails)


@compiled
def linear_overlaps(chain: Chain, signal: Array, chi: float, overlaps: Array) -> None:
    """E[v φ′] = χ Cov(v, h). That holds if φ′ is linear, and by Stein's lemma if v is Gaussian."""
    modes = signal.size // 2
    for i in range(signal.size):
        partner = abs(chain.rho[i % modes]) * signal[(i + modes) % signal.size]
        overlaps[i] = (signal[i] + partner) * chi


@compiled
def characteristic(
    waves: Complexes | None, k: float, chain: Chain, law: LawTable, signal: Array, slopes: Any
) -> Any:
    """Φ = E exp(ik × signal). `slopes` gets ∂ ln Φ/∂(kA) and ∂ ln Φ/∂(kB).

    All are real if `waves` is None. Otherwise the law may be given by its atoms, and `waves` then
    holds each term's own Φ and its derivative, (term, 2).
    """
    modes, p, total = signal.size // 2, chain.theta[SPARSITY], 1.0
    for mode in range(modes):
        a, b, rho = signal[mode], signal[modes + mode], abs(chain.rho[mode])
        f, f1 = _one(waves, (mode, k * a), law, p) if a else (1.0, 0.0)
        g, g1 = _one(waves, (modes + mode, k * b), law, p) if b else (1.0, 0.0)
        s, s1 = (1.0, 0.0) if a and b else (f * g, f1 + g1)
        if a and b and a + b:
            s, s1 = _one(waves, (BOTH * modes + mode, k * (a + b)), law, p)
        value = rho * s + (1 - rho) * f * g + 1e-60  # It is divided out again, so it is never 0.
        slopes[mode] = (rho * s1 + (1 - rho) * f1 * g) / value
        slopes[modes + mode] = (rho * s1 + (1 - rho) * f * g1) / value
        total *= value
    return total


@compiled
def _one(
    waves: Complexes | None, at: tuple[int, float], law: LawTable, p: float
) -> tuple[Any, Any]:
    """E exp(iau) and its derivative, at (term, a)."""
    if waves is None:
        return diluted(at[1], law, p)
    if law.code < 0:
        return waves[at[0], 0], waves[at[0], 1]
    value, slope = diluted(at[1], law, p)
    return complex(value), complex(slope)
