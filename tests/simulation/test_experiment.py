import numpy as np
import pytest

from phasediag import Machine, draw, solve
from phasediag.simulation.copies import copy_labels
from phasediag.simulation.experiment import LONGEST, Experiment, perform
from phasediag.simulation.observables import (
    Q_EDGES,
    binder_cumulant,
    layer_overlaps,
    layer_q_density,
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


@pytest.mark.parametrize(
    ("phase", "machine"),
    [
        ("P", Machine(w=0.5, sigma=0.6, kappa=0.5)),
        ("SG", Machine(w=0, temperature=0.4, kappa=0.5)),
        ("F", Machine(w=1.8, sigma=0.5, law="binary", kappa=0.5)),
        ("F", Machine(w=1.8, sigma=0.5, law="binary", kappa=0.5, bias=0.2)),
        ("CM", Machine(w=(2, 1.9), sigma=0.5, law="laplace", kappa=0.5, temperature=0.8)),
    ],
    ids=["P", "SG", "F", "biased F", "CM"],
)
def test_the_observables_match_enumeration_in_each_phase(phase, machine, monkeypatch):
    monkeypatch.setattr("phasediag.simulation.observables.SNAPSHOTS", 2000)  # Less thermal noise.
    state = solve(machine)
    assert state.phase == phase
    found = perform(Experiment(machine, 6, 1, np.array([state.m, state.m_bar]), 2000, True))
    network = draw(machine, 6, seed=1)
    states, energies, p, _ = enumerate_states(network)
    m = np.array([s @ x / len(x) for s, x in zip(states, network.loadings[0], strict=True)])
    assert found.energy == pytest.approx([p @ energies / 9] * 2, rel=0.08)
    assert found.m_squared[0, :, 0] == pytest.approx(np.sum(m**2, axis=2) @ p, rel=0.06)

    # The copies differ in the relative sign of two modes, or with a bias in the sign of one.
    copy = np.sign(m.sum(axis=0).prod(axis=1) + 1e-9) if phase == "CM" or machine.bias else 0 * p
    pairs = np.outer(p, p) * (copy[:, None] == copy)
    pairs /= pairs.sum()
    for layer, spins in enumerate(states):
        q = spins @ spins.T / spins.shape[1]
        assert found.q_squared[layer] == pytest.approx(np.sum(pairs * q**2), abs=0.04)
        cell = np.clip([q - 1 / spins.shape[1], q + 1 / spins.shape[1]], -1, 1)
        below = [
            np.sum(pairs * np.clip((x - cell[0]) / (cell[1] - cell[0]), 0, 1)) for x in Q_EDGES
        ]
        measured = np.cumsum(found.layer_q_density[layer] * np.diff(Q_EDGES))
        assert measured == pytest.approx(below[1:], abs=0.05)


def test_q_is_taken_within_one_state_when_the_chains_visit_many():
    """Snapshots scatter about ± three patterns with magnetisation 0.8, so q within one is 0.64."""
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (3, 2000))
    centres = patterns[rng.integers(3, size=(32, 8))] * rng.choice([-1, 1], (32, 8, 1))
    spins = np.float32(centres * rng.choice([-1, 1], centres.shape, p=[0.1, 0.9]))
    overlaps = np.tile((spins @ patterns.T / 2000).reshape(-1, 1, 1, 3), (1, 2, 1, 1))
    copies = copy_labels(Machine(w=(2, 2, 2)), np.tile([0.8, 0, 0], (2, 1, 1)), overlaps)
    mixed, within = (layer_overlaps([spins], x.reshape(32, 8)) for x in (0 * copies, copies))
    assert np.mean(mixed**2) == pytest.approx(0.64**2 / 3, rel=0.05)
    assert np.mean(within**2) == pytest.approx(0.64**2, rel=0.02)


def test_mirror_images_are_different_copies_only_if_the_state_is_lopsided():
    machine = Machine(depth=2, w=2)
    lopsided = np.array([[0.9, 0.3], [0.8, 0.4]])[..., None]
    seen = np.array([lopsided, -0.8 * lopsided, lopsided[::-1, ::-1]])
    first, flipped, image = copy_labels(machine, lopsided, seen)
    assert first == flipped != image
    assert not copy_labels(machine, np.full((2, 2, 1), 0.6), seen).any()


def test_chains_that_never_share_a_copy_are_paired_with_themselves():
    spins = np.tile(np.float32([[1, 1], [1, -1]]), (3, 1, 1))
    assert layer_overlaps([spins], np.tile([0, 1], (3, 1))).tolist() == [[1] * 6]


def test_a_narrow_layer_leaves_no_bin_empty():
    density = layer_q_density(draw(Machine(), 2), np.tile([-1.0, 0, 0, 1], (2, 1)))
    assert density == pytest.approx(np.full((2, 41), 0.5))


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
