"""Make Ctrl-C or SIGTERM stop a command at once, even inside a kernel, an SVD or the compiler."""

import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress

from phasediag.runtime.files import discard_unfinished

_SHOW_CURSOR = "\x1b[?25h"

_STOPS = {
    "SIGINT": "interrupted",
    "SIGTERM": "terminated",
    "SIGHUP": "hung up",  # The terminal was closed. Windows lacks it.
    "SIGBREAK": "interrupted",  # Ctrl-Break, which only Windows has.
}


def run_interruptibly(work: Callable[[], None]) -> None:
    """Run `work` on another thread, so that this one is always free to take a signal.

    A signal that is ignored, as under `nohup`, stays ignored.
    """
    with ExitStack() as on_exit:
        for stop in signal.Signals:
            if stop.name in _STOPS and signal.getsignal(stop) not in (signal.SIG_IGN, None):
                on_exit.callback(signal.signal, stop, signal.signal(stop, _stop))
        running = on_exit.enter_context(ThreadPoolExecutor(1)).submit(work)
        while not running.done():
            wait([running], timeout=0.2)
    running.result()


def _stop(number: int, _: object) -> None:
    """End the process outright, which loses nothing, since every file is written atomically."""
    discard_unfinished()
    with suppress(OSError):
        cursor = _SHOW_CURSOR if sys.stderr.isatty() else ""
        os.write(2, f"{cursor}\n{_STOPS[signal.Signals(number).name]}\n".encode())
    os._exit(128 + number)
