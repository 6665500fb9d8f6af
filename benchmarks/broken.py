"""Random machines and windows past the AT line, and what must hold for them."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import product

import numpy as np

from benchmarks.random_machines import random_general, random_machine, random_window
from phasediag import ConvergenceError, InputError, Machine, boundary, solve
from phasediag.api.boundary import Transition
from phasediag.model.axes import Axis, moved
from phasediag.model.breaking import Rsb

THEORIES = (0, 1, 2, "full")
TOO_FEW_COLUMNS = "a mixture of"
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


def random_biased(rng: np.random.Generator, most_bonds: int, most_modes: int) -> Machine:
    """A machine with biases, some of whose units are not spins."""
    while not (machine := random_general(rng, most_bonds, most_modes)).layer_bias.any():
        pass
    return machine


def random_broken_window(
    rng: np.random.Generator, draw: Callable[..., Machine] = random_machine
) -> tuple[Machine, Axis, Axis]:
    """A machine of up to 2 bonds and 2 modes, and two axes whose middle is past the AT line."""
    while True:
        machine = draw(rng, most_bonds=2, most_modes=2)
        x, y = random_window(rng, machine)
        middle = moved(machine, **{axis.name: axis.value(0.5) for axis in (x, y)})
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            if middle.bond_sigma.min() > 0.1 and not solve(middle).replica_symmetric:
                return machine, x, y


def check_beside_line(seed: int) -> str:
    """The fault of the machines within 1e-5 to 1e-2 of a line that has a broken state beside it.

    Each kind of line that a random axis crosses is tried, on both sides.
    """
    rng, rsb = np.random.default_rng([8, seed]), DIAGRAM_THEORIES[seed % len(DIAGRAM_THEORIES)]
    lines: list[Transition] = []
    while not lines:
        machine, x, y = random_broken_window(rng, random_machine if seed % 3 else random_general)
        machine = moved(machine, **{y.name: y.value(0.5)})
        with warnings.catch_warnings(action="ignore"):
            try:
                lines = list(boundary(machine, x, rsb=rsb, workers=1))
            except ConvergenceError as error:
                return f"rsb={rsb}: {error} {machine}, {tuple(x)}"
    for line, side in product({(t.kind, t.order): t for t in lines}.values(), (-1, 1)):
        place = x.fraction(line.value) + side * 10 ** rng.uniform(-5, -2)
        near = moved(machine, **{x.name: x.value(np.clip(place, 0, 1))})
        with suppress(InputError):  # It may have no equilibrium.
            if fault := _fault(near):
                return f"beside {line.kind}: {fault}"
    return ""


def check_broken(seed: int) -> str:
    """The fault of a random machine of spins, if it has one."""
    return _fault(random_broken(np.random.default_rng([5, seed])))


def check_broken_units(seed: int) -> str:
    """The same with any kinds of unit."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", TOO_FEW_COLUMNS)
        return _fault(random_broken(np.random.default_rng([6, seed]), random_general))


def _fault(machine: Machine) -> str:
    """Whether a theory fails, f falls as k rises, or a broken state has only symmetric values.

    The full entropy of bounded units may not be negative either.
    """
    states = []
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", TOO_FEW_COLUMNS)
        for rsb in THEORIES:
            try:
                states.append(solve(machine, rsb=rsb))
            except (ConvergenceError, Warning) as error:
                return f"rsb={rsb}: {error} {machine}"
    f, errors = np.array([(state.free_energy, state.error) for state in states]).T
    if (np.diff(f) < -errors[1:] - errors[:-1]).any():
        return f"f falls with k, by {-np.diff(f)}: {machine}"
    past = not states[0].replica_symmetric and machine.temperature > 0.05
    if past and any(not s.replica_symmetric and (s.q == s.q_min).all() for s in states[1:]):
        return f"a broken state has one level: {machine}"
    bounded = all(unit.bounded for unit in machine.layer_units)
    return f"negative entropy: {machine}" if bounded and states[-1].entropy < 0 else ""
