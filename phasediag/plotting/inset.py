"""An inset on AT lines that are squeezed against an edge, as those of Hopfield's model are."""

from itertools import product

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from phasediag.continuation.chart import Chart, Line
from phasediag.plotting.style import LEAST_TEXT

SQUEEZED = 0.03
"""Lines that all lie within this share of the height from the bottom cannot be made out."""
WIDTH, HEIGHT = 0.36, 0.24
LEFT, BOTTOM = np.linspace(0.14, 0.61, 8), np.linspace(0.12, 0.73, 12)
"""Where its lower left corner may lie. All these are shares of the axes."""


def new_inset(diagram: Chart, ax: Axes) -> Axes | None:
    """Empty axes on the squeezed AT lines of a diagram that has spinodals, if there are any."""
    x_axis, y_axis, lines = diagram.x_axis, diagram.y_axis, diagram.lines
    squeezed = [line for line in lines if line.kind in ("AT", "metastable AT")]
    top = max((y_axis.fraction(line.y).max() for line in squeezed), default=1)
    if top > SQUEEZED or all(line.kind != "spinodal" for line in lines):
        return None
    inset = ax.inset_axes((*_roomiest(diagram), WIDTH, HEIGHT))
    inset.set(xscale=ax.get_xscale(), xlim=(x_axis.low, x_axis.high), yscale=ax.get_yscale())
    inset.set(ylim=(y_axis.low, y_axis.value(1.6 * top)))
    inset.tick_params(labelsize=LEAST_TEXT, length=2, pad=1.5)
    for axis in (axis for axis in (inset.xaxis, inset.yaxis) if axis.get_scale() == "linear"):
        axis.set_major_locator(MaxNLocator(3))
    return inset


def _roomiest(diagram: Chart) -> tuple[float, float]:
    """The corner that keeps the inset, with its ticks, furthest from the diagram's lines."""

    def curve(line: Line) -> shapely.LineString:
        return shapely.linestrings(diagram.x_axis.fraction(line.x), diagram.y_axis.fraction(line.y))

    def room(corner: tuple[float, float]) -> float:
        left, bottom = corner
        box = shapely.box(left - 0.1, bottom - 0.06, left + WIDTH, bottom + HEIGHT)
        return box.distance(drawn) - box.intersection(drawn).length

    drawn = shapely.union_all([curve(line) for line in diagram.lines])
    return max(product(LEFT.tolist(), BOTTOM.tolist()), key=room)
