"""Each unit's averages, against closed forms and mpmath's integration of each density."""

import mpmath
import pytest

from phasediag.model.units import UNITS, parse_unit
from phasediag.precise.averages import Integrator
from phasediag.precise.fields import Laplace, Normal, Uniform
from phasediag.precise.gauss import mills_ratio

mp = mpmath.MPContext()
mp.dps = 24
MEAN, NOISE, C = mp.mpf("0.3"), mp.mpf("0.4"), mp.mpf("0.9")
REACH, SCALE = mp.sqrt(3) * C, C / mp.sqrt(2)


def averages(kind, a, temperature, field):
    return Integrator(mp, mp.mpf(temperature))(parse_unit(kind), mp.mpf(a), field)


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

    found = averages("spin", 0, temperature, field(MEAN))
    if temperature:
        log_cosh = mean(lambda h: mp.log(2 * mp.cosh(h / temperature)))
        expected = {
            "magnetisation": mean(lambda h: mp.tanh(h / temperature)),
            "q": (q := mean(lambda h: mp.tanh(h / temperature) ** 2)),
            "chi": (1 - q) / temperature,
            "replicon": mean(lambda h: mp.sech(h / temperature) ** 4) / temperature**2,
            "work": (work := mean(lambda h: h * mp.tanh(h / temperature))),
            "entropy": log_cosh - work / temperature,
        }
    else:
        expected = {"magnetisation": mean(mp.sign), "q": 1, "chi": 2 * density(-MEAN)}
        expected |= {"work": mean(abs), "entropy": 0}
        assert found.replicon == mp.inf
        rectified = averages("relu", 2, 0, field(MEAN))
        assert abs(rectified.q - mean(lambda h: max(h, 0) ** 2) / 4) < 1e-19
    assert max(abs(getattr(found, name) - value) for name, value in expected.items()) < 1e-19


@pytest.mark.parametrize("h", ["-40", "-0.3", "1.1"])
def test_a_rectified_unit_by_integration_over_its_values(h):
    h, a, temperature = mp.mpf(h), mp.mpf("0.7"), mp.mpf("0.4")
    weight = mp.memoize(lambda s: mp.exp((h * s - a * s * s / 2) / temperature))
    cuts = [0, 0.1, 1, 4, 12]
    total, first, second = (
        mp.quad(lambda s, n=n: s**n * weight(s), cuts, method="gauss-legendre") for n in range(3)
    )
    mean, square = first / total, second / total
    found = averages("relu", a, temperature, Normal(mp, h, 0))
    assert abs(found.magnetisation / mean - 1) < 1e-20
    assert abs(found.chi * temperature / (square - mean**2) - 1) < 1e-20
    assert abs(found.entropy - mp.log(total) + (h * mean - a * square / 2) / temperature) < 1e-20


@pytest.mark.parametrize("kind", UNITS)
def test_the_panels_tend_to_the_closed_integrals_of_zero_temperature(kind):
    field = Normal(mp, MEAN, NOISE**2)
    cold, cool = (averages(kind, "0.8", temperature, field) for temperature in (0, "1e-11"))
    for name in ("magnetisation", "q", "self_overlap", "chi", "work"):
        assert abs(getattr(cool, name) / getattr(cold, name) - 1) < 1e-8


def test_exponentially_small_averages_keep_their_digits():
    """Far from h = 0, sech⁴ βh is 16 e^(−4βh), whose normal average is closed."""
    mean, variance = mp.mpf(200), mp.mpf(2)
    found = averages("spin", 0, 1, Normal(mp, mean, variance))
    assert abs(found.replicon / (16 * mp.exp(-4 * mean + 8 * variance)) - 1) < 1e-19


def test_both_far_peaks_of_a_quiet_ternary_unit_are_found():
    """Its variance is 2 e^(−D) cosh h, which peaks 30 deviations to either side of the mean."""
    variance = mp.mpf(900)
    found = averages("ternary", 2e4, 1, Normal(mp, MEAN, variance))
    assert abs(found.chi / (2 * mp.exp(variance / 2 - 10**4) * mp.cosh(MEAN)) - 1) < 1e-19


def test_a_unit_that_is_rarely_on_keeps_the_digits_of_its_overlap():
    """⟨s⟩ = ⟨s⟩² + Tφ″ for a Bernoulli unit. Here q comes from fields 48 deviations out."""
    found = averages("bernoulli", 0, "0.001", Normal(mp, mp.mpf(-3), mp.mpf(1) / 256))
    assert 0 < found.q < mp.mpf("1e-450")
    assert abs((found.q + found.chi / 1000) / found.magnetisation - 1) < 1e-19
    spin = averages("spin", 0, "0.002", Normal(mp, mp.mpf(-3), mp.mpf(1) / 256))
    assert abs(4 * found.chi / (2 * spin.chi) - 1) < 1e-19


@pytest.mark.parametrize(
    ("kind", "h"), [("spin", 0), ("spin", 0.7), ("spin", -30), ("ternary", 0.7), ("relu", -30)]
)
def test_a_sharp_field_is_the_limit_of_a_narrow_one(kind, h):
    sharp, narrow = (
        averages(kind, 1, 0.5, Normal(mp, mp.mpf(h), mp.mpf(v)))
        for v in (0, "1e-22" if h else "1e-50")
    )
    for a, b in zip(sharp, narrow, strict=True):
        assert abs(a - b) <= 1e-19 * (abs(a) or 1)


def test_mills_ratio_on_both_sides_of_the_asymptotic_series():
    for z in map(mp.mpf, [0, 1e-30, 0.0625, 3.3, 14, 14.5, 15, 1e6]):
        found = mills_ratio(mp, z)
        with mp.workdps(50):
            assert abs(found * mp.npdf(z) / mp.ncdf(-z) - 1) < 1e-24


@pytest.mark.parametrize(
    ("a", "h", "tied"), [(0, 0, (-1, 0, 1)), (-1, 0, (-1, 1)), (1, 0.5, (0, 1))]
)
def test_a_cold_unit_is_free_among_the_values_that_tie(a, h, tied):
    found = averages("ternary", a, 0, Normal(mp, mp.mpf(h), mp.zero))
    assert (found.chi, found.entropy) == (mp.inf, mp.log(len(tied)))
    assert found.self_overlap == mp.fdot(tied, tied) / len(tied)
