"""Say so wherever a result is less accurate than usual."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from phasediag.errors import AccuracyWarning

TOLERANCE = 1e-8
"""A result with a larger error comes with a warning."""
USELESS = 1e-4
"""One with a larger error than this is not given at all."""

CORNER = (
    "sigma and the temperature both nearly vanish, where the averages over this law converge slowly"
)
CORNER_REMEDY = "Raise sigma or the temperature to about 1e-3 of w."

_COMPARED = ("q", "m", "m_bar", "free_energy", "energy", "entropy", "at_eigenvalue")


def warn(message: str) -> None:
    """Raise an `AccuracyWarning`."""
    warnings.warn(message, AccuracyWarning, stacklevel=3)


def warn_of_corner(error: float) -> None:
    """Warn if a windowed Fourier sum left an error above the tolerance."""
    if error > TOLERANCE:
        warn(f"the values may be off by {error:.0e}: {CORNER}. {CORNER_REMEDY}")


def warn_of_forced_rule(
    name: str, forced: Mapping[str, Any], exact: Mapping[str, Any], harm: str = ""
) -> None:
    """Compare the fields that a forced rule gave with those of the automatic one.

    `harm` says what else an error would spoil.
    """
    errors = {}
    for field in (name for name in _COMPARED if name in forced):
        given, right = np.asarray(forced[field]), np.asarray(exact[field])
        both = np.isfinite(given) & np.isfinite(right)
        errors[field] = (abs(given[both] - right[both]) / np.fmax(abs(right[both]), 1)).max(
            initial=0
        )
    worst = max(errors, key=errors.__getitem__)
    if errors[worst] > TOLERANCE:
        phase = ", and the phase is wrong" * bool(np.any(forced.get("phase") != exact.get("phase")))
        warn(
            f"quadrature {name} is inaccurate here: {worst} is off by up to {errors[worst]:.1e}"
            f"{phase}{harm}. Set quadrature to auto."
        )
