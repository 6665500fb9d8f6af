"""`phasediag scan`."""

from typing import Annotated

import typer

from phasediag.cli.console import printable, working
from phasediag.cli.options import (
    Nodes,
    Quadrature,
    RsbOption,
    Workers,
    output_option,
    takes_machine,
)
from phasediag.cli.text import approximate_note, machine_line
from phasediag.cli.typed import typed_grid
from phasediag.errors import InputError
from phasediag.files import PICTURES, check_output
from phasediag.model.axes import axis_names
from phasediag.model.breaking import checked_rsb
from phasediag.model.machine import Machine
from phasediag.model.phases import PHASES, UNBOUNDED
from phasediag.storage.scan import SUFFIXES, save_scan


@takes_machine
def command(
    machine: Machine,
    axes: Annotated[
        list[str],
        typer.Argument(metavar="AXIS=LOW:HIGH:POINTS[:log]...", help="Such as w=0:3:200."),
    ],
    outputs: Annotated[
        list[str] | None,
        output_option(
            "FILE", "Write .nc, .csv, .png, .pdf or .svg; repeat for more. [default: scan.nc]"
        ),
    ] = None,
    rsb: RsbOption = "0",
    quadrature: Quadrature = "auto",
    nodes: Nodes = None,
    workers: Workers = None,
) -> None:
    """Solve a grid over any axes, on all cores.

    A picture shows curves for one axis, and heat maps for two.

    \b
    Examples:
      phasediag scan w=0:3:200 T=0:2:200 -o grid.nc -o grid.csv -o grid.png
      phasediag scan T=0:3:300 --law laplace --w 2,1.9 -o curves.pdf
      phasediag scan kappa=0.1:10:50:log rho=0:1:20 w=1:2:20 --depth 2
    """
    grids = [typed_grid(machine, text) for text in axes]
    names = axis_names(machine, [name for name, _ in grids])
    paths = [check_output(output, SUFFIXES) for output in outputs or ["scan.nc"]]
    if len(names) > 2 and any(path.suffix.lower() in PICTURES for path in paths):
        raise InputError("an output picture shows one or two axes. Write .nc or .csv for more.")
    from phasediag.api.scan import scan

    with working("scanning") as progress:
        grid = scan(
            machine,
            rsb=checked_rsb(rsb),
            quadrature=quadrature,
            nodes=nodes,
            workers=workers,
            progress=progress,
            **dict(grids),
        )
    for path in paths:
        save_scan(grid, path)
    counts = {phase: int((grid.phase == phase).sum()) for phase in (*PHASES, UNBOUNDED)}
    counts["not converged"] = int((~grid.converged).sum())
    print(machine_line(machine, names))
    print(f"{grid.phase.size:,} points: " + ", ".join(f"{n:,} {k}" for k, n in counts.items() if n))
    if broken := int(grid.approximate.sum()):
        print(f"{broken:,} of them are {approximate_note(checked_rsb(rsb))}")
    print(printable(f"wrote {', '.join(map(str, paths))}"))
    if counts["not converged"]:
        raise typer.Exit(1)
