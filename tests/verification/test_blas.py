from concurrent.futures import ThreadPoolExecutor

import numpy  # noqa: F401  (It loads BLAS.)
from threadpoolctl import ThreadpoolController

from phasediag.verification.blas import one_blas_thread


def blas_threads():
    return [pool["num_threads"] for pool in ThreadpoolController().select(user_api="blas").info()]


def test_the_limit_lasts_until_the_last_thread_leaves_and_no_longer():
    before = blas_threads()
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        early, late = one_blas_thread(), one_blas_thread()
        first.submit(early.__enter__).result()
        second.submit(late.__enter__).result()
        first.submit(early.__exit__, None, None, None).result()
        assert second.submit(blas_threads).result() == [1] * len(before)
        second.submit(late.__exit__, None, None, None).result()
        assert blas_threads() == before
