"""The history of a training, against its step."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator

from phasediag.arrays import Array
from phasediag.model.phases import PHASES, UNBOUNDED
from phasediag.plotting.fitting import caption, legend, shared_legend
from phasediag.plotting.panels import plain_log
from phasediag.plotting.style import COLOURS, PHASE_COLOURS, ink, line_width
from phasediag.trained.checkpoint import Checkpoint
from phasediag.trained.figures.spectra import MOST_BONDS
from phasediag.trained.history import over_edge

MODES_DRAWN = 5
_STYLES = ("-", "--", ":", "-.")  # Of the bonds.

Panel = Callable[[Axes, Array, Sequence[Checkpoint]], None]


def history_panels(checkpoints: Sequence[Checkpoint]) -> list[Panel]:
    """The panels for which the checkpoints have numbers."""
    searched = any(checkpoint.search for checkpoint in checkpoints)
    sampled = any(checkpoint.measured for checkpoint in checkpoints)
    measurements: list[Panel] = [_relaxation, _susceptibility] if sampled else []
    return [_modes, _noise, _mode_counts, *([_states] if searched else []), *measurements]


def draw_history(checkpoints: Sequence[Checkpoint], figure: SubFigure, columns: int) -> None:
    """The panels, in as many columns. The ensemble's phase is a band along the top of each."""
    numbered = all(checkpoint.step is not None for checkpoint in checkpoints)
    x = np.array([c.step if numbered else i for i, c in enumerate(checkpoints, 1)], float)
    panels = history_panels(checkpoints)
    for number, panel in enumerate(panels, 1):
        ax = figure.add_subplot(math.ceil(len(panels) / columns), columns, number)
        _step_axis(ax, x)
        ax.set_xlabel("step" if numbered else "checkpoint, in order")
        ax.set_ymargin(0.12)
        ax.update_datalim(np.column_stack([x, x]), updatey=False)  # A panel may have gaps.
        panel(ax, x, checkpoints)
        _phase_band(ax, x, checkpoints)
    shared_legend(figure, _keys(checkpoints))


def _step_axis(ax: Axes, x: Array) -> None:
    """Logarithmic if the steps are spread more evenly so. Step 0 then gets a short linear part."""
    positive = x[x > 0]
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if x.min() >= 0 and len(positive) > 2 and _widest(np.log(positive)) < _widest(positive):
        first, last = positive[[0, -1]]
        ax.set_xscale("symlog", linthresh=first, linscale=0.1 * np.log10(last / first) + 0.05)
        multiples = (1,) if last > 200 * first else (1, 3) if last > 10 * first else (1, 2, 5)
        ticks = np.array(LogLocator(subs=multiples, numticks=7).tick_values(first, last))
        ax.set_xticks([*x[x == 0], *ticks[(first <= ticks) & (ticks <= last)]])
        ax.set_xticks([], minor=True)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def _widest(x: Array) -> float:
    """The widest gap, as a share of the whole range."""
    return float(np.diff(x).max() / np.ptp(x))


def _phase_band(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    """Each checkpoint's own phase, as far as half way to its neighbours."""
    scale, limits = ax.xaxis.get_transform(), ax.get_xlim()
    places = scale.transform(x)
    edges = [limits[0], *scale.inverted().transform((places[1:] + places[:-1]) / 2), limits[1]]
    changes = [i for i, (a, b) in enumerate(pairwise(checkpoints), 1) if a.phase != b.phase]
    for first, end in pairwise([0, *changes, len(x)]):
        if phase := checkpoints[first].phase:
            colour = PHASE_COLOURS[phase]
            ax.axvspan(edges[first], edges[end], 0.95, 1, color=colour, lw=0, gid=phase, zorder=0)
    ax.set_xlim(limits)


def _keys(checkpoints: Sequence[Checkpoint]) -> list[Any]:
    bonds = min(len(checkpoints[-1].bonds), MOST_BONDS)
    modes = max(len(over_edge(bond)) for c in checkpoints for bond in c.bonds[:bonds])
    keys: list[Any] = [
        Line2D([], [], color=COLOURS[k], label=f"mode {k + 1}")
        for k in range(min(modes, MODES_DRAWN))
    ]
    keys += [
        Line2D([], [], color=ink(), ls=_STYLES[bond], label=f"bond {bond + 1}")
        for bond in range(bonds if bonds > 1 else 0)
    ]
    keys += [
        Patch(facecolor=PHASE_COLOURS[phase], edgecolor="0.5", lw=0.4, label=f"ensemble: {phase}")
        for phase in (*PHASES, UNBOUNDED)
        if any(checkpoint.phase == phase for checkpoint in checkpoints)
    ]
    if any(c.measured and not c.measured.equilibrated for c in checkpoints):
        keys.append(Line2D([], [], color=ink(), label="lower bound", **_bound_look()))
    if any(c.measured and c.measured.mirrored for c in checkpoints):
        keys.append(Line2D([], [], color=ink(), label="in one mirror image", **_mirror_look()))
    return keys


def _bound_look() -> dict[str, Any]:
    return {"linestyle": "", "marker": "^", "markersize": 4, "markerfacecolor": "none", "mew": 0.7}


def _mirror_look() -> dict[str, Any]:
    return {"linestyle": "", "marker": "s", "markersize": 3.5}


def _curve(ax: Axes, x: Array, values: Any, colour: Any, bond: int = 0, **look: Any) -> None:
    """A value of None leaves a gap."""
    y = np.array(values, float)
    ax.plot(x, y, color=colour, ls=_STYLES[bond], lw=line_width(1), marker=".", ms=3, **look)


def _bonds(checkpoints: Sequence[Checkpoint]) -> range:
    return range(min(len(checkpoints[-1].bonds), MOST_BONDS))


def _by_mode(rows: Sequence[Array]) -> Array:
    """The first modes of each checkpoint, (mode, checkpoint), with NaN for those that it lacks."""
    return np.array([[*row, *[np.nan] * MODES_DRAWN][:MODES_DRAWN] for row in rows]).T


def _logarithmic(ax: Axes) -> None:
    """Make the axis logarithmic, if the values span more than a factor of five."""
    if ax.dataLim.y1 > 5 * ax.dataLim.minposy:
        ax.set_yscale("log", nonpositive="mask")
        plain_log(ax.yaxis)


def _whole_numbers(ax: Axes) -> None:
    top = 1.45 * max(ax.dataLim.y1, 1)  # A legend lies above the curves.
    ax.set_ylim(-0.04 * top, top)
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))


def _modes(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    for bond in _bonds(checkpoints):
        for mode, ratio in enumerate(_by_mode([over_edge(c.bonds[bond]) for c in checkpoints])):
            _curve(ax, x, ratio, COLOURS[mode], bond)
    ax.axhline(1, color="0.4", lw=0.8, ls=":")
    _logarithmic(ax)
    caption(ax, "singular value over the noise's edge")


def _noise(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    for bond in _bonds(checkpoints):
        _curve(ax, x, [c.bonds[bond].sigma for c in checkpoints], ink(), bond)
    ax.set_ylim(0, 1.2 * ax.dataLim.y1 or 1)
    caption(ax, r"noise $\sigma$")


def _mode_counts(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    for bond in _bonds(checkpoints):
        hidden = "_" * bool(bond)  # A legend skips such labels.
        above = [len(c.bonds[bond].w) for c in checkpoints]
        condensed = [c.condensed_modes and c.condensed_modes[bond] for c in checkpoints]
        _curve(ax, x, above, "0.6", bond, label=hidden + "above the noise")
        _curve(ax, x, condensed, ink(), bond, label=hidden + "condensed in the ensemble")
    _whole_numbers(ax)
    legend(ax, loc="upper left", bbox_to_anchor=(0, 0.95))
    caption(ax, "number of modes")


def _states(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    sampled = any(checkpoint.measured for checkpoint in checkpoints)
    _curve(ax, x, [c.n_states for c in checkpoints], ink(), label="the sampler stays", zorder=3)
    if sampled:
        _curve(ax, x, [c.search and len(c.states) for c in checkpoints], "0.6", label="found")
        legend(ax, loc="upper left", bbox_to_anchor=(0, 0.95))
    _whole_numbers(ax)
    caption(ax, "number of TAP states" + ", not sampled" * (not sampled))


def _measurement(
    ax: Axes, x: Array, checkpoints: Sequence[Checkpoint], y: Array, colour: Any, bond: int = 0
) -> None:
    """A curve through the measured values. Lower bounds are open triangles, joined to nothing."""
    met = np.array([bool(c.measured and c.measured.equilibrated) for c in checkpoints])
    mirrored = met & [bool(c.measured and c.measured.mirrored) for c in checkpoints]
    _curve(ax, x, np.where(met, y, np.nan), colour, bond)
    ax.plot(x[mirrored], y[mirrored], color=colour, **_mirror_look())
    ax.plot(x[~met], y[~met], color=colour, gid="lower bound", **_bound_look())


def _relaxation(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    times = np.array([c.measured and c.measured.relaxation_time for c in checkpoints], float)
    _measurement(ax, x, checkpoints, times, ink())
    _logarithmic(ax)
    caption(ax, "relaxation time, in sweeps")


def _susceptibility(ax: Axes, x: Array, checkpoints: Sequence[Checkpoint]) -> None:
    for bond in _bonds(checkpoints):
        rows = [
            c.measured.mode_susceptibility[bond] if c.measured else np.empty(0) for c in checkpoints
        ]
        for mode, chi in enumerate(_by_mode(rows)):
            _measurement(ax, x, checkpoints, chi, COLOURS[mode], bond)
    _logarithmic(ax)
    caption(ax, "susceptibility along each mode")
