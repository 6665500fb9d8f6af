"""The transitions along one axis."""

from itertools import pairwise

from phasediag.continuation.crossings import Crossing, crossings
from phasediag.continuation.window import Window
from phasediag.runtime.resources import Progress

FINER = 6.4
"""How many times finer the survey is than a diagram's. Every fourth node gets a full search."""


def transitions(
    window: Window, workers: int = 1, progress: Progress | None = None
) -> list[Crossing]:
    """Each line that crosses a window of one axis, in increasing order."""
    tolerances = window.tolerances
    cells = round(FINER * tolerances.cells)
    with window.on_threads(workers):
        states = window.survey(cells, tolerances.on_edge, cells // 4 + 1, workers, progress)
        pairs, jump = pairwise(states.values()), tolerances.jump / 8
        found = [crossing for a, b in pairs for crossing in crossings(window, a, b, jump)]
    found.sort(key=lambda crossing: crossing.sample.u.real)
    return found[:1] + [new for old, new in pairwise(found) if not _same_line(old, new)]


def _same_line(a: Crossing, b: Crossing) -> bool:
    """Whether two brackets led to one line."""
    close = abs(a.sample.u - b.sample.u) < 0.1 * a.condition.tolerances.hair
    return close and a.condition.rank == b.condition.rank
