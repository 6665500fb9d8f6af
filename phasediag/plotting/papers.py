"""The layout that the gallery's figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from phasediag.plotting.style import SMALL, new_figure


def panels(rows: int = 1, columns: int = 1, *, shared: bool = False) -> tuple[Figure, list[Axes]]:
    """A figure that stays legible in one column of a journal, and its axes, row by row."""
    height = 3.7 if rows == columns == 1 else 0.4 + rows * (2.4 if columns == 1 else 2.0)
    figure = new_figure(height=height)
    grid = figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared)
    return figure, list(grid.flat)


def legend(ax: Axes, **options: Any) -> None:
    """A small legend without a frame."""
    ax.legend(fontsize=SMALL, title_fontsize=SMALL, frameon=False, **options)


def plain_log(axis: Axis) -> None:
    """Label a short logarithmic axis at 1, 2, 5, 10, … in plain digits."""
    low, high = sorted(axis.get_view_interval())
    if 3 * low < high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())
