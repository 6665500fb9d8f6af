"""Pictures of a scan: curves over one axis, heat maps over two."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from xarray import DataArray, Dataset

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.plotting.labels import axis_label, fixed_parameters
from phasediag.plotting.style import (
    COLOURS,
    HATCH,
    PHASE_COLOURS,
    SMALL,
    hatch_label,
    new_figure,
    scale_of,
)

MOST_CURVES = 6
_TITLES = {
    "m": r"$m$",
    "m_bar": r"$\bar m$",
    "q": r"$q$",
    "free_energy": "free energy per unit",
    "energy": "energy per unit",
    "entropy": "entropy per unit",
}
_FAILED = "#BBBBBB"


def plot_scan(grid: Dataset, machine: Machine) -> Figure:
    """Six panels. Hatching marks broken replica symmetry, and grey what did not converge."""
    axes = [str(name) for name in grid.phase.dims]
    grid, rsb = grid.sortby(axes), grid.attrs.get("rsb", 0)
    figure = new_figure(10, 6)
    panels = figure.subplots(2, 3, sharex=True, sharey=len(axes) == 2)
    (_curves if len(axes) == 1 else _heat_maps)(grid, list(panels.flat))
    for ax in panels.flat:
        ax.set_xscale(scale_of(grid[axes[0]].values))
        ax.set_yscale(scale_of(grid[axes[-1]].values) if len(axes) == 2 else "linear")
    for ax in panels[-1]:
        ax.set_xlabel(axis_label(machine, axes[0], axes))
    for ax in panels[:, 0] if len(axes) == 2 else ():
        ax.set_ylabel(axis_label(machine, axes[1], axes))
    figure.suptitle(fixed_parameters(machine, axes, rsb).replace("\n", " "), fontsize=SMALL + 2)
    keys = [
        Patch(facecolor=c, label=p) for p, c in PHASE_COLOURS.items() if (grid.phase == p).any()
    ]
    if _broken(grid).any():
        keys.append(Patch(facecolor="white", linewidth=0.4, label=hatch_label(rsb), **HATCH))
    if not grid.converged.all():
        keys.append(Patch(facecolor=_FAILED, label="not converged"))
    figure.legend(handles=keys, loc="outside lower center", ncols=6, fontsize=SMALL, frameon=False)
    return figure


def _curves(grid: Dataset, panels: list[Axes]) -> None:
    x = grid[grid.phase.dims[0]].values
    edges = np.concatenate([x[:1], 0.5 * (x[1:] + x[:-1]), x[-1:]])
    for ax, (name, title) in zip(panels, _TITLES.items(), strict=True):
        for k, (label, values) in enumerate(_entries(grid[name])):
            ax.plot(x, values, color=COLOURS[k], label=label, linestyle="--" if k % 2 else "-")
        for phase, colour in [*PHASE_COLOURS.items(), ("", _FAILED)]:
            _shade(ax, edges, grid.phase.values == phase, facecolor=colour, alpha=0.45)
        _shade(ax, edges, _broken(grid), facecolor="none", **HATCH)
        ax.set(title=title, xmargin=0)
        if len(ax.lines) > 1:
            ax.legend(fontsize=SMALL)


def _entries(variable: DataArray) -> list[tuple[str, Array]]:
    """The first few of a variable's layers, or bonds and modes, each with its name."""
    own = variable.dims[1:]
    places = list(np.ndindex(variable.shape[1:]))[:MOST_CURVES]
    return [
        (
            ", ".join(f"{d} {int(variable[d][i])}" for d, i in zip(own, place, strict=True)),
            variable.values[(slice(None), *place)],
        )
        for place in places
    ]


def _shade(ax: Axes, edges: Array, mask: Any, **look: Any) -> None:
    """Shade the runs of points where `mask` holds."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    for first, end in changes.reshape(-1, 2):
        ax.axvspan(edges[first], edges[end], linewidth=0, zorder=0, **look)


def _heat_maps(grid: Dataset, panels: list[Axes]) -> None:
    x, y = (grid[name].values for name in grid.phase.dims)
    places = range(len(PHASE_COLOURS))
    phases = np.select([grid.phase.values == p for p in PHASE_COLOURS], list(places), np.nan)
    colours = ListedColormap(list(PHASE_COLOURS.values()))
    panels[0].pcolormesh(
        x, y, phases.T, cmap=colours, vmin=-0.5, vmax=len(places) - 0.5, rasterized=True
    )
    panels[0].set_title("phase")
    maps = {
        "largest $|m|$": abs(grid.m).max(("bond", "mode"), skipna=False),
        r"largest $|\bar m|$": abs(grid.m_bar).max(("bond", "mode"), skipna=False),
        "$q$ of the visible layer": grid.q.sel(layer=0),
        **{_TITLES[name]: grid[name] for name in ("free_energy", "entropy")},
    }
    for ax, (title, values) in zip(panels[1:], maps.items(), strict=True):
        ax.figure.colorbar(ax.pcolormesh(x, y, values.T, cmap="viridis", rasterized=True), ax=ax)
        ax.set_title(title)
    for ax in panels:
        ax.set(facecolor=_FAILED, xlim=(x[0], x[-1]), ylim=(y[0], y[-1]))
        hatched = ax.contourf(x, y, _broken(grid).T, [0.5, 2], colors="none")
        hatched.set(linewidth=0, **HATCH)


def _broken(grid: Dataset) -> Any:
    return (grid.free_energy.notnull() & ~grid.replica_symmetric).values
