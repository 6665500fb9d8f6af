"""Timing that the benchmarks share."""

import time
from collections.abc import Callable


def best_time(call: Callable[[], object], repeats: int = 7) -> float:
    """The least wall time of a call, in seconds, after one call to warm up."""
    call()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)
