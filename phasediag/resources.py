"""The threads and memory that work may take, and how long work reports its progress."""

import os
from collections.abc import Callable

from phasediag.errors import InputError
from phasediag.limits import cores, memory_left
from phasediag.model.numbers import whole_number

USABLE = 0.8
"""The share of the memory that work may plan to take, since its estimate is rough."""

Progress = Callable[[int, int], None]
"""Called with (work done, work in all) as a computation advances."""


def stage(progress: Progress | None, start: int, length: int, total: int) -> Progress | None:
    """The callback for a part of the work: `length` of its `total` steps, from `start` on."""
    return progress and (lambda done, of: progress(start + length * done // of, total))


def worker_count(workers: int | None) -> int:
    """The number of threads to use: by default `NUMBA_NUM_THREADS`, or else the job's cores."""
    if workers is not None:
        return whole_number("workers", workers, 1, 1024)
    from numba import config

    threads = int(config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    return threads if "NUMBA_NUM_THREADS" in os.environ else min(threads, cores())


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Refuse `work` if its `needed` bytes do not fit in the computer, or in the job's limits."""
    import psutil

    total = psutil.virtual_memory().total
    room = {f"this computer has {_size(total)}": total} | {
        f"this job has {_size(left)} left under {limit}": left
        for limit, left in memory_left().items()
    }
    tightest = min(room, key=room.__getitem__)
    if needed > USABLE * room[tightest]:
        margin = f", of which {USABLE:.0%} may be used" if needed <= room[tightest] else ""
        raise InputError(
            f"{work} would need about {_size(needed)} of memory, and {tightest}{margin}. {remedy}"
        )


def _size(count: float) -> str:
    """A number of bytes, in words."""
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.0f} MiB"
