"""Standard output and standard error, on which no command fails halfway."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast


class Stream:
    """A text stream that escapes what its encoding lacks, and keeps a failure for later.

    So a log on a full disk, or a closed pipe, does not cost a run its result files.

    Attributes:
        failure: The first error. Nothing is written after it.
    """

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()  # Python has None for a stream that was closed.
        self.failure: OSError | None = None
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # typer would write to it directly.
            raise AttributeError(name)
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def finish(self) -> None:
        """Flush. A stream that has failed is closed, or Python would try it again at exit."""
        self.flush()
        if self.failure:
            with suppress(OSError):
                self._stream.close()

    def _attempt(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            if not self.failure:
                action(*arguments)
        except OSError as error:
            self.failure = error


@contextmanager
def guarded_streams() -> Iterator[Stream]:
    """Make both standard streams `Stream`s, and yield standard output."""
    out, err = Stream(sys.stdout), Stream(sys.stderr)
    with redirect_stdout(cast(TextIO, out)), redirect_stderr(cast(TextIO, err)):
        try:
            yield out
        finally:
            out.finish()
            err.finish()
