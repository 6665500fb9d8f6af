"""Reach the corner where σ and T vanish by cooling, for the discrete laws.

There tanh is a step, and a state can be pinned with the field of some units exactly on it. No
descent finds so narrow a valley, but the state is linear in T and can be followed down into it.
"""

from collections.abc import Callable

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.saddle.kernels.equations import COLDEST
from phasediag.saddle.kernels.layout import BIAS, BIAS_STD, ENERGY, SPARSE, TEMPERATURE, Chain
from phasediag.saddle.kernels.relax import DESCEND
from phasediag.saddle.solver import Solution, Solver

CORNER, WARM = 1e-6, 1e-4
"""Temperatures, over the largest energy: below which a machine is cooled, and from which."""


def needs_cooling(chain: Chain) -> Mask:
    """Whether each machine has a discrete law, and a bond with neither noise nor heat."""
    if chain.family != SPARSE:
        return np.zeros(chain.theta.shape[:-1], bool)
    blur = chain.theta[..., TEMPERATURE] + chain.theta[..., BIAS_STD] + chain.sigma.min(axis=-1)
    return blur < CORNER * _scale(chain)


def cooled(solver: Solver, search: Callable[[Solver], list[Solution]]) -> list[Solution]:
    """What `search` finds here or a little warmer. Nothing, if the lowest state is lost."""
    theta, scale = solver.chain.theta, float(_scale(solver.chain))
    asked = theta[TEMPERATURE]
    ladder = np.geomspace(WARM * scale, max(asked, COLDEST * scale), 11)
    theta[TEMPERATURE] = ladder[0]
    coldest = [_follow(solver, warm, ladder) for warm in search(solver)[:5]]
    theta[TEMPERATURE] = asked
    arrived = filter(None, (_continue(solver, solution.x) for solution in coldest))
    found = sorted([*arrived, *search(solver)], key=lambda solution: solution.free_energy)
    expected = min((solution.summary[ENERGY] for solution in coldest), default=np.inf)
    return found if found and found[0].free_energy < expected + 1e-8 * scale else []


def _follow(solver: Solver, solution: Solution, ladder: Array) -> Solution:
    """The solution at the lowest temperature of the ladder to which it can be followed."""
    slope = np.zeros_like(solution.x)
    for change, temperature in zip(np.diff(ladder), ladder[1:], strict=True):
        solver.chain.theta[TEMPERATURE] = temperature
        colder = _continue(solver, solution.x + slope * change)
        if colder is None:
            break
        smooth = colder.distance(solution) < 1e-2
        slope, solution = smooth * (colder.x - solution.x) / change, colder
    return solution


def _continue(solver: Solver, guess: Array) -> Solution | None:
    """On the last rungs, round-off can spoil the verdict on a pinned state's stability."""
    return solver.relax(guess) or solver.relax(guess, DESCEND)


def _scale(chain: Chain) -> Array:
    largest = np.maximum(chain.w.max(axis=(-2, -1)), chain.sigma.max(axis=-1))
    return np.maximum(largest, np.abs(chain.theta[..., BIAS]))
