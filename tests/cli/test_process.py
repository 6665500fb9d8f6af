"""The command as a process of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from phasediag import Machine, scan

ROOT = Path(__file__).parents[2]

with_signals = pytest.mark.skipif(sys.platform == "win32", reason="Windows sends no such signals")


def _hear_ctrl_c():
    """A shell's background job ignores the signal, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def python(*arguments, cwd, env=None):
    command = [sys.executable, *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    first = None if sys.platform == "win32" else _hear_ctrl_c
    return subprocess.Popen(command, cwd=cwd, env=environment, text=True, preexec_fn=first, **pipes)


def test_help_imports_nothing_heavy(tmp_path):
    out, imports = python(
        "-X", "importtime", "-m", "phasediag", "--help", cwd=tmp_path
    ).communicate()
    assert "diagram" in out and "typer" in imports
    assert not re.search(r"\| +(numba|matplotlib|xarray|scipy|pandas)\b", imports)


@with_signals
def test_sigterm_while_writing_leaves_the_old_file(tmp_path):
    scan(Machine(), w=[1, 2])
    (tmp_path / "grid.csv").write_text("old")
    with python(
        "-m", "phasediag", "scan", "w=0:3:600", "T=0:2:600", "-o", "grid.csv", cwd=tmp_path
    ) as run:
        while run.poll() is None and not list(tmp_path.glob(".phasediag-*/grid.csv")):
            time.sleep(0.01)
        run.send_signal(signal.SIGTERM)
        assert run.communicate()[1].endswith("\nterminated\n")
    assert run.returncode == 143
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("grid.csv", "old")]


@with_signals
def test_the_first_run_says_that_it_compiles_and_can_be_stopped(tmp_path):
    empty = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with python("-m", "phasediag", "solve", cwd=tmp_path, env=empty) as run:
        said = (line for line in run.stderr if "still at work" not in line)
        assert "Compiling" in next(said)
        run.send_signal(signal.SIGINT)
        assert (list(said), run.stdout.read()) == (["\n", "interrupted\n"], "")
    assert run.returncode == 130
