"""The order of the unknowns in the linear system.

It is q₀, q₁, the first bond, q₂, the second bond, and so on, which makes the matrix banded. In a
general machine each q is followed by its χ. A bond contributes (m − m̄)/2 for each of its
condensed modes, and then (m + m̄)/2. The free energy of a stable state has a maximum along the
former and a minimum along the latter, which is what lets `banded.factor` read stability from its
pivots.
"""

import math

from phasediag.arrays import Array, Indices
from phasediag.runtime.jit import inlined, inner, kernel
from phasediag.theory.layered.parameters import Chain
from phasediag.theory.symmetric.kernels.banded import substitute
from phasediag.theory.symmetric.kernels.groups import amplitude, members, reset, upper
from phasediag.theory.symmetric.kernels.layout import System, noise_unknowns, stretch_of

VANISHED = 1e-10
"""A group that has decayed below this is set to exactly 0."""


@kernel
def number(chain: Chain, system: System, groups: Indices, x: Array) -> tuple[float, int]:
    """Give each unknown its slot. Return the weakest condensed group's amplitude and index.

    On a tie that is the last group. The amplitude is infinite if none is condensed.
    """
    weakest = _mark_condensed(chain, system, groups, x)
    bonds, modes = chain.w.shape
    system.q_slot[0] = 0
    size = noise = noise_unknowns(system.stretch)
    most = 0
    for b in range(bonds):
        if b + 1 < len(x):
            system.q_slot[b + 1] = size
            size += noise
        count = 0
        for mode in range(modes):
            count += system.slot[b, mode, 0] >= 0
        for mode in range(modes):
            if system.slot[b, mode, 0] >= 0:
                system.slot[b, mode, 0], system.slot[b, mode, 1] = size, size + count
                system.role[size], system.role[size + count] = -1, 1
                size += 1
        size += count
        most = max(most, count)
    system.shape[0], system.shape[1] = size, min(size - 1, 6 * most + 3 * noise - 1)
    return weakest


@inlined
def _mark_condensed(chain: Chain, system: System, groups: Indices, x: Array) -> tuple[float, int]:
    weakest, which = math.inf, 0
    for g in range(len(groups)):
        mode, first, end = group = members(groups, g)
        size = amplitude(x, group)
        condensed = size > VANISHED and chain.w[first, mode] > 0
        if not condensed:
            reset(x, group, 0.0, 0.0)
        elif size <= weakest:
            weakest, which = size, g
        for b in range(first, end):
            system.slot[b, mode, 0] = 0 if condensed else -1
    return weakest, which


@inner
def solve(system: System, given: Array, out: Array) -> float:
    """Solve the factored system. Both sides are shaped like a state. Return the largest entry."""
    (bonds, modes, _), stretch = system.slot.shape, system.stretch
    for layer in range(len(given)):
        for k in range(noise_unknowns(stretch)):  # q is the first column, and χ the last.
            actual = given[layer, -k] * stretch_of(stretch, layer, -k)
            system.vector[system.q_slot[layer] + k] = actual
    for b in range(bonds):
        above = upper(b, len(given))
        for mode in range(modes):
            if system.slot[b, mode, 0] >= 0:
                m = given[b, 1 + modes + mode] * stretch_of(stretch, b, 1 + modes + mode)
                m_bar = given[above, 1 + mode] * stretch_of(stretch, above, 1 + mode)
                system.vector[system.slot[b, mode, 0]] = 0.5 * (m - m_bar)
                system.vector[system.slot[b, mode, 1]] = 0.5 * (m + m_bar)
    substitute(system)
    return unpack(system, out)


@kernel
def unpack(system: System, out: Array) -> float:
    """Write `system.vector` into `out`, shaped like a state. Return its largest entry."""
    (bonds, modes, _), stretch = system.slot.shape, system.stretch
    largest = 0.0
    for layer in range(len(out)):
        for column in range(out.shape[1]):
            out[layer, column] = 0.0
        for k in range(noise_unknowns(stretch)):
            out[layer, -k] = system.vector[system.q_slot[layer] + k] / stretch_of(
                stretch, layer, -k
            )
            largest = max(largest, abs(out[layer, -k]))
    for b in range(bonds):
        above = upper(b, len(out))
        for mode in range(modes):
            if system.slot[b, mode, 0] >= 0:
                odd = system.vector[system.slot[b, mode, 0]]
                even = system.vector[system.slot[b, mode, 1]]
                m = (even + odd) / stretch_of(stretch, b, 1 + modes + mode)
                m_bar = (even - odd) / stretch_of(stretch, above, 1 + mode)
                out[b, 1 + modes + mode], out[above, 1 + mode] = m, m_bar
                largest = max(largest, abs(m), abs(m_bar))
    return largest
