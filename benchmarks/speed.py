"""Every speed target, as ratios within one run. `make bench` runs this on a quiet computer.

B is the time of `baseline.textbook_scan`. Times are warm and on one thread, unless a row says
otherwise. The exit status is 1 if a target is missed.
"""

import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from phasediag.saddle.solver import Solver
from threadpoolctl import threadpool_limits

from benchmarks import baseline, checkpoints, sampler
from benchmarks.timing import elapsed, peak_bytes, ratios, turns
from phasediag import Machine, diagram, scan, solve

Row = tuple[str, float, float]  # What, the measured ratio, and the most that it may be.

RBM = Machine(kappa=baseline.KAPPA)

EMPTY_PLOT = "import numba, matplotlib.pyplot as p; p.subplots()[0].savefig('empty.png')"
SCAN_MEMORY = """
import numpy as np, psutil, resource, sys
from phasediag import Machine, scan
scan(Machine(), w=[1, 2])
before = psutil.Process().memory_info().rss
grid = scan(Machine(kappa=0.5), w=np.linspace(0, 3, 1000), T=np.linspace(0, 2, 1000))
if sys.platform == "linux":  # There, ru_maxrss is inherited from the parent process.
    peak = 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print((peak - before) / grid.nbytes)
"""


def deep(depth: int) -> Machine:
    return Machine(depth=depth, rho=0.6, w=1.5, temperature=0.7)


def many_modes(modes: int) -> Machine:
    return Machine(law="laplace", w=np.linspace(2.5, 1.5, modes), sigma=0.5)


def square_scan(side: int, workers: int = 1, rows: slice = slice(None)) -> object:
    return scan(RBM, w=np.linspace(0, 3, side)[rows], T=np.linspace(0, 2, side), workers=workers)


def engine() -> Iterator[Row]:
    """Each time over B."""
    axes = {"w": baseline.W, "temperature": baseline.TEMPERATURE}
    dbm = Machine(depth=2, rho=0.6, law="laplace", w=(1, 0.9))
    jobs = (
        ("the baseline's 128 × 128 scan", lambda: scan(RBM, workers=1, **axes), 100),
        ("the default diagram", lambda: diagram(workers=1), 20),
        ("the diagram of three layers and two modes", lambda: diagram(dbm, workers=1), 2),
        ("solve at depth 100", lambda: solve(deep(100)), 5),
        ("solve with 50 Laplace modes", lambda: solve(many_modes(50)), 2),
    )
    seconds = turns([baseline.textbook_scan, *(call for _, call, _ in jobs)], 7, span=1)
    print(f"| B, in seconds | {np.median(seconds[:, 0]):.2f} | | |")
    for (what, _, share), ratio in zip(jobs, ratios(seconds), strict=True):
        yield f"{what} / B", ratio, 1 / share


def half_scan(half: int) -> None:
    """Every other row. Nothing is returned, so nothing is sent between processes."""
    square_scan(1000, rows=slice(half, None, 2))


def threads() -> Iterator[Row]:
    """Two processes share nothing, so they show what this computer's second core is worth."""
    with ProcessPoolExecutor(2) as pool:
        calls = [partial(square_scan, 1000, workers) for workers in (1, 2)]
        threaded, apart = ratios(turns([*calls, lambda: list(pool.map(half_scan, (0, 1)))], 25))
    yield "1000 × 1000 scan, two threads / one", threaded, 1 / 1.7
    print(f"| the same in two separate processes | 1/{1 / apart:.3g} | | |")


def processes() -> Iterator[Row]:
    """Whole commands, each in a new process."""
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
            command, env = [sys.executable, *arguments], os.environ | environment
            return subprocess.run(
                command, cwd=folder, env=env, check=True, capture_output=True, text=True
            )

        yield "1000 × 1000 scan, peak memory / result", float(python("-c", SCAN_MEMORY).stdout), 2
        command = partial(python, "-m", "phasediag", "diagram")
        [whole] = ratios(turns([partial(python, "-c", EMPTY_PLOT), command], 9))
        yield "`phasediag diagram` / an empty plot", whole, 2
        first_run = partial(command, NUMBA_CACHE_DIR=os.path.join(folder, "cache"))
        before, first, after = map(
            elapsed, (baseline.textbook_scan, first_run, baseline.textbook_scan)
        )
        yield "the very first run / B", 2 * first / (before + after), 6
        imports = python("-X", "importtime", "-m", "phasediag", "--help").stderr.split()
        yield "heavy imports of `--help`", len({"numba", "matplotlib", "xarray"} & set(imports)), 0


def newton_step(depth: int) -> Callable[[], object]:
    """From a solution, `relax` makes one evaluation and one factorisation."""
    solver = Solver(deep(depth))
    solution = solver.relax(solver.start(np.ones(1)))
    assert solution is not None
    return lambda: solver.relax(solution.x)


def growth() -> Iterator[tuple[str, float, float]]:
    """(what, time, memory) of a job ten times the usual size, over the usual one."""
    for what, usual, large in (
        ("scan, 10⁵ to 10⁶ points", lambda: square_scan(316), lambda: square_scan(1000)),
        ("solve, 100 to 1,000 bonds", lambda: solve(deep(100)), lambda: solve(deep(1000))),
        ("a Newton step, 100 to 1,000 bonds", newton_step(100), newton_step(1000)),
        ("solve, 50 to 500 modes", lambda: solve(many_modes(50)), lambda: solve(many_modes(500))),
    ):
        [slower] = ratios(turns([usual, large], 3, span=0.3))
        yield what, slower, peak_bytes(large) / peak_bytes(usual)


def main() -> int:
    missed = 0
    with threadpool_limits(1):
        print(f"On {platform.machine()} with {os.cpu_count()} cores\n")
        print("| work | ratio | at most | |\n|---|---|---|---|")
        for rows in (engine, threads, processes, sampler.measure, checkpoints.measure):
            for what, ratio, target in rows():
                missed += ratio > target
                verdict = "MISSED" if ratio > target else "met"
                shown = (
                    f"1/{1 / r:.3g}" if 0 < target < 1 else f"{r:.3g}" for r in (ratio, target)
                )
                print(f"| {what} | {' | '.join(shown)} | {verdict} |", flush=True)
        print("\n| ten times the size | time | memory |\n|---|---|---|")
        for what, slower, larger in growth():
            print(f"| {what} | × {slower:.1f} | × {larger:.1f} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
