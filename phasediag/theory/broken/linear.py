"""The linearised equations of one staircase, and how far they still serve another."""

from copy import copy

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.theory.broken.kernels.equations import linearise
from phasediag.theory.broken.machine import mode_part
from phasediag.theory.broken.staircase import Staircase
from phasediag.theory.layered.parameters import SPARSITY, TEMPERATURE

NUDGE, WIDE_NUDGE = 1e-6, 3e-4
"""The relative steps of the one-sided and the central differences that give a Jacobian."""
LOW_RELIEF = 0.01
"""A staircase below this takes central differences, or below this times k² if its k heights are
free. Its equations are ill-conditioned, and the error of one-sided differences would mislead."""
ROUGH, ROUGH_ERROR = 0.6, 0.01
"""A Jacobian that only steers takes this share of the digits, and is then off by less than this."""
ROUGH_RELIEF, ROUGH_RELIEF_IN_FIELD = 0.1, 0.004
"""That holds above the first relief, or the second for a continuous rise that a field lifts."""


class Linear:
    """The linearised equations of one staircase, solved for its own unknowns.

    Unless it must be `exact`, it may be `rough`, which takes less than half the time.
    """

    def __init__(self, stairs: Staircase, places: Indices, exact: bool) -> None:
        shape, relief, n = stairs.shape, stairs.relief, stairs.u.size
        low = relief < LOW_RELIEF * (1 if shape.spaced else shape.steps**2)
        lifted = shape.marginal and not shape.grounded
        high = relief > ROUGH_RELIEF_IN_FIELD if lifted else relief > ROUGH_RELIEF and not low
        self.rough = high and not exact and not stairs.model.general
        model = stairs.model._replace(detail=ROUGH) if self.rough else stairs.model
        nudges = (WIDE_NUDGE, -WIDE_NUDGE) if low and not self.rough else (NUDGE,)
        at = (model, shape, stairs.table, stairs.u, places)
        jacobian = np.mean([linearise(*at, nudge) for nudge in nudges], axis=0)
        self.stairs, self.places = stairs, places
        self.inverse = -np.linalg.inv(jacobian[:n, :n])
        self.follow, self.feedback = self.inverse @ jacobian[:n, n:], jacobian[n:, :n]
        self.reduced = jacobian[n:, n:] + self.feedback @ self.follow

    def over(self, places: Indices) -> "Linear":
        """A copy, for its own places or for none: that is, with the overlaps held fixed."""
        part, count = copy(self), len(places)
        part.places, part.follow = places, self.follow[:, :count]
        part.feedback, part.reduced = self.feedback[:count], self.reduced[:count, :count]
        return part

    def doubt(self, stairs: Staircase) -> float:
        """How far the reduced Jacobian's eigenvalues may be from those at some other staircase."""
        return 0.3 * drift(self.stairs, stairs, self.places) + ROUGH_ERROR * self.rough

    def update(self, old: Staircase, new: Staircase) -> None:
        """Broyden's correction, by which the inverse learns from a step that has been taken."""
        step = new.u - old.u - self.follow @ (new.table - old.table).take(self.places)
        predicted = self.inverse @ (old.residuals - new.residuals)
        if step @ predicted > 0.2 * step @ step > 1e-18:
            change = np.outer(step - predicted, step @ self.inverse) / (step @ predicted)
            self.inverse = self.inverse + change  # Not in place, since copies share it.


def step_size(stairs: Staircase, step: Array) -> float:
    """The size of a step in u. A χ_eq or a rise that is tiny beside the rest counts for less."""
    tilts, weights = stairs.tilts, np.ones_like(step)
    weights[: tilts.start] = np.fmin(1e3 * np.exp(stairs.u[: tilts.start]) / stairs.rises.max(), 1)
    weights[tilts.stop :] = np.fmin(1e3 * stairs.reactions, 1)
    return float(abs(weights * step).max())


def givens(stairs: Staircase, places: Indices) -> tuple[Array, Array]:
    """All that the equations take as given: the energies, and the pure numbers.

    Those include the overlaps outside `places`. With no condensed mode, w and ρ are not felt.
    """
    chain, table = stairs.model.chain, stairs.table.copy()
    felt = mode_part(table).any()
    table.put(places, 0)
    energies = [chain.theta[[TEMPERATURE]], chain.bias, chain.bias_std, chain.sigma]
    energies += [chain.potential, felt * chain.w.ravel()]
    numbers = [np.log(chain.widths), np.log(chain.theta[[SPARSITY]])]
    numbers += [felt * chain.rho, mode_part(table).ravel()]
    return np.concatenate(energies) + 0.0, np.concatenate(numbers) + 0.0  # That makes −0 into 0.


def drift(old: Staircase, new: Staircase, places: Indices) -> float:
    """How far two staircases of one shape are apart, relatively, and their machines."""
    (energies, numbers), (new_energies, new_numbers) = givens(old, places), givens(new, places)
    pairs = [(old.table.take(places), new.table.take(places)), (energies, new_energies)]
    moved = (abs(a - b).max(initial=0) / (abs(a).max(initial=0) or 1) for a, b in pairs)
    return max(step_size(new, new.u - old.u), abs(numbers - new_numbers).max(), *moved)
