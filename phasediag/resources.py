"""The computer's cores and memory, and how long work reports its progress."""

from collections.abc import Callable

from phasediag.errors import InputError
from phasediag.model.numbers import whole_number

Progress = Callable[[int, int], None]
"""Called with (work done, work in all) as a computation advances."""


def stage(progress: Progress | None, start: int, length: int, total: int) -> Progress | None:
    """The callback for a part of the work: `length` of its `total` steps, from `start` on."""
    return progress and (lambda done, of: progress(start + length * done // of, total))


def worker_count(workers: int | None) -> int:
    """The number of threads to use: by default numba's count, `NUMBA_NUM_THREADS`."""
    if workers is None:
        from numba import config

        return int(config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    return whole_number("workers", workers, 1, 1024)


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Refuse `work` if its `needed` bytes exceed 80% of the computer's memory."""
    import psutil

    total = psutil.virtual_memory().total
    if needed > 0.8 * total:
        raise InputError(
            f"{work} would need about {needed / 2**30:,.1f} GiB of memory, and this computer has "
            f"{total / 2**30:,.1f} GiB. {remedy}"
        )
