"""Random machines with sparse hidden units, which may freeze by a jump."""

import warnings
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from phasediag import ConvergenceError, Machine, boundary, solve
from phasediag.model.breaking import Rsb


def random_sparse(rng: np.random.Generator) -> Machine:
    """Spins beside Bernoulli or ternary units, whose threshold is up to 8 times the gain."""
    threshold, biased = rng.uniform(2, 8), rng.random() < 0.4
    ternary = rng.random() < 0.5
    return Machine(
        units=("spin", f"ternary:{threshold:.3f}" if ternary else "bernoulli"),
        bias=(
            biased * rng.uniform(0, 0.03),
            biased * rng.uniform(0, 0.1) - threshold * (not ternary),
        ),
        kappa=10 ** rng.uniform(-0.5, 2.5),
        gain=1,
        w=0,
    )


def random_deep_sparse(rng: np.random.Generator) -> Machine:
    """Two to five layers, in which sparse units alternate with spins or dense ternary units."""
    count = rng.integers(2, 6)
    sparse = (np.arange(count) + rng.integers(2)) % 2 == 1
    thresholds = np.where(sparse, rng.uniform(2, 8, count), rng.uniform(0, 0.1, count))
    ternary = rng.random(count) < np.where(sparse, 0.5, 0.25)
    others = np.where(sparse, "bernoulli", "spin")
    return Machine(
        units=tuple(np.where(ternary, [f"ternary:{d:.3f}" for d in thresholds], others).tolist()),
        bias=np.where(sparse & ~ternary, -thresholds, 0.03 * (rng.random(count) < 0.2)),
        widths=10 ** np.where(sparse, rng.uniform(0, 2, count), rng.uniform(-0.3, 0.3, count)),
        sigma=10 ** rng.uniform(-0.7, 0.5, count - 1),
        w=0,
    )


def check_freezing(
    seed: int,
    draw: Callable[[np.random.Generator], Machine] = random_sparse,
    theories: tuple[Rsb, ...] = (0, 1, "full"),
) -> str:
    """The fault, if f jumps across an exact line, falls with k, or has a negative exact entropy."""
    rng, rsb = np.random.default_rng([10, seed]), theories[seed % len(theories)]
    machine = latest = draw(rng)
    try:
        with warnings.catch_warnings(action="error"):
            lines = boundary(machine, ("T", 0.02, 0.8), rsb=rsb, workers=1)
            for line in (line for line in lines if not line.approximate):
                sides = (machine.replace(temperature=line.value + d) for d in (-2e-6, 2e-6))
                cold, warm = (solve(side, rsb=rsb) for side in sides)
                if abs(cold.free_energy - warm.free_energy) > 4e-6 * warm.entropy + 2e-8:
                    return f"f jumps across {line}: {machine}, rsb={rsb}"
            for temperature in lines[-1].value * rng.uniform(0.02, 1, 4) if lines else ():
                latest = machine.replace(temperature=temperature)
                states = [solve(latest, rsb=k) for k in (0, 1, 2, 4, "full")]
                if any(
                    b.free_energy < a.free_energy - a.error - b.error for a, b in pairwise(states)
                ):
                    return f"f falls with k: {latest}"
                if any(state.entropy < 0 and not state.approximate for state in states):
                    return f"an exact entropy is negative: {latest}"
    except (ConvergenceError, Warning) as error:
        return f"{error} {latest}, rsb={rsb}"
    return ""
