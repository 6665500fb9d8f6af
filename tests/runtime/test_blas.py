import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from phasediag.learning import loop
from phasediag.learning.recipes import prepare
from phasediag.runtime import blas
from phasediag.runtime.blas import one_blas_thread
from phasediag.runtime.cluster import Workforce

not_on_macos = pytest.mark.skipif(sys.platform == "darwin", reason="threadpoolctl sees no BLAS")


@pytest.fixture(autouse=True)
def two_threads():
    """Set and lifted in a thread that ends at once: threadpoolctl heeds one thread at a time."""
    with ThreadPoolExecutor(1) as thread:
        limit = thread.submit(threadpool_limits, 2, "blas").result()
    yield
    with ThreadPoolExecutor(1) as thread:
        thread.submit(limit.restore_original_limits).result()


def blas_threads():
    return [pool["num_threads"] for pool in ThreadpoolController().select(user_api="blas").info()]


@not_on_macos
def test_the_limit_lasts_until_the_last_thread_leaves_and_no_longer():
    before = blas_threads()
    assert set(before) == {2}
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        early, late = one_blas_thread(), one_blas_thread()
        first.submit(early.__enter__).result()
        second.submit(late.__enter__).result()
        first.submit(early.__exit__, None, None, None).result()
        assert second.submit(blas_threads).result() == [1] * len(before)
        second.submit(late.__exit__, None, None, None).result()
        assert blas_threads() == before


def report_threads(_):
    return set(blas_threads())


def threads_of_workers(executor):
    with Workforce(executor, None) as workforce:
        return [found for _, found in workforce.finish(enumerate([report_threads] * 2))]


@not_on_macos
@pytest.mark.parametrize("pool", [nullcontext, ThreadPoolExecutor])
def test_workers_use_one_thread_inside_the_users_limit_whichever_thread_calls(pool):
    with threadpool_limits(3, "blas"), ThreadPoolExecutor(1) as other, pool() as executor:
        assert threads_of_workers(executor) == [{1}, {1}]
        assert other.submit(threads_of_workers, executor).result() == [{1}, {1}]
        assert set(blas_threads()) == {3}
    assert set(blas_threads()) == {2}


def test_accelerate_is_switched_to_one_thread_and_back(monkeypatch):
    modes = [0]
    stand_in = SimpleNamespace(BLASGetThreading=lambda: modes[-1], BLASSetThreading=modes.append)
    monkeypatch.setattr(blas, "_ACCELERATE", stand_in)
    with one_blas_thread(), one_blas_thread():
        pass
    assert modes == [0, 1, 1, 1, 0]


@not_on_macos
@pytest.mark.parametrize(("small", "threads"), [(loop.SMALL, 1), (100, 2)])
def test_only_a_small_machine_is_trained_on_one_thread(monkeypatch, small, threads):
    monkeypatch.setattr(loop, "SMALL", small)
    seen = set()
    loop.train(prepare("softmax", epochs=2)[0], progress=lambda *_: seen.update(blas_threads()))
    assert (seen, set(blas_threads())) == ({threads}, {2})
