"""`phasediag diagram`."""

from typing import TYPE_CHECKING, Annotated

import typer

from phasediag.api.report import approximate_note, machine_line
from phasediag.cli.console import printable, working
from phasediag.cli.options import (
    Json,
    Nodes,
    Quadrature,
    RsbOption,
    Spinodals,
    StartOption,
    Workers,
    draws,
    option,
    output_option,
    takes_machine,
)
from phasediag.cli.typed import typed_window
from phasediag.model.axes import windows
from phasediag.model.breaking import checked_rsb
from phasediag.model.machine import Machine
from phasediag.model.named import Named
from phasediag.runtime.files import check_output, to_json
from phasediag.runtime.report import Section, Table, as_text

if TYPE_CHECKING:
    from phasediag.api.phase_diagram import Diagram

_AXIS = "AXIS=LOW:HIGH[:log]"


@takes_machine
@draws
def command(
    machine: Machine,
    usual: Named,
    x: Annotated[str | None, option(_AXIS, "The axis across. [default: w=0:3]", "--x")] = None,
    y: Annotated[str | None, option(_AXIS, "The axis up. [default: T=0:2]", "--y")] = None,
    outputs: Annotated[
        list[str] | None,
        output_option(
            "FILE",
            ".png, .pdf, .svg, .eps, .csv, .dat or .json; repeatable. [default: diagram.png]",
        ),
    ] = None,
    spinodals: Spinodals = False,
    start: StartOption = None,
    no_caption: Annotated[
        bool, typer.Option("--no-caption", help="Leave the fixed parameters off the picture.")
    ] = False,
    no_legend: Annotated[bool, typer.Option("--no-legend", help="Leave the legend off.")] = False,
    no_labels: Annotated[
        bool, typer.Option("--no-labels", help="Leave the regions' names off.")
    ] = False,
    json: Json = False,
    rsb: RsbOption = "0",
    quadrature: Quadrature = "auto",
    nodes: Nodes = None,
    workers: Workers = None,
) -> None:
    """Trace the phase diagram over any two parameters, and draw it.

    An axis is sigma, gain, w, rho, kappa, T, beta, bias, bias_std, p (of the sparse law), D (of
    ternary units), or one entry: w1, w2, … (a mode), sigma1, … (a bond), width0, … or bias0, …
    (a layer). The axis w sets the strongest mode and keeps the ratios of the rest. A named machine
    brings its own axes.

    \b
    Examples:
      phasediag diagram
      phasediag diagram --rsb full
      phasediag diagram --machine hopfield
      phasediag diagram --machine hopfield --start F
      phasediag diagram --size 3.375 --no-caption -o figure.pdf -o lines.dat
      phasediag diagram --depth 2 --rho 0.6 --law laplace --w 1,0.9 -o dbm.pdf -o dbm.json
      phasediag diagram --x kappa=0.05:20:log --y w=0.5:2.5 -T 0.4
      phasediag diagram --law binary --sigma 0.2 --x bias=0:0.7 --y T=0:1.2 --spinodals
    """
    from phasediag.storage.diagram import SUFFIXES, as_record

    axes = windows(machine, typed_window(x) if x else usual.x, typed_window(y) if y else usual.y)
    paths = [check_output(o, SUFFIXES) for o in outputs or ["diagram.png"]]
    from phasediag.api.diagram import diagram

    with working("tracing") as progress:
        result = diagram(
            machine,
            *axes,
            spinodals=spinodals or usual.spinodals,
            start=start,
            rsb=checked_rsb(rsb),
            quadrature=quadrature,
            nodes=nodes,
            workers=workers,
            progress=progress,
        )
    for path in paths:
        with working("writing"):
            result.save(path, caption=not no_caption, legend=not no_legend, labels=not no_labels)
    if json:
        print(to_json(as_record(result)))
    else:
        _summarise(result)
        print(printable(f"wrote {', '.join(map(str, paths))}"))
    if not result.complete:
        raise typer.Exit(1)


def _summarise(result: "Diagram") -> None:
    from phasediag.continuation.chart import order_name

    x, y = result.x_axis, result.y_axis
    print(machine_line(result.machine, [x.name, y.name]))
    rows, note = [], f"({approximate_note(result.rsb)})"
    for line in result.lines:
        ends = " to ".join(
            f"({x.printed(line.x[i], 6)}, {y.printed(line.y[i], 6)})" for i in (0, -1)
        )
        rows.append((line.kind, order_name(line), ends, note * line.approximate))
    title = f"lines, as ({x.name}, {y.name}):" if rows else "No line crosses this window."
    print(as_text(Section(title, [Table(rows, align="<")])))
    for point in result.points:
        digits = 4 if result.rsb or point.kind in ("critical", "tricritical") else 8
        at_x, at_y = x.printed(point.x, digits), y.printed(point.y, digits)
        print(f"{point.kind} point: {x.name} = {at_x}, {y.name} = {at_y}")
