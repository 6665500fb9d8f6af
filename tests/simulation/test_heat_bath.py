import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

from phasediag.simulation import heat_bath as module


def spins_in(bias, chains):
    spins = np.zeros((chains, len(bias)), np.float32)
    streams = module.new_streams(np.random.default_rng(0))
    module.heat_bath(spins, spins.copy(), np.float32(bias), np.ones(chains, np.float32), streams)
    return spins


def test_the_exponential_is_good_to_single_precision():
    x = np.linspace(-60, 60, 2001, dtype=np.float32)
    assert [module._power_of_two(value) for value in x] == pytest.approx(
        2 ** x.astype(float), rel=3e-7, abs=0
    )


def test_the_generator_is_xoshiro128_plus():
    streams = module.new_streams(np.random.default_rng(0))
    s = streams[7 :: module.STREAMS].tolist()
    for _ in range(100):
        assert module._uniform(streams, 7) == pytest.approx((s[0] + s[3]) % 2**32 / 2**32, 1e-6)
        shifted = s[1] << 9
        for target, source in ((2, 0), (3, 1), (1, 2), (0, 3)):
            s[target] ^= s[source]
        s[2], s[3] = (s[2] ^ shifted) % 2**32, (s[3] << 11 | s[3] >> 21) % 2**32


def test_probabilities_are_right_far_into_the_tails():
    fields = np.linspace(-5, 5, 21)
    ups = np.sum(spins_in(np.tile(fields, 50), 10_000).reshape(-1, 21) > 0, axis=0)
    low, high = binom.interval(1 - 1e-4, 500_000, expit(2 * fields))
    assert np.all((low <= ups) & (ups <= high))


def test_units_and_chains_are_independent():
    """Coins that share a generator, or follow each other in one, show no spike in the spectrum."""
    coins = spins_in(np.zeros(600), 600)
    assert np.linalg.norm(coins, 2) < 1.03 * 2 * np.sqrt(600)
    assert abs(np.mean(coins[:, : -module.STREAMS] * coins[:, module.STREAMS :])) < 0.01
    assert abs(np.mean(coins[1:] * coins[:-1])) < 0.01
