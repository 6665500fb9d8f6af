"""One sample: draw a network, equilibrate chains from ordered and random starts, and measure."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from phasediag.arrays import Array, Indices
from phasediag.model.machine import Machine
from phasediag.model.network import Network
from phasediag.simulation import fluctuations, observables
from phasediag.simulation.autocorrelation import autocorrelation_time
from phasediag.simulation.copies import copy_labels, has_fixed_signs, signed_sum, upright
from phasediag.simulation.divergence import DivergenceError, require_stable
from phasediag.simulation.draw import bytes_to_draw, draw, unit_counts
from phasediag.simulation.gibbs import Gibbs
from phasediag.simulation.observables import Q_EDGES, Trace
from phasediag.simulation.retrieval import n_retrieved
from phasediag.simulation.starts import Starts, melting_temperature, starting_states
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
        order: The m and m̄ of the state that is expected, (side, bond, overlap).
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

    `Starts` describes the two starts. Of the columns, as many count as retrieved as the expected
    state retrieves. Only those enter the sums over α, and only their hidden units are left out of
    q and the self-overlap. Any further one that is retrieved shows in the self-overlap.

    Attributes:
        energy: Per unit, (start,).
        m_squared: Σ_α m_α² and Σ_α m̄_α², (start, side, bond).
        q_squared: ⟨q²⟩ of independent replicas in one copy of the state, from start 0, (layer,).
        layer_q_density: The P(q) of those replicas, in the bins `Q_EDGES`, (layer, bin).
        m: |m| and |m̄|, (side, bond, overlap). A skewed law keeps the signs, from start 0.
        m_moments: The second and fourth moments of (m + m̄)/2, (2, bond, overlap).
        q_moments: Those of the overlap q of two replicas over all units, (2,).
        q_density: P(q) in the bins `Q_EDGES`.
        susceptibility: χ_SG.
        autocorrelation_time: Of the slowest quantity, in sweeps.
        sweeps: The length of the run that was measured.
        settled: Whether that was long enough.
        magnetisation: The mean of s, (layer,). This and the next three are over both starts.
        uniform_susceptibility, specific_heat: See `fluctuations`.
        mode_susceptibility: Likewise, (bond, mode).
        self_overlap: The mean of s², (start, layer). Empty if all units are spins.
        m_sum: The `signed_sum` of m and of m̄, (start, side, bond), if the law is skewed.
        diverged: Whether the network has no equilibrium. Its averages are then NaN.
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
    magnetisation: Array
    uniform_susceptibility: float
    specific_heat: float
    mode_susceptibility: Array
    self_overlap: Array = np.empty(0)
    m_sum: Array = np.empty(0)
    diverged: bool = False


def perform(experiment: Experiment, checkpoint: Callable[[], None] = lambda: None) -> Measurement:
    """Simulate one sample. `checkpoint` is called before each sweep, and may raise to stop it."""
    try:
        return _settle(experiment, checkpoint)
    except DivergenceError:
        return _diverged(experiment.machine)


def _settle(experiment: Experiment, checkpoint: Callable[[], None]) -> Measurement:
    """A run that proves too short becomes the burn-in of one twice as long."""
    machine = experiment.machine
    network = draw(machine, experiment.size, experiment.seed)
    sampler = _burnt_in(network, experiment, checkpoint)
    sweeps, retrieved = experiment.sweeps, n_retrieved(machine, experiment.order)
    while True:
        melted = isinstance(sampler, Gibbs) or sampler.melted >= MELTED
        trace = observables.record(machine, network, sampler, sweeps, retrieved, checkpoint)
        require_stable(network, sampler.states)
        time = _slowest_time(trace, machine.n_modes + retrieved, not experiment.order.any())
        settled = melted and sweeps >= TIMES_PER_RUN * time
        if settled or sweeps >= LONGEST * experiment.sweeps:
            return _averages(experiment, network, trace, time, settled)
        sweeps *= 2


def bytes_to_perform(machine: Machine, size: int, sweeps: int, tempering: bool) -> float:
    """An upper bound on the memory of one sample: the weights, the spins and the longest trace."""
    units = sum(unit_counts(machine, size))
    rows = 6 * observables.SNAPSHOTS + 4 * (LADDERS * MAX_RUNGS if tempering else CHAINS)
    trace = LONGEST * sweeps * CHAINS * (machine.n_bonds * (6 * machine.n_overlaps + 9) + 18)
    return bytes_to_draw(machine, size) + 4 * rows * units + 8 * trace


def _burnt_in(
    network: Network, experiment: Experiment, checkpoint: Callable[[], None]
) -> Gibbs | Tempering:
    """A sampler whose first half of chains had start 0, and whose second half start 1."""
    machine, order = experiment.machine, experiment.order
    rng = np.random.default_rng(experiment.seed).spawn(1)[0]
    starts = Starts.of(machine, order, experiment.tempering)
    chains = LADDERS if experiment.tempering else CHAINS
    start = starting_states(machine, network, order, starts, chains, rng)
    cold, hot = network.temperature, melting_temperature(machine)
    if experiment.tempering:
        tempering = Tempering(network, start, ladder(network, hot, rng, checkpoint), rng)
        for _ in range(experiment.sweeps):
            checkpoint()
            tempering.sweep_energies()
        return tempering
    gibbs = Gibbs(network, start, rng)
    for heat in np.clip(np.linspace(1, -0.5, experiment.sweeps), 0, 1) * (starts is Starts.FOUND):
        checkpoint()
        gibbs.set_temperature(np.repeat([cold, cold + heat * (hot - cold)], CHAINS // 2))
        gibbs.sweep()
    return gibbs


def _slowest_time(trace: Trace, counted: int, follow_q: bool) -> float:
    """The longest autocorrelation time, from either start.

    It is that of the energy, a layer's self-overlap, or a bond's order in its first `counted`
    overlaps. Where no mode condenses q² counts too. Elsewhere it would only time the flips between
    copies of one state, which no measurement needs.
    """
    order = np.sum(trace.overlaps[..., :counted] ** 2, axis=(2, 4))
    series = [trace.energy, order, trace.self_overlap]
    if follow_q:
        series.append(trace.q**2)
    halves = np.split(np.dstack(series), 2, axis=1)
    return max(float(autocorrelation_time(half).max()) for half in halves)


def _averages(
    experiment: Experiment, network: Network, trace: Trace, time: float, settled: bool
) -> Measurement:
    def by_start(values: Array) -> Array:
        return np.mean(np.split(values.mean(axis=0), 2), axis=1)

    machine, (sweeps, chains) = experiment.machine, trace.energy.shape
    counted = trace.overlaps[..., : machine.n_modes + n_retrieved(machine, experiment.order)]
    near, copies = [x[:, : chains // 2] for x in trace.spins], _copies(experiment, trace)
    q = cosines = observables.replica_overlaps(trace.spins)
    within = layer_cosines = observables.layer_overlaps(near, copies)
    if not machine.all_spins:
        cosines = observables.replica_overlaps(observables.normalised(trace.spins))
        near = [observables.normalised([layer])[0] for layer in near]
        layer_cosines = observables.layer_overlaps(near, copies)
    m = np.abs(trace.overlaps)
    if has_fixed_signs(machine):
        m = upright(machine, trace.overlaps[:, : chains // 2], experiment.order)
    return Measurement(
        energy=by_start(trace.energy),
        m_squared=by_start(np.sum(counted**2, axis=-1)),
        q_squared=np.mean(within**2, axis=1),
        layer_q_density=observables.layer_q_density(network, layer_cosines),
        m=m.mean(axis=(0, 1)),
        m_moments=observables.moments(trace.overlaps.mean(axis=2), axis=(0, 1)),
        q_moments=observables.moments(q, axis=0),
        q_density=observables.q_density(network, cosines),
        susceptibility=observables.susceptibility(network, trace.spins),
        autocorrelation_time=time,
        sweeps=sweeps,
        settled=settled,
        magnetisation=trace.magnetisation.mean(axis=(0, 1)),
        uniform_susceptibility=fluctuations.uniform_susceptibility(network, trace),
        specific_heat=fluctuations.specific_heat(network, trace),
        mode_susceptibility=fluctuations.mode_susceptibility(machine, network, trace),
        self_overlap=np.empty(0) if machine.all_spins else by_start(trace.self_overlap),
        m_sum=by_start(signed_sum(machine, counted)) if has_fixed_signs(machine) else np.empty(0),
    )


def _copies(experiment: Experiment, trace: Trace) -> Indices:
    """The copy of the state in which each snapshot from start 0 lies, (snapshot, chain).

    Each column that some snapshot retrieves counts as one more mode.
    """
    machine, order, half = experiment.machine, experiment.order, trace.energy.shape[1] // 2
    modes, retrieved = machine.n_modes, n_retrieved(machine, order)
    seen = np.concatenate(trace.overlaps[trace.kept, :half])
    columns = np.concatenate(trace.columns[trace.kept, :half, :retrieved])
    chosen = columns[..., None] == np.unique(columns)
    by_column = np.einsum("csbr,crk->csbk", seen[..., modes : modes + retrieved], chosen)
    seen = np.concatenate([seen[..., :modes], by_column], axis=-1)
    order = np.pad(
        order[..., : modes + retrieved], [(0, 0), (0, 0), (0, chosen.shape[2] - retrieved)]
    )
    return copy_labels(machine, order, seen).reshape(-1, half)


def _diverged(machine: Machine) -> Measurement:
    """The record of a network that has no averages."""
    bonds, layers, bins = machine.n_bonds, machine.n_layers, len(Q_EDGES) - 1
    nothing = partial(np.full, fill_value=np.nan)
    return Measurement(
        energy=nothing(2),
        m_squared=nothing((2, 2, bonds)),
        q_squared=nothing(layers),
        layer_q_density=nothing((layers, bins)),
        m=nothing((2, bonds, machine.n_overlaps)),
        m_moments=nothing((2, bonds, machine.n_overlaps)),
        q_moments=nothing(2),
        q_density=nothing(bins),
        susceptibility=np.nan,
        autocorrelation_time=np.nan,
        sweeps=0,
        settled=False,
        magnetisation=nothing(layers),
        uniform_susceptibility=np.nan,
        specific_heat=np.nan,
        mode_susceptibility=nothing((bonds, machine.n_modes)),
        self_overlap=nothing((2, layers)),
        m_sum=nothing((2, 2, bonds) if has_fixed_signs(machine) else 0),
        diverged=True,
    )
