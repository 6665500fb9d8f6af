"""A state to many digits, each of them confirmed at a second, higher precision."""

import math
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any

import mpmath
import numpy as np

from phasediag.errors import ConvergenceError, InputError
from phasediag.model.machine import Machine
from phasediag.precise import Context, Real
from phasediag.precise.equations import Equations, Point
from phasediag.precise.loadings import require_served
from phasediag.precise.newton import Newton
from phasediag.precise.start import followers, retrieved_columns, unknowns
from phasediag.runtime.numbers import whole_number
from phasediag.runtime.resources import Progress

if TYPE_CHECKING:
    from phasediag.api.state import State

MOST_DIGITS = 200
FEWEST_SOLVED = 20
"""Fewer digits than this are rounded from this many."""
MOST_GUARD = 300
"""The most digits that are carried beyond those asked for, against cancellation."""
FARTHEST = 1e-3
"""A solution farther than this from the state, in any order parameter, is another state.

The distance is relative for an order parameter above 1.
"""


@dataclass(frozen=True, kw_only=True)
class PreciseState:
    """The numbers of a `State` as decimal strings, which `mpmath.mpf` and `Decimal` read exactly.

    Each has `digits` significant digits, or is "0", "inf" or "-inf". `residual` has two.
    """

    digits: int
    q: list[str]
    m: list[list[str]]
    m_bar: list[list[str]]
    free_energy: str
    energy: str
    entropy: str
    at_eigenvalue: str
    residual: str
    chi: list[str] = field(default_factory=list)
    self_overlap: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The fields, by name."""
        return asdict(self)


def refine(state: "State", digits: int = 30, *, progress: Progress | None = None) -> PreciseState:
    """Solve a state's equations again with mpmath, by integrals in real space.

    It serves every built-in unit, with Gaussian loadings, with discrete laws and few modes, and
    in one-mode RBMs of every built-in law. The machine's parameters are taken as the decimals
    that were typed.

    Args:
        state: From `solve` or `stable_states`. It gives the start, and which modes are condensed.
        digits: The number of significant digits.
        progress: Called with (layers evaluated, an estimate of how many it takes).

    Raises:
        InputError: If the machine cannot be served.
        ConvergenceError: If the digits cannot be confirmed.
    """
    if not all(hasattr(state, name) for name in ("machine", "q", "m", "m_bar")):
        raise InputError("refine needs a State. Take one from solve or stable_states.")
    digits = checked_digits(state.machine, digits, getattr(state, "rsb", 0))
    require_served(state.machine, retrieved_columns(state))
    mp = mpmath.MPContext()
    fields = _confirmed(mp, state, max(digits, FEWEST_SOLVED), progress)
    text = {k: _decimals(mp, v, 2 if k == "residual" else digits) for k, v in fields.items()}
    return PreciseState(digits=digits, **text)


def checked_digits(machine: Machine, digits: int, rsb: object = 0) -> int:
    """The number of digits, if `refine` can give that many for this machine."""
    if rsb:
        raise InputError("digits solves only the replica-symmetric equations, so leave out rsb.")
    require_served(machine)
    return whole_number("digits", digits, 1, MOST_DIGITS)


def _confirmed(
    mp: Context, state: "State", digits: int, progress: Progress | None
) -> dict[str, Any]:
    """Raise the working precision until two solutions in a row agree in every field."""
    machine, start, tolerance = state.machine, unknowns(state), mp.mpf(10) ** -(digits + 3)
    ticks, expected = count(1), 5 * machine.n_layers + 2 * len(start)

    def tick() -> None:
        if progress is not None:
            done = next(ticks)
            progress(done, max(expected, done + machine.n_layers))

    newton, x, before = Newton(tick, followers(state, start)), None, None
    least_q = min((abs(v) for (kind, *_), v in start.items() if kind == "q" and v), default=1)
    # Near an onset, 1 − J is of the order of q, and an overlap can cancel to that order too.
    guard = 12 + min(round(-2 * math.log10(min(least_q, 1))), 60)
    while guard <= MOST_GUARD:
        mp.dps = digits + guard
        equations = Equations(mp, machine.holding(state.m))
        trial = _shaken(x, tolerance) if x else {k: mp.mpf(v) for k, v in start.items()}
        x = newton.solve(equations, trial, mp.mpf(10) ** -(digits + guard // 2))
        fields = None if x is None else equations.observables(x)
        if x and any(abs(x[k] - v) > FARTHEST * max(1, abs(v)) for k, v in start.items()):
            raise ConvergenceError(
                "the state is too far from a solution to refine. Solve it with quadrature auto."
            )
        if fields and before and _agree(fields, before, tolerance):
            return fields
        guard = guard + 6 if fields and not before else 2 * guard
        before = fields
    raise ConvergenceError(
        f"{digits} digits could not be confirmed: the state is marginal, is one of a ring of "
        "solutions, or has a value too small to resolve. Move a parameter, or leave out digits."
    )


def _shaken(x: Point, tolerance: Real) -> Point:
    """x moved in its last digits. Newton's method returns only to a solution that is isolated."""
    return {
        k: v * (1 + 1000 * tolerance * math.sin(i * i + 1)) for i, (k, v) in enumerate(x.items())
    }


def _agree(fields: dict[str, Any], others: dict[str, Any], tolerance: Real) -> bool:
    return all(
        a == b or abs(a - b) <= tolerance * abs(a)
        for name in fields.keys() - {"residual"}
        for a, b in zip(np.ravel(fields[name]), np.ravel(others[name]), strict=True)
    )


def _decimals(mp: Context, value: Any, digits: int) -> Any:
    if isinstance(value, np.ndarray):
        return [_decimals(mp, entry, digits) for entry in value]
    if not value or mp.isinf(value):
        return str(float(value)) if value else "0"
    return mp.nstr(value, digits, strip_zeros=False, min_fixed=-5)
