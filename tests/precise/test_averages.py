"""The series of closed integrals, against numerical integration of each density."""

import mpmath
import pytest

from phasediag.precise.averages import sharp_averages, spread_averages
from phasediag.precise.fields import Laplace, Normal, Uniform

mp = mpmath.MPContext()
mp.dps = 24
MEAN, NOISE, C = mp.mpf("0.3"), mp.mpf("0.4"), mp.mpf("0.9")
REACH, SCALE = mp.sqrt(3) * C, C / mp.sqrt(2)


def noisy_laplace(d):
    def side(x):
        return mp.exp(NOISE**2 / (2 * SCALE**2) - x / SCALE) * mp.ncdf(x / NOISE - NOISE / SCALE)

    return (side(d) + side(-d)) / (2 * SCALE)


FIELDS = {  # Each field by its mean, and its density at a distance d from that mean.
    "normal": (lambda mean: Normal(mp, mean, NOISE**2), lambda d: mp.npdf(d, 0, NOISE)),
    "uniform": (lambda mean: Uniform(mp, mean, 0, C), lambda d: (abs(d) < REACH) / (2 * REACH)),
    "laplace": (
        lambda mean: Laplace(mp, mean, 0, C),
        lambda d: mp.exp(-abs(d) / SCALE) / (2 * SCALE),
    ),
    "noisy uniform": (
        lambda mean: Uniform(mp, mean, NOISE**2, C),
        lambda d: (mp.ncdf((d + REACH) / NOISE) - mp.ncdf((d - REACH) / NOISE)) / (2 * REACH),
    ),
    "noisy laplace": (lambda mean: Laplace(mp, mean, NOISE**2, C), noisy_laplace),
}


@pytest.mark.parametrize("temperature", [mp.zero, mp.mpf("0.2")], ids=["zero", "warm"])
@pytest.mark.parametrize("name", FIELDS)
def test_averages_equal_numerical_integrals(name, temperature):
    field, density = FIELDS[name]
    density = mp.memoize(density)
    cuts = [-50, -15, -4, MEAN - REACH, 0, MEAN, MEAN + REACH, 4, 15, 50]

    def mean(function):
        return mp.quad(lambda h: function(h) * density(h - MEAN), cuts, method="gauss-legendre")

    found = spread_averages(mp, field(MEAN), field(-MEAN), temperature)
    if temperature:
        log_cosh = mean(lambda h: mp.log(2 * mp.cosh(h / temperature)))
        expected = [
            mean(lambda h: mp.tanh(h / temperature)),
            q := mean(lambda h: mp.tanh(h / temperature) ** 2),
            (1 - q) / temperature,
            mean(lambda h: mp.sech(h / temperature) ** 4),
            temperature * log_cosh,
            log_cosh - mean(lambda h: h * mp.tanh(h / temperature)) / temperature,
        ]
    else:
        expected = [mean(mp.sign), 1, 2 * density(-MEAN), 0, mean(abs), 0]
    assert max(abs(a - b) for a, b in zip(found, expected, strict=True)) < 1e-19


def test_exponentially_small_averages_keep_their_digits():
    """Far from h = 0, sech⁴ βh is 16 e^(−4βh), whose normal average is closed."""
    mean, variance = mp.mpf(200), mp.mpf(2)
    found = spread_averages(mp, Normal(mp, mean, variance), Normal(mp, -mean, variance), mp.one)
    assert abs(found.quartic / (16 * mp.exp(-4 * mean + 8 * variance)) - 1) < 1e-19


@pytest.mark.parametrize("h", [0, 0.7, -30])
def test_a_sharp_field_is_the_limit_of_a_narrow_one(h):
    h, variance = mp.mpf(h), mp.mpf("1e-50")
    narrow = spread_averages(mp, Normal(mp, h, variance), Normal(mp, -h, variance), mp.mpf(0.5))
    for a, b in zip(sharp_averages(mp, h, mp.mpf(0.5)), narrow, strict=True):
        assert abs(a - b) <= 1e-19 * (abs(a) or 1)
