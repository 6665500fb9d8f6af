"""What each machine learns, against closed forms and known models."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from phasediag import AccuracyWarning, Machine, Network, draw
from phasediag.learning import gaussian, modes
from phasediag.learning.loop import train
from phasediag.learning.recipes import prepare
from phasediag.trained.spectrum import correlation, spectrum
from tests.simulation.exact import enumerate_states


def trained(machine, samples=None, **options):
    return train(prepare(machine, samples, **options)[0])


def with_variances(variances, count=200):
    """Samples, off centre and rotated, whose covariance has exactly these eigenvalues."""
    rng, size = np.random.default_rng(1), len(variances)
    noise = rng.normal(size=(count, size))
    white = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(count)
    return white * np.sqrt(variances) @ np.linalg.qr(rng.normal(size=(size, size)))[0] + 7


def test_ising_error_falls_as_the_root_of_the_samples():
    summary = trained("ising").summary
    samples, error, bound = np.array([list(row.values()) for row in summary["recovery"]]).T
    assert summary["converged"]
    assert np.polyfit(np.log(samples), np.log(error), 1)[0] == pytest.approx(-0.5, abs=0.07)
    assert error == pytest.approx(bound, rel=0.3)
    assert summary["couplings"] == pytest.approx(summary["true_couplings"], abs=0.012)


@pytest.mark.parametrize(("spins", "method"), [(6, "likelihood"), (24, "pseudo-likelihood")])
def test_ising_recovers_an_open_chain(spins, method):
    flips = np.where(np.random.default_rng(0).random((8000, spins)) < 1 / (1 + np.e), -1, 1)
    flips[::2, 0], flips[1::2, 0] = 1, -1
    learner, _ = prepare("ising", flips.cumprod(axis=1))
    summary = train(learner).summary
    assert (learner.settings["method"], summary["converged"]) == (method, True)
    chain = 0.5 * (np.eye(spins, k=1) + np.eye(spins, k=-1))
    assert summary["couplings"] == pytest.approx(chain, abs=0.07)


def test_ising_says_when_the_best_fit_is_infinite():
    spins = np.random.default_rng(0).choice([0, 1], (200, 3))
    with pytest.warns(AccuracyWarning, match="1 pair.*infinite"):
        assert not trained("ising", spins[:, [0, 1, 2, 2]], epochs=200).summary["converged"]


@pytest.mark.parametrize(
    ("variances", "options", "squares"),
    [
        ([4, 2, 1.02, 0.98, 0.1], {}, [3 / 4, 1 / 2, 0.02 / 1.02, 0, 0]),
        ([4, 3, 2.9, 2], {"hidden": 2}, [3 / 4, 2 / 3]),
        ([5, 0.5], {"hidden": 6}, [4 / 5, 0]),
        ([1e7, 300, 1.25, 0], {}, [1 - 1e-7, 299 / 300, 1 / 5, 0]),
        ([0.3, 0.01], {}, [0, 0]),
        ([8, 5, 3], {"sigma_v": 2, "sigma_h": 0.25}, [2, 4 / 5, 0]),
        ([4, 2], {"rate": 100}, [3 / 4, 1 / 2]),
    ],
)
def test_gaussian_converges_to_the_closed_form(variances, options, squares):
    summary = trained("gaussian", with_variances(variances), **options).summary
    assert summary["converged"]
    for name in ("singular_values", "predicted_singular_values"):
        assert summary[name] == pytest.approx(np.sqrt(squares), abs=1e-6)
    assert summary["alignment"][np.array(squares) > 0] == pytest.approx(1, abs=1e-6)


def test_gaussian_approaches_the_predicted_curves_as_its_steps_shrink():
    misses = []
    for rate in (0.004, 0.001):
        curves = trained("gaussian", rate=rate, sigma_v=0.8, sigma_h=2).curves
        misses.append(np.abs(curves["singular_values"] - curves["predicted"]).max())
    assert misses[1] < min(0.015, misses[0] / 2)


def test_predicted_curves_against_integration():
    c, times, start = np.array([3, 1.2, 1, 0.5, 0]), np.linspace(0, 8, 9), np.full(5, 0.5)
    start[0] = 0.001
    flow = solve_ivp(
        lambda _, w: w * (c - 1 / (1 - w**2)), (0, 8), start, t_eval=times, rtol=1e-9, atol=1e-12
    )
    assert gaussian.predicted_strengths(start, c, times) == pytest.approx(flow.y.T, abs=1e-6)


def test_gaussian_says_when_it_has_not_converged():
    with pytest.warns(AccuracyWarning, match="more epochs"):
        assert not trained("gaussian", epochs=50).summary["converged"]


def test_softmax_splits_at_each_clusters_variance():
    points = np.array([[-3, -2], [-3, 2], [3, -1], [3, 1.0]])
    summary = trained("softmax", points, epochs=6000).summary
    seen, predicted = np.array([[s["variance"], s["predicted"]] for s in summary["splits"]]).T
    # Each half sees the other's points too, with the weight (1 − m)/2, where m = tanh(9m/σ_v²).
    shares = lambda t: (1 - brentq(lambda m: m - np.tanh(9 * m / t), 0.1, 1)) / 2  # noqa: E731
    second = brentq(lambda t: 4 - 3 * shares(t) - t, 2, 5)
    assert predicted == pytest.approx([9, second, 1], rel=1e-3)
    assert np.all((seen < predicted) & (seen > 0.9 * predicted))
    assert np.unique(summary["centres"].round(2), axis=0) == pytest.approx(points, abs=0.01)


def test_rbm_modes_first_grow_at_their_variance_less_one():
    result = trained("rbm", epochs=5)
    curves, variance = result.curves, result.summary["data_variances"][0]
    top = curves["singular_values"][:, 0]
    early = (top > 0.08) & (top < 0.5)
    rate = np.polyfit(0.001 * curves["step"][early], np.log(top[early]), 1)[0]
    assert rate == pytest.approx(variance - 1, rel=0.05)
    assert curves["predicted"][early, 0] == pytest.approx(top[early], rel=0.05)
    assert curves["alignment"][early, 0].min() > 0.98


@pytest.mark.parametrize(
    ("machine", "options"), [("rbm", {"hidden": 4}), ("dbm", {"hidden": (4, 3)})]
)
def test_binary_machines_learn_a_small_distribution(machine, options):
    rng = np.random.default_rng(0)
    teacher = enumerate_states(Network([rng.normal(0, 0.7, (5, 2))], [[0.4] * 5, [0, 0]]))
    data = rng.choice(teacher.states[0], 5000, p=teacher.probabilities)
    learner, _ = prepare(machine, data, rate=0.05, epochs=30, **options)
    train(learner)

    def visible(exact):
        return exact.probabilities.reshape(-1, 32).sum(axis=0)

    def distance(network):
        return np.abs(visible(enumerate_states(network)) - visible(teacher)).sum() / 2

    independent = Network([np.zeros((5, 1))], [np.arctanh(data.mean(axis=0)), [0]])
    assert distance(learner.network()) < 0.07 < 0.25 < distance(independent)


def test_interlayer_correlation_of_planted_modes():
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    below = np.eye(4)[:, :2] * [3, 2] @ axes[:, :2].T
    above = np.column_stack([axes[:, 1], 0.6 * axes[:, 0] + 0.8 * axes[:, 2]]) * [3, 2]
    [cosines] = modes.raw_cosines(Network([below, above]), 2)
    assert np.abs(cosines) == pytest.approx(np.array([[0, 0.6], [1, 0]]), abs=1e-12)


def test_raw_cosines_are_rho_shrunk_by_the_noise():
    network = draw(Machine(depth=2, w=2, rho=0.8), 400, seed=0)
    below, above = (spectrum(np.array(matrix, float)) for matrix in network.weights)
    raw, rho = abs(modes.raw_cosines(network)[0][0, 0]), abs(correlation(below, above)[0, 0])
    assert raw == pytest.approx(0.8 * (1 - 1 / 2**2), abs=0.06)
    assert raw == pytest.approx(rho * below.upper.cosines[0] * above.lower.cosines[0], rel=1e-4)


def test_columns_that_the_threshold_flattens_are_counted():
    labelled = np.array([[0, 1, 0, 3], [1, 0, 0, 9], [1, 1, 0, 0.0]])
    assert "2 of the 4 columns varied and no longer do" in prepare("rbm", labelled)[1]
    assert "no longer" not in prepare("rbm", labelled[:, :3])[1]


def test_overlaps_of_a_ferromagnet_and_of_a_bias():
    size, rng = 200, np.random.default_rng(0)
    magnet = Network([np.full((size, size), 1.5 / size)])
    moments = modes.overlap_moments(magnet, modes.sample(magnet, rng, sweeps=100))
    m = brentq(lambda m: m - np.tanh(1.5 * m), 0.1, 1)
    assert moments["second_moment"][0] == pytest.approx(m**2, abs=0.02)
    assert moments["variance"][0] > 100 * moments["floor"][0]
    assert moments["active_at_once"] == pytest.approx(1, abs=0.1)

    biased = Network([np.full((size, size), 1e-6)], [np.ones(size), np.zeros(size)])
    moments = modes.overlap_moments(biased, modes.sample(biased, rng, sweeps=100))
    assert moments["second_moment"][0] == pytest.approx(np.tanh(1) ** 2, abs=0.01)
    assert moments["variance"] == pytest.approx(moments["floor"], rel=0.2)
    assert moments["active_at_once"] == pytest.approx(moments["active_by_chance"], abs=0.15)


def test_ising_does_not_converge_where_a_triple_makes_the_fit_infinite():
    spins = [[1, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 1], [0, 1, 0], [1, 0, 0]]
    with pytest.warns(AccuracyWarning, match="more samples"):
        assert not trained("ising", np.array(spins), epochs=3000).summary["converged"]


@pytest.mark.parametrize("machine", ["rbm", "dbm"])
def test_the_defaults_learn_from_a_small_table(machine):
    rng = np.random.default_rng(0)
    spins = np.sign(rng.choice([-1, 1], (80, 1)) + rng.normal(size=(80, 8)))
    learner, _ = prepare(machine, spins)
    train(learner)
    drawn = modes.sample(learner.network(), rng, sweeps=200)
    assert np.mean(drawn.mean(axis=1) ** 2) == pytest.approx(
        np.mean(spins.mean(axis=1) ** 2), abs=0.08
    )
