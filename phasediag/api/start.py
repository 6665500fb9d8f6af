"""The state from which a branch is followed: its name, its place in a window, and its x."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from phasediag.api.choice import Choice
from phasediag.api.state import State
from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.axes import Axis, axis_names, moved, value_of
from phasediag.model.family import Family, Members, shape
from phasediag.model.keywords import AUTO
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES
from phasediag.runtime.numbers import number
from phasediag.theory.layered.overlaps import signs
from phasediag.theory.layered.parameters import pack
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import Solution

Start = State | str | tuple[State | str, Mapping[str, float]]
"""A state or its name, and perhaps the values of the axes at which it lies."""


class Name(NamedTuple):
    """A phase, and perhaps the number of modes on the fullest bond."""

    phase: str
    modes: int | None = None

    def __str__(self) -> str:
        return f"{self.phase}:{self.modes}" if self.modes is not None else self.phase

    @classmethod
    def of(cls, state: State) -> "Name":
        return cls(state.phase, int(max(state.condensed_modes)) if state.phase == "CM" else None)

    @classmethod
    def parse(cls, text: str) -> "Name":
        """From "F" or "CM:3", in any letter case."""
        parts = re.fullmatch(r"\s*([A-Z]+)\s*(?::\s*([0-9]{1,6})\s*)?", text.upper())
        if not parts or parts[1] not in PHASES:
            raise InputError(
                f"start is {text!r:.60}. Name one of the phases {', '.join(PHASES)}, and perhaps "
                "its number of modes, like CM:3."
            )
        return cls(parts[1], int(parts[2]) if parts[2] else None)

    def among(self, states: Sequence[State]) -> State:
        """The first of some states that has this name."""
        for state in states:
            if state.phase == self.phase and self.modes in (None, max(state.condensed_modes)):
                return state
        names = ", ".join(dict.fromkeys(str(Name.of(state)) for state in states))
        raise InputError(
            f"this machine has no stable state {self} to start from. Its stable states are "
            f"{names}. Start from one of those, or move the machine to where that state exists."
        )


class Origin(NamedTuple):
    """A state, and the value of each axis at which it lies."""

    state: State
    place: dict[str, float]

    @property
    def record(self) -> dict[str, Any]:
        """What a result says of it."""
        own = {k: np.asarray(getattr(self.state, k)).tolist() for k in ("q", "m", "free_energy")}
        return {"name": str(Name.of(self.state)), "at": self.place, **own}

    @property
    def n_columns(self) -> int:
        """How many columns it lists."""
        return self.state.m.shape[1] - self.state.machine.n_modes

    def solution(self, choice: Choice, theta: Array) -> Solution:
        """The state in a chosen theory, which must keep its modes."""
        theory = choice.theory
        found = theory.relax(theta, starting_point(theory, theta, self.state))
        if found is None or theory.condensed(found.label) != sum(self.state.condensed_modes):
            raise InputError(
                f"the start {Name.of(self.state)} is not stable in this theory. Take it from "
                "stable_states with the same rsb, or give its name."
            )
        return found


def origin(
    given: Machine | Family,
    start: Start,
    axes: Sequence[Axis],
    solve: Callable[[Machine, str], State],
) -> Origin:
    """Where a start lies among some axes. `solve` finds a state by its name."""
    state, place = start if isinstance(start, tuple | list) and len(start) == 2 else (start, None)
    if not isinstance(state, State | str):
        raise InputError('start must be a State from solve or stable_states, or a name like "F".')
    own = state.machine if isinstance(state, State) else given
    place = _checked_place(given, own, place, axes)
    if isinstance(given, Machine):
        machine = moved(given, **place)
    else:
        machine = Members(given, list(place), list(place.values())).example
    if isinstance(state, State) or start is state:
        _require_same(own, machine)  # type: ignore[arg-type]
    return Origin(state if isinstance(state, State) else solve(machine, state), place)


def _checked_place(
    given: Machine | Family, own: Machine | Family, place: Any, axes: Sequence[Axis]
) -> dict[str, float]:
    names = [axis.name for axis in axes]
    if place is None and isinstance(given, Machine) and isinstance(own, Machine):
        place = {name: value_of(own, name) for name in names}
    elif isinstance(place, Mapping) and isinstance(given, Machine):
        place = dict(zip(axis_names(given, list(place)), place.values(), strict=True))
    if not isinstance(place, Mapping) or set(place) != set(names):
        example = ", ".join(f"{axis.name!r}: {axis.value(0.5):g}" for axis in axes)
        raise InputError(
            f"the start needs a value for each axis. Give start=(state, {{{example}}}), with the "
            "values at which that state lies."
        )
    for name, low, high, _ in axes:
        value, slack = number(name, place[name]), 1e-12 * max(abs(low), abs(high))
        if not low - slack <= value <= high + slack:
            raise InputError(
                f"the start lies at {name} = {value:g}, outside the axis from {low:g} to {high:g}. "
                f"Widen the axis, or give the start's machine a {name} within it."
            )
    return {name: min(max(float(place[name]), low), high) for name, low, high, _ in axes}


def _require_same(own: Machine, machine: Machine) -> None:
    """Refuse a start whose machine is not that of the window at its place."""
    own = own.replace(retrieved=AUTO) if machine.retrieved == AUTO and own.retrieved else own
    if shape(own) != shape(machine) or not np.allclose(pack(machine), pack(own), 1e-9, 1e-12):
        first, second = machine.to_dict(), own.to_dict()
        differing = [k for k in first | second if first.get(k) != second.get(k)]
        raise InputError(
            f"the start's machine does not lie in the window: it differs in "
            f"{', '.join(differing)}. Take the start from a machine that the axes reach."
        )


def starting_point(theory: LayeredTheory, theta: Array, state: State) -> Array:
    """A `State` as the theory's x. A state of an "auto" machine may list fewer columns."""
    machine = state.machine.holding(state.m)
    spare = theory.modes - state.m.shape[1]
    fits = spare == 0 or (spare > 0 and machine.retrieved and machine.n_modes == theory.own_modes)
    if not fits or (len(state.q), len(state.m)) != (theory.layers, theory.bonds):
        raise InputError("start has other numbers of layers or modes. Start from a like machine.")
    both = np.pad([state.m, state.m_bar], [(0, 0), (0, 0), (0, spare)])
    both *= 1 if spare else signs(theory.chain(pack(machine)))
    chi, extra_chi = np.nan_to_num([state.chi, state.chi_equilibrium - state.chi])
    x = theory.resumed(theta, both, state.q, chi)
    return theory.stepped(x, state.q - state.q_min, extra_chi)
