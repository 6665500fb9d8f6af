"""The panels and legends that the figures of the gallery and of the trainers share."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from phasediag.plotting.settings import setting
from phasediag.plotting.style import SMALL, figure_width, new_figure, plain_ticks

_PANEL = (3.4, 2.7)  # Inches, with its labels.
_NARROWEST = 2.2
_LEGEND = {"fontsize": "small", "frameon": False, "columnspacing": 1}


def panels(
    rows: int = 1, columns: int = 1, *, shared: bool = False, height: float = 0, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure that stays legible in one column of a journal, and its axes, row by row."""
    usual = 3.7 if rows == columns == 1 else 0.4 + rows * (2.5 if columns == 1 else 2.1)
    figure = new_figure(height=height or usual)
    axes = figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared, **grid)
    return figure, list(axes.flat)


def panel_grid(count: int, most: int = 3) -> tuple[Figure, list[Axes]]:
    """Panels in as many columns, up to `most`, as the figure's width has room for."""
    width = figure_width(max(_PANEL[0] * min(count, most), 4.6))
    columns = max(min(count, most, int(width / _NARROWEST)), 1)
    rows = math.ceil(count / columns)
    figure = new_figure(width, 0.8 + rows * max(width / columns * _PANEL[1] / _PANEL[0], 1.4))
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def heading(figure: Figure, text: str) -> None:
    """Text above all the panels."""
    figure.suptitle(text, fontsize=setting("figure.titlesize", "medium"))


def small_panel(ax: Axes, title: str) -> None:
    """Finish a panel of a grid. A phase in two regions keeps only its upper label."""
    ax.set_title(title, fontsize="medium")
    ax.label_outer()
    named: set[str] = set()
    for label in sorted(ax.texts, key=lambda label: -label.get_position()[1]):
        label.set(fontsize=SMALL + 1, bbox=None, visible=label.get_text() not in named)
        named.add(label.get_text())


def in_units_of_sigma(ax: Axes) -> Axes:
    """Label the axes of a diagram over w and T at σ = 1."""
    ax.set(xlabel=r"$w/\sigma$", ylabel=r"$T/\sigma$")
    return ax


def shared_legend(
    figure: Figure, marks: Sequence[Artist], place: Any = "outside lower center"
) -> None:
    """One legend for all the panels."""
    figure.legend(handles=marks, loc=place, ncols=4, **_legend_look())


def merge_legends(figure: Figure, without: Sequence[str] = ()) -> None:
    """Replace the panels' legends by one, with each entry once, less those named in `without`."""
    marks: dict[str, Any] = {}
    for own in filter(None, (ax.get_legend() for ax in figure.axes)):
        marks |= zip((text.get_text() for text in own.texts), own.legend_handles, strict=True)
        own.remove()
    marks = {label: mark for label, mark in marks.items() if label not in without}
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=3, **_legend_look())


def legend(ax: Axes, **options: Any) -> None:
    """A small legend without a frame."""
    ax.legend(**_legend_look() | options)


def plain_log(axis: Axis) -> None:
    """Label a short logarithmic axis at 1, 2, 5, 10, … in plain digits."""
    low, high = sorted(axis.get_view_interval())
    if 3 * low < high < 1000 * low:
        plain_ticks(axis, (1, 2, 5))


def caption(ax: Axes, text: str) -> None:
    """Small text above the axes, from their left edge."""
    ax.set_title(text, loc="left", fontsize="small")


def _legend_look() -> dict[str, Any]:
    return {name: setting(f"legend.{name}", ours) for name, ours in _LEGEND.items()}
