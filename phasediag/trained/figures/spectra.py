"""The singular values of a machine's bonds."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from phasediag.plotting.fitting import caption, legend
from phasediag.plotting.style import COLOURS, ink, line_width
from phasediag.trained.noise import Bulk
from phasediag.trained.report.words import counted
from phasediag.trained.spectrum import Bond

MOST_BONDS = 4


def draw_spectra(bonds: Sequence[Bond], figure: SubFigure) -> None:
    """A panel for each of the first bonds."""
    panels = figure.subplots(min(len(bonds), MOST_BONDS), squeeze=False)[:, 0]
    for number, (bond, ax) in enumerate(zip(bonds, panels, strict=False), 1):
        plot_spectrum(bond, ax)
        name = f"Bond {number} of {len(bonds)}: " * (len(bonds) > 1)
        bulk = "clean bulk" if bond.clean_bulk else "no clean bulk"
        caption(ax, rf"{name}$\sigma$ = {bond.sigma:#.3g}, {counted(len(bond.w), 'mode')}, {bulk}")
    legend(panels[0])
    panels[-1].set_xlabel("rank")


def plot_spectrum(bond: Bond, ax: Axes) -> Axes:
    """The singular values by rank, against those that the fitted noise alone would have."""
    values, modes = bond.singular_values, len(bond.w)
    rank = np.arange(1, len(values) + 1)
    names = ("modes", "the rest") if modes else (None, "singular values")
    ax.plot(rank[:modes], values[:modes], "o", ms=3.5, color=COLOURS[1], label=names[0])
    ax.plot(rank[modes:], values[modes:], "o", ms=2.5, color=COLOURS[0], label=names[1])
    if values.size:
        gone = modes if bond.clean_bulk else 0
        bulk = Bulk(min(bond.shape) - gone, max(bond.shape) - gone)
        noise = bulk.quantile(1 - (rank[gone:] - gone - 0.5) / bulk.short)
        scale = bond.sigma / np.prod(bond.shape) ** 0.25
        label = "Marchenko–Pastur bulk"
        ax.plot(rank[gone:], scale * noise, color=ink(), lw=line_width(1), label=label)
        ax.axhline(bond.threshold, color="0.4", lw=0.8, ls=":", label="its edge, with a margin")
    if bond.sigma and values[0] > 20 * bond.threshold:  # The bulk would vanish on a linear scale.
        ax.set(yscale="log", ylim=(bond.threshold / 30, 1.5 * values[0]))
    else:
        ax.set_ylim(bottom=0)
    ax.locator_params("x", integer=True)
    ax.set_ylabel("singular value")
    return ax
