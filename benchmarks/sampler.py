"""The cost of a Gibbs sweep, and how it grows with the layers: `python -m benchmarks.sampler`."""

from functools import partial

import numpy as np
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from benchmarks.timing import Call, peak_bytes, ratios, turns
from phasediag.model.machine import Machine
from phasediag.simulation.draw import bytes_to_draw, draw
from phasediag.simulation.gibbs import Gibbs

CHAINS, SAMPLERS, ROUNDS = 64, 5, 11
WIDTHS = (256, 1024, 4096)
MACHINE = Machine(w=1.7, sigma=0.7)
USUAL, LARGE = 1000, 10_000


def measure() -> list[tuple[str, float, float]]:
    """Rows of (what, measured ratio, target upper bound on that ratio), on one thread."""
    with threadpool_limits(1):
        return [row for width in WIDTHS for row in _against_others(width)] + _growth()


def _against_others(width: int) -> list[tuple[str, float, float]]:
    """Over several samplers, so that no one layout in memory or busy spell decides."""
    bare, theirs = ratios(np.vstack([turns(_rivals(width), ROUNDS) for _ in range(SAMPLERS)]))
    what = f"Gibbs sweep of {CHAINS} chains, {width:,} units a layer"
    return [
        (f"{what} / the bare float32 products", 1 / bare, 1.2),
        (f"{what} / scikit-learn", 1 / theirs, 1.0),
    ]


def _rivals(width: int) -> list[Call]:
    """A new sampler's sweep, its bare products, and scikit-learn's sweep."""
    gibbs = drawn(width)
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
    return [gibbs.sweep, products, lambda: rbm.gibbs(pixels)]


def _growth() -> list[tuple[str, float, float]]:
    """Time and memory should grow as the weights do. The time may lose the processor's cache."""
    usual, large = (peak_bytes(partial(drawn, width)) for width in (USUAL, LARGE))
    [slower] = ratios(turns([drawn(width).sweep for width in (USUAL, LARGE)], ROUNDS))
    weights, sizes = (LARGE / USUAL) ** 2, f"per weight at {LARGE:,} units / at {USUAL:,}"
    stated = bytes_to_draw(MACHINE, LARGE)
    return [
        (f"Gibbs sweep, time {sizes}", slower / weights, 1.5),
        (f"drawing and sampling, peak memory {sizes}", large / usual / weights, 1.0),
        (f"that peak at {LARGE:,} units / the stated need", large / stated, 1.05),
    ]


def drawn(width: int) -> Gibbs:
    """A sampler of a drawn machine."""
    return Gibbs(draw(MACHINE, width), CHAINS, np.random.default_rng(0))


if __name__ == "__main__":
    for what, ratio, target in measure():
        print(f"{what:<76} {ratio:5.2f}  (target: at most {target:g})")
