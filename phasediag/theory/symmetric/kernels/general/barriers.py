"""Keep an iteration away from where an unbounded layer's q runs away.

That happens if the layer's a reaches 0. Between two such layers it happens sooner, once the loop
from the q of one to the q of the other has a gain of 1.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import inner, seam
from phasediag.theory.layered.kinds import ESCAPING, TRAITS
from phasediag.theory.layered.parameters import Chain
from phasediag.theory.symmetric.kernels.general.noise import (
    GLASS_SEED,
    coupling,
    is_quiet,
    potential,
)
from phasediag.theory.symmetric.kernels.groups import chain_eigenvalue, upper
from phasediag.theory.symmetric.kernels.layout import General, Workspace

RETREAT = 0.05
"""The fraction by which an unbounded layer's χ falls in a step, while the gain exceeds 1."""


@inner
def _reaction(chain: Chain, x: Array, step: Array, share: float, layer: int) -> float:
    """Γ at the compressed table x + share × step."""
    total = 0.0
    for side in range(2):
        other, gain = coupling(chain, layer, side)
        total += gain * math.sinh(x[other, -1] + share * step[other, -1]) / chain.scaling[other, -1]
    return total


@seam(lambda general, chain, x: None)
def make_room(general: General, chain: Chain, x: Array) -> None:
    """Lower the χ of a start where they leave an unbounded layer no potential.

    Such a layer's own χ is at most 1/a, which says how much to leave it.
    """
    for layer in range(len(x)):
        bare, reaction = chain.potential[layer], _reaction(chain, x, x, 0.0, layer)
        if TRAITS[int(chain.kinds[layer]), ESCAPING] and not reaction < bare:
            chi = math.sinh(x[layer, -1]) / chain.scaling[layer, -1]
            factor = (bare - 1 / (chi + 2 / bare)) / reaction
            for other in range(max(layer - 1, 0), min(layer + 2, len(x))):
                if other != layer:
                    x[other, -1] = math.asinh(factor * math.sinh(x[other, -1]))


@seam(lambda general, chain, x, step: True)
def keeps_potential(general: General, chain: Chain, x: Array, step: Array) -> bool:
    """Whether a step leaves each unbounded layer at least half of its a."""
    for layer in range(len(x)):
        if TRAITS[int(chain.kinds[layer]), ESCAPING]:
            before = chain.potential[layer] - _reaction(chain, x, step, 0.0, layer)
            if not chain.potential[layer] - _reaction(chain, x, step, 1.0, layer) > 0.5 * before:
                return False
    return True


@seam(lambda general, space, x: None)
def awaken(general: General, space: Workspace, x: Array) -> None:
    """Step off q = 0 if the χ there would leave an unbounded layer no potential."""
    chain, work = space.chain, space.work
    for layer in range(len(x) if is_quiet(chain, space.system, x) else 0):
        if (
            TRAITS[int(chain.kinds[layer]), ESCAPING]
            and not potential(chain, work.image, layer) > 0
        ):
            for other in range(len(x)):
                work.step[0, other, 0] = GLASS_SEED


@seam(lambda general, space, x: None)
def restrain(general: General, space: Workspace, x: Array) -> None:
    """Cut the step of the unbounded layers' χ until it no more than halves 1 − gain.

    The other unknowns go on. As q grows, the reaction falls, and χ no longer needs to rise.
    """
    if not general.can_diverge:
        return
    step, gain = space.work.step[0], _gain(general, space, x, 0.0)
    for _ in range(30):
        if gain < 1 and _gain(general, space, x, 1.0) < 0.5 * (1 + gain):
            return
        for layer in range(len(x)):
            if TRAITS[int(space.chain.kinds[layer]), ESCAPING]:
                most = 0.5 * step[layer, -1] if gain < 1 else -RETREAT * x[layer, -1]
                step[layer, -1] = min(step[layer, -1], most)


@inner
def _gain(general: General, space: Workspace, x: Array, share: float) -> float:
    """The loop's gain after a share of the step. A layer's q responds to its Δ as 1/a²."""
    chain, edges, step = space.chain, space.work.edges, space.work.step[0]
    for b in range(edges.size):
        edges[b] = chain.sigma[b] ** 2
        for layer in (b, upper(b, len(x))):
            if general.amplification[layer] > 0:
                a = chain.potential[layer] - _reaction(chain, x, step, share, layer)
                edges[b] *= math.sqrt(general.amplification[layer]) / a
            else:
                edges[b] = 0.0
    return chain_eigenvalue(edges, 1.0, edges.size == len(x))
