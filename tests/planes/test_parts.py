"""A scan in parts: on an executor, and with a folder. `test_campaign` tries a real cluster."""

import json
import pickle
import sys
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np
import pytest

from phasediag import AccuracyWarning, InputError, Machine, scan
from phasediag.api.choice import Choice
from phasediag.api.variables import VARIABLES
from phasediag.equilibrium.grid import Grid
from phasediag.equilibrium.parts import Runner
from tests.release.files import contents

MACHINE = Machine(law="binary", sigma=0.2)
AXES = {"bias": np.linspace(0, 0.7, 3), "T": np.linspace(0.3, 1.2, 12), "variables": "q,phase"}


class Elsewhere(Executor):
    """Runs a pickled copy of each task, as another computer would, and counts them."""

    count = 0

    def submit(self, function, /, *args):
        self.count += 1
        function, args = pickle.loads(pickle.dumps((function, args)))
        future = Future()
        future.set_result(function(*args))
        return future


@pytest.mark.parametrize(
    ("machine", "options"),
    [
        (MACHINE, AXES),
        (lambda a: MACHINE.replace(w=a * a), {"a": [1.5, 0.5, 1]}),
        (Machine(w=1.5), {"T": [2, 3], "quadrature": "hermite"}),
        (Machine(law=[0, 1, 3], w=1.5), {"T": [1, 2], "variables": "m,error"}),
        (Machine(w=0.5), {"T": [0.6, 0.61, 0.62], "rsb": 1}),
    ],
)
def test_an_executor_and_a_folder_change_no_digit(machine, options, tmp_path):
    alone, executor = scan(machine, **options), Elsewhere()
    assert scan(machine, executor=executor, folder=tmp_path, **options).identical(alone)
    assert executor.count == len(list(tmp_path.glob("part-*")))
    executor.count = 0
    assert scan(machine, executor=executor, folder=tmp_path, **options).identical(alone)
    assert executor.count == 0


def test_a_stopped_scan_resumes(tmp_path):
    def stop(*_):
        if any(tmp_path.glob("*rows*")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan(MACHINE, folder=tmp_path, progress=stop, **AXES)
    kept, executor = len(list(tmp_path.glob("part-*"))), Elsewhere()
    resumed = scan(MACHINE, folder=tmp_path, executor=executor, **AXES)
    assert resumed.identical(scan(MACHINE, **AXES))
    assert 0 < executor.count == len(list(tmp_path.glob("part-*"))) - kept


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_damaged_and_foreign_parts_are_computed_again_and_run_no_code(tmp_path):
    first = scan(MACHINE, folder=tmp_path, **AXES)
    fill, other, *_, rows, search = sorted(tmp_path.glob("part-auto-[rs]*"))
    rows.write_bytes(fill.read_bytes())
    fill.write_bytes(fill.read_bytes()[:200])
    search.write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    np.savez(other, x=np.array([Trap(tmp_path / "ran")]))
    executor = Elsewhere()
    assert scan(MACHINE, folder=tmp_path, executor=executor, **AXES).identical(first)
    assert executor.count == 4 and not (tmp_path / "ran").exists()


def test_the_folder_of_another_scan_is_refused(tmp_path):
    def family(scale):
        return lambda a: Machine(w=2 + scale * (a - 2))

    scan(family(1), folder=tmp_path, a=[1, 2, 3])
    scan(lambda a: Machine(w=a), folder=tmp_path, a=[1, 2, 3])
    before = contents(tmp_path)
    for other, options, cause in [
        (family(0.5), {"a": [1, 2, 3]}, "differ in machines"),
        (family(1 + 1e-9), {"a": [1, 2, 3]}, "differ in machines"),
        (lambda a: Machine(w=a, bias=a - 2), {"a": [1, 2, 3]}, "differ in machines"),
        (lambda a: Machine(w=a, law="binary"), {"a": [1, 2, 3]}, "differ in family"),
        (family(1), {"a": [1, 2, 3], "rsb": 1}, "differ in rsb"),
        (family(1), {"a": [1, 2, 3], "variables": "q"}, "differ in variables"),
        (Machine(), {"w": [1, 2, 3]}, "differ in axes, machine"),
    ]:
        with pytest.raises(InputError, match=cause):
            scan(other, folder=tmp_path, **options)
    assert contents(tmp_path) == before


def test_one_value_of_a_long_axis_makes_another_scan(tmp_path):
    w = np.linspace(0, 0.5, 1000)
    scan(Machine(temperature=2), folder=tmp_path, w=w, variables="q")
    moved, swapped = w.copy(), w.copy()
    moved[501] += 1e-8
    swapped[[501, 502]] = w[[502, 501]]
    for other in (moved, swapped, w[:-1]):
        with pytest.raises(InputError, match="differ in axes"):
            scan(Machine(temperature=2), folder=tmp_path, w=other, variables="q")


def assert_begins_again(cause, machine, folder, **options):
    """It warns once, computes every part, leaves no other, and then resumes with no work."""
    executor = Elsewhere()
    with pytest.warns(AccuracyWarning, match=f"{cause}. They are computed again") as told:
        resumed = scan(machine, folder=folder, executor=executor, **options)
    assert len(told) == 1 and resumed.identical(scan(machine, **options))
    assert 0 < executor.count == len(list(folder.glob("part-*")))
    before = contents(folder)
    assert scan(machine, folder=folder, **options).identical(resumed)
    assert contents(folder) == before


def as_release(patch, version):
    for module in ("runtime.files", "storage.parts"):
        patch.setattr(f"phasediag.{module}.__version__", version)


@pytest.mark.parametrize("version", ["0.2.5", "99.0"])
def test_the_parts_of_another_release_are_replaced(tmp_path, monkeypatch, version):
    with monkeypatch.context() as patch:
        as_release(patch, version)
        scan(MACHINE, folder=tmp_path, w=[1, 2])
    for name in ("part-auto-cut-otherwise.npz", "notes.txt"):
        (tmp_path / name).write_text("1")
    assert_begins_again(f"are from phasediag {version}", MACHINE, tmp_path, w=[1, 2])
    assert (tmp_path / "notes.txt").exists()


def test_a_part_of_another_release_is_not_loaded_under_our_manifest(tmp_path, monkeypatch):
    """A job of the earlier release may still be writing to the folder."""
    scan(MACHINE, folder=tmp_path / "ours", w=[1, 2])
    with monkeypatch.context() as patch:
        as_release(patch, "0.2.5")
        scan(MACHINE, folder=tmp_path / "theirs", w=[1, 2])
    parts, executor = list((tmp_path / "theirs").glob("part-*")), Elsewhere()
    for part in parts:
        part.replace(tmp_path / "ours" / part.name)
    scan(MACHINE, folder=tmp_path / "ours", executor=executor, w=[1, 2])
    assert executor.count == len(parts) > 0


def test_a_scan_of_all_variables_resumes_when_there_are_more(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fewer = {name: x for name, x in VARIABLES.items() if name != "specific_heat"}
        for module in ("scan", "variables"):
            patch.setattr(sys.modules[f"phasediag.api.{module}"], "VARIABLES", fewer)
        assert "specific_heat" not in scan(MACHINE, folder=tmp_path, w=[1, 2])
    assert_begins_again("hold other variables", MACHINE, tmp_path, w=[1, 2])


def test_chosen_variables_may_grow_only_with_the_release(tmp_path, monkeypatch):
    """The command adds those that its summary needs, and a later one may need more."""
    with monkeypatch.context() as patch:
        as_release(patch, "0.2.5")
        scan(MACHINE, folder=tmp_path, w=[1, 2], variables="q")
        with pytest.raises(InputError, match="differ in variables"):
            scan(MACHINE, folder=tmp_path, w=[1, 2], variables="q,m")
    with pytest.raises(InputError, match="differ in variables"):
        scan(MACHINE, folder=tmp_path, w=[1, 2], variables="m,phase")
    assert_begins_again("0.2.5", MACHINE, tmp_path, w=[1, 2], variables="q,m")


@pytest.mark.parametrize("points", [7, 301])
def test_round_off_in_an_axis_does_not_make_another_scan(tmp_path, points):
    bias, hot = np.linspace(-0.3, 0.3, points), Machine(temperature=2)
    scan(hot, folder=tmp_path, bias=bias, variables="q")
    assert_begins_again("by round-off", hot, tmp_path, bias=bias + 1e-16, variables="q")


def test_round_off_in_a_family_does_not_make_another_scan(tmp_path):
    def family(off):
        return lambda a: Machine(w=(a + off, 0.1), law=f"sparse:{a / 4 + off}", bias=a * off, T=3)

    scan(family(0), folder=tmp_path, a=[1, 2, 3])
    assert_begins_again("by round-off", family(4e-16), tmp_path, a=[1, 2, 3])


@pytest.mark.parametrize("family", [False, True])
def test_a_new_keyword_of_machines_makes_another_scan_only_if_it_is_used(
    tmp_path, monkeypatch, family
):
    """The folder is made to look as if `bias_std` had come after it."""

    def machine(spread):
        return (
            (lambda w: Machine(w=w, bias_std=spread(w))) if family else Machine(bias_std=spread(1))
        )

    with monkeypatch.context() as patch:
        as_release(patch, "0.2.5")
        scan(machine(lambda _: 0), folder=tmp_path, w=[1, 2, 3])
    manifest = tmp_path / "run.json"
    older = json.loads(
        manifest.read_text(), object_hook=lambda x: {k: x[k] for k in x if k != "bias_std"}
    )
    manifest.write_text(json.dumps(older))
    with pytest.raises(InputError, match="differ in machine"):
        scan(machine(lambda w: abs(w - 2)), folder=tmp_path, w=[1, 2, 3])
    assert_begins_again("0.2.5", machine(lambda _: 0), tmp_path, w=[1, 2, 3])


@pytest.mark.parametrize("field", ["machine", "family", "machines", "axes", "variables"])
@pytest.mark.parametrize("damage", [7, "text", {"example": 1}, [None]])
def test_a_damaged_manifest_is_refused_and_left_alone(tmp_path, field, damage):
    scan(lambda a: Machine(w=a), folder=tmp_path, a=[1], variables="q")
    manifest = tmp_path / "run.json"
    stored = json.loads(manifest.read_text()) | {field: damage, "phasediag_version": "0.2.5"}
    manifest.write_text(json.dumps(stored))
    before = contents(tmp_path)
    with pytest.raises(InputError, match="different run"):
        scan(lambda a: Machine(w=a), folder=tmp_path, a=[1], variables="q")
    assert contents(tmp_path) == before


def test_a_worker_with_another_version_is_refused(monkeypatch):
    class Older(Elsewhere):
        def submit(self, function, /, *args):
            monkeypatch.setattr("phasediag.runtime.cluster.__version__", "0.0.1")
            return super().submit(function, *args)

    with pytest.raises(InputError, match=r"a worker has phasediag 0\.0\.1"):
        scan(MACHINE, executor=Older(), w=[1])


def test_a_worker_without_phasediag_can_take_a_task_and_says_what_it_lacks(monkeypatch):
    """A Dask worker dies if it cannot unpickle what it is sent."""

    class Bare(Executor):
        def submit(self, function, /, *args):
            sent, future = pickle.dumps((function, args)), Future()
            monkeypatch.setitem(sys.modules, "phasediag.runtime.cluster", None)
            function, args = pickle.loads(sent)
            with pytest.raises(ModuleNotFoundError) as lack:
                function(*args)
            future.set_exception(InputError(lack.value.name))
            return future

    with pytest.raises(InputError, match=r"phasediag\.runtime\.cluster"):
        scan(MACHINE, executor=Bare(), w=[1])


def test_with_full_breaking_a_part_is_a_few_points():
    choice = Choice(Machine(), "auto", None, "full")
    values = [np.linspace(1, 2, 100)] * 2
    sizes = []

    class Counting(Runner):
        def _run(self, parts):
            for part in parts:
                sizes.append(len(places := part.inputs()["places"]))
                if part.name.startswith("search"):
                    yield part.keep({"places": places, "x": np.zeros((len(places), 1, 1))})
            if sum(sizes) > 100**2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Grid(choice.theory, np.asarray, values).solve_in_parts(Counting(None, None), None, None)
    assert max(sizes) <= 14
