import gc
import logging
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from queue import SimpleQueue
from threading import Event, Timer

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from phasediag import ConvergenceError, InputError, Machine, scan
from phasediag.runtime.cluster import dask_executor
from phasediag.simulation.experiment import perform
from phasediag.verification import campaign
from phasediag.verification.campaign import Campaign
from phasediag.verification.plan import Plan
from tests.equilibrium.support import same_digits_from_the_cache

MACHINE = Machine(w=2, sigma=0.5)
AXES = {"bias": np.linspace(0, 1, 12), "T": np.linspace(0.5, 2, 15)}
PLAN = Plan(sizes=(40, 80), samples=10, seed=1, sweeps=64, tempering=False)
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
WORKER = {"nthreads": 1, "memory_limit": 0, "dashboard": False, **LOOPBACK}
DEADLINE = 300  # Seconds: enough for a worker on a busy computer to compile its kernels.


def run(machine=MACHINE, plan=PLAN, folder=None, executor=None, workers=None, progress=None):
    samples = Campaign([machine], plan, folder, executor, workers)
    return samples.run([np.full((2, 1, 1), 0.6)], progress)[0]


@pytest.fixture(scope="module")
def alone():
    return run(workers=1)


def test_the_result_depends_on_the_seed_and_not_on_the_workers(alone):
    blas = [pool["num_threads"] for pool in threadpool_info()]
    np.testing.assert_equal(run(workers=3), alone)
    with ThreadPoolExecutor(2) as threads:
        np.testing.assert_equal(run(executor=threads), alone)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        np.testing.assert_equal(run(executor=processes), alone)
    assert [pool["num_threads"] for pool in threadpool_info()] == blas
    assert len(np.unique([run(plan=replace(PLAN, seed=2)).energy, alone.energy])) == 80


def test_finished_samples_survive_a_kill_and_the_rest_resume(tmp_path, alone):
    code = f"""
import os, signal
from phasediag import Machine
from phasediag.verification.campaign import Campaign, Plan, np
kill = lambda done, _: done == 7 and os.kill(os.getpid(), signal.SIGKILL)
Campaign([{MACHINE!r}], {PLAN!r}, ".", None, 2).run([np.full((2, 1, 1), 0.6)], kill)
"""
    killed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=ENVIRONMENT)
    assert killed.returncode == -signal.SIGKILL
    first, second, third, *_ = tmp_path.glob("sample-*.json")
    first.write_text(first.read_text()[:100])
    second.write_text(third.read_text())
    reports = []
    resumed = run(folder=tmp_path, progress=lambda done, _: reports.append(done))
    assert reports == list(range(5, 21))
    np.testing.assert_equal(resumed, alone)


def test_the_folder_of_another_run_is_refused(tmp_path):
    plan = replace(PLAN, samples=2)
    run(plan=plan, folder=tmp_path)
    for change in ({"seed": 2}, {"sizes": (40, 90)}, {"samples": 3}, {"tempering": True}):
        with pytest.raises(InputError, match=f"differ in {next(iter(change))}"):
            run(plan=replace(plan, **change), folder=tmp_path)
    with pytest.raises(InputError, match="differ in machines"):
        run(MACHINE.replace(sigma=0.6), plan, folder=tmp_path)
    with pytest.raises(InputError, match="cannot be used"):
        run(plan=plan, folder=tmp_path / "run.json")
    (tmp_path / "run.json").write_text("[1, 2")
    with pytest.raises(InputError, match="different run"):
        run(plan=plan, folder=tmp_path)
    (tmp_path / "run.json").unlink()
    with pytest.raises(InputError, match=r"no run\.json"):
        run(plan=plan, folder=tmp_path)


def test_an_interrupt_stops_the_samples_that_are_running(monkeypatch):
    class Interrupted:
        def put(self, future):
            finished.put(future)

        def get(self, timeout):
            assert begun.wait(60)
            raise KeyboardInterrupt

    finished, begun = SimpleQueue(), Event()
    monkeypatch.setattr("phasediag.runtime.cluster.SimpleQueue", Interrupted)
    monkeypatch.setattr(campaign, "perform", lambda *given: begun.set() or perform(*given))
    with pytest.raises(KeyboardInterrupt):
        run(plan=replace(PLAN, sweeps=100_000), workers=1)
    futures = [finished.get(timeout=60) for _ in range(20)]
    assert all(future.cancelled() or future.exception() for future in futures)


@pytest.fixture
def cluster():
    """A Dask scheduler with no workers."""
    distributed = pytest.importorskip("distributed")
    gc.collect()  # An old Dask can hang if an earlier cluster is collected while this one starts.
    with distributed.LocalCluster(
        n_workers=0, scheduler_kwargs={"dashboard": False}, **LOOPBACK
    ) as cluster:
        yield cluster


@contextmanager
def doomed_worker(cluster, executor, tasks):
    """A process that does so many tasks and sticks in the next, so that it is killed at work.

    No nanny restarts it. A run that would wait for ever is failed by closing its client.
    """
    code = f"""
import asyncio, itertools, threading
from distributed import Worker
from phasediag.runtime import cluster
do, begun = cluster._do, itertools.count()
cluster._do = lambda *task: do(*task) if next(begun) < {tasks} else threading.Event().wait()
async def work():
    await (await Worker({cluster.scheduler_address!r}, **{WORKER!r})).finished()
asyncio.run(work())
"""
    deadline = Timer(DEADLINE, executor._client.close)
    with subprocess.Popen([sys.executable, "-c", code], env=ENVIRONMENT) as process:
        try:
            deadline.start()
            executor._client.wait_for_workers(1, timeout=DEADLINE)
            yield process
        finally:
            deadline.cancel()
            process.kill()


def add_worker(cluster, on_exit):
    from distributed import Worker

    async def start():
        return await Worker(cluster.scheduler_address, **WORKER)

    on_exit.callback(cluster.sync, cluster.sync(start, callback_timeout=DEADLINE).close)


def test_a_dask_cluster_outlives_its_killed_workers(alone, cluster):
    def progress(done, _):
        if done == 3:
            add_worker(cluster, on_exit)
            victim.kill()

    with (
        ExitStack() as on_exit,
        dask_executor(cluster.scheduler_address) as executor,
        doomed_worker(cluster, executor, tasks=3) as victim,
    ):
        np.testing.assert_equal(run(executor=executor, progress=progress), alone)


@same_digits_from_the_cache
def test_a_scan_says_that_every_worker_is_lost_and_waits_for_another(cluster, monkeypatch):
    def on_warning(message, *_):
        said.append(str(message))
        add_worker(cluster, on_exit)

    monkeypatch.setattr("phasediag.runtime.cluster.PATIENCE", 0.1)
    said, expected = [], scan(MACHINE, **AXES)
    with (
        ExitStack() as on_exit,
        dask_executor(cluster.scheduler_address) as executor,
        doomed_worker(cluster, executor, tasks=1) as victim,
        warnings.catch_warnings(action="always", category=UserWarning),
    ):
        warnings.showwarning = on_warning
        grid = scan(MACHINE, executor=executor, progress=lambda *_: victim.kill(), **AXES)
    assert len(said) == 1 and "every worker of the cluster is lost" in said[0]
    assert grid.identical(expected)


def test_a_scheduler_that_does_not_answer_is_refused(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("phasediag.runtime.cluster.TIMEOUT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "tcp://127.0.0.1:port", " "):
            with pytest.raises(InputError, match="address"), dask_executor(address):
                pass


def test_a_failing_cluster_is_one_sentence(cluster, caplog):
    address = cluster.scheduler_address
    with pytest.raises(InputError, match="no module absent"), dask_executor(address):
        raise ModuleNotFoundError(name="absent")
    with pytest.raises(ZeroDivisionError), dask_executor(address):
        raise ZeroDivisionError
    with pytest.raises(ConvergenceError, match="no longer"), dask_executor(address) as executor:
        logging.getLogger("tornado.application").error("gather", exc_info=OSError())
        executor._client.close()  # As Dask does, once it has given up on its scheduler.
        run(executor=executor)
    assert "gather" not in caplog.messages


def test_a_missing_dask_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"phasediag\[cluster\]"), dask_executor("any"):
        pass


def test_a_thing_that_is_no_executor_is_refused():
    with pytest.raises(InputError, match="get_executor"):
        run(executor="threads")
    with ThreadPoolExecutor() as threads, pytest.raises(InputError, match="Leave out workers"):
        run(executor=threads, workers=2)
