"""The cold corner, where a layer has neither heat nor noise to blur the jumps of its units.

A state can then be pinned, with the field of some units exactly on a jump, and units with no field
at all are free. Both are resolved by giving such a layer a small temperature, the machine's
*floor*. Every other layer keeps the machine's own T. No descent finds so narrow a valley as that of
a pinned state, but the state is linear in T, so it is followed down from a warmer machine.
"""

import math
from collections.abc import Callable

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.runtime.jit import Record, compiled
from phasediag.theory.bond import strength
from phasediag.theory.layered.parameters import TEMPERATURE, Chain
from phasediag.theory.protocol import Solution, distance
from phasediag.theory.readings import ENERGY
from phasediag.theory.records import Room

FLOOR = 1e-9
"""The floor, over the largest energy. It is also the relative error that warming leaves."""
CLEARANCE = 1e3
"""The floor lies this far below the faintest energy, which it would otherwise swamp. A machine is
cooled if it lies no further above the floor."""
WARM, RUNGS, MOST_COOLED = 1e-4, 11, 5
"""Cooling begins at this T over the largest energy, and takes the lowest states down a ladder."""
ZERO = 1e-80
"""The temperature that stands for 0 wherever nothing needs to be resolved."""

Follow = Callable[[Array, Array], Solution | None]
"""Gives the solution at theta that a guess leads to."""


@compiled
def floor(room: Room) -> float:
    """The least temperature of a layer with no noise, and of any layer that has levels.

    Where σ is faint, the levels of a cold layer are only about σ²/largest apart.
    """
    layers, bonds, modes = room.layers, room.bonds, room.modes
    largest, faintest, sigma = 0.0, math.inf, 0.0
    for i in range(len(layers)):
        for energy in (math.fabs(layers[i].bias), layers[i].bias_std):
            largest, faintest = max(largest, energy), min(faintest, energy or math.inf)
    for b in range(len(bonds)):
        for alpha in range(-1, modes.shape[1]):
            energy = bonds[b].sigma if alpha < 0 else strength(modes[b, alpha])
            largest, faintest = max(largest, energy), min(faintest, energy or math.inf)
        sigma = max(sigma, bonds[b].sigma)
    if room.point[0].levels and sigma:
        faintest = min(faintest, max(0.1 * sigma * sigma / largest, 10 * FLOOR * largest))
    return max(min(FLOOR * largest, faintest / CLEARANCE), FLOOR * FLOOR * (largest == 0), ZERO)


@compiled
def may_jump(layer: Record) -> bool:
    """A unit that is a single unbounded piece never does."""
    return layer.end_piece - layer.first_piece > 1 or not layer.unbounded


@compiled
def set_temperature(point: Record, layer: Record) -> None:
    """Warm a layer if the Gaussian part of its field is too narrow to blur its jumps."""
    layer.noisy = layer.variance + layer.normal * layer.signal > point.floor * point.floor
    least = point.floor if may_jump(layer) and not layer.noisy else ZERO
    layer.temperature = point.heating * max(point.temperature, least)


def needs_cooling(chain: Chain) -> Mask:
    """Whether each machine has a bond with neither noise nor heat."""
    blur = chain.theta[..., TEMPERATURE] + chain.bias_std.min(axis=-1) + chain.sigma.min(axis=-1)
    return blur < CLEARANCE * FLOOR * _largest_energy(chain)


def cooled(
    chain: Chain, search: Callable[[Array], list[Solution]], follow: Follow
) -> list[Solution]:
    """The states that `search` finds here, and those that it finds warmer, followed down.

    At T = 0 the free energy is the energy. If no state is as low as a warm one's energy, then the
    equilibrium was lost on the way, and nothing is returned.
    """
    theta, largest = chain.theta, float(_largest_energy(chain))
    ladder = np.tile(theta, (RUNGS, 1))
    lowest = max(theta[TEMPERATURE], FLOOR * largest)
    ladder[:, TEMPERATURE] = np.geomspace(WARM * largest, lowest, len(ladder))
    coldest = [_descend(warm, ladder[1:], follow) for warm in search(ladder[0])[:MOST_COOLED]]
    arrived = filter(None, (follow(theta, solution.x) for solution in coldest))
    found = sorted([*arrived, *search(theta)], key=lambda solution: solution.free_energy)
    expected = min((solution.readings[ENERGY] for solution in coldest), default=np.inf)
    return found if found and found[0].free_energy < expected + 10 * FLOOR * largest else []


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
    """That of `floor`, for many machines."""
    largest = np.maximum(chain.w.max(axis=(-2, -1)), chain.sigma.max(axis=-1))
    largest = np.maximum(largest, np.abs(chain.fields).max(axis=(-3, -2, -1)))
    return np.maximum(largest, np.maximum(np.abs(chain.bias), chain.bias_std).max(axis=-1))
