"""Hold BLAS to one thread.

Its sums are then always rounded in the same order, and a small product never waits for a second
thread that a busy computer has put aside.
"""

import ctypes
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

import scipy.linalg  # noqa: F401  (It loads NumPy's BLAS and its own, for the search below.)
from threadpoolctl import OpenBLASController, ThreadpoolController

_BLAS = ThreadpoolController().select(user_api="blas")  # Found once: the search is slow.

_ACCELERATE = (
    ctypes.CDLL("/System/Library/Frameworks/Accelerate.framework/Accelerate")
    if sys.platform == "darwin"
    else None
)
_SINGLE_THREADED = 1  # Accelerate's BLAS_THREADING_SINGLE_THREADED.


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Any number of threads may be in this block. Some BLAS builds keep a limit for each."""
    with _PROCESS_LIMIT, _BLAS.limit(limits=1), _one_accelerate_thread():
        yield


@contextmanager
def _one_accelerate_thread() -> Iterator[None]:
    """threadpoolctl cannot limit Apple's BLAS. From macOS 15, that has a switch for each thread."""
    with ExitStack() as on_exit:
        if _ACCELERATE is not None and hasattr(_ACCELERATE, "BLASSetThreading"):
            on_exit.callback(_ACCELERATE.BLASSetThreading, _ACCELERATE.BLASGetThreading())
            _ACCELERATE.BLASSetThreading(_SINGLE_THREADED)
        yield


class _ProcessLimit:
    """Other builds keep one limit, which has to last until the last holder leaves.

    threadpoolctl heeds one controlling thread, and silently ignores all others. So a thread of its
    own takes control, sets the limit and lifts it. Once that has ended, any other may take over.
    """

    def __init__(self) -> None:
        self._lock, self._release, self._holders = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                keeper = self._release.enter_context(ThreadPoolExecutor(1))
                limit = keeper.submit(_limit_process).result()
                self._release.callback(
                    lambda: keeper.submit(limit.restore_original_limits).result()
                )
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._release.close()


def _limit_process() -> Any:
    """Set the limit, even if a thread of the user's has control within its `threadpool_limits`."""
    if hasattr(OpenBLASController, "clear_controlling_thread"):  # Older ones heed every thread.
        OpenBLASController.clear_controlling_thread(force=True)
    return _BLAS.limit(limits=1)


_PROCESS_LIMIT = _ProcessLimit()
