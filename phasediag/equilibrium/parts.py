"""The work on a grid, in parts that can be done anywhere and kept.

A part computes named arrays from named arrays, and from nothing else but the theory. So one result
comes from any number of threads, from a cluster, and from a run that was stopped and resumed.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from threading import Event
from typing import Any, NamedTuple, Protocol

from phasediag.runtime.cluster import Workforce
from phasediag.runtime.resources import Progress
from phasediag.theory.protocol import Theory

Arrays = dict[str, Any]
Compute = Callable[[Theory, Arrays, Event], Arrays]
"""It may give up early, once the event is set."""
Theories = Callable[[], Theory]
"""Gives the theory. A worker on another computer builds its own."""
Keep = Callable[[Arrays], int | None]
"""It takes a part's result, and returns its share of the progress, if it has one."""


class Part(NamedTuple):
    """A piece of work. Only `compute` and its inputs are sent to another computer."""

    name: str
    inputs: Callable[[], Arrays]
    compute: Compute
    keep: Keep


Run = Callable[[Sequence[Part]], None]


def gathered(run: Run, parts: Sequence[Part]) -> list[Arrays]:
    """Run some parts, and return their results in order."""
    found: dict[str, Arrays] = {}

    def keep(part: Part, result: Arrays) -> int | None:
        found[part.name] = result
        return part.keep(result)

    run([part._replace(keep=partial(keep, part)) for part in parts])
    return [found[part.name] for part in parts]


class Shelf(Protocol):
    """Where finished parts outlast a run."""

    def key(self, name: str, inputs: Arrays) -> Any:
        """What tells a part from all others."""

    def load(self, key: Any) -> Arrays | None:
        """The part's result, if it is there."""

    def save(self, key: Any, result: Arrays) -> None:
        """Keep a result."""


class Runner(NamedTuple):
    """Has parts done by a workforce, unless they are on the shelf, among those of this `name`."""

    theories: Theories
    workforce: Workforce
    shelf: Shelf | None = None
    name: str = ""

    def reporting(self, progress: Progress | None, total: int, scale: int) -> Run:
        """A function that runs parts. Their shares add up to `total`, which is shown as `scale`."""
        done = 0

        def run(parts: Sequence[Part]) -> None:
            nonlocal done
            for share in self._run(parts):
                done += share or 0
                if progress is not None:
                    progress(min(done, total) * scale // total, scale)

        return run

    def _run(self, parts: Sequence[Part]) -> Iterator[int | None]:
        """Finish every part, and yield the share of the progress that each brings."""
        if self.workforce.local:  # The threads also prepare the inputs, and keep the results.
            tasks = ((None, partial(self._do_here, part)) for part in parts)
            yield from (share for _, share in self.workforce.finish(tasks))
            return
        missing = []
        for part in parts:
            key, result = self._look_up(part, inputs := part.inputs())
            if result is None:
                missing.append(((part, key), partial(_do, self.theories, part.compute, inputs)))
            else:
                yield part.keep(result)
        for (part, key), result in self.workforce.finish(missing):
            yield part.keep(self._shelved(key, result))

    def _do_here(self, part: Part, stop: Event) -> int | None:
        key, result = self._look_up(part, inputs := part.inputs())
        return part.keep(
            result or self._shelved(key, _do(self.theories, part.compute, inputs, stop))
        )

    def _look_up(self, part: Part, inputs: Arrays) -> tuple[Any, Arrays | None]:
        if self.shelf is None:
            return None, None
        key = self.shelf.key(f"{self.name}-{part.name}", inputs)
        return key, self.shelf.load(key)

    def _shelved(self, key: Any, result: Arrays) -> Arrays:
        if self.shelf is not None:
            self.shelf.save(key, result)
        return result


def _do(theories: Theories, compute: Compute, inputs: Arrays, stop: Event) -> Arrays:
    result = compute(theories(), inputs, stop)
    if stop.is_set():  # It may have been cut short, so it must not be kept.
        raise CancelledError
    return result
