"""`phasediag locate`: place a trained machine on the phase diagram."""

from typing import Annotated

import typer

from phasediag.cli.console import printable, say, working
from phasediag.cli.options import Json, option, output_option
from phasediag.cli.typed import typed_number
from phasediag.files import PICTURES, check_output, to_json


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", show_default=False)],
    units: Annotated[
        str | None, option("01|pm1", "The units' values. Needed unless the file tells.")
    ] = None,
    rows: Annotated[
        str | None, option("lower|upper", "The layer in a matrix's rows. [default: lower]")
    ] = None,
    temperature: Annotated[
        str | None,
        option("X", "The temperature. [default: the file's, or 1]", "-T", "--temperature"),
    ] = None,
    weights: Annotated[
        str | None, option("KEY[,KEY…]", "Each bond's matrix, from the visible layer up.")
    ] = None,
    biases: Annotated[
        str | None, option("KEY[,KEY…]", "Each layer's biases, or none where it has none.")
    ] = None,
    biases_inside: Annotated[
        str | None, option("first|last", "The row and column of each matrix that hold the biases.")
    ] = None,
    several: Annotated[
        str | None,
        option("bonds|checkpoints", "What several files are, if their shapes don't tell."),
    ] = None,
    step: Annotated[int | None, option("N", "Use this checkpoint alone.")] = None,
    law: Annotated[
        str | None, option("LAW", "The ensemble's law. [default: by the modes' kurtosis]", "--law")
    ] = None,
    starts: Annotated[int, option("N", "Random starts of the TAP equations; 0 skips them.")] = 16,
    data: Annotated[
        str | None, option("FILE", "Also start from samples: .npy, .npz, CSV or IDX.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Sample the machine from each state, and compare.")
    ] = False,
    seed: Annotated[int, option("N", "The seed of the starts and the sampler.")] = 0,
    output: Annotated[
        list[str] | None,
        output_option(
            "FILE",
            "Write .png, .pdf, .svg or .json; repeatable. [default: locate.png, unless --json]",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Place a trained machine, or its checkpoints, on the phase diagram.

    FILE is .npy, .npz, HDF5, .mat, safetensors, a PyTorch state dict, CSV or text. Several files
    are the bonds of one machine, or its checkpoints.

    \b
    Examples:
      phasediag locate rbm.pt --units 01
      phasediag locate epoch_*.npz --units pm1 -o path.pdf
      phasediag locate w0.txt w1.txt bias0.txt bias1.txt bias2.txt --units 01
      phasediag locate rbm.npy --units 01 --biases-inside first --data digits.csv --check
    """
    targets = output or ([] if json else ["locate.png"])
    paths = [check_output(target, (*PICTURES, ".json")) for target in targets]
    from phasediag.trained.locate import locate

    with working("Locating") as progress:
        location = locate(
            files,
            units=units and units.lower(),
            rows=rows and rows.lower(),
            temperature=None if temperature is None else typed_number("temperature", temperature),
            weights=weights,
            biases=biases,
            biases_inside=biases_inside and biases_inside.lower(),
            several=several and several.lower(),
            step=step,
            law=law,
            starts=starts,
            data=data,
            check=check,
            seed=seed,
            progress=progress,
        )
    print(to_json(location.to_dict()) if json else printable(str(location)), flush=True)
    for path in paths:
        with working("Drawing the diagram") as progress:
            location.save(path, progress=progress)
        say(f"Wrote {path}")
    if any(checkpoint.phase is None for checkpoint in location.checkpoints):
        raise typer.Exit(1)
