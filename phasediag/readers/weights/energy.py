"""From the energy that a file describes to that of a Network, with the same distribution.

A file's machine has, in its own units x,

    E = Σ_l Σ_i (x²/2σ² − θx) − Σ_b yᵀ W y′        y = (x − offset)/divisor

where only continuous units have the term in σ. A Network has spins in place of Bernoulli units,
σ = 1, and neither offsets nor divisors. The change x = scale · s + shift leads there.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.model.units import BERNOULLI, SPIN, Unit

ENERGIES: dict[str, str] = {
    "sigma": "(v − b)²/2σ² − (v/σ)·Wh",
    "variance": "(v − b)²/2σ² − (v/σ²)·Wh",
    "mean": "(v − b)²/2σ² − v·Wh",
    "field": "v²/2σ² − b·v − v·Wh",
}
"""The ways in which authors let a continuous unit's σ and bias b enter the energy."""


@dataclass(frozen=True)
class Layer:
    """One layer's terms in the energy above. Each array has a value per unit, and θ is `field`."""

    kind: Unit
    field: Array
    offset: Array | float = 0.0
    divisor: Array | float = 1.0
    sigma: Array | float = 1.0

    def with_sigma(self, sigma: Array, energy: str) -> "Layer":
        """The layer whose bias is this one's `field`, in one of the `ENERGIES`."""
        power = {"sigma": 1, "variance": 2}.get(energy, 0)
        field = self.field if energy == "field" else self.field / sigma**2
        return replace(self, field=field, divisor=self.divisor * sigma**power, sigma=abs(sigma))

    @property
    def scale(self) -> Array:
        """dx/ds, for each unit."""
        return np.full(len(self.field), 0.5 if self.kind == BERNOULLI else self.sigma)

    @property
    def at_zero(self) -> Array:
        """y where s = 0, for each unit."""
        shift = np.full(len(self.field), 0.5 if self.kind == BERNOULLI else 0.0)
        return (shift - self.offset) / self.divisor


def to_network(weights: Sequence[Array], layers: Sequence[Layer], temperature: float) -> Network:
    """The Network whose energy differs from the file's by a constant.

    For two Bernoulli layers J = W/4, and a unit's field is half its bias plus its own couplings.
    """
    slopes = [layer.scale / layer.divisor for layer in layers]  # dy/ds
    fields = [layer.scale * layer.field for layer in layers]
    couplings = []
    for bond, matrix in enumerate(weights):
        fields[bond] += slopes[bond] * (matrix @ layers[bond + 1].at_zero)
        fields[bond + 1] += slopes[bond + 1] * (layers[bond].at_zero @ matrix)
        couplings.append(slopes[bond][:, None] * matrix)
        couplings[-1] *= slopes[bond + 1]
    units = [str(SPIN if layer.kind == BERNOULLI else layer.kind) for layer in layers]
    return Network(couplings, fields, temperature, units=units)
