"""A staircase of overlaps, with the equations evaluated on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.broken.kernels import layer, recursion
from phasediag.theory.broken.kernels.equations import (
    SOURCE,
    Model,
    Shape,
    evaluate,
    spacing,
    step_heights,
)
from phasediag.theory.layered.overlaps import overlaps
from phasediag.theory.layered.parameters import TEMPERATURE

LOWEST_STEP = 1e-10
"""No true step is lower than this share of the tallest. The top one of 24 at T = 0 has 2e-5."""


@dataclass(frozen=True, eq=False)
class Staircase:
    """The unknowns u of `kernels.equations`, at a table of overlaps whose own q is not used."""

    model: Model
    shape: Shape
    table: Array
    u: Array

    @classmethod
    def of(
        cls, model: Model, shape: Shape, table: Array, q_min: Array, rises: Array, y: Array
    ) -> "Staircase":
        """From q₀ (layer,), the rises (layer, step), and y (step,)."""
        values = np.concatenate([q_min * (not shape.grounded), rises.ravel(), y])
        return cls(model, shape, table, np.log(np.where(values > 0, values, SOURCE)))

    def moved(self, u: Array, table: Array) -> "Staircase":
        return Staircase(self.model, self.shape, table, u)

    @cached_property
    def _evaluated(self) -> tuple[Array, Array, Array]:
        return evaluate(self.model, self.shape, self.table, self.u)

    @property
    def residuals(self) -> Array:
        return self._evaluated[0]

    @property
    def results(self) -> Array:
        """See `kernels.layer`."""
        return self._evaluated[2]

    @property
    def image(self) -> Array:
        """The new overlaps, as a table. Its first column is not q."""
        return self.results[:, layer.OVERLAPS - 1 :][:, : self.table.shape[1]]

    @property
    def levels(self) -> Array:
        """The averages at each level, (layer, level, column). See `kernels.recursion`."""
        count = self.shape.steps + 1
        return self.results[:, -count * recursion.N_COLUMNS :].reshape(len(self.table), count, -1)

    @property
    def q_min(self) -> Array:
        return np.exp(self.u[: len(self.table)]) * (not self.shape.grounded)

    @property
    def rises(self) -> Array:
        return np.exp(self.u[len(self.table) : -self.shape.steps]).reshape(len(self.table), -1)

    @property
    def q(self) -> Array:
        """q at each level, (layer, level)."""
        return np.column_stack([self.q_min, self.rises]).cumsum(axis=1)

    @property
    def y(self) -> Array:
        return np.exp(self.u[-self.shape.steps :])

    @property
    def heights(self) -> Array:
        """A typical variance of each step."""
        return step_heights(self.model.chain, self.u, self.shape.steps)

    @property
    def relief(self) -> float:
        """The variance of the whole rise, over the square of the scale on which φ varies."""
        return float(self.heights.sum() / self.levels[:, -1, recursion.SMOOTHNESS].min())

    @property
    def violation(self) -> float:
        """The largest residual, as an error in q. That of a y counts by the rise of its step.

        The equation of y is divided by the cube of that rise, which magnifies its round-off.
        """
        sizes = np.concatenate([self.q_min, self.rises.ravel(), self.rises.max(axis=0)])
        return float(abs(sizes * self.residuals).max())

    @property
    def collapsed(self) -> bool:
        """Whether a step has shrunk to nothing. That solves the equations of one step fewer."""
        heights = self.heights
        return bool(heights.min() < LOWEST_STEP * heights.max())

    def free_energy(self) -> float:
        """f = Σ μ (Σ w m m̄ − σ²Tχχ̃/2 + σ² Σ y D/2) − Σ n E[φ₀], with D the rise of q q̃.

        Tχχ̃ is written so that f is stationary in the top q too, and needs no division by T.
        """
        chain, q, chi = self.model.chain, self.q, self.results[:, layer.CHI]
        lower = np.arange(len(chain.w))
        upper = (lower + 1) % len(q)
        m, m_bar = overlaps(self.table, len(chain.w))
        within = chi[lower] * (1 - q[upper, -1]) + chi[upper] * (1 - q[lower, -1])
        within -= chain.theta[TEMPERATURE] * chi[lower] * chi[upper]
        rises = self.rises[lower] * q[upper, 1:] + q[lower, :-1] * self.rises[upper]
        bonds = (chain.w * m * m_bar).sum(axis=1) + 0.5 * chain.sigma**2 * (rises @ self.y - within)
        sizes = np.sqrt(chain.widths[lower] * chain.widths[upper])
        return (sizes @ bonds - chain.widths @ self.results[:, layer.MEAN_PHI]) / chain.widths.sum()

    def refined(self, shape: Shape) -> "Staircase":
        """A guess for a staircase of more steps.

        With more steps the foot sinks. It does so by most where there is no field, and the levels
        of k steps stand at 1, 3, 5, … times the lowest. A continuous rise then starts from 0.
        """
        q_min, rises, heights = self.q_min, self.rises, self.heights
        unbiased = np.fmin(rises[:, 0] / (2 * q_min + SOURCE), 1) ** 2 * (not self.shape.marginal)
        sinks = 0.5 if shape.marginal else 1 - (2 * self.shape.steps + 1) / (2 * shape.steps + 1)
        drop = q_min * (1 if shape.grounded else sinks * unbiased)
        rises[:, 0] += drop
        heights[0] *= 1 + drop.sum() / self.rises[:, 0].sum()
        temperature = self.model.chain.theta[TEMPERATURE]
        new = spacing(heights.sum(), temperature, shape.steps)
        old_edges, new_edges = (h[::-1].cumsum() for h in (heights, new))  # From the top down.
        above = [_power_law(new_edges, old_edges, row) for row in rises[:, ::-1].cumsum(axis=1)]
        rises = np.diff(above, prepend=0)[:, ::-1]
        # y falls about as the inverse of the field's spread above it, so that is divided out.
        middles = (e - np.diff(e, prepend=0) / 2 for e in (old_edges, new_edges))
        old, new = (np.sqrt(2 * temperature**2 + middle) for middle in middles)
        y = (np.interp(new, old, self.y[::-1] * old) / new)[::-1]
        return Staircase.of(self.model, shape, self.table, q_min - drop, rises, y)

    def iterated(self, sweeps: int, free: Array | None = None) -> "Staircase":
        """After some sweeps of plain iteration, which is slow but does not stray.

        Only y moves, unless `free` says which overlaps may. Then all the unknowns do.
        """
        stairs, steps = self, self.shape.steps
        for _ in range(sweeps):
            move, table = np.clip(0.6 * stairs.residuals, -1, 1), stairs.table
            if not np.isfinite(move).all():
                break
            if free is None:
                move[:-steps] = 0
            else:
                table = table + 0.5 * free * (stairs.image - table)
            stairs = self.moved(stairs.u + move, table)
        return stairs


def _power_law(x: Array, known_x: Array, known: Array) -> Array:
    """Interpolate on logarithmic scales. Below the known points, their first power goes on."""
    logs, known_logs, values = np.log(x), np.log(known_x), np.log(known)
    power = (values[1] - values[0]) / (known_logs[1] - known_logs[0]) if len(known) > 1 else 1
    return np.exp(np.interp(logs, known_logs, values) + power * np.fmin(logs - known_logs[0], 0))
