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
from phasediag.errors import ConvergenceError, InputError
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES, UNBOUNDED
from phasediag.runtime.numbers import LARGEST
from phasediag.simulation.copies import has_mirror, is_even
from phasediag.simulation.draw import unit_counts
from phasediag.simulation.retrieval import column_gain
from phasediag.verification.starts import is_cued

MODE_WINDOW = 2.0
"""The relative change of w that must leave the phase alone, times √N, for Gaussian loadings."""

NOISE_WINDOW = 1.0
"""Likewise for the noise, whose share of the free energy varies between machines by about 1/√N."""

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


def survey(state: State, size: int, tempering: bool = False) -> Surroundings:
    """Look around an equilibrium, as far as machines of `size` visible units stray from it.

    Chains that are cued to a retrieval state stay there while it lasts, so only its own branch
    counts then, whether or not it is the equilibrium.
    """
    if not state.replica_symmetric and not state.rsb:
        return Surroundings(
            f"Replica symmetry is broken here (the AT eigenvalue is {state.at_eigenvalue:.3g}), so "
            "the theory is only approximate. Use --rsb full, with --tempering."
        )
    try:
        return _look_around(state, size, is_cued(state, tempering))
    except ConvergenceError:
        return Surroundings(
            "The theory could not be solved at slightly different couplings, so a line may be "
            "too near for these sizes. Move sigma or the temperature away from 0."
        )


def _look_around(state: State, size: int, cued: bool) -> Surroundings:
    nearby = list(_neighbours(state, size, cued))
    if line := _line(state, nearby, size, cued):
        sizes = (size * k for k in _LARGER)
        enough = (n for n in sizes if not _line(state, _neighbours(state, n, cued), n, cued))
        larger = next(enough, None)
        remedy = f"sizes from {larger:,} up, or {_MOVE}" if larger else _MOVE
        return Surroundings(
            f"The point is too near the {line} line for machines of {size:,} visible units. "
            f"Take {remedy}."
        )
    mix = any(x and not np.array_equal(_condensed(x), _condensed(state)) for x in nearby)
    return Surroundings(None, mix)


def _line(state: State, nearby: Iterable[State | None], size: int, cued: bool) -> str | None:
    """The name of a line that is too near, if there is one."""
    for other in nearby:
        if other is None:
            return f"{state.phase}/{UNBOUNDED}"
        if _kind(other) != _kind(state) or _rearranged(state, other):
            phases = sorted([state.phase, other.phase], key=PHASES.index)
            return "spinodal" if cued else "/".join(phases)
    distance = 1 - state.at_eigenvalue
    if not state.replica_symmetric:
        distance = max((state.q - state.q_min) / state.self_overlap)
        if isinstance(state.rsb, int):  # k steps span only 2k/(2k + 1) of the full rise.
            distance *= 1 + 0.5 / state.rsb
    if distance < GLASS_WINDOW / np.cbrt(_narrowest(state.machine, size)):
        return "P/SG" if state.phase in ("P", "SG") and is_even(state.machine) else "AT"
    return None


def _rearranged(state: State, other: State) -> bool:
    """Whether a line parts two states of the same modes: a mirror symmetry breaks, or they jump.

    Across a jump, one state continues to the other's machine as a metastable one. Spins jump only
    if a mode is condensed, but other units can jump between a quiet state and an active one.
    """
    can_jump = state.m.any() or not state.machine.all_spins
    if not can_jump or not np.array_equal(_condensed(state), _condensed(other)):
        return False
    return _lopsided(state) != _lopsided(other) or any(
        solve(b.machine, start=a, rsb=a.rsb).free_energy
        > b.free_energy + _DISTINCT * max(abs(b.energy), b.machine.temperature)
        for a, b in ((state, other), (other, state))
    )


def _lopsided(state: State) -> bool:
    """Whether the state lacks a mirror symmetry that its machine has."""
    lower, upper = np.sum(np.square([state.m, state.m_bar[::-1]]), axis=-1)
    return has_mirror(state.machine) and bool(np.abs(lower - upper).max() > _DISTINCT)


def _neighbours(state: State, size: int, cued: bool) -> Iterator[State | None]:
    """The state in machines that a finite one can resemble. None stands for no equilibrium."""
    others = _other_patterns if cued else _other_noises
    for machine in (*_other_modes(state, size), *others(state, size)):
        try:
            yield solve(machine, start=state if cued else None, rsb=state.rsb)
        except InputError:
            if not machine.can_diverge:
                raise
            yield None


def _other_modes(state: State, size: int) -> Iterator[Machine]:
    """The machine with all modes weaker or stronger, and with only the marginal ones so."""
    machine = state.machine
    step = _mode_step(machine, _narrowest(machine, size))
    order = np.sum(state.m**2 + state.m_bar**2, axis=0)[: machine.n_modes]
    faintest = np.arange(machine.n_modes) == np.where(order > 0, order, np.inf).argmin()
    everything = np.ones(machine.n_modes)
    changes = {tuple(x) for x in (-everything, everything, -1.0 * faintest, 1.0 * (order == 0))}
    for change in sorted(changes):
        if any(change):
            w = np.array(machine.w) * np.exp(step * np.array(change))
            yield machine.replace(w=np.minimum(w, LARGEST))


def _other_noises(state: State, size: int) -> Iterator[Machine]:
    """The machine with less and more noise, unless it has only spins, whose noise makes no jump."""
    machine = state.machine
    name = "sigma" if machine.gain is None else "gain"
    step = NOISE_WINDOW / math.sqrt(_narrowest(machine, size))
    for change in () if machine.all_spins else (-step, step):
        noise = np.array(getattr(machine, name)) * math.exp(change)
        yield machine.replace(**{name: np.minimum(noise, LARGEST).tolist()})


def _other_patterns(state: State, size: int) -> Iterator[Machine]:
    """The machine with weaker columns, and with more of them.

    A retrieved unit of activity s that loses a threshold θ weakens its column's g² by θ/s. The
    crosstalk is a sum over the N₁ columns, so it varies as if the load were off by order 1/√N₁.
    """
    machine = state.machine
    visible, hidden = unit_counts(machine, size)
    m_bar = np.abs(state.m_bar[0, machine.n_modes :])
    activity = math.sqrt(hidden) * m_bar.min(where=m_bar > 0, initial=math.inf)
    threshold = max(machine.layer_bias_std[1] - machine.layer_bias[1], 0)
    weaker = math.exp(-_mode_step(machine, visible)) * math.sqrt(max(1 - threshold / activity, 0))
    gain, load = column_gain(machine), machine.layer_widths[1] / machine.layer_widths[0]
    yield machine.replace(gain=gain * weaker)
    yield machine.replace(gain=gain, kappa=load * math.exp(MODE_WINDOW / math.sqrt(hidden)))


def _mode_step(machine: Machine, units: float) -> float:
    """The change of ln w that stands for the fluctuations of a mode over this many units."""
    kurtosis = max(law.kurtosis for law in machine.layer_laws)
    return MODE_WINDOW * math.sqrt(1 + kurtosis) / 2 / math.sqrt(units)


def _narrowest(machine: Machine, size: int) -> float:
    """The N that sets the fluctuations: the least harmonic mean of a bond's two widths."""
    return min(2 * a * b / (a + b) for a, b in pairwise(unit_counts(machine, size)))


def _condensed(state: State) -> Mask:
    return np.asarray(state.m != 0)


def _kind(state: State) -> list[tuple[float, tuple[bool, ...]]]:
    """For each condensed mode, its ρ and its bonds. Modes alike in these can be swapped.

    A column counts as a mode with ρ = −1, which no mode has here.
    """
    machine = state.machine
    rho = np.abs(machine.mode_rho) * (machine.n_bonds > 1)
    rho = np.pad(rho, (0, machine.n_columns), constant_values=-1)
    images = [_condensed(state), _condensed(state)[::-1]][: 1 + has_mirror(machine)]
    return min(
        sorted((r, tuple(bonds)) for r, bonds in zip(rho, image.T, strict=True) if bonds.any())
        for image in images
    )
