"""Every speed target, as ratios within one run. `make bench` runs this on a quiet computer.

R is the time of `baseline_rsb.textbook_parisi`, and the release is 0.2.0. Times are processor
times, warm and on one thread, unless a row says otherwise. The exit status is 1 if a target is
missed.
"""

import os
import platform
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from math import isqrt

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import baseline_rsb, checkpoints, release, sampler
from benchmarks.jobs import GLASS, deep, hopfield_diagram, many_modes, square_scan
from benchmarks.timing import Call, peak_bytes, ratios, turns
from phasediag import Machine, diagram, solve
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric

Row = tuple[str, float, float]  # What, the measured ratio, and the most that it may be.

LAWS, RHOS = ("gaussian", "binary", "uniform", "laplace", "sparse:0.3"), (0, 0.1, 0.6, 1)
TEMPERATURES = 0, 0.1, 0.4, 0.7, 1, 1.5, 2.5, 4
"""The growth with depth is measured for each of these."""

EMPTY_PLOT = "import numba, matplotlib.pyplot as p; p.subplots()[0].savefig('empty.png')"


def over_parisi() -> Iterator[Row]:
    """Each time over R."""
    jobs = {
        "the full solution": (partial(solve, GLASS, rsb="full"), 200),
        "one step of breaking": (partial(solve, GLASS, rsb=1), 1000),
        "the default diagram in full": (partial(diagram, rsb="full", workers=1), 2),
        "Hopfield's diagram": (hopfield_diagram, 40),
    }
    seconds = turns([baseline_rsb.textbook_parisi, *(call for call, _ in jobs.values())], 5, span=1)
    print(f"| R, in seconds | {np.median(seconds[:, 0]):.2f} | | |")
    for (what, (_, share)), ratio in zip(jobs.items(), ratios(seconds), strict=True):
        yield f"{what} / R", ratio, 1 / share


def half_scan(half: int) -> None:
    """Every other row. Nothing is returned, so nothing is sent between processes."""
    square_scan(1000, rows=slice(half, None, 2))


def threads() -> Iterator[Row]:
    """Two processes share nothing, so they show what this computer's second core is worth."""
    with ProcessPoolExecutor(2) as pool:
        calls = [partial(square_scan, 1000, workers) for workers in (1, 2)]
        calls.append(lambda: list(pool.map(half_scan, (0, 1))))
        threaded, apart = ratios(turns(calls, 25, clock=time.perf_counter))
    yield "1000 × 1000 scan, two threads / one, in wall time", threaded, 1 / 1.7
    broken = [partial(diagram, rsb="full", workers=workers) for workers in (1, 2)]
    [shared] = ratios(turns(broken, 9, clock=time.perf_counter))
    yield "the default diagram in full, two threads / one, in wall time", shared, 1 / 1.5
    print(f"| the same in two separate processes | 1/{1 / apart:.3g} | | |")


def processes() -> Iterator[Row]:
    """Whole commands, each in a new process."""
    with tempfile.TemporaryDirectory() as folder:
        ours = release.Version(release.ROOT, folder)
        yield "1000 × 1000 scan, peak memory / result", ours.scan_memory(), 2
        [whole] = ratios(turns([partial(ours.python, "-c", EMPTY_PLOT), ours.command], 9))
        yield "`phasediag diagram` / an empty plot", whole, 2
        imports = ours.python("-X", "importtime", "-m", "phasediag", "--help").stderr.split()
        yield "heavy imports of `--help`", len({"numba", "matplotlib", "xarray"} & set(imports)), 0


def newton_step(depth: int) -> Callable[[], object]:
    """From a solution, `relax` makes one evaluation and one factorisation."""
    theory, theta = ReplicaSymmetric(deep(depth)), pack(deep(depth))
    return partial(theory.relax, theta, theory.relax(theta, theory.start(1.0)).x)


def tenfold(job: Callable[[int], Call], size: int) -> tuple[float, float]:
    """The time and the memory of a job of ten times some size, over those at that size."""
    usual, large = job(size), job(10 * size)
    [slower] = ratios(turns([usual, large], 3, span=0.3))
    return slower, peak_bytes(large) / peak_bytes(usual)


def chain(law: str, rho: float, temperature: float, depth: int) -> Call:
    return partial(solve, Machine(depth=depth, law=law, rho=rho, w=2, temperature=temperature))


def depths() -> Iterator[Row]:
    """The time at 1,000 bonds over that at 100, for the best and the worst kind of chain."""
    slower = {
        kind: ratios(turns([chain(*kind, 100), chain(*kind, 1000)], 3))[0]
        for kind in product(LAWS, RHOS, TEMPERATURES)
    }
    for which, choose in (("best", min), ("worst", max)):
        law, rho, temperature = kind = choose(slower, key=slower.__getitem__)
        what = f"solve, 1,000 bonds / 100, at {which}: {law}, ρ = {rho}, T = {temperature}"
        yield what, slower[kind], 20


def modes(law: str, count: int) -> Call:
    return partial(solve, many_modes(count, law))


def growth() -> Iterator[tuple[str, float, float]]:
    """(what, time, memory) of a job ten times the usual size, over the usual one."""
    yield "scan, 10⁵ to 10⁶ points", *tenfold(lambda n: partial(square_scan, isqrt(n)), 10**5)
    yield "a Newton step, 100 to 1,000 bonds", *tenfold(newton_step, 100)
    yield "solve, 100 to 1,000 bonds", *tenfold(partial(chain, "gaussian", 0, 0.7), 100)
    for law in LAWS:
        yield f"solve, 5 to 50 modes: {law}", *tenfold(partial(modes, law), 5)
    yield "solve, 50 to 500 modes: laplace", *tenfold(partial(modes, "laplace"), 50)


def main() -> int:
    missed = 0
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print(f"On {platform.machine()} with {os.cpu_count()} cores\n")
        print("| work | ratio | at most | |\n|---|---|---|---|")
        for rows in (
            over_parisi,
            threads,
            processes,
            sampler.measure,
            checkpoints.measure,
            release.measure,
            depths,
        ):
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
