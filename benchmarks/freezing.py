"""Random machines with sparse hidden units, which may freeze by a jump."""

import warnings
from itertools import pairwise

import numpy as np

from phasediag import ConvergenceError, Machine, boundary, solve

THEORIES = (0, 1, "full")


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


def check_freezing(seed: int) -> str:
    """The fault, if f jumps across an exact line, falls with k, or has a negative exact entropy."""
    rng, rsb = np.random.default_rng([10, seed]), THEORIES[seed % len(THEORIES)]
    machine = latest = random_sparse(rng)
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
