"""Whether the theory should describe machines of these sizes, judged from the theory alone.

A finite machine has, in effect, strengths w that are off by order 1/√N. If such a change alters the
phase, then the drawn machines lie on both sides of a line, and no expansion in 1/N holds.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phasediag.api.solve import solve
from phasediag.api.state import State
from phasediag.arrays import Mask
from phasediag.errors import ConvergenceError
from phasediag.model.machine import Machine
from phasediag.model.numbers import LARGEST
from phasediag.model.phases import PHASES
from phasediag.simulation.copies import has_mirror, is_even
from phasediag.simulation.draw import unit_counts

MODE_WINDOW = 2.0
"""The relative change of w that must leave the phase alone, times √N, for Gaussian loadings."""

GLASS_WINDOW = 1.5
"""The least distance of the AT eigenvalue from 1, or a glass's least rise of q(x), times N^⅓."""

_DISTINCT = 1e-6
"""Overlaps and relative free energies that differ by less are taken as equal."""

_LARGER = (4, 16, 64)
_MOVE = "a point further from the line"


class Surroundings(NamedTuple):
    """`doubt` says why no verdict is possible, if so. `modes_mix` if another could take over."""

    doubt: str | None
    modes_mix: bool = False


def survey(state: State, size: int) -> Surroundings:
    """Look around an equilibrium, as far as machines of `size` visible units stray from it."""
    if not state.replica_symmetric and not state.rsb:
        return Surroundings(
            f"Replica symmetry is broken here (the AT eigenvalue is {state.at_eigenvalue:.3g}), so "
            "the theory is only approximate. Use --rsb full, with --tempering."
        )
    try:
        return _look_around(state, size)
    except ConvergenceError:
        return Surroundings(
            "The theory could not be solved at slightly different strengths w, so a line may be "
            "too near for these sizes. Move sigma or the temperature away from 0."
        )


def _look_around(state: State, size: int) -> Surroundings:
    nearby = list(_neighbours(state, size))
    if line := _line(state, nearby, size):
        enough = (
            size * k for k in _LARGER if not _line(state, _neighbours(state, size * k), size * k)
        )
        larger = next(enough, None)
        remedy = f"sizes from {larger:,} up, or {_MOVE}" if larger else _MOVE
        return Surroundings(
            f"The point is too near the {line} line for machines of {size:,} visible units. "
            f"Take {remedy}."
        )
    mix = any(not np.array_equal(_condensed(other), _condensed(state)) for other in nearby)
    return Surroundings(None, mix)


def _line(state: State, nearby: Iterable[State], size: int) -> str | None:
    """The name of a line that is too near, if there is one."""
    for other in nearby:
        if _kind(other) != _kind(state) or _rearranged(state, other):
            return "/".join(sorted([state.phase, other.phase], key=PHASES.index))
    distance = 1 - state.at_eigenvalue if state.replica_symmetric else max(state.q - state.q_min)
    if distance < GLASS_WINDOW / np.cbrt(_narrowest(state.machine, size)):
        return "P/SG" if state.phase in ("P", "SG") and is_even(state.machine) else "AT"
    return None


def _rearranged(state: State, other: State) -> bool:
    """Whether a line parts two states of the same modes: a mirror symmetry breaks, or they jump.

    Across a jump, one state continues to the other's machine as a metastable one.
    """
    if not state.m.any() or not np.array_equal(_condensed(state), _condensed(other)):
        return False
    return _lopsided(state) != _lopsided(other) or any(
        solve(b.machine, start=a, rsb=a.rsb).free_energy
        > b.free_energy + _DISTINCT * abs(b.free_energy)
        for a, b in ((state, other), (other, state))
    )


def _lopsided(state: State) -> bool:
    """Whether the state lacks a mirror symmetry that its machine has."""
    lower, upper = np.sum(np.square([state.m, state.m_bar[::-1]]), axis=-1)
    return has_mirror(state.machine) and bool(np.abs(lower - upper).max() > _DISTINCT)


def _neighbours(state: State, size: int) -> Iterator[State]:
    """The equilibria with all modes weaker or stronger, and with only the marginal ones so."""
    machine = state.machine
    tails = math.sqrt(1 + machine.loading_law.kurtosis) / 2
    step = MODE_WINDOW * tails / math.sqrt(_narrowest(machine, size))
    order = np.sum(state.m**2 + state.m_bar**2, axis=0)
    faintest = np.arange(machine.n_modes) == np.where(order > 0, order, np.inf).argmin()
    everything = np.ones(machine.n_modes)
    changes = {tuple(x) for x in (-everything, everything, -1.0 * faintest, 1.0 * (order == 0))}
    for change in sorted(changes):
        if any(change):
            w = np.array(machine.w) * np.exp(step * np.array(change))
            yield solve(machine.replace(w=np.minimum(w, LARGEST)), rsb=state.rsb)


def _narrowest(machine: Machine, size: int) -> float:
    """The N that sets the fluctuations: the least harmonic mean of a bond's two widths."""
    return min(2 * a * b / (a + b) for a, b in pairwise(unit_counts(machine, size)))


def _condensed(state: State) -> Mask:
    return np.asarray(state.m != 0)


def _kind(state: State) -> list[tuple[float, tuple[bool, ...]]]:
    """For each condensed mode, its ρ and its bonds. Modes alike in these can be swapped."""
    machine = state.machine
    rho = np.abs(machine.mode_rho) * (machine.n_bonds > 1)
    images = [_condensed(state), _condensed(state)[::-1]][: 1 + has_mirror(machine)]
    return min(
        sorted((r, tuple(bonds)) for r, bonds in zip(rho, image.T, strict=True) if bonds.any())
        for image in images
    )
