import numpy as np
import pytest

from phasediag.verification.crossing import binder_curves, find_crossing, susceptibility_curves

SIZES = np.array([100, 200, 400])


def crossing_of(values, critical, noise, seed=0):
    """Moments whose cumulant is a function of (critical − value)√N alone, plus noise."""
    rng = np.random.default_rng(seed)
    cumulant = (1 + np.tanh(0.5 * (critical - values[:, None]) * np.sqrt(SIZES))) / 3
    fourth = 3 * (1 - cumulant[..., None]) + noise * rng.standard_normal((len(values), 3, 40))
    moments = np.stack([np.ones_like(fourth), fourth], axis=-1)
    return find_crossing(
        values, SIZES, binder_curves("binder_m", moments, 0), np.arange(len(values))
    )


def test_the_crossing_is_found_between_points_and_past_noisy_tails():
    value, error = crossing_of(np.linspace(2, 0.5, 61), 1.013, noise=0.05)
    assert value == pytest.approx(1.013, abs=2 * error)
    assert error < 0.006


@pytest.mark.parametrize(("points", "noise"), [(4, 0.01), (21, 0.3)], ids=["coarse", "noisy"])
def test_the_error_covers_the_truth(points, noise):
    truths = np.linspace(0.92, 1.08, 40)
    fits = [crossing_of(np.linspace(1.3, 0.7, points), x, noise, k) for k, x in enumerate(truths)]
    misses = [(value - x) / error for (value, error), x in zip(fits, truths, strict=True)]
    assert 0.3 < np.sqrt(np.mean(np.square(misses))) < 1.3


@pytest.mark.parametrize("critical", [0.8, 1.4])
def test_curves_that_do_not_cross_give_no_value(critical):
    assert crossing_of(np.linspace(1.3, 0.9, 9), critical, noise=0.01) == (None, None)


def test_susceptibilities_cross_where_they_grow_as_the_cube_root():
    values = np.linspace(1.2, 0.8, 9)
    scaling = np.cbrt(SIZES) * np.exp((0.97 - values[:, None]) * np.cbrt(SIZES))
    curves = susceptibility_curves(np.dstack([scaling] * 4), SIZES, 0)
    assert find_crossing(values, SIZES, curves, np.arange(9))[0] == pytest.approx(0.97)
