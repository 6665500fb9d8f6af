"""`phasediag locate`: place a trained machine on the phase diagram."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from phasediag.cli.console import printable, say, working
from phasediag.cli.options import Json, draws, option, output_option
from phasediag.cli.typed import typed_number
from phasediag.errors import InputError
from phasediag.readers.opening import with_key
from phasediag.runtime.files import PICTURES, check_output, to_json
from phasediag.trained.outputs import OUTPUTS, PARTS, parse_parts


@draws
def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", show_default=False)],
    format: Annotated[
        str | None,
        option("NAME", "numpy, hdf5, matlab, safetensors, pytorch or text. [default: by suffix]"),
    ] = None,
    units: Annotated[
        str | None,
        option(
            "KIND[,KIND…]",
            "01, pm1, or each layer's kind, as in gaussian,bernoulli or bernoulli,relu. "
            "Needed unless the file tells.",
        ),
    ] = None,
    rows: Annotated[
        str | None,
        option("lower|upper", "The layer in a matrix's rows, unless biases tell. [default: lower]"),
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
    scales: Annotated[
        str | None,
        option("KIND:KEY[,…]", "Each layer's stored spread, as sigma:KEY or log_var:KEY, or none."),
    ] = None,
    offsets: Annotated[
        str | None,
        option("KEY[,KEY…]", "Each layer's centring offsets, or none where it has none."),
    ] = None,
    energy: Annotated[
        str | None,
        option("FORM", "How a stored spread enters the energy: sigma, variance, mean or field."),
    ] = None,
    several: Annotated[
        str | None,
        option(
            "bonds|checkpoints|listed",
            "What several matrices are, if shapes and names don't tell. listed: checkpoints, in "
            "the order given.",
        ),
    ] = None,
    step: Annotated[int | None, option("N", "Use this checkpoint alone.")] = None,
    law: Annotated[
        str | None, option("LAW", "The ensemble's law. [default: by the modes' kurtosis]", "--law")
    ] = None,
    starts: Annotated[int, option("N", "Random starts of the TAP equations; 0 skips them.")] = 16,
    data: Annotated[
        str | None, option("FILE[:KEY]", "Also start from samples, in any of these formats or IDX.")
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Sample each checkpoint: its relaxation time, its modes' susceptibilities, and "
            "whether its states last.",
        ),
    ] = False,
    sweeps: Annotated[
        int | None, option("N", "The longest round of --check. [default: 4000]", "--sweeps")
    ] = None,
    shape: Annotated[
        str | None,
        option("ROWSxCOLUMNS", "The visible layer as an image. [default: a square, if it is one]"),
    ] = None,
    seed: Annotated[int, option("N", "The seed of the starts and the sampler.")] = 0,
    output: Annotated[
        list[str] | None,
        output_option(
            "FILE",
            f"Write a picture ({', '.join(PICTURES)}), the result (.json), the history (.csv) or "
            "the states (.npz); repeatable. [default: locate.png, unless --json]",
        ),
    ] = None,
    plot: Annotated[
        list[str] | None,
        option("PART[,PART…]", f"Draw only these, of {', '.join(PARTS)}.", "--plot"),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("-v", "--verbose", help="Report everything, and not just one screen.")
    ] = False,
    json: Json = False,
) -> None:
    """Place a trained machine, or its checkpoints, on the phase diagram.

    FILE is .npy, .npz, HDF5, .mat, safetensors, a PyTorch state dict, CSV or text. Several files
    are the bonds of one machine, or its checkpoints.

    \b
    Examples:
      phasediag locate rbm.pt --units 01
      phasediag locate epoch_*.npz --units pm1 --check -o history.pdf -o history.csv
      phasediag locate w0.txt w1.txt bias0.txt bias1.txt bias2.txt --units 01
      phasediag locate rbm.npy --units 01 --biases-inside first --data digits.csv -o states.npz
    """
    targets = output or ([] if json else ["locate.png"])
    paths = _checked_outputs(targets, [*files, *(with_key(data)[:1] if data else ())], starts)
    parts = parse_parts(plot) if plot else None
    from phasediag.trained.locate import locate

    with working("Locating") as progress:
        location = locate(
            files,
            format=format,
            units=units,
            rows=rows,
            temperature=None if temperature is None else typed_number("temperature", temperature),
            weights=weights,
            biases=biases,
            biases_inside=biases_inside,
            scales=scales,
            offsets=offsets,
            energy=energy,
            several=several,
            step=step,
            law=law,
            starts=starts,
            data=data,
            check=check,
            sweeps=sweeps,
            shape=shape,
            seed=seed,
            progress=progress,
        )
    text = to_json(location.to_dict()) if json else printable(location.report(verbose=verbose))
    print(text, flush=True)
    for path in paths:
        with working("Drawing the diagram") as progress:
            location.save(path, plot=parts, progress=progress)
        say(f"Wrote {path}")
    if any(checkpoint.phase is None for checkpoint in location.checkpoints):
        raise typer.Exit(1)


def _checked_outputs(targets: Sequence[str], inputs: Sequence[str], starts: int) -> list[Path]:
    """The paths, with JSON and CSV first: they are safe even if there is nothing to draw."""
    paths = [check_output(target, OUTPUTS) for target in targets]
    read = {os.path.realpath(os.path.expanduser(name)) for name in inputs}
    for path in paths:
        if os.path.realpath(path) in read:
            raise InputError(f"output {str(path)!r} is also an input. Give it another name.")
        if path.suffix.lower() == ".npz" and not starts:
            raise InputError(f"output {str(path)!r} holds the TAP states. Give --starts above 0.")
    return sorted(paths, key=lambda path: path.suffix.lower() not in (".json", ".csv"))
