"""The glass that sets in by a jump, in theory and in simulation. This figure is our own."""

from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from phasediag import Diagram, Machine, diagram, solve
from phasediag.papers.plate import Plate, diagram_plate
from phasediag.plotting.fitting import legend
from phasediag.plotting.panels import merge_legends, panels
from phasediag.plotting.style import COLOURS, ink
from phasediag.simulation.planted import planted_overlaps

THRESHOLD = 4
SPARSE = Machine(units=("spin", f"ternary:{THRESHOLD}"), kappa=40, gain=1, w=0)
BELOW, ABOVE = 0.1875, 0.1945
"""Temperatures between the Kauzmann and dynamic lines, and 3% above the latter."""
N_VISIBLE, N_SWEEPS, N_SAMPLES = 4096, 1000, 3


def planted_runs(temperature: float) -> np.ndarray:
    """The overlap with the planted configuration, (sample, sweep)."""
    machine = SPARSE.replace(temperature=temperature)
    runs = (planted_overlaps(machine, N_VISIBLE, seed) for seed in range(N_SAMPLES))
    return np.array([list(islice(run, N_SWEEPS)) for run in runs])


def freezing() -> Plate:
    """The diagram of a sparse hidden layer, and Gibbs sampling on each side of its dynamic line."""
    diagrams = {
        "whole": diagram(SPARSE, ("D", 1, 6), ("temperature", 0.02, 0.6), rsb=1),
        "inset": diagram(SPARSE, ("D", 3.9, 4.1), ("temperature", 0.18, 0.198), rsb=1),
    }
    figure, (upper, lower) = panels(2, height=6.2, height_ratios=(3, 2))
    diagrams["whole"].plot(upper, caption=False, legend=False)
    upper.set_title(r"spins and ternary units, $\kappa = 40$, one step", fontsize="medium")
    _draw_inset(upper, diagrams["inset"])
    merge_legends(figure)
    plate = diagram_plate(figure, diagrams)
    return plate._replace(table=pd.concat([plate.table, *_draw_runs(lower)]))


def _draw_inset(ax: Axes, zoom: Diagram) -> None:
    """The two lines that lie 1% apart, with the machines that are simulated."""
    inset = zoom.plot(ax.inset_axes((0.62, 0.58, 0.35, 0.39)), caption=False, legend=False)
    inset.set(xlabel="", ylabel="", title="", xticks=(3.9, 4, 4.1), yticks=(0.185, 0.195))
    inset.tick_params(labelsize="small")
    inset.scatter([THRESHOLD] * 2, (BELOW, ABOVE), s=14, c=[COLOURS[0], COLOURS[1]], zorder=5)


def _draw_runs(ax: Axes) -> list[pd.DataFrame]:
    """Draw each sample's overlap, and the plateau of the theory. Returns the overlaps."""
    sweeps, tables = np.arange(1, N_SWEEPS + 1), []
    for temperature, colour, height in zip((BELOW, ABOVE), COLOURS, (0.8, 0.2), strict=False):
        for sample, overlap in enumerate(planted_runs(temperature), 1):
            ax.plot(sweeps, overlap, color=colour, linewidth=0.6, alpha=0.8)
            run = {"temperature": temperature, "sample": sample, "sweep": sweeps}
            tables.append(pd.DataFrame(run | {"overlap": overlap}))
        ax.text(0.98 * N_SWEEPS, height, f"$T = {temperature}$", color=colour, ha="right")
    plateau = solve(SPARSE.replace(temperature=BELOW)).q_plateau[0]
    line = ax.axhline(plateau, color=ink(), linestyle="--", linewidth=1)
    legend(ax, handles=[line], labels=["the plateau, in theory"], loc="upper left")
    ax.set(xlabel="sweeps", ylabel="overlap with the start", xlim=(0, N_SWEEPS), ylim=(-0.15, 1))
    ax.set_title(f"Gibbs sampling of {N_VISIBLE:,} spins, at $D = {THRESHOLD}$", fontsize="medium")
    return tables
