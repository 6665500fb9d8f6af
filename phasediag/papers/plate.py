"""A figure of the gallery with its numbers, and diagrams laid over one another."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phasediag import Diagram
from phasediag.plotting.latex import literal
from phasediag.plotting.panels import merge_legends, panels, small_panel
from phasediag.plotting.style import COLOURS


class Plate(NamedTuple):
    """A figure, the numbers that it shows, and the parameters that made them."""

    figure: Figure
    table: pd.DataFrame
    parameters: Mapping[str, Any]


def diagram_plate(figure: Figure, diagrams: Mapping[str, Diagram]) -> Plate:
    """The plate of a figure of named diagrams. Its table has a row per point of each line."""
    rows = [
        {"diagram": name, "line": number, "kind": line.kind, "order": line.order}
        | {d.x_axis.name: x, d.y_axis.name: y}
        for name, d in diagrams.items()
        for number, line in enumerate(d.lines, 1)
        for x, y in zip(line.x, line.y, strict=True)
    ]
    machines = {name: d.machine.to_dict() for name, d in diagrams.items()}
    return Plate(figure, pd.DataFrame(rows), machines)


def grid_plate(diagrams: Mapping[str, Diagram], **axes_settings: Any) -> Plate:
    """Four named diagrams in a grid with one legend. Each panel gets the `axes_settings`."""
    figure, axes = panels(2, 2, shared=True)
    for ax, (name, d) in zip(axes, diagrams.items(), strict=True):
        d.plot(ax, caption=False, legend=False).set(**axes_settings)
        small_panel(ax, name)
    merge_legends(figure)
    return diagram_plate(figure, diagrams)


def overlay(ax: Axes, diagrams: Mapping[str, Diagram], legend: bool = False) -> None:
    """Lay diagrams over w and T on one another, and name the phases in their corners."""
    for (label, d), colour in zip(diagrams.items(), COLOURS, strict=False):
        d.plot(ax, colour=colour, label=literal(label), caption=False, legend=legend)
    for w, temperature in ((0.35, 1.75), (0.35, 0.45), (2.65, 1.45)):
        phases = sorted({d.phase_at(w, temperature) for d in diagrams.values()})
        ax.text(w, temperature, " or ".join(phases), fontsize="large", ha="center", va="center")
