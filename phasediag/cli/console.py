"""Progress, notes and warnings. They all go to standard error."""

import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from phasediag.errors import AccuracyWarning
from phasediag.runtime.resources import Progress

QUIET_SECONDS = 1.0
"""Work that ends within this time shows no progress."""


def say(text: str) -> None:
    """Print a note, with any control characters from a user's input made visible."""
    print(printable(text), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """`text` with its control characters escaped, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


@contextmanager
def announce_warnings() -> Iterator[None]:
    """Show each warning as one line, with no source location."""
    with warnings.catch_warnings(action="default", category=AccuracyWarning):
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield


@contextmanager
def working(description: str) -> Iterator[Progress]:
    """Wrap a command's computation: say if it compiles, and yield a progress callback.

    A terminal gets a bar. A log file gets a line every few seconds. Quick work shows nothing.
    A thread of its own shows them, so work that cannot count its steps shows its time instead.
    """
    work = _Work(description)
    show = _draw_bar if sys.stderr.isatty() else _write_lines

    def watch() -> None:
        with suppress(OSError):  # A log that cannot be written must not stop the work.
            if not work.finished.wait(QUIET_SECONDS):
                show(work)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        with _announce_compiling():
            yield work.report
    finally:
        work.finished.set()
        watcher.join()


class _Work:
    """What a computation has told of itself. `count` is (done, total), if it has told any."""

    def __init__(self, description: str) -> None:
        self.description, self.finished = description, threading.Event()
        self.count: tuple[int, int] | None = None
        self._began = time.monotonic()

    def report(self, done: int, total: int) -> None:
        self.count = done, total

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began


def _write_lines(work: _Work) -> None:
    """The lines come ever more slowly, so that the log of a long run stays short."""
    while True:
        count = "{:,} of {:,}, after".format(*work.count) if work.count else "still at work after"
        say(f"{work.description}: {count} {work.seconds:.0f} s")
        if work.finished.wait(min(5 + work.seconds / 10, 60)):
            return


def _draw_bar(work: _Work) -> None:
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    with Bar(console=console, transient=True, auto_refresh=False, redirect_stdout=False) as bar:
        task = bar.add_task(work.description, total=None)
        while not work.finished.wait(0.1):
            done, total = work.count or (0, None)
            text = f"{work.description}, {work.seconds:.0f} s"
            bar.update(task, description=text, completed=done, total=total, refresh=True)


@contextmanager
def _announce_compiling() -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say("Compiling the kernels that this work needs. They are kept for later runs.")

        def on_end(self, _: Any) -> None:
            """Nothing is said when a kernel is ready."""

    with event.install_listener("numba:compile", Announcer()):
        yield
