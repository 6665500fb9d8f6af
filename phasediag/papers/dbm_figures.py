"""The poster's diagrams of deep machines."""

from functools import cache

import numpy as np
import pandas as pd

from phasediag import Diagram, Machine, diagram
from phasediag.papers.claim import Theory
from phasediag.papers.onsets import rho_star
from phasediag.papers.plate import Plate, diagram_plate, grid_plate, overlay
from phasediag.papers.rbm_figures import LAWS
from phasediag.plotting.fitting import legend
from phasediag.plotting.latex import literal
from phasediag.plotting.panels import merge_legends, panels
from phasediag.plotting.style import COLOURS, ink, line_width

SHAPES = {"equal widths": (1, 1, 1), "middle halved": (1, 0.5, 1), "last halved": (1, 1, 0.5)}
HELD_FIXED = ("w and σ", "w and the noise per weight")


@cache
def over_w_and_t(machine: Machine) -> Diagram:
    """The diagram in the window that all these figures share."""
    return diagram(machine, x=("w", 0, 3), y=("temperature", 0, 2))


def narrowed(shape: str, held_fixed: str) -> Machine:
    """A three-layer machine of one of the SHAPES. A weight's noise has the variance σ_b²/M_b."""
    widths = np.array(SHAPES[shape])
    bond_sizes = np.sqrt(widths[:-1] * widths[1:])
    sigma = 1 if held_fixed == HELD_FIXED[0] else np.sqrt(bond_sizes)
    return Machine(widths=widths, sigma=sigma, rho=0.5)


def rho() -> Plate:
    """The three-layer DBM, for several ρ."""
    diagrams = {f"ρ = {rho}": over_w_and_t(Machine(depth=2, rho=rho)) for rho in (0.1, 0.5, 0.9)}
    figure, [ax] = panels()
    overlay(ax, diagrams)
    merge_legends(figure)
    return diagram_plate(figure, diagrams)


def widths() -> Plate:
    """The three-layer DBM with the middle or the last layer narrowed, in two senses."""
    figure, axes = panels(2)
    every: dict[str, Diagram] = {}
    for ax, held_fixed in zip(axes, HELD_FIXED, strict=True):
        diagrams = {shape: over_w_and_t(narrowed(shape, held_fixed)) for shape in SHAPES}
        overlay(ax, diagrams)
        ax.set(xlabel="$w$", ylabel="$T$")
        ax.set_title(literal(f"{held_fixed} held fixed"), fontsize="medium")
        every |= {f"{shape}; {held_fixed}": d for shape, d in diagrams.items()}
    axes[0].text(1.5, 0.8, "the three nearly coincide", fontsize="small")
    merge_legends(figure)
    return diagram_plate(figure, every)


def depths() -> Plate:
    """Several depths, for a ρ on either side of ρ*."""
    figure, axes = panels(2)
    every: dict[str, Diagram] = {}
    for ax, rho, side in zip(axes, (0.1, 0.8), "<>", strict=True):
        diagrams = {f"L = {n}": over_w_and_t(Machine(depth=n, rho=rho)) for n in (1, 2, 4, 8)}
        overlay(ax, diagrams)
        ax.set_title(literal(f"ρ = {rho} {side} ρ*"), fontsize="medium")
        every |= {f"{depth}; ρ = {rho}": d for depth, d in diagrams.items()}
    merge_legends(figure)
    return diagram_plate(figure, every)


def infinite_depth() -> Plate:
    """Infinite depth for several ρ, and ρ* at a common T in both theories."""
    star = rho_star("inf", 0)
    values = {"ρ = 0.1": 0.1, f"ρ = ρ* = {star:.4f}": star, "ρ = 0.9": 0.9}
    diagrams = {name: over_w_and_t(Machine(depth="inf", rho=rho)) for name, rho in values.items()}
    diagrams["RBM"] = over_w_and_t(Machine())
    figure, (top, bottom) = panels(2)
    overlay(top, diagrams, legend=True)
    top.set_title(literal("L = ∞, against the RBM"), fontsize="medium")

    curves = [_rho_stars("ρ*", 0, 40), _rho_stars("ρ*, full RSB", "full", 4)]
    looks = (("0.6", "replica symmetric"), (ink(), "full RSB"))
    for curve, (colour, label) in zip(curves, looks, strict=True):
        bottom.plot(curve.temperature, curve.rho, color=colour, lw=line_width(1.2), label=label)
    bottom.axhline(star, color=COLOURS[1], linestyle=":", label=r"$\sqrt{2} - 1$")
    bottom.text(0.1, 0.54, "depth enlarges F")
    bottom.text(0.1, 0.28, "depth shrinks F")
    bottom.set(xlabel=r"$T/\sigma$", ylabel=literal("ρ*"), xlim=(0, 1.5), ylim=(-0.02, 0.65))
    legend(bottom, loc="lower left")

    plate = diagram_plate(figure, diagrams)
    return plate._replace(table=pd.concat([plate.table.convert_dtypes(), *curves]))


def _rho_stars(name: str, rsb: Theory, cold_steps: int) -> pd.DataFrame:
    """ρ* against T. It has corners where the RBM and the deep machine freeze, at T = 1 and √2.

    The full solution is flat below T = 1, and so needs few steps there.
    """
    warm = np.linspace(1, np.sqrt(2), 13)[1:]
    temperatures = np.r_[np.linspace(0, 1, cold_steps + 1), warm, 1.5]
    stars = [rho_star("inf", temperature, rsb) for temperature in temperatures]
    return pd.DataFrame({"diagram": name, "temperature": temperatures, "rho": stars})


def composition() -> Plate:
    """The three-layer DBM's compositional phase, against w₂/w₁."""
    diagrams = {
        law: diagram(
            Machine(depth=2, rho=0.5, sigma=0.3, w=(1, 0.9), law=law),
            x=("w2", 0, 1),
            y=("temperature", 0, 1.5),
        )
        for law in LAWS
    }
    return grid_plate(diagrams, xlabel="$w_2/w_1$", ylabel="$T/w_1$", xticks=[0, 0.5, 1])
