"""A `map` whose calls are shared with some threads that stand by."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in `map`, or one like it."""


@contextmanager
def helped_map(helpers: int) -> Iterator[Map]:
    """The caller makes every call that no helper has begun, so a quick one waits for no thread."""
    if not helpers:
        yield map
        return

    def each(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        items = list(items)
        futures = {i: pool.submit(function, items[i]) for i in range(len(items) - 1, 0, -1)}
        own = {i: function(item) for i, item in enumerate(items) if not i or futures[i].cancel()}
        return [own[i] if i in own else futures[i].result() for i in range(len(items))]

    pool = ThreadPoolExecutor(helpers)
    try:
        yield each
    finally:
        pool.shutdown(cancel_futures=True)
