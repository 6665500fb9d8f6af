"""Random machines and windows past the AT line, and what must hold for them."""

import warnings
from collections.abc import Callable

import numpy as np

from benchmarks.random_machines import random_general, random_machine, random_window
from phasediag import ConvergenceError, Machine, solve
from phasediag.model.axes import Axis, moved
from phasediag.model.breaking import Rsb

THEORIES = (0, 1, 2, "full")
SPENT_COLUMNS = "all .* retrieved"
DIAGRAM_THEORIES: tuple[Rsb, ...] = (1, 2, 1, "full", 1)
"""The diagrams take these in turn. Most have one step, which costs the least by far."""


def random_broken(
    rng: np.random.Generator, draw: Callable[..., Machine] = random_machine
) -> Machine:
    """A machine of up to 3 bonds and 3 modes whose symmetric equilibrium is past the AT line."""
    while True:
        machine = draw(rng, most_bonds=3, most_modes=3)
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
    """The fault of a random machine of spins, if it has one."""
    return _fault(random_broken(np.random.default_rng([5, seed])))


def check_broken_units(seed: int) -> str:
    """The same with any kinds of unit."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", SPENT_COLUMNS)
        return _fault(random_broken(np.random.default_rng([6, seed]), random_general))


def _fault(machine: Machine) -> str:
    """Whether a theory fails, f falls as k rises, or bounded units have a negative full entropy."""
    states = []
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", f"{SPENT_COLUMNS}|the chain holds two unlike glasses")
        for rsb in THEORIES:
            try:
                states.append(solve(machine, rsb=rsb))
            except (ConvergenceError, Warning) as error:
                return f"rsb={rsb}: {error} {machine}"
    f, errors = np.array([(state.free_energy, state.error) for state in states]).T
    if (np.diff(f) < -errors[1:] - errors[:-1]).any():
        return f"f falls with k, by {-np.diff(f)}: {machine}"
    bounded = all(unit.bounded for unit in machine.layer_units)
    return f"negative entropy: {machine}" if bounded and states[-1].entropy < 0 else ""
