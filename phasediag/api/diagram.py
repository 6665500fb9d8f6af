"""The phase diagram of a machine over two axes."""

from collections.abc import Sequence
from typing import Any

from phasediag.api.accuracy import warn
from phasediag.api.phase_diagram import Diagram
from phasediag.api.start import Start
from phasediag.api.tracing import Tracing
from phasediag.continuation import explore
from phasediag.continuation.assemble import Traced, trace_window
from phasediag.continuation.window import Window
from phasediag.model.breaking import Rsb
from phasediag.model.family import Family
from phasediag.model.machine import Machine
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import Solution

DEFAULT_X, DEFAULT_Y = ("w", 0, 3), ("temperature", 0, 2)


def diagram(
    machine: Machine | Family | None = None,
    x: Sequence[Any] = DEFAULT_X,
    y: Sequence[Any] = DEFAULT_Y,
    *,
    spinodals: bool = False,
    start: Start | None = None,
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
        spinodals: Also trace where states with a mode, and those of first-order lines, are
            metastable: their spinodals, their AT lines and their regions.
        start: Describe the branch of this state, in place of the equilibrium. It is a `State` or a
            name like "F" or "CM:3", and its machine must lie in the window. With a family, give it
            with its place: (state, {"snr": 2, "load": 1}). Beyond the branch's spinodal, the phase
            is "absent".
        rsb, quadrature, nodes: As for `solve`.
        workers: The number of threads. Without `rsb`, only the survey of the window uses them.
        progress: Called with (work done, work in all).

    Warns:
        AccuracyWarning: If a line ends in failure or a region is left without a phase.
    """
    given = Machine() if machine is None else machine
    tracing = Tracing(given, (x, y), start, (quadrature, nodes, rsb))

    def trace(window: Window, threads: int) -> tuple[Traced, list[Solution]]:
        traced = trace_window(window, spinodals and start is None, threads, progress)
        return traced, traced.states

    lines, points, regions, metastable, _ = tracing.run(trace, workers)
    result = Diagram(
        machine=tracing.plane.machine,
        varied=tracing.plane.varied,
        x_axis=tracing.axes[0],
        y_axis=tracing.axes[1],
        lines=lines,
        points=points,
        regions=regions,
        metastable=metastable,
        start=tracing.origin and tracing.origin.record,
        quadrature=tracing.choice.quadrature,
        rsb=tracing.choice.rsb,
    )
    if not result.complete:
        most = explore.MOST_LINES
        crowded = f", since it has over {most} lines" if len(lines) >= most else ""
        warn(
            f"the diagram is incomplete{crowded}. What did not converge is marked, and not drawn "
            "as a phase. Try a narrower window."
        )
    return result
