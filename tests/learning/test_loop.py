"""Resuming, checkpoints and divergence."""

import numpy as np
import pytest

from phasediag import ConvergenceError, InputError, Network
from phasediag.learning import loop
from phasediag.learning.checkpoints import TrainingFolder
from phasediag.learning.recipes import prepare
from phasediag.runtime.files import to_json

SPINS = np.sign(np.random.default_rng(0).normal(size=(200, 6)) + np.resize([1, -1], (200, 1)))


def run(path, machine="rbm", samples=SPINS, progress=None, **options):
    learner, _ = prepare(machine, samples, **options)
    return loop.train(learner, folder=TrainingFolder(path, learner), progress=progress)


@pytest.mark.parametrize(
    ("machine", "options", "stops"),
    [
        ("ising", {}, [7]),
        ("gaussian", {"rate": 0.1}, [7]),
        ("softmax", {"epochs": 40}, [7]),
        ("rbm", {"hidden": 3, "epochs": 10}, [7]),
        ("dbm", {"hidden": (4, 3), "epochs": 3, "pretrain": 2}, [3, 4, 7, 8, 11]),
    ],
)
def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, machine, options, stops):
    whole = run(tmp_path / "whole", machine, **options)
    steps = []

    def interrupt(step, _):
        steps.append(step)
        if step in stops:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "SECONDS_BETWEEN_SAVES", -1)
        for _ in stops:
            with pytest.raises(KeyboardInterrupt):
                run(tmp_path / "broken", machine, progress=interrupt, **options)
    resumed = run(tmp_path / "broken", machine, progress=interrupt, **options)
    assert steps == list(range(1, whole.curves["step"][-1] + 1))
    assert to_json([resumed.summary, resumed.curves]) == to_json([whole.summary, whole.curves])


def test_more_epochs_go_on_from_a_finished_rbm(tmp_path):
    run(tmp_path / "a", epochs=3)
    longer, direct = (run(tmp_path / name, epochs=6).summary for name in "ab")
    assert to_json(longer) == to_json(direct)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"hidden": 7}, "its hidden is"),
        ({"samples": -SPINS}, "its data is"),
        ({"machine": "dbm"}, "its machine is rbm"),
        ({"epochs": 2}, "a longer run"),
    ],
)
def test_the_folder_of_another_run_is_refused(tmp_path, change, cause):
    run(tmp_path, epochs=3)
    with pytest.raises(InputError, match=cause):
        run(tmp_path, **{"epochs": 3} | change)


def test_a_damaged_or_missing_state_is_refused(tmp_path):
    run(tmp_path, epochs=1)
    (tmp_path / "state.npz").write_bytes(b"nonsense")
    with pytest.raises(InputError, match="damaged"):
        run(tmp_path, epochs=1)
    (tmp_path / "state.npz").unlink()
    with pytest.raises(InputError, match="no state"):
        run(tmp_path, epochs=1)


@pytest.mark.parametrize("machine", ["rbm", "dbm"])
def test_a_diverging_run_stops_and_keeps_a_good_checkpoint(tmp_path, machine):
    with pytest.raises(ConvergenceError, match=r"worse than a coin.*Lower the rate") as stop:
        run(tmp_path, machine, rate=300)
    last = max((tmp_path / "checkpoints").iterdir())
    assert str(last) in str(stop.value)
    assert np.abs(Network.load(last).weights[0]).max() < 5
