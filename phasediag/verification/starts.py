"""The state from which the chains start."""

import numpy as np

from phasediag.api.solve import solve
from phasediag.api.state import State
from phasediag.arrays import Array
from phasediag.simulation.copies import is_even
from phasediag.simulation.starts import Starts


def is_cued(state: State, tempering: bool) -> bool:
    """Whether all chains start near the patterns of a state, and stay while it lasts."""
    return Starts.of(state.machine, np.array([state.m, state.m_bar]), tempering) is Starts.CUED


def expected_order(equilibrium: State, theory: State) -> Array:
    """The m and m̄ that guide the simulation, (side, bond, overlap).

    They only place the starts and tell the copies of a state apart. So the symmetric solution
    stands in for a broken one wherever it can, and both are then judged by the same samples. It
    cannot if the two condense different modes, unless the machine has no copies to tell apart.
    """
    machine, guide = equilibrium.machine, theory
    if equilibrium.rsb and np.array_equal(theory.m, equilibrium.m):
        symmetric = solve(machine)
        no_copies = machine.n_bonds == machine.n_overlaps == 1 and is_even(machine)
        if no_copies or np.array_equal(symmetric.m != 0, theory.m != 0):
            guide = symmetric
    return np.array([guide.m, guide.m_bar])
