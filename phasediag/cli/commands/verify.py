"""`phasediag verify`: the theory against simulations of finite machines."""

from contextlib import ExitStack
from typing import Annotated, Any

import typer

from phasediag.cli.console import say, working
from phasediag.cli.options import (
    Json,
    RsbOption,
    Workers,
    draws,
    option,
    output_option,
    takes_machine,
)
from phasediag.cli.typed import typed_grid, typed_numbers
from phasediag.model.breaking import checked_rsb
from phasediag.model.machine import Machine
from phasediag.runtime.cluster import dask_executor
from phasediag.runtime.files import check_output, to_json
from phasediag.verification.defaults import SAMPLES, SIZES, SWEEPS

_STATUS = {"agree": 0, "disagree": 1, "inconclusive": 3}
_SIZES = ",".join(map(str, SIZES))


@takes_machine
@draws
def command(
    machine: Machine,
    sizes: Annotated[str, option("N,N[,N…]", "The numbers of visible units.")] = _SIZES,
    samples: Annotated[int, option("N", "Machines drawn at each size.")] = SAMPLES,
    seed: Annotated[int, option("N", "Of the machines and the chains.")] = 0,
    sweeps: Annotated[
        int, option("N", "Of burn-in and run; a slow run grows up to 16-fold.")
    ] = SWEEPS,
    tempering: Annotated[
        bool, typer.Option("--tempering", help="Parallel tempering: slow, but crosses barriers.")
    ] = False,
    rsb: RsbOption = "0",
    along: Annotated[
        str | None, option("AXIS=A:B:N", "Sweep an axis, and plot it. [to verify.png]")
    ] = None,
    output: Annotated[
        list[str] | None, output_option("FILE", ".json, .png, .pdf, .svg or .eps; repeatable.")
    ] = None,
    folder: Annotated[
        str | None, option("DIR", "Keep finished samples here; the same command resumes.")
    ] = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Run the samples on this Dask cluster.")
    ] = None,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Check the theory against simulations of finite machines.

    The verdict is agree (exit status 0), disagree (1) or inconclusive (3), with its reason.

    \b
    Examples:
      phasediag verify --w 1.7 --sigma 0.7
      phasediag verify --w 1.7 --sigma 0.7 --sizes 500,1000,2000 --samples 64 --folder run1
      phasediag verify --w 0 --kappa 0.25 -T 0.25 --rsb full --tempering \\
        --sizes 32,64,128,256 --samples 100
      phasediag verify --units bernoulli,relu --w 2.5 --sigma 0.5 --law binary -T 0.3
      phasediag verify --w 1.3 --sigma 0.4 --along T=0.5:2:12 -o sweep.png -o sweep.json
    """
    from phasediag.runtime.report import as_text
    from phasediag.verification.along import verify_along
    from phasediag.verification.report import report
    from phasediag.verification.results import OUTPUTS
    from phasediag.verification.verify import verify

    grid = None if along is None else typed_grid(machine, along)
    paths = [check_output(path, OUTPUTS) for path in output or (["verify.png"] if grid else [])]
    options: dict[str, Any] = {
        "sizes": typed_numbers("sizes", sizes),
        "samples": samples,
        "seed": seed,
        "sweeps": sweeps,
        "tempering": tempering,
        "rsb": checked_rsb(rsb),
        "folder": folder,
        "workers": workers,
    }
    with ExitStack() as stack:
        if scheduler is not None:
            options["executor"] = stack.enter_context(dask_executor(scheduler))
        options["progress"] = stack.enter_context(working("Simulating machines"))
        result = verify_along(machine, *grid, **options) if grid else verify(machine, **options)
    print(to_json(result.to_dict()) if json else as_text(*report(result)))
    for path in paths:
        with working("Writing"):
            result.save(path)
        say(f"Wrote {path}")
    raise typer.Exit(_STATUS[result.verdict])
