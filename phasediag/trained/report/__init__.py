"""A Location in words and tables. Each module here writes one section, as a run of lines."""

import sys
from collections.abc import Iterable, Mapping, Sequence

from phasediag.readers.weights.given import Choice
from phasediag.trained.checkpoint import Checkpoint, Skipped
from phasediag.trained.report.ensemble import ensemble, phase_name
from phasediag.trained.report.machine import headline, machine
from phasediag.trained.report.reading import reading
from phasediag.trained.report.series import series
from phasediag.trained.report.spectra import spectra_in_full
from phasediag.trained.report.words import Room

SCREEN = 28
"""The most lines of a short report. A prompt and a note then still fit on a screen of 30."""

_ALL = Room(checkpoints=sys.maxsize, states=sys.maxsize, notes=sys.maxsize, verbose=True)
_ROOMS = [
    *(Room(checkpoints=rows, states=rows // 2, notes=4) for rows in range(16, 6, -1)),
    *(Room(checkpoints=rows, states=2, notes=2) for rows in (7, 6, 5)),
    *(Room(checkpoints=rows, states=1, notes=1) for rows in (6, 5, 4, 3)),
    *(Room(checkpoints=rows, states=0, notes=1) for rows in (3, 2)),
]
"""From the most to the least that a short report shows. It takes the first that fits."""


def report(
    conventions: Mapping[str, Choice],
    checkpoints: Sequence[Checkpoint],
    skipped: Sequence[Skipped],
    verbose: bool,
) -> str:
    """The last checkpoint and the history. The ensemble comes first only where it fits."""
    last = checkpoints[-1]

    def sections(room: Room) -> list[Iterable[str]]:
        answers = [ensemble(last, room), machine(last, room)]
        found: list[Iterable[str]] = [reading(conventions, last, room)]
        found += answers if last.fits and last.has_equilibrium else reversed(answers)
        if room.verbose:
            found += spectra_in_full(last, conventions["units"].value == "01")
        if len(checkpoints) + len(skipped) > 1:
            found.append(series(checkpoints, skipped, room))
        return found

    if verbose:
        return "\n\n".join(map("\n".join, sections(_ALL)))
    for room in _ROOMS:
        text = "\n\n".join(map("\n".join, sections(room))) + "\n--verbose shows the rest."
        if text.count("\n") < SCREEN:
            return text
    return text.replace("\n\n", "\n")


def summary(checkpoints: Sequence[Checkpoint]) -> tuple[str, dict[str, object], list[str]]:
    """What a notebook shows: a title, the last checkpoint's answers by name, and notes."""
    last = checkpoints[-1]
    guide = "" if last.fits else "; only a guide, since the ensemble fits badly"
    fields = {
        "the machine itself": headline(last),
        "its ensemble": phase_name(last) + guide,
        "σ": [bond.sigma for bond in last.bonds],
        "modes above the noise": [len(bond.w) for bond in last.bonds],
    }
    among = f", the last of {len(checkpoints)} checkpoints" * (len(checkpoints) > 1)
    title = f"Machine of {'-'.join(map(str, last.widths))} units{among}"
    return title, dict(fields), [*last.caveats, "Print it for the report."]
