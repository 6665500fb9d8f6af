"""The transitions along one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phasediag.api.accuracy import warn_of_spent_columns
from phasediag.api.choice import Choice
from phasediag.api.plane import over_window
from phasediag.continuation.chart import is_symmetric
from phasediag.continuation.transitions import transitions
from phasediag.errors import ConvergenceError
from phasediag.model.breaking import Approximable, Rsb
from phasediag.model.family import Family, machine_or_family
from phasediag.model.machine import Machine
from phasediag.runtime.resources import Progress, workers_that_fit


@dataclass(frozen=True)
class Transition(Approximable):
    """Where a line crosses an axis.

    Attributes:
        kind: The two phases, like "SG/F", "AT", or "unbounded" where the equilibrium ends.
        order: 1 for a jump, 2 for a continuous transition.
        value: Of the axis.
        replica_symmetric: False if replica symmetry is broken in a state that the value rests on.
        approximate: Whether further breaking of that symmetry would move it.
    """

    kind: str
    order: int
    value: float
    replica_symmetric: bool


def boundary(
    machine: Machine | Family,
    axis: Sequence[Any],
    *,
    rsb: Rsb = 0,
    quadrature: str = "auto",
    nodes: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Transition]:
    """The transitions of the equilibrium along an axis, in increasing order.

    Args:
        machine: Gives the other parameters. Or a family, as for `diagram`.
        axis: (name, low, high), or (name, low, high, "log").
        rsb, quadrature, nodes: As for `solve`.
        workers: The number of threads.
        progress: Called with (work done, work in all).

    Raises:
        ConvergenceError: If the equilibrium is not found somewhere on the axis.
    """
    plane, [along] = over_window(machine_or_family(machine), axis)
    choice = Choice(plane.machine, quadrature, nodes, rsb, plane.extremes, for_lines=True)
    window = choice.window(plane, [along])
    found = transitions(window, workers_that_fit(workers, choice.theory.workspace_bytes), progress)
    if window.unconverged:
        value = along.value(window.unconverged[0].real)
        raise ConvergenceError(
            f"no equilibrium was found at {along.name} = {value:g}. "
            "Narrow the axis to leave that value out."
        )
    choice.check_lines(window, [state for crossing in found for state in crossing.sample.detail])
    sides = (state.label for crossing in found for state in crossing.sides)
    warn_of_spent_columns(plane.machine, max(map(window.theory.retrieved, sides), default=0))
    return [
        Transition(
            kind=condition.kind(sample, 1),
            order=condition.order,
            value=float(along.value(sample.u.real)),
            replica_symmetric=is_symmetric(condition.states),
            approximate=condition.approximate,
        )
        for condition, sample, _ in found
    ]
