import numpy as np
import pytest
from scipy.signal import lfilter

from phasediag.simulation.autocorrelation import autocorrelation_time


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_an_autoregressive_series_has_its_known_time(memory):
    noise = np.random.default_rng(0).standard_normal((20_000, 8, 1))
    series = 5 + lfilter([1], [1, -memory], noise, axis=0)
    assert autocorrelation_time(series) == pytest.approx([(1 + memory) / (1 - memory)], rel=0.1)


def test_a_random_walk_never_looks_settled_and_a_constant_does():
    walks = np.random.default_rng(1).standard_normal((128, 4, 200)).cumsum(axis=0)
    assert autocorrelation_time(walks).min() > 128 / 32
    assert autocorrelation_time(np.full((128, 4, 1), 0.1)) == [1]
