"""The picture of a phase diagram."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import shapely
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from phasediag.continuation.chart import Chart, Line
from phasediag.errors import InputError
from phasediag.plotting import fitting
from phasediag.plotting.keys import (
    POINTS,
    Key,
    faint,
    keys_of,
    legend_marks,
    line_kind,
    line_look,
    point_look,
    shared_parameters,
)
from phasediag.plotting.labels import axis_label
from phasediag.plotting.latex import latex_errors, require_latex, typeset
from phasediag.plotting.names import Names
from phasediag.plotting.panels import merge_legends, merged_legend
from phasediag.plotting.regions import Labels, chosen_names, draw_regions, region_colours
from phasediag.plotting.settings import NARROW, setting
from phasediag.plotting.style import COLOURS, LEAST_TEXT, Refitted, figure_width, ink, new_figure

SIZE = (5.2, 5.0)

_LOWEST = 3.25  # Inches. A narrower figure needs no less height, since its words take more rows.
_TALLEST = 0.22  # A legend that takes more of the picture's height is made terse.
_MARGINS = ("left", "right", "bottom", "top")
_SHARED = "figure"  # The place of a legend that serves all the panels.

# In shares of the axes:
_SQUEEZED = 0.03  # Lines that all lie this close to the bottom cannot be made out.
_INSET = (0.36, 0.24)
_INSET_CORNERS = np.linspace(0.14, 0.61, 8).tolist(), np.linspace(0.12, 0.73, 12).tolist()


@latex_errors()
def plot_diagram(
    diagram: Chart,
    ax: Axes | None = None,
    *,
    colour: Any = None,
    label: str | None = None,
    caption: bool | str = True,
    legend: bool | str | Mapping[str, Any] = True,
    labels: Labels | None = None,
    region_colors: Mapping[str, Any] | None = None,
    inset: bool = True,
    **look: Any,
) -> Axes:
    """See `Diagram.plot`. All is checked before anything is drawn."""
    require_latex()
    look, earlier = _checked_look(colour, look), keys_of(ax) if ax else []
    filled = region_colors is not None or not (earlier or "color" in look or label is not None)
    fills = region_colours({} if region_colors is None else region_colors) if filled else {}
    names = chosen_names(filled if labels is None else labels)
    options = _legend_options(legend)
    ax = ax or _new_figure(pyplot=True).add_subplot()
    _frame([*(key.diagram for key in earlier), diagram], ax)
    look.setdefault("color", ink() if filled and not earlier else COLOURS[len(earlier)])
    key = Key(diagram, typeset(label) if isinstance(label, str) else label, look, fills)
    if fills or names:
        key.patches, key.written = draw_regions(diagram, ax, fills, names)
        key.names = names
    _draw_lines(diagram, ax, look)
    if inset and fills and not earlier and (small := _new_inset(diagram, ax)):
        draw_regions(diagram, small, fills, {})
        _draw_lines(replace(diagram, points=[]), small, look)
    ax.add_line(key)
    words = (_among(ax, _CaptionAndLegend) or [_CaptionAndLegend(ax)])[0]
    words.write(typeset(caption) if isinstance(caption, str) else caption, options)
    return ax


def diagram_figure(diagram: Chart, **options: Any) -> Figure:
    """The diagram on a figure that needs no display."""
    figure = _new_figure()
    plot_diagram(diagram, figure.add_subplot(), **options)
    return figure


def _new_figure(*, pyplot: bool = False) -> Figure:
    width = figure_width(SIZE[0])
    return new_figure(width, max(width * SIZE[1] / SIZE[0], _LOWEST), pyplot=pyplot)


def _checked_look(colour: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The keywords for matplotlib, under their full names."""
    try:
        look = {k: v for k, v in normalize_kwargs(given, Line2D).items() if v is not None}
        if colour is not None and "color" in look:
            raise TypeError("colour and color are two spellings of one keyword")
        look |= {} if colour is None else {"color": colour}
        Line2D([], [], **look)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"the lines cannot be drawn so ({error}). Give keywords of Diagram.plot, or of "
            "matplotlib's plot, like color='red', lw=2, ls='--'."
        ) from None
    return look | ({"linewidth": float(look["linewidth"])} if "linewidth" in look else {})


def _legend_options(legend: Any) -> dict[str, Any] | None:
    if isinstance(legend, Mapping):
        return dict(legend)
    if isinstance(legend, str) and legend not in (places := [_SHARED, *Legend.codes]):
        raise InputError(f"the legend has no place {legend!r}. Use {', '.join(places)}.")
    return {"loc": legend} if isinstance(legend, str) else {} if legend else None


def _frame(drawn: list[Chart], ax: Axes) -> None:
    """Axes that are wide enough for all the diagrams, and claim only the units that all have."""
    if len({(d.x_axis.name, d.y_axis.name) for d in drawn}) > 1:
        raise InputError("this ax holds a diagram over other axes. Draw on a new one.")
    names = drawn[0].x_axis.name, drawn[0].y_axis.name
    for side, name in zip("xy", names, strict=True):
        windows = [getattr(d, f"{side}_axis") for d in drawn]
        low, high = min(axis.low for axis in windows), max(axis.high for axis in windows)
        own = {  # Of two labels for one axis, the shorter is the one without units.
            "scale": "log" if windows[-1].log and low > 0 else "linear",
            "lim": (low, high),
            "label": min((axis_label(d.machine, name, names, d.varied) for d in drawn), key=len),
        }
        ax.set(**{side + key: value for key, value in own.items()})


def _draw_lines(diagram: Chart, ax: Axes, look: Mapping[str, Any]) -> None:
    for line in diagram.lines:
        kind = line_kind(line)
        own: Any = faint(look, ax) if line.approximate else look
        own = {"gid": kind} | line_look(kind, own)
        ax.plot(line.x, line.y, **own)
    for point in diagram.points:
        if point.kind in POINTS:
            own = {"gid": point.kind, "zorder": 4} | point_look(point.kind, look, ax)
            ax.plot(point.x, point.y, clip_on=False, in_layout=False, **own)


def _new_inset(diagram: Chart, ax: Axes) -> Axes | None:
    """Empty axes on the squeezed AT lines of a diagram that has spinodals, if there are any."""
    x_axis, y_axis, lines = diagram.x_axis, diagram.y_axis, diagram.lines
    squeezed = [line for line in lines if line.kind in ("AT", "metastable AT")]
    top = max((y_axis.fraction(line.y).max() for line in squeezed), default=1)
    if top > _SQUEEZED or all(line.kind != "spinodal" for line in lines):
        return None
    inset = ax.inset_axes((*_roomiest(diagram), *_INSET))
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
        box = shapely.box(left - 0.1, bottom - 0.06, left + _INSET[0], bottom + _INSET[1])
        return box.distance(drawn) - box.intersection(drawn).length

    drawn = shapely.union_all([curve(line) for line in diagram.lines])
    return max(product(*_INSET_CORNERS), key=room)


class _CaptionAndLegend(Refitted):
    """The caption and the legend of all the diagrams on an ax.

    Each is written again when a diagram is added or the figure is resized, unless the user has
    replaced it meanwhile.
    """

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax, self._room = ax, (0.0, 0.0)
        self._caption: bool | str = False
        self._title: str | None = None
        self._legend: Legend | None = None
        self._options: dict[str, Any] = {}
        self.margins: list[float] = []
        ax.add_artist(self)

    def write(self, caption: bool | str, legend: dict[str, Any] | None) -> None:
        """Write those that are asked for, and bring up to date those that were written before."""
        ax, self._room = self._ax, fitting.room(self._ax)
        if caption or ax.get_title("left") == self._title:
            self._caption = caption or self._caption
            stated = ", ".join(shared_parameters(keys_of(ax)))
            fitting.caption(ax, self._caption if isinstance(self._caption, str) else stated)
            self._title = ax.get_title("left")
        if legend == {"loc": _SHARED} or merged_legend(ax.figure):
            merge_legends(ax.figure)
        elif legend is not None or (self._legend and self._legend is ax.get_legend()):
            self._options = self._options if legend is None else legend
            self._legend = self._explain()
        engine = ax.figure.get_layout_engine()
        if isinstance(engine, TightLayoutEngine) and merged_legend(ax.figure):
            engine.set(rect=_above_legend(ax.figure))
        if engine is None:
            self._make_room()
            for names in _among(ax, Names):
                names.place()

    def refit(self) -> None:
        if fitting.room(self._ax) != self._room and keys_of(self._ax):
            self.write(False, None)

    def _explain(self) -> Legend | None:
        ax, narrow = self._ax, self._room[0] < NARROW
        marks = legend_marks([ax], terse=narrow)
        if not marks:
            return None
        made = self._legend_of(marks)
        if made.get_window_extent().height > _TALLEST * self._room[1] * ax.figure.dpi:
            return self._legend_of(legend_marks([ax], terse=True))
        return made

    def _legend_of(self, marks: list[Artist]) -> Legend:
        """Over filled regions a legend keeps its frame, or a key would vanish in its own colour."""
        if "loc" not in self._options:
            return fitting.legend_below(self._ax, marks, **self._options)
        filled = any(key.fills for key in keys_of(self._ax))
        own = {"handles": marks, "frameon": setting("legend.frameon", filled)}
        return fitting.legend(self._ax, **own | self._options)

    def _make_room(self) -> None:
        """A plain figure would cut the legend off. Set its margins, unless the user has."""
        figure = self._ax.figure
        if not (self._legend or self._title or merged_legend(figure)) or not isinstance(
            figure, Figure
        ):
            return
        specs = [ax.get_subplotspec() for ax in figure.axes]
        grids = [spec.get_topmost_subplotspec().get_gridspec() for spec in specs if spec]
        ours = [words.margins for ax in figure.axes for words in _among(ax, _CaptionAndLegend)]
        ours.append([rcParams[f"figure.subplot.{side}"] for side in _MARGINS])  # type: ignore[index]
        free = not any(grid.locally_modified_subplot_params() for grid in grids)  # type: ignore[attr-defined]
        if free and all(specs) and _margins(figure) in ours:
            TightLayoutEngine(pad=0.4, rect=_above_legend(figure)).execute(figure)
            self.margins = _margins(figure)


def _above_legend(figure: Any) -> tuple[float, float, float, float]:
    """The part of a figure that a shared legend leaves, which only constrained layout finds."""
    legend = merged_legend(figure)
    return 0, legend.get_window_extent().y1 / figure.bbox.height if legend else 0, 1, 1


def _among(ax: Axes, kind: type) -> list[Any]:
    return [artist for artist in ax.artists if isinstance(artist, kind)]


def _margins(figure: Figure) -> list[float]:
    return [getattr(figure.subplotpars, side) for side in _MARGINS]
