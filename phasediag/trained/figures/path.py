"""The path of a machine's checkpoints across the phase diagram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from phasediag.api.phase_diagram import Diagram
from phasediag.arrays import Array
from phasediag.errors import ConvergenceError
from phasediag.plotting.fitting import caption
from phasediag.plotting.style import PATH_COLOUR, line_width, plain_ticks
from phasediag.runtime.resources import Progress
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.placement import divisors, ensemble_diagram, noise_unit

LINEAR_UP_TO = 6
"""A path that goes beyond this w/σ or T/σ is drawn on logarithmic axes."""

_STAR = r"$\star$"
_DIVISORS = {"": "", "/σ": r"/\sigma", "/σ²": r"/\sigma^2"}


def plot_path(
    checkpoints: Sequence[Checkpoint], ax: Axes | None = None, progress: Progress | None = None
) -> Axes:
    """The diagram of the last checkpoint's ensemble, and the checkpoints' places on it.

    An earlier checkpoint has its own law and ratios of modes, and so its own diagram. Where that
    gives it another phase than this one would, it is left out, and the caption says so.
    """
    last, units = checkpoints[-1], divisors(checkpoints[-1].ensemble)
    alike = [c for c in checkpoints if divisors(c.ensemble) == units]
    points = np.array([checkpoint.position for checkpoint in alike])
    x, y = _windows(points)
    points[:, 0] = np.maximum(points[:, 0], x[0])  # With no modes, w is at the left edge.
    diagram = ensemble_diagram(last.ensemble, x, y, progress)
    ax = diagram.plot(ax)
    agrees = np.array([_agrees(diagram, c, at) for c, at in zip(alike, points, strict=True)])
    look: dict[str, Any] = {"color": PATH_COLOUR, "clip_on": False}
    path = np.where(agrees[:, None], points, np.nan)
    ax.plot(*path.T, "o-", ms=3, lw=line_width(1), zorder=5, **look)
    ax.plot(*points[-1], "*", mec="w", ms=15, zorder=6, **look)
    shown = [*np.flatnonzero(agrees[:-1]), -1]
    _label_steps(ax, [alike[i] for i in shown], points[shown])
    ax.set(xlabel=f"$w_1{_DIVISORS[units[0]]}$", ylabel=f"$T{_DIVISORS[units[1]]}$")
    for axis in (ax.xaxis, ax.yaxis) if ax.get_xscale() == "log" else ():
        plain_ticks(axis, (1, 3))
    moved = sum(alike[i].position[0] < x[0] for i in shown)
    _caption(ax, checkpoints, len(checkpoints) - len(shown), moved, bool(agrees[-1]))
    return ax


def _agrees(diagram: Diagram, checkpoint: Checkpoint, point: Array) -> bool:
    """Whether the diagram has the checkpoint's own phase at its place."""
    try:
        return diagram.phase_at(*point) == checkpoint.phase
    except ConvergenceError:
        return False


def _caption(
    ax: Axes, checkpoints: Sequence[Checkpoint], left_out: int, moved: int, agrees: bool
) -> None:
    """Say whose diagram it is, what its σ means, and where it is not to be believed."""
    last, several = checkpoints[-1], len(checkpoints) > 1
    whom = "The last checkpoint" if several else "The machine"
    lines = [f"{whom} ({_STAR}) on its ensemble" + ", which fits it badly" * (not last.fits)]
    lines.append(ax.get_title("left"))
    if any(divisors(last.ensemble)):
        whose = "each checkpoint's own" if several else "the machine's"
        mean = " rms" * (len(last.bonds) > 1)
        value = f"{noise_unit(last.ensemble):#.3g}" + f" at {_STAR}" * several
        lines.append(rf"Rescaled to $\sigma=1$ from {whose}{mean} $\sigma$ ({value})")
    if not agrees:
        lines.append(f"With all its modes, the phase of {_STAR} is {last.phase or 'unknown'}")
    if moved:
        lines.append(f"Moved to the left edge: {moved} with no modes, or a smaller $w$")
    if left_out:
        lines.append(f"Not drawn: {left_out} whose own ensemble has another phase")
    caption(ax, "\n".join(lines))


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
                "fontsize": "small",
                "color": PATH_COLOUR,
            }
            offset = (6, -13) if i == len(points) - 1 else (4, 4)
            label = ax.annotate(str(checkpoints[i].step), points[i], offset, zorder=7, **style)
            label.set_path_effects([withStroke(linewidth=2, foreground="w")])
