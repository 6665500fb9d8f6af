"""A Location in words and tables. Each module here writes one section."""

import sys
from collections.abc import Mapping, Sequence

from phasediag.readers.weights.given import Choice
from phasediag.runtime.report import Section, as_text
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.report.ensemble import ensemble
from phasediag.trained.report.machine import machine
from phasediag.trained.report.reading import reading
from phasediag.trained.report.series import series
from phasediag.trained.report.spectra import spectra_in_full
from phasediag.trained.report.words import WIDTH, Detail

SCREEN = 28
"""The most lines of a short report. A prompt and a note then still fit on a screen of 30."""


def report(
    conventions: Mapping[str, Choice],
    checkpoints: Sequence[Checkpoint],
    skipped: Sequence[Skipped],
    verbose: bool,
) -> list[Section]:
    """The last checkpoint and the history. The ensemble comes first only where it fits.

    A short report has one table, of the checkpoints or else of the states. That takes the lines
    that the rest leaves.
    """
    last, several = checkpoints[-1], len(checkpoints) + len(skipped) > 1

    def sections(detail: Detail) -> list[Section]:
        answers = [ensemble(last, detail), machine(last, detail)]
        found = [reading(conventions, last, detail)]
        found += answers if last.fits and last.has_equilibrium else reversed(answers)
        if verbose:
            found += spectra_in_full(last, conventions["units"].value == "01")
        return [*found, series(checkpoints, skipped, detail)] if several else found

    def short(rows: int) -> list[Section]:
        return sections(Detail(rows, 0, notes=1) if several else Detail(0, rows, notes=2))

    if verbose:
        return sections(Detail(sys.maxsize, sys.maxsize, sys.maxsize, verbose=True))
    return short(max(SCREEN - as_text(*short(1), width=WIDTH).count("\n") - 1, 1))
