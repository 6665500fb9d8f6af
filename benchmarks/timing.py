"""The measures of time and memory that the benchmarks share."""

import resource
import time
import tracemalloc
from collections.abc import Callable, Sequence

import numpy as np

Call = Callable[[], object]
Clock = Callable[[], float]


def processor_time() -> float:
    """That of this process, and of the processes that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def turns(
    calls: Sequence[Call], rounds: int = 5, span: float = 0.02, clock: Clock = processor_time
) -> np.ndarray:
    """Times in seconds, (round, call), after a warm-up. A turn repeats a call for `span`."""
    repeats = []
    for call in calls:
        call()
        repeats.append(max(1, round(span / elapsed(call, 1, clock))))
    return np.array(
        [[elapsed(*job, clock) for job in zip(calls, repeats, strict=True)] for _ in range(rounds)]
    )


def ratios(seconds: np.ndarray) -> list[float]:
    """Each later call's time over the first's, from `turns`: the median over the rounds.

    A shared computer changes its pace every few seconds, so only times of one round are divided.
    """
    return np.median(seconds[:, 1:] / seconds[:, :1], axis=0).tolist()


def elapsed(call: Call, repeats: int = 1, clock: Clock = processor_time) -> float:
    """The mean time of a call, in seconds."""
    began = clock()
    for _ in range(repeats):
        call()
    return (clock() - began) / repeats


def peak_bytes(call: Call) -> int:
    """The most memory that a call holds at once."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
