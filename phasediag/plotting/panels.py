"""The panels and legends that the figures of the gallery and of the trainers share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from phasediag.plotting.style import SMALL, new_figure, plain_ticks

_LEGEND: dict[str, Any] = {"fontsize": SMALL, "frameon": False, "columnspacing": 1}


def panels(
    rows: int = 1, columns: int = 1, *, shared: bool = False, height: float = 0, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure that stays legible in one column of a journal, and its axes, row by row."""
    usual = 3.7 if rows == columns == 1 else 0.4 + rows * (2.5 if columns == 1 else 2.1)
    figure = new_figure(height=height or usual)
    axes = figure.subplots(rows, columns, squeeze=False, sharex=shared, sharey=shared, **grid)
    return figure, list(axes.flat)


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
    figure.legend(handles=marks, loc=place, ncols=4, **_LEGEND)


def merge_legends(figure: Figure, without: Sequence[str] = ()) -> None:
    """Replace the panels' legends by one, with each entry once, less those named in `without`."""
    marks: dict[str, Any] = {}
    for own in filter(None, (ax.get_legend() for ax in figure.axes)):
        marks |= zip((text.get_text() for text in own.texts), own.legend_handles, strict=True)
        own.remove()
    marks = {label: mark for label, mark in marks.items() if label not in without}
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=3, **_LEGEND)


def legend(ax: Axes, **options: Any) -> None:
    """A small legend without a frame."""
    ax.legend(**_LEGEND, **options)


def plain_log(axis: Axis) -> None:
    """Label a short logarithmic axis at 1, 2, 5, 10, … in plain digits."""
    low, high = sorted(axis.get_view_interval())
    if 3 * low < high < 1000 * low:
        plain_ticks(axis, (1, 2, 5))
