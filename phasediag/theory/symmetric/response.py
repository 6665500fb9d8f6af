"""The linearised replica-symmetric equations, for `layered.response`.

The Jacobian is the solver's own. The partial derivatives by the bias and by T are differences of
the layers' averages at fixed order parameters, which are smooth even on a line.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from itertools import pairwise

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.layered.blocks import Jacobian
from phasediag.theory.layered.overlaps import from_neighbours
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.response import Drive, Layers, Linearised, alike, gathered
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import SCALE
from phasediag.theory.symmetric.kernels import layout
from phasediag.theory.symmetric.kernels.batch import CHI, ENTROPY, MAGNETISATION, evaluate_all
from phasediag.theory.symmetric.kernels.layout import System, Workspace

STEPS = 1e-3 / 8.0 ** np.arange(7)
"""The steps that a difference tries in turn: in ln T, or in the bias over the scale of energy."""
SMOOTH, NOISE = 1e-4, 1e-9
"""A step serves if doubling it changes each slope by less than the first of itself, or the second
of the value. Extrapolation then leaves about the square of the first."""
LEAST_BLOCK = 32
"""Smaller blocks of a deep machine's Jacobian would cost more in calls than they save."""
BATCH_BYTES = 2**23
"""Points are taken together until their workspaces would fill this."""


Numbered = Callable[[Array, Array], Workspace]
"""Gives a workspace whose unknowns are those of a table, at some theta."""


def responses(
    theory: LayeredTheory,
    numbered: Numbered,
    states: tuple[Array, Array, Array],
    names: Collection[str],
) -> dict[str, Array]:
    """See `LayeredTheory.responses`. `states` holds its three arrays."""
    thetas, x, readings = states

    def respond(points: Indices, names: Collection[str]) -> dict[str, Array]:
        batch = _Symmetric(theory, thetas[points], x[points], readings[points, SCALE], numbered)
        return {name: getattr(batch, name)() for name in names}

    most = max(BATCH_BYTES // theory.workspace_bytes, 1)
    sets = alike(theory, thetas, x, readings, np.isfinite(readings[:, layout.ENERGY]))
    batches = (part for points in sets for part in np.split(points, range(most, len(points), most)))
    return gathered(theory, len(x), names, *((batch, respond) for batch in batches))


class _Symmetric(Linearised):
    def __init__(
        self, theory: LayeredTheory, thetas: Array, x: Array, scales: Array, numbered: Numbered
    ) -> None:
        super().__init__(theory, thetas, x, scales)
        self._tables = self._tables.copy()
        self._space = numbered(thetas[0], self._tables[0])
        size, half = self._space.system.shape
        self._bands = np.empty((len(x), size, 2 * half + 1))
        self._at_solution = self._averages(thetas, self._tables, self._bands)

    def _averages(self, thetas: Array, tables: Array, bands: Array | None = None) -> Array:
        """Each layer's image and then its averages, (point, layer, column)."""
        out = np.empty((*tables.shape[:2], tables.shape[2] - CHI))
        evaluate_all(
            self._space, thetas, tables, out, np.empty((0, 0, 0)) if bands is None else bands
        )
        return out

    def _slopes(self, direction: Array) -> Array:
        """Those of `_averages` along a direction of theta, (point, parameter). NaN if rough."""
        slopes, left = np.full(self._at_solution.shape, np.nan), np.arange(len(direction))
        noise = NOISE * (1 + abs(self._at_solution))
        chi = slice(CHI - self._theory.general, CHI + 1)  # It is an inverse energy.
        noise[..., chi] = NOISE * (1 / self._scales[:, None, None] + self._at_solution[..., chi])
        for step in STEPS:
            thetas, tables, move = (
                self._chain.theta[left],
                self._tables[left],
                step * direction[left],
            )
            near, far = (
                (
                    self._averages(thetas + k * move, tables)
                    - self._averages(thetas - k * move, tables)
                )
                / (2 * k * step)
                for k in (1, 2)
            )
            smooth = (abs(near - far) <= SMOOTH * abs(near) + noise[left]).all(axis=(1, 2))
            slopes[left[smooth]] = (near + (near - far) / 3)[smooth]
            if not len(left := left[~smooth]):
                break
        return slopes

    @cached_property
    def _layers(self) -> Layers:
        q, chi, mean = (self._at_solution[..., k] for k in (0, CHI, MAGNETISATION))
        return Layers(mean, q, chi, chi)

    @cached_property
    def _jacobian(self) -> Jacobian:
        return _unpacked(self._space.system, self._bands, self._theory)

    def _bias_drive(self) -> Drive:
        direction = np.zeros(self._chain.theta.shape)
        self._theory.chain(direction).bias[...] = self._scales[:, None]
        slopes = self._slopes(direction) / self._scales[:, None, None]
        push, weights = self._pushed(slopes)
        if self._theory.general:
            temperatures = self._chain.theta[:, TEMPERATURE, None]
            weights[..., -1] = self._felt(slopes[..., 0] + temperatures * slopes[..., CHI])
        return Drive(np.vecdot(self._shares, self._layers.chi), push, weights)

    def _heat_drive(self) -> Drive:
        """For spins q + Tχ = 1. That keeps a cold q's slope from round-off, and eliminates δχ."""
        direction, temperatures = np.zeros(self._chain.theta.shape), self._chain.theta[:, :1]
        direction[:, TEMPERATURE] = temperatures[:, 0]
        slopes, (_, q, chi, _) = self._slopes(direction), self._layers
        push, weights = self._pushed(slopes)
        direct = np.vecdot(self._shares, slopes[..., ENTROPY])
        if self._theory.general:
            weights[..., -1] = self._felt(slopes[..., 0] + temperatures * slopes[..., CHI])
        else:
            push[..., 0] = np.where(q < 0.5, push[..., 0], -temperatures * (chi + slopes[..., CHI]))
            weights[..., 0] = self._felt(-push[..., 0] / temperatures)
            direct += np.vecdot(self._felt(chi), chi)
        return Drive(direct, push, weights / temperatures[..., None])

    def _pushed(self, slopes: Array) -> tuple[Array, Array]:
        """∂F/∂p, and its weights on the overlaps and on q."""
        push = slopes[..., :CHI]
        weights = self._mode_weights(push)
        weights[..., 0] = self._felt(slopes[..., CHI])
        return push, weights

    def _felt(self, values: Array) -> Array:
        """Σ μσ² × value/2 over each layer's neighbours."""
        return 0.5 * self._shares * from_neighbours(self._chain, values)


def _unpacked(system: System, bands: Array, theory: LayeredTheory) -> Jacobian:
    """The kernels' band as blocks, with m in the slot of (m − m̄)/2 and m̄ in that of (m + m̄)/2."""
    (size, half), present = system.shape, system.slot[..., 0] >= 0
    firsts, (odd, even) = np.arange(theory.layers) * theory.shape[1], system.slot[present].T
    places, partners, signs = np.empty(size, np.int64), np.arange(size), np.zeros(size)
    places[system.q_slot] = firsts
    if theory.general:
        places[system.q_slot + 1] = firsts + theory.shape[1] - 1
    places[odd], places[even] = theory.places(present)
    partners[odd], partners[even], signs[odd], signs[even] = even, odd, 1, -1

    def block(rows: Indices, columns: Indices) -> Array:
        offsets = half + columns - rows[:, None]
        inside = (offsets >= 0) & (offsets <= 2 * half)
        found = np.where(inside, bands[:, rows[:, None], offsets * inside], 0)
        found += signs[rows, None] * found[:, partners[rows] - rows[0]]
        found += signs[columns] * found[..., partners[columns] - columns[0]]
        return found / (1 + abs(signs[columns]))

    cuts = [0]
    for slot in system.q_slot.tolist():
        if slot - cuts[-1] >= max(half, LEAST_BLOCK):
            cuts.append(slot)
    spans = [np.arange(*ends) for ends in pairwise([*cuts, size])]
    return Jacobian(
        places,
        [block(span, span) for span in spans],
        [block(later, earlier) for earlier, later in pairwise(spans)],
        [block(earlier, later) for earlier, later in pairwise(spans)],
    )
