"""A machine's place on the diagram of its ensemble, over w and T.

Where rescaling leaves the distribution as it is, the diagram is drawn at σ = 1. Multiplying E and T
by c, and each unbounded unit by √c, keeps a₀ = 1. It multiplies a bond's weights by c between two
bounded layers, by √c beside one unbounded layer, and by 1 between two. So the plane is that of w/σ
and T/σ if all layers are bounded, and of w/σ and T/σ² if they alternate. Otherwise it is w and T.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from phasediag.api.diagram import diagram
from phasediag.api.phase_diagram import Diagram
from phasediag.errors import ConvergenceError
from phasediag.model.machine import Machine
from phasediag.model.phases import UNBOUNDED
from phasediag.runtime.resources import Progress, stage
from phasediag.trained.ensemble import leading_modes


@dataclass(frozen=True)
class NearestLine:
    """The nearest line between two phases: its kind, its distance, and its nearest point."""

    kind: str
    distance: float
    w: float
    temperature: float


def noise_unit(ensemble: Machine) -> float:
    """The diagram's σ: the root mean square over the bonds, or 1 without noise."""
    return float(np.sqrt(np.mean(ensemble.bond_sigma**2))) or 1.0


def energy_power(ensemble: Machine) -> int:
    """The power of σ that is the diagram's unit of T: 1 or 2, or 0 if it is not rescaled."""
    bounded = {a.bounded + b.bounded for a, b in pairwise(ensemble.layer_units)}
    if not ensemble.bond_sigma.any():
        return 0
    return 1 if bounded == {2} else 2 if bounded == {1} else 0


def divisors(ensemble: Machine) -> tuple[str, str]:
    """What follows "w" and "T" in the names of the diagram's axes."""
    return [("", ""), ("/σ", "/σ"), ("/σ", "/σ²")][energy_power(ensemble)]


def rescaled(ensemble: Machine) -> Machine:
    """The machine with the same distribution that lies on the diagram."""
    if not (power := energy_power(ensemble)):
        return ensemble
    sigma, units = noise_unit(ensemble), ensemble.layer_units
    energy = sigma**power
    changes = {
        "sigma": ensemble.bond_sigma / sigma,
        "w": np.divide(ensemble.w, sigma),
        "temperature": ensemble.temperature / energy,
    }
    if not ensemble.all_spins or ensemble.layer_bias.any() or ensemble.layer_bias_std.any():
        fields = np.array([energy if unit.bounded else sigma for unit in units])
        changes["bias"] = ensemble.layer_bias / fields
        changes["bias_std"] = ensemble.layer_bias_std / fields
        changes["units"] = [
            str(unit.with_potential(unit.potential / energy) if unit.bounded else unit)
            for unit in units
        ]
    return ensemble.replace(**changes)


def position(ensemble: Machine) -> tuple[float, float]:
    """The strongest mode's w, and T, on the diagram."""
    power, sigma = energy_power(ensemble), noise_unit(ensemble)
    return float(ensemble.bond_w.max() / sigma ** bool(power)), ensemble.temperature / sigma**power


def ensemble_diagram(ensemble: Machine, x: tuple, y: tuple, progress: Progress | None) -> Diagram:
    """The diagram of the leading modes. `x` and `y` are its windows of w and T."""
    scaled = rescaled(leading_modes(ensemble))
    return diagram(scaled, x=("w", *x), y=("temperature", *y), progress=progress)


def nearest_line(ensemble: Machine, progress: Progress | None = None) -> NearestLine | None:
    """The line between two phases that is nearest on the diagram, if there is one.

    The end of the equilibrium counts as such a line.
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
            if len(set(line.kind.split("/"))) == 2 or line.kind == UNBOUNDED
        ]
        kind, curve = min(lines, key=lambda line: line[1].distance(here), default=("", None))
        if curve is not None and curve.distance(here) <= reach:
            foot = curve.interpolate(curve.project(here))
            return NearestLine(kind, curve.distance(here), foot.x, foot.y)
    return None
