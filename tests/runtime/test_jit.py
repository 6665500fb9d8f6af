"""Kernels see a bundle's arrays as Python does, and are never stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import phasediag
from phasediag.runtime.bundle import Bundle, array_of

KERNEL = """
from phasediag.far.away import FACTOR
from phasediag.runtime.bundle import Bundle, array_of
from phasediag.runtime.jit import call_routine, kernel, record

COLUMN = record(chosen=bool, count=int)

class Both(Bundle):
    table: object = array_of(float, 2)
    columns: object = array_of(COLUMN)

def count(both: Both, i: int, by: float):
    both.columns[i].count += int(by)

@kernel
def scale(both: Both, row: int, counter: int):
    for i, column in enumerate(both.columns):
        both.table[row, i] *= FACTOR if column.chosen else 1
        call_routine(counter, (both, i, 1.5))
"""

SCRIPT = """
import sys
import numpy as np
from numba.core import event
from phasediag.runtime.jit import routine
from tiny import COLUMN, Both, count, scale

both = Both.of(table=np.ones((2, 3)), columns=np.array([(1, 0), (0, 1), (1, 2)], COLUMN))
with event.install_recorder("numba:run_pass") as passes:
    scale(both, int(sys.argv[1]), routine(count))
print(both.table.ravel().tolist(), both.columns["count"], "compiled" if passes.buffer else "loaded")
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel in a copy of the compiler, with a constant from two folders away."""
    package = tmp_path / "phasediag"
    (package / "far").mkdir(parents=True)
    (package / "runtime").mkdir()
    for name in ("__init__.py", "runtime/jit.py", "runtime/cache.py", "runtime/bundle.py"):
        shutil.copy(Path(phasediag.__file__).parent / name, package / name)
    (package / "far" / "away.py").write_text("from phasediag.far.further import (\n FACTOR,\n)")
    (tmp_path / "tiny.py").write_text(KERNEL)
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(factor=2, row=-1, **variables):
        (package / "far" / "further.py").write_text(f"FACTOR = {factor}")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA")}
        command, env = [sys.executable, "-B", "script.py", str(row)], inherited | variables
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return run


def test_a_kernel_is_cached_until_any_source_that_it_reaches_changes(run):
    assert run() == "[1.0, 1.0, 1.0, 2.0, 1.0, 2.0] [1 2 3] compiled"
    assert run() == "[1.0, 1.0, 1.0, 2.0, 1.0, 2.0] [1 2 3] loaded"
    assert run(factor=3) == "[1.0, 1.0, 1.0, 3.0, 1.0, 3.0] [1 2 3] compiled"
    assert run(factor=3, row=2, NUMBA_BOUNDSCHECK="1").startswith("IndexError")


def test_kernels_and_routines_run_as_plain_python_too(run):
    assert run(NUMBA_DISABLE_JIT="1") == "[1.0, 1.0, 1.0, 2.0, 1.0, 2.0] [1 2 3] loaded"


class One(Bundle):
    table: object = array_of(float, 2)


@pytest.mark.parametrize(
    "table",
    [np.ones(3), np.ones((2, 3), int), np.ones((2, 3)).T, np.broadcast_to(np.ones((1, 1)), (1, 1))],
    ids=["dimensions", "type", "order", "read-only"],
)
def test_a_bundle_refuses_an_array_that_a_kernel_would_misread(table):
    with pytest.raises(TypeError, match=r"One\.table"):
        One.of(table=table)
