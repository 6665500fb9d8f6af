"""A scan of one branch, which is followed over a finer grid and read off at the user's."""

import math
from collections.abc import Mapping

import numpy as np

from phasediag.api.choice import Choice
from phasediag.api.plane import Plane
from phasediag.api.scanner import Results
from phasediag.api.start import Origin
from phasediag.arrays import Array
from phasediag.equilibrium.branch import Branch
from phasediag.equilibrium.parts import Arrays, Runner
from phasediag.equilibrium.steps import Finish
from phasediag.model.axes import Axis
from phasediag.model.phases import ABSENT, UNBOUNDED
from phasediag.runtime.resources import Progress

CELLS = {1: 64, 2: 20, 3: 8}
"""No gap is wider than an axis over this, by the number of axes that vary. With more, it is 4."""
WIDE = 100
"""An axis whose values span more than this factor is cut evenly in their logarithm."""


def spanned(name: str, values: Array) -> Axis:
    """The axis that some values span."""
    low, high = float(values.min()), float(values.max())
    return Axis(name, low, high, 0 < WIDE * low < high)


def refined(values: Mapping[str, Array], origin: Origin) -> dict[str, Array]:
    """Each axis's values in order, with the start's and with others in any wide gaps."""
    cells, found = CELLS.get(sum(bool(np.ptp(own)) for own in values.values()), 4), {}
    for name, given in values.items():
        axis, own = spanned(name, given), np.union1d(given, origin.place[name])
        ends = _fractions(axis, own)
        wide = np.flatnonzero(np.diff(ends) * cells > 1.5)
        cuts = (
            np.linspace(a, b, math.ceil((b - a) * cells) + 1)
            for a, b in ends[np.c_[wide, wide + 1]]
        )
        found[name] = np.unique(np.concatenate([own, *(axis.value(cut[1:-1]) for cut in cuts)]))
    return found


def _fractions(axis: Axis, values: Array) -> Array:
    return axis.fraction(values) if axis.low < axis.high else 0 * values


class BranchScan:
    """The branch of a start over the `refined` values, of which only the `wanted` are kept."""

    def __init__(
        self,
        choice: Choice,
        plane: Plane,
        values: Mapping[str, Array],
        wanted: list[Array],
        origin: Origin,
    ) -> None:
        self._choice, self._plane, self._values, self._origin = choice, plane, values, origin
        self._wanted = list(map(np.searchsorted, values.values(), wanted))

    def scratch_bytes(self, workers: int) -> int:
        """The memory that it needs for itself."""
        theory, points = self._choice.theory, math.prod(map(len, self._values.values()))
        each = 3 * 8 * (theory.roots.size + theory.n_readings)
        return points * each + workers * theory.workspace_bytes

    def solve(
        self,
        choice: Choice,
        runner: Runner,
        finish: Finish,
        results: Results,
        progress: Progress | None,
    ) -> None:
        """Fill in the results, in the theory of a choice."""
        theory, values = choice.theory, self._values
        fractions = [_fractions(spanned(name, own), own) for name, own in values.items()]
        branch = Branch(
            theory, self._plane.parameters, [*values.values()], fractions, theory.tolerances
        )
        place = [int(own.searchsorted(self._origin.place[name])) for name, own in values.items()]
        points = np.ravel(np.ravel_multi_index(np.ix_(*self._wanted), branch.shape))
        run = runner.reporting(progress, len(branch.rank), len(points))
        branch.spread(
            run, place, self._origin.solution(choice, branch.thetas(np.array([place]))[0])
        )

        def keep(finished: Arrays) -> None:
            own = map(np.searchsorted, self._wanted, finished["places"].T)
            results.keep(finished | {"places": np.column_stack(list(own))})

        reached = branch.rank[points] < np.inf
        branch.finish(run, finish, keep, points[reached])
        results.leave_empty(~reached, ABSENT)
        results.leave_empty(~reached & branch.doubtful[points], "")
        for i in np.flatnonzero(~reached) if choice.machine.can_diverge else ():
            if theory.divergence(branch.thetas(branch.places(points[[i]]))[0]) >= 0:
                results.leave_empty(i, UNBOUNDED)
        if progress is not None:
            progress(len(points), len(points))
