"""One sample: draw a network, equilibrate chains from ordered and random starts, and measure."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.simulation import observables
from phasediag.simulation.autocorrelation import autocorrelation_time
from phasediag.simulation.copies import copy_labels
from phasediag.simulation.draw import bytes_to_draw, draw, unit_counts
from phasediag.simulation.gibbs import Gibbs, random_states
from phasediag.simulation.heat_bath import Singles
from phasediag.simulation.observables import Trace
from phasediag.simulation.tempering import MAX_RUNGS, Tempering, ladder

CHAINS = 8
LADDERS = 4

LONGEST = 16
"""A run is doubled until it settles, up to this many times its first length."""

TIMES_PER_RUN = 32
"""A run has settled if each chain lasts this many autocorrelation times, …"""

MELTED = 0.75
"""… and, with tempering, if this fraction of the chains had been melted before it began."""


class Experiment(NamedTuple):
    """All that determines one sample.

    Attributes:
        machine: The ensemble.
        size: The number of visible units.
        seed: Of the network, and of its chains.
        order: The m and m̄ of the state that is expected, (side, bond, mode).
        sweeps: The length of the burn-in, and of the first run that is measured.
        tempering: Whether to use parallel tempering.
    """

    machine: Machine
    size: int
    seed: int
    order: Array
    sweeps: int
    tempering: bool


class Measurement(NamedTuple):
    """The thermal averages of one network.

    Start 0 is near the expected state: ordered if a mode condenses there, else random. Start 1 is
    the other, and shows whether the chains would have found that state by themselves.

    Attributes:
        energy: Per spin, (start,).
        m_squared: Σ_α m_α² and Σ_α m̄_α², (start, side, bond).
        q_squared: ⟨q²⟩ of independent replicas in one copy of the state, from start 0, (layer,).
        layer_q_density: The P(q) of those replicas, in the bins `Q_EDGES`, (layer, bin).
        m: |m| and |m̄|, (side, bond, mode).
        m_moments: The second and fourth moments of (m + m̄)/2, (2, bond, mode).
        q_moments: Those of the overlap q of two replicas over all units, (2,).
        q_density: P(q) in the bins `Q_EDGES`.
        susceptibility: χ_SG.
        autocorrelation_time: Of the slowest quantity, in sweeps.
        sweeps: The length of the run that was measured.
        settled: Whether that was long enough.
    """

    energy: Array
    m_squared: Array
    q_squared: Array
    layer_q_density: Array
    m: Array
    m_moments: Array
    q_moments: Array
    q_density: Array
    susceptibility: float
    autocorrelation_time: float
    sweeps: int
    settled: bool


def perform(experiment: Experiment, checkpoint: Callable[[], None] = lambda: None) -> Measurement:
    """Simulate one sample. `checkpoint` is called before each sweep, and may raise to stop it.

    A run that proves too short becomes the burn-in of one twice as long.
    """
    network = draw(experiment.machine, experiment.size, experiment.seed)
    sampler = _burnt_in(network, experiment, checkpoint)
    sweeps = experiment.sweeps
    while True:
        melted = isinstance(sampler, Gibbs) or sampler.melted >= MELTED
        trace = observables.record(network, sampler, sweeps, checkpoint)
        time = _slowest_time(trace, follow_q=not experiment.order.any())
        settled = melted and sweeps >= TIMES_PER_RUN * time
        if settled or sweeps >= LONGEST * experiment.sweeps:
            return _averages(experiment, network, trace, time, settled)
        sweeps *= 2


def bytes_to_perform(machine: Machine, size: int, sweeps: int, tempering: bool) -> float:
    """An upper bound on the memory of one sample: the weights, the spins and the longest trace."""
    units = sum(unit_counts(machine, size))
    rows = 6 * observables.SNAPSHOTS + 4 * (LADDERS * MAX_RUNGS if tempering else CHAINS)
    trace = LONGEST * sweeps * CHAINS * (machine.n_bonds * (6 * machine.n_modes + 8) + 16)
    return bytes_to_draw(machine, size) + 4 * rows * units + 8 * trace


def _burnt_in(
    network: Network, experiment: Experiment, checkpoint: Callable[[], None]
) -> Gibbs | Tempering:
    """A sampler whose first half of chains had start 0, and whose second half start 1.

    Random chains that must find an ordered state are cooled slowly: a quench leaves domain walls.
    """
    rng = np.random.default_rng(experiment.seed).spawn(1)[0]
    start = random_states(network.widths, LADDERS if experiment.tempering else CHAINS, rng)
    condensed = experiment.order.any()
    _put_in_order(
        [np.split(spins, 2)[0 if condensed else 1] for spins in start], network, experiment
    )
    cold, hot = network.temperature, _melting_temperature(experiment.machine)
    if experiment.tempering:
        tempering = Tempering(network, start, ladder(network, hot, rng, checkpoint), rng)
        for _ in range(experiment.sweeps):
            checkpoint()
            tempering.sweep_energies()
        return tempering
    gibbs = Gibbs(network, start, rng)
    for heat in np.clip(np.linspace(1, -0.5, experiment.sweeps), 0, 1) * condensed:
        checkpoint()
        gibbs.set_temperature(np.repeat([cold, cold + heat * (hot - cold)], CHAINS // 2))
        gibbs.sweep()
    return gibbs


def _put_in_order(states: list[Singles], network: Network, experiment: Experiment) -> None:
    """Turn each spin along the field of the expected overlaps, or else of the strongest modes."""
    w = experiment.machine.bond_w
    order = experiment.order
    if not order.any():
        order = np.array([np.eye(w.shape[1])[w.argmax(axis=1)]] * 2)
    fields = [np.zeros(width) for width in network.widths]
    for bond, (u, v) in enumerate(network.loadings or ()):
        ratio = math.sqrt(len(v) / len(u))
        fields[bond] += ratio * u @ (w[bond] * order[1, bond])
        fields[(bond + 1) % len(fields)] += v @ (w[bond] * order[0, bond]) / ratio
    for spins, field in zip(states, fields, strict=True):
        spins[:] = np.where(field == 0, spins, np.sign(field))


def _melting_temperature(machine: Machine) -> float:
    """A temperature at which neither the modes nor the noise can order the machine."""
    modes, noise = machine.bond_w.max(), machine.bond_sigma.max()
    if machine.n_bonds > 1:
        modes, noise = modes * (1 + np.abs(machine.mode_rho).max()), noise * math.sqrt(2)
    return float(max(1.2 * modes, 1.4 * noise, machine.temperature))


def _slowest_time(trace: Trace, follow_q: bool) -> float:
    """The longest autocorrelation time, from either start, of the energy and each bond's order.

    Where no mode condenses q² counts too. Elsewhere it would only time the flips between copies of
    one state, which no measurement needs.
    """
    series = [trace.energy, np.sum(trace.overlaps**2, axis=(2, 4))]
    if follow_q:
        series.append(trace.q**2)
    halves = np.split(np.dstack(series), 2, axis=1)
    return max(float(autocorrelation_time(half).max()) for half in halves)


def _averages(
    experiment: Experiment, network: Network, trace: Trace, time: float, settled: bool
) -> Measurement:
    def by_start(values: Array) -> Array:
        return np.mean(np.split(values.mean(axis=0), 2), axis=1)

    sweeps, chains = trace.energy.shape
    q = observables.replica_overlaps(trace.spins)
    near = trace.overlaps[trace.kept, : chains // 2]
    copies = copy_labels(experiment.machine, experiment.order, np.concatenate(near))
    within = observables.layer_overlaps(
        [layer[:, : chains // 2] for layer in trace.spins], copies.reshape(near.shape[:2])
    )
    return Measurement(
        energy=by_start(trace.energy),
        m_squared=by_start(np.sum(trace.overlaps**2, axis=-1)),
        q_squared=np.mean(within**2, axis=1),
        layer_q_density=observables.layer_q_density(network, within),
        m=np.abs(trace.overlaps).mean(axis=(0, 1)),
        m_moments=observables.moments(trace.overlaps.mean(axis=2), axis=(0, 1)),
        q_moments=observables.moments(q, axis=0),
        q_density=observables.q_density(network, q),
        susceptibility=observables.susceptibility(network, trace.spins),
        autocorrelation_time=time,
        sweeps=sweeps,
        settled=settled,
    )
