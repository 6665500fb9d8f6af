"""Loadings of ±1. Diluted with zeros, they give the sparse law."""

from dataclasses import replace
from typing import Any

import numpy as np

from phasediag.model.laws.law import Law


def characteristic(a: Any) -> tuple[Any, Any, Any]:
    """φ = cos a, and its two derivatives."""
    phi = np.cos(a)
    return phi, -np.sin(a), -phi


BINARY = Law(
    name="binary",
    title="binary",
    characteristic=characteristic,
    sample=lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    fourth_moment=1.0,
    bound=1.0,
    atoms=((1.0, 0.5), (-1.0, 0.5)),
)

SPARSE = replace(BINARY, name="sparse", title="sparse", diluted=True)
