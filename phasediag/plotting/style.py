"""The style that every picture shares, and saving one without a display."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from phasediag.arrays import Array
from phasediag.files import atomic, to_json
from phasediag.model.breaking import Rsb
from phasediag.model.phases import UNBOUNDED

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

# Tints of that palette which also differ in lightness, so that they survive greyscale.
PHASE_COLOURS = {
    "P": "#F7F4DC",
    "SG": "#9CCBEA",
    "F": "#F5CD7F",
    "CM": "#58B79C",
    UNBOUNDED: "#E3D5E0",
}

PATH_COLOUR = "#5B2C83"  # Of a training's path across a diagram.
HATCH: dict[str, Any] = {"hatch": "////", "edgecolor": "#707070", "hatch_linewidth": 0.4}


def hatch_label(rsb: Rsb) -> str:
    """What the hatching of broken replica symmetry means, in a given theory."""
    return "RSB" if rsb == "full" else "RSB: values approximate"


DPI = 200

SMALL = 8
"""The size, in points, of legends and captions."""

_SYMBOLS = {
    "temperature": "T",
    "sigma": r"\sigma",
    "rho": r"\rho",
    "kappa": r"\kappa",
    "width": "N",
    "bias": r"\mathrm{bias}",
    "gain": "g",
    "bias_std": r"\mathrm{bias\ std}",
}


def new_figure(width: float = 4.6, height: float = 3.9) -> Figure:
    """An empty figure, in inches, that needs no display and no pyplot."""
    return Figure(figsize=(width, height), layout="constrained")


@rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False})
def save_figure(figure: Figure, path: Path, record: Mapping[str, Any]) -> None:
    """Write a PNG, PDF or SVG atomically, with `record` as JSON in its metadata."""
    if layout := figure.get_layout_engine():  # Left to savefig, this costs a second drawing.
        figure.set_dpi(DPI)
        layout.execute(figure)
        figure.set_layout_engine(None)
    suffix = path.suffix.lower()
    metadata: dict[str, Any] = {"Subject" if suffix == ".pdf" else "Description": to_json(record)}
    metadata |= {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}.get(suffix, {})
    quick: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}} if suffix == ".png" else {}
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=DPI, metadata=metadata, **quick)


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
