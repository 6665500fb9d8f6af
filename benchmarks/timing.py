"""The measures of time and memory that the benchmarks share."""

import time
import tracemalloc
from collections.abc import Callable, Sequence

import numpy as np

Call = Callable[[], object]


def turns(calls: Sequence[Call], rounds: int = 5, span: float = 0.02) -> np.ndarray:
    """Wall times in seconds, (round, call), after a warm-up. A turn repeats a call for `span`."""
    repeats = []
    for call in calls:
        call()
        repeats.append(max(1, round(span / elapsed(call))))
    return np.array([list(map(elapsed, calls, repeats)) for _ in range(rounds)])


def ratios(seconds: np.ndarray) -> list[float]:
    """Each later call's time over the first's, from `turns`: the median over the rounds.

    A shared computer changes its pace every few seconds, so only times of one round are divided.
    """
    return np.median(seconds[:, 1:] / seconds[:, :1], axis=0).tolist()


def elapsed(call: Call, repeats: int = 1) -> float:
    """The mean wall time of a call, in seconds."""
    began = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - began) / repeats


def peak_bytes(call: Call) -> int:
    """The most memory that a call holds at once."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
