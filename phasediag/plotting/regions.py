"""The regions of a diagram: their colours, their hatching and their names."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import shapely
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_rgba
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from phasediag.arrays import Array
from phasediag.continuation.chart import Chart, Region, outline
from phasediag.continuation.geometry import innermost
from phasediag.errors import InputError
from phasediag.plotting.latex import typeset
from phasediag.plotting.names import Names
from phasediag.plotting.style import PHASE_COLOURS, background, blend, hatch, is_dark, phase_colours

Labels = bool | Collection[str] | Mapping[str, str]

MIXED = "F (mixed)"
_METASTABLE = 0.7  # A metastable state's share of the colour. The rest is the equilibrium's.
_ROOMY = 0.07  # The radius, in the unit square, from which a region has room for its name.
_SLIVER = 2e-4  # The radius, in the unit square, below which a region cannot be seen.


def region_colours(given: Mapping[str, Any]) -> dict[str, Any]:
    """The colour of every phase: the user's, or else the project's tint."""
    if not isinstance(given, Mapping):
        raise InputError(f"region_colors is {given!r}. Give a dictionary, like {{'F': 'gold'}}.")
    _check_phases("region_colors", given, PHASE_COLOURS)
    for phase, colour in given.items():
        if not is_color_like(colour):
            raise InputError(f"{colour!r}, for {phase}, is no colour. Give one of matplotlib's.")
    return phase_colours() | dict(given)


def chosen_names(labels: Labels) -> dict[str, str | None]:
    """What each phase that is to be named is called. None stands for its usual name."""
    if isinstance(labels, bool | np.bool_):
        return dict.fromkeys(PHASE_COLOURS) if labels else {}
    given = [labels] if isinstance(labels, str) or not isinstance(labels, Collection) else labels
    _check_phases("labels", given, [*PHASE_COLOURS, MIXED])
    if isinstance(given, Mapping):
        return dict.fromkeys(PHASE_COLOURS) | {
            k: typeset(str(name or "")) for k, name in given.items()
        }
    return dict.fromkeys(given)


def _check_phases(argument: str, given: Collection[Any], known: Collection[str]) -> None:
    for phase in given:
        if phase not in known:
            raise InputError(f"{argument} has no phase {phase!r}. Use {', '.join(known)}.")


def draw_regions(
    diagram: Chart, ax: Axes, fills: Mapping[str, Any], names: Mapping[str, str | None]
) -> tuple[list[Patch], set[str]]:
    """Fill the regions if there are `fills`, and name those that are among the `names`.

    Returns the patches, and the gids of those that need no legend, since their names will show.
    """
    placed, patches, written = Names(ax), list[Patch](), set[str]()
    metastable = _metastable_areas(diagram)
    covered = shapely.union_all(list(metastable.values()))
    for region in diagram.regions:
        polygon = outline(region, diagram.x_axis, diagram.y_axis)
        seen, look = _holds(polygon, _SLIVER), _text_look((0, 0, 0, 0), False)
        if fills:
            colour, hatched = _colour(region, fills), region.phase and not region.replica_symmetric
            patches.append(patch := _fill(diagram, ax, polygon, colour))
            patch.set(
                gid=(region.phase or "unconverged") if seen else None, **hatch() if hatched else {}
            )
            look = _text_look(colour if colour[3] else ax.get_facecolor(), bool(hatched))
            patches += _fill_metastable(diagram, ax, region, metastable, fills)
        counted = diagram.machine.n_columns > 1 and region.retrieved > 0
        if seen and (name := _name(region, counted, names)):
            clear = polygon - covered
            room = clear if clear.area > 0.3 * polygon.area else polygon
            if sure := name == region.phase and len(name) < 3 and _holds(room, _ROOMY):
                written.add(name)
            # The legend explains neither a count nor a name of the user's.
            _write(diagram, placed, room, name, look, sure or counted or name in names.values())
    for phase, area in metastable.items():
        look = _text_look(to_rgba(fills.get(phase or "", "none")), False)
        if (given := names.get(phase, "") if phase else "?" * bool(names)) != "":
            _write(diagram, placed, area, f"{given or phase}\nmetastable", look, needed=False)
    return patches, written


def _fill_metastable(
    diagram: Chart, ax: Axes, region: Region, areas: Mapping[Any, Any], fills: Mapping[str, Any]
) -> Iterator[Patch]:
    """Where another phase is metastable in a region, blend its colour with the region's."""
    polygon, behind = outline(region, diagram.x_axis, diagram.y_axis), _colour(region, fills)
    for phase, area in areas.items():
        colour, piece = to_rgba(fills.get(phase, "none")), (area & polygon).buffer(0)
        if phase != region.phase and colour[3] and _holds(piece, _SLIVER):
            share = _METASTABLE * colour[3]
            solid = blend(colour, behind if behind[3] else background(ax), share)
            patch = _fill(diagram, ax, piece, solid)
            patch.set_gid(f"{phase} metastable in {region.phase or '?'}")
            if region.phase and not region.replica_symmetric:
                patch.set(**hatch() | {"edgecolor": blend(colour, hatch()["edgecolor"], share)})
            yield patch


def _holds(area: Any, radius: float) -> bool:
    """Whether a circle of this radius fits within an area."""
    return not area.buffer(-radius).is_empty


def _metastable_areas(diagram: Chart) -> dict[str | None, Any]:
    """Where each ordered phase is metastable. A glass is not shown beneath a state with a mode."""

    def area(regions: Iterable[Region], *phases: str | None) -> Any:
        own = [outline(r, diagram.x_axis, diagram.y_axis) for r in regions if r.phase in phases]
        return shapely.union_all(own)

    regions = diagram.metastable or ()
    areas = {r.phase: area(regions, r.phase) for r in regions if r.phase != "P"}
    if "SG" in areas:
        areas["SG"] = areas["SG"] - area(diagram.regions, "F", "CM").buffer(_SLIVER)
    return {phase: own for phase, own in areas.items() if not own.is_empty}


def _in_units(diagram: Chart, ring: Any) -> Array:
    """The vertices of a ring in the unit square, in the axes' own units, (vertex, 2)."""
    u, v = np.array(ring.coords).T
    return np.c_[diagram.x_axis.value(u), diagram.y_axis.value(v)]


def _fill(diagram: Chart, ax: Axes, area: Any, colour: Any) -> Patch:
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area)))
    paths = [Path(_in_units(diagram, ring), closed=True) for ring in rings]
    patch = PathPatch(Path.make_compound_path(*paths), facecolor=colour, linewidth=0)
    ax.add_artist(patch)
    return patch


def _write(
    diagram: Chart, placed: Names, area: Any, name: str, look: dict[str, Any], needed: bool
) -> None:
    """Name the largest part of an area."""
    part = max(shapely.get_parts(area), key=lambda part: part.area)
    centre, rings = innermost(part)[0], [_in_units(diagram, r) for r in shapely.get_rings(part)]
    x, y = diagram.x_axis.value(centre.real), diagram.y_axis.value(centre.imag)
    placed.add(rings, placed.ax.text(x, y, name), look, needed=needed)


def _name(region: Region, counted: bool, names: Mapping[str, str | None]) -> str:
    """A ferromagnet whose replica symmetry is exactly known to be broken is the mixed phase."""
    if region.phase is None:
        return "?"
    mixed = region.phase == "F" and not region.replica_symmetric and not region.approximate
    listed = MIXED if mixed and MIXED in names else region.phase
    own = names.get(listed, "")
    if own is None:
        return str(region.retrieved) if counted else MIXED if mixed else region.phase
    return f"{own} (mixed)" if own and mixed and listed != MIXED else own


def _colour(region: Region, fills: Mapping[str, Any]) -> tuple[float, ...]:
    """Each retrieved column beyond two darkens the colour, towards a limit."""
    further = max(region.retrieved - 2, 0)
    return _shaded(fills.get(region.phase or "", "none"), 0.6 + 0.4 * 0.75**further)


def _shaded(colour: Any, factor: float) -> tuple[float, ...]:
    *rgb, alpha = to_rgba(colour)
    return *(factor * part for part in rgb), alpha


def _text_look(behind: Any, hatched: bool) -> dict[str, Any]:
    """A colour that shows against what is behind, and a backing that clears any hatching."""
    colour = rcParams["text.color"]
    if behind[3] > 0.5 and is_dark(behind) == is_dark(colour):
        colour = "white" if is_dark(behind) else "black"
    backing = {"facecolor": behind, "linewidth": 0, "pad": 0.8}
    return {"ha": "center", "va": "center", "color": colour, "bbox": backing if hatched else None}
