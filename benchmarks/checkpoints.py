"""Placing 100 checkpoints of 784 × 500, against their bare SVDs. TAP and sampling are left out.

Run it as `python -m benchmarks.checkpoints`.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import Call
from phasediag import locate

SHAPE = (784, 500)
CHECKPOINTS = 100
MODES = 100
TARGET = 3.0


def write_run(folder: Path) -> list[Path]:
    """A run in which Laplace modes leave the noise one after another, from P through F to CM."""
    rng = np.random.default_rng(0)
    scale = np.sqrt(np.prod(SHAPE))
    u, v = (rng.laplace(0, np.sqrt(0.5), (n, MODES)) for n in SHAPE)
    noise = rng.normal(0, 0.3 / np.sqrt(scale), SHAPE)
    paths = [folder / f"epoch_{step}.npy" for step in range(CHECKPOINTS)]
    for step, path in enumerate(paths):
        w = 6 * step / (CHECKPOINTS - 1) / np.sqrt(np.arange(1, MODES + 1))
        np.save(path, noise + (u * w) @ v.T / scale)
    return paths


def placing() -> Call:
    """A call that places a run. The run's files last as long as it does."""
    folder = tempfile.TemporaryDirectory()
    paths = write_run(Path(folder.name))
    return lambda: (folder, locate(paths, units="pm1", starts=0))


def measure() -> list[tuple[str, float, float]]:
    """(what, CPU time of `locate` over that of the SVDs, the most that it may be), on one thread.

    `locate` reads the files, which the SVDs need not. Compiling is left out.
    """
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        paths = write_run(Path(folder))
        locate(paths[20], units="pm1", starts=0)
        bare = 0.0
        for path in paths:
            matrix = np.load(path)
            start = time.process_time()
            np.linalg.svd(matrix, full_matrices=False)
            bare += time.process_time() - start
        start = time.process_time()
        location = locate(paths, units="pm1", starts=0)
        spent = time.process_time() - start
    phases = {checkpoint.phase for checkpoint in location.checkpoints}
    if phases != {"P", "F", "CM"} or location.checkpoints[-1].nearest_line is None:
        raise RuntimeError(f"the run was not placed: its phases are {phases}.")
    return [("100 checkpoints of 784 × 500, over their bare SVDs", spent / bare, TARGET)]


if __name__ == "__main__":
    for what, ratio, target in measure():
        print(f"{what}: {ratio:.2f} (at most {target:g})")
