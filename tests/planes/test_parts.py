"""A scan in parts: on an executor, and with a folder. `test_campaign` tries a real cluster."""

import pickle
import sys
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np
import pytest

from phasediag import InputError, Machine, scan
from phasediag.api.choice import Choice
from phasediag.equilibrium.grid import Grid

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
        if any(tmp_path.glob("*compare*")):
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
    compare, fill, *_, rows, search = sorted(tmp_path.glob("part-*"))
    rows.write_bytes(fill.read_bytes())
    fill.write_bytes(fill.read_bytes()[:200])
    search.write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    np.savez(compare, known=np.array([Trap(tmp_path / "ran")]))
    executor = Elsewhere()
    assert scan(MACHINE, folder=tmp_path, executor=executor, **AXES).identical(first)
    assert executor.count == 4 and not (tmp_path / "ran").exists()


def test_the_folder_of_another_scan_is_refused(tmp_path):
    def family(scale):
        return lambda a: Machine(w=2 + scale * (a - 2))

    scan(family(1), folder=tmp_path, a=[1, 2, 3])
    scan(lambda a: Machine(w=a), folder=tmp_path, a=[1, 2, 3])
    for other, options, cause in [
        (family(0.5), {"a": [1, 2, 3]}, "differ in machines"),
        (family(1), {"a": [1, 2, 3], "rsb": 1}, "differ in rsb"),
        (family(1), {"a": [1, 2, 3], "variables": "q"}, "differ in variables"),
        (Machine(), {"w": [1, 2, 3]}, "differ in axes, machine"),
    ]:
        with pytest.raises(InputError, match=cause):
            scan(other, folder=tmp_path, **options)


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

    with pytest.raises(InputError, match=r"phasediag\.cluster"):
        scan(MACHINE, executor=Bare(), w=[1])


def test_with_full_breaking_a_part_is_a_few_points():
    choice = Choice(Machine(), "auto", None, "full")
    values = [np.linspace(1, 2, 100)] * 2
    sizes = []

    class Counting:
        def run(self, parts):
            for part in parts:
                if part.name.startswith("rows"):
                    sizes.append(len(part.inputs()["places"]))
                elif part.name == "compare":
                    yield part.keep({"known": np.zeros((9, 9, 1, 1))})
                else:
                    sizes.append(len(part.inputs()["nodes"]))
                    yield part.keep({"x": np.zeros(1)})

    Grid(choice.theory, np.asarray, values).solve_in_parts(Counting(), None, None)
    assert sum(sizes) > 100**2 and max(sizes) <= 14
