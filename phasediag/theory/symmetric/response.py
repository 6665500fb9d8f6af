"""The linearised replica-symmetric equations, for `layered.response`.

The Jacobian and the derivatives by the bias are the solver's own. Those by T are differences of the
layers' averages at fixed order parameters, which are smooth in ln T even on a line.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.corner import ZERO
from phasediag.theory.layered.inverse import Across, Inverse
from phasediag.theory.layered.overlaps import CHI, Q, compressed, from_neighbours, scaling
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.layered.response import Drive, Layers, Linearised, alike, coupled, gathered
from phasediag.theory.layered.theory import LayeredTheory
from phasediag.theory.protocol import SCALE
from phasediag.theory.readings import ENERGY, of_layers
from phasediag.theory.records import POTENTIAL
from phasediag.theory.symmetric.evaluation import Evaluations
from phasediag.theory.symmetric.inverse import BandedInverse, across
from phasediag.theory.symmetric.solver import Solver

STEP = 1e-3
"""The step in ln T. The differences leave an error of its fourth power."""
DIFFERENCE = {1: 8.0, -1: -8.0, 2: -1.0, -2: 1.0}
"""Twelve times the weight in the slope of the value at each number of steps."""
BATCH_BYTES = 2**22
"""Points are taken together until their Jacobians would fill this."""

States = tuple[Array, Array, Array]
"""The thetas, x and readings of some points."""


def responses(
    theory: LayeredTheory,
    solver: Solver,
    states: States,
    names: Collection[str],
) -> dict[str, Array]:
    """See `LayeredTheory.responses`.

    The entropy depends on χ even where no unit feels it, so the solver must hold χ as an unknown.
    """
    thetas, x, readings = states
    thetas = coupled(theory, thetas, readings)

    def respond(points: Indices, names: Collection[str]) -> dict[str, Array]:
        chosen = thetas[points], x[points], readings[points]
        batch = _Symmetric(theory, solver, chosen, "specific_heat" in names)
        return {name: getattr(batch, name)() for name in names}

    most = max(BATCH_BYTES // (solver.room.jacobian.nbytes + 4 * solver.room.unknowns.nbytes), 1)
    sets = alike(theory, thetas, x, readings, np.isfinite(readings[:, ENERGY]))
    batches = (part for points in sets for part in np.split(points, range(most, len(points), most)))
    return gathered(theory, len(x), names, *((batch, respond) for batch in batches))


class _Symmetric(Linearised):
    """Unless it is `heated`, it has no specific heat."""

    def __init__(self, theory: LayeredTheory, solver: Solver, states: States, heated: bool) -> None:
        thetas, x, readings = states
        super().__init__(theory, thetas, x, readings[:, SCALE])
        tables, chain = theory.table(x).copy(), theory.chain(thetas)
        if not chain.shape.chi_is_unknown:
            factors = scaling(chain._replace(shape=chain.shape._replace(chi_is_unknown=True)))
            tables[..., CHI] = of_layers(readings).chi
            tables = compressed(factors, tables)
        heatings = np.exp(STEP * np.array([*(DIFFERENCE if heated else ()), 0]))
        evaluations = solver.evaluations(thetas, tables, readings, heatings)
        if heated:
            self._image_slopes, self._entropy_slopes = self._heat_differences(evaluations)
        self._solver, self._points = solver, next(evaluations)
        self._temperatures = self._chain.theta[:, TEMPERATURE, None]

    def _table(self, values: Array) -> Array:
        """A value of each unknown, (point, unknown), as tables."""
        table, unknowns = np.zeros(self._tables.shape, order="F"), self._points.unknowns[0]
        held = unknowns["role"] != POTENTIAL
        table[:, unknowns["layer"][held], unknowns["column"][held]] = values[:, held]
        return table

    def _heat_differences(self, evaluations: Iterator[Evaluations]) -> tuple[Array, Array]:
        """The slopes in ln T of the right-hand sides, and of each layer's entropy."""
        images: Any = 0.0
        entropies: Any = 0.0
        for weight, points in zip(DIFFERENCE.values(), evaluations, strict=False):
            images = images + weight * points.unknowns["image"]
            entropies = entropies + weight * points.averages["entropy"]
        return images / (12 * STEP), entropies / (12 * STEP)

    @cached_property
    def _layers(self) -> Layers:
        mean, q, chi = (self._points.averages[name] for name in ("magnetisation", "q", "chi"))
        return Layers(mean, q, chi, chi)

    @property
    def _floor(self) -> Array:
        warmest = self._points.averages["temperature"].max(axis=1)
        return warmest * (warmest > np.fmax(self._temperatures[:, 0], ZERO))

    @property
    def _bare(self) -> Across:
        return across(self._points.jacobians, self._solver.room.modes["slot"])

    def _inverse(self, shift: float) -> Inverse:
        return BandedInverse(self._solver.room, self._points, shift)

    def _bias_drive(self) -> Drive:
        push = self._table(self._points.unknowns["by_bias"])
        return Drive(self._mean(self._layers.chi), push, self._weights(push))

    def _heat_drive(self) -> Drive:
        push, entropies = self._table(self._image_slopes), self._entropy_slopes
        return Drive(
            self._mean(entropies), push, self._weights(push) / self._temperatures[..., None]
        )

    def _equipartition(self) -> Array:
        continuous = ~self._solver.room.layers["discrete"]
        return self._mean(np.where(continuous, self._entropy_slopes, 0.0))

    def _weights(self, push: Array) -> Array:
        """B(push, ·), as a table."""
        weights = self._mode_weights(push)
        weights[..., Q] = self._felt(push[..., CHI])
        weights[..., CHI] = self._felt(push[..., Q] + self._temperatures * push[..., CHI])
        return weights

    def _felt(self, values: Array) -> Array:
        """Σ μσ² × value/2 over each layer's neighbours."""
        return 0.5 * self._shares * from_neighbours(self._chain, values)
