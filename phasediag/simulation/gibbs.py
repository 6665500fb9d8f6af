"""Block Gibbs sampling of many chains at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.network import Network
from phasediag.simulation.conditionals import conditional, own_energy
from phasediag.simulation.heat_bath import Singles, aligned, new_streams

_COLDEST = 1e-20
"""Stands for T = 0, so that a spin with no field is still a fair coin."""


def random_states(network: Network, chains: int, rng: np.random.Generator) -> list[Singles]:
    """Fair coins, ±1 or else 0 and 1, as one (chain, unit) array per layer."""
    return [
        rng.choice(np.array([-1 if unit.mirrored else 0, 1], np.float32), (chains, width))
        for unit, width in zip(network.layer_units, network.widths, strict=True)
    ]


class Gibbs:
    """Markov chains of one network. A sweep redraws the odd layers, then the even ones.

    Given its neighbours a layer's units are independent, so each half sweep is exact. Chains that
    run away raise `DivergenceError`.

    Attributes:
        weights: Float32 copies of the network's. A trainer may change them in place.
        biases: Likewise.
        states: The units, one float32 (chain, unit) array per layer. They may be set in place.
        streams: The state of the spins' random numbers. With the above, it is all that a run of
            spins must save. Other units go on drawing from `rng`.
    """

    def __init__(
        self, network: Network, start: int | Sequence[ArrayLike], rng: np.random.Generator
    ) -> None:
        """`start` is a number of chains to start at random, or each layer's (chain, unit) spins."""
        if isinstance(start, int | np.integer):
            start = random_states(network, int(start), rng)
        self.weights = [matrix.astype(np.float32) for matrix in network.weights]
        self.biases = [aligned(bias.astype(np.float32)) for bias in network.biases]
        self.states = [aligned(np.asarray(spins, np.float32)) for spins in start]
        shapes = [spins.shape for spins in self.states]
        if not shapes or shapes != [(*shapes[0][:1], width) for width in network.widths]:
            raise InputError(
                f"the starting spins have shapes {shapes}, but the layers have {network.widths} "
                "units. Give one (chain, unit) array per layer."
            )
        self._fields = [aligned(spins) for spins in self.states]
        self._beta = np.empty(len(self.states[0]), dtype=np.float32)
        self._order = [*range(1, len(shapes), 2), *range(0, len(shapes), 2)]
        self.streams = new_streams(rng)
        units = network.layer_units
        self._conditionals = [conditional(unit, rng) for unit in units]
        self._costly = {i: x for i, x in enumerate(units) if any(any(p[2:5]) for p in x.pieces)}
        self._chosen: list[Any] = [0] * len(units)  # The pieces of the last draw.
        self.set_temperature(network.temperature)

    def set_temperature(self, temperature: float | Array) -> None:
        """Sample at this T from now on: one for all chains, or one each."""
        self._beta[:] = 1 / np.maximum(temperature, _COLDEST)

    def sweep(self, count: int = 1) -> None:
        """Advance every chain by `count` sweeps."""
        for _ in range(count):
            for layer in self._order:
                self._redraw(layer)

    def sweep_energies(self) -> Array:
        """Make one sweep, and return each chain's energy after it, (chain,).

        Every bond touches one even layer, and those layers' fields are still at hand.
        """
        self.sweep()
        even = zip(self.states[::2], self._fields[::2], strict=True)
        terms = [np.vecdot(spins, field) for spins, field in even]
        terms += [spins @ bias for spins, bias in zip(self.states, self.biases, strict=True)]
        for layer, unit in self._costly.items():
            terms.append(-own_energy(unit, self.states[layer], self._chosen[layer]))
        return -np.add.reduce(terms, dtype=np.float64)

    def _redraw(self, layer: int) -> None:
        states, weights, field = self.states, self.weights, self._fields[layer]
        if layer == 0:
            np.matmul(states[1], weights[0].T, field)
        else:
            np.matmul(states[layer - 1], weights[layer - 1], field)
            if layer < len(weights):
                field += states[layer + 1] @ weights[layer].T
        self._chosen[layer] = self._conditionals[layer](
            states[layer], field, self.biases[layer], self._beta, self.streams
        )
