"""A trained machine's spectra, and its path across the phase diagram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from phasediag.arrays import Array
from phasediag.plotting.style import COLOURS, PATH_COLOUR, SMALL, new_figure, plain_ticks
from phasediag.resources import Progress
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.noise import Bulk
from phasediag.trained.placement import ensemble_diagram
from phasediag.trained.spectrum import Bond

MAX_PANELS = 4
LINEAR_UP_TO = 6
"""A path that goes beyond this w/σ or T/σ is drawn on logarithmic axes."""


def location_figure(checkpoints: Sequence[Checkpoint], progress: Progress | None = None) -> Figure:
    """The last checkpoint's spectra, a panel per bond, beside the diagram."""
    count, bonds = len(checkpoints[-1].bonds), checkpoints[-1].bonds[:MAX_PANELS]
    figure = new_figure(9.6, max(4.8, 1.8 * len(bonds)))
    grid = figure.add_gridspec(1, 2, width_ratios=[1, 1.15])
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    panels = left.subplots(len(bonds), squeeze=False)[:, 0]
    for number, (bond, ax) in enumerate(zip(bonds, panels, strict=True), 1):
        plot_spectrum(bond, ax)
        name = f"Bond {number} of {count}: " * (count > 1)
        bulk = "clean bulk" if bond.clean_bulk else "no clean bulk"
        title = rf"{name}$\sigma$ = {bond.sigma:#.3g}, {len(bond.w)} mode(s), {bulk}"
        ax.set_title(title, fontsize="medium")
    panels[0].legend(fontsize=SMALL)
    panels[-1].set_xlabel("rank")
    plot_path(checkpoints, right.subplots(), progress)
    return figure


def plot_spectrum(bond: Bond, ax: Axes) -> Axes:
    """The singular values by rank, against those that the fitted noise alone would have."""
    values, modes = bond.singular_values, len(bond.w)
    rank = np.arange(1, len(values) + 1)
    ax.plot(rank[:modes], values[:modes], "o", ms=3.5, color=COLOURS[1], label="modes")
    ax.plot(rank[modes:], values[modes:], "o", ms=2.5, color=COLOURS[0], label="the rest")
    if values.size:
        gone = modes if bond.clean_bulk else 0
        bulk = Bulk(min(bond.shape) - gone, max(bond.shape) - gone)
        noise = bulk.quantile(1 - (rank[gone:] - gone - 0.5) / bulk.short)
        scale = bond.sigma / np.prod(bond.shape) ** 0.25
        ax.plot(rank[gone:], scale * noise, color="k", lw=1, label="Marchenko–Pastur bulk")
        ax.axhline(bond.threshold, color="0.4", lw=0.8, ls=":", label="its edge, with a margin")
    if bond.sigma and values[0] > 20 * bond.threshold:  # The bulk would vanish on a linear scale.
        ax.set(yscale="log", ylim=(bond.threshold / 30, 1.5 * values[0]))
    else:
        ax.set_ylim(bottom=0)
    ax.set_ylabel("singular value")
    return ax


def plot_path(
    checkpoints: Sequence[Checkpoint], ax: Axes | None = None, progress: Progress | None = None
) -> Axes:
    """The diagram of the last checkpoint's ensemble, and every checkpoint's place on it."""
    last = checkpoints[-1]
    noisy = last.ensemble.bond_sigma.any()
    shown = [c for c in checkpoints if c.ensemble.bond_sigma.any() == noisy]
    points = np.array([checkpoint.position for checkpoint in shown])
    x, y = _windows(points)
    ax = ensemble_diagram(last.ensemble, x, y, progress).plot(ax)
    points[:, 0] = np.maximum(points[:, 0], x[0])  # With no modes, w is at the left edge.
    ax.plot(*points.T, "o-", color=PATH_COLOUR, ms=3, lw=1, clip_on=False, zorder=5)
    ax.plot(*points[-1], "*", color=PATH_COLOUR, mec="w", ms=15, clip_on=False, zorder=6)
    _label_steps(ax, shown, points)
    unit = r"/\sigma" * int(noisy)
    ax.set(xlabel=f"$w_1{unit}$", ylabel=f"$T{unit}$")
    for axis in (ax.xaxis, ax.yaxis) if ax.get_xscale() == "log" else ():
        plain_ticks(axis, (1, 3))
    whom = "The last checkpoint" if len(shown) > 1 else "The machine"
    fit = ", which fits it badly" * bool(last.misfits)
    caption = f"{whom} (★) on its ensemble{fit}:\n{ax.get_title('left')}"
    ax.set_title(caption, loc="left", fontsize=SMALL + 1)
    return ax


def _windows(points: Array) -> tuple[tuple, tuple]:
    """Windows of w and T that hold the points, and the corner where the phases meet."""
    high = np.maximum(points.max(axis=0), 2.3)
    coldest = points[:, 1].min()
    if high.max() <= LINEAR_UP_TO or not coldest:
        return (0, 1.3 * high[0]), (0, 1.3 * high[1])
    return (0.3, 2 * high[0], "log"), (min(0.3, coldest / 2), 2 * high[1], "log")


def _label_steps(ax: Axes, checkpoints: Sequence[Checkpoint], points: Array) -> None:
    """Number both ends, and as many steps between as lie well apart."""
    places = (ax.transScale + ax.transLimits).transform(points)
    labelled: list[int] = []
    for i in [len(points) - 1, *range(len(points) - 1)] if len(points) > 1 else []:
        apart = all(np.hypot(*(places[i] - places[j])) > 0.12 for j in labelled)
        if apart and checkpoints[i].step is not None:
            labelled.append(i)
            style: dict[str, Any] = {
                "textcoords": "offset points",
                "fontsize": SMALL,
                "color": PATH_COLOUR,
            }
            offset = (6, -13) if i == len(points) - 1 else (4, 4)
            label = ax.annotate(str(checkpoints[i].step), points[i], offset, zorder=7, **style)
            label.set_path_effects([withStroke(linewidth=2, foreground="w")])
