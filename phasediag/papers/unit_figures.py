"""Machines whose units are not all spins."""

import numpy as np

from phasediag import Diagram, Machine, diagram
from phasediag.model.named import NAMED
from phasediag.papers.plate import Plate, diagram_plate
from phasediag.plotting.latex import literal
from phasediag.plotting.panels import merge_legends, panels, small_panel
from phasediag.plotting.style import ink

KINDS = {
    "spin": Machine(),
    "Bernoulli": Machine(units="bernoulli"),
    "ternary, D = 0.8": Machine(units="ternary:0.8"),
    "spin–Gaussian": Machine(units=("spin", "gaussian")),
    "Bernoulli–ReLU": Machine(units=("bernoulli", "relu")),
    "Gaussian, σ = 0.3": Machine(units="gaussian", sigma=0.3),
}


def hopfield() -> Plate:
    """The diagram of Amit, Gutfreund and Sompolinsky, who follow the retrieval of one pattern."""
    d = _usual("hopfield")
    figure, [ax] = panels()
    d.plot(ax, caption=False).set(xlabel=r"load, $\kappa$")
    return diagram_plate(figure, {"hopfield": d})


def compositional() -> Plate:
    """How many hidden units Tubiana and Monasson's machine retrieves together."""
    d = _usual("tubiana-monasson")
    figure, [ax] = panels()
    d.plot(ax, caption=False).set(xlabel="fraction of nonzero weights, $p$", ylabel="visible bias")
    return diagram_plate(figure, {"tubiana-monasson": d})


def units() -> Plate:
    """One RBM under each kind of unit."""
    x, y = ("w", 0, 3), ("temperature", 0, 2.4)
    diagrams = {name: diagram(machine, x, y) for name, machine in KINDS.items()}
    figure, axes = panels(3, 2, shared=True)
    for ax, (name, d) in zip(axes, diagrams.items(), strict=True):
        small_panel(d.plot(ax, caption=False, legend=False), literal(name))
        ax.set(xlabel="$w$" * bool(ax.get_xlabel()), ylabel="$T$" * bool(ax.get_ylabel()))
    merge_legends(figure, without=["unbounded: no equilibrium"])  # Its region says so.
    return diagram_plate(figure, diagrams)


def soft_units() -> Plate:
    """Spins beside the soft units of Barra and others, whose prior needs T = 1."""
    machine, omega = Machine.named("hopfield", units="spin,soft:1", T=1), ("omega", 0.01, 1)
    glass = diagram(machine.replace(retrieved=0, kappa=1), omega, ("gain", 0, 1.4))
    stored = machine.replace(gain=2, kappa=0.01)
    capacity = diagram(stored, ("omega", 0.3, 1), ("kappa", 1e-3, 0.13), start="F")
    figure, [upper, lower] = panels(2)
    small_panel(glass.plot(upper, caption=False, legend=False), r"glass line, $\kappa=1$")
    upper.tick_params(labelbottom=True)
    small_panel(capacity.plot(lower, caption=False, legend=False), "capacity, $g=2$")
    upper.set(xlabel=r"$\Omega$", ylabel="gain, $g$")
    lower.set(ylabel=r"load, $\kappa$")
    merge_legends(figure)
    return diagram_plate(figure, {"glass": glass, "capacity": capacity})


def two_laws() -> Plate:
    """Two equal modes, sparse below and binary above. At their onset they mix if κ(1/p − 3) > 2."""
    machine = Machine(law="sparse:0.2,binary", sigma=0.3, w=(1.2, 1.2))
    d = diagram(machine, ("p", 0.02, 0.36), ("kappa", 0.04, 10, "log"))
    figure, [ax] = panels()
    d.plot(ax, caption=False, legend=False).set(xlabel="fraction of nonzero visible loadings, $p$")
    kappa = np.geomspace(0.04, 10, 100)
    label = r"$\kappa(1/p-3)=2$"
    ax.plot(1 / (3 + 2 / kappa), kappa, ":", color=ink(), label=label, scalex=False, scaley=False)
    merge_legends(figure)
    return diagram_plate(figure, {"two-laws": d})


def _usual(name: str) -> Diagram:
    _, x, y, spinodals = NAMED[name]
    return diagram(Machine.named(name), x, y, spinodals=spinodals)
