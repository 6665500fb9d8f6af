"""A machine as one vector theta, on which each of its axes acts linearly."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.jit import kernel
from phasediag.model.axes import changes
from phasediag.model.machine import Machine

# theta begins with these. SPARSITY is the law's p.
TEMPERATURE, BIAS, BIAS_STD, SPARSITY = range(4)
_SCALARS = {"temperature": TEMPERATURE, "bias": BIAS, "bias_std": BIAS_STD}

UNCORRELATED = 1e-14
"""A smaller |ρ| is the round-off of an axis that passes through 0, and ties no bonds together."""


class Chain(NamedTuple):
    """The parts of theta by name. They are views of it, and share any leading axes that it has."""

    theta: Array
    widths: Array  # (layer,)
    sigma: Array  # (bond,)
    rho: Array  # (mode,)
    w: Array  # (bond, mode)


def as_chain(theta: Array, layers: int, bonds: int, modes: int) -> Chain:
    """Name the parts of theta, (…, parameter)."""
    a = SPARSITY + 1
    b, c, d = a + layers, a + layers + bonds, a + layers + bonds + modes
    w = theta[..., d:].reshape(*theta.shape[:-1], bonds, modes)
    return Chain(theta, theta[..., a:b], theta[..., b:c], theta[..., c:d], w)


def pack(machine: Machine) -> Array:
    """The machine's theta, (parameter,)."""
    scalars = [machine.temperature, machine.bias, machine.bias_std, machine.loading_law.p]
    rows = [machine.layer_widths, machine.bond_sigma, machine.mode_rho, machine.bond_w.ravel()]
    return np.concatenate([scalars, *rows])


@kernel
def energy_scale(chain: Chain) -> float:
    """Half of T + |bias| + bias_std + Σ μ (σ + the largest w), where μ is a bond's M over all N."""
    layers, spins, bonds = chain.widths.size, 0.0, 0.0
    for layer in range(layers):
        spins += chain.widths[layer]
    for b in range(chain.sigma.size):
        strongest = 0.0
        for w in chain.w[b]:
            strongest = max(strongest, w)
        size = (chain.widths[b] * chain.widths[b + 1 if b + 1 < layers else 0]) ** 0.5
        bonds += size * (chain.sigma[b] + strongest)
    own = chain.theta[TEMPERATURE] + abs(chain.theta[BIAS]) + chain.theta[BIAS_STD]
    return max(0.5 * (own + bonds / spins), 1e-300)


def linear_map(machine: Machine, names: Sequence[str]) -> Callable[[Any], Array]:
    """The map from the values of some of the machine's axes, (…, axis), to theta.

    The entries that the axes set start from 0, so they take their values with no round-off.
    """
    directions = np.array(
        [_with_axis(machine, k, 1.0) - _with_axis(machine, k, 0.0) for k in names]
    )
    origin = np.where(directions.any(axis=0), 0, pack(machine))
    return lambda values: np.dot(values, directions) + origin


def _with_axis(machine: Machine, name: str, value: float) -> Array:
    """theta with one axis set, even to a value that no machine may have."""
    [(keyword, entries)] = changes(machine, name, value).items()
    chain = as_chain(pack(machine), machine.n_layers, machine.n_bonds, machine.n_modes)
    if name == "p":
        chain.theta[SPARSITY] = value
    elif name == "kappa":
        chain.widths[1:] = value
    elif name in _SCALARS:
        chain.theta[_SCALARS[name]] = value
    else:
        getattr(chain, keyword)[...] = entries
    return chain.theta
