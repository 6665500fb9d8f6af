"""The equilibrium over a grid of any axes, as an xarray Dataset."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.api.accuracy import most_retrieved, warn, warn_of_spent_columns
from phasediag.api.choice import Choice
from phasediag.arrays import Array
from phasediag.equilibrium.grid import Batch, Grid
from phasediag.equilibrium.ties import equilibria
from phasediag.errors import InputError
from phasediag.files import stamp, to_json
from phasediag.model.axes import axis_names, moved
from phasediag.model.breaking import Rsb
from phasediag.model.machine import Machine, require_machine
from phasediag.model.numbers import is_sequence
from phasediag.model.phases import UNBOUNDED
from phasediag.resources import Progress, require_memory, worker_count
from phasediag.theory.layered.parameters import is_general, parameter_map
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import ERROR
from phasediag.theory.tolerances import TOLERANCES

if TYPE_CHECKING:
    from xarray import Dataset

FORMAT_VERSION = 1
MOST_POINTS = 10**8

# Each variable's own dimensions, type, and value at a point that did not converge.
_VARIABLES: dict[str, tuple[tuple[str, ...], Any, Any]] = {
    "phase": ((), "U2", ""),
    "condensed_modes": (("bond",), np.int16, -1),
    "q": (("layer",), float, np.nan),
    "m": (("bond", "mode"), float, np.nan),
    "m_bar": (("bond", "mode"), float, np.nan),
    "free_energy": ((), float, np.nan),
    "energy": ((), float, np.nan),
    "entropy": ((), float, np.nan),
    "at_eigenvalue": ((), float, np.nan),
    "replica_symmetric": ((), bool, False),
    "residual": ((), float, np.nan),
    "quadrature": ((), "U7", ""),
    "converged": ((), bool, False),
    "approximate": ((), bool, False),
    "q_min": (("layer",), float, np.nan),
    "chi": (("layer",), float, np.nan),
    "chi_equilibrium": (("layer",), float, np.nan),
    "error": ((), float, np.nan),
    "self_overlap": (("layer",), float, np.nan),
}
_COPIES = {"q_min": "q", "chi_equilibrium": "chi"}
"""Under replica symmetry these variables are read-only views of others."""


def scan(
    machine: Machine,
    *,
    rsb: Rsb = 0,
    quadrature: str = "auto",
    nodes: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **axes: ArrayLike,
) -> "Dataset":
    """The equilibrium at every combination of the axes' values.

    Args:
        machine: Gives the parameters that are not axes.
        rsb, quadrature, nodes: As for `solve`.
        workers: The number of threads. The result does not depend on it.
        progress: Called with (points done, points in all).
        **axes: The values of each axis, like `w=np.linspace(0, 3, 200)`.

    Returns:
        The fields of `State`, over the axes and `layer` (from 0), `bond` and `mode` (from 1).
        Where `converged` is False, the phase is "" and the numbers are NaN. A machine with no
        equilibrium has the phase "unbounded" and NaN too, but counts as converged.
    """
    import xarray

    values = _checked_axes(require_machine(machine), axes)
    workers = worker_count(workers)
    choice = Choice(machine, quadrature, nodes, rsb, {name: v.min() for name, v in values.items()})
    distinct = {name: np.unique(v) for name, v in values.items()}
    labels = {
        "layer": np.arange(machine.n_layers),
        "bond": np.arange(machine.n_bonds) + 1,
        "mode": np.arange(machine.n_overlaps) + 1,
    }
    shapes = {
        k: tuple(len(labels[d]) for d in dims)
        for k, (dims, _, _) in _VARIABLES.items()
        if (choice.rsb or k not in _COPIES) and (k != "self_overlap" or is_general(machine))
    }

    def measure(theory: LayeredTheory) -> tuple[dict[str, Any], float]:
        grid = Grid(theory, parameter_map(machine, list(values)), list(distinct.values()))
        _check_memory(grid, values, shapes, workers, copies=2 if choice.forced else 1)
        return _solve(choice, theory, grid, shapes, workers, progress)

    fields = choice.checked(measure)
    if failed := np.count_nonzero(~fields["converged"]):
        warn(f"{failed:,} point(s) did not converge, and are marked so in `converged`.")
    for axis, (name, given) in enumerate(values.items()):
        if not np.array_equal(given, distinct[name]):
            for field in fields:
                fields[field] = fields[field].take(distinct[name].searchsorted(given), axis)
    if machine.retrieved:
        warn_of_spent_columns(machine, most_retrieved(machine, fields["m"]))
    for name in _VARIABLES.keys() - fields.keys():
        source = fields[_COPIES[name]] if name in _COPIES else 1.0
        fields[name] = np.broadcast_to(source, fields["q"].shape)
    variables = {k: ((*values, *dims), fields[k]) for k, (dims, _, _) in _VARIABLES.items()}
    return xarray.Dataset(
        variables,
        coords={**values, **labels, "rsb": choice.rsb},
        attrs=_attributes(machine, choice.rsb),
    )


def _checked_axes(machine: Machine, axes: dict[str, ArrayLike]) -> dict[str, Array]:
    if not axes:
        raise InputError("a scan needs an axis. Give one like w=np.linspace(0, 3, 200).")
    checked = {}
    for name, given in zip(axis_names(machine, list(axes)), axes.values(), strict=True):
        nested = isinstance(given, list | tuple) and any(map(is_sequence, given))
        values = np.atleast_1d([] if nested else given)
        if values.ndim != 1 or not values.size or values.dtype.kind not in "iuf":
            raise InputError(f"the axis {name} must be a flat list of numbers, like [0.5, 1, 2].")
        for end in (values.min(), values.max()):
            moved(machine, **{name: end})
        checked[name] = values.astype(float)
    if (points := math.prod(map(len, checked.values()))) > MOST_POINTS:
        raise InputError(f"the scan has {points:,} points. Use at most {MOST_POINTS:,}.")
    return checked


def _check_memory(
    grid: Grid,
    values: dict[str, Array],
    shapes: dict[str, tuple[int, ...]],
    workers: int,
    copies: int,
) -> None:
    points = math.prod(map(len, values.values()))
    each = sum(math.prod(own) * np.dtype(_VARIABLES[k][1]).itemsize for k, own in shapes.items())
    needed = copies * points * each + grid.scratch_bytes(workers)
    require_memory(needed, f"a scan of {points:,} points", "Use fewer points, bonds or modes.")


def _solve(
    choice: Choice,
    theory: LayeredTheory,
    grid: Grid,
    shapes: dict[str, tuple[int, ...]],
    workers: int,
    progress: Progress | None,
) -> tuple[dict[str, Any], float]:
    """Every variable as an array over the grid, and the largest error of a point that converged."""
    machine = choice.machine
    fields = {k: np.empty(grid.shape + own, _VARIABLES[k][1]) for k, own in shapes.items()}
    if machine.can_diverge:
        fields["phase"] = np.full(grid.shape, UNBOUNDED)
    errors = []

    def store(batch: Batch) -> None:
        x, readings = equilibria(theory, batch.thetas, batch.x, batch.readings)
        converged = readings[:, ERROR] <= TOLERANCES.useless
        errors.append(readings[converged, ERROR].max(initial=0))
        places: Any = np.ravel_multi_index(tuple(batch.places.T), grid.shape)
        failed = places[~converged]
        if (np.diff(places) == 1).all():
            places = slice(places[0], places[-1] + 1)  # It is written several times faster.
        found = choice.report(theory, batch.thetas, x, readings)
        found["converged"] = converged
        for name, values in found.items():
            if machine.can_diverge and name not in ("phase", "converged"):
                values[found["phase"] == UNBOUNDED] = _VARIABLES[name][2]
            flat = fields[name].reshape(-1, *shapes[name])
            flat[places], flat[failed] = values, _VARIABLES[name][2]

    grid.solve(store, workers, progress)
    return fields, max(errors)


def _attributes(machine: Machine, rsb: Rsb) -> dict[str, Any]:
    """NetCDF attributes are numbers or text, so the machine is JSON and no seed is "none"."""
    return stamp("scan", FORMAT_VERSION) | {
        "seed": "none",
        "machine": to_json(machine.to_dict()),
        "rsb": rsb,
        "note": "Values are approximate wherever "
        + ("approximate is true." if rsb else "replica_symmetric is false."),
    }
