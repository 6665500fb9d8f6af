"""The picture of a phase diagram."""

from typing import Any

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation

from phasediag.continuation.chart import Chart, Line, Region, outline
from phasediag.continuation.geometry import innermost
from phasediag.errors import InputError
from phasediag.model.phases import PHASE_NAMES, UNBOUNDED
from phasediag.plotting.labels import axis_label, fixed_parameters
from phasediag.plotting.style import COLOURS, HATCH, PHASE_COLOURS, SMALL, hatch_label

SIZE = (5.2, 5.0)

_LINES: dict[str, dict[str, Any]] = {
    "continuous": {"linewidth": 1.2},
    "first order": {"linewidth": 3.0, "solid_capstyle": "butt"},
    "AT line": {"linewidth": 1.2, "linestyle": (0, (4, 2))},
    "spinodal": {"linewidth": 1.1, "linestyle": (0, (1, 1.5))},
    "metastable AT": {"linewidth": 1.1, "linestyle": (0, (4, 1.5, 1, 1.5))},
    "end of equilibrium": {"linewidth": 0.6},
}
_POINTS: dict[str, dict[str, Any]] = {
    "triple": {"marker": "o"},
    "multicritical": {"marker": "s"},
    "tricritical": {"marker": "^", "markerfacecolor": "white", "markersize": 7},
    "critical": {"marker": "o", "markerfacecolor": "white"},
    "unconverged": {"marker": "x", "markeredgecolor": "red"},
}
_LABELLED = 0.08  # The least radius, in inches, of a region that has room for its name.
_FAINT = 0.4  # The opacity of an approximate line.


class _Key(Line2D):
    """An empty line that stands for one diagram on an ax, in legends and for later diagrams."""

    def __init__(self, diagram: Chart, colour: str, label: str | None) -> None:
        super().__init__([], [], color=colour, label=label)
        self.diagram, self.named = diagram, label is not None


def plot_diagram(
    diagram: Chart,
    ax: Axes | None,
    colour: str | None = None,
    label: str | None = None,
    caption: bool = True,
    legend: bool = True,
) -> Axes:
    """See `Diagram.plot`."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
    earlier = [key.diagram for key in _keys(ax)]
    _frame(diagram, earlier, ax)
    filled = not earlier and colour is None and label is None
    colour = colour or ("black" if filled else COLOURS[len(earlier)])
    if filled:
        _fill(diagram, ax)
    _draw_lines(diagram, ax, colour)
    ax.add_line(_Key(diagram, colour, label))
    if caption:
        _caption(ax, _fixed(diagram), len(earlier))
    if legend:
        _legend(ax)
    return ax


def _keys(ax: Axes) -> list[_Key]:
    return [line for line in ax.lines if isinstance(line, _Key)]


def _frame(diagram: Chart, earlier: list[Chart], ax: Axes) -> None:
    """Set up the axes, wide enough for every diagram on them."""
    x, y, drawn = diagram.x_axis, diagram.y_axis, [*earlier, diagram]
    if any((d.x_axis.name, d.y_axis.name) != (x.name, y.name) for d in earlier):
        raise InputError("this ax holds a diagram over other axes. Draw on a new one.")
    ax.set(
        xscale="log" if x.log else "linear",
        yscale="log" if y.log else "linear",
        xlim=(min(d.x_axis.low for d in drawn), max(d.x_axis.high for d in drawn)),
        ylim=(min(d.y_axis.low for d in drawn), max(d.y_axis.high for d in drawn)),
        xlabel=axis_label(diagram.machine, x.name, (x.name, y.name)),
        ylabel=axis_label(diagram.machine, y.name, (x.name, y.name)),
    )


def _fill(diagram: Chart, ax: Axes) -> None:
    inches = min(ax.bbox.size) / ax.figure.dpi
    for region in diagram.regions:
        polygon = shapely.orient_polygons(outline(region, diagram.x_axis, diagram.y_axis))
        rings = [np.array(ring.coords).T for ring in (polygon.exterior, *polygon.interiors)]
        paths = [
            Path(np.column_stack([diagram.x_axis.value(u), diagram.y_axis.value(v)]), closed=True)
            for u, v in rings
        ]
        centre, radius = innermost(polygon)
        patch = PathPatch(Path.make_compound_path(*paths), linewidth=0, **_look(region))
        patch.set_gid(region.phase or "unconverged" if radius > 2e-4 else None)
        ax.add_artist(patch)
        name = _name(region, diagram.machine.retrieved > 1)
        if radius * inches > _LABELLED * max(len(name) / 5, 1):
            backing = {"facecolor": patch.get_facecolor(), "linewidth": 0, "pad": 1.5}
            ax.text(
                diagram.x_axis.value(centre.real),
                diagram.y_axis.value(centre.imag),
                name,
                fontsize=12 if radius * inches > _LABELLED * max(len(name) / 2, 2) else SMALL + 1,
                ha="center",
                va="center",
                bbox=None if region.replica_symmetric else backing,
            )


def _name(region: Region, counted: bool) -> str:
    """A ferromagnet whose replica symmetry is exactly known to be broken is the mixed phase."""
    if counted and region.retrieved:
        return str(region.retrieved)
    mixed = region.phase == "F" and not region.replica_symmetric and not region.approximate
    return "F (mixed)" if mixed else region.phase or "?"


def _look(region: Region) -> dict[str, Any]:
    if region.phase is None:
        return {"facecolor": "white"}
    tint = np.array(to_rgb(PHASE_COLOURS[region.phase]))
    if region.retrieved > 2:  # Each further column darkens the colour, towards a limit.
        tint *= 0.6 + 0.4 * 0.75 ** (region.retrieved - 2)
    return {"facecolor": tuple(tint), **({} if region.replica_symmetric else HATCH)}


def _draw_lines(diagram: Chart, ax: Axes, colour: str) -> None:
    for line in diagram.lines:
        alpha = _FAINT if line.approximate else None
        ax.plot(line.x, line.y, color=colour, alpha=alpha, gid=_style(line), **_LINES[_style(line)])
    for point in diagram.points:
        if point.kind in _POINTS:
            look = _point_look(point.kind)
            ax.plot(point.x, point.y, color=colour, gid=point.kind, clip_on=False, zorder=4, **look)


def _style(line: Line) -> str:
    special = {"AT": "AT line", UNBOUNDED: "end of equilibrium"}
    kind = special.get(line.kind, line.kind)
    return kind if kind in _LINES else "first order" if line.order == 1 else "continuous"


def _point_look(kind: str) -> dict[str, Any]:
    return {"linestyle": "", "markersize": 5.5, **_POINTS[kind]}


def _fixed(diagram: Chart) -> str:
    """The parameters that the axes leave alone, and a forced quadrature."""
    text = fixed_parameters(
        diagram.machine, (diagram.x_axis.name, diagram.y_axis.name), diagram.rsb
    )
    forced = diagram.quadrature != "auto"
    return f"{text},\n{diagram.quadrature.capitalize()} quadrature forced" if forced else text


def _caption(ax: Axes, text: str, earlier: int) -> None:
    """State the fixed parameters. Diagrams on one ax keep those that they have in common."""
    if earlier:
        text = ", ".join(part for part in _parts(text) if part in _parts(ax.get_title("left")))
    ax.set_title(text, loc="left", fontsize=SMALL + 1)


def _parts(caption: str) -> list[str]:
    return caption.replace(",\n", ", ").split(", ")


def _unlabelled(ax: Axes) -> list[Line2D]:
    """Among several diagrams, a key for each with no label: the parameters that set it apart."""
    keys, title, found = _keys(ax), ax.get_title("left"), []
    for number, key in enumerate(keys, 1):
        if len(keys) > 1 and not key.named:
            parts = _parts(_fixed(key.diagram)) if title else []
            own = ", ".join(part for part in parts if part not in _parts(title))
            found.append(Line2D([], [], color=key.get_color(), label=own or f"diagram {number}"))
    return found


def _legend(ax: Axes) -> None:
    """Explain every mark on the axes, below them."""
    drawn = {artist.get_gid() for artist in (*ax.lines, *ax.patches)}
    keys: list[Artist] = [
        Patch(
            facecolor=PHASE_COLOURS[phase], edgecolor="0.5", linewidth=0.4, label=f"{phase}: {name}"
        )
        for phase, name in (PHASE_NAMES | {UNBOUNDED: "no equilibrium"}).items()
        if phase in drawn
    ]
    if _keys(ax)[0].diagram.machine.retrieved > 1 and {"F", "CM"} & drawn:
        keys.append(Patch(visible=False, label="1, 2, …: units retrieved"))
    if any(patch.get_hatch() and patch.get_gid() for patch in ax.patches):
        keys.append(
            Patch(
                facecolor="white",
                linewidth=0.4,
                label=hatch_label(_keys(ax)[0].diagram.rsb),
                **HATCH,
            )
        )
    keys += [
        Line2D([], [], color="black", label=k, **look) for k, look in _LINES.items() if k in drawn
    ]
    keys += [
        Line2D([], [], color="black", label=f"{kind} point", **_point_look(kind))
        for kind in _POINTS
        if kind in drawn
    ]
    if any(line.get_alpha() == _FAINT for line in ax.lines):
        keys.append(Line2D([], [], color="black", alpha=_FAINT, label="approximate line"))
    keys += [*_unlabelled(ax), *ax.get_legend_handles_labels()[0]]
    below = ax.figure.dpi_scale_trans
    ax.legend(
        handles=keys,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -0.45, below),
        ncols=3 if len(keys) > 4 else 2,
        fontsize=SMALL,
        frameon=False,
        columnspacing=1.0,
        handletextpad=0.5,
    )
