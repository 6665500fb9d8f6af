"""The linearised equations of broken replica symmetry, for `layered.response`.

Each staircase's unknowns are eliminated, as in `newton`, which leaves the overlaps alone. The
derivatives are differences of the equations about the solution. A response is given only if two
sizes of step agree on it.
"""

import math
from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.equations import linearise
from phasediag.theory.broken.ladder import extrapolation
from phasediag.theory.broken.staircase import Staircase
from phasediag.theory.layered.inverse import Across, Inverse
from phasediag.theory.layered.overlaps import from_neighbours
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.response import Drive, Layers, Linearised, alike, gathered
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import SCALE

NUDGES = ((1e-6,), (3e-4, -3e-4), (5e-5, -5e-5), (1.5e-3, -1.5e-3), (8e-6, -8e-6))
"""The relative steps of each attempt. The first is one-sided and cheap, and serves as a check."""
AGREEMENT, NOISE = 1e-4, 1e-6
"""Two attempts agree if they differ by less than the first of the value, plus the second."""


def responses(
    theory: LayeredTheory,
    symmetric: LayeredTheory,
    staircases: Callable[[Array, Array], list[Staircase]],
    states: tuple[Array, Array, Array],
    names: Collection[str],
) -> dict[str, Array]:
    """See `LayeredTheory.responses`. `states` holds its three arrays.

    `staircases` gives a state's from its theta and x. Without any, the symmetric theory answers.
    """
    (thetas, x, readings), size = states, math.prod(theory.shape)

    def plain(points: Indices, names: Collection[str]) -> dict[str, Array]:
        return symmetric.responses(thetas[points], x[points, :size], readings[points], names)

    def respond(points: Indices, names: Collection[str]) -> dict[str, Array]:
        state = (thetas[points], x[points], readings[points, SCALE])
        stairs = staircases(state[0][0], state[1][0])
        attempts = [_Broken(theory, *state, stairs, nudges) for nudges in NUDGES]
        return {name: _confirmed(attempts, name, state[2].item()) for name in names}

    broken = np.asarray(x[:, size:].any(axis=1))
    points = (point for same in alike(theory, thetas, x, readings, broken) for point in same)
    parts = ((np.array([point]), respond) for point in points)
    return gathered(theory, len(x), names, (np.flatnonzero(~broken), plain), *parts)


def _confirmed(attempts: list["_Broken"], name: str, scale: float) -> Array:
    """Each entry of a response, from the first attempt that agrees with an earlier one."""
    noise = NOISE / (scale if "susceptibility" in name else 1)
    earlier = [getattr(attempts[0], name)()]
    found = np.full(earlier[0].shape, np.nan)
    for attempt in attempts[1:]:
        values = getattr(attempt, name)()
        agreed = np.isclose(earlier, values, AGREEMENT, noise).any(axis=0)
        found = np.where(np.isnan(found) & agreed, values, found)
        if not np.isnan(found).any():
            break
        earlier.append(values)
    return found


def _inverted(matrix: Array) -> Array:
    """The inverse, or NaN if there is none."""
    try:
        return np.linalg.inv(matrix).astype(float, copy=False)
    except np.linalg.LinAlgError:
        return np.full(matrix.shape, np.nan)


class _Matrix(NamedTuple):
    """A matrix over one state's overlaps: the m of its `condensed` modes, and then their m̄."""

    entries: Array
    places: Indices  # Where those lie in a flattened table.
    condensed: Mask

    def between(self, left: Array, right: Array) -> Array:
        return np.array([left.take(self.places) @ self.entries @ right.take(self.places)])

    @property
    def across(self) -> Across:
        found, count = np.zeros((2, 1, *self.condensed.shape)), len(self.places) // 2
        found[:, 0, self.condensed] = self.entries.diagonal(count), self.entries.diagonal(-count)
        return Across(*found)

    @property
    def size(self) -> Array:
        return np.array([abs(self.entries).sum()])


class _Broken(Linearised):
    """One state, linearised with some steps."""

    def __init__(
        self,
        theory: LayeredTheory,
        thetas: Array,
        x: Array,
        scales: Array,
        stairs: list[Staircase],
        nudges: tuple[float, ...],
    ) -> None:
        super().__init__(theory, thetas, x, scales)
        self._stairs, self._nudges = stairs, nudges
        self._weights = extrapolation(tuple(s.shape.steps for s in stairs), 2)
        table, scaling = self._tables[0], stairs[0].model.chain.scaling
        self._stretch = np.divide(np.cosh(table), scaling, np.ones(table.shape), where=scaling > 0)
        self._places = theory.places(self._condensed).ravel()

    @cached_property
    def _layers(self) -> Layers:
        results = np.tensordot(
            self._weights, [s.results[:, : out.OVERLAPS] for s in self._stairs], 1
        )
        kept = [out.MAGNETISATION, out.SELF_OVERLAP, out.CHI, out.CHI_EQUILIBRIUM]
        mean, own, chi, chi_equilibrium = results.T[kept, None]
        return Layers(mean, own - self._chain.theta[0, TEMPERATURE] * chi, chi, chi_equilibrium)

    @cached_property
    def _eliminated(self) -> list[tuple[Array, Array, Array]]:
        """For each staircase: how u follows its residuals, how the new overlaps follow u, and the
        reduced Jacobian of the overlaps."""
        found = []
        for s in self._stairs:
            at, n = (s.model, s.shape, s.table, s.u, self._places), s.u.size
            jacobian = np.mean([linearise(*at, nudge) for nudge in self._nudges], axis=0)
            inverse, feedback = -_inverted(jacobian[:n, :n]), jacobian[n:, :n]
            found.append(
                (inverse, feedback, jacobian[n:, n:] + feedback @ inverse @ jacobian[:n, n:])
            )
        return found

    @cached_property
    def _jacobian(self) -> Array:
        reduced = np.tensordot(self._weights, [parts[2] for parts in self._eliminated], 1)
        stretch = self._stretch.take(self._places)
        return np.asarray(stretch[:, None] * reduced / stretch)

    @property
    def _bare(self) -> Across:
        return _Matrix(self._jacobian, self._places, self._condensed).across

    def _inverse(self, shift: float) -> Inverse:
        matrix = (1 + shift) * np.eye(len(self._places)) - self._jacobian
        return _Matrix(_inverted(matrix), self._places, self._condensed)

    def _bias_drive(self) -> Drive:
        direction = np.zeros(self._chain.theta.shape[1])
        self._theory.chain(direction).bias[...] = scale = self._scales.item()
        slopes, push = (part / scale for part in self._slopes(direction))
        return Drive(self._shares @ slopes[:, out.MAGNETISATION], push, self._mode_weights(push))

    def _equipartition(self) -> Array:
        """An unbounded unit has ½ in its parabola, and 1 where it is pressed against 0.

        The share of those in the parabola is aχ.
        """
        chi = self._layers.chi
        active = (self._chain.potential - from_neighbours(self._chain, chi)) * chi
        return self._mean(self._chain.shape.unbounded * (1 - 0.5 * active))

    def _heat_drive(self) -> Drive:
        """s = Σ n E[S] − Σ μ σ²χχ̃/2."""
        direction = np.zeros(self._chain.theta.shape[1])
        direction[TEMPERATURE] = temperature = self._chain.theta[0, TEMPERATURE]
        slopes, push = self._slopes(direction)
        reaction = from_neighbours(self._chain, self._layers.chi)[0]
        direct = self._shares @ (slopes[:, out.ENTROPY] - 0.5 * reaction * slopes[:, out.CHI])
        return Drive(direct, push, self._mode_weights(push) / temperature)

    def _slopes(self, direction: Array) -> tuple[Array, Array]:
        """The slopes of the layers' first results and of the new overlaps, along a direction of
        theta. The overlaps are fixed, and the staircases follow."""
        slopes = [
            self._of_staircase(s, inverse, direction)
            for s, (inverse, _, _) in zip(self._stairs, self._eliminated, strict=True)
        ]
        total = np.tensordot(self._weights, slopes, 1)
        push = np.zeros(self._tables.shape)
        image = total[:, out.OVERLAPS - 1 :] * self._stretch
        push.put(self._places, image.take(self._places))
        return total, push

    def _of_staircase(self, stairs: Staircase, inverse: Array, direction: Array) -> Array:
        layers, columns = stairs.table.shape

        def moved(step: float) -> Staircase:
            named = self._theory.chain(stairs.model.chain.theta + step * direction)
            chain = stairs.model.chain._replace(theta=named.theta, bias=named.bias)
            return Staircase(
                stairs.model._replace(chain=chain), stairs.shape, stairs.table, stairs.u
            )

        def residuals(s: Staircase) -> Array:
            """A small q₀ is a parabola in the bias, but its logarithm is far from one."""
            return np.r_[np.expm1(s.residuals[:layers]), s.residuals[layers:]]

        def results(s: Staircase) -> Array:
            return s.results[:, : out.OVERLAPS - 1 + columns]

        others = list(map(moved, self._nudges))
        follow = inverse @ self._difference(residuals, stairs, others)
        size = abs(follow).max() or 1.0
        followers = [stairs.moved(stairs.u + n * follow / size, stairs.table) for n in self._nudges]
        direct = self._difference(results, stairs, others)
        return direct + size * self._difference(results, stairs, followers)

    def _difference(
        self, read: Callable[[Staircase], Array], stairs: Staircase, nudged: list[Staircase]
    ) -> Array:
        pairs = zip(nudged, self._nudges, strict=True)
        return np.mean([(read(other) - read(stairs)) / nudge for other, nudge in pairs], axis=0)
