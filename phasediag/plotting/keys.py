"""How each kind of line and point of a diagram looks, and the legend that explains them."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from phasediag.continuation.chart import Chart, Line, order_name
from phasediag.model.phases import ABSENT, PHASE_NAMES, UNBOUNDED
from phasediag.plotting.labels import branch_parts, fixed_parts
from phasediag.plotting.style import hatch, hatch_label, ink, line_width, paper

FAINT = 0.4
"""The opacity of an approximate line."""

_HEAVY = 2.2  # A first-order line is this many times as wide as the others.
_DASHES: dict[str, Any] = {
    "continuous": "-",
    "first order": "-",
    "random first order": (0, (3, 0.7)),
    "AT line": (0, (4, 2)),
    "dynamic line": (0, (1, 1)),
    "Gardner line": (0, (6, 1.5, 1, 1.5, 1, 1.5)),
    "spinodal": (0, (1, 1.5)),
    "metastable AT": (0, (4, 1.5, 1, 1.5)),
    "end of equilibrium": "-",
}
POINTS: dict[str, dict[str, Any]] = {
    "triple": {"marker": "o"},
    "multicritical": {"marker": "s"},
    "tricritical": {"marker": "^"},
    "critical": {"marker": "o"},
    "unconverged": {"marker": "x", "markeredgecolor": "red"},
}
_HOLLOW = ("tricritical", "critical")


class Key(Line2D):
    """An empty line that stands for one diagram on an ax, in legends and for later diagrams.

    Attributes:
        look: The keywords that its lines were given.
        fills: The colour of each phase, if its regions are filled.
        patches: Those regions. One that can be seen has its phase for its gid.
        names: The user's own name for a phase, if any.
    """

    def __init__(
        self, diagram: Chart, label: str | None, look: dict[str, Any], fills: Mapping[str, Any]
    ) -> None:
        super().__init__([], [], label=label, **line_look("continuous", look))
        self.diagram, self.named, self.look, self.fills = diagram, label is not None, look, fills
        self.patches: list[Patch] = []
        self.names: Mapping[str, str | None] = {}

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


def point_look(kind: str, look: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords of a kind of point. It takes the user's colours and sizes, but not shapes."""
    taken = {k: v for k, v in look.items() if k in ("color", "alpha", "markersize", "visible")}
    hollow = {"markerfacecolor": paper()} if kind in _HOLLOW else {}
    return {"linestyle": "", **POINTS[kind], **hollow, **taken}


def legend_marks(axes: Sequence[Axes], *, terse: bool = False) -> list[Artist]:
    """An entry for every mark on these axes: the phases in order, lines, points, diagrams."""
    keys = [key for ax in axes for key in keys_of(ax)]
    marks = [*_areas(keys, terse), *_strokes(keys, terse)]
    for ax in filter(keys_of, axes):
        marks += [*_unlabelled(keys_of(ax)), *ax.get_legend_handles_labels()[0]]
    return list({mark.get_label(): mark for mark in marks}.values())


def _areas(keys: Sequence[Key], terse: bool) -> list[Artist]:
    filled = [key for key in keys if key.fills]
    seen = [(key, p) for key in filled for p in key.patches if p.get_gid()]
    colours = {p.get_gid(): key.fills.get(str(p.get_gid())) for key, p in seen}
    renamed = {phase: name for key in filled for phase, name in key.names.items()}
    marks: list[Artist] = [
        Patch(
            facecolor=colours[phase],
            edgecolor="0.5",
            linewidth=0.4,
            label=renamed.get(phase) or (phase if terse else f"{phase}: {name}"),
        )
        for phase, name in (
            PHASE_NAMES | {UNBOUNDED: "no equilibrium", ABSENT: "no such state"}
        ).items()
        if phase in colours
    ]
    veils = {str(p.get_gid()): p for _, p in seen if str(p.get_gid()).endswith(" metastable")}
    for gid, veil in veils.items():
        label = f"{renamed.get(phase := gid.split()[0]) or phase} metastable"
        marks.append(
            Patch(facecolor=veil.get_facecolor(), alpha=veil.get_alpha(), lw=0, label=label)
        )
    if any(key.diagram.machine.n_columns > 1 for key in filled) and {"F", "CM"} & set(colours):
        marks.append(Patch(visible=False, label="1, 2, …: units retrieved"))
    hatched = (key.diagram for key, patch in seen if patch.get_hatch())
    for label in dict.fromkeys(hatch_label(d.rsb, _has_exact_glass(d)) for d in hatched):
        label = label.replace(": values approximate", " (approx.)") if terse else label
        marks.append(Patch(facecolor="none", linewidth=0.4, label=label, **hatch()))
    return marks


def _has_exact_glass(diagram: Chart) -> bool:
    return any(r.phase and not (r.replica_symmetric or r.approximate) for r in diagram.regions)


def _strokes(keys: Sequence[Key], terse: bool) -> list[Artist]:
    """Lines that the user has dashed alike can no longer be told apart, so they get no entry."""
    look = keys[0].look if len(keys) == 1 else {"color": ink()}
    telling = [key.diagram for key in keys if "linestyle" not in key.look]
    lines = {line_kind(line) for diagram in telling for line in diagram.lines}
    points = {point.kind for key in keys for point in key.diagram.points}
    marks: list[Artist] = [
        Line2D([], [], label=kind, **line_look(kind, look)) for kind in _DASHES if kind in lines
    ]
    marks += [
        Line2D([], [], label=f"{kind} point", **point_look(kind, look))
        for kind in POINTS
        if kind in points
    ]
    if any(line.approximate for key in keys for line in key.diagram.lines):
        label = "approximate" if terse else "approximate line"
        marks.append(Line2D([], [], label=label, **line_look("continuous", faint(look))))
    return marks


def faint(look: Mapping[str, Any]) -> dict[str, Any]:
    """The look of an approximate line."""
    return {**look, "alpha": FAINT * look.get("alpha", 1)}


def _unlabelled(keys: Sequence[Key]) -> list[Artist]:
    """Among several diagrams, an entry for each with no label: the parameters that set it apart."""
    shared, marks = shared_parameters(keys), list[Artist]()
    owns = [", ".join(part for part in key.fixed if part not in shared) for key in keys]
    for number, (key, own) in enumerate(zip(keys, owns, strict=True), 1):
        if len(keys) > 1 and not key.named:
            label = own if own and owns.count(own) == 1 else f"diagram {number}"
            marks.append(Line2D([], [], label=label, **line_look("continuous", key.look)))
    return marks
