"""The responses that a paramagnet is compared by, beside its `invariants`.

In any other phase a finite machine wanders among states, and its fluctuations say how often.
"""

from typing import TYPE_CHECKING

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.simulation.experiment import Measurement
from phasediag.verification.invariants import QUIETEST, mean_squares

if TYPE_CHECKING:
    from phasediag.api.state import State


def of_theory(machine: Machine, state: "State") -> dict[str, Array]:
    """Those of a paramagnet that are finite, by name. Any other state has none."""
    if state.phase != "P":
        return {}
    modes = np.asarray(state.mode_susceptibility)[:, : machine.n_modes]
    scalars = np.array(state.susceptibility), np.array(state.specific_heat)
    named = _named(machine, np.asarray(state.magnetisation), modes.sum(axis=-1), *scalars)
    return {name: value for name, value in named.items() if np.isfinite(value)}


def of_samples(machine: Machine, samples: Measurement) -> dict[str, Array]:
    """Those of each drawn machine, (size, sample), by name."""
    scalars = np.asarray(samples.uniform_susceptibility), np.asarray(samples.specific_heat)
    return _named(machine, samples.magnetisation, samples.mode_susceptibility.sum(-1), *scalars)


def scales(machine: Machine, samples: Measurement) -> dict[str, float]:
    """The size of each, as measured in the largest machines.

    A susceptibility counts as at least a share of that of free units, and so does a specific heat.
    """
    own = mean_squares(machine, samples)
    free = QUIETEST * own / machine.temperature
    scalars = np.average(free, weights=machine.layer_widths), QUIETEST
    least = _named(machine, np.sqrt(own), free[: machine.n_bonds], *map(np.array, scalars))
    measured = of_samples(machine, samples)
    return {name: float(np.fmax(x, measured[name][-1].mean())) for name, x in least.items()}


def _named(
    machine: Machine, magnetisation: Array, modes: Array, uniform: Array, specific_heat: Array
) -> dict[str, Array]:
    """The first ends in the axis (layer,), and the second in (bond,)."""
    named: dict[str, Array] = {}
    if machine.layer_bias.any() or not all(unit.mirrored for unit in machine.layer_units):
        named |= {f"magnetisation_{i}": magnetisation[..., i] for i in range(machine.n_layers)}
    named |= {"uniform_susceptibility": uniform}
    named |= {f"mode_susceptibility_{b + 1}": modes[..., b] for b in range(machine.n_bonds)}
    return named | {"specific_heat": specific_heat}
