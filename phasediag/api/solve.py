"""The equilibrium of one machine, and its metastable states."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from phasediag.api.accuracy import cause_of_error, warn
from phasediag.api.choice import Choice
from phasediag.api.columns import (
    Equilibrium,
    counted,
    needed_columns,
    retrieved_counts,
    trimmed,
    with_enough_columns,
)
from phasediag.api.start import Name, starting_point
from phasediag.api.state import State
from phasediag.arrays import Array
from phasediag.equilibrium.search import collect, search, search_widely
from phasediag.equilibrium.ties import equilibria, families
from phasediag.errors import ConvergenceError, InputError
from phasediag.model.breaking import Rsb, theory_name
from phasediag.model.keywords import AUTO
from phasediag.model.machine import Machine, require_machine
from phasediag.model.responses import RESPONSES
from phasediag.theory.layered.parameters import pack
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR, Solution
from phasediag.theory.tolerances import TOLERANCES

Found = tuple[Array, Array]
"""The x and the readings of some states, each (state, …)."""
Find = Callable[[LayeredTheory, Array], Found]
Options = tuple[str, int | None, Rsb]
"""The quadrature, its nodes, and the degree of breaking."""


def solve(
    machine: Machine,
    *,
    start: State | str | None = None,
    rsb: Rsb = 0,
    quadrature: str = "auto",
    nodes: int | None = None,
) -> State:
    """The equilibrium: the locally stable solution of least free energy.

    Args:
        machine: The machine to solve.
        start: A state of a nearby machine. Its branch is followed, whether or not it is the
            equilibrium. Past a spinodal, the result is the state that it falls to. Or a name like
            "F" or "CM:3", for the lowest stable state with that phase and that many modes.
        rsb: How far replica symmetry may be broken: 0, a number of steps, or "full".
        quadrature: "auto", or force "hermite" or "fourier". A forced rule warns if inaccurate.
        nodes: The number of Gauss–Hermite nodes, for "hermite". 100 by default.

    Raises:
        InputError: If the machine has no equilibrium, or no state of that name.
        ConvergenceError: If no stable state is found.
    """
    machine, options = require_machine(machine), (quadrature, nodes, rsb)
    if start is None:
        return _with_equilibrium(machine, options, _equilibrium)[0]
    if isinstance(start, str):
        name = Name.parse(start)
        return name.among(_with_equilibrium(machine, options, _all_stable, name.modes or 0))
    if not isinstance(start, State):
        raise InputError('start must be a State from solve or stable_states, or a name like "F".')

    def follow(theory: LayeredTheory, theta: Array) -> Found:
        [followed] = _required(collect(theory, theta, [starting_point(theory, theta, start)], []))
        return followed.x[None], followed.readings[None]

    count = max(machine.n_columns, start.m.shape[1] - machine.n_modes) * (machine.retrieved == AUTO)
    return _states(machine, count or machine.n_columns, options, follow)[0][0]


def stable_states(
    machine: Machine, *, rsb: Rsb = 0, quadrature: str = "auto", nodes: int | None = None
) -> list[State]:
    """The locally stable states found, least free energy first.

    States that a symmetry relates (signs, mirror images, equal modes, a ring) are listed once.
    The other arguments are those of `solve`.
    """
    return _with_equilibrium(require_machine(machine), (quadrature, nodes, rsb), _all_stable)


def with_count(machine: Machine, rsb: Rsb) -> Machine:
    """The machine with the count of columns that its equilibrium lists, in place of "auto"."""
    return machine.holding(solve(machine, rsb=rsb).m) if machine.retrieved == AUTO else machine


def named(options: Options) -> Callable[[Machine, str], State]:
    """A function that finds a machine's state by its name."""
    quadrature, nodes, rsb = options
    return lambda machine, name: solve(
        machine, start=name, rsb=rsb, quadrature=quadrature, nodes=nodes
    )


def _equilibrium(theory: LayeredTheory, theta: Array) -> Found:
    return _best(theory, search(theory, theta))


def _all_stable(theory: LayeredTheory, theta: Array) -> Found:
    """The equilibrium comes first. On a first-order line it need not be the lowest family's."""
    best, _ = _best(theory, found := search_widely(theory, theta))
    chosen = [_best(theory, family) for family in families(theory, found)]
    chosen.insert(0, chosen.pop(int(np.argmin([abs(x - best).max() for x, _ in chosen]))))
    x, readings = map(np.concatenate, zip(*chosen, strict=True))
    return x, readings


def _with_equilibrium(
    machine: Machine, options: Options, find: Find, least: int = 0
) -> list[State]:
    """The states that `find` gives, with columns enough for the first to be the equilibrium."""

    def compute(count: int) -> tuple[list[State], int]:
        states, choice = _states(machine, count, options, find)
        if not count:
            return states, 0
        f, retrieved = states[0].free_energy, retrieved_counts(machine, states[0].m)
        return states, needed_columns(choice, [Equilibrium(pack(choice.machine), f, retrieved)])

    return with_enough_columns(machine, compute, least)


def _states(
    machine: Machine, count: int, options: Options, find: Find
) -> tuple[list[State], Choice]:
    """The states that `find` gives with `count` columns, after checking their accuracy."""
    choose = partial(Choice, counted(machine, count), *options)
    choice = choose()
    theta = pack(choice.machine)
    if (excess := choice.theory.divergence(theta)) >= 0:
        raise InputError(
            "this machine has no equilibrium: its unbounded layers drive each other without "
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
        fields, error = choice.report(theory, np.tile(theta, (len(x), 1)), x, readings)
        return fields | {"x": x, "readings": readings}, error

    fields = choice.checked(measure)  # If a rule was forced, it measures with `auto` too.
    last = np.flatnonzero(fields["m"][:, 0, machine.n_modes :].any(axis=0)).max(initial=-1)
    trim = partial(trimmed, machine=machine, most=last + 1)
    states = [
        State(
            machine=machine,
            rsb=choice.rsb,
            _corners=choice.theory.overlap_function(theta, x, readings),
            _respond=_deferred(choose, trim, theta, x, readings),
            **_of_point(trim(fields), i),
        )
        for i, (x, readings) in enumerate(zip(fields.pop("x"), fields.pop("readings"), strict=True))
    ]
    return states, choice


def _deferred(
    choose: Callable[[], Choice],
    trim: Callable[[Any], Any],
    theta: Array,
    x: Array,
    readings: Array,
) -> Callable[[], dict[str, Any]]:
    """A function that gives one state's responses.

    It builds the theory anew, since a state that kept it would keep its large workspace too.
    """

    @cache
    def respond() -> dict[str, Any]:
        fields = choose().theory.responses(theta[None], x[None], readings[None], RESPONSES)
        return _of_point(trim(fields), 0)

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
            "vanish, with a forced quadrature, or at the edge of a glass of ternary units. Raise "
            "sigma or the temperature, set quadrature to auto, or give rsb for that glass."
        )
    return found
