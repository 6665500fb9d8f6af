"""The RBM's diagrams: the review's two, and two of our own."""

from typing import Any

import numpy as np
import pandas as pd

from phasediag import Machine, diagram, solve, verify
from phasediag.papers.plate import Plate, diagram_plate, grid_plate
from phasediag.plotting.fitting import legend
from phasediag.plotting.panels import panels
from phasediag.plotting.style import COLOURS, ink, line_width

LAWS = ("gaussian", "binary", "laplace", "sparse:0.1")


def rbm() -> Plate:
    """The RBM's phases, with the AT line."""
    d = diagram(Machine(), x=("w", 0, 3), y=("temperature", 0, 2))
    figure, [ax] = panels()
    d.plot(ax, caption=False)
    return diagram_plate(figure, {"rbm": d})


def laws() -> Plate:
    """One mode against a composition, law by law."""
    machines = {law: Machine(w=(1, 0.9), law=law) for law in LAWS}
    diagrams = {
        law: diagram(machine, x=("w", 0, 4), y=("temperature", 0, 3))
        for law, machine in machines.items()
    }
    return grid_plate(diagrams, xlabel=r"$w_1/\sigma$", ylabel=r"$T/\sigma$")


def kappa() -> Plate:
    """The RBM's phases against the ratio of its widths."""
    machine = Machine(w=(1, 0.9), law="sparse:0.2", temperature=0.5)
    d = diagram(machine, x=("kappa", 0.01, 100, "log"), y=("w", 0.5, 2.5))
    figure, [ax] = panels()
    d.plot(ax, caption=False).set(xlabel=r"$\kappa = N_1/N_0$", ylabel=r"$w_1/\sigma$")
    return diagram_plate(figure, {"kappa": d})


def simulation() -> Plate:
    """Gibbs sampling of drawn RBMs, laid over the theory."""
    machine = Machine(w=1.7, sigma=0.7, law="binary")
    plan: dict[str, Any] = {"sizes": (32, 96, 288), "samples": 8, "sweeps": 64, "seed": 0}
    rows = []
    for temperature in (0.8, 1.1, 1.4, 1.6, 1.9, 2.2):
        check = verify(machine.replace(temperature=temperature), **plan)
        for name in ("m_squared_1", "energy"):
            found = check.observables[name]
            point = {"observable": name, "temperature": temperature, "theory": found.theory}
            rows += [
                point | {"size": size, "value": value, "error": error}
                for size, value, error in zip(found.sizes, found.values, found.errors, strict=True)
            ]
    table, fine = pd.DataFrame(rows), np.linspace(0.7, 2.3, 161)
    states = [solve(machine.replace(temperature=temperature)) for temperature in fine]

    figure, (top, bottom) = panels(2)
    top.plot(
        fine,
        [state.m[0, 0] ** 2 for state in states],
        color=ink(),
        lw=line_width(1),
        label="theory",
    )
    bottom.plot(fine, [state.energy for state in states], color=ink(), lw=line_width(1))
    for ax, name, label in ((top, "m_squared_1", "$m^2$"), (bottom, "energy", "energy per spin")):
        sizes = table[table.observable == name].groupby("size")
        for (size, own), colour, marker in zip(sizes, COLOURS, "os^", strict=False):
            points, key = (own.temperature, own.value, own.error), f"$N_0 = {size}$"
            ax.errorbar(*points, fmt=marker, color=colour, ms=3.5, elinewidth=0.8, label=key)
        ax.set(xlabel="$T$", ylabel=label)
    legend(top)
    return Plate(figure, table, {"machine": machine.to_dict(), **plan})
