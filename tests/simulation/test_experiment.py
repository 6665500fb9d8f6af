import numpy as np
import pytest

from phasediag import Machine, draw
from phasediag.simulation.experiment import LONGEST, Experiment, perform
from phasediag.simulation.observables import (
    Q_EDGES,
    Trace,
    binder_cumulant,
    replica_overlaps,
    squared_q_within_states,
)
from tests.simulation.exact import enumerate_states


def experiment(machine, size, order=0.0, sweeps=128, tempering=False):
    order = np.full((2, machine.n_bonds, machine.n_modes), order)
    return Experiment(machine, size, 1, order, sweeps, tempering)


@pytest.mark.parametrize(("tempering", "bias"), [(False, 0), (False, 0.4), (True, 0.4)])
def test_every_measurement_matches_enumeration(tempering, bias):
    machine = Machine(widths=(4, 3, 2), w=(1.2, 0.7), rho=0.5, bias=bias, temperature=1.6)
    found = perform(experiment(machine, 4, sweeps=3000, tempering=tempering))
    network = draw(machine, 4, seed=1)
    states, energies, p, _ = enumerate_states(network)
    m = np.array([
        [states[b + side] @ pair[side] / len(pair[side]) for b, pair in enumerate(network.loadings)]
        for side in (0, 1)
    ]).swapaxes(2, 3)  # fmt: skip
    assert found.settled
    assert found.energy == pytest.approx([p @ energies / 9] * 2, rel=0.05)
    assert found.m == pytest.approx(np.abs(m) @ p, rel=0.04)
    assert found.m_squared == pytest.approx(np.array([np.sum(m**2 @ p, axis=2)] * 2), rel=0.07)
    moments = np.array([m.mean(axis=0) ** power @ p for power in (2, 4)])
    assert found.m_moments == pytest.approx(moments, rel=0.08)

    spins = np.hstack(states)
    q, pairs = spins @ spins.T / 9, np.outer(p, p)
    assert found.q_moments == pytest.approx([np.sum(pairs * q**k) for k in (2, 4)], rel=0.15)
    density = np.histogram(q, Q_EDGES, weights=pairs, density=True)[0]
    assert np.abs(found.q_density - density) @ np.diff(Q_EDGES) < 0.12
    connected = np.cov(spins.T, aweights=p, ddof=0)
    assert found.susceptibility == pytest.approx(np.sum(connected**2) / 9, rel=0.15)


def test_q_is_taken_within_one_state_when_the_chains_visit_many():
    """Snapshots scatter about ± three patterns with magnetisation 0.8, so q within one is 0.64."""
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (3, 2000))
    centres = patterns[rng.integers(3, size=(32, 8))] * rng.choice([-1, 1], (32, 8, 1))
    spins = np.float32(centres * rng.choice([-1, 1], centres.shape, p=[0.1, 0.9]))
    trace = Trace(None, spins @ patterns.T / 2000, None, np.arange(32), [spins])
    assert np.mean(replica_overlaps([spins]) ** 2) == pytest.approx(0.64**2 / 3, rel=0.05)
    assert squared_q_within_states(trace, slice(4)) == pytest.approx([0.64**2], rel=0.02)


def test_the_starts_stay_apart_across_a_first_order_line():
    machine = Machine(law="binary", w=2, sigma=0, bias=1, temperature=0.2)
    expecting_order, expecting_none = (perform(experiment(machine, 200, x)) for x in (1.0, 0.0))
    assert expecting_order.m_squared[0, 0, 0] > 0.9
    assert expecting_none.m_squared[0, 0, 0] < 0.05 < 0.9 < expecting_none.m_squared[1, 0, 0]


def test_a_glass_is_run_longer_and_still_reported_unsettled():
    found = perform(experiment(Machine(w=0, temperature=0.4), 200, sweeps=32))
    assert (found.settled, found.sweeps) == (False, 32 * LONGEST)


def test_the_binder_cumulant_of_known_laws():
    cumulants = binder_cumulant(np.array([2.0, 4, 0]), np.array([12.0, 16, 0]))
    assert cumulants == pytest.approx([0, 2 / 3, np.nan], nan_ok=True)
