"""Random machines and windows past the AT line, and what must hold for them."""

import warnings

import numpy as np

from benchmarks.random_machines import random_machine, random_window
from phasediag import ConvergenceError, Machine, solve
from phasediag.model.axes import Axis, moved
from phasediag.model.breaking import Rsb

THEORIES = (0, 1, 2, "full")
DIAGRAM_THEORIES: tuple[Rsb, ...] = (1, 2, 1, "full", 1)
"""The diagrams take these in turn. Most have one step, which costs the least by far."""


def random_broken(rng: np.random.Generator) -> Machine:
    """A machine of up to 3 bonds and 3 modes whose symmetric equilibrium is past the AT line."""
    while True:
        machine = random_machine(rng, most_bonds=3, most_modes=3)
        if machine.bond_sigma.min() > 0.1 and not solve(machine).replica_symmetric:
            return machine


def random_broken_window(rng: np.random.Generator) -> tuple[Machine, Axis, Axis]:
    """A machine of up to 2 bonds and 2 modes, and two axes whose middle is past the AT line."""
    while True:
        machine = random_machine(rng, most_bonds=2, most_modes=2)
        x, y = random_window(rng, machine)
        middle = moved(machine, **{axis.name: axis.value(0.5) for axis in (x, y)})
        if middle.bond_sigma.min() > 0.1 and not solve(middle).replica_symmetric:
            return machine, x, y


def check_broken(seed: int) -> str:
    """The fault, if a theory fails, f falls as k rises, or the full entropy is negative."""
    machine = random_broken(np.random.default_rng([5, seed]))
    states = []
    with warnings.catch_warnings(action="error"):
        for rsb in THEORIES:
            try:
                states.append(solve(machine, rsb=rsb))
            except (ConvergenceError, Warning) as error:
                return f"rsb={rsb}: {error} {machine}"
    f, errors = np.array([(state.free_energy, state.error) for state in states]).T
    if (np.diff(f) < -errors[1:] - errors[:-1]).any():
        return f"f falls with k, by {-np.diff(f)}: {machine}"
    return f"negative entropy: {machine}" if states[-1].entropy < 0 else ""
