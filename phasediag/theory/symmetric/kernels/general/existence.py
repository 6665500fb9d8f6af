"""Whether exp(−E/T) can be normalised, which can fail where two unbounded layers are adjacent.

Far from the origin, biases and bounded layers no longer matter, and each layer has χ = c/(a₀ − Γ),
where c is its kind's `escaping`. The machine exists if those equations have a solution on which no
mode grows.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import inner, kernel, seam, small
from phasediag.theory.layered.kinds import ESCAPING, TRAITS
from phasediag.theory.layered.parameters import Chain
from phasediag.theory.symmetric.kernels.general.noise import coupling
from phasediag.theory.symmetric.kernels.groups import chain_eigenvalue, upper
from phasediag.theory.symmetric.kernels.layout import General, Workspace

_CHI, _STEP, _UPPER = range(3)  # The rows of General.tridiagonal.


@seam(lambda general, space: True)
def exists(general: General, space: Workspace) -> bool:
    """Whether the machine has an equilibrium."""
    return not general.can_diverge or _exists_weakened(general, space, 1.0)


@kernel
def divergence(space: Workspace) -> float:
    """t − 1, where the machine lies on the edge of existence once its weights are divided by t."""
    low, high, general = 0.0, math.inf, space.general
    while high == math.inf or high - low > 4e-16 * max(high, 1e-3):
        trial = 0.5 * (low + high) if high < math.inf else 2 * low + 1
        if _exists_weakened(general, space, trial):  # type: ignore[arg-type]
            high = trial
        else:
            low = trial
    return high - 1


@inner
def _exists_weakened(general: General, space: Workspace, divisor: float) -> bool:
    """Newton's method from χ = 0 rises to the least solution, and breaks down if there is none."""
    chain, rows, edges = space.chain, general.tridiagonal, space.work.edges
    layers, change = chain.widths.size, math.inf
    for layer in range(layers):
        rows[_CHI, layer] = 0.0
    while change > 1e-15:
        if not _eliminate(chain, rows, divisor):
            return False
        change = step = 0.0
        for layer in range(layers - 1, -1, -1):
            step = rows[_STEP, layer] + rows[_UPPER, layer] * step
            rows[_CHI, layer] += max(step, 0.0)
            change = max(change, step / (rows[_CHI, layer] + 1e-300))
    for mode in range(chain.w.shape[1]):
        for b in range(edges.size):
            edges[b] = chain.w[b, mode] * math.sqrt(rows[_CHI, b] * rows[_CHI, upper(b, layers)])
        if chain_eigenvalue(edges, chain.rho[mode], edges.size == layers) >= divisor:
            return False
    return True


@small
def _eliminate(chain: Chain, rows: Array, divisor: float) -> bool:
    """The forward sweep of Newton's tridiagonal system. False if a or a pivot is not positive."""
    layers, step, link = chain.widths.size, 0.0, 0.0
    for layer in range(layers):
        (below, down), (above, up) = coupling(chain, layer, 0), coupling(chain, layer, 1)
        if chain.sigma.size == layers:  # On a ring, both neighbours are the other layer.
            down, up = (down + up, 0.0) if layer else (0.0, down + up)
        share, down, up = (
            TRAITS[int(chain.kinds[layer]), ESCAPING],
            down / divisor**2,
            up / divisor**2,
        )
        a = chain.potential[layer] - down * rows[_CHI, below] - up * rows[_CHI, above]
        chi, slope = (share / a, share / a**2) if share else (0.0, 0.0)
        pivot = 1 - slope * down * link
        if (share and a <= 0) or not pivot > 0:
            return False
        step, link = (chi - rows[_CHI, layer] + slope * down * step) / pivot, slope * up / pivot
        rows[_STEP, layer], rows[_UPPER, layer] = step, link
    return True
