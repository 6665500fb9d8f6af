"""Small machines, and ways to write and to compare them."""

import itertools

import h5py
import numpy as np
from scipy.special import softmax

from phasediag.readers.weights.given import Given
from phasediag.readers.weights.series import series

rng = np.random.default_rng(0)
W, W2, SQUARE = (rng.normal(size=shape) for shape in ((5, 3), (3, 4), (3, 3)))
A, B, C = (rng.normal(size=n) for n in (5, 3, 4))


def read(source, several=None, **given):
    [stored] = series(source, Given(**given), several)
    return stored.read()


def steps(source, several=None, **given):
    return [stored.step for stored in series(source, Given(**given), several)]


def assert_same(network, weights, biases, units="pm1"):
    """The network has the distribution of these weights and biases, by enumeration."""

    def distribution(weights, biases, values):
        states = np.array(list(itertools.product(values, repeat=sum(map(len, biases)))))
        layers = np.split(states, np.cumsum([len(bias) for bias in biases])[:-1], axis=1)
        bonds = zip(layers, weights, layers[1:], strict=False)
        return softmax(states @ np.hstack(biases) + sum(np.vecdot(x @ w, y) for x, w, y in bonds))

    expected = distribution(weights, biases, (0, 1) if units == "01" else (-1, 1))
    found = distribution(network.weights, network.biases, (-1, 1))
    np.testing.assert_allclose(found, expected, rtol=1e-10)


def write_hdf5(name, arrays, **options):
    with h5py.File(name, "w", **options) as file:
        file.update(arrays)


def assert_energy(network, energy, kinds, sigmas=(1, 1)):
    """The network's energy differs from energy(v, h) by a constant, so both have one distribution.

    A Bernoulli unit n is the spin 2n − 1, and a continuous unit x is σs.
    """
    draws = np.random.default_rng(1)
    own, spins = [], []
    for kind, sigma, width in zip(kinds, sigmas, network.widths, strict=True):
        s = draws.normal(size=(60, width))
        s = {"gaussian": s, "relu": abs(s)}.get(kind, np.sign(s))
        spins.append(s)
        own.append((s + 1) / 2 if kind == "bernoulli" else s * sigma)
    names = [unit.name for unit in network.layer_units]
    assert names == ["spin" if kind == "bernoulli" else kind for kind in kinds]
    bonds = zip(spins, network.weights, spins[1:], strict=False)
    found = -sum(np.vecdot(x @ w, y) for x, w, y in bonds)
    for s, bias, name in zip(spins, network.biases, names, strict=True):
        found += (name != "spin") * np.vecdot(s, s) / 2 - s @ bias
    assert np.ptp(found - [energy(*state) for state in zip(*own, strict=True)]) < 1e-10
