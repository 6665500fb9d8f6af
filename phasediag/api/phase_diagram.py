"""A phase diagram as users get it: plain data that can be drawn, saved and loaded."""

from typing import TYPE_CHECKING

from phasediag.continuation.chart import Chart
from phasediag.files import PathLike
from phasediag.storage.diagram import load_diagram, save_diagram

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
