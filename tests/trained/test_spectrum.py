import numpy as np
import pytest

from phasediag import InputError, Machine, draw
from phasediag.trained import spectrum as spectrum_module
from phasediag.trained.noise import Bulk
from phasediag.trained.spectrum import correlation, spectrum

pytestmark = pytest.mark.usefixtures("no_entries")


def noise(shape, rng, sigma=1.0):
    return rng.normal(0, sigma / np.prod(shape) ** 0.25, shape)


def test_a_square_bulk_is_the_quarter_circle():
    s = Bulk(100, 100).quantile(np.array([0.25, 0.5, 0.75])) / 20
    below = 2 / np.pi * (np.arcsin(s) + s * np.sqrt(1 - s**2))
    assert below == pytest.approx([0.25, 0.5, 0.75], abs=1e-5)


@pytest.mark.parametrize(("shape", "draws"), [((200, 100), 500), ((30, 30), 500), ((10, 60), 500)])
def test_pure_noise_is_a_clean_bulk_with_hardly_a_false_mode(shape, draws):
    rng = np.random.default_rng(1)
    bonds = [spectrum(noise(shape, rng, 0.7)).bond for _ in range(draws)]
    assert np.mean([len(bond.w) > 0 for bond in bonds]) < 0.01
    assert np.mean([bond.clean_bulk for bond in bonds]) > 0.99
    assert np.mean([bond.sigma for bond in bonds]) == pytest.approx(0.7, rel=0.02)


@pytest.mark.parametrize("size", [0, 1e-7])
def test_units_with_no_weights_change_nothing(size):
    couplings = draw(Machine(w=2.5, kappa=0.5), 200).weights[0]
    padded = size * np.random.default_rng(0).normal(size=(500, 220))
    padded[100:300, 20:120] = couplings
    plain, idle = spectrum(couplings).bond, spectrum(padded).bond
    assert idle.shape == (200, 100)
    assert (idle.sigma, *idle.w) == pytest.approx((plain.sigma, *plain.w), rel=1e-12)


@pytest.mark.parametrize("kappa", [0.25, 4])
def test_w_and_the_cosines_are_corrected_for_the_noise(kappa):
    machine = Machine(w=1.6, kappa=kappa, law="binary")
    found = []
    for seed in range(12):
        network = draw(machine, round(400 / kappa**0.5), seed)
        measured = spectrum(network.weights[0])
        sides = zip((measured.lower, measured.upper), network.loadings[0], strict=True)
        ratios = [abs(s.vectors[:, 0] @ u[:, 0]) / len(u) ** 0.5 / s.cosines[0] for s, u in sides]
        found.append([measured.bond.w[0] / 1.6, *ratios, measured.bond.singular_values[0] / 1.6])
    *corrected, bare = np.mean(found, axis=0)
    assert corrected == pytest.approx([1, 1, 1], abs=0.03)
    assert bare > 1.4


def test_kurtosis_and_rho_are_corrected_for_the_noise():
    machine = Machine(w=1.8, depth=2, rho=0.6, law="sparse:0.2")
    rho, kurtosis = [], []
    for seed in range(8):
        network = draw(machine, 400, seed)
        below, above = map(spectrum, network.weights)
        v, u = network.loadings[0][1][:, 0], network.loadings[1][0][:, 0]
        rho.append(abs(correlation(below, above)[0, 0]) - u @ v / np.sqrt((u @ u) * (v @ v)))
        kurtosis.append(below.bond.kurtosis[0, 1] - np.mean(v**4) / np.mean(v**2) ** 2)
    assert np.mean(rho) == pytest.approx(0, abs=0.05)  # Uncorrected, it is −0.19.
    assert np.mean(kurtosis) == pytest.approx(0, abs=0.4)  # Uncorrected, it is −1.


def test_at_one_and_a_half_sigma_the_scatter_is_near_its_statistical_limit():
    """Even the true loadings leave errors that, at 1,000 units, miss 5% and 0.05 in some draws."""
    n, errors = 500, []
    for seed in range(40):
        network = draw(Machine(w=1.5, depth=2, rho=0.5), n, seed)
        first, second = network.weights
        below, above = spectrum(first), spectrum(second)
        loadings = [x[:, 0] for pair in network.loadings for x in pair]
        own_w = 1.5 * np.linalg.norm(loadings[0]) * np.linalg.norm(loadings[1]) / n
        a, v, u, b = (x / np.linalg.norm(x) for x in loadings)
        y, z = a @ first, second @ b
        w = np.array([below.bond.w[0], a @ first @ v])
        rho = [abs(correlation(below, above)[0, 0]), y @ z / np.sqrt((y @ y - 1) * (z @ z - 1))]
        errors.append([w / own_w - 1, rho - u @ v])
    measured, told = np.sqrt(np.mean(np.square(errors), axis=0)).T
    assert told * np.sqrt(n / 1000) == pytest.approx([0.021, 0.030], rel=0.25)
    assert (measured < [1.4, 1.7] * told).all()


def test_many_modes_do_not_inflate_sigma():
    bond = spectrum(draw(Machine(w=np.linspace(6, 4, 60), sigma=0.8), 300).weights[0]).bond
    assert (len(bond.w), bond.clean_bulk) == (60, True)
    assert bond.sigma == pytest.approx(0.8, rel=0.02)


def test_a_heavy_tailed_spectrum_has_no_clean_bulk():
    rng = np.random.default_rng(0)
    u, v = (np.linalg.qr(rng.normal(size=(n, 100)))[0] for n in (400, 100))
    bond = spectrum(u / np.arange(1, 101) @ v.T).bond
    assert not bond.clean_bulk
    assert bond.sigma_range[1] > 1.5 * bond.sigma_range[0]


def test_round_off_is_neither_noise_nor_a_mode():
    couplings = draw(Machine(w=2, sigma=0, law="binary"), 100).weights[0]
    bond = spectrum(couplings.astype(np.float32).astype(float)).bond
    assert (bond.sigma, *bond.w) == pytest.approx((0, 2))


def test_a_bond_that_is_too_wide_is_refused(monkeypatch):
    monkeypatch.setattr(spectrum_module, "MAX_UNITS", 4)
    with pytest.raises(InputError, match="narrower layer"):
        spectrum(np.ones((6, 5)))
