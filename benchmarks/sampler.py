"""The cost of a Gibbs sweep, and how it grows with the layers: `python -m benchmarks.sampler`."""

import time
import tracemalloc
from collections.abc import Callable

import numpy as np
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from phasediag.model.machine import Machine
from phasediag.simulation.draw import bytes_to_draw, draw
from phasediag.simulation.gibbs import Gibbs

CHAINS = 64
WIDTHS = (256, 1024, 4096)
MACHINE = Machine(w=1.7, sigma=0.7)
USUAL, LARGE = 1000, 10_000


def measure() -> list[tuple[str, float, float]]:
    """Rows of (what, measured ratio, target upper bound on that ratio), on one thread."""
    with threadpool_limits(1):
        return [row for width in WIDTHS for row in _against_others(width)] + _growth()


def _against_others(width: int) -> list[tuple[str, float, float]]:
    gibbs = _sampler(width)
    [weights], [visible, hidden] = gibbs.weights, gibbs.states
    up, down = np.empty_like(hidden), np.empty_like(visible)

    def products() -> None:
        np.matmul(visible, weights, out=up)
        np.matmul(hidden, weights.T, out=down)

    # The same machine in units of 0 and 1, and in float32, where scikit-learn is fastest.
    rbm = BernoulliRBM(width)
    rbm.components_ = np.ascontiguousarray(4 * weights.T)
    rbm.intercept_hidden_, rbm.intercept_visible_ = -2 * weights.sum(0), -2 * weights.sum(1)
    rbm.random_state_ = np.random.RandomState(0)
    pixels = (visible + 1) / 2

    ours, bare, theirs = _times([gibbs.sweep, products, lambda: rbm.gibbs(pixels)])
    what = f"Gibbs sweep of {CHAINS} chains, {width:,} units a layer"
    return [
        (f"{what} / the bare float32 products", ours / bare, 1.2),
        (f"{what} / scikit-learn", ours / theirs, 1.0),
    ]


def _growth() -> list[tuple[str, float, float]]:
    """Time and memory should grow as the weights do. The time may lose the processor's cache."""
    tracemalloc.start()
    large = _sampler(LARGE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    slow, fast = _times([large.sweep, _sampler(USUAL).sweep])
    growth = slow / fast / (LARGE / USUAL) ** 2
    return [
        (f"Gibbs sweep, time per weight at {LARGE:,} units / at {USUAL:,}", growth, 1.5),
        (
            f"drawing and sampling {LARGE:,} units, peak memory / the stated need",
            peak / bytes_to_draw(MACHINE, LARGE),
            1.05,
        ),
    ]


def _sampler(width: int) -> Gibbs:
    return Gibbs(draw(MACHINE, width), CHAINS, np.random.default_rng(0))


def _times(calls: list[Callable[[], object]], rounds: int = 15) -> list[float]:
    """The median CPU time of each call. They take turns, so that a busy spell hits all alike."""
    for call in calls:
        call()
    repeats = [max(1, round(0.02 / _time(call, 1))) for call in calls]
    turns = [list(map(_time, calls, repeats)) for _ in range(rounds)]
    return list(np.median(turns, axis=0))


def _time(call: Callable[[], object], repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - start) / repeats


if __name__ == "__main__":
    for what, ratio, target in measure():
        print(f"{what:<76} {ratio:5.2f}  (target: at most {target:g})")
