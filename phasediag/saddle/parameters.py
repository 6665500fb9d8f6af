"""A machine as one vector theta, on which every axis acts linearly."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.model.axes import changes
from phasediag.model.laws import Law
from phasediag.model.machine import Machine
from phasediag.saddle.kernels import layout
from phasediag.saddle.kernels.layout import Chain

_FAMILIES = {
    "gaussian": layout.GAUSSIAN,
    "binary": layout.SPARSE,
    "sparse": layout.SPARSE,
    "uniform": layout.UNIFORM,
    "laplace": layout.LAPLACE,
}
_SCALARS = {"temperature": layout.TEMPERATURE, "bias": layout.BIAS, "bias_std": layout.BIAS_STD}


def as_chain(machine: Machine, theta: Array) -> Chain:
    """Views of `theta`, (…, parameter), by name. The machine gives only the shapes and the law."""
    bonds, modes = machine.n_bonds, machine.n_modes
    a = layout.SPARSITY + 1
    b, c, d = a + machine.n_layers, a + machine.n_layers + bonds, theta.shape[-1] - bonds * modes
    w = theta[..., d:].reshape(*theta.shape[:-1], bonds, modes)
    family = _FAMILIES[Law.parse(machine.law).family]
    return Chain(theta, theta[..., a:b], theta[..., b:c], theta[..., c:d], w, family)


def pack(machine: Machine) -> Array:
    """The machine's theta, (parameter,)."""
    scalars = [machine.temperature, machine.bias, machine.bias_std, Law.parse(machine.law).p]
    rows = [machine.layer_widths, machine.bond_sigma, machine.mode_rho, machine.bond_w.ravel()]
    return np.concatenate([scalars, *rows])


def span(machine: Machine, names: Sequence[str]) -> Array:
    """A family of machines, (axis + 1, parameter): each axis's direction, then the origin.

    At the axes' values, theta = (*values, 1) @ span, with no round-off from the origin.
    """
    directions = np.array(
        [
            _changed(machine, changes(machine, name, 1.0))
            - _changed(machine, changes(machine, name, 0.0))
            for name in names
        ]
    )
    return np.vstack([directions, np.where(directions.any(axis=0), 0, pack(machine))])


def _changed(machine: Machine, change: dict[str, Any]) -> Array:
    """theta with one keyword set, even to a value that no machine may have."""
    [(keyword, value)] = change.items()
    chain = as_chain(machine, pack(machine))
    if keyword == "law":
        chain.theta[layout.SPARSITY] = float(value.partition(":")[2])
    elif keyword == "kappa":
        chain.widths[1:] = value
    elif keyword in _SCALARS:
        chain.theta[_SCALARS[keyword]] = value
    else:
        getattr(chain, keyword)[...] = value
    return chain.theta
