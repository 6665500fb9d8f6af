"""The equilibrium over a grid of any axes, as an xarray Dataset."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product, starmap
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.api.accuracy import COMPARED, warn
from phasediag.api.branch_scan import BranchScan, refined, spanned
from phasediag.api.choice import Choice
from phasediag.api.columns import counted, needed_columns, sampled, trimmed, with_enough_columns
from phasediag.api.plane import Plane, always_driven, grid_values, over_grid
from phasediag.api.scanner import Results, Scanner
from phasediag.api.solve import Options, named
from phasediag.api.start import Start, origin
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
from phasediag.equilibrium.parts import Arrays, Runner
from phasediag.errors import InputError
from phasediag.model.breaking import Rsb, checked_rsb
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
    start: Start | None = None,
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
        start: Follow this state's branch, in place of the equilibrium, as in `diagram`.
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
        equilibrium has the phase "unbounded" and NaN too, but counts as converged. So does a point
        that the branch of a `start` does not reach, whose phase is "absent".
    """
    values, names = grid_values(machine_or_family(machine), axes), checked_variables(variables)
    _check_names(values, names)
    job = _Scan(
        machine, values, names, start, (quadrature, nodes, rsb), Workforce(executor, workers)
    )
    least = job.origin.n_columns if job.origin else 0
    fields = with_enough_columns(job.plane.machine, partial(job.solve, folder, progress), least)
    if failed := np.count_nonzero(~fields["converged"]):
        marked = "are marked so in `converged`" if "converged" in names else "have no values"
        warn(f"{failed:,} point(s) did not converge, and {marked}.")
    own, approximate = job.plane.machine, int(np.count_nonzero(fields["approximate"]))
    if own.retrieved:
        fields = trimmed(fields, own, most := max(fields["retrieved"].max(), least))
        own = counted(own, max(most, own.n_columns))
    result = _dataset(own, job.rsb, values, job.sources, fields)
    result.attrs = _attributes(job, names, approximate)
    return result


class _Scan:
    """The checked arguments of a scan, which may be solved with several counts of columns.

    Attributes:
        origin: The start, if there is one.
        plane: That of the machines as they were given.
        sources: The variable that is computed for each that was asked for. See `source_of`.
    """

    def __init__(
        self,
        given: Machine | Family,
        values: dict[str, Array],
        names: list[str],
        start: Start | None,
        options: Options,
        workforce: Workforce,
    ) -> None:
        self._given, self._values, self._names = given, values, names
        self._options, self._workforce, self.rsb = options, workforce, checked_rsb(options[2])
        self._distinct, spans = (
            [*map(np.unique, values.values())],
            [*starmap(spanned, values.items())],
        )
        self.origin = None if start is None else origin(given, start, spans, named(options))
        self._solved = refined(values, self.origin) if self.origin else values
        self.plane = over_grid(given, self._solved)
        self._shelf: PartFolder | None = None
        self.sources = {
            k: source_of(k, self.plane.machine, self.rsb, bool(self.origin)) for k in names
        }

    def solve(
        self, folder: PathLike | None, progress: Progress | None, count: int
    ) -> tuple[Arrays, int]:
        """The fields with so many columns, and the count that their equilibria need."""
        plane, first = self.plane, count == self.plane.machine.n_columns
        plane = plane if first else over_grid(counted(self._given, count), self._solved)
        choice = Choice(plane.machine, *self._options, plane.extremes)
        grid, types, needed = self._grid(choice, plane), self._types(choice), 0
        self._check_memory(choice, grid, types)
        if folder is not None and self._shelf is None:
            self._shelf = PartFolder(folder, self._values, self._run(choice), plane.identity())

        def measure(theory: LayeredTheory) -> tuple[dict[str, Any], float]:
            nonlocal needed
            own = choice if theory is choice.theory else Choice(plane.machine, "auto", None, 0)
            scanner = Scanner(own, sorted(types.keys() - {"retrieved"}))
            results = Results(types, tuple(map(len, self._distinct)))
            name = own.quadrature + f"-{count}" * (not first)
            with self._workforce as workforce:
                runner = Runner(scanner.theory, workforce, self._shelf, name)
                if isinstance(grid, BranchScan):
                    grid.solve(own, runner, scanner.finish, results, progress)
                else:
                    f = grid.solve_in_parts(runner, scanner.finish, results.keep, progress)
                    needed = count and needed_columns(
                        own, sampled(grid, f, results.fields["retrieved"])
                    )
            return results.fields, results.error

        return choice.checked(measure), needed

    def _grid(self, choice: Choice, plane: Plane) -> Grid | BranchScan:
        if self.origin:
            plane = always_driven(plane, [spanned(*each) for each in self._solved.items()])
            return BranchScan(choice, plane, self._solved, self._distinct, self.origin)
        return Grid(choice.theory, plane.parameters, self._distinct)

    def _types(self, choice: Choice) -> dict[str, Any]:
        """That of each field at one point. A forced rule is compared in some fields."""
        names = {*filter(None, self.sources.values()), "converged", "approximate"}
        names |= {"phase", *COMPARED} if choice.forced else set()
        types = {k: at_one_point(k, choice.machine, bool(self.origin)) for k in sorted(names)}
        return types | ({"retrieved": np.dtype(np.int16)} if choice.machine.retrieved else {})

    def _check_memory(self, choice: Choice, grid: Grid | BranchScan, types: dict[str, Any]) -> None:
        """A forced rule needs a second result. An executor is given every theta at once."""
        points, workforce = math.prod(map(len, self._values.values())), self._workforce
        each = (1 + choice.forced) * sum(kind.itemsize for kind in types.values())
        sent = 2 * (pack(choice.machine).nbytes + 8 * (len(self._values) + 1))
        require_memory(
            points * (each + sent * (not workforce.local)) + grid.scratch_bytes(workforce.workers),
            f"a scan of {points:,} points",
            "Use fewer points, variables, bonds, modes or workers.",
        )

    def _run(self, choice: Choice) -> dict[str, Any]:
        """With the axes, all that says which scan this is. None of it is in the solver's terms."""
        run, given, values = (
            machine_record(self.plane.machine, self.plane.varied),
            self._given,
            self._values,
        )
        if not isinstance(given, Machine):
            points = product(*(axis.tolist() for axis in values.values()))
            run["machines"] = sketch_machines(
                given(**dict(zip(values, p, strict=True))) for p in points
            )
        return run | {
            "variables": sorted(self._names),
            "all_variables": len(self._names) == len(VARIABLES),
            "rsb": choice.rsb,
            "quadrature": choice.quadrature,
            "nodes": choice.nodes,
            "start": self.origin and self.origin.record,
        }


def only(grid: "Dataset", names: list[str]) -> "Dataset":
    """Some variables of a scan that has `approximate`, as if no others had been asked for."""
    return grid[names].assign_attrs(note=_note(grid.rsb.item(), names, int(grid.approximate.sum())))


def _check_names(axes: Iterable[str], variables: Sequence[str]) -> None:
    """The axes of a family may have any names, but a Dataset holds only one thing of each."""
    for name in axes:
        if name in (*variables, "layer", "bond", "mode"):
            remedy = ", or leave it out of variables" * (name in variables)
            raise InputError(f"a scan has a {name} of its own. Rename the axis {name}{remedy}.")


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


def _attributes(job: _Scan, names: Sequence[str], approximate: int) -> dict[str, Any]:
    """NetCDF attributes are numbers or text, so the machine is JSON and no seed is "none"."""
    record = machine_record(job.plane.machine, job.plane.varied)
    record |= {"start": job.origin.record} if job.origin else {}
    return stamp("scan", FORMAT_VERSION) | {
        "seed": "none",
        **{k: to_json(v) for k, v in record.items()},
        "rsb": job.rsb,
        "note": _note(job.rsb, names, approximate),
    }


def _note(rsb: Rsb, names: Sequence[str], approximate: int) -> str:
    if "replica_symmetric" in names and not rsb:
        return "Values are approximate wherever replica_symmetric is false."
    if "approximate" in names:
        return "Values are approximate wherever approximate is true."
    return f"Values are approximate at {approximate:,} of the points."
