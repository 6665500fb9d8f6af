"""Whether one given network has an equilibrium."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.simulation.divergence import DivergenceError, require_stable
from phasediag.trained.tap_equations import gather

RANDOM_DIRECTIONS = 16
"""How many are tried beside the softest one, which ReLU units may not allow."""


def has_equilibrium(network: Network) -> bool:
    """Whether exp(−E/T) can be normalised. That can fail only between unbounded layers.

    Far out, E = Σ a₀s²/2 − Σ sᵀWs over those layers. If it is positive along its softest direction,
    there is an equilibrium, and for Gaussian units there is otherwise none. ReLU units allow only
    s ≥ 0, so there a descent seeks a direction with E < 0: one that it finds is a proof, but it
    could miss one.
    """
    units = network.layer_units
    bonds = [
        np.zeros_like(matrix) if lower.bounded or upper.bounded else matrix
        for matrix, lower, upper in zip(network.weights, units, units[1:], strict=False)
    ]
    if not any(matrix.any() for matrix in bonds):
        return True
    rng, size, cuts = np.random.default_rng(0), sum(network.widths), np.cumsum(network.widths)[:-1]
    roots = np.repeat([1 if u.bounded else u.potential**0.5 for u in units], network.widths)

    def drive(s: Array) -> Array:
        layers = np.split(s.ravel() / roots, cuts)
        return np.hstack([gather(bonds, layers, layer) for layer in range(len(layers))]) / roots

    operator = LinearOperator((size, size), drive, dtype=float)
    [gain], softest = eigsh(operator, 1, which="LA", v0=rng.normal(size=size), tol=1e-10)
    if gain < 1:
        return True
    random = rng.normal(size=(RANDOM_DIRECTIONS, size))
    directions = np.split(np.vstack([softest.T, -softest.T, random]) / roots, cuts, axis=1)
    try:
        require_stable(
            network, [np.maximum(s, u.low) for s, u in zip(directions, units, strict=True)]
        )
    except DivergenceError:
        return False
    return not all(unit.bounded or unit.mirrored for unit in units)
