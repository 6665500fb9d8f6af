"""The Thouless–Anderson–Palmer equations of one given network, for any kinds of unit.

With biases θ, couplings J and potentials a₀ in units of T, each unit's mean x and variance v obey

    x_i = φ′(H_i − Γ_i x_i),   v_i = φ″(H_i − Γ_i x_i),   with φ at the potential a₀ − Γ_i
    H_i = θ_i + Σ_j J_ij x_j,   Γ_i = Σ_j J_ij² v_j
    F/T = Σ [a₀ (x_i² + v_i)/2 − θ_i x_i − S_i] − Σ J_ij x_i x_j − ½ Σ J_ij² v_i v_j

where S is a unit's entropy. For spins φ′ = tanh. H and Γ depend on the neighbouring layers alone,
and F is convex in a unit's first two moments. Solving for a whole layer therefore lowers F, however
strong the couplings: this needs no damping. A Gaussian or ReLU unit needs Γ < a₀.
"""

from collections.abc import Sequence

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.model.network import Network
from phasediag.simulation.divergence import RUNAWAY
from phasediag.trained.tap_units import Moments, response

MAX_SWEEPS = 2000
TOLERANCE = 1e-8

SWEEPS_TO_HALVE = 4
"""A start may pass through Γ ≥ a₀ on its way to a state. So an unbounded unit keeps a share of its
potential, which halves in this many sweeps, until it is the next number."""
LEAST_POTENTIAL = 1e-6

Layers = list[Moments]


class Equations:
    """The TAP equations of a network at T > 0, for many starts at once."""

    def __init__(self, network: Network) -> None:
        self.temperature = network.temperature
        self.couplings = [matrix / network.temperature for matrix in network.weights]
        self.squares = [matrix**2 for matrix in self.couplings]
        self.biases = [bias / network.temperature for bias in network.biases]
        self.responses = [response(unit, network.temperature) for unit in network.layer_units]
        self._order = [*range(1, len(self.biases)), 0]

    def spread(self, layer: int, values: Array) -> Layers:
        """Starts with `values` in one layer, and the others following it as in naive mean field."""
        layers = [Moments(*np.zeros((2, len(values), len(bias)))) for bias in self.biases]
        layers[layer] = self.responses[layer].pinned(values)
        for other in [*range(layer + 1, len(layers)), *reversed(range(layer))]:
            layers[other] = self.responses[other].naive(self._field(layers, other))
        return layers

    def quench(self, values: Sequence[Array]) -> Layers:
        """A few sweeps without the reaction, which would pull random values down to x = 0."""
        layers = [kind.pinned(x) for kind, x in zip(self.responses, values, strict=True)]
        for layer in self._order * 10:
            layers[layer] = self.responses[layer].naive(self._field(layers, layer))
        return layers

    def solve(self, starts: Layers) -> tuple[Layers, Mask, Mask]:
        """Sweep each start until it stops moving.

        Returns where it ended, whether it converged, and whether it broke down instead: its
        reaction used up a unit's potential, or it ran away.
        """
        ends = [Moments(x.copy(), v.copy()) for x, v in starts]
        layers, moving = list(starts), np.arange(len(starts[0].x))
        converged, broken = np.zeros((2, len(moving)), bool)
        for sweep in range(MAX_SWEEPS):
            kept = max(0.5 ** (1 + sweep / SWEEPS_TO_HALVE), LEAST_POTENTIAL)
            residual, held = self._sweep(layers, kept)
            broken[moving] = held & (kept == LEAST_POTENTIAL) | self._ran_away(layers)
            converged[moving] = (residual <= TOLERANCE) & ~held & ~broken[moving]
            still = ~(converged | broken)[moving]
            if not still.all():
                for end, (x, v) in zip(ends, layers, strict=True):
                    end.x[moving], end.v[moving] = x, v
                layers, moving = chosen(layers, still), moving[still]
            if not moving.size:
                break
        return ends, converged, broken

    def _sweep(self, layers: Layers, kept: float) -> tuple[Array, Mask]:
        """Update each layer in place, leaving an unbounded unit the share `kept` of its potential.

        Returns each start's largest residual, and whether its reaction had to be held back.
        """
        residual = np.zeros(len(layers[0].x))
        held = residual > 0
        for layer in self._order:
            kind, reaction = self.responses[layer], self._reaction(layers, layer)
            if not kind.unit.bounded:
                most = (1 - kept) * kind.potential
                held |= reaction.max(axis=1) > most
                reaction = np.minimum(reaction, most)
            layers[layer], change = kind.update(self._field(layers, layer), reaction, layers[layer])
            residual = np.maximum(residual, change)
        return residual, held

    def _ran_away(self, layers: Layers) -> Mask:
        gone = np.zeros(len(layers[0].x), bool)
        for kind, (x, _) in zip(self.responses, layers, strict=True):
            if not kind.unit.bounded:
                gone |= ~(abs(x).max(axis=1) < RUNAWAY)
        return gone

    def thermodynamics(self, layers: Layers) -> tuple[Array, Array]:
        """F, and the entropy of the discrete units, both per unit of the network, (start,).

        The second is −∂F/∂T, less what each continuous unit has once the others are fixed. No true
        state has it below 0.
        """
        energy, entropy, continuous, onsager = np.zeros((4, len(layers[0].x)))
        for layer, (kind, (x, v)) in enumerate(zip(self.responses, layers, strict=True)):
            field, reaction = self._field(layers, layer), self._reaction(layers, layer)
            energy += (kind.potential * (x * x + v) - (field + self.biases[layer]) * x).sum(1) / 2
            onsager += np.vecdot(reaction, v) / 4
            entropy += kind.entropy(field, reaction, x).sum(axis=1)
            continuous += kind.continuous_entropy(field, reaction, v).sum(axis=1)
        count = sum(map(len, self.biases))
        free_energy = self.temperature * (energy - onsager - entropy)
        return free_energy / count, (entropy - onsager - continuous) / count

    def _field(self, layers: Layers, layer: int) -> Array:
        return self.biases[layer] + gather(self.couplings, [x for x, _ in layers], layer)

    def _reaction(self, layers: Layers, layer: int) -> Array:
        return gather(self.squares, [v for _, v in layers], layer)


def chosen(layers: Layers, starts: Mask | int) -> Layers:
    """Some of the starts, or one."""
    return [Moments(x[starts], v[starts]) for x, v in layers]


def gather(matrices: Sequence[Array], values: Sequence[Array], layer: int) -> Array:
    """Σ_j M_ij x_j over the layers below and above, (…, unit)."""
    if layer == 0:
        return values[1] @ matrices[0].T
    total = values[layer - 1] @ matrices[layer - 1]
    return total + values[layer + 1] @ matrices[layer].T if layer < len(matrices) else total
