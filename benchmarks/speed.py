"""Every speed target, as ratios within one run. `make bench` runs this on a quiet computer.

B is the time of `baseline.textbook_scan`. Times are warm and on one thread, unless a row says
otherwise. The exit status is 1 if a target is missed.
"""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import baseline, baseline_rsb, checkpoints, release, sampler
from benchmarks.jobs import ENGINE, deep, many_modes, square_scan
from benchmarks.timing import elapsed, peak_bytes, ratios, turns
from phasediag import Machine, diagram, solve
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric

Row = tuple[str, float, float]  # What, the measured ratio, and the most that it may be.

EMPTY_PLOT = "import numba, matplotlib.pyplot as p; p.subplots()[0].savefig('empty.png')"


def engine() -> Iterator[Row]:
    """Each time over B."""
    seconds = turns([baseline.textbook_scan, *ENGINE.values()], 7, span=1)
    print(f"| B, in seconds | {np.median(seconds[:, 0]):.2f} | | |")
    for what, ratio, share in zip(ENGINE, ratios(seconds), (100, 20, 2, 5, 2), strict=True):
        yield f"{what} / B", ratio, 1 / share


def broken() -> None:
    """Times over R, that of `baseline_rsb.textbook_parisi`. These rows have no target."""
    glass = Machine(w=0, kappa=baseline_rsb.KAPPA, temperature=baseline_rsb.TEMPERATURE)
    calls = [partial(solve, glass, rsb=rsb) for rsb in ("full", 1)]
    seconds = turns([baseline_rsb.textbook_parisi, *calls], 3, span=1)
    whole = np.median(seconds[:, 0])
    print(f"| R, in seconds | {whole:.2f} | | |")
    for what, ratio in zip(("the full solution", "one step"), ratios(seconds), strict=True):
        print(f"| {what} / R | 1/{1 / ratio:.3g} | | |")
    spent = elapsed(partial(diagram, rsb="full", workers=1))
    print(f"| the default diagram in full / R | {spent / whole:.3g} | | |")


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
        ours = release.Version(release.ROOT, folder)
        yield "1000 × 1000 scan, peak memory / result", ours.scan_memory(), 2
        [whole] = ratios(turns([partial(ours.python, "-c", EMPTY_PLOT), ours.command], 9))
        yield "`phasediag diagram` / an empty plot", whole, 2
        calls = (baseline.textbook_scan, ours.first_run, baseline.textbook_scan)
        before, first, after = map(elapsed, calls)
        yield "the very first run / B", 2 * first / (before + after), 6
        imports = ours.python("-X", "importtime", "-m", "phasediag", "--help").stderr.split()
        yield "heavy imports of `--help`", len({"numba", "matplotlib", "xarray"} & set(imports)), 0


def newton_step(depth: int) -> Callable[[], object]:
    """From a solution, `relax` makes one evaluation and one factorisation."""
    theory, theta = ReplicaSymmetric(deep(depth)), pack(deep(depth))
    return partial(theory.relax, theta, theory.relax(theta, theory.start(1.0)).x)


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
        for rows in (
            engine,
            threads,
            processes,
            sampler.measure,
            checkpoints.measure,
            release.measure,
        ):
            for what, ratio, target in rows():
                missed += ratio > target
                verdict = "MISSED" if ratio > target else "met"
                shown = (
                    f"1/{1 / r:.3g}" if 0 < target < 1 else f"{r:.3g}" for r in (ratio, target)
                )
                print(f"| {what} | {' | '.join(shown)} | {verdict} |", flush=True)
        broken()
        print("\n| ten times the size | time | memory |\n|---|---|---|")
        for what, slower, larger in growth():
            print(f"| {what} | × {slower:.1f} | × {larger:.1f} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
