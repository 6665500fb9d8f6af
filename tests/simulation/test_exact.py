import numpy as np
import pytest

from phasediag import InputError, Machine, Network, draw
from tests.simulation.exact import enumerate_states


def test_a_chain_has_the_ising_partition_function():
    couplings = np.array([0.3, -1.1, 0.8])
    exact = enumerate_states(Network([[[j]] for j in couplings], temperature=0.7))
    assert exact.log_partition == pytest.approx(np.log(2 * np.prod(2 * np.cosh(couplings / 0.7))))
    ends = exact.states[0][:, 0] * exact.states[3][:, 0]
    assert exact.probabilities @ ends == pytest.approx(np.prod(np.tanh(couplings / 0.7)))


def test_free_spins_follow_their_biases():
    exact = enumerate_states(Network([np.zeros((2, 1))], [[0.5, -0.2], [1.0]], temperature=2))
    means = exact.probabilities @ np.hstack(exact.states)
    assert means == pytest.approx(np.tanh([0.25, -0.1, 0.5]))


def test_large_and_frozen_networks_are_refused():
    with pytest.raises(InputError, match="at most 22"):
        enumerate_states(draw(Machine(), 12))
    with pytest.raises(InputError, match="T = 0"):
        enumerate_states(draw(Machine(temperature=0), 2))
