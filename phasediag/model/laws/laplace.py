"""The Laplace law, whose density is exp(−√2 |u|)/√2."""

from typing import Any

from phasediag.model.laws.law import Law


def characteristic(a: Any) -> tuple[Any, Any, Any]:
    """φ = 1/(1 + a²/2), and its two derivatives."""
    phi = 1 / (1 + 0.5 * a * a)
    return phi, -a * phi * phi, phi * phi * (2 * a * a * phi - 1)


LAPLACE = Law(
    name="laplace",
    title="Laplace",
    characteristic=characteristic,
    sample=lambda rng, shape: rng.laplace(0, 0.5**0.5, shape),
    fourth_moment=6.0,
)
