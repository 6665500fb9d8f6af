"""The seconds that ordinary requests take, and the textbook solvers beside them.

It prints the first two tables of docs/speed.md. Times are processor times, warm and on one thread.
"""

import tempfile
import warnings
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import baseline, baseline_rsb, release
from benchmarks.jobs import DBM, GLASS, deep, hopfield_diagram, plain_scan, square_scan
from benchmarks.timing import Call, ratios, turns
from phasediag import Machine, boundary, diagram, solve, verify

REQUESTS: dict[str, Call] = {
    "`solve`, an RBM": partial(solve, Machine(w=1.5, temperature=0.5)),
    "`solve`, in full": partial(solve, GLASS, rsb="full"),
    "`solve`, 1,000 bonds": partial(solve, deep(1000)),
    "`boundary`": partial(boundary, Machine(temperature=0.5), ("w", 0, 3), workers=1),
    "the default diagram": partial(diagram, workers=1),
    "the diagram of three layers and two Laplace modes": partial(diagram, DBM, workers=1),
    "Hopfield's diagram": hopfield_diagram,
    "the default diagram, in full": partial(diagram, rsb="full", workers=1),
    "a scan of 1000 × 1000 points, without the responses": partial(square_scan, 1000),
    "`verify`, with its defaults": partial(verify, Machine(w=1.7, sigma=0.7), workers=1),
}

_GRID = partial(plain_scan, Machine(kappa=baseline.KAPPA), w=baseline.W, T=baseline.TEMPERATURE)
RIVALS: dict[str, tuple[Call, Call]] = {
    "a scan of 128 × 128 points": (baseline.textbook_scan, _GRID),
    "the same window, as a diagram": (
        baseline.textbook_scan,
        partial(diagram, Machine(kappa=baseline.KAPPA), workers=1),
    ),
    "Parisi's solution at one point": (baseline_rsb.textbook_parisi, REQUESTS["`solve`, in full"]),
}


def main() -> None:
    print("| request | seconds |\n|---|---|")
    for what, call in REQUESTS.items():
        print(f"| {what} | {np.median(turns([call], 3)):.2g} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        ours = release.Version(release.ROOT, folder)
        print(f"| `phasediag diagram`, the very first time | {ours.first_runs()[0]:.2g} |")
        print(f"| `phasediag diagram`, after that | {np.median(turns([ours.command], 3)):.2g} |")
    print("\n| work | the textbook's seconds | times as fast |\n|---|---|---|")
    for what, calls in RIVALS.items():
        seconds = turns(calls, 3, span=0.3)
        print(f"| {what} | {np.median(seconds[:, 0]):.2g} | {1 / ratios(seconds)[0]:.3g} |")


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
