"""The uniform law on [−√3, √3]."""

from typing import Any

import numpy as np

from phasediag.model.laws.law import Law

EDGE = 3**0.5


def characteristic(a: Any) -> tuple[Any, Any, Any]:
    """φ = sin x / x at x = √3 a, and its two derivatives.

    They follow from r = 3(φ − cos x)/x². That difference cancels where x is small, so Taylor
    series take over there.
    """
    y = 3 * a * a
    near, far = 1.0 * (y < 0.04), 1.0 * (y >= 0.04)
    x, y = far * EDGE * a + near, near * y
    phi = far * np.sin(x) / x
    r = far * 3 * (phi - np.cos(x)) / (x * x)
    phi += near - y / 6 * (1 - y / 20 * (1 - y / 42 * (1 - y / 72 * (1 - y / 110))))
    r += near - y / 10 * (1 - y / 28 * (1 - y / 54 * (1 - y / 88 * (1 - y / 130))))
    return phi, -a * r, 2 * r - 3 * phi


UNIFORM = Law(
    name="uniform",
    title="uniform",
    characteristic=characteristic,
    sample=lambda rng, shape: rng.uniform(-EDGE, EDGE, shape),
    fourth_moment=1.8,
    bound=EDGE,
)
