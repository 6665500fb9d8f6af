"""Responses from thermal fluctuations: a field's slope is the variance of what it acts on, over T.

They describe one state only while all chains stay in it, as they do in a paramagnet.
"""

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.simulation.observables import Trace


def thermal_variance(values: Array) -> Array:
    """The variance of a quantity, from its history in independent chains, (sweep, chain, …).

    A chain's variance about its own mean falls short by the variance of that mean. The spread of
    the chains' means supplies it, so the estimate is unbiased however slow the chains are.
    """
    return np.asarray(values.var(axis=0).mean(axis=0) + values.mean(axis=0).var(axis=0, ddof=1))


def uniform_susceptibility(network: Network, trace: Trace) -> float:
    """Var(Σ s)/NT, over all N units."""
    total = trace.magnetisation @ np.array(network.widths)
    return float(thermal_variance(total)) / (sum(network.widths) * network.temperature)


def mode_susceptibility(machine: Machine, network: Network, trace: Trace) -> Array:
    """N Var(m)/T, (bond, mode), with the N of the bond's lower layer.

    Columns are left out, since the trace holds only those that happen to be strongest.
    """
    widths = np.array(network.widths[: machine.n_bonds])[:, None]
    m = trace.overlaps[:, :, 0, :, : machine.n_modes]
    return widths * thermal_variance(m) / network.temperature


def specific_heat(network: Network, trace: Trace) -> float:
    """Var(E)/NT²."""
    return sum(network.widths) * float(thermal_variance(trace.energy)) / network.temperature**2
