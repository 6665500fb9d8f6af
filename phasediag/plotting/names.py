"""The names of a diagram's regions, which keep clear of every line.

They are placed each time that the axes are drawn. Only then is it known how large the axes are,
which part of the plane they show, and what else has been drawn on them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text

from phasediag.arrays import Array
from phasediag.continuation.geometry import innermost
from phasediag.plotting.style import LEAST_TEXT, line_width

_CLEAR = 1.0  # Points, between a name and anything else.
_TRIED = 48  # Places along each side of a region, where its middle has no room.
_TIED = 0.8  # Along a strip, many places have this much of the best one's room. The middle wins.
_AMONG = 12  # A name is no taller than this part of the axes' shorter side.
_MARGIN = 18.0  # Points. A name outside the frame lies this close to its region.
_CALLOUT: dict[str, Any] = {"facecolor": "white", "edgecolor": "black", "lw": 0.4, "pad": 1.5}


@dataclass
class _Name:
    """A region's text and its look, the line that may lead to it, and how it was last left here."""

    rings: list[Array]  # The region's outline, and then those of its holes: each (vertex, 2).
    text: Text
    look: dict[str, Any]
    leader: Line2D | None
    left: tuple[Any, ...] = ()

    @property
    def state(self) -> tuple[Any, ...]:
        return self.text.get_position(), self.text.get_fontsize(), self.text.get_visible()


class Names(Artist):
    """Draws nothing, but comes first, and moves each name to where it has room.

    A name shrinks if it must, and is hidden if it still does not fit. One that the user has
    moved, resized or hidden is left alone.
    """

    zorder = -100

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self.ax = ax
        self._names: list[_Name] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def add(self, rings: list[Array], text: Text, look: dict[str, Any], *, needed: bool) -> None:
        """Look after a text. One that is `needed` but fits nowhere is called out, in a box.

        That lies outside the frame if it can, where it cannot be taken for another region's name.
        """
        leader = None
        if needed:
            dot: dict[str, Any] = {"marker": "o", "markevery": [0], "markersize": 2, "mew": 0}
            leader = Line2D([], [], color=text.get_color(), lw=line_width(0.5), zorder=3, **dot)
            leader.set_clip_on(False)
            self.ax.add_artist(leader).set_in_layout(False)
        text.set(in_layout=False, **look)
        self._names.append(name := _Name(rings, text, look, leader))
        name.left = name.state

    def draw(self, renderer: Any) -> None:
        self.place(renderer)

    def place(self, renderer: Any = None) -> None:
        """Put every name in the roomiest part of its region, as the axes now stand."""
        ax = self.ax
        ours = [name for name in self._names if name.state == name.left and name.text.axes]
        own = {id(artist) for name in ours for artist in (name.text, name.leader)}
        taken = shapely.union_all(list(_obstacles(ax, own, renderer)))
        free, unplaced = shapely.box(*ax.bbox.extents) - taken, []
        for name in ours:
            room = _largest(_area(ax, name.rings) & free)
            if name.leader:
                name.leader.set_data([], [])
                name.text.set(**name.look)
            if box := self._fit(name.text, room, None, renderer):
                free -= box
            elif name.leader:
                unplaced.append((name, name.leader))
        for name, leader in unplaced:
            area = _largest(_area(ax, name.rings) & shapely.box(*ax.bbox.extents))
            shown = {other.text.get_text() for other in ours if other.text.get_visible()}
            if not area.is_empty and name.text.get_text() not in shown:
                centre = innermost(area)[0]
                target = shapely.Point(centre.real, centre.imag)
                margin = _margin_beside(ax, area, renderer)
                places = (self._fit(name.text, r, target, renderer) for r in (margin, free))
                if box := next(filter(None, places), None):
                    name.text.set(color="black", bbox=_CALLOUT)
                    line = shapely.shortest_line(target, box.buffer(-_CLEAR * ax.figure.dpi / 72))
                    leader.set_data(*ax.transData.inverted().transform(line.coords).T)
                    free -= box | line.buffer(1)
        for name in ours:
            name.left = name.state

    def _fit(self, text: Text, room: Any, near: Any, renderer: Any) -> Any:
        """Move a text into `room`, at the largest size that fits. Returns its box, or None."""
        ax, point = self.ax, self.ax.figure.dpi / 72
        least = min(LEAST_TEXT, rcParams["font.size"])
        most = max(min(1.2 * rcParams["font.size"], min(ax.bbox.size) / point / _AMONG), least)
        sizes = [least] if near else dict.fromkeys([most, (most + least) / 2, least])
        clear = _CLEAR + _CALLOUT["pad"] * bool(near)
        text.set_visible(True)
        for size in () if room.is_empty else sizes:
            text.set_fontsize(size)
            half = np.divide(text.get_window_extent(renderer).size, 2) + clear * point
            if (centre := _place_for(half, room, near)) is not None:
                text.set_position(tuple(ax.transData.inverted().transform(centre)))
                return shapely.box(*centre - half, *centre + half)
        text.set_visible(False)
        return None


def _place_for(half: Array, room: Any, near: Any) -> Array | None:
    """The centre of a box inside `room`: the furthest from its edge, or the nearest to a point."""
    shapely.prepare(room)
    if near is None:
        middle, radius = innermost(room)
        centre = np.array([middle.real, middle.imag])
        if room.contains(room.centroid.buffer(_TIED * radius)):
            centre = np.array(room.centroid.coords[0])
        if room.contains(shapely.box(*centre - 1.3 * half, *centre + 1.3 * half)):
            return centre
    low, high = np.reshape(room.bounds, (2, 2))
    steps = np.linspace(low + half, high - half, _TRIED * (2 if near else 1))
    x, y = (grid.ravel() for grid in np.meshgrid(*steps.T))
    centres = np.column_stack([x, y])[shapely.contains_xy(room, x, y)]
    boxes = shapely.box(*(centres - half).T, *(centres + half).T)
    fit = shapely.contains(room, boxes)
    if not fit.any():
        return None
    if near:
        return centres[fit][shapely.distance(boxes[fit], near).argmin()]
    gaps = shapely.distance(boxes[fit], room.boundary)
    best = centres[fit][gaps >= _TIED * gaps.max()]
    return best[np.hypot(*(best - room.centroid.coords[0]).T).argmin()]


def _area(ax: Axes, rings: list[Array]) -> Any:
    """A region on the screen."""
    shell, *holes = map(ax.transData.transform, rings)
    return shapely.Polygon(shell, holes).buffer(0)


def _margin_beside(ax: Axes, area: Any, renderer: Any) -> Any:
    """The free room outside the frame, beside an area that touches it. It lies in no region."""
    frame, reach = shapely.box(*ax.bbox.extents), _MARGIN * ax.figure.dpi / 72
    if area.distance(frame.boundary) > 1:
        return shapely.Polygon()
    titles = [child for child in ax.get_children() if isinstance(child, Text)]
    words = [*ax.get_xticklabels(), *ax.get_yticklabels(), ax.xaxis.label, ax.yaxis.label, *titles]
    shown = (text for text in words if text.get_visible() and text.get_text())
    taken = [shapely.box(*text.get_window_extent(renderer).extents) for text in shown]
    taken += [shapely.box(*other.bbox.extents) for other in ax.figure.axes]
    return (area.buffer(reach) & shapely.box(*ax.figure.bbox.extents)) - shapely.union_all(taken)


def _largest(shape: Any) -> shapely.Polygon:
    """The piece that is roomiest, by its area over its perimeter."""
    pieces = [piece for piece in shapely.get_parts(shape) if piece.area]
    return max(pieces, key=lambda piece: piece.area / piece.length, default=shapely.Polygon())


def _obstacles(ax: Axes, own: set[int], renderer: Any) -> Iterator[Any]:
    """What the lines, markers, texts, insets and legend of `ax` cover on the screen."""
    point = ax.figure.dpi / 72
    for artist in ax.get_children():
        if id(artist) in own or not artist.get_visible():
            continue
        if isinstance(artist, Line2D):
            vertices = artist.get_transform().transform(artist.get_xydata())
            if artist.get_linestyle() != "None":
                yield _stroke(vertices, artist.get_linewidth() * point)
            if artist.get_marker() not in ("None", "none", "", " "):
                yield _dots(vertices, (artist.get_markersize() + 1) * point)
        elif isinstance(artist, LineCollection):
            width = np.max(artist.get_linewidth()) * point
            for segment in filter(len, artist.get_segments()):
                yield _stroke(artist.get_transform().transform(segment), width)
        elif isinstance(artist, PathCollection):
            places = artist.get_offset_transform().transform(artist.get_offsets())
            yield _dots(places, artist.get_sizes().max(initial=0) ** 0.5 * point)
        elif artist in ax.texts or artist is ax.get_legend():
            yield shapely.box(*artist.get_window_extent(renderer).extents)
        elif isinstance(artist, Axes) and (box := artist.get_tightbbox(renderer)):
            yield shapely.box(*box.extents)


def _stroke(vertices: Array, width: float) -> Any:
    """A line of this width, with a gap at each vertex that is not finite."""
    runs = np.split(vertices, np.flatnonzero(~np.isfinite(vertices).all(axis=1)))
    runs = [run[np.isfinite(run).all(axis=1)] for run in runs]
    lines = shapely.MultiLineString([run for run in runs if len(run) > 1])
    return lines.simplify(0.1, preserve_topology=False).buffer(width / 2, quad_segs=2)


def _dots(places: Array, size: float) -> Any:
    """Markers of this size. Those in one cell of half that size count once, since many cost."""
    cell = max(size / 2, 1)
    cells = np.unique(np.round(places[np.isfinite(places).all(axis=1)] / cell), axis=0)
    return shapely.union_all(shapely.box(*(cell * (cells - 1.5)).T, *(cell * (cells + 1.5)).T))
