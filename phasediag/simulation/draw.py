"""Drawing one finite network from a machine's ensemble."""

import math
from itertools import pairwise

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import Law
from phasediag.model.machine import Machine, require_machine
from phasediag.model.network import Network
from phasediag.runtime.numbers import checked_seed, whole_number
from phasediag.runtime.resources import require_memory

MAX_UNITS = 10**12


def draw(machine: Machine, n_visible: int, seed: int = 0) -> Network:
    """One network of the ensemble, with `n_visible` units in layer 0.

    Bond b has W = Σ_α w_α u_α v_αᵀ / M + noise of variance σ²/M, with M the geometric mean of its
    layers' widths. The noise is normal, unless columns may be retrieved, when it follows the
    visible layer's law. Each field times its loadings is added to the biases.

    Hidden widths are rounded to whole units. Infinite depth is a ring of two layers and two bonds,
    so its network has two layers and the one matrix W¹ + (W²)ᵀ.
    """
    widths = unit_counts(machine, n_visible)
    require_memory(
        bytes_to_draw(machine, n_visible),
        f"a network of {widths[0]:,} visible units",
        "Draw a smaller one.",
    )
    seed = checked_seed(seed)
    rng = np.random.default_rng(seed)
    layers = zip(machine.layer_laws, widths, strict=True)
    v, u = zip(*(_pairs(law, machine.mode_rho, width, rng) for law, width in layers), strict=True)
    loadings = [(u[bond], v[(bond + 1) % len(widths)]) for bond in range(machine.n_bonds)]
    weights = [_bond(machine, bond, *pair, rng) for bond, pair in enumerate(loadings)]
    if machine.periodic:
        weights[0] += weights.pop().T
    biases = list(map(rng.normal, machine.layer_bias, machine.layer_bias_std, widths))
    _add_fields(machine, weights[0], loadings, biases)
    return Network(
        weights,
        biases,
        machine.temperature,
        units=machine.units,
        machine=machine,
        loadings=loadings,
        seed=seed,
    )


def unit_counts(machine: Machine, n_visible: int) -> list[int]:
    """The number of units in each layer, when the visible one has `n_visible`."""
    require_machine(machine)
    n_visible = whole_number("the number of visible units", n_visible, 1, MAX_UNITS)
    ratios = machine.layer_widths / machine.layer_widths[0]
    counts = [round(n_visible * ratio) for ratio in ratios]
    if min(counts) < 1:
        raise InputError(
            f"with {n_visible:,} visible unit(s), layer {np.argmin(counts)} would be empty. "
            f"Use at least {math.ceil(1 / ratios.min()):,}."
        )
    return counts


def bytes_to_draw(machine: Machine, n_visible: int) -> float:
    """The peak memory of `draw`: the weights and loadings in float64, and the network's copy.

    Drawing the noise from a law takes as much again.
    """
    widths = unit_counts(machine, n_visible)
    entries = sum(lower * upper for lower, upper in pairwise(widths))
    copies = 2 if machine.periodic or machine.retrieved else 1
    return 16.0 * (entries * copies + 2 * machine.n_modes * sum(widths))


def noise_size(machine: Machine, bond: int, lower: int, upper: int) -> float:
    """The standard deviation of a bond's noise, between layers of these widths."""
    if machine.gain is None:
        return float(machine.bond_sigma[bond] / math.sqrt(math.sqrt(lower * upper)))
    return float(np.full(machine.n_bonds, machine.gain)[bond] / math.sqrt(lower))


def planted(u: Array, v: Array, w: Array) -> Array:
    """The modes' part of a bond's weights."""
    return (u * (w / math.sqrt(len(u) * len(v)))) @ v.T


def _bond(machine: Machine, bond: int, u: Array, v: Array, rng: np.random.Generator) -> Array:
    shape = len(u), len(v)
    noise = machine.loading_law.draw(rng, shape) if machine.retrieved else rng.normal(size=shape)
    noise *= noise_size(machine, bond, *shape)
    noise += planted(u, v, machine.bond_w[bond])
    return noise


def noise_patterns(machine: Machine, weights: Array, u: Array, v: Array) -> Array:
    """ξ: an RBM's noise over its size, (visible unit, column). It is 0 if there is none."""
    noise = weights - planted(u, v, machine.bond_w[0])
    noise /= noise_size(machine, 0, *weights.shape) or math.inf
    return noise


def _add_fields(
    machine: Machine, first: Array, loadings: list[tuple[Array, Array]], biases: list[Array]
) -> None:
    """`first` is the first bond's weights. A column's v is √N₁ on its own hidden unit."""
    modes, (field, field_bar) = machine.n_modes, machine.bond_fields
    for bond, (u, v) in enumerate(loadings):
        biases[bond] += u @ field[bond, :modes]
        biases[(bond + 1) % len(biases)] += v @ field_bar[bond, :modes]
    for column in np.flatnonzero(machine.bond_fields[:, 0, modes:].any(axis=0)):
        if column >= first.shape[1]:
            raise InputError(
                f"column {column + 1} has a field, but no hidden unit. Draw more units."
            )
        xi = noise_patterns(machine, first, *loadings[0])[:, column]
        biases[0] += field[0, modes + column] * xi
        biases[1][column] += field_bar[0, modes + column] * math.sqrt(first.shape[1])


def _pairs(law: Law, rho: Array, width: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """One layer's loadings v (of the bond below) and u (above), (unit, mode), correlated by ρ."""
    v, other = law.draw(rng, (2, width, len(rho)))
    if law.normal:
        return v, rho * v + np.sqrt(1 - rho**2) * other
    return v, np.where(rng.random(v.shape) < np.abs(rho), np.sign(rho) * v, other)
