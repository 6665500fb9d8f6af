"""The work that is timed both in this checkout and in the release.

Run as a program, it reads a job's number from each line of its input, and prints the job's time.
"""

import sys
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import baseline, checkpoints, sampler
from benchmarks.timing import Call, elapsed
from phasediag import Machine, diagram, scan, solve

RBM = Machine(kappa=baseline.KAPPA)
DBM = Machine(depth=2, rho=0.6, law="laplace", w=(1, 0.9))


def deep(depth: int) -> Machine:
    return Machine(depth=depth, rho=0.6, w=1.5, temperature=0.7)


def many_modes(modes: int) -> Machine:
    return Machine(law="laplace", w=np.linspace(2.5, 1.5, modes), sigma=0.5)


def square_scan(side: int, workers: int = 1, rows: slice = slice(None)) -> object:
    return scan(RBM, w=np.linspace(0, 3, side)[rows], T=np.linspace(0, 2, side), workers=workers)


def _prepared(prepare: Callable[[], Call]) -> Call:
    """A job whose setting up is done by its first call, which is the warm-up."""
    once = cache(prepare)
    return lambda: once()()


ENGINE: dict[str, Call] = {
    "the baseline's 128 × 128 scan": partial(
        scan, RBM, workers=1, w=baseline.W, T=baseline.TEMPERATURE
    ),
    "the default diagram": partial(diagram, workers=1),
    "the diagram of three layers and two modes": partial(diagram, DBM, workers=1),
    "solve at depth 100": partial(solve, deep(100)),
    "solve with 50 Laplace modes": partial(solve, many_modes(50)),
}

JOBS = ENGINE | {
    "1000 × 1000 scan": partial(square_scan, 1000),
    "1000 × 1000 scan on two threads": partial(square_scan, 1000, 2),
    "solve at depth 1,000": partial(solve, deep(1000)),
    "the same from its solution": _prepared(
        lambda: partial(solve, deep(1000), start=solve(deep(1000)))
    ),
    "solve with 500 Laplace modes": partial(solve, many_modes(500)),
    **{
        f"Gibbs sweep, {width:,} units a layer": _prepared(lambda n=width: sampler.drawn(n).sweep)
        for width in sampler.WIDTHS
    },
    "placing 100 checkpoints": _prepared(checkpoints.placing),
}

if __name__ == "__main__":
    names, repeats = list(JOBS), {}
    with threadpool_limits(1):
        for line in sys.stdin:
            job = JOBS[names[int(line)]]
            if line not in repeats:
                job()
                repeats[line] = max(1, round(0.2 / elapsed(job)))
            print(elapsed(job, repeats[line]), flush=True)
