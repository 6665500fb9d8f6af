"""The poster's measures, on planted machines and a small stand-in for MNIST."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import block_diag

from phasediag import AccuracyWarning, InputError
from phasediag.learning import modes
from phasediag.papers import learning_claims
from phasediag.papers.claim import CONDITIONAL, FAILS, HOLDS, SKIPPED
from phasediag.papers.gallery import Gallery, save_plate
from phasediag.papers.poster import PosterExperiment, Sampled


@pytest.mark.parametrize(
    ("paired", "verdict"), [(120, HOLDS), (40, FAILS), (0, FAILS), (500, FAILS)]
)
def test_the_reach_of_a_planted_band(paired, verdict):
    noise = np.random.default_rng(0).normal(size=(500 - paired, 500 - paired))
    cosines = block_diag(np.eye(paired), np.linalg.qr(noise)[0])
    claim = learning_claims.interlayer_band(SimpleNamespace(correlation=cosines))
    assert claim.evidence["modes_above_chance_by_factor"]["2"] == paired
    assert claim.verdict == verdict


def test_a_reach_that_depends_on_the_threshold_holds_only_under_a_condition():
    factors = np.repeat([10, 2.5, 1], [80, 40, 380])
    cosines = np.sqrt(factors[:, None] / 500) * np.ones(500)
    claim = learning_claims.interlayer_band(SimpleNamespace(correlation=cosines))
    assert claim.evidence["modes_above_chance_by_factor"] == {"2": 120, "3": 80, "5": 80}
    assert claim.verdict == CONDITIONAL


def sampled(likeness, at_once, strong=3):
    second = np.where(np.arange(100) < strong, 1, 1e-3)
    moments = {"second_moment": second, "variance": second, "floor": np.full(100, 1e-3)}
    return Sampled(None, moments | {"active_at_once": at_once, "active_by_chance": 0.3}, likeness)


@pytest.mark.parametrize(
    ("machines", "verdict"),
    [
        ([sampled(0.8, 5), sampled(0.5, 0.3), sampled(0.5, 1.3)], HOLDS),
        ([sampled(0.8, 5), sampled(0.5, 0.3), sampled(0.5, 4)], CONDITIONAL),
        ([sampled(0.8, 5, strong=50), sampled(0.5, 0.3), sampled(0.5, 0.3)], FAILS),
        ([sampled(0.6, 5), sampled(0.5, 0.3), sampled(0.5, 0.3)], SKIPPED),
    ],
)
def test_the_verdict_on_overlaps(machines, verdict):
    named = dict(zip(["data", "trained", "a", "b"], [sampled(0.8, 5), *machines], strict=True))
    assert learning_claims.several_overlaps(SimpleNamespace(sampled=named)).verdict == verdict


def test_fewer_overlaps_than_by_chance_are_reported_with_their_sign():
    machines = [sampled(0.8, 5), sampled(0.8, 5), sampled(0.5, 0.1), sampled(0.5, 0.29)]
    named = dict(zip(["data", "trained", "a", "b"], machines, strict=True))
    claim = learning_claims.several_overlaps(SimpleNamespace(sampled=named))
    assert "The failures have -0.2, 0.0 at once" in claim.finding


def test_a_small_experiment_generates_its_shapes(tmp_path, monkeypatch):
    small = {"hidden": (20, 20), "pretrain": 40, "epochs": 40, "rate": 0.01}
    monkeypatch.setattr("phasediag.papers.poster.POSTER", small)
    for module in ("papers.poster", "learning.dbm"):
        monkeypatch.setattr(f"phasediag.{module}.sample", partial(modes.sample, sweeps=100))
    rng = np.random.default_rng(0)
    shapes = np.repeat(rng.random((400, 4)) < 0.5, 196, axis=1) ^ (rng.random((400, 784)) < 0.1)
    with pytest.warns(AccuracyWarning, match="400 images, and the poster used 60,000"):
        poster = PosterExperiment(255.0 * shapes)
    poster.run(tmp_path)
    data, trained, early = (poster.sampled[name] for name in ("data", "trained", "stopped early"))
    assert trained.likeness > 0.95 * data.likeness > early.likeness
    assert np.sum(trained.moments["variance"] > 5 * trained.moments["floor"]) == 4

    save_plate(Gallery(poster).plate("mnist-overlaps"), "overlaps", tmp_path)
    assert len((tmp_path / "overlaps.csv").read_text().splitlines()) == 1 + 4 * 20
    assert len(Gallery(poster).plate("mnist-correlation").table) == 20
    assert Gallery(poster).plate("mnist-samples").table.likeness[1] == trained.likeness


def test_other_images_are_refused():
    with pytest.raises(InputError, match="MNIST's have 784"):
        PosterExperiment(np.eye(10))
