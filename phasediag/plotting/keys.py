"""How each kind of line and point of a diagram looks, and the legend that explains them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from phasediag.continuation.chart import Chart, Line, order_name
from phasediag.model.phases import ABSENT, PHASE_NAMES, UNBOUNDED
from phasediag.plotting.labels import branch_parts, fixed_parts
from phasediag.plotting.style import background, blend, hatch, hatch_label, ink, line_width

FAINT = 0.5
"""The share of its colour that an approximate line keeps. The rest is the background's."""

_HEAVY = 2.2  # A first-order line is this many times as wide as the others.
_DASHES: dict[str, Any] = {
    "continuous": "-",
    "first order": "-",
    "random first order": (0, (2.3, 0.65)),
    "AT line": (0, (4, 2)),
    "dynamic line": (0, (1, 1)),
    "Gardner line": (0, (3.4, 1, 0.9, 1, 0.9, 1)),
    "spinodal": (0, (1, 1.5)),
    "metastable AT": (0, (3.5, 1.3, 1, 1.3)),
    "end of equilibrium": "-",
}
"""In widths of the line. Each repeats within a legend's key, and no dash is cut short there."""
POINTS: dict[str, dict[str, Any]] = {
    "triple": {"marker": "o"},
    "multicritical": {"marker": "s"},
    "tricritical": {"marker": "^"},
    "critical": {"marker": "o"},
    "unconverged": {"marker": "x", "markeredgecolor": "red"},
}
_HOLLOW = ("tricritical", "critical")
_AREAS = PHASE_NAMES | {UNBOUNDED: "no equilibrium", ABSENT: "no such state"}
_DAGGER = r"$\dagger$"  # An asterisk would be taken for that of ρ*.
_SHORT = {": values approximate": _DAGGER, " (approx.)": _DAGGER} | {
    f": {name}": "" for name in _AREAS.values()
}


class Key(Line2D):
    """An empty line that stands for one diagram on an ax, in legends and for later diagrams.

    Attributes:
        look: The keywords that its lines were given.
        fills: The colour of each phase, if its regions are filled.
        patches: Those regions. One that can be seen has its phase for its gid.
        names: The user's own name for a phase, if any.
        written: The gids of the regions that are sure to have their name written on them.
    """

    def __init__(
        self, diagram: Chart, label: str | None, look: dict[str, Any], fills: Mapping[str, Any]
    ) -> None:
        super().__init__([], [], label=label, **line_look("continuous", look))
        self.diagram, self.named, self.look, self.fills = diagram, label is not None, look, fills
        self.patches: list[Patch] = []
        self.names: Mapping[str, str | None] = {}
        self.written: Collection[str] = ()

    @property
    def fixed(self) -> list[str]:
        """The parameters that the axes leave alone, and a forced quadrature."""
        d = self.diagram
        parts = fixed_parts(d.machine, (d.x_axis.name, d.y_axis.name), d.rsb, d.varied)
        parts += branch_parts(d.start)
        return parts + [f"{d.quadrature.capitalize()} quadrature forced"] * (d.quadrature != "auto")


def keys_of(ax: Axes) -> list[Key]:
    """A key for each diagram on `ax`, from the first that was drawn."""
    return [line for line in ax.lines if isinstance(line, Key)]


def shared_parameters(keys: Sequence[Key]) -> list[str]:
    """The fixed parameters that the diagrams have in common."""
    first, *others = (key.fixed for key in keys)
    return [part for part in first if all(part in other for other in others)]


def line_kind(line: Line) -> str:
    """What the legend calls a line."""
    kind = "end of equilibrium" if line.kind == UNBOUNDED else line.kind
    return next(name for name in (kind, f"{kind} line", order_name(line)) if name in _DASHES)


def line_look(kind: str, look: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of a kind of line, under the user's. A first-order line stays the heavier."""
    usual = line_width(0.6 if kind == "end of equilibrium" else 1.2)
    own = {"linestyle": _DASHES[kind], "linewidth": usual, "marker": "None", **look}
    if kind.endswith("first order"):
        return {"solid_capstyle": "butt"} | own | {"linewidth": _HEAVY * own["linewidth"]}
    return own


def point_look(kind: str, look: Mapping[str, Any], ax: Axes) -> dict[str, Any]:
    """The keywords of a kind of point. It takes the user's colours and sizes, but not shapes."""
    taken = {k: v for k, v in look.items() if k in ("color", "alpha", "markersize", "visible")}
    hollow = {"markerfacecolor": background(ax)} if kind in _HOLLOW else {}
    return {"linestyle": "", **POINTS[kind], **hollow, **taken}


def legend_marks(
    axes: Sequence[Axes], *, terse: bool = False, without: Collection[str] = ()
) -> list[Artist]:
    """An entry for every mark on these axes: the phases in order, lines, points, diagrams.

    A `terse` legend has short words, and no key to a region that has its name written on it.
    """
    axes = list(filter(keys_of, axes))
    keys = [key for ax in axes for key in keys_of(ax)]
    marks = [*_areas(keys, terse), *_lines_and_points(keys, axes[0])] if keys else []
    marks = [mark for mark in marks if mark.get_label() not in without]
    for mark, (long, short) in product(marks, _SHORT.items() if terse else ()):
        mark.set_label(str(mark.get_label()).replace(long, short))
    if terse and any(str(mark.get_label()).endswith(_DAGGER) for mark in marks):
        marks.append(Patch(visible=False, label=f"{_DAGGER} approximate"))
    for ax in axes:
        marks += [*_unlabelled(keys_of(ax)), *ax.get_legend_handles_labels()[0]]
    if terse and not marks:
        return legend_marks(axes, without=without)
    return list({(mark.get_label(), _colour(mark)): mark for mark in marks}.values())


def _colour(mark: Artist) -> Any:
    """Panels may give one name two colours, and each then needs its entry."""
    if isinstance(mark, Line2D):
        return to_rgba(mark.get_color())
    return mark.get_facecolor() if isinstance(mark, Patch) else None


def _areas(keys: Sequence[Key], terse: bool) -> list[Artist]:
    """A region's gid is its phase, or is like "F metastable in SG"."""
    seen = [(key, str(p.get_gid()), p) for key in keys for p in key.patches if p.get_gid()]
    keyed = [(key, gid, p) for key, gid, p in seen if not (terse and gid in key.written)]
    marks: list[Artist] = [
        _swatch(key.fills[phase], key.names.get(phase) or f"{phase}: {name}")
        for phase, name in _AREAS.items()
        for key, gid, _ in keyed
        if gid == phase
    ]
    for key, gid, patch in keyed:
        phase, metastable, under = gid.partition(" metastable in ")
        if metastable:
            several = any(
                other.startswith(phase + metastable) for _, other, _ in seen if other != gid
            )
            where = f" in {key.names.get(under) or under}" * several
            label = f"{key.names.get(phase) or phase} metastable{where}"
            marks.append(_swatch(patch.get_facecolor(), label))
    if any(key.diagram.machine.n_columns > 1 and gid in ("F", "CM") for key, gid, _ in seen):
        marks.append(Patch(visible=False, label="1, 2, …: units retrieved"))
    hatched = (key.diagram for key, _, patch in seen if patch.get_hatch())
    for label in dict.fromkeys(hatch_label(d.rsb, _has_exact_glass(d)) for d in hatched):
        marks.append(Patch(facecolor="none", linewidth=0.4, label=label, **hatch()))
    return marks


def _swatch(colour: Any, label: str) -> Patch:
    return Patch(facecolor=colour, edgecolor="0.5", linewidth=0.4, label=label)


def _has_exact_glass(diagram: Chart) -> bool:
    return any(r.phase and not (r.replica_symmetric or r.approximate) for r in diagram.regions)


def _lines_and_points(keys: Sequence[Key], ax: Axes) -> list[Artist]:
    """Each kind of line and point as it is drawn, in all that the diagrams' styles have in common.

    Lines that the user has dashed alike can no longer be told apart, so they get no entry.
    """
    first, *others = (key.look for key in keys)
    common = {k: v for k, v in first.items() if all(str(o.get(k)) == str(v) for o in others)}
    look = {"color": ink()} | common
    drawn = {
        ("" if "linestyle" in key.look else line_kind(line), line.approximate)
        for key in keys
        for line in key.diagram.lines
    }
    marks: list[Artist] = []
    for kind, approximate in product([*_DASHES, ""], (False, True)):
        if (kind, approximate) in drawn and (kind or approximate):
            own = line_look(kind or "continuous", faint(look, ax) if approximate else look)
            label = kind + " (approx.)" * approximate if kind else "approximate"
            marks.append(Line2D([], [], label=label, **own))
    points = {point.kind for key in keys for point in key.diagram.points}
    return marks + [
        Line2D([], [], label=f"{kind} point", **point_look(kind, look, ax))
        for kind in POINTS
        if kind in points
    ]


def faint(look: Mapping[str, Any], ax: Axes) -> dict[str, Any]:
    """The look of an approximate line. It is solid, so no region beneath it changes its colour."""
    return {**look, "color": blend(look["color"], background(ax), FAINT)}


def _unlabelled(keys: Sequence[Key]) -> list[Artist]:
    """Among several diagrams, an entry for each with no label: the parameters that set it apart."""
    shared, marks = shared_parameters(keys), list[Artist]()
    owns = [", ".join(part for part in key.fixed if part not in shared) for key in keys]
    for number, (key, own) in enumerate(zip(keys, owns, strict=True), 1):
        if len(keys) > 1 and not key.named:
            label = own if own and owns.count(own) == 1 else f"diagram {number}"
            marks.append(Line2D([], [], label=label, **line_look("continuous", key.look)))
    return marks
