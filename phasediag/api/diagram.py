"""The phase diagram of a machine over two axes."""

from collections.abc import Sequence
from typing import Any

from phasediag.api.accuracy import warn, warn_of_spent_columns
from phasediag.api.choice import Choice
from phasediag.api.phase_diagram import Diagram
from phasediag.continuation import explore
from phasediag.continuation.assemble import trace_window
from phasediag.model.axes import windows
from phasediag.model.breaking import Rsb
from phasediag.model.machine import Machine, require_machine
from phasediag.resources import Progress, worker_count

DEFAULT_X, DEFAULT_Y = ("w", 0, 3), ("temperature", 0, 2)


def diagram(
    machine: Machine | None = None,
    x: Sequence[Any] = DEFAULT_X,
    y: Sequence[Any] = DEFAULT_Y,
    *,
    spinodals: bool = False,
    rsb: Rsb = 0,
    quadrature: str = "auto",
    nodes: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Diagram:
    """The phase diagram over two axes, with its lines traced by continuation.

    Args:
        machine: Gives the other parameters. By default `Machine()`.
        x, y: The axes: (name, low, high), or (name, low, high, "log").
        spinodals: Also trace where the states of first-order lines lose their stability, and
            their AT lines where they are metastable.
        rsb, quadrature, nodes: As for `solve`.
        workers: The number of threads for the first survey of the window.
        progress: Called with (work done, work in all).

    Warns:
        AccuracyWarning: If a line ends in failure or a region is left without a phase.
    """
    machine = Machine() if machine is None else require_machine(machine)
    x_axis, y_axis = windows(machine, x, y)
    choice = Choice(
        machine, quadrature, nodes, rsb, {axis.name: axis.low for axis in (x_axis, y_axis)}
    )
    window = choice.window([x_axis, y_axis])
    lines, points, regions, states = trace_window(
        window, spinodals, worker_count(workers), progress
    )
    choice.check_lines(window, states)
    result = Diagram(
        machine=machine,
        x_axis=x_axis,
        y_axis=y_axis,
        lines=lines,
        points=points,
        regions=regions,
        quadrature=choice.quadrature,
        rsb=choice.rsb,
    )
    warn_of_spent_columns(machine, max((region.retrieved for region in regions), default=0))
    if not result.complete:
        most = explore.MOST_LINES
        crowded = f", since it has over {most} lines" if len(lines) >= most else ""
        warn(
            f"the diagram is incomplete{crowded}. What did not converge is marked, and not drawn "
            "as a phase. Try a narrower window."
        )
    return result
