"""The equilibrium of one machine, and its metastable states."""

from collections.abc import Callable

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import ConvergenceError, InputError
from phasediag.model.machine import Machine, require_machine
from phasediag.saddle import accuracy
from phasediag.saddle.kernels.layout import AUTO, ERROR
from phasediag.saddle.parameters import as_chain, pack
from phasediag.saddle.quadrature import make_rule
from phasediag.saddle.search import search, search_widely
from phasediag.saddle.solver import Solution, Solver
from phasediag.saddle.state import State, report, signs
from phasediag.saddle.symmetry import equilibria, families


def solve(
    machine: Machine,
    *,
    start: State | None = None,
    quadrature: str = "auto",
    nodes: int | None = None,
) -> State:
    """The equilibrium: the locally stable solution of least free energy.

    Args:
        machine: The machine to solve.
        start: A state of a nearby machine. Its branch is followed, whether or not it is the
            equilibrium. Past a spinodal, the result is the state that it falls to.
        quadrature: "auto", or force "hermite" or "fourier". A forced rule warns if inaccurate.
        nodes: The number of Gauss–Hermite nodes, for "hermite". 100 by default.

    Raises:
        ConvergenceError: If no stable state is found.
    """

    def find(solver: Solver) -> list[State]:
        if start is None:
            return [_state(machine, search(solver))]
        found = solver.relax_all([starting_point(solver, start)])
        return [_state(machine, found, keep_orientation=True)]

    return _checked(machine, find, quadrature, nodes)[0]


def stable_states(
    machine: Machine, *, quadrature: str = "auto", nodes: int | None = None
) -> list[State]:
    """The locally stable states found, least free energy first.

    States that a symmetry relates (signs, mirror images, equal modes, a ring) are listed once.
    The other arguments are those of `solve`.
    """

    def find(solver: Solver) -> list[State]:
        found = search_widely(solver)
        return [_state(machine, family) for family in [found, *families(found, solver.chain)[1:]]]

    return _checked(machine, find, quadrature, nodes)


def starting_point(solver: Solver, state: State) -> Array:
    """A `State` in the kernels' layout."""
    if not isinstance(state, State):
        raise InputError("start must be a State. Take one from solve or stable_states.")
    if state.m.shape != solver.chain.w.shape or len(state.q) != solver.shape[0]:
        raise InputError("start has other numbers of layers or modes. Start from a like machine.")
    flips = signs(as_chain(state.machine, pack(state.machine)))
    x = solver.start(state.m * flips, state.m_bar * flips)
    x[:, 0] = state.q
    return x


def _checked(
    machine: Machine, find: Callable[[Solver], list[State]], quadrature: str, nodes: int | None
) -> list[State]:
    """What `find` gives with the chosen rule, after comparing a forced rule with the automatic."""
    rule = make_rule(require_machine(machine), quadrature, nodes)
    states = find(Solver(machine, rule))
    if rule.kind != AUTO:
        exact = find(Solver(machine))
        for given, right in zip(states, exact, strict=False):
            accuracy.warn_of_forced_rule(quadrature, vars(given), vars(right))
    return states


def _state(machine: Machine, found: list[Solution], keep_orientation: bool = False) -> State:
    """The best of the solutions found."""
    if not found:
        raise ConvergenceError(
            "no stable solution was found. That can happen where sigma and the temperature both "
            "vanish, or with a forced quadrature. Raise one of the two, or set quadrature to auto."
        )
    chain = as_chain(machine, pack(machine)[None])
    x, summary = np.array([s.x for s in found]), np.array([s.summary for s in found])
    if not keep_orientation:
        x, summary = equilibria(chain, x[None], summary[None])
    if summary[0, ERROR] > accuracy.USELESS:
        raise ConvergenceError(f"no accurate answer: {accuracy.CORNER}. {accuracy.CORNER_REMEDY}")
    accuracy.warn_of_corner(summary[0, ERROR])
    fields = report(chain, x, summary)
    return State(
        machine=machine,
        **{k: v[0].copy() if v.ndim > 1 else v[0].item() for k, v in fields.items()},
    )
