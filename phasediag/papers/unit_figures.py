"""Machines whose units are not all spins."""

from phasediag import Diagram, Machine, diagram
from phasediag.model.named import NAMED
from phasediag.papers.plate import Plate, diagram_plate, typeset
from phasediag.plotting.panels import merge_legends, panels, small_panel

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
        small_panel(d.plot(ax, caption=False, legend=False), typeset(name))
        ax.set(xlabel="$w$" * bool(ax.get_xlabel()), ylabel="$T$" * bool(ax.get_ylabel()))
    merge_legends(figure, without=["unbounded: no equilibrium"])  # Its region says so.
    return diagram_plate(figure, diagrams)


def _usual(name: str) -> Diagram:
    _, x, y, spinodals = NAMED[name]
    return diagram(Machine.named(name), x, y, spinodals=spinodals)
