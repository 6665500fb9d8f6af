"""`phasediag figures`."""

import textwrap
from typing import Annotated

import typer

from phasediag.cli.console import printable, say, working
from phasediag.cli.options import draws, option, output_option
from phasediag.papers.catalogue import FIGURES, MNIST, chosen
from phasediag.papers.claim import Claim
from phasediag.runtime.files import output_folder
from phasediag.runtime.report import Section, Table, as_text


@draws
def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Figures to draw. [default: all]"),
    ] = None,
    output: Annotated[str, output_option("DIR", "The folder to write to.")] = "figures",
    mnist: Annotated[
        str | None, option("FILE", "MNIST's training images, for the poster's experiment.")
    ] = None,
    list_: Annotated[bool, typer.Option("--list", help="Name the figures, and stop.")] = False,
) -> None:
    """Recompute the figures of the two sources, and judge their claims.

    Claims that rest on the SG/F line are judged twice: under replica symmetry, and in full RSB.

    Each figure is written as PNG and PDF, with its numbers as CSV. Every run prints the verdicts
    and writes claims.json. The training on MNIST is long; it resumes from DIR/mnist-training.
    Without --mnist, claims 11 and 12 are skipped, or kept if an earlier run judged them in DIR.

    \b
    Examples:
      phasediag figures --list
      phasediag figures rbm dbm-depths -o out
      phasediag figures --mnist train-images-idx3-ubyte.gz
    """
    if list_:
        for name, entry in FIGURES.items():
            needs = " (needs --mnist)" * (entry.takes == MNIST)
            print(f"{name:18} {entry.source:7} {entry.shows}{needs}")
        return
    names = chosen(names or [], mnist is not None)

    from phasediag.papers.gallery import Gallery, keep_earlier, save_claims, save_plate
    from phasediag.papers.poster import PosterExperiment
    from phasediag.readers.samples import read_samples

    with working("MNIST") as progress:
        poster = None if mnist is None else PosterExperiment(read_samples(mnist))
        folder = output_folder(output)
        if poster:
            poster.run(folder / "mnist-training", progress)
    gallery = Gallery(poster)
    for name in names:
        with working(name):
            if plate := gallery.plate(name):
                save_plate(plate, name, folder)
        outcome = f"{folder / name}.png, .pdf, .csv" if plate else "skipped: it needs --mnist FILE"
        print(printable(f"{name:18} {outcome}"), flush=True)
    with working("Judging the claims"):
        claims = keep_earlier(gallery.claims(), folder)
    save_claims(claims, folder)
    rows = [row for claim in claims for row in _rows(claim)]
    table = Table(rows, ("", "verdict", "claim, and what was found"), "><")
    print(f"\n{as_text(Section('', [table]))}")
    say(f"Wrote {folder / 'claims.json'}")


def _rows(claim: Claim) -> list[tuple[str, str, str]]:
    finding = "Not judged now, but kept from an earlier run. " * claim.from_earlier_run
    finding += claim.finding
    first, *others = [
        *textwrap.wrap(f"{claim.claim}.", 70),
        *textwrap.wrap(finding, 70, initial_indent="  ", subsequent_indent="  "),
    ]
    return [(str(claim.number), claim.verdict, first), *(("", "", line) for line in others)]
