"""Captions and legends that fit the room they have, down to one column of a journal."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerPatch
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from phasediag.plotting.settings import NARROW, setting
from phasediag.plotting.style import LEAST_TEXT, line_width

_EDGE = 0.1  # Inches that the layout keeps at the two sides of a figure.
_MOST_COLUMNS = 5
_SHORTEST = 1.2  # Inches for each column of a legend that is shared by wide panels.
_KEY = 14  # Points. Dashes scale with a line's width, so its key does too.
_LEGEND = {
    "frameon": False,
    "columnspacing": 1.0,
    "handletextpad": 0.5,
    "labelspacing": 0.3,
}
_NARROW_LEGEND = {
    "columnspacing": 0.8,
    "handletextpad": 0.4,
    "borderpad": 0.2,
    "labelspacing": 0.2,
}
_WORD = re.compile(r"(?:\\\$|\$[^$]*\$|\S)+")  # Mathematics is never broken.


def room(ax: Axes) -> tuple[float, float]:
    """The width and height, in inches, that `ax` shares with its labels, caption and legend."""
    figure, spec = ax.figure, ax.get_subplotspec()
    width, height = figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi
    if spec is None:
        return ax.bbox.width / figure.dpi + _margin(), ax.bbox.height / figure.dpi + _margin()
    part, whole = spec.get_position(figure), figure.subplotpars  # type: ignore[arg-type]
    return (
        width * part.width / (whole.right - whole.left),
        height * part.height / (whole.top - whole.bottom),
    )


def _margin() -> float:
    """About what the labels of the y axis take, with the overhang of the x axis's last number."""
    return _EDGE + 5.5 * rcParams["font.size"] / 72


def small_text(width: float = math.inf) -> float:
    """The size, in points, of captions and legends in a picture of this width."""
    usual = rcParams["font.size"]
    return max((0.7 if width < NARROW else 0.83) * usual, min(LEAST_TEXT, usual))


def caption(ax: Axes, text: str) -> None:
    """Small text above the axes, from their left edge, on as many lines as it needs."""
    width = room(ax)[0]
    size = small_text(width)
    lines = wrapped(ax.figure, text, size, width - _margin())
    ax.set_title(lines, loc="left", fontsize=size, **_line_spacing())


def heading(figure: Figure, text: str) -> None:
    """Text above all the panels, on as many lines as it needs."""
    width = figure.get_figwidth()
    size = setting("figure.titlesize", "medium" if width >= NARROW else small_text(width))
    figure.suptitle(wrapped(figure, text, size, width - _EDGE), fontsize=size, **_line_spacing())


def _line_spacing() -> dict[str, Any]:
    """matplotlib sets the lines of LaTeX's text so close that they touch."""
    return {"linespacing": 1.4} if rcParams["text.usetex"] else {}


def wrapped(figure: FigureBase, text: str, size: float | str, inches: float) -> str:
    """`text` broken to a width: after commas, and if that is not enough, between words."""
    probe = Text(fontproperties=FontProperties(size=size), figure=figure)

    def fits(line: str) -> bool:
        probe.set_text(line)
        return probe.get_window_extent().width <= inches * probe.figure.dpi

    lines: list[str] = []
    for paragraph in text.replace(",\n", ", ").splitlines():
        clauses = [paragraph] if fits(paragraph) else _clauses(paragraph)
        pieces = [piece for c in clauses for piece in ([c] if fits(c) else _WORD.findall(c))]
        lines += pieces[:1]
        for piece in pieces[1:]:
            if fits(joined := f"{lines[-1]} {piece}"):
                lines[-1] = joined
            else:
                lines.append(piece)
    return "\n".join(lines)


def _clauses(text: str) -> list[str]:
    clauses = [""]
    for word in _WORD.findall(text):
        clauses[-1] = f"{clauses[-1]} {word}".lstrip()
        clauses += [""] * word.endswith((",", ";"))
    return list(filter(None, clauses))


def legend(ax: Axes, **options: Any) -> Legend:
    """A small legend without a frame."""
    return ax.legend(**_legend_look(room(ax)[0]) | options)


def legend_below(ax: Axes, marks: Sequence[Artist], **options: Any) -> Legend:
    """A legend under the x axis's label. If it is wider than the axes, it reaches to their left."""
    figure, width = ax.figure, room(ax)[0]
    labels = ax.xaxis.get_tightbbox()
    drop = (ax.bbox.y0 - labels.y0) / figure.dpi if labels else 0
    below = ax.transAxes + ScaledTranslation(0, -max(drop, 0) - _EDGE / 4, figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    make = partial(legend, ax, borderaxespad=0, **place | options)
    made = _in_columns(make, marks, width - 2.5 * _EDGE, 1 if "ncols" in options else _MOST_COLUMNS)
    if _width(made) > width - _margin():
        made.set_loc("upper right")
        made.set_bbox_to_anchor((1, 0), below)
    return made


def shared_legend(
    figure: FigureBase, marks: Sequence[Artist], place: Any = "outside lower center"
) -> Legend:
    """One legend for all the panels."""
    width = figure.bbox.width / figure.dpi  # type: ignore[attr-defined]
    make = partial(figure.legend, loc=place, borderaxespad=0.2, **_legend_look(width))
    return _in_columns(make, marks, width - _EDGE, max(int(width / _SHORTEST), _MOST_COLUMNS))


def _in_columns(
    make: Callable[..., Legend], marks: Sequence[Artist], inches: float, most: int
) -> Legend:
    """The legend with the fewest rows that is no wider than this."""
    counts = range(min(most, len(marks)), 1, -1)
    full = {math.ceil(len(marks) / math.ceil(len(marks) / count)): None for count in counts}
    for columns in full:
        made = make(handles=marks, ncols=columns)
        if _width(made) <= inches:
            return made
        made.remove()
    return make(handles=marks)


def _width(made: Legend) -> float:
    return made.get_window_extent().width / made.figure.dpi


def _legend_look(width: float) -> dict[str, Any]:
    ours = _LEGEND | (_NARROW_LEGEND if width < NARROW else {}) | {"fontsize": small_text(width)}
    look = {name: setting(f"legend.{name}", value) for name, value in ours.items()}
    points = FontProperties(size=look["fontsize"]).get_size_in_points()
    return look | {
        "handlelength": setting("legend.handlelength", line_width(_KEY) / points),
        "title_fontsize": setting("legend.title_fontsize", look["fontsize"]),
        "handler_map": {Patch: HandlerPatch(update_func=_copy_patch)},
    }


def _copy_patch(key: Patch, patch: Patch) -> None:
    """matplotlib would leave the width of the hatching behind."""
    key.update_from(patch)
    key.set_hatch_linewidth(patch.get_hatch_linewidth())
