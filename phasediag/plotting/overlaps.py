"""The picture of a state's overlap function q(x), beside its distribution P(q)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.plotting.labels import fixed_parameters
from phasediag.plotting.style import COLOURS, SMALL

SIZE = (8.0, 3.6)
MOST_LAYERS = 6


def plot_overlaps(
    machine: Machine,
    title: str,
    y: Array,
    q: Array,
    axes: Sequence[Axes] | None = None,
    **look: Any,
) -> Sequence[Axes]:
    """Draw the corners of q(y), as `State.corners` gives them. See `State.plot`."""
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(1, 2, figsize=SIZE, layout="constrained")[1]
    (left, right), temperature = axes, machine.temperature
    x = temperature * y if temperature else y
    end = 1.0 if temperature else max(1.2 * x[np.argmax((q >= 0.995 * q[:, -1:]).all(0))], 1.0)
    top = 1.0 if machine.all_spins else float(q.max()) or 1.0
    shown = np.unique(np.linspace(0, len(q) - 1, MOST_LAYERS).round().astype(int))
    for colour, style, layer in zip(COLOURS, ["-", "--", ":"] * 2, shown, strict=False):
        own: dict[str, Any] = {
            "color": colour,
            "linestyle": style,
            "label": f"layer {layer}",
        } | look
        levels = q[layer]
        left.plot(np.r_[0, x, max(end, x[-1])], np.r_[levels[0], levels, levels[-1]], **own)
        _distribution(right, x, levels, bool(temperature), own)
    left.set(xlabel="$x$" if temperature else "$y$", xlim=(0, end), ylim=(0, 1.03 * top))
    left.set_ylabel("$q(x)$" if temperature else "$q(y)$")
    right.set(
        xlabel="$q$", xlim=(-0.02 * top, 1.02 * top), ylabel="$P(q)$" if temperature else "$dy/dq$"
    )
    right.set_ylim(0, 3 / top if not temperature and len(x) > 20 else None)
    left.set_title(fixed_parameters(machine, ()), loc="left", fontsize=SMALL)
    right.set_title(
        f"{title}\nA stem is a peak of P(q), as tall as its weight.", loc="left", fontsize=SMALL
    )
    left.legend(fontsize=SMALL, loc="lower right")
    return axes


def _distribution(ax: Axes, x: Array, q: Array, normalised: bool, look: dict[str, Any]) -> None:
    """P(q) = dx/dq: a density where q rises with x, and a peak for each plateau."""
    rises, widths = np.diff(q), np.diff(x)
    sloped = (rises > 1e-9) & (widths > 0)
    ax.plot((q[1:] + q[:-1])[sloped] / 2, widths[sloped] / rises[sloped], **look)
    peaks = [
        (q[0], x[0]),
        *zip(q[1:][~sloped], widths[~sloped], strict=True),
        (q[-1], (1 - x[-1]) * normalised),
    ]
    for place, weight in peaks:
        if weight > 1e-3:
            ax.plot([place] * 2, [0, weight], marker="o", markevery=[1], markersize=4, **look)
