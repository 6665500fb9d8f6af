"""Say so wherever a result is less accurate than usual."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from phasediag.errors import AccuracyWarning
from phasediag.model.machine import Machine
from phasediag.theory.tolerances import TOLERANCES

CORNER = (
    "sigma and the temperature both nearly vanish, where the averages over this law converge "
    "slowly. Raise sigma or the temperature to about 1e-3 of w."
)
COARSE = (
    "the averages over the law {} are not resolved, since sigma and the temperature are small "
    "beside w, or its tails are very heavy. Raise sigma or the temperature."
)

COMPARED = ("q", "m", "m_bar", "free_energy", "energy", "entropy", "at_eigenvalue")
"""The fields in which a forced rule is compared with the automatic one."""


def warn(message: str) -> None:
    """Raise an `AccuracyWarning`."""
    warnings.warn(message, AccuracyWarning, stacklevel=3)


def cause_of_error(machine: Machine) -> str:
    """Why the averages over a machine's law can be inaccurate, and the remedy."""
    return next((COARSE.format(law) for law in machine.distinct_laws if law.tabulated), CORNER)


def warn_of_error(machine: Machine, error: float) -> None:
    """Warn if the averages over the law have an error above the tolerance."""
    if error > TOLERANCES.accurate:
        harm = ", and the phase may be wrong" * bool(error > TOLERANCES.useless)
        warn(f"the values may be off by {error:.0e}{harm}: {cause_of_error(machine)}")


def warn_of_forced_rule(
    name: str, forced: Mapping[str, Any], exact: Mapping[str, Any], harm: str
) -> None:
    """Compare the fields that a forced rule gave with the automatic one's, point by point.

    `harm` says what else an error would spoil.
    """
    count = min(len(forced["energy"]), len(exact["energy"]))
    errors = {}
    for field in forced.keys() & COMPARED:
        given, right = forced[field][:count], exact[field][:count]
        both = np.isfinite(given) & np.isfinite(right)
        relative = abs(given[both] - right[both]) / np.fmax(abs(right[both]), 1)
        errors[field] = relative.max(initial=0)
    worst = max(sorted(errors), key=errors.__getitem__)
    if errors[worst] > TOLERANCES.accurate:
        if "phase" in forced and (forced["phase"][:count] != exact["phase"][:count]).any():
            harm += ", and the phase is wrong"
        warn(
            f"quadrature {name} is inaccurate here: {worst} is off by up to {errors[worst]:.1e}"
            f"{harm}. Set quadrature to auto."
        )
