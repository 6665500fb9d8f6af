"""The standard normal law."""

from typing import Any

import numpy as np

from phasediag.model.laws.law import Law


def characteristic(a: Any) -> tuple[Any, Any, Any]:
    """φ = exp(−a²/2), and its two derivatives."""
    phi = np.exp(-0.5 * a * a)
    return phi, -a * phi, (a * a - 1) * phi


GAUSSIAN = Law(
    name="gaussian",
    title="Gaussian",
    characteristic=characteristic,
    sample=lambda rng, shape: rng.standard_normal(shape),
    fourth_moment=3.0,
    normal=True,
)
