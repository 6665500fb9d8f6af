"""A staircase of overlaps, with the equations evaluated on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.broken.kernels import results as out
from phasediag.theory.broken.kernels.equations import (
    SOURCE,
    Model,
    Shape,
    evaluate,
    spacing,
    step_heights,
)
from phasediag.theory.broken.machine import Chain, mode_part
from phasediag.theory.layered.overlaps import actual, compressed, overlaps
from phasediag.theory.layered.parameters import TEMPERATURE

LOWEST_FOOT = 1e-6
"""A true q₀ is about half the first rise or more. Below this share of it, q₀ counts as 0."""
LOWEST_STEP = 1e-10
"""No true step is lower than this share of the tallest. The top one of 24 at T = 0 has 2e-5."""


@dataclass(frozen=True, eq=False)
class Staircase:
    """The unknowns u of `kernels.equations`, at a table of overlaps whose q and χ are not used."""

    model: Model
    shape: Shape
    table: Array
    u: Array

    @classmethod
    def of(
        cls,
        model: Model,
        shape: Shape,
        table: Array,
        q_min: Array,
        rises: Array,
        y: Array,
        chi_equilibrium: Array,
    ) -> "Staircase":
        """From q₀ (layer,), the rises (layer, step), y (step,) and χ_eq, which spins leave out."""
        chi = chi_equilibrium[: model.chain.kinds.size]
        values = np.concatenate([q_min * (not shape.grounded), rises.ravel(), y, chi])
        return cls(model, shape, table, np.log(np.where(values > 0, values, SOURCE)))

    def moved(self, u: Array, table: Array) -> "Staircase":
        return Staircase(self.model, self.shape, table, u)

    def of_machine(self, model: Model) -> "Staircase":
        """The same in a machine whose equations are these too, so they are not evaluated again."""
        twin = Staircase(model, self.shape, self.table, self.u)
        vars(twin)["_evaluated"] = self._evaluated
        return twin

    @cached_property
    def _evaluated(self) -> tuple[Array, Array, Array]:
        return evaluate(self.model, self.shape, self.table, self.u)

    @property
    def residuals(self) -> Array:
        return self._evaluated[0]

    @property
    def results(self) -> Array:
        """See `kernels.results`."""
        return self._evaluated[2]

    @property
    def image(self) -> Array:
        """The new overlaps, as a table. Its other columns are not q and χ."""
        return self.results[:, out.OVERLAPS - 1 :][:, : self.table.shape[1]]

    @property
    def levels(self) -> Array:
        """The averages at each level, (layer, level, column). See `kernels.results`."""
        count = self.shape.steps + 1
        return self.results[:, -count * out.N_COLUMNS :].reshape(len(self.table), count, -1)

    @property
    def tilts(self) -> slice:
        """Where u holds the y. The q₀ and the rises come before, and any χ_eq after."""
        start = len(self.table) * (1 + self.shape.steps)
        return slice(start, start + self.shape.steps)

    @property
    def q_min(self) -> Array:
        return np.exp(self.u[: len(self.table)]) * (not self.shape.grounded)

    @property
    def rises(self) -> Array:
        return np.exp(self.u[len(self.table) : self.tilts.start]).reshape(len(self.table), -1)

    @property
    def q(self) -> Array:
        """q at each level, (layer, level)."""
        return np.column_stack([self.q_min, self.rises]).cumsum(axis=1)

    @property
    def y(self) -> Array:
        return np.exp(self.u[self.tilts])

    @property
    def chi_equilibrium(self) -> Array:
        """The unknowns χ_eq, (layer,). A machine of spins has none."""
        return np.exp(self.u[self.tilts.stop :])

    @property
    def reactions(self) -> Array:
        """Those times each layer's largest σ, which are pure numbers."""
        return self.chi_equilibrium * self.model.chain.scaling[: self.model.chain.kinds.size, -1]

    def flattened(self) -> Array:
        """The table with the top q and with χ_eq, as a guess for a symmetric solution."""
        return filled(self.model.chain, self.table, self.q[:, -1], self.chi_equilibrium)

    @property
    def heights(self) -> Array:
        """A typical variance of each step."""
        return step_heights(self.model.chain, self.u, self.shape.steps)

    @property
    def relief(self) -> float:
        """The variance of the whole rise, over the square of the scale on which φ varies."""
        return float(self.heights.sum() / self.levels[:, -1, out.SMOOTHNESS].min())

    @property
    def violation(self) -> float:
        """The largest residual, as an error in q. That of a y counts by the rise of its step.

        The equation of y is divided by the cube of that rise, which magnifies its round-off.
        Where q exceeds 1, the error is relative.
        """
        scales = np.fmax(self.q[:, -1], 1)
        rises, reactions = self.rises / scales[:, None], np.fmin(self.reactions, 1)
        sizes = np.concatenate([self.q_min / scales, rises.ravel(), rises.max(axis=0), reactions])
        return float(abs(sizes * self.residuals).max())

    @property
    def collapsed(self) -> bool:
        """Whether a step has shrunk to nothing, or every q₀ of k steps. That solves the equations
        with one unknown fewer, at a lower f."""
        heights, sunken = self.heights, (self.q_min < LOWEST_FOOT * self.rises[:, 0]).all()
        merged = heights.min() < LOWEST_STEP * heights.max()
        return bool(merged or (sunken and not self.shape.marginal))

    def free_energy(self) -> float:
        """f = Σ μ (Σ w m m̄ + σ² (qχ̃ + χq̃ + Tχχ̃ + Σ y D)/2) − Σ n E[φ₀], with D the rise of q q̃.

        It is stationary in every unknown. The φ of a machine of spins leaves out its constant Γ/2,
        and q − 1 in place of q makes up for that.
        """
        chain, q = self.model.chain, self.q
        if self.model.general:
            top, chi = q[:, -1], self.chi_equilibrium - self.rises @ self.y
        else:
            top, chi = q[:, -1] - 1, self.results[:, out.CHI]
        lower = np.arange(len(chain.w))
        upper = (lower + 1) % len(q)
        m, m_bar = overlaps(actual(chain.scaling, self.table), len(chain.w))
        within = chi[lower] * top[upper] + chi[upper] * top[lower]
        within += chain.theta[TEMPERATURE] * chi[lower] * chi[upper]
        rises = self.rises[lower] * q[upper, 1:] + q[lower, :-1] * self.rises[upper]
        bonds = (chain.w * m * m_bar).sum(axis=1) + 0.5 * chain.sigma**2 * (rises @ self.y + within)
        sizes = np.sqrt(chain.widths[lower] * chain.widths[upper])
        return (sizes @ bonds - chain.widths @ self.results[:, out.MEAN_PHI]) / chain.widths.sum()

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
        above = [power_law(new_edges, old_edges, row) for row in rises[:, ::-1].cumsum(axis=1)]
        rises = np.diff(above, prepend=0)[:, ::-1]
        # y falls about as the inverse of the field's spread above it, so that is divided out.
        middles = (e - np.diff(e, prepend=0) / 2 for e in (old_edges, new_edges))
        old, new = (np.sqrt(2 * temperature**2 + middle) for middle in middles)
        y = (np.interp(new, old, self.y[::-1] * old) / new)[::-1]
        chi = self.chi_equilibrium
        return Staircase.of(self.model, shape, self.table, q_min - drop, rises, y, chi)


def filled(chain: Chain, table: Array, q: Array, chi: Array) -> Array:
    """A copy of a table with these actual q and, if it has a column for them, χ."""
    values = np.zeros(table.shape)
    values[:, 0], values[: chain.kinds.size, -1] = q, chi[: chain.kinds.size]
    values = compressed(chain.scaling, values)
    mode_part(values)[...] = mode_part(table)
    return values


def power_law(x: Array, known_x: Array, known: Array) -> Array:
    """Interpolate on logarithmic scales. Below the known points, their first power goes on."""
    logs, known_logs, values = np.log(x), np.log(known_x), np.log(known)
    power = (values[1] - values[0]) / (known_logs[1] - known_logs[0]) if len(known) > 1 else 1
    return np.exp(np.interp(logs, known_logs, values) + power * np.fmin(logs - known_logs[0], 0))
