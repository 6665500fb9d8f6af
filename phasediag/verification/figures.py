"""Simulations drawn over the theory."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from phasediag.model.breaking import theory_name
from phasediag.model.machine import Machine
from phasediag.model.units import SPIN
from phasediag.plotting.fitting import caption, heading, shared_legend
from phasediag.plotting.labels import fixed_parameters
from phasediag.plotting.panels import panel_grid
from phasediag.plotting.style import COLOURS, background, blend, ink, line_width, scale_of, symbol
from phasediag.simulation.copies import is_even
from phasediag.simulation.observables import Q_EDGES
from phasediag.verification.extrapolation import Observable
from phasediag.verification.findings import AlongFindings, Crossing, Findings, PointFindings

_MOST_OBSERVABLES = 8
_MOST_LAYERS = 4
_HEADROOM = 2  # The theory is shown up to this many times the largest simulated value.
_MARKERS = "os^Dv"
_QUANTITIES = {
    "binder_m": "Binder cumulant of $m$",
    "binder_q": "Binder cumulant of $q$",
    "susceptibility": r"$\ln(\chi_\mathrm{SG}\,/\,N^{1/3})$",
}


def point_figure(result: PointFindings) -> Figure:
    """A panel per observable, against its power of 1/N, and one per layer of P(q)."""
    names, note = _shown([result])
    last = result.machine.n_layers - 1
    layers = np.unique(np.linspace(0, last, _MOST_LAYERS).round().astype(int))
    title = f"{result.phase} phase: {result.verdict}{note}"
    figure, panels = _panels(len(names) + len(layers), title, result)
    for ax, name in zip(panels, names, strict=False):
        _extrapolation(ax, result.observables[name])
        ax.set_ylabel(_label(name, result.machine))
    for ax, layer in zip(panels[len(names) :], layers, strict=True):
        _distribution(ax, result, layer)
    _legend_of(figure, panels[0], panels[len(names)])
    return figure


def _legend_of(figure: Figure, *panels: Axes) -> None:
    """One legend for the marks of some panels. It is below them all, where it hides nothing."""
    marks = {mark.get_label(): mark for ax in panels for mark in ax.get_legend_handles_labels()[0]}
    shared_legend(figure, list(marks.values()))


def _extrapolation(ax: Axes, x: Observable) -> None:
    """The theory agrees if the extrapolated point lies within the band."""
    inverse = 1 / np.array(x.sizes) ** x.power
    ends = np.array([0, inverse.max()])
    ax.axhline(x.theory, color=ink(), label="theory")
    band = {"facecolor": blend("0.5", background(ax), 0.25), "edgecolor": "0.5", "lw": 0.4}
    ax.axhspan(x.theory - x.tolerance, x.theory + x.tolerance, label="tolerance", **band)
    ax.plot(ends, x.extrapolated + x.slope * ends, color=COLOURS[0], ls="--", lw=line_width(1))
    ax.errorbar(inverse, x.values, x.errors, fmt="o", color=COLOURS[0], label="simulated")
    ax.errorbar(0, x.extrapolated, x.error, fmt="s", color=COLOURS[1], label="extrapolated")
    ax.set_xlabel("$1/N$" if x.power == 1 else f"$N^{{-{Fraction(x.power).limit_denominator()}}}$")
    ax.xaxis.set_major_locator(MaxNLocator(3))


def _distribution(ax: Axes, result: PointFindings, layer: int) -> None:
    """One layer's P(q) at each size, and the theory's in the same bins. If even, half is shown."""
    if result.theory_q_density is not None:
        ax.stairs(
            result.theory_q_density[layer], Q_EDGES, color=ink(), lw=line_width(1.2), label="theory"
        )
    for index, summary in enumerate(result.per_size):
        ax.errorbar(
            summary.q,
            summary.layer_q_density[layer],
            summary.layer_q_density_errors[layer],
            fmt=_MARKERS[index % len(_MARKERS)] + "-",
            color=_colour(index, len(result.per_size)),
            markersize=2.5,
            lw=line_width(0.8),
            label=f"$N$ = {summary.size:,}",
        )
    q = "q" if result.machine.layer_units[layer] == SPIN else "q/Q"
    ax.set(xlabel=f"${q}$", ylabel=f"$P({q})$, layer {layer}", ylim=(0, None))
    ax.set_xlim(-0.04 if is_even(result.machine) else -1.02, 1.02)


def along_figure(result: AlongFindings) -> Figure:
    """A panel per observable, along the axis, and one for each crossing."""
    names, note = _shown(result.points)
    tally = Counter(point.verdict for point in result.points)
    title = "point by point: " + ", ".join(f"{n} {verdict}" for verdict, n in tally.items())
    figure, panels = _panels(
        len(names) + len(result.crossings), title + note, result, [result.axis]
    )
    for ax, name in zip(panels, names, strict=False):
        _theory(ax, result, result.curves[name])
        values, errors = (_measured(result, name, field) for field in ("values", "errors"))
        _sizes(ax, result, values, errors)
        _leave_out_divergence(ax, result.curves[name], values)
        ax.set_ylabel(_label(name, result.machine))
    _legend_of(figure, panels[0])
    for ax, crossing in zip(panels[len(names) :], result.crossings, strict=True):
        plot_crossing(ax, result, crossing)
    return figure


def _measured(result: AlongFindings, name: str, field: str) -> np.ndarray:
    """An observable's values or errors, (point, size). NaN at a point where it is not measured."""
    absent = np.full(len(result.plan.sizes), np.nan)
    return np.array([getattr(p.observables.get(name), field, absent) for p in result.points])


def _leave_out_divergence(ax: Axes, curve: np.ndarray, values: np.ndarray) -> None:
    """A response that diverges on a line would flatten the simulated points."""
    if 0 < (top := _HEADROOM * np.nanmax(values)) < np.nanmax(curve, initial=0):
        ax.set_ylim(min(np.nanmin(values), 0), top)


def plot_crossing(ax: Axes, result: AlongFindings, crossing: Crossing) -> Axes:
    """Each size's curve, their crossing with its error, and the theory's line."""
    _sizes(ax, result, crossing.curves, crossing.curve_errors, line="-")
    ax.axvline(
        crossing.theory, color=ink(), lw=line_width(1), ls=":" if crossing.approximate else "-"
    )
    found = "no clear crossing"
    if crossing.value is not None and crossing.error is not None:
        found = f"crossing (band) {crossing.value:.4g} ± {crossing.error:.2g}"
        low, high = crossing.value - crossing.error, crossing.value + crossing.error
        ax.axvspan(low, high, color=COLOURS[1], alpha=0.35, lw=0)
    found += "" if crossing.equilibrated else "\nnot equilibrated"
    about = r"$\approx$ " if crossing.approximate else ""
    caption(ax, f"{crossing.kind}: theory {about}{crossing.theory:.4g}, {found}")
    ax.set_ylabel(_QUANTITIES[crossing.quantity])
    return ax


def _theory(ax: Axes, result: AlongFindings, curve: np.ndarray) -> None:
    """The theory's curve, dotted where it is only approximate."""
    broken = result.curve_broken & (result.rsb != "full")
    for hidden, style, label in ((broken, "-", "theory"), (~broken, ":", "theory, approximate")):
        if not hidden.all():
            ax.plot(
                result.curve_values,
                np.where(hidden, np.nan, curve),
                style,
                color=ink(),
                label=label,
            )


def _sizes(
    ax: Axes, result: AlongFindings, values: np.ndarray, errors: np.ndarray, line: str = ""
) -> None:
    sizes = result.plan.sizes
    for index, size in enumerate(sizes):
        ax.errorbar(
            result.values,
            values[:, index],
            errors[:, index],
            fmt=_MARKERS[index % len(_MARKERS)] + line,
            color=_colour(index, len(sizes)),
            markersize=3.5,
            lw=line_width(1),
            label=f"$N$ = {size:,}",
        )
    ax.set_xscale(scale_of(result.values))
    ax.set_xlabel(f"${symbol(result.axis)}$")


def _panels(
    count: int, title: str, result: Findings, axes: Sequence[str] = ()
) -> tuple[Figure, list[Axes]]:
    """Empty panels, under a title that states the theory and the machine."""
    figure, panels = panel_grid(count)
    heading(
        figure,
        f"Theory ({theory_name(result.rsb)}) against simulation, {title}\n"
        f"{fixed_parameters(result.machine, axes)}; {result.plan.samples} machines a size",
    )
    return figure, panels


def _shown(points: Sequence[PointFindings]) -> tuple[list[str], str]:
    """The observables that fit on a page, and a note for the title if some are left out."""
    names = list(dict.fromkeys(name for point in points for name in point.observables))
    if len(names) <= _MOST_OBSERVABLES:
        return names, ""
    misses = {
        name: max(abs(p.observables[name].deviation) for p in points if name in p.observables)
        for name in names
    }
    kept = sorted(names, key=lambda name: (name != "energy", -misses[name]))[:_MOST_OBSERVABLES]
    note = f"\nOf {len(names)} observables: the energy, and those furthest from the theory"
    return [name for name in names if name in kept], note


def _label(name: str, machine: Machine) -> str:
    stem, _, index = name.rpartition("_")
    energy = "energy per spin" if machine.all_spins else "energy per unit"
    return {
        "q_squared": f"$q^2$, layer {index}",
        "m_squared": rf"$\Sigma\,m^2$, bond {index}",
        "m_bar_squared": rf"$\Sigma\,\bar m^2$, bond {index}",
        "self_overlap": f"self-overlap $Q$, layer {index}",
        "m_sum": rf"$\Sigma\,m$, bond {index}",
        "m_bar_sum": rf"$\Sigma\,\bar m$, bond {index}",
        "m_sum_squared": rf"$(\Sigma\,m)^2$, bond {index}",
        "m_bar_sum_squared": rf"$(\Sigma\,\bar m)^2$, bond {index}",
        "magnetisation": f"mean $s$, layer {index}",
        "mode_susceptibility": rf"$\Sigma\,\chi$ of the modes, bond {index}",
    }.get(stem) or (energy if name == "energy" else name.replace("_", " "))


def _colour(index: int, count: int) -> tuple[float, float, float, float]:
    """Larger sizes are darker."""
    return colormaps["viridis"](0.8 - 0.7 * index / (count - 1))
