"""The picture of a state's overlap function q(x), beside its distribution P(q)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.plotting.fitting import caption, legend, room, small_text
from phasediag.plotting.labels import fixed_parameters
from phasediag.plotting.latex import require_latex
from phasediag.plotting.settings import NARROW
from phasediag.plotting.style import COLOURS, figure_width, ink, new_figure, plain_ticks

_SIZE = (8.0, 3.6)
MOST_LAYERS = 6
_ARROW: dict[str, Any] = {"marker": "^", "markevery": [1], "markersize": 5, "gid": "peak"}
_LINEAR_UP_TO = 5  # A density that rises further would flatten the arrows on a linear axis.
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
    require_latex()
    axes = overlap_axes(pyplot=True) if axes is None else axes
    look = normalize_kwargs(look, Line2D)
    (left, right), temperature = axes, machine.temperature
    x = temperature * y if temperature else y
    end = 1.0 if temperature else max(1.2 * x[np.argmax((q >= 0.995 * q[:, -1:]).all(0))], 1.0)
    top = 1.0 if machine.all_spins else float(q.max()) or 1.0
    shown = np.unique(np.linspace(0, len(q) - 1, MOST_LAYERS).round().astype(int))
    for number, layer in enumerate(shown):
        factor = _magnification(q[layer, -1], q[shown].max())
        own: dict[str, Any] = {
            "color": COLOURS[number],
            "linestyle": ("-", "--", ":")[number % 3],
            "label": f"layer {layer}",
        } | look
        own["label"] = f"{own['label']}" + rf", $q\times{factor}$" * (factor > 1)
        levels = factor * q[layer]
        left.plot(np.r_[0, x, max(end, x[-1])], np.r_[levels[0], levels, levels[-1]], **own)
        _draw_distribution(right, x, levels, end, bool(temperature), own)
    left.set(xlabel="$x$" if temperature else "$y$", xlim=(0, end), ylim=(0, 1.03 * top))
    left.set_ylabel("$q(x)$" if temperature else "$q(y)$")
    right.set(
        xlabel="$q$", xlim=(-0.04 * top, 1.06 * top), ylabel="$P(q)$" if temperature else "$dy/dq$"
    )
    _fit_heights(right)
    _write_weights(right)
    caption(left, fixed_parameters(machine, ()))
    caption(right, title)
    some = f"{len(shown)} of {len(q)} layers" if len(shown) < len(q) else None
    legend(left, title=some)
    return axes


def _magnification(own: float, largest: float) -> int:
    """The power of ten that makes a sparse layer's small overlaps visible beside the others'."""
    return 10 ** math.floor(math.log10(largest / own)) if own > 1e-6 * largest > 0 else 1


def _draw_distribution(
    ax: Axes, x: Array, q: Array, end: float, warm: bool, look: dict[str, Any]
) -> None:
    """P(q) = dx/dq up to x = `end`: a density where q rises, and an arrow for each plateau.

    An arrow's height is its weight. At T = 0, x stands for y, and the last plateau has no end.
    """
    x, q = np.r_[0, x, [1] * warm], np.r_[q[0], q, [q[-1]] * warm]
    rises, widths = np.diff(q), np.diff(x)
    flat, kept = rises <= 1e-12, (x[:-1] < end) & ((rises > 1e-12) | (widths > 0))
    density = np.where(flat | (widths <= 0), np.nan, widths / np.maximum(rises, 1e-12))
    ax.plot((q[1:] + q[:-1])[kept] / 2, density[kept], **look)
    plateaus = np.cumsum(~flat)
    arrow: dict[str, Any] = _ARROW | look | {"label": "_peak"}
    for plateau in np.unique(plateaus[flat & kept]):
        own = flat & (plateaus == plateau)
        if (weight := widths[own].sum()) > LEAST_PEAK * end:
            ax.plot([q[1:][own][0]] * 2, [0, weight], **arrow)


def _fit_heights(ax: Axes) -> None:
    """Limits that hold every curve and arrow on the axes, those of earlier states too."""
    heights = np.concatenate([line.get_ydata() for line in ax.lines])
    heights = heights[heights > 0] if (heights > 0).any() else np.ones(1)
    if heights.max() > _LINEAR_UP_TO:
        low = max(heights.min(), LEAST_PEAK) / 2.5
        ax.set(yscale="log", ylim=(low, 1.5 * heights.max()))
        plain_ticks(ax.yaxis, (1,) if heights.max() > 100 * low else (1, 3))
    else:
        ax.set_ylim(0, 1.15 * heights.max())


def _write_weights(ax: Axes) -> None:
    """Write each arrow's weight beside its head, clear of the lines and of the other weights.

    The layers have the same weights, so arrows that nearly coincide share one number.
    """
    for earlier in [text for text in ax.texts if text.get_gid() == "weight"]:
        earlier.remove()
    size, extent = small_text(room(ax)[0]), 72 * np.multiply(room(ax), (0.8, 0.65))
    to_axes = ax.transScale + ax.transLimits
    curves = [extent * to_axes.transform(line.get_xydata()) for line in ax.lines]  # In points.
    curves = [curve[np.isfinite(curve).all(axis=1)] for curve in curves]
    taken = shapely.MultiLineString([curve for curve in curves if len(curve) > 1]).buffer(1)
    heads: list[tuple[str, Array]] = []
    for line, curve in zip(ax.lines, curves, strict=True):
        if line.get_gid() != "peak":
            continue
        tip, head = np.asarray(line.get_xydata())[1], curve[-1]
        text = f"{tip[1]:.2g}" if tip[1] < 1 else f"{tip[1]:.3g}"
        if any(text == other and abs(head - near)[0] < 2 * size for other, near in heads):
            continue
        half = size * np.array([0.3 * len(text), 0.5])
        shift = _clear_shift(head, half, taken, extent)
        taken |= shapely.box(*head + shift - half, *head + shift + half)
        heads.append((text, head))
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
        ax.annotate(text, tip, tuple(shift), fontsize=size, color=ink(), gid="weight", **place)


def _clear_shift(head: Array, half: Array, taken: Any, extent: Array) -> Array:
    """The shift from an arrow's head that leaves a box inside the frame and covers the least."""
    sides = [(0, 1), (-1, 0), (1, 0), (-1, 1), (1, 1), (-1, -1), (1, -1), (0, 2.2)]
    frame = shapely.box(0, 0, *extent)

    def covered(shift: Array) -> float:
        box = shapely.box(*head + shift - half, *head + shift + half)
        return (box & taken).area + (box - frame).area

    return min((np.multiply(side, half + 4) for side in sides), key=covered)
