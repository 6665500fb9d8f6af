"""`phasediag learn`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from phasediag.cli.console import printable, say, working
from phasediag.cli.options import Json, draws, option, output_option
from phasediag.cli.typed import typed_number, typed_numbers
from phasediag.runtime.files import stamp, to_json, write_json


@draws
def command(
    machine: Annotated[
        str, typer.Argument(metavar="MACHINE", help="ising, gaussian, softmax, rbm or dbm.")
    ],
    data: Annotated[
        str | None,
        typer.Argument(
            metavar="[DATA]", help="FILE or FILE:KEY, with a row per sample. [default: built in]"
        ),
    ] = None,
    hidden: Annotated[
        str | None, option("N[,N…]", "Hidden units; for dbm, one number per layer.")
    ] = None,
    epochs: Annotated[
        int | None, option("N", "Passes over the data; ising and gaussian stop once converged.")
    ] = None,
    pretrain: Annotated[int | None, option("N", "dbm: epochs for each bond alone.")] = None,
    rate: Annotated[float | None, option("X", "gaussian, rbm, dbm: the learning rate.")] = None,
    batch: Annotated[int | None, option("N", "rbm, dbm: samples per update.")] = None,
    sigma_v: Annotated[
        float | None, option("X", "gaussian: σ_v, by default 1. softmax: where σ_v ends.")
    ] = None,
    sigma_h: Annotated[float | None, option("X", "gaussian: σ_h, by default 1.")] = None,
    threshold: Annotated[
        float | None, option("X", "ising, rbm, dbm: values above it are +1. [default: mid-range]")
    ] = None,
    seed: Annotated[int, option("N", "Fixes every random number.")] = 0,
    output: Annotated[
        str | None, output_option("DIR", "The run's folder. [default: learn-MACHINE-…]")
    ] = None,
    json: Json = False,
) -> None:
    """Train a small machine, and lay what it learns beside the theory.

    The run's folder gets figure.png, result.json and, for rbm and dbm, checkpoints that `locate`
    reads. If a run is stopped, the same command resumes it.

    \b
    Examples:
      phasediag learn gaussian
      phasediag learn gaussian data.csv --hidden 4 --json
      phasediag learn rbm train-images-idx3-ubyte.gz --hidden 100 --epochs 5 -o run
      phasediag learn dbm spins.npy --hidden 200,100
    """
    from phasediag.learning import figures as plots
    from phasediag.learning.checkpoints import TrainingFolder, default_name
    from phasediag.learning.loop import train
    from phasediag.learning.recipes import prepare
    from phasediag.learning.report import report
    from phasediag.plotting.style import save_figure
    from phasediag.readers.samples import read_samples
    from phasediag.runtime.report import as_text
    from phasediag.trained.locate import training_path

    machine = machine.strip().lower()
    given = {"hidden": _widths(machine, hidden), "epochs": epochs, "pretrain": pretrain}
    given |= {"rate": rate, "batch": batch, "sigma_v": sigma_v, "sigma_h": sigma_h}
    given |= {"threshold": threshold}
    options = {name: value for name, value in given.items() if value is not None}
    with working("Reading the data"):
        samples = None if data is None else read_samples(data)
        learner, note = prepare(machine, samples, seed=seed, **options)
    del samples
    folder = TrainingFolder(default_name(learner) if output is None else output, learner)
    with working("Training") as progress:
        result = train(learner, folder=folder, progress=progress)
        if machine == "rbm":
            result.summary.update(training_path(map(folder.checkpoint, result.curves["step"])))
    record = stamp("learn", 1, seed) | {
        "machine": machine,
        "settings": learner.settings,
        "source": "built in" if data is None else f"from {Path(data).name}",
        "samples": learner.data.shape[0],
        "units": learner.data.shape[1],
        "preparation": note,
        "updates": result.curves["step"][-1],
        "folder": str(folder.path),
    }
    summary = record | result.summary
    write_json(folder.path / "result.json", summary)
    print(to_json(summary) if json else printable(as_text(*report(summary))), flush=True)
    with working("Drawing"):
        save_figure(getattr(plots, machine)(result), folder.path / "figure.png", record)
    say(f"Wrote {folder.path / 'figure.png'} and {folder.path / 'result.json'}")


def _widths(machine: str, text: str | None) -> Any:
    """The hidden layers. One number gives a DBM two layers of that width."""
    if text is None or machine != "dbm":
        return text if text is None else typed_number("hidden", text)
    widths = typed_numbers("hidden", text)
    return widths * 2 if len(widths) == 1 else widths
