"""Make Ctrl-C stop a command at once, even inside a kernel, an SVD or the compiler."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from phasediag.files import discard_unfinished

_SHOW_CURSOR = "\x1b[?25h"


def run_interruptibly(work: Callable[[], None]) -> None:
    """Run `work` on another thread, so that this one is always free to take the signal.

    Ending the process outright loses nothing, since every file is written atomically.
    """
    pool = ThreadPoolExecutor(1)
    running = pool.submit(work)
    try:
        while not running.done():
            wait([running], timeout=0.2)
    except KeyboardInterrupt:
        discard_unfinished()
        os.write(2, f"{_SHOW_CURSOR if sys.stderr.isatty() else ''}\ninterrupted\n".encode())
        os._exit(130)
    pool.shutdown()
    running.result()
