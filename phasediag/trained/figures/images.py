"""A machine's states, leading modes and samples, as images of its visible layer."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from phasediag.arrays import Array
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.measure import Measured
from phasediag.trained.report.machine import lasting_first, status
from phasediag.trained.shape import Shape, as_image

MOST_IMAGES = 8
"""Of the states, of the modes and of the data. Twice as many samples show a collapse better."""

Picture = tuple[str, Array, str, float]
"""A title, the visible layer's values, a colour map, and the size of value at which that ends."""


def image_rows(checkpoint: Checkpoint, columns: int) -> list[list[Picture]]:
    """The first states, then the first modes. These begin a new row, unless one holds all.

    Under them come the chains' last samples, and the data on the same scale.
    """
    kept = lasting_first(checkpoint)[:MOST_IMAGES]
    reach = max([1, *(abs(state.magnetisations[0]).max() for _, state in kept)])
    states = [
        (f"state {number}\n{status(state)}", state.magnetisations[0], "gray", reach)
        for number, state in kept
    ]
    vectors = checkpoint.modes[0].T[:MOST_IMAGES]
    modes = [
        (f"mode {number}\n$w$ = {w:#.3g}", u, "RdBu_r", abs(u).max())
        for number, (u, w) in enumerate(zip(vectors, checkpoint.bonds[0].w, strict=False), 1)
    ]
    groups = [states + modes] if len(states + modes) <= columns else [states, modes]
    groups += _samples(checkpoint.measured) if checkpoint.measured else []
    return [group[i : i + columns] for group in groups for i in range(0, len(group), columns)]


def _samples(measured: Measured) -> list[list[Picture]]:
    """The last chains started from random units, and the first from states and modes."""
    chains = [] if measured.samples is None else [*measured.samples[::-1][: 2 * MOST_IMAGES]]
    data = [] if measured.data is None else [*measured.data[:MOST_IMAGES]]
    reach = max([1, *(abs(values).max() for values in (*chains, *data))])
    return [
        [(f"{name} {number}", values, "gray", reach) for number, values in enumerate(rows, 1)]
        for name, rows in (("sample", chains), ("data", data))
    ]


def draw_images(rows: list[list[Picture]], shape: Shape, figure: SubFigure, columns: int) -> None:
    """A state's mean values run from black to white, and a mode's loadings from blue to red."""
    grid = figure.add_gridspec(len(rows), columns)
    for row, pictures in enumerate(rows):
        for column, picture in enumerate(pictures):
            _image(figure.add_subplot(grid[row, column]), picture, shape)


def _image(ax: Axes, picture: Picture, shape: Shape) -> None:
    title, values, colours, reach = picture
    levels = np.clip((as_image(values, shape) / reach + 1) / 2, 0, 1)
    ax.imshow(levels, cmap=colours, vmin=0, vmax=1, interpolation="none")
    ax.set(xticks=[], yticks=[])
    ax.set_title(title, fontsize="small")
