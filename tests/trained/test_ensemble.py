import numpy as np
import pytest

from phasediag import Machine, Network, draw
from phasediag.model.laws import parse_law
from phasediag.trained.ensemble import fit_ensemble, leading_modes
from phasediag.trained.law import choose_law, mean_size
from phasediag.trained.misfits import misfits
from phasediag.trained.spectrum import spectrum


def spectra(network):
    return [spectrum(matrix) for matrix in network.weights]


@pytest.mark.parametrize("w", [(3,), (3, 3, 3)])
@pytest.mark.parametrize("law", ["gaussian", "binary", "uniform", "laplace"])
def test_a_named_law_is_recognised_even_where_equal_modes_mix(law, w):
    assert choose_law(spectra(draw(Machine(w=w, sigma=0.5, law=law), 500)))[0] == law


def test_another_kurtosis_gives_the_sparse_law():
    law, kurtosis = choose_law(spectra(draw(Machine(w=(4, 2), sigma=0.5, law="sparse:0.08"), 500)))
    assert kurtosis == pytest.approx(12.5, rel=0.2)
    assert float(law.removeprefix("sparse:")) == pytest.approx(1 / kurtosis, rel=0.01)


@pytest.mark.parametrize("p", [1 / 1.8, 1 / 3, 1 / 6])
def test_a_sparse_law_is_told_from_the_named_one_of_its_kurtosis(p):
    law, _ = choose_law(spectra(draw(Machine(w=(4, 2), sigma=0.5, law=f"sparse:{p}"), 500)))
    assert parse_law(law).p == pytest.approx(p, rel=0.15)


def test_the_mean_size_of_each_law():
    exact = {"gaussian": (2 / np.pi) ** 0.5, "uniform": 0.75**0.5, "laplace": 0.5**0.5}
    for law, size in (exact | {"sparse:0.25": 0.5}).items():
        found = mean_size(parse_law(law), np.array([1.0, 0.0]))
        assert found == pytest.approx([size, exact["gaussian"]], abs=3e-4)


def test_modes_are_paired_by_their_correlation_and_not_by_rank():
    w = [[5, 2.5, 0], [2, 4, 3], [3, 1.5, 4.5]]
    machine = Machine(w=w, rho=(0.9, -0.5, 0.7), sigma=(0.3, 0.4, 0.2), depth=3, law="binary")
    network = draw(machine, 400)
    ensemble, _ = fit_ensemble(network, spectra(network), "binary")
    order = np.argsort(-ensemble.bond_w[0])
    assert ensemble.bond_w[:, order] == pytest.approx(np.array(w), abs=0.15)
    assert ensemble.mode_rho[order] == pytest.approx([0.9, 0.5, 0.7], abs=0.1)
    assert ensemble.bond_sigma == pytest.approx(machine.bond_sigma, rel=0.02)


def test_a_weaker_mode_that_sets_in_first_is_among_the_leading_ones():
    machine = Machine(w=(5, 4.5, 4, 2), rho=(0, 0, 1, 0), sigma=0.1, depth=2, law="binary")
    network = draw(machine, 400)
    leading = leading_modes(fit_ensemble(network, spectra(network), "binary")[0])
    assert leading.bond_w[0] == pytest.approx([4, 5, 4.5], rel=0.05)


def test_a_drawn_network_fits_its_ensemble():
    network = draw(Machine(w=(3, 2), depth=2, rho=0.5, law="binary"), 300)
    assert misfits(network, spectra(network)) == []


def test_each_misfit_is_named():
    drawn = draw(Machine(w=(5, 3), sigma=0.3, law="binary"), 200)
    (couplings,), ((u, v),) = drawn.weights, drawn.loadings
    blend = np.outer(v.sum(axis=1), u[:, 0]) / 100 + couplings.T[::-1] / 50
    networks = {
        "along the top mode": Network([couplings], [u[:, 0], np.zeros(200)]),
        "no clean bulk": Network([couplings * np.geomspace(0.01, 1, 200)]),
        "too few singular values": Network([couplings[:, :3]]),
        "takes them to be few": draw(Machine(w=[5] * 20), 200),
        "depending on the layer": Network([couplings, couplings.T, couplings[::-1]]),
        "correlated with several": Network([blend.T, couplings.T]),
    }
    for words, network in networks.items():
        assert words in " ".join(misfits(network, spectra(network)))
