"""Parallel tempering: chains at many temperatures, which exchange them to cross barriers."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from phasediag.arrays import Array
from phasediag.model.network import Network
from phasediag.simulation.gibbs import Gibbs
from phasediag.simulation.heat_bath import Singles

MAX_RUNGS = 128

_PILOT_RUNGS = 24
_PILOT_SWEEPS = 40
_RUNG_LENGTH = 1.1
"""√(Δβ ΔE) between neighbouring rungs. A swap then succeeds with probability erfc(0.55) = 0.44."""


class Tempering:
    """Independent ladders of Gibbs chains. Each ladder has one chain on every rung.

    After a sweep, neighbouring rungs swap chains with probability min(1, exp Δβ ΔE). Even and odd
    pairs take turns, so that a chain keeps its direction until a swap fails.
    """

    def __init__(
        self,
        network: Network,
        start: Sequence[Singles],
        temperatures: Array,
        rng: np.random.Generator,
    ) -> None:
        """`start` holds each layer's (ladder, unit) spins. `temperatures` rise from the coldest."""
        rungs = len(temperatures)
        self._gibbs = Gibbs(network, [np.repeat(spins, rungs, axis=0) for spins in start], rng)
        self._chain_on = np.arange(len(start[0]) * rungs).reshape(-1, rungs)
        self._melted = np.zeros(self._chain_on.size, dtype=bool)
        self._temperatures = temperatures
        self._rng = rng
        self._parity = 0

    @property
    def states(self) -> list[Singles]:
        """The spins on the coldest rung, one (ladder, unit) array per layer."""
        return [spins[self._chain_on[:, 0]] for spins in self._gibbs.states]

    @property
    def melted(self) -> float:
        """The fraction of all chains that have been on the hottest rung, and forgot their start."""
        return float(self._melted.mean())

    def sweep_energies(self) -> Array:
        """Sweep every chain and offer swaps. Return the energies on the coldest rung, (ladder,)."""
        temperature = np.empty(self._chain_on.size)
        temperature[self._chain_on] = self._temperatures
        self._gibbs.set_temperature(temperature)
        energies = self._gibbs.sweep_energies()
        self._melted[self._chain_on[:, -1]] = True

        colder = self._chain_on[:, self._parity : -1 : 2]
        hotter = self._chain_on[:, self._parity + 1 :: 2]
        beta = 1 / temperature
        gain = (beta[colder] - beta[hotter]) * (energies[colder] - energies[hotter])
        swap = gain > -self._rng.standard_exponential(gain.shape)
        colder[swap], hotter[swap] = hotter[swap], colder[swap]
        self._parity = 1 - self._parity
        return energies[self._chain_on[:, 0]]


def ladder(
    network: Network, hottest: float, rng: np.random.Generator, checkpoint: Callable[[], None]
) -> Array:
    """Temperatures from the network's own to `hottest`, between which swaps are equally likely.

    A short pilot run gives E(T). The rungs are evenly spaced in the length Σ √(Δβ ΔE), so they
    crowd where the specific heat peaks.
    """
    pilot = np.geomspace(network.temperature, hottest, _PILOT_RUNGS)
    gibbs = Gibbs(network, _PILOT_RUNGS, rng)
    gibbs.set_temperature(pilot)
    energies = []
    for _ in range(_PILOT_SWEEPS):
        checkpoint()
        energies.append(gibbs.sweep_energies())
    mean = np.sort(np.mean(energies[_PILOT_SWEEPS // 2 :], axis=0))
    length = np.cumsum([0, *np.sqrt(np.abs(np.diff(1 / pilot) * np.diff(mean))) + 1e-6])
    rungs = min(1 + math.ceil(length[-1] / _RUNG_LENGTH), MAX_RUNGS)
    return np.interp(np.linspace(0, length[-1], rungs), length, pilot)
