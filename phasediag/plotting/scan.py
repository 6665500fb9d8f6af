"""Pictures of a scan: curves over one axis, heat maps over two."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from xarray import DataArray, Dataset

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.family import Varied
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES
from phasediag.plotting.fitting import heading, legend, shared_legend
from phasediag.plotting.labels import axis_label, branch_parts, fixed_parameters
from phasediag.plotting.panels import panel_grid
from phasediag.plotting.style import (
    COLOURS,
    PHASE_COLOURS,
    background,
    blend,
    hatch,
    hatch_label,
    ink,
    phase_colours,
    scale_of,
)

MOST_ENTRIES = 6
"""Of one variable's layers, or bonds and modes."""

PEAKED = 30
"""A positive variable whose greatest value is this many times its median diverges somewhere."""

_CURVES = ("m", "m_bar", "q", "free_energy", "energy", "entropy")
_TITLES = {
    "m": "$m$",
    "m_bar": r"$\bar m$",
    "q": "$q$",
    "q_min": r"$q_\mathrm{min}$",
    "q_plateau": r"$q$ within one pure state",
    "chi": r"$\chi$",
    "chi_equilibrium": r"$\chi$ at equilibrium",
    "at_eigenvalue": "AT eigenvalue",
    "self_overlap": "self-overlap",
    **{name: f"{name.replace('_', ' ')} per unit" for name in _CURVES[3:]},
}
_BOOKKEEPING = ("phase", "converged", "replica_symmetric", "approximate")
_FAILED = "#BBBBBB"
_PALE = 0.45  # The share of a phase's colour that lies behind a curve.
_INFINITE = {np.inf: ("$+\\infty$", "#D7191C", "^"), -np.inf: ("$-\\infty$", "#000000", "v")}


def plot_scan(
    grid: Dataset,
    machine: Machine,
    variables: Sequence[str] = (),
    varied: Varied = None,
) -> Figure:
    """A panel for each of the `variables`, or by default for the overlaps and thermodynamics.

    Hatching marks broken replica symmetry, and grey what did not converge or has no value.
    `varied` is as for `fixed_parameters`.
    """
    for name in set(variables) - set(map(str, grid.data_vars)):
        held = ", ".join(map(str, grid.data_vars))
        raise InputError(f"the scan has no variable {name!r} to plot. Choose among {held}.")
    axes = [str(name) for name in grid.phase.dims]
    grid, rsb = grid.sortby(axes), grid.attrs.get("rsb", 0)
    if not variables and not all(name in grid for name in _CURVES):
        variables = [str(name) for name in grid.data_vars if name not in _BOOKKEEPING] or ["phase"]
    draw = _curves if len(axes) == 1 else _heat_maps
    figure, panels, keys = draw(grid, machine, list(dict.fromkeys(variables)))
    columns = panels[0].get_gridspec().ncols  # type: ignore[union-attr]
    for number, ax in enumerate(panels):
        ax.set_xscale(scale_of(grid[axes[0]].values))
        if number >= len(panels) - columns:
            ax.set_xlabel(axis_label(machine, axes[0], axes, varied))
        if len(axes) == 2:
            ax.set_yscale(scale_of(grid[axes[1]].values))
            ax.set_ylabel("" if number % columns else axis_label(machine, axes[1], axes, varied))
    start = json.loads(grid.attrs.get("start", "null"))
    heading(figure, ", ".join([fixed_parameters(machine, axes, rsb, varied), *branch_parts(start)]))
    if _broken(grid).any():
        label = hatch_label(rsb, (_broken(grid) & ~grid.approximate.values).any())
        keys.append(Patch(facecolor="none", linewidth=0.4, label=label, **hatch()))
    if not grid.converged.all():
        grey = blend(_FAILED, background(panels[0]), _PALE if len(axes) == 1 else 1)
        keys.append(Patch(facecolor=grey, label="not converged"))
    if keys := list({key.get_label(): key for key in keys}.values()):
        shared_legend(figure, keys)
    return figure


_Drawn = tuple[Figure, list[Axes], list[Artist]]


def _curves(grid: Dataset, machine: Machine, variables: Sequence[str]) -> _Drawn:
    x, names = grid[grid.phase.dims[0]].values, variables or _CURVES
    edges = np.concatenate([x[:1], 0.5 * (x[1:] + x[:-1]), x[-1:]])
    figure, panels = panel_grid(len(names))
    colours = phase_colours() | {"": _FAILED}
    pale = {phase: blend(c, background(panels[0]), _PALE) for phase, c in colours.items()}
    keys = _phase_keys(grid, pale)
    for ax, name in zip(panels, names, strict=True):
        entries = _entries(grid, name, machine)
        for k, (label, values) in enumerate(entries):
            look = {"color": COLOURS[k], "linestyle": "--" if k % 2 else "-"}
            keys += _curve(ax, x, values, label, look)
        for phase, colour in pale.items():
            _shade(ax, edges, grid.phase.values == phase, facecolor=colour)
        _shade(ax, edges, _broken(grid), facecolor="none", **hatch())
        ax.set(title=_title(name), xmargin=0)
        if _is_peaked(np.array([values for _, values in entries])):
            ax.set_yscale("log")
        if len(entries) > 1:
            count = grid[name].size // len(x)
            legend(ax, title=f"{len(entries)} of {count}" if count > len(entries) else None)
    return figure, panels, keys


def _curve(ax: Axes, x: Array, values: Any, label: str, look: dict[str, Any]) -> list[Artist]:
    """A curve with a gap where it has no finite value. An infinity is a mark on the frame."""
    if values.dtype.kind != "f":
        kinds, codes = _coded(values)
        ax.plot(x, codes, label=label, drawstyle="steps-mid", **look)
        ax.set_yticks(range(len(kinds)), kinds)
        return []
    finite = np.isfinite(values)
    alone = finite & ~np.r_[False, finite[:-1]] & ~np.r_[finite[1:], False]
    dots: dict[str, Any] = {"marker": ".", "markevery": alone} if alone.any() else {}
    ax.plot(x, np.where(finite, values, np.nan), label=label, **look, **dots)
    keys: list[Artist] = []
    for infinity, (name, _, marker) in _INFINITE.items():
        if (places := x[values == infinity]).size:
            mark: dict[str, Any] = {"marker": marker, "markersize": 4, "linestyle": ""}
            frame, height = ax.get_xaxis_transform(), np.full(places.size, float(infinity > 0))
            ax.plot(places, height, transform=frame, clip_on=False, gid=name, **look | mark)
            keys.append(Line2D([], [], color=ink(), label=name, **mark))
    return keys


def _heat_maps(grid: Dataset, machine: Machine, variables: Sequence[str]) -> _Drawn:
    x, y = (grid[name].values for name in grid.phase.dims)
    maps = [
        (", ".join(filter(None, [_title(name), label])), values)
        for name in variables
        for label, values in _entries(grid, name, machine)
    ] or _usual_maps(grid)
    figure, panels = panel_grid(len(maps))
    keys = _phase_keys(grid, phase_colours()) if "phase" in dict(maps) else []
    for ax, (title, values) in zip(panels, maps, strict=True):
        if title == "phase":
            _paint_masks(ax, x, y, [(values == phase, c) for phase, c in phase_colours().items()])
        else:
            keys += _heat_map(ax, x, y, values, grid.converged.values)
        ax.set(title=title, facecolor=_FAILED)
        for axis, values in ((ax.set_xlim, x), (ax.set_ylim, y)):
            axis(*(values[[0, -1]] if values[0] < values[-1] else (None, None)))
        if min(len(x), len(y)) > 1:
            ax.contourf(x, y, _broken(grid).T, [0.5, 2], colors="none").set(linewidth=0, **hatch())
    return figure, panels, keys


def _usual_maps(grid: Dataset) -> list[tuple[str, Any]]:
    return [
        ("phase", grid.phase.values),
        ("largest $|m|$", abs(grid.m).max(("bond", "mode"), skipna=False).values),
        (r"largest $|\bar m|$", abs(grid.m_bar).max(("bond", "mode"), skipna=False).values),
        ("$q$ of the visible layer", grid.q.sel(layer=0).values),
        *((_title(name), grid[name].values) for name in ("free_energy", "entropy")),
    ]


def _heat_map(ax: Axes, x: Array, y: Array, values: Any, converged: Any) -> list[Artist]:
    """A map on the scale of its finite values. An infinity has a colour of its own."""
    if values.dtype.kind != "f":
        kinds, codes = _coded(values)
        mesh = _paint_masks(ax, x, y, [(codes == k, COLOURS[k]) for k in range(len(kinds) or 1)])
        ax.figure.colorbar(mesh, ax=ax).set_ticks(range(len(kinds)), labels=kinds)
        return []
    norm = LogNorm() if _is_peaked(values) else None
    mesh = ax.pcolormesh(x, y, np.ma.masked_invalid(values.T), norm=norm, rasterized=True)
    if np.isfinite(values).any():
        ax.figure.colorbar(mesh, ax=ax)
    keys: list[Artist] = []
    for infinity, (name, colour, _) in _INFINITE.items():
        if (values == infinity).any():
            _paint_masks(ax, x, y, [(values == infinity, colour)]).set_gid(name)
            keys.append(Patch(facecolor=colour, label=name))
    undefined = (np.isnan(values) & converged).any()
    return keys + [Patch(facecolor=_FAILED, label="no value")] * bool(undefined)


def _paint_masks(ax: Axes, x: Array, y: Array, parts: list[tuple[Any, Any]]) -> Any:
    """Paint each (mask, colour), and leave the rest clear."""
    masks, colours = zip(*parts, strict=True)
    codes = np.select(masks, list(range(len(masks))), np.nan)
    return ax.pcolormesh(
        x, y, codes.T, cmap=ListedColormap(colours), clim=(-0.5, len(masks) - 0.5), rasterized=True
    )


def _entries(grid: Dataset, name: str, machine: Machine) -> list[tuple[str, Any]]:
    """The first few of a variable's layers, or bonds and modes, each with its name.

    What is not a float becomes text, which is empty at a point that has no state.
    """
    variable, count = grid[name], grid.phase.ndim
    found = []
    for number in range(min(math.prod(variable.shape[count:]), MOST_ENTRIES)):
        place: Any = np.unravel_index(number, variable.shape[count:])
        own = variable.values[(..., *place)]
        if own.dtype.kind != "f" and name not in ("phase", "converged"):
            own = np.where(np.isin(grid.phase.values, PHASES), own.astype(str), "")
        found.append((_entry_name(variable, place, machine), own))
    return found


def _entry_name(variable: DataArray, place: Sequence[Any], machine: Machine) -> str:
    """Like "bond 2, mode 1". The retrieved columns follow the modes, and count from 1 again."""
    parts = []
    for dimension, index in zip(variable.dims[variable.ndim - len(place) :], place, strict=True):
        number = int(variable[dimension][index])
        if dimension == "mode" and number > machine.n_modes:
            parts.append(f"retrieved column {number - machine.n_modes}")
        elif dimension != "bond" or machine.n_bonds > 1:
            parts.append(f"{dimension} {number}")
    return ", ".join(parts)


def _coded(values: Any) -> tuple[list[str], Array]:
    """The different values as text, and each point's place among them, or NaN if it has none."""
    words, codes = np.unique(values.astype(str), return_inverse=True)
    kinds = sorted(filter(None, words.tolist()), key=_rank)
    places = np.array([kinds.index(word) if word else np.nan for word in words])
    return kinds, places[codes].reshape(values.shape)


def _rank(word: str) -> tuple[int, int, str]:
    """Phases in their usual order, and counts in theirs."""
    return (*PHASE_COLOURS, word).index(word), len(word) * word.isdigit(), word


def _title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))


def _is_peaked(values: Any) -> bool:
    finite = values[np.isfinite(values)] if values.dtype.kind == "f" else np.zeros(0)
    return bool(finite.size and finite.min() > 0 and finite.max() > PEAKED * np.median(finite))


def _phase_keys(grid: Dataset, colours: dict[str, Any]) -> list[Artist]:
    return [
        Patch(facecolor=colour, edgecolor="0.5", linewidth=0.4, label=phase)
        for phase, colour in colours.items()
        if phase and (grid.phase == phase).any()
    ]


def _shade(ax: Axes, edges: Array, mask: Any, **look: Any) -> None:
    """Shade the runs of points where `mask` holds."""
    changes = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    if runs := [(edges[a], edges[b] - edges[a]) for a, b in changes.reshape(-1, 2)]:
        frame = ax.get_xaxis_transform()  # A legend would shun axvspan's bands as it does curves.
        ax.broken_barh(runs, (0, 1), transform=frame, linewidth=0, zorder=0, **look)


def _broken(grid: Dataset) -> Any:
    return np.isin(grid.phase.values, PHASES) & ~grid.replica_symmetric.values
