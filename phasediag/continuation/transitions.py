"""The transitions along one axis."""

from itertools import pairwise

from phasediag.continuation.crossings import Crossing
from phasediag.continuation.metastable import Metastable, listed_kind
from phasediag.continuation.walks import Walks, explorer_of
from phasediag.continuation.window import Window
from phasediag.runtime.resources import Progress

FINER = 6.4
"""How many times finer the survey is than a diagram's. Every fourth node gets a full search."""


def transitions(
    window: Window, with_spinodals: bool = False, workers: int = 1, progress: Progress | None = None
) -> list[tuple[str, Crossing]]:
    """Each line that crosses a window of one axis, with its kind, in increasing order."""
    tolerances = window.tolerances
    cells, explorer = round(FINER * tolerances.cells), explorer_of(window, tolerances.jump / 2)
    with window.on_threads(workers):
        states = window.survey(cells, tolerances.on_edge, cells // 4 + 1, workers, progress)
        pairs = pairwise(states.values())
        found = _distinct([c for a, b in pairs for c in explorer.crossings(a, b, closely=True)])
        named = [(c.condition.kind(c.sample, 1), c) for c in found]
        if with_spinodals:
            beaten = Metastable(window, [(c.condition, [c.sample]) for c in found])
            found = _distinct(list(beaten.crossings(Walks(beaten))))
            named += [(kind, c) for c in found if (kind := listed_kind(c.condition))]
    return sorted(named, key=lambda each: each[1].sample.u.real)


def _distinct(found: list[Crossing]) -> list[Crossing]:
    found.sort(key=lambda crossing: crossing.sample.u.real)
    return found[:1] + [new for old, new in pairwise(found) if not _same_line(old, new)]


def _same_line(a: Crossing, b: Crossing) -> bool:
    """Whether two brackets led to one line."""
    condition, tolerances = a.condition, a.condition.tolerances
    within = (
        max(tolerances.same_line, 3 * condition.noise)
        if condition.falls
        else 0.1 * tolerances.clearance
    )
    return abs(a.sample.u - b.sample.u) < within and condition.rank == b.condition.rank
