"""The figures of learning: the solvable machines, and the poster's DBM on MNIST."""

from typing import Any

import numpy as np
import pandas as pd

from phasediag.learning import figures as plots
from phasediag.learning.learner import Result
from phasediag.learning.modes import CORRELATED_MODES
from phasediag.papers.learning_claims import BAND, band_strength
from phasediag.papers.plate import Plate
from phasediag.papers.poster import SIDE, PosterExperiment
from phasediag.plotting.fitting import legend, shared_legend
from phasediag.plotting.panels import panels, small_panel
from phasediag.plotting.style import COLOURS, line_width, new_figure

_BUILT_IN = {"data": "built in", "seed": 0}


def _by_record(result: Result, *names: str) -> pd.DataFrame:
    """A row per record. A quantity with an entry per mode gets a column for each of the first."""
    columns: dict[str, np.ndarray] = {}
    for name in names:
        values = result.curves[name]
        numbered = enumerate(values.T[: plots.MODES_SHOWN], 1)
        columns |= {name: values} if values.ndim == 1 else {f"{name}_{n}": x for n, x in numbered}
    return pd.DataFrame(columns)


def _stacked(**tables: Any) -> pd.DataFrame:
    """Several tables as one, whose first column, `part`, names the table of each row."""
    parts = {name: pd.DataFrame(table).convert_dtypes() for name, table in tables.items()}
    return pd.concat(parts, names=["part"]).reset_index("part")


def ising(result: Result) -> Plate:
    """Couplings and fields recovered from samples of a known Ising model."""
    summary = result.summary
    i, j = np.triu_indices(len(summary["fields"]), 1)
    fields = {"i": np.arange(len(summary["fields"])) + 1}
    fields |= {"true": summary["true_fields"], "fitted": summary["fields"]}
    couplings = {"i": i + 1, "j": j + 1}
    couplings |= {"true": summary["true_couplings"][i, j], "fitted": summary["couplings"][i, j]}
    table = _stacked(error=summary["recovery"], coupling=couplings, field=fields)
    return Plate(plots.ising(result), table, _BUILT_IN)


def gaussian(result: Result) -> Plate:
    """A Gaussian RBM learns the principal axes that are stronger than its noise."""
    curves = _by_record(result, "time", "singular_values", "predicted", "alignment")
    names = ("data_variances", "model_variances", "predicted_singular_values")
    ends = {name: result.summary[name] for name in names}
    table = _stacked(curve=curves, end={"axis": np.arange(len(ends[names[0]])) + 1, **ends})
    return Plate(plots.gaussian(result), table, _BUILT_IN)


def softmax(result: Result) -> Plate:
    """A softmax RBM's centres split as σ_v² falls."""
    places = result.curves["projections"]
    columns = {
        f"centre_{centre + 1}_axis_{axis + 1}": places[:, centre, axis].round(3)
        for centre, axis in np.ndindex(places.shape[1:])
    }
    table = pd.DataFrame({"variance": result.curves["variance"], **columns})
    return Plate(plots.softmax(result), table, _BUILT_IN)


def rbm(result: Result) -> Plate:
    """A binary RBM's first modes, and its path across the diagram."""
    table = _by_record(result, "step", "singular_values", "predicted", "alignment")
    return Plate(plots.rbm(result), table.merge(pd.DataFrame(result.summary["path"])), _BUILT_IN)


def correlation(poster: PosterExperiment) -> Plate:
    """The interlayer correlation of a DBM trained on MNIST."""
    shown, strength = poster.correlation[:CORRELATED_MODES], band_strength(poster.correlation)
    shown = shown[:, :CORRELATED_MODES]
    figure, (top, bottom) = panels(2, height_ratios=(3, 2), height=5.6)
    plots.correlation(top, shown)
    rank = np.arange(len(strength)) + 1
    bottom.semilogy(
        rank, strength, color=COLOURS[0], lw=line_width(0.8), label=f"within {BAND} ranks"
    )
    bottom.axhline(1, label="chance", **plots.predicted())
    bottom.set(xlabel=r"mode $\alpha$ of bond 1", ylabel=r"$N_1\times$ mean cos$^2$")
    legend(bottom)
    table = pd.DataFrame(shown.round(3)).rename(columns=lambda mode: f"cosine_{mode + 1}")
    table = pd.DataFrame({"mode": rank, "band_strength": strength}).join(table)
    return Plate(figure, table, poster.parameters)


def overlaps(poster: PosterExperiment) -> Plate:
    """Second moments of the overlaps, in a DBM that generates and in three that fail."""
    figure, axes = panels(2, 2, shared=True)
    machines = {name: own.moments for name, own in poster.sampled.items() if name != "data"}
    for ax, (name, moments) in zip(axes, machines.items(), strict=True):
        plots.overlaps(ax, moments)
        small_panel(ax, name)
    shared_legend(figure, axes[0].get_lines())
    tables = [
        pd.DataFrame({"machine": name, "mode": np.arange(len(own["floor"])) + 1, **own})
        for name, own in machines.items()
    ]
    return Plate(figure, pd.concat(tables), poster.parameters)


def samples(poster: PosterExperiment) -> Plate:
    """Samples of those machines, from chains begun at random."""
    rows = {name: 4 if name == "trained" else 1 for name in poster.sampled if name != "data"}
    figure = new_figure(height=3.3)
    axes = figure.subplots(len(rows), height_ratios=list(rows.values()))
    for ax, (name, count) in zip(axes, rows.items(), strict=True):
        images = poster.sampled[name].spins[-14 * count :].reshape(count, 14, SIDE, SIDE)
        sheet = images.swapaxes(1, 2).reshape(count * SIDE, -1)
        ax.imshow(sheet, cmap="gray_r", vmin=-1, vmax=1, interpolation="none")
        likeness = poster.sampled[name].likeness
        ax.set_title(f"{name} (likeness {likeness:.2f})", fontsize="small", pad=3)
        ax.set(xticks=[], yticks=[])
    likenesses = [
        {"samples": name, "likeness": own.likeness} for name, own in poster.sampled.items()
    ]
    return Plate(figure, pd.DataFrame(likenesses), poster.parameters)
