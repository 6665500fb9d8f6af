"""This checkout against release 0.2.0, in processor time and on one thread.

Each version runs in a process of its own, and they take turns. The release is installed from the
repository's history, so this needs a clone that holds its commit.
"""

import compileall
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.jobs import JOBS, LONG, SLOWER
from benchmarks.timing import elapsed, ratios, turns

RELEASE = "2d8a2c5"
ROOT = Path(__file__).parents[1]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

FIRST_RUNS = (
    "diagram --workers 1",
    "diagram --workers 1 --units bernoulli,relu",
    "solve --w 0 -T 0.5 --rsb 1",
    "solve --w 0 -T 0.2 --rsb 1 --units spin,relu",
)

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


class Version:
    """Runs Python on the package in a folder, which gets bytecode as it would from pip."""

    def __init__(self, package: Path, scratch: str) -> None:
        compileall.compile_dir(package / "phasediag", quiet=1)
        path = os.pathsep.join([str(package), str(ROOT)])
        self._scratch, self._variables = scratch, os.environ | ONE_THREAD | {"PYTHONPATH": path}

    def python(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        command, env = [sys.executable, *arguments], self._variables | variables
        return subprocess.run(
            command, cwd=self._scratch, env=env, check=True, capture_output=True, text=True
        )

    def command(self) -> object:
        return self.python("-m", "phasediag", "diagram", "--workers", "1")

    def first_runs(self) -> list[float]:
        """The time that has passed after each of the `FIRST_RUNS`, from an empty cache."""
        cache = tempfile.mkdtemp(dir=self._scratch)
        run = partial(self.python, "-m", "phasediag", NUMBA_CACHE_DIR=cache)
        return list(accumulate(elapsed(partial(run, *flags.split())) for flags in FIRST_RUNS))

    def scan_memory(self) -> float:
        return float(self.python("-c", SCAN_MEMORY).stdout)

    def worker(self) -> subprocess.Popen[str]:
        command, pipe = [sys.executable, "-m", "benchmarks.jobs"], subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self._scratch, env=self._variables, stdin=pipe, stdout=pipe, text=True
        )


def install_release(scratch: str) -> Path:
    """Install the release's package alone. It shares this environment's dependencies."""
    archive, target = Path(scratch, "release.tar"), Path(scratch, "release")
    subprocess.run(
        ["git", "archive", "--prefix=phasediag/", "-o", archive, RELEASE], cwd=ROOT, check=True
    )
    install = ["pip", "install", "--quiet", "--no-deps", "--target", target, archive]
    subprocess.run([sys.executable, "-m", *install], check=True)
    return target


def job_ratios(first: Version, second: Version, names: list[str]) -> Iterator[tuple[str, float]]:
    """Each job's time in the second version over that in the first, or ∞ if it is incomplete."""

    def run(worker: subprocess.Popen[str], name: str) -> tuple[float, bool]:
        print(list(JOBS).index(name), file=worker.stdin, flush=True)
        seconds, complete = worker.stdout.readline().split()
        return float(seconds), complete == "True"

    def one_round(name: str) -> list[float]:
        (before, _), (after, complete) = run(a, name), run(b, name)
        return [before, after if complete else math.inf]

    with first.worker() as a, second.worker() as b:
        for name in names:
            one_round(name)  # It may compile.
            rounds = [one_round(name) for _ in range(1 if name in LONG else 5)]
            while len(rounds) < 15 and np.sum(rounds) < (20 if name in LONG else 10):
                rounds.append(one_round(name))
            yield name, ratios(np.array(rounds))[0]


def measure() -> Iterator[tuple[str, float, float]]:
    """Rows of (what, measured ratio, the most that it may be)."""
    with tempfile.TemporaryDirectory() as scratch:
        release, ours = Version(install_release(scratch), scratch), Version(ROOT, scratch)
        assert "0.2.0" in release.python("-m", "phasediag", "--version").stdout
        for name, ratio in job_ratios(release, ours, list(JOBS)):
            yield f"{name} / the release", ratio, JOBS[name].target
        yield (
            "peak memory of a scan / the release",
            ours.scan_memory() / release.scan_memory(),
            SLOWER,
        )
        [whole] = ratios(turns([release.command, ours.command], 9))
        yield "`phasediag diagram` / the release", whole, SLOWER
        firsts = np.array([[release.first_runs(), ours.first_runs()] for _ in range(3)])
        yield "the very first run / the release", ratios(firsts[..., 0])[0], 0.75
        yield "that and the first with other units / the release", ratios(firsts[..., 1])[0], 0.35
        yield "those and the first two with rsb / the release", ratios(firsts[..., 3])[0], 0.35


if __name__ == "__main__":
    for what, ratio, target in measure():
        print(f"{what:<72} {ratio:6.3f}  (at most {target:.3g})", flush=True)
