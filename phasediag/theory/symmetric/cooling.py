"""Reach the corner where σ and T vanish by cooling. Only the discrete laws need this.

There tanh is a step, and a state can be pinned with the field of some units exactly on it. No
descent finds so narrow a valley, but the state is linear in T and can be followed down into it.
"""

from collections.abc import Callable

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.protocol import Solution, distance
from phasediag.theory.symmetric.kernels.equations import COLDEST
from phasediag.theory.symmetric.kernels.layout import ENERGY

Follow = Callable[[Array, Array], Solution | None]
"""Gives the solution at theta that a guess leads to."""

CORNER = 1e-6
"""A machine is cooled if its heat and noise are below this fraction of its largest energy."""
WARM = 1e-4
"""The temperature from which it is cooled, as the same fraction."""


def needs_cooling(chain: Chain) -> Mask:
    """Whether each machine has a bond with neither noise nor heat."""
    blur = chain.theta[..., TEMPERATURE] + chain.bias_std.min(axis=-1) + chain.sigma.min(axis=-1)
    return blur < CORNER * _largest_energy(chain)


def cooled(
    chain: Chain, search: Callable[[Array], list[Solution]], follow: Follow
) -> list[Solution]:
    """The states that `search` finds here, and those that it finds warmer, followed down.

    At T = 0 the free energy is the energy. If no state is as low as a warm one's energy, then the
    equilibrium was lost on the way, and nothing is returned.
    """
    theta, largest = chain.theta, float(_largest_energy(chain))
    ladder = np.tile(theta, (11, 1))
    lowest = max(theta[TEMPERATURE], COLDEST * largest)
    ladder[:, TEMPERATURE] = np.geomspace(WARM * largest, lowest, len(ladder))
    coldest = [_descend(warm, ladder[1:], follow) for warm in search(ladder[0])[:5]]
    arrived = filter(None, (follow(theta, solution.x) for solution in coldest))
    found = sorted([*arrived, *search(theta)], key=lambda solution: solution.free_energy)
    expected = min((solution.readings[ENERGY] for solution in coldest), default=np.inf)
    return found if found and found[0].free_energy < expected + 1e-8 * largest else []


def _descend(solution: Solution, ladder: Array, follow: Follow) -> Solution:
    """The solution on the last rung to which it can be followed, by linear extrapolation in T."""
    slope = np.zeros_like(solution.x)
    for theta in ladder:
        change = theta[TEMPERATURE] - solution.theta[TEMPERATURE]
        if (colder := follow(theta, solution.x + slope * change)) is None:
            break
        smooth = distance(colder.x, solution.x) < 1e-2
        slope, solution = smooth * (colder.x - solution.x) / change, colder
    return solution


def _largest_energy(chain: Chain) -> Array:
    largest = np.maximum(chain.w.max(axis=(-2, -1)), chain.sigma.max(axis=-1))
    return np.maximum(largest, np.abs(chain.bias).max(axis=-1))
