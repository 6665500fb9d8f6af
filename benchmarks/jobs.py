"""The work that is timed both in this checkout and in the release.

Run as a program, it reads a job's number from each line of its input. It prints the job's time,
and whether all of its result converged.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks import baseline_rsb, checkpoints, sampler
from benchmarks.timing import Call, elapsed
from phasediag import Machine, boundary, diagram, scan, solve
from phasediag.model.named import NAMED

SLOWER = 1.5
"""The most by which a job with no target of its own may be slower than in the release."""

RBM = Machine(kappa=0.5)
DBM = Machine(depth=2, rho=0.6, law="laplace", w=(1, 0.9))

# The slowest diagram and the slowest scan that a stress test has drawn.
NOISELESS = Machine(
    depth=4,
    w=(1.573049881964069, 1.5407751977264432),
    sigma=0,
    rho=0.16106271649401793,
    kappa=4.775890514462831,
    law="sparse:0.961",
    temperature=0,
)
NEARLY_NOISELESS = Machine(
    depth=4,
    w=(1.6761325995556098, 1.6168931248229872, 1.5315022947019852),
    sigma=0.10059267737260755,
    rho=(-0.3121015278895467, 0.053433559343553094, 0.7290644282421053),
    kappa=0.01678258324670139,
    law="sparse:0.684",
    temperature=0.0002473235188011757,
)

GLASS = Machine(w=0, kappa=baseline_rsb.KAPPA, temperature=baseline_rsb.TEMPERATURE)
COLD_TERNARY = Machine(units="ternary", w=0, temperature=0)

PLAIN = "phase,q,m,m_bar,free_energy,energy,entropy,at_eigenvalue"
plain_scan = partial(scan, workers=1, variables=PLAIN)
"""A scan without the responses."""


class Job(NamedTuple):
    """Some work, and the most that its time may be over that in the release."""

    call: Call
    target: float = SLOWER


def deep(depth: int) -> Machine:
    return Machine(depth=depth, rho=0.6, w=1.5, temperature=0.7)


def many_modes(modes: int, law: str = "laplace") -> Machine:
    return Machine(law=law, w=np.linspace(2.5, 1.5, modes), sigma=0.5)


def square_scan(side: int, workers: int = 1, rows: slice = slice(None)) -> object:
    w, temperature = np.linspace(0, 3, side)[rows], np.linspace(0, 2, side)
    return plain_scan(RBM, w=w, T=temperature, workers=workers)


def hopfield_diagram(rsb: int = 0) -> object:
    usual = NAMED["hopfield"]
    return diagram(Machine.named("hopfield"), usual.x, usual.y, spinodals=True, rsb=rsb, workers=1)


def _diagram(**keywords: Any) -> Call:
    return lambda: diagram(Machine(**keywords), workers=1)


def _sparse_diagram(depth: int, rho: float) -> Call:
    return _diagram(depth=depth, w=(1,) * depth, law="sparse:0.3", sigma=0.5, rho=rho)


def _prepared(prepare: Callable[[], Call]) -> Call:
    """A job whose setting up is done by its first call, which is the warm-up."""
    once = cache(prepare)
    return lambda: once()()


_AXES = {"w": np.linspace(0.02, 3, 128), "T": np.linspace(0.02, 2, 128)}

QUICK = {
    "the default diagram": Job(partial(diagram, workers=1), 1.1),
    "the diagram of three layers and two modes": Job(partial(diagram, DBM, workers=1), 1.1),
    "the 128 × 128 scan": Job(partial(plain_scan, RBM, **_AXES), 1.3),
    "the same with the responses": Job(partial(scan, RBM, workers=1, **_AXES)),
    "Hopfield's diagram": Job(hopfield_diagram),
    "the diagram of Bernoulli and ReLU units": Job(_diagram(units="bernoulli,relu")),
    "the full solution": Job(partial(solve, GLASS, rsb="full"), 1 / 2),
    "one step of breaking": Job(partial(solve, GLASS, rsb=1)),
    "solve at depth 100": Job(partial(solve, deep(100))),
    "solve with 50 Laplace modes": Job(partial(solve, many_modes(50))),
    "1000 × 1000 scan": Job(partial(square_scan, 1000)),
    "1000 × 1000 scan on two threads": Job(partial(square_scan, 1000, 2)),
    "solve at depth 1,000 and ρ = 0.6": Job(partial(solve, deep(1000))),
    "the same from its solution": Job(
        _prepared(lambda: partial(solve, deep(1000), start=solve(deep(1000))))
    ),
    "solve with 500 Laplace modes": Job(partial(solve, many_modes(500))),
    **{
        f"Gibbs sweep, {n:,} units a layer": Job(_prepared(lambda n=n: sampler.drawn(n).sweep))
        for n in sampler.WIDTHS
    },
    "placing 100 checkpoints": Job(_prepared(checkpoints.placing)),
}

LONG = {
    **{
        f"the diagram of {units} units, {law} law": Job(_diagram(units=units, law=law), 1 / 5)
        for units in ("bernoulli,relu", "ternary")
        for law in ("laplace", "uniform")
    },
    "the diagram of gamma(2) with a bias": Job(_diagram(law=stats.gamma(2), bias=0.2), 1 / 2),
    "solve at depth 1,000 and ρ = 0": Job(
        partial(solve, Machine(depth=1000, w=2, temperature=0.7)), 1 / 20
    ),
    "the diagram of 3 bonds and 3 sparse modes": Job(_sparse_diagram(3, 0.6)),
    "the diagram of 4 bonds and 4 sparse modes": Job(_sparse_diagram(4, 0.5), 0.7),
    "a diagram with no noise": Job(
        partial(diagram, NOISELESS, ("rho", -0.6, 1), ("width0", 0.1, 10, "log"), workers=1)
    ),
    "a scan with little noise": Job(
        partial(
            plain_scan,
            NEARLY_NOISELESS,
            width0=np.geomspace(0.1, 10, 60),
            temperature=np.linspace(0, 2, 60),
        )
    ),
    "the default diagram in full": Job(partial(diagram, rsb="full", workers=1), 1 / 5),
    "the default diagram with one step": Job(partial(diagram, rsb=1, workers=1), 1 / 3),
    "Hopfield's diagram with one step": Job(partial(hopfield_diagram, 1), 1 / 5),
    "the cold boundary of ternary units in full": Job(
        partial(boundary, COLD_TERNARY, ("D", 0.7, 1.1), rsb="full", workers=1), 1 / 5
    ),
}
"""These take many seconds in the release, so each round is one call, and there are few rounds."""

JOBS = QUICK | LONG


def _is_complete(result: Any) -> bool:
    return bool(np.all(getattr(result, "complete", getattr(result, "converged", True))))


def _serve() -> None:
    repeats: dict[str, int] = {}
    for line in sys.stdin:
        name = list(JOBS)[int(line)]
        call, began = JOBS[name].call, time.process_time()
        result, seconds = call(), time.process_time() - began
        if name in QUICK:
            repeats[name] = repeats.get(name) or max(1, round(0.2 / elapsed(call)))
            seconds = elapsed(call, repeats[name])
        print(seconds, _is_complete(result), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        _serve()
