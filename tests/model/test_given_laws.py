"""Laws that users bring: lists of values and SciPy's distributions."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from phasediag import InputError, Machine, draw, refine, scan, solve
from phasediag.model.axes import windows
from phasediag.model.laws.given import MOST_VALUES
from phasediag.runtime.files import to_json

SAMPLE = np.random.default_rng(0).standard_t(4, 20_000) + np.linspace(0, 1, 20_000) ** 4
HISTOGRAM = stats.rv_histogram(([3, 0, 1, 2], [0, 0.3, 1, 1.7, 4]), density=False)


def atoms(law):
    return np.transpose(Machine(law=law).loading_law.atoms)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ([0.1, 0.3, 0.3, 0.1], "binary"),
        (np.array([True, False]), "binary"),
        ([-1e200, 1e200], "binary"),
        (stats.bernoulli(0.5), "binary"),
        ([4, 7, 7, 7, 7, 7, 7, 7, 7, 10], "sparse:0.2"),
        (range(3), f"sparse:{2 / 3!r}"),
        (stats.binom(2, 0.5), "sparse:0.5"),
        (stats.rv_discrete(values=([-1, 0, 1], [0.15, 0.7, 0.15])), "sparse:0.3"),
        (stats.norm(3, 2), "gaussian"),
        (stats.norm, "gaussian"),
        (stats.gennorm(2), "gaussian"),
        (stats.uniform(-5, 2), "uniform"),
        (stats.beta(1, b=1), "uniform"),
        (stats.laplace(scale=3), "laplace"),
    ],
)
def test_what_equals_a_built_in_law_is_that_law(given, name):
    assert Machine(law=given) == Machine(law=name)


@pytest.mark.parametrize(
    "given", [[-1, 1, 1.000001, -1], stats.t(1e6), stats.beta(1.0001, 1.0001), np.arange(9999)]
)
def test_what_is_only_near_one_is_not(given):
    assert Machine(law=given).loading_law.tabulated


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="this SciPy has no random variables")
def test_newer_random_variables():
    assert Machine(law=stats.Normal(mu=1, sigma=2)).law == "gaussian"
    assert atoms(stats.Binomial(n=5, p=0.3)) == approx(atoms(stats.binom(5, 0.3)))
    values, chances = atoms(stats.exp(stats.Normal(sigma=0.5)))
    assert chances @ values**3 == approx(stats.lognorm(0.5).stats("s"), rel=1e-9)


def test_a_short_list_is_exact():
    law = Machine(law=[5, 5, 8, 5]).loading_law
    assert (law.tabulated, law.exact, law.skewed) == (True, True, True)
    assert np.array(law.atoms) == approx(np.array([[-(3**-0.5), 0.75], [3**0.5, 0.25]]))
    assert law.characteristic(0.7)[0] == approx(np.exp(0.7j / 3**0.5 * np.r_[-1, -1, -1, 3]).mean())


def test_skew_is_any_asymmetry():
    third_moment_vanishes = stats.rv_discrete(values=([-3, -1, 2], [0.1, 0.5, 0.4]))
    assert Machine(law=third_moment_vanishes).loading_law.skewed
    for symmetric in ([0.1, 0.2, 0.3, 0.4], np.r_[SAMPLE, -SAMPLE], stats.t(3, loc=2)):
        values, chances = atoms(symmetric)
        assert not Machine(law=symmetric, depth=2, rho=-1).loading_law.skewed
        assert (values == -values[::-1]).all() and (chances == chances[::-1]).all()


def test_a_long_list_keeps_its_moments_and_its_smooth_averages():
    values, chances = atoms(SAMPLE)
    u = stats.zscore(SAMPLE)
    assert len(values) <= 320 and not Machine(law=SAMPLE).loading_law.exact
    for power in range(9):
        assert chances @ values**power == approx(np.mean(u**power), rel=1e-10, abs=1e-13)
    for shift in (-2, 0, 0.7):
        assert chances @ np.tanh(4 * (values - shift)) == approx(
            np.tanh(4 * (u - shift)).mean(), abs=1e-11
        )


@pytest.mark.parametrize(
    "law",
    [
        stats.gamma(2),
        stats.gamma(0.3),
        stats.beta(0.5, 0.7),
        stats.lognorm(1),
        stats.t(2.5),
        stats.pareto(3),
        stats.poisson(3),
        stats.poisson(1e5),
        stats.zipf(4),
        HISTOGRAM,
    ],
)
def test_a_distribution_keeps_its_averages(law):
    values, chances = atoms(law)
    assert len(values) <= 320 and (chances > 0).all()
    assert [chances @ values**k for k in range(3)] == approx([1, 0, 1], abs=1e-11)
    mean, deviation = law.mean(), law.std()

    def step(x):
        return np.tanh(3 * (x - mean) / deviation - 1)

    if hasattr(law, "pmf"):
        integers = np.arange(200_000)
        expected = law.pmf(integers) @ step(integers)
    else:
        kinks = [0.5, 2 / 3] if law is HISTOGRAM else None
        expected = stats.uniform.expect(lambda p: step(law.ppf(p)), epsabs=1e-10, points=kinks)
    assert chances @ np.tanh(3 * values - 1) == approx(expected, abs=2e-8)


@pytest.mark.parametrize("law", [[0, 0, 1, 5], SAMPLE, stats.gamma(2, scale=3), HISTOGRAM])
def test_a_machine_is_rebuilt_from_its_record(law):
    machine = Machine(law=law, w=2)
    copies = [
        Machine.from_dict(json.loads(to_json(machine.to_dict()))),
        pickle.loads(pickle.dumps(machine)),
        machine.replace(w=1).replace(w=2),
    ]
    for copy in copies:
        assert copy == machine and hash(copy) == hash(machine)
        assert copy.loading_law.atoms == machine.loading_law.atoms
        assert np.array_equal(draw(copy, 20).weights[0], draw(machine, 20).weights[0])
    assert machine != Machine(law=[0, 0, 1, 6], w=2)
    assert len(repr(machine)) < 300


def test_a_machine_keeps_its_own_copy_of_the_values():
    values = np.array([0.0, 1, 5])
    machine = Machine(law=values)
    values[0] = machine.to_dict()["law"]["values"] = 3
    assert machine == Machine(law=[5, 0, 1])


def test_draws_follow_the_true_law_and_not_its_atoms():
    rng = np.random.default_rng(1)
    u = Machine(law=stats.gamma(2, loc=7)).loading_law.draw(rng, (100, 50)).ravel()
    assert len(set(u)) == 5000
    assert stats.kstest(u, stats.gamma(2, -(2**0.5), 0.5**0.5).cdf).pvalue > 0.01
    u, listed = Machine(law=SAMPLE).loading_law.draw(rng, (5000,)), np.sort(stats.zscore(SAMPLE))
    assert len(set(u)) > 4000 and listed[listed.searchsorted(u - 1e-12)] == approx(u, abs=1e-12)


@pytest.mark.parametrize(
    ("law", "cause"),
    [
        (stats.cauchy(), "no finite variance"),
        (stats.t(2), "no finite variance"),
        (stats.pareto(1.9), "no finite variance"),
        (stats.zipf(2.5), "no finite variance"),
        (stats.bernoulli(1), "no variance"),
        ([2, 2, 2], "no variance"),
        ([], "no variance"),
        ([1, np.nan, 2], "value 2 .* is nan"),
        ([1, 2, np.inf], "value 3 .* is inf"),
        ([1, "2"], "real numbers"),
        ([1j, 2], "real numbers"),
        ([[1, 2], [3]], "real numbers"),
        ([(-1, 0.75), (3, 0.25)], "pairs of a value and its probability"),
        (np.broadcast_to(1.0, (2, MOST_VALUES)), "the limit is 5,000,000"),
        (range(10**12), "the limit is 5,000,000"),
        (stats.randint(0, 10**9), "spreads over"),
        (stats.gamma, "with its parameters"),
        (stats.gamma(-1), "not valid"),
        (stats.norm(0, 0), "not valid"),
        (stats.norm([0, 1]), "not valid"),
        (stats.multivariate_normal([0, 0]), "of one variable"),
        ({"distribution": "describe"}, "no distribution of scipy.stats"),
        ({"distribution": "gamma"}, r"shapes \[a\]"),
        ({"weights": [1, 2]}, "Give values and weights"),
        ({"values": [1, 2], "weights": [1, -1]}, "do not fit"),
        ({"values": "eAFj", "weights": [1, 1]}, "damaged"),
    ],
)
def test_bad_laws_are_refused(law, cause):
    with pytest.raises(InputError, match=cause):
        Machine(law=law)


@pytest.mark.parametrize(("end", "depth"), [(0, 2), (-1, 2), (-1, 3)])
def test_a_negative_rho_is_a_positive_one_with_every_other_bond_negated(end, depth):
    """So it mirrors the law of the last layer at an even depth. mpmath takes ρ with its sign."""

    def state(rho, skew):
        laws = ["binary"] * (depth + 1)
        laws[end] = {"values": [0, 0, 0, skew]}
        return solve(Machine(law=laws, depth=depth, w=1.5, rho=rho, T=0.6, sigma=0.3, bias=0.3))

    negative, positive = state(-0.6, 1), state(0.6, -1 if end and depth == 2 else 1)
    assert negative.free_energy == approx(positive.free_energy, abs=1e-12)
    assert negative.m[:, 0] * (-1) ** np.arange(depth) == approx(positive.m[:, 0])
    assert np.array(refine(negative, 10).m, float) == approx(negative.m)


def test_what_a_skewed_law_does_not_allow():
    machine = Machine(law=[0, 0, 1], depth=2, w=(1, 1), rho=0.5)
    for refused in (
        lambda: machine.replace(rho=(0.5, -0.1)),
        lambda: windows(machine, ("rho", -1, 1)),
        lambda: scan(machine, rho=[0.5, -0.5]),
    ):
        with pytest.raises(InputError, match="negative rho"):
            refused()
    with pytest.raises(InputError, match="two adjacent layers"):
        machine.replace(units="spin,relu,gaussian")
    assert machine.replace(units="relu,spin,gaussian").loading_law.skewed


def test_scipy_stats_is_loaded_only_for_a_distribution():
    script = (
        "import sys, phasediag.cli.app\n"
        "phasediag.Machine(law=range(1000))\n"
        "assert 'scipy.stats' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def kurtosis_of_gaussians(means, sigma, weights):
    offsets = np.subtract(means, np.dot(means, weights))
    fourth = (offsets**4 + 6 * offsets**2 * sigma**2 + 3 * sigma**4) @ weights
    return fourth / (offsets**2 @ weights + sigma**2) ** 2


@pytest.mark.parametrize(
    ("means", "sigma", "weights"),
    [
        ([0, 1, -1], 0.01, [0.99, 0.006, 0.004]),
        ([0, 1, -1], 1e-9, [0.99, 0.006, 0.004]),
        ([0, 1, 3], 1e-30, [0.6, 0.4, 0.0]),
        ([0, 1000], 1, [1 - 1e-10, 1e-10]),
    ],
)
def test_a_mixture_keeps_its_narrow_and_its_rare_parts(means, sigma, weights):
    law = stats.Mixture([stats.Normal(mu=mu, sigma=sigma) for mu in means], weights=weights)
    found = Machine(law=law).loading_law.fourth_moment
    assert found == approx(kurtosis_of_gaussians(means, sigma, weights), rel=1e-10)


def test_a_histogram_keeps_its_lone_bins():
    weights, edges = np.array([0.999, 0, 1e-3 - 1e-7, 0, 1e-7]), [-1, 1, 7, 7.0001, 300, 300.0001]
    found = Machine(law=stats.rv_histogram((weights, edges), density=False)).loading_law
    offsets, radii = np.convolve(edges, [0.5, 0.5], "valid"), np.diff(edges) / 2
    offsets -= offsets @ weights
    fourth = (offsets**4 + 2 * offsets**2 * radii**2 + radii**4 / 5) @ weights
    assert found.fourth_moment == approx(fourth / ((offsets**2 + radii**2 / 3) @ weights) ** 2)
