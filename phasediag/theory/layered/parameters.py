"""A machine as one vector theta, and the map to it from the machine's axes."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.model.axes import changes
from phasediag.model.machine import Machine
from phasediag.model.units import UNITS, Unit, parse_unit
from phasediag.runtime.jit import kernel

# theta begins with these. SPARSITY is the law's p.
TEMPERATURE, SPARSITY = range(2)

SILENT = 1e-100
"""The σ by which χ is scaled in a layer that has no noise."""

UNCORRELATED = 1e-14
"""A smaller |ρ| is the round-off of an axis that passes through 0, and ties no bonds together."""


class Chain(NamedTuple):
    """The parts of theta by name. They are views of it, and share any leading axes that it has.

    The columns that may be retrieved count as further modes, whose w is the gain. The last four
    parts are empty unless the machine `is_general`.
    """

    theta: Array
    widths: Array  # (layer,)
    bias: Array  # (layer,)
    bias_std: Array  # (layer,)
    sigma: Array  # (bond,)
    rho: Array  # (mode,)
    w: Array  # (bond, mode)
    kinds: Array  # (layer,): the place of each layer's kind of unit in UNITS
    potential: Array  # (layer,): a₀
    retrieved: Array  # (mode,): 1 for a column of the noise, else 0
    scaling: Array  # (layer, 2 + 2K): see `overlaps.compressed`


def is_general(machine: Machine) -> bool:
    """Whether the machine needs the general equations, in which each layer's χ is an unknown."""
    return not machine.all_spins or machine.loading_law.tabulated


def as_chain(theta: Array, layers: int, bonds: int, modes: int) -> Chain:
    """Name the parts of theta, (…, parameter)."""
    parts, points = [theta[part] for part in _parts(layers, bonds, modes)], theta.shape[:-1]
    parts[5] = parts[5].reshape(*points, bonds, modes)
    parts[9] = parts[9].reshape(*points, parts[6].shape[-1], 2 + 2 * modes)
    return Chain(theta, *parts)


@cache
def _parts(layers: int, bonds: int, modes: int) -> list[Any]:
    lengths = [layers, layers, layers, bonds, modes, bonds * modes]
    lengths += [layers, layers, modes, layers * (2 + 2 * modes)]
    return [(..., slice(*ends)) for ends in pairwise(accumulate(lengths, initial=SPARSITY + 1))]


def pack(machine: Machine) -> Array:
    """The machine's theta, (parameter,)."""
    theta = _given(machine).theta
    return _completion(machine, theta.size)(theta) if _is_derived(machine) else theta


def _given(machine: Machine) -> Chain:
    """The parameters as they were given: `sigma` may hold the gain, and a column has no w yet."""
    columns, units = machine.retrieved, machine.layer_units
    noise = machine.bond_sigma if machine.gain is None else np.full(machine.n_bonds, machine.gain)
    parts: list[Any] = [[machine.temperature, machine.loading_law.p], machine.layer_widths]
    parts += [machine.layer_bias, machine.layer_bias_std, noise, machine.mode_rho, [0] * columns]
    parts += [machine.bond_w.ravel(), [0] * columns]
    if is_general(machine):
        parts += [[list(UNITS).index(unit.name) for unit in units], _potentials(units)]
        parts += [
            [0] * machine.n_modes,
            [1] * columns,
            np.ones(2 * len(units) * (1 + machine.n_overlaps)),
        ]
    return as_chain(np.concatenate(parts), machine.n_layers, machine.n_bonds, machine.n_overlaps)


def _potentials(units: Iterable[Unit]) -> list[float]:
    return [unit.potential for unit in units]


def _is_derived(machine: Machine) -> bool:
    return machine.gain is not None or is_general(machine)


def _completion(machine: Machine, size: int) -> Callable[[Array], Array]:
    """The function that fills in what follows from the `_given` parameters, (…, parameter).

    It works in place. A diagram calls it thousands of times, so the places are found only once.
    """
    layers, bonds, modes = machine.n_layers, machine.n_bonds, machine.n_modes
    places: Any = np.arange(size)
    at: Any = as_chain(places, layers, bonds, machine.n_overlaps)
    lower, upper = at.widths[:bonds], np.roll(at.widths, -1)[:bonds]
    beside = np.arange(layers) + np.array([[-1], [0]])
    below, above = at.sigma.take(beside, mode="wrap" if machine.periodic else "clip")
    gained, general, columns = machine.gain is not None, is_general(machine), machine.retrieved
    noise, column_w = at.scaling[:, -1], at.w[0, modes:]
    column_scaling = at.scaling[1:, 1 + modes : 1 + modes + columns].ravel()

    def completed(theta: Array) -> Array:
        entries = theta.T
        factors = (entries[upper] / entries[lower]) ** 0.25 if gained or columns else 1.0
        if gained:
            entries[at.sigma] *= factors
        if general:
            entries[noise] = np.fmax(np.fmax(entries[below], entries[above]), SILENT)
        if columns:
            entries[column_w] = gain = entries[at.sigma] / factors
            entries[column_scaling] = factors**2 / (gain + (gain == 0))
        return theta

    return completed


def is_biased(chain: Chain) -> bool:
    """Whether any layer has biases."""
    return bool(chain.bias.any() or chain.bias_std.any())


@kernel
def energy_scale(chain: Chain) -> float:
    """Half of T + Σ n (|bias| + bias_std) + Σ μ (σ + the largest w).

    n is a layer's share of all the units, and μ is a bond's M over their number.
    """
    layers, spins, total = chain.widths.size, 0.0, 0.0
    for layer in range(layers):
        spins += chain.widths[layer]
        total += chain.widths[layer] * (abs(chain.bias[layer]) + chain.bias_std[layer])
    for b in range(chain.sigma.size):
        strongest = 0.0
        for w in chain.w[b]:
            strongest = max(strongest, w)
        size = math.sqrt(chain.widths[b] * chain.widths[b + 1 if b + 1 < layers else 0])
        total += size * (chain.sigma[b] + strongest)
    return max(0.5 * (chain.theta[TEMPERATURE] + total / spins), 1e-300)


def parameter_map(machine: Machine, names: Sequence[str]) -> Callable[[Any], Array]:
    """The map from the values of some of the machine's axes, (…, axis), to theta.

    Each axis but β acts linearly on the `_given` parameters. The entries that the axes set start
    from 0, so they take their values with no round-off.
    """
    if "beta" in names:
        inverted = np.array([name == "beta" for name in names])
        linear = parameter_map(machine, ["temperature" if k == "beta" else k for k in names])
        return lambda values: linear(np.divide(1, values, np.array(values, float), where=inverted))
    machine = machine.replace(gain=1) if "gain" in names else machine
    directions = np.array(
        [_with_axis(machine, k, 1.0) - _with_axis(machine, k, 0.0) for k in names]
    )
    origin = np.where(directions.any(axis=0), 0, _given(machine).theta)
    completed = _completion(machine, origin.size) if _is_derived(machine) else None

    def parameters(values: Any) -> Array:
        theta = np.dot(values, directions)
        theta += origin
        return completed(theta) if completed else theta

    return parameters


def _with_axis(machine: Machine, name: str, value: float) -> Array:
    """The `_given` parameters with one axis set, even to a value that no machine may have."""
    [(keyword, entries)] = changes(machine, name, value).items()
    chain = _given(machine)
    if name in ("temperature", "p"):
        chain.theta[SPARSITY if name == "p" else TEMPERATURE] = value
    elif name == "kappa":
        chain.widths[1:] = value
    elif name == "D":
        chain.potential[:] = _potentials(map(parse_unit, np.atleast_1d(entries).tolist()))
    elif keyword in ("w", "rho"):
        getattr(chain, keyword)[..., : machine.n_modes] = entries
    else:
        getattr(chain, "sigma" if name == "gain" else keyword)[...] = entries
    return chain.theta
