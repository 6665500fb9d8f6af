"""Newton's method, with a Jacobian from finite differences of one layer at a time."""

from collections.abc import Callable, Set

from phasediag.precise import Real
from phasediag.precise.equations import Equations, Name, Point

MOST_JACOBIANS = 6
MOST_STEPS = 100
SLOW = 1e-4
"""A Jacobian is kept for as long as each step is below this fraction of the one before."""


class Newton:
    """Solves x = F(x). It keeps its Jacobian from call to call, and calls `tick` at each layer.

    The `followers` are too small to act back on themselves, and too steep in the others for a
    linear step. They simply take the value of F.
    """

    def __init__(self, tick: Callable[[], None], followers: Set[Name]) -> None:
        self._tick, self._followers = tick, followers
        self._rows: dict[Name, Point] = {}

    def solve(self, equations: Equations, x: Point, tolerance: Real) -> Point | None:
        """The solution near x, each entry to a relative tolerance. None if the steps stall."""
        last, jacobians = equations.mp.inf, 0
        leaders = [name for name in x if name not in self._followers]
        if not x:
            return x
        for _ in range(MOST_STEPS):
            image: Point = {}
            for layer in range(equations.machine.n_layers):
                image |= self._image(equations, layer, x)
            if not self._rows:
                self._rows, jacobians = self._linearise(equations, x, image), jacobians + 1
            settled = all(abs(image[k] - x[k]) <= tolerance * x[k] for k in self._followers)
            try:
                step = _eliminate(self._rows, {name: image[name] - x[name] for name in leaders})
                size = max((abs(step[name] / x[name]) for name in leaders), default=0)
            except ZeroDivisionError:
                break
            if size < tolerance and settled:
                return x  # Without the last step, the averages at x are already known.
            x = image | {name: x[name] + step[name] for name in leaders}
            if size > max(SLOW * last, tolerance):
                self._rows = {}
                if jacobians == MOST_JACOBIANS:
                    break
            last = size
        self._rows = {}
        return None

    def _image(self, equations: Equations, layer: int, x: Point) -> Point:
        self._tick()
        return {name: value for name, value in equations.layer(layer, x)[0].items() if name in x}

    def _linearise(self, equations: Equations, x: Point, image: Point) -> dict[Name, Point]:
        """The rows of 1 − J."""
        mp, moved = equations.mp, dict(x)
        rows = {name: {name: mp.one} for name in x if name not in self._followers}
        for layer in range(equations.machine.n_layers):
            for column in equations.inputs(layer, rows):
                nudge = x[column] * mp.sqrt(mp.eps)
                moved[column] += nudge
                for name, value in self._image(equations, layer, moved).items():
                    if name in rows:
                        rows[name][column] = (image[name] - value) / nudge
                moved[column] = x[column]
        return rows


def _eliminate(matrix: dict[Name, Point], right: Point) -> Point:
    """Solve a sparse system by Gaussian elimination with row exchanges.

    The unknowns come in order along the chain, so the cost is linear in the depth.
    """
    rows, right = {name: dict(row) for name, row in matrix.items()}, dict(right)
    holders: dict[Name, dict[Name, None]] = {name: {} for name in rows}
    for name, row in rows.items():
        for column in row:
            holders[column][name] = None
    done = []
    for column in matrix:
        entries = {name: rows[name].pop(column) for name in holders[column] if name in rows}
        chosen = max(entries, key=lambda name: abs(entries[name]))
        pivot, source = entries.pop(chosen), rows.pop(chosen)
        for name, entry in entries.items():
            ratio = entry / pivot
            right[name] -= ratio * right[chosen]
            for later, value in source.items():
                rows[name][later] = rows[name].get(later, 0) - ratio * value
                holders[later][name] = None
        done.append((column, pivot, source, right[chosen]))
    solution: Point = {}
    for column, pivot, source, value in reversed(done):
        solution[column] = (value - sum(v * solution[later] for later, v in source.items())) / pivot
    return solution
