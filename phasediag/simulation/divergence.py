"""Networks that have no equilibrium, because two adjacent unbounded layers drive each other.

A finite network can be one of them even if its ensemble is not, since its couplings fluctuate.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import ConvergenceError
from phasediag.model.network import Network
from phasediag.runtime.numbers import LARGEST
from phasediag.simulation.heat_bath import Singles

RUNAWAY = 1e3 * LARGEST
"""No bias brings a unit this far, and its square still fits in single precision."""

_STEPS = 64
"""Chains already lie mostly along the softest directions, so a short descent finds the softest."""


class DivergenceError(ConvergenceError):
    """The energy of a network has no lower bound."""

    def __init__(self) -> None:
        super().__init__("the network has no equilibrium: its units grow without bound.")


def require_finite(means: Array) -> Array:
    """Stop chains that have run away, before they overflow."""
    if not np.abs(means).max() < RUNAWAY:
        raise DivergenceError
    return means


def require_stable(network: Network, states: Sequence[Singles]) -> None:
    """Refuse a network that diverges too slowly for its chains to have run away yet.

    Far out, only the unbounded layers count, and E = Σ as²/2 − Σ sᵀWs, with the a of the tail on
    each side. One direction in which that is negative proves the divergence. It is sought by
    minimising E layer by layer, from each chain's `states`.
    """
    units = network.layer_units
    bonds = {
        bond: matrix
        for bond, matrix in enumerate(network.weights)
        if not (units[bond].bounded or units[bond + 1].bounded)
    }
    s = {layer: states[layer].astype(float) for bond in bonds for layer in (bond, bond + 1)}
    for _ in range(_STEPS if bonds else 0):
        cost: Any = 0.0
        for layer in s:
            field = s[layer - 1] @ bonds[layer - 1] if layer - 1 in bonds else 0
            field += s[layer + 1] @ bonds[layer].T if layer in bonds else 0
            s[layer] = field / np.where(field < 0, *units[layer].tails)
            cost = cost + np.vecdot(field, s[layer]) / 2
        gain = sum(np.vecdot(s[bond] @ matrix, s[bond + 1]) for bond, matrix in bonds.items())
        if np.any(gain > cost):
            raise DivergenceError
        length = np.sqrt(np.where(cost > 0, cost, 1))[:, None]
        s = {layer: x / length for layer, x in s.items()}
