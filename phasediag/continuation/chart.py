"""A traced phase diagram as plain data: its lines, points and regions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import shapely

from phasediag.arrays import Array
from phasediag.errors import ConvergenceError, InputError
from phasediag.model.axes import Axis
from phasediag.model.breaking import Approximable, Rsb
from phasediag.model.family import Varied
from phasediag.model.machine import Machine
from phasediag.model.phases import ABSENT, PHASES, UNBOUNDED
from phasediag.runtime.numbers import number
from phasediag.theory.protocol import Solution


def is_symmetric(states: Iterable[Solution]) -> bool:
    """Whether replica symmetry holds in all the states. Only soft and silent orders keep it."""
    return all(order.soft or order.silent for state in states for order in state.label)


def order_name(line: Any) -> str:
    """The order of a line or a transition, in words. It is empty if that is no phase boundary.

    Only the Kauzmann line is a jump into a glass whose place rests on symmetric states alone.
    """
    if line.kind == "Kauzmann" or (line.kind, line.order, line.replica_symmetric) == (
        "P/SG",
        1,
        True,
    ):
        return "random first order"
    named = "/" in line.kind or line.kind in ("AT", "Gardner")
    return ("first order" if line.order == 1 else "continuous") * named


@dataclass(frozen=True, eq=False)
class Line(Approximable):
    """A line of the diagram, between two junctions or edges.

    Attributes:
        kind: The two phases, like "SG/F" or "F/F"; "AT", "Kauzmann", "dynamic" or "Gardner";
            "spinodal"; "metastable AT", that of a state which spinodals bound;
            or "unbounded", beyond which there is no equilibrium.
        order: 1 where the state jumps, 2 where it changes continuously.
        x, y: The vertices.
        ends: Why each end is one: "window", "junction", "loop" or "failure".
        replica_symmetric: False if the line rests on a state with broken replica symmetry.
        approximate: Whether further breaking would move it.
    """

    kind: str
    order: int
    x: Array
    y: Array
    ends: tuple[str, ...]
    replica_symmetric: bool


@dataclass(frozen=True)
class Point:
    """A special point.

    Its kind is "triple", "multicritical", "tricritical", "critical", "AT junction" (the AT line
    meets another) or "unconverged".
    """

    kind: str
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Region(Approximable):
    """An area of one phase: its closed outline `x`, `y`, less its `holes`, each an (x, y) too.

    The phase is None if it could not be established, "unbounded" if there is no equilibrium, and
    "absent" if the branch that is followed does not exist.
    `retrieved` counts the columns of the noise that have condensed.
    """

    phase: str | None
    replica_symmetric: bool
    x: Array
    y: Array
    holes: tuple[tuple[Array, Array], ...]
    retrieved: int = 0


def outline(region: Region, x_axis: Axis, y_axis: Axis) -> shapely.Polygon:
    """A region as a polygon in the unit square."""
    shell, *holes = (
        shapely.linearrings(x_axis.fraction(x), y_axis.fraction(y))
        for x, y in ((region.x, region.y), *region.holes)
    )
    return shapely.Polygon(shell, holes)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Chart:
    """All that a `Diagram` holds. Plotting and storage work on this.

    For a family, `machine` is only an example, and `varied` names the parameters that vary.
    With spinodals, `metastable` holds the regions of the metastable states, which may overlap. If a
    branch was followed, `start` says from which state.
    """

    machine: Machine
    x_axis: Axis
    y_axis: Axis
    lines: list[Line]
    points: list[Point]
    regions: list[Region]
    quadrature: str
    rsb: Rsb = 0
    varied: Varied = None
    metastable: list[Region] | None = None
    start: dict[str, Any] | None = None

    def __repr__(self) -> str:
        kinds = ", ".join(dict.fromkeys(line.kind for line in self.lines)) or "no lines"
        return f"<Diagram over {self.x_axis.name} and {self.y_axis.name}: {kinds}>"

    @property
    def complete(self) -> bool:
        """Whether every line was traced to its end, and every region has its phase."""
        return not (
            any("failure" in line.ends for line in self.lines)
            or any(point.kind == "unconverged" for point in self.points)
            or any(region.phase is None for region in [*self.regions, *(self.metastable or ())])
        )

    def phase_at(self, x: float, y: float) -> str:
        """The phase at a point of the window. Within 1e-4 of a line it may be either side's."""
        if not (phases := self._phases_at(x, y, self.regions, self._outlines)):
            raise ConvergenceError(f"the diagram has no phase at ({x:g}, {y:g}). Call solve there.")
        return phases[0]

    def metastable_at(self, x: float, y: float) -> tuple[str, ...]:
        """The phases of the metastable states at a point, from the least ordered to the most.

        They are those of the diagram's first-order lines, if they have a mode or a spinodal.
        """
        if self.metastable is None:
            raise InputError(
                "this diagram holds no metastable states. Trace it with spinodals, and no start."
            )
        outlines = [outline(region, self.x_axis, self.y_axis) for region in self.metastable]
        return self._phases_at(x, y, self.metastable, outlines)

    def _phases_at(
        self, x: float, y: float, regions: list[Region], outlines: list[shapely.Polygon]
    ) -> tuple[str, ...]:
        point = shapely.Point(
            axis.fraction(number(axis.name, value, axis.low, axis.high))
            for axis, value in ((self.x_axis, x), (self.y_axis, y))
        )
        distances = shapely.distance(outlines, point)
        phases = {r.phase for r, d in zip(regions, distances, strict=True) if d < 1e-10}
        if None in phases:
            raise ConvergenceError(f"the diagram has no phase at ({x:g}, {y:g}). Call solve there.")
        return tuple(phase for phase in (*PHASES, UNBOUNDED, ABSENT) if phase in phases)

    @cached_property
    def _outlines(self) -> list[shapely.Polygon]:
        return [outline(region, self.x_axis, self.y_axis) for region in self.regions]
