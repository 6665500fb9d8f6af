"""Try the solver and the tracer on random machines, and print every fault.

    python -m benchmarks.stress [--machines 10000] [--diagrams 200] [--first 0]

Case i is seeded by i, so `--first i --machines 1 --diagrams 0` repeats it.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.random_machines import random_machine, random_window
from phasediag import ConvergenceError, Diagram, diagram, solve
from phasediag.continuation.geometry import nearest
from phasediag.model.axes import moved
from phasediag.saddle.solver import Solver

STARTS = 50
PROBES = 40
AWAY = 2e-4  # From the lines, as a fraction of the window.


def check_machine(seed: int) -> str:
    """The fault, if `solve` fails or warns, or a random start finds a lower stable state."""
    rng = np.random.default_rng([1, seed])
    machine = random_machine(rng)
    with warnings.catch_warnings(action="error"):
        try:
            state = solve(machine)
        except (ConvergenceError, Warning) as error:
            return f"{error} {machine}"
    solver, shape = Solver(machine), state.m.shape
    for _ in range(STARTS):
        chosen = rng.random(shape) < rng.uniform(0.1, 1)
        signs = rng.choice([-1, 1], shape) if rng.random() < 0.3 else 1
        start = solver.start(*(chosen * signs * rng.random((2, *shape))))
        start[:, 0] = rng.random(len(start))
        found = solver.relax(start)
        if found is not None and found.free_energy < state.free_energy - 1e-9:
            return f"beaten by {state.free_energy - found.free_energy:.1e}: {machine}"
    return ""


def check_diagram(seed: int) -> str:
    """The fault, if the diagram is incomplete or differs from `solve` at a random point."""
    rng = np.random.default_rng([2, seed])
    machine = random_machine(rng, most_bonds=4, most_modes=3)
    x, y = random_window(rng, machine)
    with warnings.catch_warnings(action="ignore"):
        traced = diagram(machine, x, y, workers=1)
        if not traced.complete:
            return f"incomplete: {machine}, {tuple(x)}, {tuple(y)}"
        for u in rng.random((PROBES, 2)) @ [1, 1j]:
            at = {x.name: x.value(u.real), y.name: y.value(u.imag)}
            if (
                _away(traced, u)
                and traced.phase_at(*at.values()) != solve(moved(machine, **at)).phase
            ):
                return f"wrong at {at}: {machine}, {tuple(x)}, {tuple(y)}"
    return ""


def _away(traced: Diagram, u: complex) -> bool:
    x, y = traced.x_axis, traced.y_axis
    lines = (x.fraction(line.x) + 1j * y.fraction(line.y) for line in traced.lines)
    return all(nearest(points, u)[2] > AWAY for points in lines)


def _timed(check: Callable[[int], str], seed: int) -> tuple[str, float]:
    began = time.process_time()
    return check(seed), time.process_time() - began


def run(name: str, check: Callable[[int], str], seeds: range) -> int:
    """Print each fault and a summary. Return the number of faults."""
    faults, seconds = 0, []
    with ProcessPoolExecutor() as pool:
        results = pool.map(_timed, [check] * len(seeds), seeds)
        for seed, (fault, spent) in zip(seeds, results, strict=True):
            seconds.append(spent)
            if fault:
                faults += 1
                print(f"{name} {seed}: {fault}", flush=True)
    if seeds:
        print(
            f"{len(seeds):,} {name}s, {faults} with a fault. CPU seconds per case: median "
            f"{np.median(seconds):.3f}, most {max(seconds):.1f} (case {seeds[np.argmax(seconds)]})."
        )
    return faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--machines", 10_000), ("--diagrams", 200), ("--first", 0)):
        parser.add_argument(flag, type=int, default=default)
    asked = parser.parse_args()
    diagram()  # Compile once, before the workers start.
    total = run("machine", check_machine, range(asked.first, asked.first + asked.machines))
    total += run("diagram", check_diagram, range(asked.first, asked.first + asked.diagrams))
    sys.exit(1 if total else 0)
