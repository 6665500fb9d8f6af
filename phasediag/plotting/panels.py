"""Figures of several panels."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, FigureBase, SubFigure
from matplotlib.legend import Legend

from phasediag.plotting.fitting import shared_legend
from phasediag.plotting.keys import keys_of, legend_marks
from phasediag.plotting.settings import NARROW, setting
from phasediag.plotting.style import figure_width, new_figure, plain_ticks

_PANEL = (3.4, 2.7)  # Inches, with its labels.
_NARROWEST = 2.2
_MERGED = "legend of the diagrams"


def panels(
    rows: int = 1, columns: int = 1, *, shared: bool = False, height: float = 0, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure that stays legible in one column of a journal, and its axes, row by row."""
    usual = 3.7 if rows == columns == 1 else 0.4 + rows * (2.5 if columns == 1 else 2.1)
    figure = new_figure(height=height or usual)
    axes = figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared, **grid)
    return figure, list(axes.flat)


def panel_grid(count: int) -> tuple[Figure, list[Axes]]:
    """Panels in as many columns, up to three, as the figure's width has room for."""
    columns = 2 if count == 4 else min(count, 3)
    width = figure_width(max(_PANEL[0] * columns, 4.6))
    columns = max(min(columns, int(width / _NARROWEST)), 1)
    rows = math.ceil(count / columns)
    each = width / columns * _PANEL[1] / _PANEL[0] * (0.6 if rows > 2 * columns else 1)
    figure = new_figure(width, 0.7 + rows * max(each, 1.4))
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def small_panel(ax: Axes, title: str) -> None:
    """Finish a panel of a grid, whose axes are labelled only on its outside."""
    ax.set_title(title, fontsize=setting("axes.titlesize", "medium"))
    ax.label_outer()


def merge_legends(figure: Figure | SubFigure, without: Sequence[str] = ()) -> None:
    """One legend for the diagrams of all the panels, less the entries named in `without`."""
    earlier = [ax.get_legend() for ax in figure.axes if keys_of(ax)]
    for own in filter(None, [*earlier, merged_legend(figure)]):
        own.remove()
    narrow = figure.bbox.width / figure.dpi < NARROW
    shared_legend(figure, legend_marks(figure.axes, terse=narrow, without=without)).set_gid(_MERGED)


def merged_legend(figure: FigureBase) -> Legend | None:
    """The legend that `merge_legends` made, if there is one."""
    return next((legend for legend in figure.legends if legend.get_gid() == _MERGED), None)


def plain_log(axis: Axis) -> None:
    """Label a short logarithmic axis at 1, 2, 5, 10, … in plain digits."""
    low, high = sorted(axis.get_view_interval())
    if 3 * low < high < 1000 * low:
        plain_ticks(axis, (1, 2, 5))
