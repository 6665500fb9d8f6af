"""The error of a law whose atoms are only a quadrature, from a rule with twice as many."""

from dataclasses import replace
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.theory.layered.overlaps import actual, overlaps, scaling
from phasediag.theory.layered.parameters import TEMPERATURE
from phasediag.theory.protocol import SCALE
from phasediag.theory.records import LOWER_OVERLAP
from phasediag.theory.symmetric.theory import ReplicaSymmetric

SPACING = 0.005
"""Below this T, over the largest w m, a unit's step can fall between the atoms of both rules."""
SAFETY = 4
"""Where neither rule resolves the step, they differ by less than their errors."""


class LawError:
    """Evaluates the symmetric equations at given states with both rules, and compares them."""

    def __init__(self, machine: Machine) -> None:
        laws: Any = machine.layer_laws
        finer = machine.replace(law=[x if x.exact else replace(x, atoms=x.finer) for x in laws])
        self._rules = ReplicaSymmetric(machine), ReplicaSymmetric(finer)

    def __call__(self, theta: Array, table: Array, readings: Array) -> tuple[float, float]:
        """The error in f, and the largest relative error of any average.

        One difference could vanish by chance, so f is given the error of the overlaps too.
        """
        chain = self._rules[0].chain(theta)
        both = overlaps(actual(scaling(chain), table), len(chain.w))
        if not (signal := float((chain.w * np.abs(both) + np.abs(chain.fields)).max())):
            return 0.0, 0.0
        gaps = self._gaps(theta, table, readings)
        if theta[TEMPERATURE] < SPACING * signal:
            warmer = theta.copy()
            warmer[TEMPERATURE] = SPACING * signal
            gaps = np.fmax(gaps, self._gaps(warmer, table, readings))
        return SAFETY * readings[SCALE] * gaps[0], gaps[1]

    def _gaps(self, theta: Array, table: Array, readings: Array) -> Array:
        """The largest difference in φ or an overlap, and that in any average.

        Each is relative to the average's size, if that exceeds its natural unit.
        """
        scale = readings[SCALE]
        coarse, fine = (
            rule.evaluated(theta[None], table[None], readings[None]) for rule in self._rules
        )

        def gap(one: Array, other: Array, unit: float) -> float:
            return float((abs(one - other) / np.fmax(abs(other), unit)).max())

        modes = fine.unknowns["role"] >= LOWER_OVERLAP
        in_f = gap(coarse.unknowns["image"][modes], fine.unknowns["image"][modes], 1)
        units = {"phi": scale, "q": 1, "chi": 1 / scale, "replicon": 1 / scale**2}
        gaps = {k: gap(coarse.averages[k], fine.averages[k], unit) for k, unit in units.items()}
        return np.array([max(in_f, gaps["phi"]), max(in_f, *gaps.values())])
