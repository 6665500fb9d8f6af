"""`phasediag boundary`."""

from dataclasses import asdict
from typing import Annotated

import typer

from phasediag.api.report import approximate_note, machine_line
from phasediag.cli.console import working
from phasediag.cli.options import (
    Json,
    Nodes,
    Quadrature,
    RsbOption,
    Spinodals,
    StartOption,
    Workers,
    takes_machine,
)
from phasediag.cli.typed import typed_window
from phasediag.model.axes import windows
from phasediag.model.breaking import checked_rsb
from phasediag.model.machine import Machine
from phasediag.runtime.files import stamp, to_json
from phasediag.runtime.report import Section, Table, as_text

FORMAT_VERSION = 1


@takes_machine
def command(
    machine: Machine,
    axis: Annotated[str, typer.Argument(metavar="AXIS=LOW:HIGH[:log]", help="Such as w=0:3.")],
    spinodals: Spinodals = False,
    start: StartOption = None,
    json: Json = False,
    rsb: RsbOption = "0",
    quadrature: Quadrature = "auto",
    nodes: Nodes = None,
    workers: Workers = None,
) -> None:
    """List the transitions along one axis.

    \b
    Examples:
      phasediag boundary w=0:3 -T 0.5
      phasediag boundary bias=0:1 --law binary --sigma 0.2 -T 0.3 --json
      phasediag boundary kappa=0.01:100:log --w 1.08 -T 0.4
      phasediag boundary kappa=0.05:0.2 --machine hopfield -T 0 --start F
    """
    steps = checked_rsb(rsb)
    [along] = windows(machine, typed_window(axis))
    from phasediag.api.boundary import boundary

    with working("searching") as progress:
        found = boundary(
            machine,
            along,
            spinodals=spinodals,
            start=start,
            rsb=steps,
            quadrature=quadrature,
            nodes=nodes,
            workers=workers,
            progress=progress,
        )
    if json:
        result = {
            "transitions": list(map(asdict, found)),
            "rsb": steps,
            "start": start,
            "axis": along._asdict(),
            "machine": machine.to_dict(),
        }
        print(to_json(result | stamp("boundary", FORMAT_VERSION)))
        return
    from phasediag.continuation.chart import order_name

    print(machine_line(machine, [along.name]))
    rows, note = [], f"({approximate_note(steps)})"
    for each in found:
        place = f"{along.name} = {along.printed(each.value, 6 if steps else 10)}"
        rows.append((each.kind, order_name(each), place, note * each.approximate))
    none = f"No transition for {along.name} from {along.low:g} to {along.high:g}."
    print(as_text(Section("", [Table(rows, align="<") if rows else none])))
