"""The linearised equations of a broken state, for `layered.response`.

The levels are eliminated, which leaves the overlaps alone. That elimination also gives the
derivatives by the bias and by T, with the levels following.
"""

from collections.abc import Callable, Collection

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.layered.inverse import Across, Inverse
from phasediag.theory.layered.overlaps import from_neighbours
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.response import Drive, Layers, Linearised, alike, coupled, gathered
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.parisi import records as at
from phasediag.theory.parisi.solver import BrokenSolver
from phasediag.theory.protocol import SCALE
from phasediag.theory.records import LOWER_OVERLAP
from phasediag.theory.symmetric.inverse import BandedInverse, across


def responses(
    theory: LayeredTheory,
    symmetric: LayeredTheory,
    solver: Callable[[], BrokenSolver],
    states: tuple[Array, Array, Array],
    names: Collection[str],
) -> dict[str, Array]:
    """See `LayeredTheory.responses`. The symmetric theory answers for the states with no levels."""
    (thetas, x, readings), size = states, symmetric.roots.size
    thetas = coupled(theory, thetas, readings)

    def plain(points: Indices, names: Collection[str]) -> dict[str, Array]:
        return symmetric.responses(thetas[points], x[points, :size], readings[points], names)

    def respond(points: Indices, names: Collection[str]) -> dict[str, Array]:
        state = _Broken(theory, solver(), thetas[points], x[points], readings[points])
        return {name: getattr(state, name)() for name in names}

    broken = np.asarray(x[:, size:].any(axis=1))
    points = (point for same in alike(theory, thetas, x, readings, broken) for point in same)
    parts = ((np.array([point]), respond) for point in points)
    return gathered(theory, len(x), names, (np.flatnonzero(~broken), plain), *parts)


class _Broken(Linearised):
    """One state."""

    def __init__(
        self, theory: LayeredTheory, solver: BrokenSolver, thetas: Array, x: Array, readings: Array
    ) -> None:
        super().__init__(theory, thetas, x, readings[:, SCALE])
        self._solver, self._points = solver, solver.linearised(thetas[0], x[0], readings[0])
        self._size, self._last = solver.levels.staircase[["size", "last"]].item()

    @property
    def _layers(self) -> Layers:
        mean, q, chi = (self._points.averages[name] for name in ("magnetisation", "q", "chi"))
        return Layers(mean, q, chi, chi + self._solver.room.layers["extra_chi"])

    @property
    def _bare(self) -> Across:
        return across(self._points.jacobians, self._solver.room.modes["slot"])

    def _inverse(self, shift: float) -> Inverse:
        return BandedInverse(self._solver.room, self._points, shift)

    def _slopes(self, by: int) -> Array:
        """Those of the levels' unknowns, and then of the further rows. See `records`."""
        return self._solver.levels.factors[: self._last + at.MEAN_ENTROPY + 1, self._last + by]

    def _push(self, slopes: Array) -> Array:
        """The slopes of the overlaps' equations, as a table."""
        push, [unknowns] = np.zeros(self._tables.shape), self._points.unknowns
        own = unknowns["role"] >= LOWER_OVERLAP
        overlaps, slopes = unknowns[own], slopes[self._size : self._last]
        push[0, overlaps["layer"], overlaps["column"]] = slopes[own]
        return push

    def _bias_drive(self) -> Drive:
        push = self._push(slopes := self._slopes(at.BY_BIAS))
        return Drive(slopes[[self._last + at.MEAN_S]], push, self._mode_weights(push))

    def _heat_drive(self) -> Drive:
        """s = Σ n E S − Σ μ σ²χχ̃/2, where χ = χ_eq − Σ y e."""
        slopes, levels = self._slopes(at.BY_HEAT), self._solver.levels
        n_steps, push = int(levels.staircase["n_steps"][0]), self._push(slopes)
        own = slopes[: self._size - 2 * n_steps].reshape(len(levels.feet), -1)
        of_y, of_pull = slopes[own.size : self._size].reshape(2, -1)
        of_steps = own[:, at.FIRST_RISE :] + of_y + of_pull
        of_chi = (
            own[:, at.FOOT_CHI]
            - (of_steps * levels.rises["e"][:, :n_steps]) @ levels.tilts["y"][:n_steps]
        )
        reaction = from_neighbours(self._chain, self._layers.chi)
        direct = slopes[self._last + at.MEAN_ENTROPY] - 0.5 * self._mean(reaction * of_chi)
        return Drive(direct, push, self._mode_weights(push) / self._chain.theta[0, TEMPERATURE])

    def _equipartition(self) -> Array:
        """An unbounded unit has ½ in its parabola, and 1 where it is pressed against 0.

        The share of those in the parabola is aχ.
        """
        active = self._solver.room.layers["potential"] * self._layers.chi
        return self._mean(self._chain.shape.unbounded * (1 - 0.5 * active))
