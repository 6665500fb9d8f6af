"""`phasediag scan`."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from phasediag.api.report import approximate_note, machine_line
from phasediag.cli.console import printable, working
from phasediag.cli.options import (
    Nodes,
    Plotted,
    Quadrature,
    RsbOption,
    StartOption,
    Workers,
    draws,
    option,
    output_option,
    takes_machine,
)
from phasediag.cli.typed import typed_grid
from phasediag.errors import InputError
from phasediag.model.axes import axis_names, without_round_off
from phasediag.model.breaking import Rsb, checked_rsb
from phasediag.model.machine import Machine
from phasediag.model.phases import ABSENT, PHASES, UNBOUNDED
from phasediag.runtime.cluster import dask_executor
from phasediag.runtime.files import PICTURES, check_output
from phasediag.storage.scan import BACKGROUND, SUFFIXES, save_scan

if TYPE_CHECKING:
    from xarray import Dataset


@takes_machine
@draws
def command(
    machine: Machine,
    axes: Annotated[
        list[str],
        typer.Argument(metavar="AXIS=LOW:HIGH:POINTS[:log]...", help="Such as w=0:3:200."),
    ],
    outputs: Annotated[
        list[str] | None,
        output_option(
            "FILE", "Write .nc, .csv, .png, .pdf, .svg or .eps; repeat for more. [default: scan.nc]"
        ),
    ] = None,
    variables: Annotated[
        list[str] | None, option("NAME[,NAME…]", "Compute and write only these. [default: all]")
    ] = None,
    plot: Plotted = None,
    start: StartOption = None,
    rsb: RsbOption = "0",
    quadrature: Quadrature = "auto",
    nodes: Nodes = None,
    folder: Annotated[
        str | None, option("DIR", "Keep finished parts here; the same command resumes.")
    ] = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Run the parts on this Dask cluster.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Solve a grid over any axes, on all cores or on a cluster.

    A picture shows curves for one axis, and heat maps for two.

    \b
    Examples:
      phasediag scan w=0:3:200 T=0:2:200 -o grid.nc -o grid.csv -o grid.png
      phasediag scan T=0:3:300 --law laplace --w 2,1.9 -o curves.pdf
      phasediag scan kappa=0.1:10:50:log rho=0:1:20 w=1:2:20 --depth 2
      phasediag scan beta=0.1:4:200 --w 1.5 --variables q,energy -o cooling.csv -o cooling.pdf
      phasediag scan w=0:3:100 T=0:2:100 --rsb full --folder run1 --scheduler tcp://HOST:8786
    """
    typed = (typed_grid(machine, text) for text in axes)
    grids = [(name, without_round_off(values)) for name, values in typed]
    names = axis_names(machine, [name for name, _ in grids])
    paths = [check_output(output, SUFFIXES) for output in outputs or ["scan.nc"]]
    pictures = [path for path in paths if path.suffix.lower() in PICTURES]
    if len(names) > 2 and pictures:
        raise InputError("an output picture shows one or two axes. Write .nc or .csv for more.")
    if plot and not pictures:
        raise InputError("--plot chooses the panels of a picture. Add one, like -o scan.png.")
    from phasediag.api.scan import only, scan
    from phasediag.api.variables import checked_variables

    written, steps = checked_variables(variables or None), checked_rsb(rsb)
    plotted = checked_variables(plot or variables) if plot or variables else []
    cluster = nullcontext() if scheduler is None else dask_executor(scheduler)
    with cluster as executor, working("scanning") as progress:
        grid = scan(
            machine,
            variables=[*written, *plotted, *BACKGROUND, "approximate"],  # The summary needs them.
            start=start,
            rsb=steps,
            quadrature=quadrature,
            nodes=nodes,
            folder=folder,
            executor=executor,
            workers=workers,
            progress=progress,
            **dict(grids),
        )
    for path in paths:
        with working("writing"):
            save_scan(grid if path in pictures else only(grid, written), path, plotted)
    print(machine_line(machine, names))
    _summarise(grid, steps)
    print(printable(f"wrote {', '.join(map(str, paths))}"))
    if not grid.converged.all():
        raise typer.Exit(1)


def _summarise(grid: "Dataset", rsb: Rsb) -> None:
    counts = {phase: int((grid.phase == phase).sum()) for phase in (*PHASES, UNBOUNDED, ABSENT)}
    counts["not converged"] = int((~grid.converged).sum())
    print(f"{grid.phase.size:,} points: " + ", ".join(f"{n:,} {k}" for k, n in counts.items() if n))
    if broken := int(grid.approximate.sum()):
        print(f"{broken:,} of them are {approximate_note(rsb)}")
