"""The figure of each trained machine, with the predictions as dashed lines."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from phasediag import Machine, diagram
from phasediag.arrays import Array
from phasediag.learning.learner import Result
from phasediag.plotting.fitting import legend, shared_legend
from phasediag.plotting.panels import panels, plain_log
from phasediag.plotting.style import COLOURS, PATH_COLOUR, ink, line_width

MODES_SHOWN = 8
_GREY = "0.55"
_ALIGNMENT = r"$|\cos|$ with principal axis"


def predicted() -> dict[str, Any]:
    """The look of a prediction."""
    return {"color": ink(), "linestyle": "--", "linewidth": line_width(0.8)}


def ising(result: Result) -> Figure:
    """Fitted against true parameters and the error's fall; with no truth, the fit itself."""
    summary, (figure, (top, bottom)) = result.summary, panels(2)
    if "recovery" not in summary:
        _matrix(top, summary["couplings"], "coupling $J_{ij}$", "spin $j$", "spin $i$")
        bottom.plot(np.arange(len(summary["fields"])) + 1, summary["fields"], "o", markersize=3)
        bottom.set(xlabel="spin $i$", ylabel="field $h_i$")
        bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
        return figure
    pairs = np.triu_indices(len(summary["fields"]), 1)
    top.axline((0, 0), slope=1, label="equal", **predicted())
    couplings = summary["true_couplings"][pairs], summary["couplings"][pairs]
    top.plot(*couplings, "o", color=COLOURS[0], markersize=3, label="couplings")
    fields = summary["true_fields"], summary["fields"]
    top.plot(*fields, "s", color=COLOURS[1], markersize=3, label="fields")
    top.set(xlabel="true value", ylabel="fitted value")
    samples, error, bound = np.array([list(row.values()) for row in summary["recovery"]]).T
    bottom.loglog(samples, error, "o", color=COLOURS[0], label="measured")
    bottom.loglog(samples, bound, label="Cramér–Rao bound", **predicted())
    bottom.set(xlabel="samples", ylabel="rms error")
    plain_log(bottom.yaxis)
    legend(top)
    legend(bottom)
    return figure


def gaussian(result: Result) -> Figure:
    """The singular values, the turning of the axes, and the variance that the model ends with."""
    summary, curves = result.summary, result.curves
    figure, (top, middle, bottom) = panels(3)
    time, limits = curves["time"][1:], summary["predicted_singular_values"]
    shown = np.unique(np.linspace(0, len(limits) - 1, MODES_SHOWN).round().astype(int))
    kept = shown[limits[shown] > 0]
    _modes(top, time, curves["singular_values"][1:], kept)
    _modes(middle, time, curves["alignment"][1:], kept)
    marks = [Line2D([], [], label="predicted", **predicted())]
    if len(dropped := np.setdiff1d(shown, kept)):
        top.plot(time, curves["singular_values"][1:, dropped], color=_GREY)
        marks.append(Line2D([], [], color=_GREY, label=r"$c_\alpha<\sigma_v^2$"))
    top.plot(time, curves["predicted"][1:, shown], **predicted())
    marks += top.plot(
        [time[-1]] * len(kept), limits[kept], "<", color=ink(), markersize=4, label="limit"
    )
    legend(top, handles=marks, loc="upper left")
    if len(kept):
        shared_legend(figure, middle.get_lines(), "outside upper center")
    start = (
        time[np.argmax(curves["singular_values"][1:, 0] > 2 * curves["singular_values"][0, 0])] / 10
    )
    for ax, label in ((top, r"singular value $w_\alpha$"), (middle, _ALIGNMENT)):
        ax.set(xscale="log", xlabel="time", ylabel=label)
        ax.set_xlim(max(start, time[0] / 2), 1.3 * time[-1])
    rank = np.arange(len(limits)) + 1
    bottom.semilogy(rank, summary["data_variances"], "o", color=COLOURS[5], label="data")
    bottom.semilogy(rank, summary["model_variances"], "+", color=ink(), label="model")
    bottom.axhline(summary["sigma_v"] ** 2, label=r"$\sigma_v^2$", **predicted())
    bottom.set(xlabel=r"principal axis $\alpha$", ylabel="variance")
    plain_log(bottom.yaxis)
    bottom.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(bottom)
    return figure


def softmax(result: Result) -> Figure:
    """Each centre's place along the first two principal axes, as σ_v² falls."""
    curves, splits = result.curves, result.summary["splits"]
    figure, axes = panels(curves["projections"].shape[2])
    for axis, ax in enumerate(axes):
        ax.plot(
            curves["variance"], curves["projections"][..., axis], color=COLOURS[0], lw=line_width(1)
        )
        for split in splits:
            ax.axvline(split["predicted"], **predicted())
        ax.set(xscale="log", xlabel=r"$\sigma_v^2$, falling", ylabel=f"principal axis {axis + 1}")
        ax.set_xlim(*curves["variance"][[0, -1]])
        plain_log(ax.xaxis)
    marks = [
        Line2D([], [], color=COLOURS[0], label="centres"),
        Line2D([], [], label="predicted thresholds", **predicted()),
    ]
    shared_legend(figure, marks, "outside upper center")
    return figure


def rbm(result: Result) -> Figure:
    """The first modes against the linear theory and the principal axes, and the run's path."""
    curves = result.curves
    figure, (top, middle, bottom) = panels(3, height_ratios=(2, 1.7, 2.6), height=8.4)
    _path(bottom, result.summary["path"], Machine.from_dict(result.summary["ensemble"]))
    steps, modes = curves["step"][1:], np.arange(curves["alignment"].shape[1])
    values = curves["singular_values"][1:]
    _modes(top, steps, values, modes)
    top.plot(steps, curves["predicted"][1:], **predicted())
    top.set(xscale="log", yscale="log", xlabel="updates", ylabel="singular value")
    top.set_ylim(values[:, modes].min() / 1.5, values.max() * 1.5)
    theory = Line2D([], [], label="linear theory", **predicted())
    legend(top, handles=[*top.get_legend_handles_labels()[0], theory], loc="upper left")
    _modes(middle, steps, curves["alignment"][1:], modes)
    middle.set(xscale="log", xlabel="updates", ylabel=_ALIGNMENT, ylim=(0, 1.05))
    return figure


def _path(ax: Axes, path: list[dict[str, Any]], ensemble: Machine) -> None:
    """The checkpoints' two strongest modes, on the diagram of the last one's σ and law."""
    w1, w2 = (np.array([point[name] for point in path]) for name in ("w1", "w2"))
    reach = max(1.5, 1.2 * w1.max())
    plane = diagram(ensemble.replace(w=(1, 1), rho=0), x=("w1", 0, reach), y=("w2", 0, reach))
    ax.plot(
        w1,
        w2,
        "o-",
        color=PATH_COLOUR,
        ms=3,
        lw=line_width(1),
        zorder=5,
        clip_on=False,
        label="checkpoints",
    )
    ax.plot(w1[-1], w2[-1], "*", color=PATH_COLOUR, mec="white", ms=13, zorder=6, label="the last")
    fixed = rf"{ensemble.law}, $\sigma={ensemble.sigma:.2g}$, $T=1$"
    plane.plot(ax, caption=f"the last ensemble: {fixed}")


def dbm(result: Result) -> Figure:
    """The interlayer correlation of the first inner layer, and the overlaps of the samples."""
    figure, (top, bottom) = panels(2)
    correlation(top, result.summary["interlayer_correlations"][0])
    overlaps(bottom, result.summary["overlaps"])
    data = result.summary["data_overlaps"]["second_moment"]
    bottom.plot(
        np.arange(len(data)) + 1,
        data,
        "+",
        color=ink(),
        ms=3,
        mew=0.6,
        label=r"$\langle m^2\rangle$, data",
    )
    legend(bottom)
    return figure


def correlation(ax: Axes, cosines: Array) -> None:
    """The matrix of cosines between the modes of two bonds."""
    label = r"$|v^1_\alpha\cdot u^2_{\alpha'}|$"
    _matrix(ax, np.abs(cosines), label, r"mode $\alpha'$ of bond 2", r"mode $\alpha$ of bond 1")


def overlaps(ax: Axes, moments: dict[str, Any]) -> None:
    """Second moments of the overlaps, over the floor that independent spins give."""
    rank = np.arange(len(moments["floor"])) + 1
    second = moments["second_moment"]
    ax.plot(rank, second, "o", color=COLOURS[0], markersize=2.5, label=r"$\langle m^2\rangle$")
    ax.plot(
        rank,
        moments["variance"],
        color=COLOURS[1],
        linewidth=line_width(1),
        label="variance of $m$",
    )
    ax.plot(rank, moments["floor"], label="variance for independent spins", **predicted())
    ax.set(xlabel=r"mode $\alpha$", ylabel=r"moments of $m_\alpha$", yscale="log")
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))


def _modes(ax: Axes, x: Array, curves: Array, modes: Any) -> None:
    for index, mode in enumerate(modes):
        colour, style = COLOURS[index % 6], "-" if index < 6 else "-."
        ax.plot(x, curves[:, mode], style, color=colour, label=f"mode {mode + 1}")


def _matrix(ax: Axes, values: Array, label: str, xlabel: str, ylabel: str) -> None:
    """A heat map whose rows and columns count from 1. Signed values get a diverging scale."""
    top, signed = np.abs(values).max() or 1, values.min() < 0
    extent = (0.5, values.shape[1] + 0.5, values.shape[0] + 0.5, 0.5)
    colours = {"cmap": "RdBu_r", "vmin": -top} if signed else {"cmap": "Blues", "vmin": 0}
    image = ax.imshow(
        values, extent=extent, vmax=top, interpolation="none", aspect="auto", **colours
    )
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label)
    ax.set(xlabel=xlabel, ylabel=ylabel)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
