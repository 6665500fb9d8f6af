"""The error of a law whose atoms are only a quadrature, from a rule with twice as many."""

from dataclasses import replace

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.theory.layered.overlaps import actual, overlaps
from phasediag.theory.layered.parameters import TEMPERATURE, energy_scale
from phasediag.theory.symmetric.theory import ReplicaSymmetric

SPACING = 0.005
"""Below this T, over the largest w m, a unit's step can fall between the atoms of both rules."""

SAFETY = 4
"""Where neither rule resolves the step, they differ by less than their errors."""

# The last columns of `ReplicaSymmetric.averages`. Those before are q and the overlaps.
CHI, REPLICON, PHI = -3, -2, -1


class LawError:
    """Evaluates the symmetric equations at given states with both rules, and compares them."""

    def __init__(self, machine: Machine) -> None:
        finer = machine.replace(law=replace(machine.law, atoms=machine.law.finer))
        self._rules = ReplicaSymmetric(machine), ReplicaSymmetric(finer)

    def __call__(self, theta: Array, table: Array) -> tuple[float, float]:
        """The error in f, and the largest relative error of any average.

        One difference could vanish by chance, so f is given the error of the overlaps too.
        """
        chain = self._rules[0].chain(theta)
        signal = float((chain.w * np.abs(overlaps(actual(chain, table), len(chain.w)))).max())
        if not signal:
            return 0.0, 0.0
        scale = energy_scale(chain)
        gaps = self._gaps(theta, table, scale)
        if theta[TEMPERATURE] < SPACING * signal:
            warmer = theta.copy()
            warmer[TEMPERATURE] = SPACING * signal
            gaps = np.fmax(gaps, self._gaps(warmer, table, scale))
        return SAFETY * scale * max(gaps[PHI], *gaps[1:CHI]), gaps.max()

    def _gaps(self, theta: Array, table: Array, scale: float) -> Array:
        """Each average's largest difference in any layer, over its size if that exceeds 1."""
        coarse, fine = (theory.averages(theta, table) for theory in self._rules)
        units = np.ones(coarse.shape[1])
        units[[CHI, REPLICON, PHI]] = 1 / scale, 1 / scale, scale
        return np.asarray((np.abs(coarse - fine) / np.fmax(np.abs(fine), units)).max(axis=0))
