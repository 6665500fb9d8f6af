"""What EPS lacks: transparency, and a place for metadata."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import Collection
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

RECORD = "%phasediag: "
"""The start of each comment line that holds a piece of the record."""

_PIECE = 200  # A line of PostScript's comments may have 255 characters.
_PAINTS = {
    Line2D: ("color", "markerfacecolor", "markeredgecolor"),
    Patch: ("facecolor", "edgecolor"),
    Collection: ("facecolor", "edgecolor"),
}


@contextmanager
def opaque(figure: Figure) -> Iterator[None]:
    """For a while, give what is translucent the colour that it has over the figure's ground."""
    ground, kept = np.array(to_rgb(figure.get_facecolor())), []
    for kind, paints in _PAINTS.items():
        artist: Any
        for artist in figure.findobj(kind):
            if (alpha := artist.get_alpha()) is not None and np.ndim(alpha) == 0 and 0 < alpha < 1:
                own = {paint: getattr(artist, f"get_{paint}")() for paint in paints}
                kept.append((artist, own | {"alpha": alpha}))
                artist.set(alpha=None, **{k: _mixed(c, alpha, ground) for k, c in own.items()})
    try:
        yield
    finally:
        for artist, own in kept:
            artist.set(**own)


def _mixed(paint: Any, alpha: float, ground: np.ndarray) -> Any:
    colours = [
        tuple(alpha * colour[:3] + (1 - alpha) * ground)
        for colour in to_rgba_array(paint)
        if colour[3]
    ]
    return colours[0] if len(colours) == 1 else colours or "none"


def add_record(path: Path, record: str) -> None:
    """Put `record`, which is ASCII on one line, into comments after an EPS file's header."""
    pieces = (record[start : start + _PIECE] for start in range(0, len(record), _PIECE))
    comments, end = "".join(f"{RECORD}{piece}\n" for piece in pieces), b"%%EndComments"
    head, _, body = path.read_bytes().partition(end)
    path.write_bytes(head + end + b"\n" + comments.encode() + body.lstrip())
