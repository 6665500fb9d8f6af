"""The figure of a Location. Each module here draws one of its parts."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

from matplotlib.figure import Figure, SubFigure

from phasediag.plotting.style import figure_width, new_figure
from phasediag.runtime.resources import Progress
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.figures.history import draw_history, history_panels
from phasediag.trained.figures.images import draw_images, image_rows
from phasediag.trained.figures.path import plot_path
from phasediag.trained.figures.spectra import MOST_BONDS, draw_spectra
from phasediag.trained.shape import Shape

# In inches.
_WIDTH = 9.6
_SIDE_BY_SIDE = 7.0  # A narrower figure has the spectra above the diagram.
_PANEL = (2.7, 2.1)  # The least width of a panel of the history, and its height.
_IMAGE = 1.05  # The least width of an image, under its title.

Row = tuple[float, list[Callable[[SubFigure], object]]]
"""A height, and what draws each of the parts that lie side by side."""


def location_figure(
    checkpoints: Sequence[Checkpoint],
    parts: Collection[str],
    shape: Shape | None = None,
    progress: Progress | None = None,
) -> Figure:
    """From the top: the "history", then the last checkpoint's "images", "spectra" and "diagram"."""
    alone = len(parts) == 1 and not {"history", "images"} & set(parts)
    width = figure_width(_WIDTH / 2 if alone else _WIDTH)
    rows = [_history(checkpoints, width)] if "history" in parts else []
    if "images" in parts and shape:
        rows += _images(checkpoints[-1], shape, width)
    rows += _placement(checkpoints, parts, width, progress)
    heights = [height for height, _ in rows]
    figure = new_figure(width, sum(heights))
    grid = figure.add_gridspec(len(rows), 2, height_ratios=heights, width_ratios=[1, 1.15])
    for number, (_, drawers) in enumerate(rows):
        for column, draw in enumerate(drawers):
            draw(figure.add_subfigure(grid[number, column if len(drawers) > 1 else slice(None)]))
    return figure


def _history(checkpoints: Sequence[Checkpoint], width: float) -> Row:
    count = len(history_panels(checkpoints))
    rows = math.ceil(count / max(1, min(3, int(width / _PANEL[0]))))
    columns = math.ceil(count / rows)
    key = 0.5 if columns > 1 else 1.1
    return key + rows * _PANEL[1], [partial(draw_history, checkpoints, columns=columns)]


def _images(last: Checkpoint, shape: Shape, width: float) -> list[Row]:
    columns = next((count for count in (8, 4, 3, 2) if count * _IMAGE <= width), 1)
    rows = image_rows(last, columns)
    height = len(rows) * (width / columns + 0.35)
    return [(height, [partial(draw_images, rows, shape, columns=columns)])] if rows else []


def _placement(
    checkpoints: Sequence[Checkpoint],
    parts: Collection[str],
    width: float,
    progress: Progress | None,
) -> list[Row]:
    bonds = checkpoints[-1].bonds
    rows: dict[str, Row] = {
        "spectra": (1 + 1.7 * min(len(bonds), MOST_BONDS), [partial(draw_spectra, bonds)]),
        "diagram": (5.0, [lambda figure: plot_path(checkpoints, figure.subplots(), progress)]),
    }
    chosen = [row for name, row in rows.items() if name in parts]
    if len(chosen) == 2 and width >= _SIDE_BY_SIDE:
        return [(max(chosen[0][0], chosen[1][0]), chosen[0][1] + chosen[1][1])]
    return chosen
