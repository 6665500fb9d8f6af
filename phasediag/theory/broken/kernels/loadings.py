"""The signal Σ (A v + B u) in a layer's field. `signal` holds each mode's A, and then each B."""

import math

from phasediag.arrays import Array
from phasediag.theory.broken.kernels.results import summing
from phasediag.theory.layered.parameters import SPARSITY, Chain
from phasediag.theory.symmetric.kernels.characteristic import diluted
from phasediag.theory.symmetric.kernels.layout import LawTable


@summing
def extent(chain: Chain, law: LawTable, signal: Array) -> tuple[float, float]:
    """The signal's variance, and how far it reaches if it is not Gaussian."""
    modes, variance, total, largest = signal.size // 2, 0.0, 0.0, 0.0
    for mode in range(modes):
        a, b = signal[mode], signal[modes + mode]
        variance += a * a + b * b + 2 * abs(chain.rho[mode]) * a * b
        total, largest = total + abs(a) + abs(b), max(largest, abs(a) + abs(b))
    if law.normal or not total:
        return variance, 0.0
    bound = law.bound[0] / math.sqrt(chain.theta[SPARSITY])
    tails = 8 * math.sqrt(max(variance, 0.0)) + 20 * largest * (bound if bound < math.inf else 1.0)
    return variance, min(bound * total, tails)


@summing
def linear_overlaps(chain: Chain, signal: Array, chi: float, overlaps: Array) -> None:
    """E[v φ′] = χ Cov(v, h). That holds if φ′ is linear, and by Stein's lemma if v is Gaussian."""
    modes = signal.size // 2
    for i in range(signal.size):
        partner = abs(chain.rho[i % modes]) * signal[(i + modes) % signal.size]
        overlaps[i] = (signal[i] + partner) * chi


@summing
def characteristic(k: float, chain: Chain, law: LawTable, signal: Array, slopes: Array) -> complex:
    """Φ = E exp(ik × signal). `slopes`, which is complex, gets ∂ ln Φ/∂(kA) and ∂ ln Φ/∂(kB)."""
    modes, p, total = signal.size // 2, chain.theta[SPARSITY], 1 + 0j
    for mode in range(modes):
        a, b, rho = k * signal[mode], k * signal[modes + mode], abs(chain.rho[mode])
        f, f1 = _one(a, law, p)
        g, g1 = _one(b, law, p)
        s, s1 = _one(a + b, law, p) if a and b and rho else (f * g, f1 + g1)
        value = rho * s + (1 - rho) * f * g + 1e-60  # It is divided out again, so it is never 0.
        inverse = value.conjugate() * (1 / (value.real**2 + value.imag**2))
        slopes[mode] = (rho * s1 + (1 - rho) * f1 * g) * inverse
        slopes[modes + mode] = (rho * s1 + (1 - rho) * f * g1) * inverse
        total *= value
    return total


@summing
def _one(a: float, law: LawTable, p: float) -> tuple[complex, complex]:
    """E exp(iau) and its derivative. A sum over atoms leaves out the terms of mean 0."""
    if not a:
        return 1 + 0j, 0j
    if law.code >= 0:
        value, slope, _ = diluted(a, law.code, p)
        return complex(value), complex(slope)
    change = derivative = 0j
    for i in range(len(law.atoms)):
        u = law.atoms[i, 0] / math.sqrt(p)
        sin, cos = math.sin(0.5 * a * u), math.cos(0.5 * a * u)
        term = 2 * p * law.atoms[i, 1] * sin * complex(-sin, cos)
        change, derivative = change + term, derivative + u * term
    return 1 + change, 1j * derivative
