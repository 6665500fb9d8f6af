"""The transitions along one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from phasediag.continuation.crossings import Crossing, crossings
from phasediag.continuation.window import Window
from phasediag.errors import ConvergenceError
from phasediag.model.axes import windows
from phasediag.model.machine import Machine, require_machine
from phasediag.resources import Progress, worker_count

CELLS = 128
INSET = 1e-9
JUMP = 0.01


@dataclass(frozen=True)
class Transition:
    """Where a line crosses an axis.

    Attributes:
        kind: The two phases, like "SG/F", or "AT".
        order: 1 for a jump, 2 for a continuous transition.
        value: Of the axis.
        replica_symmetric: False if replica symmetry is broken in a state that the value rests on,
            which makes it approximate.
    """

    kind: str
    order: int
    value: float
    replica_symmetric: bool


def boundary(
    machine: Machine,
    axis: Sequence[Any],
    *,
    quadrature: str = "auto",
    nodes: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> list[Transition]:
    """The transitions of the equilibrium along an axis, in increasing order.

    Args:
        machine: Gives the other parameters.
        axis: (name, low, high), or (name, low, high, "log").
        quadrature, nodes: As for `solve`.
        workers: The number of threads.
        progress: Called with (work done, work in all).

    Raises:
        ConvergenceError: If the equilibrium is not found somewhere on the axis.
    """
    [along] = windows(require_machine(machine), axis)
    window = Window(machine, [along], quadrature, nodes)
    spots = list(window.survey(CELLS, INSET, 33, worker_count(workers), progress).values())
    found = [crossing for a, b in pairwise(spots) for crossing in crossings(window, a, b, JUMP)]
    if window.unconverged:
        value = along.value(window.unconverged[0].real)
        raise ConvergenceError(
            f"no equilibrium was found at {along.name} = {value:g}. "
            "Narrow the axis to leave that value out."
        )
    found[1:] = [new for old, new in pairwise(found) if not _same(old, new)]
    window.warn_if_inaccurate([spot for crossing in found for spot in crossing.sample.detail])
    return [
        Transition(
            kind=condition.kind(sample, 1),
            order=condition.order,
            value=float(along.value(sample.u.real)),
            replica_symmetric=condition.exact,
        )
        for condition, sample, _ in found
    ]


def _same(a: Crossing, b: Crossing) -> bool:
    """Whether two brackets led to one line."""
    return type(a.condition) is type(b.condition) and abs(a.sample.u - b.sample.u) < 1e-10
