"""Progress, notes and warnings. They all go to standard error."""

import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from phasediag.errors import AccuracyWarning
from phasediag.resources import Progress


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
    """
    due = time.monotonic() + 1
    show: Progress | None = None

    def report(done: int, total: int) -> None:
        nonlocal due, show
        late = time.monotonic() > due
        if late and sys.stderr.isatty():
            show = show or bars.enter_context(_bar(description))
        elif late:
            due = time.monotonic() + 5
            say(f"{description}: {done:,} of {total:,}")
        if show is not None:
            show(done, total)

    with ExitStack() as bars, _announce_compiling():
        yield report


@contextmanager
def _bar(description: str) -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def _announce_compiling() -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say("Compiling the kernels. This happens once: later runs start at once.")

        def on_end(self, _: Any) -> None:
            """Nothing is said when a kernel is ready."""

    with event.install_listener("numba:compile", Announcer()):
        yield
