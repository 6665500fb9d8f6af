"""The solver, called from a user's own threads and processes."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from phasediag import Machine, refine, scan, solve
from tests.equilibrium.support import random_machine, same_digits_from_the_cache

MACHINES = [random_machine(seed) for seed in range(12)]
scan_over_w = partial(scan, w=np.linspace(0, 3, 20), workers=2)


def check(pool):
    """Work is done here first, so that a fork copies a process that has used its threads."""
    states = [solve(machine).to_dict() for machine in MACHINES]
    grids = [scan_over_w(machine) for machine in MACHINES[:2]]
    with pool:
        assert [state.to_dict() for state in pool.map(solve, MACHINES, timeout=600)] == states
        for given, right in zip(pool.map(scan_over_w, MACHINES[:2]), grids, strict=True):
            assert given.identical(right)


def test_threads():
    check(ThreadPoolExecutor(4))


@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", ["fork", pytest.param("spawn", marks=same_digits_from_the_cache)]
)
def test_processes(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    check(ProcessPoolExecutor(2 if method == "fork" else 1, multiprocessing.get_context(method)))


def test_threads_refine_at_different_precisions():
    digits = partial(refine, solve(Machine(w=2, temperature=0.5)))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(digits, [20, 40, 30])) == [digits(20), digits(40), digits(30)]
