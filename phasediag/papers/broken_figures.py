"""What breaking replica symmetry changes. These figures are our own."""

import numpy as np
import pandas as pd

from phasediag import Machine, diagram, solve
from phasediag.papers.plate import Plate, diagram_plate
from phasediag.plotting.fitting import legend
from phasediag.plotting.panels import merge_legends, panels, small_panel
from phasediag.plotting.style import COLOURS, hatch_label

GLASS = Machine(w=0)
_TITLE = r"RBM, $w = 0$, $\kappa = \sigma = 1$"


def exact_diagram() -> Plate:
    """The RBM's diagram under replica symmetry, and in Parisi's full solution."""
    x, y = ("w", 0, 3), ("temperature", 0, 2)
    diagrams = {"replica symmetric": diagram(x=x, y=y), "full RSB": diagram(x=x, y=y, rsb="full")}
    figure, axes = panels(2)
    titles = ("replica symmetric: approximate where hatched", "full RSB: exact throughout")
    for ax, d, title in zip(axes, diagrams.values(), titles, strict=True):
        small_panel(d.plot(ax, caption=False, legend=False), title)
    merge_legends(figure, without=[hatch_label(0)])  # The upper title says that.
    return diagram_plate(figure, diagrams)


def overlaps() -> Plate:
    """The glass's q(x) at several temperatures."""
    x, tables = np.linspace(0, 1, 201), []
    figure, [ax] = panels()
    for temperature, colour in zip((0.1, 0.3, 0.5, 0.7, 0.9), COLOURS, strict=False):
        q = solve(GLASS.replace(temperature=temperature), rsb="full").q_of(x)[0]
        ax.plot(x, q, color=colour, label=f"$T = {temperature}$")
        tables.append(pd.DataFrame({"temperature": temperature, "x": x, "q": q}))
    ax.set(xlabel="$x$", ylabel="$q(x)$", xlim=(0, 1), ylim=(0, 1))
    ax.set_title(_TITLE, fontsize="medium")
    legend(ax, loc="center left", bbox_to_anchor=(1, 0.5))
    return Plate(figure, pd.concat(tables), {"machine": GLASS.to_dict()})


def steps() -> Plate:
    """How the glass's free energy with k steps rises to that of the full solution."""
    counts, tables = np.arange(6), []
    figure, [ax] = panels()
    for temperature, colour, marker in zip((0, 0.2, 0.5), COLOURS, "os^", strict=False):
        machine = GLASS.replace(temperature=temperature)
        f = np.array([solve(machine, rsb=k).free_energy for k in counts.tolist()])
        full = solve(machine, rsb="full").free_energy
        ax.semilogy(counts, full - f, marker=marker, color=colour, label=f"$T = {temperature}$")
        tables.append(pd.DataFrame({"temperature": temperature, "k": counts, "f": f, "full": full}))
    ax.set(xlabel="steps of breaking, $k$", ylabel=r"$f_\mathrm{full} - f_k$")
    ax.set_title(_TITLE, fontsize="medium")
    legend(ax)
    return Plate(figure, pd.concat(tables), {"machine": GLASS.to_dict()})
