from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from phasediag.blas import one_blas_thread
from phasediag.learning import loop
from phasediag.learning.recipes import prepare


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


@pytest.mark.parametrize(("small", "threads"), [(loop.SMALL, 1), (100, 2)])
def test_only_a_small_machine_is_trained_on_one_thread(monkeypatch, small, threads):
    monkeypatch.setattr(loop, "SMALL", small)
    seen = set()
    loop.train(prepare("softmax", epochs=2)[0], progress=lambda *_: seen.update(blas_threads()))
    assert (seen, set(blas_threads())) == ({threads}, {2})
