"""`phasediag solve`."""

from typing import Annotated

import typer

from phasediag.api.report import machine_line, state_report
from phasediag.cli.console import printable, say, working
from phasediag.cli.options import (
    Json,
    Nodes,
    Quadrature,
    RsbOption,
    StartOption,
    draws,
    output_option,
    takes_machine,
)
from phasediag.errors import InputError
from phasediag.model.breaking import checked_rsb
from phasediag.model.machine import Machine
from phasediag.runtime.files import check_output, stamp, to_json
from phasediag.runtime.report import as_text
from phasediag.storage.state import SUFFIXES

FORMAT_VERSION = 1


@takes_machine
@draws
def command(
    machine: Machine,
    every: Annotated[
        bool, typer.Option("--all", help="List every locally stable state found.")
    ] = False,
    start: StartOption = None,
    digits: Annotated[
        int | None,
        typer.Option(metavar="N", help="Refine to N digits with mpmath, by an independent method."),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        output_option("FILE", "Write q(x) as .csv, or draw it as .png, .pdf, .svg or .eps."),
    ] = None,
    json: Json = False,
    rsb: RsbOption = "0",
    quadrature: Quadrature = "auto",
    nodes: Nodes = None,
) -> None:
    """Solve one machine for its equilibrium.

    \b
    Examples:
      phasediag solve --w 1.5 -T 0.5
      phasediag solve --law laplace --w 2,1.9 --sigma 0.5 -T 0.8 --json
      phasediag solve --law binary --w 1,1,1 --sigma 0 -T 0.4 --all
      phasediag solve --w 1.15 -T 0.1 --rsb full -o state.png
      phasediag solve --widths 784,700,700 --rho 0.5 --w 2
      phasediag solve --w 2 -T 0.1 --digits 30
    """
    from phasediag.api.solve import solve, stable_states
    from phasediag.precise.refine import checked_digits, refine

    steps, paths = checked_rsb(rsb), [check_output(output, SUFFIXES) for output in outputs or ()]
    if every and start is not None:
        raise InputError("--all lists every state, and --start chooses one. Give one of them.")
    if digits is not None:
        checked_digits(machine, digits, steps)
    with working("solving") as progress:
        if every:
            states = stable_states(machine, rsb=steps, quadrature=quadrature, nodes=nodes)
        else:
            states = [solve(machine, start=start, rsb=steps, quadrature=quadrature, nodes=nodes)]
        records = [state.to_dict() for state in states]
        if digits is not None:
            for state, record in zip(states, records, strict=True):
                record["precise"] = refine(state, digits, progress=progress).to_dict()
    for path in paths:
        with working("writing"):
            states[0].save(path)
        say(printable(f"wrote {path}"))
    if json:
        result = {"machine": machine.to_dict(), "states": records} if every else records[0]
        result |= {} if start is None else {"start": start}
        print(to_json(result | stamp("states" if every else "state", FORMAT_VERSION)))
        return
    print(machine_line(machine))
    for number, (state, record) in enumerate(zip(states, records, strict=True), start=1):
        if every:
            role = "equilibrium" if number == 1 else "metastable"
            print(f"\nstate {number} of {len(states)}: {role}")
        method = {"quadrature": f"real space, {digits} digits"}
        print(as_text(*state_report(state, record["precise"] | method if digits else None)))
