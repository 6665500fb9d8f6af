"""The phase diagram of a machine over two axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from phasediag.api.accuracy import warn, warn_of_spent_columns
from phasediag.api.choice import Choice
from phasediag.continuation import explore
from phasediag.continuation.assemble import trace_window
from phasediag.continuation.chart import Chart
from phasediag.files import PathLike
from phasediag.model.axes import windows
from phasediag.model.breaking import Rsb
from phasediag.model.machine import Machine, require_machine
from phasediag.resources import Progress, worker_count
from phasediag.storage.diagram import load_diagram, save_diagram

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_X, DEFAULT_Y = ("w", 0, 3), ("temperature", 0, 2)


class Diagram(Chart):
    """The phase diagram of a machine over two axes. `diagram` makes one."""

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        colour: str | None = None,
        label: str | None = None,
        caption: bool = True,
        legend: bool = True,
    ) -> "Axes":
        """Draw the diagram, on a new pyplot figure unless `ax` is given, and return the axes.

        To compare diagrams, lay them on one `ax`: with a `colour` or a `label`, or on top of
        another diagram, only the lines are drawn, in one colour. A line that is only
        approximate is faint. `caption` states the fixed parameters above the plot.
        """
        from phasediag.plotting.diagram import plot_diagram

        return plot_diagram(self, ax, colour, label, caption, legend)

    def save(self, path: PathLike) -> None:
        """Write a picture (.png, .pdf, .svg), the lines (.csv), or all of it (.json)."""
        save_diagram(self, path)

    @staticmethod
    def load(path: PathLike) -> "Diagram":
        """Read a diagram that `save` wrote as JSON."""
        return Diagram(**vars(load_diagram(path)))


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
