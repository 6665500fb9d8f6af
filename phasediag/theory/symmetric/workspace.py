"""The arrays in which one thread solves machines of one shape."""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.laws import Law
from phasediag.model.machine import Machine
from phasediag.theory.layered.parameters import as_chain, is_general, pack
from phasediag.theory.symmetric.kernels.atoms import MOST_IN_HALF, TOTALS
from phasediag.theory.symmetric.kernels.characteristic import COMPILED
from phasediag.theory.symmetric.kernels.general.fields import N_MOMENTS
from phasediag.theory.symmetric.kernels.general.spectrum import MOST_SAMPLES
from phasediag.theory.symmetric.kernels.general.waves import VALUE
from phasediag.theory.symmetric.kernels.layout import (
    LAYER_ERROR,
    General,
    LawTable,
    Loadings,
    Rule,
    System,
    Work,
    Workspace,
)
from phasediag.theory.symmetric.kernels.turns import CHANCE

LARGEST_WORKSPACE = 2 * 2**30
"""In bytes. It limits bonds and modes jointly."""

RARE, LONGEST_CORE = 1e-9, 40.0
"""A law's tail begins where P(tail) × E[u²; tail] is below the first, or at the second."""


def workspace_bytes(machine: Machine) -> int:
    """The memory of one workspace. Refuses a machine whose bonds and modes are jointly too many."""
    size, band = _system_shape(machine)
    needed = 8 * (2 * size * band + (2 * machine.n_overlaps + 2) ** 2 + 16 * size)
    needed += 8 * (math.prod(_halves_shape(machine)) + math.prod(_waves_shape(machine)))
    if needed > LARGEST_WORKSPACE:
        raise InputError(
            f"{machine.n_bonds:,} bonds of {machine.n_overlaps:,} modes would need "
            f"{needed / 2**30:,.1f} GiB of memory, and the limit is {LARGEST_WORKSPACE >> 30} GiB. "
            "Use fewer modes in w, or a smaller depth."
        )
    return needed


def new_workspace(machine: Machine, rule: Rule) -> Workspace:
    """Empty arrays, as `kernels.layout` describes them."""
    layers, bonds, modes = machine.n_layers, machine.n_bonds, machine.n_overlaps
    (size, band), table, terms = (
        _system_shape(machine),
        (layers, 1 + 2 * modes + is_general(machine)),
        2 * modes + 2,
    )
    general = _general_arrays(machine, table) if is_general(machine) else None
    loadings = Loadings(
        law=law_table(machine.loading_law),
        **{name: np.zeros(terms) for name in ("c", "link", "overlap", "bend", "slant")},
        response=np.zeros((terms, terms)),
        scratch=np.zeros((4, terms)),
        halves=np.zeros(_halves_shape(machine)),
        turns=np.zeros(_turns_shape(machine)),
    )
    system = System(
        shape=np.zeros(2, np.int64),
        q_slot=np.zeros(layers, np.int64),
        slot=np.zeros((bonds, modes, 2), np.int64),
        role=np.zeros(size, np.int64),
        jacobian=np.zeros((size, band)),
        factors=np.zeros((size, band)),
        vector=np.zeros(size),
        stretch=general.stretch if general else None,
    )
    work = Work(
        image=np.zeros(table),
        excess=np.zeros(table),
        step=np.zeros((3, *table)),
        layers=np.zeros((layers, LAYER_ERROR + 1)),
        growth=np.zeros((bonds, modes)),
        marks=np.zeros(bonds * modes + 2, np.int64),
        edges=np.zeros(bonds),
        groups=np.zeros((bonds * modes, 3), np.int64),
        ports=np.zeros((terms, 4), np.int64),
        gains=np.zeros(terms),
        largest_q=np.array([math.inf if general else 1.0]),
    )
    chain = as_chain(pack(machine), layers, bonds, modes)
    return Workspace(chain, rule, loadings, system, work, general)


def _general_arrays(machine: Machine, table: tuple[int, int]) -> General:
    return General(
        can_diverge=int(machine.can_diverge),
        values=np.zeros(table),
        stretch=np.ones(table),
        amplification=np.zeros(table[0]),
        one=np.zeros(N_MOMENTS),
        total=np.zeros(N_MOMENTS),
        samples=np.zeros((MOST_SAMPLES, N_MOMENTS), complex),
        derivatives=np.zeros((3, table[1]), complex),
        waves=np.zeros(_waves_shape(machine)),
        tridiagonal=np.zeros((3, table[0])),
    )


def law_table(law: Law) -> LawTable:
    """The law as the kernels read it."""
    if not law.tabulated and law.characteristic not in COMPILED:
        raise InputError(
            f"the solver was compiled without the {law.name} law. Add it to LAWS in "
            "phasediag/model/laws/__init__.py, and start Python again."
        )
    code = -1 if law.tabulated else COMPILED.index(law.characteristic)
    atoms = np.array(law.atoms, float).reshape(-1, 2)
    bounds = np.array([law.bound, _core(atoms) if law.tabulated else law.bound], float)
    return LawTable(code, int(law.normal), int(law.skewed), bounds, atoms)


def _core(atoms: Array) -> float:
    """The |u| beyond which two loadings of one unit hardly ever lie together."""
    values, chances = atoms[np.argsort(-np.abs(atoms[:, 0]))].T
    common = np.cumsum(chances) * np.cumsum(chances * values**2) > RARE
    return min(abs(float(values[common.argmax()])), LONGEST_CORE)


def _waves_shape(machine: Machine) -> tuple[int, int, int]:
    """Room for each term's atoms, if the law is tabulated."""
    law = machine.loading_law
    return 4 * machine.n_overlaps, VALUE + 1, len(law.atoms) * law.tabulated


def _turns_shape(machine: Machine) -> tuple[int, int, int]:
    """Room for each term's positive atoms, if a built-in law is discrete.

    Only a law with a bound has even nodes.
    """
    law = machine.loading_law
    turning = not law.tabulated and law.bound < math.inf
    positive = turning * sum(value > 0 for value, _ in law.atoms)
    return 4 * machine.n_overlaps, positive, CHANCE + 1


def _system_shape(machine: Machine) -> tuple[int, int]:
    """The most unknowns, and the width of their band."""
    noise = 1 + is_general(machine)
    size = noise * machine.n_layers + 2 * machine.n_bonds * machine.n_overlaps
    return size, 2 * min(size - 1, 6 * machine.n_overlaps + 3 * noise - 1) + 1


def _halves_shape(machine: Machine) -> tuple[int, int, int]:
    """Room for the atoms of either half of a layer's loadings, if a built-in law is discrete."""
    if machine.loading_law.tabulated or not (atoms := len(machine.loading_law.atoms)):
        return 0, 0, 0
    terms = min(machine.n_overlaps + 1, MOST_IN_HALF.bit_length())
    return 2, min((atoms + 1) ** terms, MOST_IN_HALF) + 1, TOTALS + 1 + terms
