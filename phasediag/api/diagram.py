"""The phase diagram of a machine over two axes."""

from collections.abc import Sequence
from typing import Any

from phasediag.api.accuracy import warn, warn_of_spent_columns
from phasediag.api.choice import Choice
from phasediag.api.phase_diagram import Diagram
from phasediag.api.plane import over_window
from phasediag.continuation import explore
from phasediag.continuation.assemble import trace_window
from phasediag.model.breaking import Rsb
from phasediag.model.family import Family, machine_or_family
from phasediag.model.machine import Machine
from phasediag.runtime.resources import Progress, workers_that_fit

DEFAULT_X, DEFAULT_Y = ("w", 0, 3), ("temperature", 0, 2)


def diagram(
    machine: Machine | Family | None = None,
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
        machine: Gives the other parameters. By default `Machine()`. Or a family: a smooth
            function that takes the axes as keywords, and returns machines of one shape.
        x, y: The axes: (name, low, high), or (name, low, high, "log").
        spinodals: Also trace where the states of first-order lines lose their stability, and
            their AT lines where they are metastable.
        rsb, quadrature, nodes: As for `solve`.
        workers: The number of threads. Without `rsb`, only the survey of the window uses them.
        progress: Called with (work done, work in all).

    Warns:
        AccuracyWarning: If a line ends in failure or a region is left without a phase.
    """
    plane, axes = over_window(Machine() if machine is None else machine_or_family(machine), x, y)
    choice = Choice(plane.machine, quadrature, nodes, rsb, plane.extremes, for_lines=True)
    window = choice.window(plane, axes)
    threads = workers_that_fit(workers, choice.theory.workspace_bytes)
    lines, points, regions, states = trace_window(window, spinodals, threads, progress)
    choice.check_lines(window, states)
    result = Diagram(
        machine=plane.machine,
        varied=plane.varied,
        x_axis=axes[0],
        y_axis=axes[1],
        lines=lines,
        points=points,
        regions=regions,
        quadrature=choice.quadrature,
        rsb=choice.rsb,
    )
    warn_of_spent_columns(plane.machine, max((r.retrieved for r in regions), default=0))
    if not result.complete:
        most = explore.MOST_LINES
        crowded = f", since it has over {most} lines" if len(lines) >= most else ""
        warn(
            f"the diagram is incomplete{crowded}. What did not converge is marked, and not drawn "
            "as a phase. Try a narrower window."
        )
    return result
