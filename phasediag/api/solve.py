"""The equilibrium of one machine, and its metastable states."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from phasediag.api.accuracy import (
    cause_of_error,
    most_retrieved,
    warn,
    warn_of_spent_columns,
)
from phasediag.api.choice import Choice
from phasediag.api.state import State
from phasediag.arrays import Array
from phasediag.equilibrium.search import collect, search, search_widely
from phasediag.equilibrium.ties import equilibria, families
from phasediag.errors import ConvergenceError, InputError
from phasediag.model.breaking import Rsb, theory_name
from phasediag.model.machine import Machine, require_machine
from phasediag.model.responses import RESPONSES
from phasediag.theory.layered.overlaps import signs
from phasediag.theory.layered.parameters import pack
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, Solution
from phasediag.theory.tolerances import TOLERANCES

Found = tuple[Array, Array]
"""The x and the readings of some states, each (state, …)."""


def solve(
    machine: Machine,
    *,
    start: State | None = None,
    rsb: Rsb = 0,
    quadrature: str = "auto",
    nodes: int | None = None,
) -> State:
    """The equilibrium: the locally stable solution of least free energy.

    Args:
        machine: The machine to solve.
        start: A state of a nearby machine. Its branch is followed, whether or not it is the
            equilibrium. Past a spinodal, the result is the state that it falls to.
        rsb: How far replica symmetry may be broken: 0, a number of steps, or "full".
        quadrature: "auto", or force "hermite" or "fourier". A forced rule warns if inaccurate.
        nodes: The number of Gauss–Hermite nodes, for "hermite". 100 by default.

    Raises:
        InputError: If the machine has no equilibrium.
        ConvergenceError: If no stable state is found.
    """

    def find(theory: LayeredTheory, theta: Array) -> Found:
        if start is None:
            return _best(theory, search(theory, theta))
        [followed] = _required(collect(theory, theta, [_starting_point(theory, theta, start)], []))
        return followed.x[None], followed.readings[None]

    return _states(partial(Choice, require_machine(machine), quadrature, nodes, rsb), find)[0]


def stable_states(
    machine: Machine, *, rsb: Rsb = 0, quadrature: str = "auto", nodes: int | None = None
) -> list[State]:
    """The locally stable states found, least free energy first.

    States that a symmetry relates (signs, mirror images, equal modes, a ring) are listed once.
    The other arguments are those of `solve`.
    """

    def find(theory: LayeredTheory, theta: Array) -> Found:
        found = search_widely(theory, theta)
        chosen = [_best(theory, family) for family in [found, *families(theory, found)[1:]]]
        x, readings = map(np.concatenate, zip(*chosen, strict=True))
        return x, readings

    return _states(partial(Choice, require_machine(machine), quadrature, nodes, rsb), find)


def _states(
    choose: Callable[[], Choice], find: Callable[[LayeredTheory, Array], Found]
) -> list[State]:
    """The states that `find` gives with the chosen theory, after checking their accuracy."""
    choice = choose()
    theta = pack(choice.machine)
    if (excess := choice.theory.divergence(theta)) >= 0:
        raise InputError(
            "this machine has no equilibrium: its Gaussian or ReLU layers drive each other without "
            f"bound. Divide sigma (or gain) and w by more than {1 + excess:.6g}, or bound a layer."
        )

    def measure(theory: LayeredTheory) -> tuple[dict[str, Any], float]:
        x, readings = find(theory, theta)
        usable = readings[:, ERROR] <= TOLERANCES.useless
        if not usable[0] and choice.rsb:
            raise ConvergenceError(
                f"no solution was found with {theory_name(choice.rsb)}: its equations did not "
                "converge, or q(x) did not rise as the theory assumes. Try another rsb or, "
                "at T = 0, a temperature slightly above it."
            )
        if not usable[0] or not (choice.rsb or usable.all()):
            raise ConvergenceError(f"no accurate answer: {cause_of_error(choice.machine)}")
        if not usable.all():
            warn(f"{np.count_nonzero(~usable)} other state(s) did not converge, and are left out.")
        x, readings = x[usable], readings[usable]
        error = readings[:, ERROR].max()
        fields = choice.report(theory, np.tile(theta, (len(x), 1)), x, readings)
        return fields | {"x": x, "readings": readings}, error

    fields = choice.checked(measure)  # If a rule was forced, it measures with `auto` too.
    warn_of_spent_columns(choice.machine, most_retrieved(choice.machine, fields["m"][0]))
    return [
        State(
            machine=choice.machine,
            rsb=choice.rsb,
            _corners=choice.theory.overlap_function(theta, x, readings),
            _respond=_deferred(choose, theta, x, readings),
            **_of_point(fields, i),
        )
        for i, (x, readings) in enumerate(zip(fields.pop("x"), fields.pop("readings"), strict=True))
    ]


def _deferred(
    choose: Callable[[], Choice], theta: Array, x: Array, readings: Array
) -> Callable[[], dict[str, Any]]:
    """A function that gives one state's responses.

    It builds the theory anew, since a state that kept it would keep its large workspace too.
    """

    @cache
    def respond() -> dict[str, Any]:
        fields = choose().theory.responses(theta[None], x[None], readings[None], RESPONSES)
        return _of_point(fields, 0)

    return respond


def _of_point(fields: dict[str, Any], point: int) -> dict[str, Any]:
    return {k: v[point].copy() if v.ndim > 1 else v[point].item() for k, v in fields.items()}


def _best(theory: LayeredTheory, found: list[Solution]) -> Found:
    """The lowest of one machine's solutions, as the copy that wins any tie."""
    x, readings = np.array([s.x for s in _required(found)]), np.array([s.readings for s in found])
    return equilibria(theory, found[0].theta[None], x[None], readings[None])


def _required(found: list[Solution]) -> list[Solution]:
    if not found:
        raise ConvergenceError(
            "no stable solution was found. That can happen where sigma and the temperature both "
            "vanish, or with a forced quadrature. Raise one of the two, or set quadrature to auto."
        )
    return found


def _starting_point(theory: LayeredTheory, theta: Array, state: State) -> Array:
    """A `State` as the theory's x."""
    if not isinstance(state, State):
        raise InputError("start must be a State. Take one from solve or stable_states.")
    if state.m.shape != (theory.bonds, theory.modes) or len(state.q) != theory.layers:
        raise InputError("start has other numbers of layers or modes. Start from a like machine.")
    both = signs(theory.chain(pack(state.machine))) * [state.m, state.m_bar]
    chi, extra_chi = np.nan_to_num([state.chi, state.chi_equilibrium - state.chi])
    x = theory.resumed(theta, both, state.q, chi)
    return theory.stepped(x, state.q - state.q_min, extra_chi)
