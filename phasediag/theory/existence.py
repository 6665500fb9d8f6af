"""Whether exp(−E/T) can be normalised, which can fail where two unbounded layers are adjacent.

Far from the origin, biases and bounded layers no longer matter. Each tail of a unit that reaches
infinity adds ½/(a − Γ) to its χ, where a is that tail's own potential. The machine exists if those
equations have a solution on which no mode grows.
"""

import math

from phasediag.arrays import Array
from phasediag.runtime.jit import compiled, kernel
from phasediag.theory.bond import FROM_ABOVE, FROM_BELOW, find_growth, neighbour
from phasediag.theory.records import Room
from phasediag.theory.state import read_parameters


@kernel
def divergences(room: Room, thetas: Array, precision: float, out: Array) -> None:
    """t − 1 for each machine, where dividing its weights by t puts it on the edge of existence.

    It is bisected to a relative precision. Its sign is right whatever the precision.
    """
    bonds, modes = room.bonds, room.modes
    for p in range(len(thetas)):
        read_parameters(room, thetas[p])
        for b in range(len(bonds)):
            for alpha in range(modes.shape[1]):
                modes[b, alpha].slot = -1
        low, high = 0.0, math.inf
        while high == math.inf or high - low > precision * max(high, 1e-3):
            trial = 0.5 * (low + high) if high < math.inf else 2 * low + 1
            exists = _solve_tails(room, trial)
            if exists and find_growth(room, 0.0) < trial:
                high = trial
            else:
                low = trial
        out[p] = high - 1 if high > 1 else min(high - 1, -1e-300)


@compiled
def _solve_tails(room: Room, divisor: float) -> bool:
    """Newton's method from χ = 0 rises to the least solution, and breaks down if there is none."""
    layers, averages = room.layers, room.averages
    change = math.inf
    for i in range(len(layers)):
        averages[i].chi = 0.0
    while change > 1e-15:
        if not _eliminate(room, divisor):
            return False
        change = step = 0.0
        for i in range(len(layers) - 1, -1, -1):
            step = layers[i].chi_step + layers[i].chi_link * step
            averages[i].chi += max(step, 0.0)
            change = max(change, step / (averages[i].chi + 1e-300))
    return True


@compiled
def _eliminate(room: Room, divisor: float) -> bool:
    """The forward sweep of Newton's tridiagonal system. False if a or a pivot is not positive."""
    layers, bonds, averages = room.layers, room.bonds, room.averages
    step = link = 0.0
    for i in range(len(layers)):
        layer, a, down, up = layers[i], layers[i].bare_potential, 0.0, 0.0
        for b, side in ((layer.below, FROM_BELOW), (layer.above, FROM_ABOVE)):
            if b >= 0:
                other, _, coupling = neighbour(bonds[b], side)
                coupling /= divisor * divisor
                a -= coupling * averages[other].chi
                down, up = (down + coupling, up) if other < i else (down, up + coupling)
        lower, upper = 1.0 / (a + layer.lower_tail), 1.0 / (a + layer.upper_tail)
        chi, slope = 0.5 * (lower + upper), 0.5 * (lower * lower + upper * upper)
        pivot = 1.0 - slope * down * link
        if (layer.unbounded and a <= 0) or not pivot > 0:
            return False
        step, link = (chi - averages[i].chi + slope * down * step) / pivot, slope * up / pivot
        layer.chi_step, layer.chi_link = step, link
    return True
