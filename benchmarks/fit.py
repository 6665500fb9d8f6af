"""How often the test of the fit errs: on drawn machines, and on noise that is unlike theirs.

Run it as `python -m benchmarks.fit`. It is deterministic, and exits with 1 if a target is missed.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from phasediag import Machine, Network, draw
from phasediag.arrays import Array
from phasediag.simulation.draw import noise_size, planted
from phasediag.trained.misfits import misfits
from phasediag.trained.spectrum import spectrum
from tests.trained.square_lattice import glassy_checkpoints

DRAWS = 500
MOST_FALSE_ALARMS, FEWEST_REJECTED = 0.02, 0.95

LAWS = ("gaussian", "binary", "uniform", "laplace", "sparse:0.3", "sparse:0.1", "sparse:0.03")
SHAPES = [(100, 100), (400, 100), (100, 300), (250, 250), (784, 128)]
SHAPES += [(100, 100, 100), (300, 150, 100), (100, 100, 100, 100), (200, 150, 150, 200)]

Noise = Callable[[tuple[int, int], np.random.Generator], Array]


def random_machine(law: str, seed: int, retrieved: bool = False) -> Machine:
    """Up to four modes, from hidden in the bulk to 20σ. In a third of the draws they are equal."""
    rng = np.random.default_rng([1, seed])
    shapes = [shape for shape in SHAPES if len(shape) == 2 or not retrieved]
    widths, modes = shapes[seed % len(shapes)], rng.integers(5)
    w = np.exp(rng.uniform(np.log(0.7), np.log(20), modes)) if modes else np.zeros(1)
    w = np.full_like(w, w[0]) if rng.random() < 1 / 3 else w
    rho = rng.choice([0, 0.3, 0.6, -0.8, 1], len(w) if rng.random() < 0.5 else 1)
    others = ["spin,gaussian", "spin,relu"] + ["gaussian,spin", *["spin"] * 3] * (not retrieved)
    units = rng.choice(others) if len(widths) == 2 else "spin"
    thresholds = {"bias": (0, -1), "bias_std": (0, 0.5)} if "relu" in units else {}
    return Machine(
        w=w, rho=rho, widths=widths, law=law, units=units, retrieved=int(retrieved), **thresholds
    )


def drawn(law: str, retrieved: bool, seed: int) -> Network:
    """A network of its own ensemble."""
    machine = random_machine(law, seed, retrieved)
    return draw(machine, round(machine.layer_widths[0]), seed)


def with_noise(noise: Noise, seed: int) -> Network:
    """A drawn network in which one bond has this noise instead, of the same size."""
    network, rng = drawn(LAWS[seed % len(LAWS)], False, seed), np.random.default_rng([2, seed])
    weights, bond = list(network.weights), rng.integers(len(network.weights))
    entries = noise(weights[bond].shape, rng)
    entries *= noise_size(network.machine, bond, *entries.shape) / np.sqrt(np.mean(entries**2))
    weights[bond] = entries + planted(*network.loadings[bond], network.machine.bond_w[bond])
    return Network(weights, network.biases, units=network.units)


def local(shape: tuple[int, int], rng: np.random.Generator, dimensions: int, entries: str) -> Array:
    """Each upper unit sees a patch of a periodic lattice, 3% to 40% of it. Units are shuffled."""
    side = int(np.ceil(shape[0] ** (1 / dimensions)))
    sites = np.transpose(np.unravel_index(rng.permutation(shape[0]), (side,) * dimensions))
    apart = abs(sites[:, None] - rng.uniform(0, side, (shape[1], dimensions)))
    radius = side * np.exp(rng.uniform(np.log(0.03), np.log(0.4))) ** (1 / dimensions) / 2
    distance = np.minimum(apart, side - apart).max(axis=2) / radius
    normal = rng.normal(size=shape)
    return {
        "normal": normal * (distance < 1),
        "signs": np.sign(normal) * (distance < 1),
        "fading": normal * np.exp(-(distance**2)),
        "positive": np.exp(-(distance**2)) + 0.02 * normal,
    }[entries]


def mixed(shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Local weights whose upper units are rotated into each other, which leaves normal entries."""
    return local(shape, rng, 2, "positive") @ np.linalg.qr(rng.normal(size=(shape[1],) * 2))[0]


NOISES: dict[str, Noise] = {
    "Student's t with 4 degrees": lambda shape, rng: rng.standard_t(4, shape),
    "95% zeros": lambda shape, rng: rng.normal(size=shape) * (rng.random(shape) < 0.05),
    "local on a ring, normal": partial(local, dimensions=1, entries="normal"),
    "local on a square, normal": partial(local, dimensions=2, entries="normal"),
    "local on a square, ±1": partial(local, dimensions=2, entries="signs"),
    "local on a square, fading": partial(local, dimensions=2, entries="fading"),
    "local on a square, positive": partial(local, dimensions=2, entries="positive"),
    "the same, rotated": mixed,
}


def learnt_from_the_ising_model() -> Iterator[Network]:
    """At and above the critical temperature, with as many hidden units as sites, or a quarter."""
    for side, temperature, fewer in product((6, 8, 12), (2.27, 3, 3.5), (1, 4)):
        yield from glassy_checkpoints(side, temperature, side**2 // fewer, 8000)


def rejected(name: str, make: Callable[[int], Network], draws: int) -> float:
    """The share of the draws with any misfit. Prints it, with the commonest first misfits."""
    networks = map(make, range(draws))
    found = [misfits(net, [spectrum(matrix) for matrix in net.weights]) for net in networks]
    kinds = Counter(re.sub(r"^Bond \d+ has |[\d.]+ |:.*", "", texts[0]) for texts in found if texts)
    commonest = "; ".join(f"{count} {text}" for text, count in kinds.most_common(3))
    print(f"{name:32} {kinds.total() / draws:6.1%}   {commonest}")
    return kinds.total() / draws


def main(draws: int = DRAWS) -> bool:
    """Whether every target is met."""
    print(f"False alarms in {draws:,} drawn machines (at most {MOST_FALSE_ALARMS:.0%})")
    alarms = [rejected(law, partial(drawn, law, False), draws) for law in LAWS]
    alarms += [
        rejected(f"{law}, retrieved", partial(drawn, law, True), draws) for law in LAWS[1:-1]
    ]
    print("With no target, since its noise is as sparse as that which must be rejected")
    rejected(f"{LAWS[-1]}, retrieved", partial(drawn, LAWS[-1], True), draws)
    print(f"Rejected among {draws:,} with other noise (at least {FEWEST_REJECTED:.0%})")
    hits = [rejected(name, partial(with_noise, noise), draws) for name, noise in NOISES.items()]
    print("Rejected among RBMs that learnt the Ising model, and whose ensemble is a spin glass")
    trained = list(learnt_from_the_ising_model())
    hits.append(rejected(f"{len(trained)} checkpoints", trained.__getitem__, len(trained)))
    return max(alarms) <= MOST_FALSE_ALARMS and min(hits) >= FEWEST_REJECTED


if __name__ == "__main__":
    sys.exit(not main())
