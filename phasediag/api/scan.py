"""The equilibrium over a grid of any axes, as an xarray Dataset."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.api.accuracy import COMPARED, warn, warn_of_spent_columns
from phasediag.api.choice import Choice
from phasediag.api.plane import Plane, grid_values, over_grid
from phasediag.api.scanner import Results, Scanner, Tally
from phasediag.api.variables import (
    CONSTANTS,
    VARIABLES,
    at_one_point,
    checked_variables,
    labels,
    source_of,
)
from phasediag.arrays import Array
from phasediag.equilibrium.grid import Grid
from phasediag.equilibrium.parts import Runner
from phasediag.errors import InputError
from phasediag.model.breaking import Rsb
from phasediag.model.family import Family, machine_or_family, machine_record
from phasediag.model.machine import Machine
from phasediag.runtime.cluster import Workforce
from phasediag.runtime.files import PathLike, stamp, to_json
from phasediag.runtime.resources import Progress, require_memory
from phasediag.storage.likeness import sketch_machines
from phasediag.storage.parts import PartFolder
from phasediag.theory.layered.parameters import pack
from phasediag.theory.layered.theory import LayeredTheory

if TYPE_CHECKING:
    from xarray import Dataset

FORMAT_VERSION = 1


def scan(
    machine: Machine | Family,
    *,
    variables: str | Iterable[str] | None = None,
    rsb: Rsb = 0,
    quadrature: str = "auto",
    nodes: int | None = None,
    folder: PathLike | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **axes: ArrayLike,
) -> "Dataset":
    """The equilibrium at every combination of the axes' values.

    The result does not depend on how the work is shared out.

    Args:
        machine: Gives the parameters that are not axes. Or a family, as for `diagram`.
        variables: Compute and keep only these. By default, all.
        rsb, quadrature, nodes: As for `solve`.
        folder: Keep finished parts here. The same call then resumes. Parts from another release,
            or for values that differ by round-off, are computed again with a warning.
        executor: Run the parts on this, instead of on threads.
        workers: The number of those threads.
        progress: Called with (points done, points in all).
        **axes: The values of each axis, like `w=np.linspace(0, 3, 200)`.

    Returns:
        The fields of `State`, over the axes and `layer` (from 0), `bond` and `mode` (from 1).
        Where `converged` is False, the phase is "" and the numbers are NaN. A machine with no
        equilibrium has the phase "unbounded" and NaN too, but counts as converged.
    """
    values, names = grid_values(machine_or_family(machine), axes), checked_variables(variables)
    _check_names(values, names)
    workforce, plane = Workforce(executor, workers), over_grid(machine, values)
    choice = Choice(plane.machine, quadrature, nodes, rsb, plane.extremes)
    sources = {name: source_of(name, plane.machine, choice.rsb) for name in names}
    computed = sorted({*filter(None, sources.values()), *("phase", *COMPARED) * choice.forced})
    distinct = [np.unique(given) for given in values.values()]
    grid = Grid(choice.theory, plane.parameters, distinct)
    _check_memory(choice, grid, values, computed, workforce)
    shelf = None
    if folder is not None:
        run = _run(machine, plane, choice, values, names)
        shelf = PartFolder(folder, values, run, plane.identity())
    tallies = []

    def measure(theory: LayeredTheory) -> tuple[dict[str, Any], float]:
        own = choice if theory is choice.theory else Choice(plane.machine, "auto", None, 0)
        scanner, results = Scanner(own, computed), Results(plane.machine, computed, grid.shape)
        with workforce:
            runner = Runner(scanner.theory, workforce, shelf, own.quadrature)
            grid.solve_in_parts(runner, scanner.finish, results.keep, progress)
        tallies.append(tally := results.tally())
        choice.law_errors.append(tally.law_error)
        return results.fields, tally.error

    fields = choice.checked(measure)
    if failed := tallies[0].failed:
        marked = "are marked so in `converged`" if "converged" in names else "have no values"
        warn(f"{failed:,} point(s) did not converge, and {marked}.")
    warn_of_spent_columns(plane.machine, tallies[0].retrieved)
    result = _dataset(plane.machine, choice.rsb, values, sources, fields)
    result.attrs = _attributes(plane, choice.rsb, names, tallies[0])
    return result


def only(grid: "Dataset", names: list[str]) -> "Dataset":
    """Some variables of a scan that has `approximate`, as if no others had been asked for."""
    return grid[names].assign_attrs(note=_note(grid.rsb.item(), names, int(grid.approximate.sum())))


def _check_names(axes: Iterable[str], variables: Sequence[str]) -> None:
    """The axes of a family may have any names, but a Dataset holds only one thing of each."""
    for name in axes:
        if name in (*variables, "layer", "bond", "mode"):
            remedy = ", or leave it out of variables" * (name in variables)
            raise InputError(f"a scan has a {name} of its own. Rename the axis {name}{remedy}.")


def _check_memory(
    choice: Choice, grid: Grid, values: dict[str, Array], names: list[str], workforce: Workforce
) -> None:
    """A forced rule is compared with a second result. An executor is given every theta at once."""
    points = math.prod(map(len, values.values()))
    each = (1 + choice.forced) * sum(at_one_point(k, choice.machine).itemsize for k in names)
    each += 0 if workforce.local else 2 * (pack(choice.machine).nbytes + 8 * (len(values) + 1))
    require_memory(
        points * each + grid.scratch_bytes(workforce.workers),
        f"a scan of {points:,} points",
        "Use fewer points, variables, bonds, modes or workers.",
    )


def _run(
    given: Machine | Family,
    plane: Plane,
    choice: Choice,
    values: dict[str, Array],
    names: list[str],
) -> dict[str, Any]:
    """With the axes, all that says which scan this is. None of it is in the solver's own terms."""
    run = machine_record(plane.machine, plane.varied)
    if not isinstance(given, Machine):
        points = product(*(axis.tolist() for axis in values.values()))
        run["machines"] = sketch_machines(
            given(**dict(zip(values, p, strict=True))) for p in points
        )
    return run | {
        "variables": sorted(names),
        "all_variables": len(names) == len(VARIABLES),
        "rsb": choice.rsb,
        "quadrature": choice.quadrature,
        "nodes": choice.nodes,
    }


def _dataset(
    machine: Machine,
    rsb: Rsb,
    values: dict[str, Array],
    sources: dict[str, str | None],
    fields: dict[str, Any],
) -> "Dataset":
    """The variables, from `fields` over each axis's distinct values in increasing order."""
    import xarray

    for axis, given in enumerate(values.values()):
        if not np.array_equal(given, distinct := np.unique(given)):
            for name in fields.keys() & sources.values():
                fields[name] = fields[name].take(distinct.searchsorted(given), axis)
    variables, shape = {}, tuple(map(len, values.values()))
    for name, source in sources.items():
        array = fields[source] if source else CONSTANTS[name]
        if source != name:
            array = np.broadcast_to(array, shape + at_one_point(name, machine).shape)
        variables[name] = (*values, *VARIABLES[name].dims), array
    used = {k: v for k, v in labels(machine).items() if any(k in d for d, _ in variables.values())}
    return xarray.Dataset(variables, coords={**values, **used, "rsb": rsb})


def _attributes(plane: Plane, rsb: Rsb, names: Sequence[str], tally: Tally) -> dict[str, Any]:
    """NetCDF attributes are numbers or text, so the machine is JSON and no seed is "none"."""
    return stamp("scan", FORMAT_VERSION) | {
        "seed": "none",
        **{k: to_json(v) for k, v in machine_record(plane.machine, plane.varied).items()},
        "rsb": rsb,
        "note": _note(rsb, names, tally.approximate),
    }


def _note(rsb: Rsb, names: Sequence[str], approximate: int) -> str:
    if "replica_symmetric" in names and not rsb:
        return "Values are approximate wherever replica_symmetric is false."
    if "approximate" in names:
        return "Values are approximate wherever approximate is true."
    return f"Values are approximate at {approximate:,} of the points."
