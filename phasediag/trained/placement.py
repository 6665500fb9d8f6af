"""A machine's place on the diagram of its ensemble, over w/σ and T/σ."""

from dataclasses import dataclass

import numpy as np
import shapely

from phasediag.api.diagram import diagram
from phasediag.api.phase_diagram import Diagram
from phasediag.errors import ConvergenceError
from phasediag.model.machine import Machine
from phasediag.resources import Progress, stage
from phasediag.trained.ensemble import leading_modes


@dataclass(frozen=True)
class NearestLine:
    """The nearest line between two phases: its kind, its distance, and its nearest point."""

    kind: str
    distance: float
    w: float
    temperature: float


def noise_unit(ensemble: Machine) -> float:
    """The diagram's unit of energy: the root mean square σ of the bonds, or 1 without noise."""
    return float(np.sqrt(np.mean(ensemble.bond_sigma**2))) or 1.0


def position(ensemble: Machine) -> tuple[float, float]:
    """The strongest mode's w, and T, in that unit."""
    unit = noise_unit(ensemble)
    return float(ensemble.bond_w.max() / unit), ensemble.temperature / unit


def ensemble_diagram(ensemble: Machine, x: tuple, y: tuple, progress: Progress | None) -> Diagram:
    """The diagram of the leading modes, in that unit. `x` and `y` are windows of w and T."""
    scaled = leading_modes(ensemble).replace(sigma=ensemble.bond_sigma / noise_unit(ensemble))
    return diagram(scaled, x=("w", *x), y=("temperature", *y), progress=progress)


def nearest_line(ensemble: Machine, progress: Progress | None = None) -> NearestLine | None:
    """The line between two phases that is nearest in the plane of w/σ and T/σ, if there is one.

    It is sought in a square around the machine, and then in one that holds the origin.
    """
    place = position(ensemble)
    here, size = shapely.Point(place), max(2, *place)
    for half, reach in enumerate((0.75 * size, 2 * size)):
        x, y = ((max(0, at - reach), at + reach) for at in place)
        traced = ensemble_diagram(ensemble, x, y, stage(progress, 50 * half, 50, 100))
        if not traced.complete:
            raise ConvergenceError("the diagram around the machine is incomplete.")
        lines = [
            (line.kind, shapely.LineString(np.column_stack([line.x, line.y])))
            for line in traced.lines
            if len(set(line.kind.split("/"))) == 2
        ]
        kind, curve = min(lines, key=lambda line: line[1].distance(here), default=("", None))
        if curve is not None and curve.distance(here) <= reach:
            foot = curve.interpolate(curve.project(here))
            return NearestLine(kind, curve.distance(here), foot.x, foot.y)
    return None
