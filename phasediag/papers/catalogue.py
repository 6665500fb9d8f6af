"""The names of the gallery's figures. Listing them imports nothing heavy."""

from collections.abc import Sequence
from typing import NamedTuple

from phasediag.errors import InputError


class Entry(NamedTuple):
    """A figure: the function of `papers` that makes it, what that takes, its source and subject."""

    function: str
    takes: str | None
    source: str
    shows: str


MNIST = "mnist"

FIGURES = {
    "rbm": Entry("rbm_figures.rbm", None, "review", "The RBM's diagram, with the AT line"),
    "laws": Entry("rbm_figures.laws", None, "review", "One mode against a composition, by law"),
    "dbm-rho": Entry("dbm_figures.rho", None, "poster", "Three layers, for several ρ"),
    "dbm-widths": Entry("dbm_figures.widths", None, "poster", "The middle or last layer narrowed"),
    "dbm-depths": Entry("dbm_figures.depths", None, "poster", "Depths, on either side of ρ*"),
    "infinite-depth": Entry("dbm_figures.infinite_depth", None, "poster", "L = ∞, and ρ*"),
    "dbm-composition": Entry("dbm_figures.composition", None, "poster", "CM against w₂/w₁"),
    "kappa": Entry("rbm_figures.kappa", None, "ours", "The RBM against the ratio of its widths"),
    "rsb-diagram": Entry("broken_figures.exact_diagram", None, "ours", "The RBM's exact diagram"),
    "rsb-overlaps": Entry("broken_figures.overlaps", None, "ours", "q(x) at several T"),
    "rsb-steps": Entry("broken_figures.steps", None, "ours", "f against the steps of breaking"),
    "freezing": Entry("freezing_figure.freezing", None, "ours", "A glass that sets in by a jump"),
    "hopfield": Entry("unit_figures.hopfield", None, "others", "Hopfield's model, by load and T"),
    "compositional": Entry(
        "unit_figures.compositional", None, "others", "Units retrieved together"
    ),
    "units": Entry("unit_figures.units", None, "ours", "One RBM under each kind of unit"),
    "soft-units": Entry("unit_figures.soft_units", None, "others", "Glass and capacity against Ω"),
    "two-laws": Entry("unit_figures.two_laws", None, "ours", "CM where the layers' laws differ"),
    "simulation": Entry("rbm_figures.simulation", None, "ours", "Simulation laid over theory"),
    "learn-ising": Entry("learning_figures.ising", "ising", "review", "Couplings recovered"),
    "learn-gaussian": Entry("learning_figures.gaussian", "gaussian", "review", "Principal axes"),
    "learn-softmax": Entry("learning_figures.softmax", "softmax", "review", "Centres splitting"),
    "learn-rbm": Entry("learning_figures.rbm", "rbm", "review", "A path across the diagram"),
    "mnist-correlation": Entry(
        "learning_figures.correlation",
        MNIST,
        "poster",
        "(i) A trained DBM's interlayer correlation",
    ),
    "mnist-overlaps": Entry(
        "learning_figures.overlaps", MNIST, "poster", "(ii) Second moments of its overlaps"
    ),
    "mnist-samples": Entry("learning_figures.samples", MNIST, "ours", "Its samples, and failures'"),
}


def chosen(names: Sequence[str], have_mnist: bool) -> list[str]:
    """The standard spelling of each name, or all names if none is given."""
    spelt = list(dict.fromkeys(name.strip().lower().replace("_", "-") for name in names))
    for name in spelt:
        if name not in FIGURES:
            raise InputError(f"there is no figure {name!r}. Choose among {', '.join(FIGURES)}.")
        if FIGURES[name].takes == MNIST and not have_mnist:
            raise InputError(f"{name} needs the MNIST training images. Give --mnist FILE.")
    return spelt or list(FIGURES)
