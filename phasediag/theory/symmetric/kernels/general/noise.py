"""The unknowns q and χ: the potential that they leave, the AT matrix, and the state with no q."""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import inner, seam, small
from phasediag.theory.layered.kinds import ESCAPING, MIRRORED, TRAITS
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.symmetric.kernels.groups import chain_eigenvalue, upper
from phasediag.theory.symmetric.kernels.layout import (
    MARGINAL,
    QUARTIC,
    General,
    System,
    Work,
    Workspace,
)

COLDEST = 1e-100
"""The T at which the AT eigenvalue of T = 0 is taken, to give its margin."""
FAINT_GLASS, GLASS_SEED = 1e-5, 0.01
"""A smaller q than the first is put on trial. One that grows from 0 is given the second."""


@inner
def coupling(chain: Chain, layer: int, side: int) -> tuple[int, float]:
    """The layer below (side 0) or above (1), and its r σ², which is 0 past an end of the chain."""
    layers = chain.widths.size
    bond, other = (layer + side - 1) % layers, (layer + 2 * side - 1) % layers
    if bond >= chain.sigma.size:
        return other, 0.0
    return other, chain.sigma[bond] ** 2 * math.sqrt(chain.widths[other] / chain.widths[layer])


@inner
def potential(chain: Chain, values: Array, layer: int) -> float:
    """a = a₀ − Γ, from a table of actual values."""
    (below, down), (above, up) = coupling(chain, layer, 0), coupling(chain, layer, 1)
    return chain.potential[layer] - down * values[below, -1] - up * values[above, -1]


@inner
def unmagnetised(chain: Chain, system: System) -> bool:
    """Whether q = 0 solves the equations: with mirrored units, no bias and no condensed mode."""
    if system.shape[0] > 2 * chain.widths.size:
        return False
    for layer in range(chain.widths.size):
        if chain.bias[layer] or chain.bias_std[layer]:
            return False
        if not TRAITS[int(chain.kinds[layer]), MIRRORED]:
            return False
    return True


@small
def largest_q(x: Array) -> float:
    largest = 0.0
    for layer in range(len(x)):
        largest = max(largest, x[layer, 0])
    return largest


@small
def is_quiet(chain: Chain, system: System, x: Array) -> bool:
    """Whether x is the paramagnet in which every q is exactly 0."""
    return x[0, 0] == 0 and unmagnetised(chain, system) and largest_q(x) == 0


@seam(lambda general, space, x, progress: False)
def revised(general: General, space: Workspace, x: Array, progress: tuple[bool, int]) -> bool:
    """Change a converged x whose glass order is in doubt, and return whether it was changed.

    A faint q is set to 0, once. Then, or on a descent, q = 0 is seeded if it is unstable.
    `progress` says whether this is a descent, and how many times x has been changed already.
    """
    descend, revisions = progress
    if revisions > 1 or not unmagnetised(space.chain, space.system):
        return False
    largest = largest_q(x)
    grows = not largest and (descend or revisions > 0)
    grows = grows and at_eigenvalue(space.chain, space.work) > 1 + MARGINAL
    if grows or (0 < largest < FAINT_GLASS and not revisions):
        for layer in range(len(x)):
            x[layer, 0] = GLASS_SEED * grows
        return True
    return False


@inner
def at_eigenvalue(chain: Chain, work: Work) -> float:
    """The largest eigenvalue of the matrix with σ²√(RR′) beside a zero diagonal. R is E φ″²."""
    layers, temperature = chain.widths.size, max(chain.theta[TEMPERATURE], COLDEST)
    for b in range(chain.sigma.size):
        work.edges[b] = chain.sigma[b] ** 2
        for layer in (b, upper(b, layers)):
            bounded = not TRAITS[int(chain.kinds[layer]), ESCAPING]
            work.edges[b] *= math.sqrt(
                work.layers[layer, QUARTIC] / (temperature if bounded else 1)
            )
    return chain_eigenvalue(work.edges, 1.0, chain.sigma.size == layers)
