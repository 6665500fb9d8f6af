"""Timing that the benchmarks share."""

import time
from collections.abc import Callable, Sequence

import numpy as np

Call = Callable[[], object]


def times(calls: Sequence[Call], rounds: int = 5, span: float = 0.02) -> list[float]:
    """The wall time of each call, in seconds: its median over the rounds, after a warm-up.

    The calls take turns, so that a busy spell hits all alike. A turn repeats a call for `span`.
    """
    repeats = []
    for call in calls:
        call()
        repeats.append(max(1, round(span / elapsed(call))))
    turns = [list(map(elapsed, calls, repeats)) for _ in range(rounds)]
    return np.median(turns, axis=0).tolist()


def elapsed(call: Call, repeats: int = 1) -> float:
    """The mean wall time of a call, in seconds."""
    began = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - began) / repeats
