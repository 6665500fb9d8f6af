import numpy as np
import pytest

from phasediag.verification.extrapolation import extrapolate

SIZES = (250, 500, 1000)
N = np.array(SIZES)[:, None]


def noisy(rng, correction, samples=16):
    return 0.3 + correction + 0.7 * rng.standard_normal((3, samples)) / np.sqrt(N)


def test_an_exact_line_in_one_over_n_is_recovered():
    found = extrapolate(0.3, SIZES, np.tile(0.3 - 2 / N, 16), 1, False)
    assert (found.extrapolated, found.slope) == pytest.approx((0.3, -2))
    assert found.agrees


def test_the_error_matches_the_scatter_of_the_estimate():
    rng = np.random.default_rng(0)
    fits = [extrapolate(0.3, SIZES, noisy(rng, 1 / N), 5, False) for _ in range(1000)]
    scatter = np.std([fit.extrapolated for fit in fits])
    assert 1 <= np.mean([fit.error for fit in fits]) / scatter < 1.15


@pytest.mark.parametrize("samples", [3, 16])
def test_false_alarms_stay_within_their_share(monkeypatch, samples):
    """At a rate of 10%, which a short test can resolve, over five observables."""
    monkeypatch.setattr("phasediag.verification.extrapolation.FALSE_ALARMS", 0.1)
    rng = np.random.default_rng(1)
    alarms = [
        not all(extrapolate(0.3, SIZES, noisy(rng, 0, samples), 5, False).agrees for _ in range(5))
        for _ in range(300)
    ]
    assert 0.005 < np.mean(alarms) < 0.1


@pytest.mark.parametrize(("degenerate", "shift"), [(False, 6), (True, 10)])
def test_the_allowance_for_a_square_root_law_leaves_the_test_its_power(degenerate, shift):
    """A theory that is off by `shift` times the estimate's true scatter is rejected."""
    rng = np.random.default_rng(3)
    draws = [noisy(rng, 1 / N) for _ in range(300)]
    scatter = np.std([extrapolate(0.3, SIZES, x, 5, degenerate).extrapolated for x in draws])
    passed = [extrapolate(0.3 + shift * scatter, SIZES, x, 5, degenerate).agrees for x in draws]
    assert np.mean(passed) < 0.2


def test_a_square_root_law_is_allowed_for_only_among_degenerate_states():
    samples = noisy(np.random.default_rng(2), 1 / np.sqrt(N), samples=20_000)
    assert extrapolate(0.3, SIZES, samples, 5, True).agrees
    assert abs(extrapolate(0.3, SIZES, samples, 5, False).deviation) > 3


def test_frozen_samples_have_the_error_of_one_spin():
    assert extrapolate(0.9999, SIZES, np.ones((3, 16)), 5, False).agrees
    assert not extrapolate(0.99, SIZES, np.ones((3, 16)), 5, False).agrees
