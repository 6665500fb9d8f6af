"""A phase diagram as users get it: plain data that can be drawn, saved and loaded."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from phasediag.continuation.chart import Chart
from phasediag.runtime.files import PathLike, Size, Style
from phasediag.storage.diagram import load_diagram, save_diagram

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Diagram(Chart):
    """The phase diagram of a machine over two axes. `diagram` makes one."""

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        colour: Any = None,
        label: str | None = None,
        caption: bool | str = True,
        legend: bool | str | Mapping[str, Any] = True,
        labels: bool | Collection[str] | Mapping[str, str] | None = None,
        region_colors: Mapping[str, Any] | None = None,
        inset: bool = True,
        **look: Any,
    ) -> "Axes":
        """Draw the diagram, on a new pyplot figure unless `ax` is given, and return the axes.

        To compare diagrams, lay them on one `ax`: with a `color` or a `label`, or on top of
        another diagram, only the lines are drawn, in one colour. A line that is only
        approximate is faint.

        Args:
            colour: Another spelling of `color`.
            label: The diagram's name in the legend.
            caption: Whether to state the fixed parameters above the plot, or a text of your own.
            legend: Whether to explain the marks below the plot; a place inside it, like
                "upper left"; "figure", for one legend below all the figure's panels; or a
                dictionary of keywords for matplotlib's `legend`.
            labels: Whether to name the regions; the phases to name; or new names, like
                {"F": "retrieval"}. By default, regions are named if they are filled.
            region_colors: Colours by phase, like {"F": "gold"}. With it, regions are always filled.
            inset: Whether a diagram with spinodals magnifies AT lines that hug its lower edge.
            **look: Keywords of matplotlib's `plot`, like `color`, `lw` and `ls`, for every line.
                A first-order line stays the heavier.
        """
        from phasediag.plotting.diagram import plot_diagram

        return plot_diagram(
            self,
            ax,
            colour=colour,
            label=label,
            caption=caption,
            legend=legend,
            labels=labels,
            region_colors=region_colors,
            inset=inset,
            **look,
        )

    def save(
        self,
        path: PathLike,
        *,
        size: Size | None = None,
        style: Style | None = None,
        **options: Any,
    ) -> None:
        """Write a picture (.png, .pdf, .svg, .eps), the lines (.csv, .dat), or all of it (.json).

        Args:
            size: A picture's width, or (width, height), in inches; or text like "86mm".
            style: One of matplotlib's styles, a file of its settings, or a dictionary of them.
            **options: For a picture, the keywords of `plot`.
        """
        save_diagram(self, path, size, style, **options)

    @staticmethod
    def load(path: PathLike) -> "Diagram":
        """Read a diagram that `save` wrote as JSON."""
        return Diagram(**vars(load_diagram(path)))

    def _repr_png_(self) -> bytes:
        """A notebook shows the picture."""
        from phasediag.plotting.diagram import diagram_figure
        from phasediag.plotting.style import screen_picture

        return screen_picture(diagram_figure(self))
