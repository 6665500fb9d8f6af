"""`phasediag verify`: the theory against simulations of finite machines."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phasediag.cli.console import say, working
from phasediag.cli.options import Json, Workers, takes_machine, typed_grid, typed_numbers
from phasediag.columns import aligned
from phasediag.files import check_output, to_json
from phasediag.model.machine import Machine
from phasediag.verification.cluster import dask_executor
from phasediag.verification.defaults import SAMPLES, SIZES, SWEEPS

if TYPE_CHECKING:
    from phasediag.verification.results import Verification, VerificationAlong

_STATUS = {"agree": 0, "disagree": 1, "inconclusive": 3}
_CURVES = {
    "binder_m": "Binder cumulants of m",
    "binder_q": "Binder cumulants of q",
    "susceptibility": "scaled susceptibilities",
}
_SIZES = ",".join(map(str, SIZES))


@takes_machine
def command(
    machine: Machine,
    sizes: Annotated[
        str, typer.Option(metavar="N,N[,N…]", help="The numbers of visible units.")
    ] = _SIZES,
    samples: Annotated[
        int, typer.Option(metavar="N", help="Machines drawn at each size.")
    ] = SAMPLES,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the machines and the chains.")] = 0,
    sweeps: Annotated[
        int, typer.Option(metavar="N", help="Of burn-in and run; a slow run grows up to 16-fold.")
    ] = SWEEPS,
    tempering: Annotated[
        bool, typer.Option("--tempering", help="Parallel tempering: slow, but crosses barriers.")
    ] = False,
    along: Annotated[
        str | None,
        typer.Option(metavar="AXIS=A:B:N", help="Sweep an axis, and plot it. [to verify.png]"),
    ] = None,
    output: Annotated[
        list[str] | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help=".json, .png, .pdf or .svg; repeatable."
        ),
    ] = None,
    folder: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Keep finished samples here; the same command resumes."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the samples on this Dask cluster.")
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
      phasediag verify --w 1.3 --sigma 0.4 --along T=0.5:2:12 -o sweep.png -o sweep.json
    """
    from phasediag.verification.along import verify_along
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
        "folder": folder,
        "workers": workers,
    }
    result: Verification | VerificationAlong
    with ExitStack() as stack:
        if scheduler is not None:
            options["executor"] = stack.enter_context(dask_executor(scheduler))
        options["progress"] = stack.enter_context(working("Simulating machines"))
        if grid:
            result = verify_along(machine, *grid, **options)
            table = _along_table(result)
        else:
            result = verify(machine, **options)
            table = _point_table(result)
    print(to_json(result.to_dict()) if json else f"{table}\n\n{result.verdict}: {result.reason}")
    for path in paths:
        result.save(path)
        say(f"Wrote {path}")
    raise typer.Exit(_STATUS[result.verdict])


def _point_table(result: "Verification") -> str:
    plan = result.plan
    rows = [["observable", *(f"N = {n}" for n in plan.sizes), "extrapolated", "theory", "off by"]]
    for name, x in result.observables.items():
        values = map(_with_error, [*x.values, x.extrapolated], [*x.errors, x.error])
        rows.append([name, *values, f"{x.theory:.4f}", f"{x.deviation:+.1f} errors"])
    times = (f"{summary.autocorrelation_time:.1f} sweeps" for summary in result.per_size)
    rows.append(["autocorrelation", *times, "", "", ""])
    title = f"Phase {result.phase} in theory; {plan.samples} machines a size, seed {plan.seed}."
    return "\n".join([title, "", *aligned(rows, named=True)])


def _along_table(result: "VerificationAlong") -> str:
    rows = [[result.axis, "phase", "energy", "theory", "verdict"]]
    reasons = [""]
    for value, point in zip(result.values, result.points, strict=True):
        x = point.observables["energy"]
        energy = _with_error(x.extrapolated, x.error)
        rows.append([f"{value:.4g}", point.phase, energy, f"{x.theory:.4f}", point.verdict])
        reasons.append("" if point.verdict == "agree" else f"  {point.reason}")
    lines = [row + reason for row, reason in zip(aligned(rows, named=True), reasons, strict=True)]
    for crossing in result.crossings:
        found = "do not clearly cross. Take more samples, or more points around it"
        if crossing.value is not None and crossing.error is not None:
            found = f"cross at {_with_error(crossing.value, crossing.error)}"
        slow = "" if crossing.equilibrated else " The chains there did not equilibrate."
        rough = "" if crossing.replica_symmetric else ", roughly: replica symmetry is broken"
        lines.append(
            f"\nThe {crossing.kind} line is at {result.axis} = {crossing.theory:.4f} in theory"
            f"{rough}. The {_CURVES[crossing.quantity]} {found}.{slow}"
        )
    return "\n".join(lines)


def _with_error(value: float, error: float) -> str:
    return f"{value:z.4f} ± {error:.4f}"
