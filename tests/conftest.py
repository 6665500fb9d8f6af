import os
import sys
from typing import NamedTuple

import pytest

# The test workers already fill the cores, and BLAS threads that wait for one slow a test tenfold.
# This must come before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run `phasediag ARGS` in this process, in an empty folder."""
    from phasediag.cli.app import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("phasediag.cli.console.QUIET_SECONDS", 3600)  # No line of progress.

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["phasediag", *map(str, args)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
