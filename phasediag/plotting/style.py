"""The style that every picture shares, and saving one without a display."""

import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import Collection
from matplotlib.colors import to_rgb, to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter

from phasediag.arrays import Array
from phasediag.model.breaking import Rsb
from phasediag.model.phases import ABSENT, UNBOUNDED
from phasediag.plotting.latex import latex_errors, require_latex
from phasediag.plotting.settings import asked_size, is_stated, setting
from phasediag.runtime.files import atomic, to_json

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
_OKABE_ITO = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")


class _Palette:
    """The colours of successive curves: the user's cycle, or else Okabe and Ito's. They repeat."""

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(_OKABE_ITO)))

    def __getitem__(self, index: int) -> Any:
        cycle = setting("axes.prop_cycle", None)
        colours = (cycle.by_key().get("color") if cycle else None) or _OKABE_ITO
        return colours[index % len(colours)]


COLOURS = _Palette()

# Tints of that palette which also differ in lightness, so that they survive greyscale.
PHASE_COLOURS = {
    "P": "#F7F4DC",
    "SG": "#9CCBEA",
    "F": "#F5CD7F",
    "CM": "#58B79C",
    UNBOUNDED: "#E3D5E0",
    ABSENT: "#FFFFFF",
}
_GREYS = {"P": 0.98, "SG": 0.72, "F": 0.85, "CM": 0.59, UNBOUNDED: 0.46, ABSENT: 1.0}
_DIMMED = 0.4  # What is left of a tint on a dark background, where lines and text are light.

PATH_COLOUR = "#5B2C83"  # Of a training's path across a diagram.


def hatch() -> dict[str, Any]:
    """The keywords of the hatching that marks broken replica symmetry."""
    return {
        "hatch": "////",
        "edgecolor": setting("hatch.color", "#707070"),
        "hatch_linewidth": setting("hatch.linewidth", 0.4),
    }


def hatch_label(rsb: Rsb, partly_exact: bool = False) -> str:
    """What the hatching of broken replica symmetry means, in a given theory."""
    if rsb == "full":
        return "RSB"
    return "RSB: exact up to Gardner" if partly_exact else "RSB: values approximate"


DPI = 200
_SCREEN_DPI = 110

LEAST_TEXT = 7
"""Text is not shrunk below this many points, which is about the least that journals take."""

SMALL = 8
"""The size, in points, of legends and captions."""

RECORD = "%phasediag: "
"""The start of each comment in an EPS file that holds a piece of the record."""

_PIECE = 200  # A line of PostScript's comments may have 255 characters.
_PAINTS = {
    Line2D: ("color", "markerfacecolor", "markeredgecolor"),
    Patch: ("facecolor", "edgecolor"),
    Collection: ("facecolor", "edgecolor"),
}

_SYMBOLS = {
    "temperature": "T",
    "beta": r"\beta",
    "sigma": r"\sigma",
    "rho": r"\rho",
    "kappa": r"\kappa",
    "width": "N",
    "bias": r"\mathrm{bias}",
    "gain": "g",
    "omega": r"\Omega",
    "field": "h",
    "field_bar": r"\bar h",
    "bias_std": r"\mathrm{bias\ std}",
}


def ink() -> Any:
    """The colour of a line that stands for no series: black, unless the user's style differs."""
    return setting("lines.color", rcParams["text.color"])


def background(ax: Axes) -> Any:
    """The colour behind what is drawn on `ax`. Clear axes are taken to contrast with the text."""
    own = ax.get_facecolor()
    return own if to_rgba(own)[3] else "white" if is_dark(rcParams["text.color"]) else "black"


def blend(colour: Any, behind: Any, opacity: float) -> Any:
    """The solid colour of a translucent one over another. It is the same in a legend and in EPS."""
    pairs = zip(to_rgb(colour), to_rgb(behind), strict=True)
    return tuple(float(opacity * front + (1 - opacity) * back) for front, back in pairs)


def phase_colours() -> dict[str, Any]:
    """The phases' tints in the user's style: dim under light text, and grey if its curves are."""
    grey = all(np.ptp(to_rgb(colour)) == 0 for colour in COLOURS)
    dim = 1 if is_dark(rcParams["text.color"]) else _DIMMED
    return {
        phase: tuple(dim * part for part in ((_GREYS[phase],) * 3 if grey else to_rgb(tint)))
        for phase, tint in PHASE_COLOURS.items()
    }


def is_dark(colour: Any) -> bool:
    """Whether white shows better on this colour than black does."""
    return bool(np.dot(to_rgb(colour), (0.299, 0.587, 0.114)) < 0.4)


def line_width(points: float) -> float:
    """A width that is `points` by default, and keeps its ratio to the user's lines.linewidth."""
    return points * rcParams["lines.linewidth"] / 1.5


def figure_width(usual: float) -> float:
    """The width, in inches, that `new_figure` will give. A plot arranges its panels by it."""
    return (*asked_size(), usual)[0]


class Refitted(Artist):
    """Stands, unseen, for something on an ax that depends on the figure's size."""

    def __init__(self) -> None:
        super().__init__()
        self.set_in_layout(False)

    def refit(self) -> None:
        """Called before a figure of `new_figure` is laid out."""


class _Layout(ConstrainedLayoutEngine):
    def execute(self, fig: Figure) -> Any:
        for artist in [artist for ax in fig.axes for artist in ax.artists]:
            if isinstance(artist, Refitted):
                artist.refit()
        return super().execute(fig)


# fontTools remarks on the dates in matplotlib's own mathematical fonts whenever it embeds one.
logging.getLogger("fontTools.ttLib.tables._h_e_a_d").addFilter(
    lambda record: "timestamp" not in record.getMessage()
)


class _Figure(Figure):
    """Embeds TrueType fonts in PDF and EPS. Journals reject Type 3, matplotlib's default."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with rc_context(_font_types(self)), latex_errors():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows the figure, even before pyplot has been used."""
        return screen_picture(self)


def _font_types(figure: Figure) -> dict[Any, int]:
    """Type 42, unless the user has chosen. It cannot hold an OpenType font's PostScript outlines.

    Such an EPS file does not open at all, so there the user's 42 yields too.
    """
    usual = 42 if rcParams["text.usetex"] or _all_truetype(figure) else 3
    types = {key: usual for key in ("pdf.fonttype", "ps.fonttype") if not is_stated(key)}
    return types | ({"ps.fonttype": 3} if usual == 3 else {})


def _all_truetype(figure: Figure) -> bool:
    """Whether all the figure's fonts have TrueType outlines, whose table maxp is of version 1."""
    fonts = {text.get_fontproperties() for text in figure.findobj(Text) if text.get_text()}
    if rcParams["mathtext.fontset"] == "custom":
        patterns = rcParams.find_all(r"^mathtext\.(rm|it|bf)$").values()
        fonts |= set(map(FontProperties, patterns))
    files = set()
    for font in fonts:
        for family in font.get_family():
            (own := font.copy()).set_family(family)
            files.add(findfont(own))
    tables = (get_font(file).get_sfnt_table("maxp") for file in files)
    return all(table and table["version"][0] == 1 for table in tables)


def new_figure(width: float = 4.6, height: float = 3.9, *, pyplot: bool = False) -> Figure:
    """An empty figure, which needs no display unless it is to be one of pyplot's.

    The size, in inches, yields to the user's. If they gave only a width, the shape is kept.
    """
    require_latex()
    asked = asked_size() or (width,)
    size = (asked[0], (*asked, height * asked[0] / width)[1])
    if pyplot:
        from matplotlib.pyplot import figure

        return figure(FigureClass=_Figure, figsize=size, layout=_Layout())
    return _Figure(figsize=size, layout=_Layout())


@latex_errors()
@rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False})
def save_figure(figure: Figure, path: Path, record: Mapping[str, Any]) -> None:
    """Write a `new_figure` as PNG, PDF, SVG or EPS, atomically, with `record` in its metadata."""
    suffix, text = path.suffix.lower(), to_json(record)
    require_latex([suffix])
    dpi = setting("savefig.dpi", setting("figure.dpi", DPI))
    if layout := figure.get_layout_engine():  # Left to savefig, this costs a second drawing.
        figure.set_dpi(dpi)
        layout.execute(figure)
        figure.set_layout_engine(None)
    options: dict[str, Any] = {
        ".png": {"metadata": {"Description": text}, "pil_kwargs": {"compress_level": 3}},
        ".pdf": {"metadata": {"Subject": text, "CreationDate": None}},
        ".svg": {"metadata": {"Description": text, "Date": None}},
        ".eps": {},
    }
    drawn = io.BytesIO()  # Given a path, matplotlib leaves a PDF open if the disk fills.
    with opaque(figure) if suffix == ".eps" else nullcontext():
        figure.savefig(drawn, format=suffix[1:], dpi=dpi, **options[suffix])
    picture = drawn.getvalue()
    with atomic(path) as scratch:
        scratch.write_bytes(_with_record(picture, text) if suffix == ".eps" else picture)


@contextmanager
def opaque(figure: Figure) -> Iterator[None]:
    """For a while, give what is translucent the colour that it has over its axes' background.

    A key in a legend of the whole figure is blended as on the first axes.
    """
    kept = []
    for kind, paints in _PAINTS.items():
        artist: Any
        for artist in figure.findobj(kind):
            if (alpha := artist.get_alpha()) is not None and np.ndim(alpha) == 0 and 0 < alpha < 1:
                behind = background(artist.axes or figure.axes[0])
                own = {paint: getattr(artist, f"get_{paint}")() for paint in paints}
                kept.append((artist, own | {"alpha": alpha}))
                artist.set(alpha=None, **{k: _solid(c, behind, alpha) for k, c in own.items()})
    try:
        yield
    finally:
        for artist, own in kept:
            artist.set(**own)


def _solid(paint: Any, behind: Any, alpha: float) -> Any:
    colours = [blend(colour, behind, alpha) for colour in to_rgba_array(paint) if colour[3]]
    return colours[0] if len(colours) == 1 else colours or "none"


def _with_record(eps: bytes, record: str) -> bytes:
    """Put `record`, which is ASCII on one line, into comments after an EPS file's header."""
    pieces = (record[start : start + _PIECE] for start in range(0, len(record), _PIECE))
    comments, end = "".join(f"{RECORD}{piece}\n" for piece in pieces), b"%%EndComments"
    head, _, body = eps.partition(end)
    return head + end + b"\n" + comments.encode() + body.lstrip()


def screen_picture(figure: Figure) -> bytes:
    """The figure as a PNG for a notebook."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=setting("figure.dpi", _SCREEN_DPI))
    return picture.getvalue()


def symbol(axis: str) -> str:
    """The mathtext of an axis's name, without dollars: `sigma2` gives σ₂."""
    stem = axis.rstrip("0123456789")
    index = axis[len(stem) :]
    return _SYMBOLS.get(stem, stem) + (f"_{{{index}}}" if index else "")


def plain_ticks(axis: Axis, multiples: tuple[int, ...]) -> None:
    """Label a logarithmic axis in plain digits, at these multiples of each power of ten."""
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def scale_of(values: Array) -> str:
    """A geometric progression is drawn on a logarithmic axis."""
    if len(values) < 3 or values[0] <= 0:
        return "linear"
    return "log" if np.allclose(values[1:] / values[:-1], values[1] / values[0], 1e-9) else "linear"
