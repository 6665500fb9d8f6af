"""Kernels work with numba's internals and without them, and are never stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import phasediag
from phasediag.runtime import jit

KERNEL = """
from typing import NamedTuple
import numpy as np
from phasediag.far.away import FACTOR
from phasediag.runtime.jit import PLAIN, for_kernels, kernel

class Inner(NamedTuple):
    count: int
    mask: np.ndarray

class Outer(NamedTuple):
    table: np.ndarray
    inner: Inner

@kernel
def scale(record, row):
    for i in range(record.inner.count):
        record.table[row, i] *= FACTOR if record.inner.mask[i] else 1

table = np.ones((2, 3))
scale(for_kernels(Outer(table, Inner(3, np.array([True, False, True])))), ROW)
print(PLAIN, table.ravel().tolist(), sum(scale.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel in a copy of the compiler, with a constant from two folders away."""
    package = tmp_path / "phasediag"
    (package / "far").mkdir(parents=True)
    (package / "runtime").mkdir()
    for name in ("__init__.py", "runtime/jit.py", "runtime/cache.py", "runtime/internals.py"):
        shutil.copy(Path(phasediag.__file__).parent / name, package / name)
    (package / "far" / "away.py").write_text("from phasediag.far.further import (\n FACTOR,\n)")
    (tmp_path / "script.py").write_text(f"import sys; ROW = int(sys.argv[1])\n{KERNEL}")

    def run(factor=2, row=-1, **variables):
        (package / "far" / "further.py").write_text(f"FACTOR = {factor}")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "PHASED"))}
        command, env = [sys.executable, "-B", "script.py", str(row)], inherited | variables
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        return done.stdout.strip() or done.stderr.splitlines()[-1]

    return run


@pytest.mark.parametrize("variables", [{}, {"PHASEDIAG_PLAIN": "1"}])
def test_records_and_negative_indices_mean_what_they_do_in_python(run, variables):
    plain, values = run(**variables).split(maxsplit=1)
    assert values == "[1.0, 1.0, 1.0, 2.0, 1.0, 2.0] 0"
    assert (plain == "True") == (bool(variables) or not jit.is_tested(jit.numba.version_info.short))


def test_an_untested_numba_does_without_the_internals():
    assert [jit.is_tested(v) for v in ((0, 60), (0, 61), (0, 68), (1, 0))] == [0, 1, 1, 0]


def test_the_cache_goes_stale_with_any_source_that_a_kernel_reaches(run):
    run()
    assert run().endswith("2.0] 1")
    assert run(factor=3).endswith("3.0] 0")
    assert run(factor=3, row=2, NUMBA_BOUNDSCHECK="1").startswith("IndexError")
