"""The picture of a state's overlap function q(x), beside its distribution P(q)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.plotting.fitting import caption, legend
from phasediag.plotting.labels import fixed_parameters
from phasediag.plotting.settings import NARROW
from phasediag.plotting.style import COLOURS, figure_width, new_figure

_SIZE = (8.0, 3.6)
MOST_LAYERS = 6
_STEM: dict[str, Any] = {"marker": "o", "markevery": [1], "markersize": 4, "clip_on": False}
LEAST_PEAK = 5e-3
"""A lighter peak is within the error of the curve's ends, and is not drawn."""


def overlap_axes(*, pyplot: bool = False) -> Sequence[Axes]:
    """A pair of axes on a new figure: side by side, or in a narrow one, one above the other."""
    if (width := figure_width(_SIZE[0])) < NARROW:
        return new_figure(width, 1.35 * width, pyplot=pyplot).subplots(2, 1)
    return new_figure(*_SIZE, pyplot=pyplot).subplots(1, 2)


def plot_overlaps(
    machine: Machine,
    title: str,
    y: Array,
    q: Array,
    axes: Sequence[Axes] | None = None,
    **look: Any,
) -> Sequence[Axes]:
    """Draw the corners of q(y), as `State.corners` gives them. See `State.plot`."""
    axes = overlap_axes(pyplot=True) if axes is None else axes
    look = normalize_kwargs(look, Line2D)
    (left, right), temperature = axes, machine.temperature
    x = temperature * y if temperature else y
    end = 1.0 if temperature else max(1.2 * x[np.argmax((q >= 0.995 * q[:, -1:]).all(0))], 1.0)
    top = 1.0 if machine.all_spins else float(q.max()) or 1.0
    shown = np.unique(np.linspace(0, len(q) - 1, MOST_LAYERS).round().astype(int))
    densities: list[float] = []
    for number, layer in enumerate(shown):
        own: dict[str, Any] = {
            "color": COLOURS[number],
            "linestyle": ("-", "--", ":")[number % 3],
            "label": f"layer {layer}",
        } | look
        levels = q[layer]
        left.plot(np.r_[0, x, max(end, x[-1])], np.r_[levels[0], levels, levels[-1]], **own)
        densities += _distribution(right, x, levels, 0 if temperature else end, own)
    left.set(xlabel="$x$" if temperature else "$y$", xlim=(0, end), ylim=(0, 1.03 * top))
    left.set_ylabel("$q(x)$" if temperature else "$q(y)$")
    right.set(
        xlabel="$q$", xlim=(-0.02 * top, 1.02 * top), ylabel="$P(q)$" if temperature else "$dy/dq$"
    )
    right.set_ylim(0, max(3 * np.median(densities or [0]), (1 if temperature else end) / top))
    caption(left, fixed_parameters(machine, ()))
    stems = (
        "A stem is a peak. The frame's height is a weight of " + f"{1 if temperature else end:.3g}."
    )
    caption(right, title + f"\n{stems}" * (len(right.lines) > len(shown)))
    some = f"{len(shown)} of {len(q)} layers" if len(shown) < len(q) else None
    legend(left, title=some)
    return axes


def _distribution(ax: Axes, x: Array, q: Array, end: float, look: dict[str, Any]) -> list[float]:
    """P(q) = dx/dq: a density where q rises with x, and a peak for each plateau.

    `end` is 0, or at T = 0 the largest y that is shown. Returns the density at evenly spaced q.
    """
    rises, widths = np.diff(q), np.diff(x)
    sloped = (rises > 1e-12) & (widths > 0)
    places, density = (q[1:] + q[:-1])[sloped] / 2, widths[sloped] / rises[sloped]
    ax.plot(places, density, **look)
    peaks = [(q[0], x[0]), *zip(q[1:][~sloped], widths[~sloped], strict=True)]
    for place, weight in peaks + [(q[-1], 1 - x[-1])] * (not end):
        if (height := weight / (end or 1)) > LEAST_PEAK:
            ax.plot(
                [place] * 2, [0, min(height, 1)], transform=ax.get_xaxis_transform(), **_STEM | look
            )
    return np.interp(np.linspace(q[0], q[-1], 9), places, density).tolist() if sloped.any() else []
