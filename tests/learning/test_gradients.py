"""Each gradient against central differences of a likelihood that is written out here."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp, xlogy
from scipy.stats import multivariate_normal

from phasediag import Network
from phasediag.learning import contrastive, ising, softmax
from phasediag.learning.gaussian import GaussianRBM
from tests.simulation.exact import enumerate_states


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def differences(function, array, step=1e-5):
    """The gradient of `function()` in `array`, which it must read."""
    slope = np.empty_like(array)
    for index in np.ndindex(array.shape):
        value, ends = array[index], []
        for shift in (step, -step):
            array[index] = value + shift
            ends.append(function())
        array[index], slope[index] = value, (ends[0] - ends[1]) / (2 * step)
    return slope


@pytest.mark.parametrize("pseudo", [False, True])
def test_ising(rng, pseudo):
    data = rng.choice([-1.0, 1.0], (30, 4))
    upper = np.triu(rng.normal(0, 0.5, (5, 5)), 1)

    def exponent(spins):
        return spins @ upper[0, 1:] + np.sum(spins @ np.triu(upper[1:, 1:], 1) * spins, axis=1)

    def likelihood():
        if not pseudo:
            everything = np.array(list(product([-1, 1], repeat=4)))
            return exponent(data).mean() - logsumexp(exponent(everything))
        flipped = [exponent(data * flip) for flip in 1 - 2 * np.eye(4)]
        return -np.logaddexp(0, flipped - exponent(data)).sum(axis=0).mean()

    model = ising.IsingModel(data)
    if pseudo:
        model.states = None
    slope = np.triu(model.slope(upper + upper.T))
    assert slope == pytest.approx(differences(likelihood, upper), abs=1e-8)


def test_gaussian(rng):
    sigma_v, sigma_h = 0.8, 1.3
    data = rng.normal(size=(40, 4)) * [2, 1.5, 1, 0.5]
    data -= data.mean(axis=0)
    weights = rng.normal(0, 0.2, (4, 3))

    def likelihood():
        precision = np.block(
            [[np.eye(4) / sigma_v**2, -weights], [-weights.T, np.eye(3) / sigma_h**2]]
        )
        return multivariate_normal(cov=np.linalg.inv(precision)[:4, :4]).logpdf(data).mean()

    machine = GaussianRBM(data, hidden=3, rate=1e-6, sigma_v=sigma_v, sigma_h=sigma_h)
    machine.state["x"][:] = sigma_v * sigma_h * weights
    machine.update(0)
    velocity = (machine.state["x"] / (sigma_v * sigma_h) - weights) / machine.observe()["time"]
    assert velocity == pytest.approx(differences(likelihood, weights), abs=1e-5)


def test_softmax(rng):
    data, centres, logits = rng.normal(size=(30, 2)), rng.normal(size=(3, 2)), rng.normal(size=3)

    def likelihood():
        parts = [multivariate_normal(centre, 0.7).logpdf(data) for centre in centres]
        return logsumexp(np.transpose(parts) + logits, axis=1).mean() - logsumexp(logits)

    to_centres, to_logits = softmax.gradient(data, centres, logits, 0.7)
    assert to_centres == pytest.approx(differences(likelihood, centres), abs=1e-8)
    assert to_logits == pytest.approx(differences(likelihood, logits), abs=1e-8)


class Small:
    """A binary machine small enough to list, and one sample."""

    def __init__(self, widths, rng):
        self.weights = [rng.normal(0, 0.4, widths[b : b + 2]) for b in range(len(widths) - 1)]
        self.biases = [rng.normal(0, 0.4, width) for width in widths]
        self.zeros = [np.zeros(width) for width in widths]
        self.visible = rng.choice([-1.0, 1.0], (1, widths[0]))

    def listing(self):
        exact = enumerate_states(Network(self.weights, self.biases))
        return exact, (exact.states[0] == self.visible).all(axis=1)

    def likelihood(self):
        exact, fits = self.listing()
        return np.log(exact.probabilities[fits].sum())

    def expected_gradient(self, offsets, means=None):
        """The trainer's gradient, averaged over the model and, without `means`, the posterior."""
        exact, fits = self.listing()
        states = [[layer[[k]] for layer in exact.states] for k in range(len(fits))]
        chances = exact.probabilities
        posterior = [(chances[k] / chances[fits].sum(), states[k]) for k in np.flatnonzero(fits)]
        return sum(
            p * q * flat(*contrastive.gradient(data, model, offsets))
            for p, data in ([(1, means)] if means else posterior)
            for q, model in zip(chances, states, strict=True)
        )

    def mean_field(self):
        start = [self.visible, *self.zeros[1:]]
        return contrastive.posterior(self.weights, self.biases, start, passes=60)

    def slope(self, function):
        return flat([differences(function, array) for array in self.weights + self.biases], [])


def flat(weights, biases):
    return np.concatenate([array.ravel() for array in [*weights, *biases]])


def test_rbm(rng):
    small = Small((4, 3), rng)
    slope = small.expected_gradient(small.zeros, small.mean_field())
    assert slope == pytest.approx(small.slope(small.likelihood), abs=1e-8)


def test_dbm_with_its_exact_posterior(rng):
    small = Small((3, 2, 2), rng)
    assert small.expected_gradient(small.zeros) == pytest.approx(
        small.slope(small.likelihood), abs=1e-8
    )


def test_dbm_by_mean_field_climbs_the_variational_bound(rng):
    small = Small((2, 2, 2, 2), rng)

    def bound():
        means = small.mean_field()
        ups = (1 + np.hstack(means[1:])) / 2
        entropy = -np.sum(xlogy(ups, ups) + xlogy(1 - ups, 1 - ups))
        terms = [x @ bias for x, bias in zip(means, small.biases, strict=True)]
        terms += [(means[b] @ w @ means[b + 1].T)[0] for b, w in enumerate(small.weights)]
        return np.sum(terms) + entropy - small.listing()[0].log_partition

    assert bound() < small.likelihood()
    slope = small.expected_gradient(small.zeros, small.mean_field())
    assert slope == pytest.approx(small.slope(bound), abs=1e-8)


def test_centring_is_the_gradient_in_centred_parameters(rng):
    small = Small((3, 2), rng)
    mu, nu = rng.uniform(-1, 1, 3), rng.uniform(-1, 1, 2)
    [w], (a, b) = small.weights, small.biases
    slope = small.expected_gradient([mu, nu])
    centred = [a + w @ nu, b + mu @ w]

    def likelihood():
        a[:], b[:] = centred[0] - w @ nu, centred[1] - mu @ w
        return small.likelihood()

    dw, da, db = (differences(likelihood, array) for array in (w, *centred))
    assert slope == pytest.approx(flat([dw], [da - dw @ nu, db - mu @ dw]), abs=1e-8)


@pytest.mark.parametrize("widths", [(4, 3), (3, 2, 2)])
def test_an_update_follows_that_gradient(rng, widths):
    small = Small(widths, rng)
    contrast = contrastive.Contrast(Network(small.weights, small.biases), 40_000, rng)
    gibbs = contrast.gibbs
    before = flat(gibbs.weights, gibbs.biases)
    contrast.update(small.visible.astype(np.float32), rate=0.5, sweeps=20)
    expected = small.expected_gradient(contrast.offsets, small.mean_field())
    assert (flat(gibbs.weights, gibbs.biases) - before) / 0.5 == pytest.approx(expected, abs=0.03)
