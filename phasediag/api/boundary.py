"""The transitions along one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from phasediag.api.start import Start
from phasediag.api.tracing import Tracing
from phasediag.continuation.chart import is_symmetric
from phasediag.continuation.crossings import Crossing
from phasediag.continuation.transitions import transitions
from phasediag.continuation.window import Window
from phasediag.errors import ConvergenceError
from phasediag.model.axes import Axis
from phasediag.model.breaking import Approximable, Rsb
from phasediag.model.family import Family
from phasediag.model.machine import Machine
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import Solution


@dataclass(frozen=True)
class Transition(Approximable):
    """Where a line crosses an axis.

    Attributes:
        kind: The two phases, like "SG/F", or any other kind of a diagram's lines.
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
    spinodals: bool = False,
    start: Start | None = None,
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
        spinodals, start: As for `diagram`.
        rsb, quadrature, nodes: As for `solve`.
        workers: The number of threads.
        progress: Called with (work done, work in all).

    Raises:
        ConvergenceError: If the equilibrium is not found somewhere on the axis.
    """
    tracing = Tracing(machine, [axis], start, (quadrature, nodes, rsb))
    [along] = tracing.axes

    def trace(window: Window, threads: int) -> tuple[list[Transition], list[Solution]]:
        found = transitions(window, spinodals and start is None, threads, progress)
        if window.unconverged:
            sought = "equilibrium" if start is None and not spinodals else "solution"
            raise ConvergenceError(
                f"no {sought} was found at {along.name} = "
                f"{along.value(window.unconverged[0].real):g}. "
                "Narrow the axis to leave that value out."
            )
        own = (c for kind, c in found if not (c.condition.falls or kind.startswith("metastable")))
        states = [state for crossing in own for state in crossing.sample.detail]
        return [_transition(along, *each) for each in found], states

    return tracing.run(trace, workers)


def _transition(along: Axis, kind: str, crossing: Crossing) -> Transition:
    condition, sample, _ = crossing
    return Transition(
        kind=kind,
        order=condition.order,
        value=float(along.value(sample.u.real)),
        replica_symmetric=is_symmetric(condition.states),
        approximate=condition.approximate,
    )
