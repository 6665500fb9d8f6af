"""A machine as one vector theta, and the map to it from the machine's axes."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices, Mask
from phasediag.model.axes import changes
from phasediag.model.machine import Machine
from phasediag.model.units import Unit, parse_unit

# theta begins with these. SPARSITY is the law's p.
TEMPERATURE, SPARSITY = range(2)

UNCORRELATED = 1e-14
"""A smaller |ρ| is the round-off of an axis that passes through 0, and ties no bonds together."""


class Shape(NamedTuple):
    """What the machines of one theory share, and so is no part of theta."""

    kinds: Indices  # (layer,): layers with the same kind of unit have the same number
    mirrored: Mask  # (layer,): see `Unit`
    linear: Mask  # (layer,)
    unbounded: Mask  # (layer,)
    retrieved: Mask  # (mode,): which modes are columns of the noise
    bonds: int
    chi_is_unknown: bool  # Whether χ is an unknown. Spins do not feel Γ, since their s² is fixed.


class Chain(NamedTuple):
    """The parts of theta by name. They are views of it, and share any leading axes that it has.

    The columns that may be retrieved count as further modes, whose w is the gain.
    """

    theta: Array
    widths: Array  # (layer,)
    bias: Array  # (layer,)
    bias_std: Array  # (layer,)
    potential: Array  # (layer,): a₀
    sigma: Array  # (bond,)
    rho: Array  # (mode,)
    w: Array  # (bond, mode)
    shape: Shape


def shape_of(machine: Machine) -> Shape:
    """The shape of a machine."""
    units = machine.distinct_units
    numbers = {unit.name: i for i, unit in enumerate(units)}
    kinds = np.array([numbers[unit.name] for unit in machine.layer_units])
    return Shape(
        kinds,
        np.array([unit.mirrored for unit in units])[kinds],
        np.array([unit.linear for unit in units])[kinds],
        np.array([not unit.bounded for unit in units])[kinds],
        np.arange(machine.n_overlaps) >= machine.n_modes,
        machine.n_bonds,
        not machine.all_spins,
    )


def as_chain(theta: Array, shape: Shape) -> Chain:
    """Name the parts of theta, (…, parameter)."""
    bonds, modes = shape.bonds, len(shape.retrieved)
    *parts, w = (theta[part] for part in _parts(len(shape.kinds), bonds, modes))
    return Chain._make([theta, *parts, w.reshape(*theta.shape[:-1], bonds, modes), shape])


@cache
def _parts(layers: int, bonds: int, modes: int) -> list[Any]:
    lengths = [layers, layers, layers, layers, bonds, modes, bonds * modes]
    return [(..., slice(*ends)) for ends in pairwise(accumulate(lengths, initial=SPARSITY + 1))]


def pack(machine: Machine) -> Array:
    """The machine's theta, (parameter,)."""
    theta = _given(machine)
    return _completion(machine, theta.size)(theta) if _is_derived(machine) else theta


def with_columns(chain: Chain, count: int) -> Array:
    """The theta of one machine that retrieves columns, if it may retrieve `count` of them."""
    own, [w] = ~chain.shape.retrieved, chain.w
    rest = chain.theta[: -2 * len(own)]
    return np.concatenate([rest, chain.rho[own], [0] * count, w[own], [w[-1]] * count])


def _given(machine: Machine) -> Array:
    """The parameters as they were given: `sigma` may hold the gain, and a column has no w yet."""
    columns, potentials = [0] * machine.n_columns, _potentials(machine.layer_units)
    noise = machine.bond_sigma if machine.gain is None else np.full(machine.n_bonds, machine.gain)
    parts: list[Any] = [[machine.temperature, machine.loading_law.p], machine.layer_widths]
    parts += [machine.layer_bias, machine.layer_bias_std, potentials, noise]
    return np.concatenate([*parts, machine.mode_rho, columns, machine.bond_w.ravel(), columns])


def _potentials(units: Iterable[Unit]) -> list[float]:
    return [unit.potential for unit in units]


def _is_derived(machine: Machine) -> bool:
    return machine.gain is not None or machine.n_columns > 0


def _completion(machine: Machine, size: int) -> Callable[[Array], Array]:
    """The function that fills in what follows from the `_given` parameters, (…, parameter).

    It works in place. A diagram calls it thousands of times, so the places are found only once.
    """
    places: Any = np.arange(size)
    at: Any = as_chain(places, shape_of(machine))
    lower, upper = at.widths[: machine.n_bonds], np.roll(at.widths, -1)[: machine.n_bonds]
    gained, column_w = machine.gain is not None, at.w[0, machine.n_modes :]

    def completed(theta: Array) -> Array:
        entries = theta.T
        factors = (entries[upper] / entries[lower]) ** 0.25
        if column_w.size:
            entries[column_w] = entries[at.sigma] if gained else entries[at.sigma] / factors
        if gained:
            entries[at.sigma] *= factors
        return theta

    return completed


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
    origin = np.where(directions.any(axis=0), 0, _given(machine))
    completed = _completion(machine, origin.size) if _is_derived(machine) else None

    def parameters(values: Any) -> Array:
        theta = np.dot(values, directions)
        theta += origin
        return completed(theta) if completed else theta

    return parameters


def _with_axis(machine: Machine, name: str, value: float) -> Array:
    """The `_given` parameters with one axis set, even to a value that no machine may have."""
    [(keyword, entries)] = changes(machine, name, value).items()
    chain = as_chain(_given(machine), shape_of(machine))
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
