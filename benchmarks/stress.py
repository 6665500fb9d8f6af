"""Try the solver and the tracer on random machines, and print every fault.

    python -m benchmarks.stress [--machines 10000] [--diagrams 200] [--mixtures 2000] [--scans 100]
        [--zooms 100] [--glasses 500] [--broken-diagrams 20] [--broken-zooms 20] [--lines 100]
        [--general-machines 400] [--general-diagrams 40] [--general-glasses 40]
        [--biased-diagrams 20] [--freezings 60] [--deep-freezings 30] [--retrieving-scans 40]
        [--metastable-diagrams 100] [--branches 100] [--pieced-machines 400]
        [--pieced-diagrams 40]

Case i is seeded by i, and `--first i` begins there. Set a count to 0 to leave that part out.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from scipy.ndimage import binary_dilation
from xarray import Dataset

from benchmarks.branches import check_branch, check_metastable, is_away, random_retrieving
from benchmarks.broken import (
    DIAGRAM_THEORIES,
    TOO_FEW_COLUMNS,
    check_beside_line,
    check_broken,
    check_broken_units,
    random_biased,
    random_broken_window,
)
from benchmarks.freezing import check_freezing, random_deep_sparse
from benchmarks.random_machines import (
    random_general,
    random_machine,
    random_mixture,
    random_pieced,
    random_window,
)
from benchmarks.zooms import zoom_faults
from phasediag import ConvergenceError, InputError, Machine, boundary, diagram, scan, solve
from phasediag.arrays import Array
from phasediag.model.axes import Axis, moved
from phasediag.model.breaking import Rsb
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.theory import ReplicaSymmetric

STARTS, GENERAL_STARTS = 50, 15
PROBES = 40


def check_machine(
    seed: int, draw: Callable[[np.random.Generator], Machine] = random_machine
) -> str:
    """The fault, if `solve` fails or warns, or a random start finds a lower stable state."""
    rng = np.random.default_rng([1, seed])
    machine = draw(rng)
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", TOO_FEW_COLUMNS)
        try:
            state = solve(machine)
        except (ConvergenceError, Warning) as error:
            return f"{error} {machine}"
    theory, theta, shape = ReplicaSymmetric(machine), pack(machine), state.m.shape
    for _ in range(STARTS if machine.all_spins else GENERAL_STARTS):
        chosen = rng.random(shape) < rng.uniform(0.1, 1)
        signs = rng.choice([-1, 1], shape) if rng.random() < 0.3 else 1
        start = theory.start(chosen * signs * rng.random((2, *shape)), rng.random(theory.layers))
        if not machine.all_spins:  # Its values can be far above 1, and χ is an unknown too.
            theory.table(start)[:, -1] = rng.random(theory.layers) * rng.integers(2)
            start *= rng.choice([0.3, 1, 3])
        found = theory.relax(theta, start)
        if found is not None and found.free_energy < state.free_energy - 1e-9:
            return f"beaten by {state.free_energy - found.free_energy:.1e}: {machine}"
    return ""


def check_diagram(seed: int) -> str:
    """The fault of a random replica-symmetric diagram."""
    rng = np.random.default_rng([2, seed])
    machine = random_machine(rng, most_bonds=4, most_modes=3)
    return _diagram_fault(rng, machine, *random_window(rng, machine))


def check_general_diagram(seed: int) -> str:
    """The fault of a random diagram of a machine with any units."""
    rng = np.random.default_rng([7, seed])
    machine = random_general(rng, most_bonds=2, most_modes=2)
    return _diagram_fault(rng, machine, *random_window(rng, machine))


def check_pieced_diagram(seed: int) -> str:
    """The fault of a random diagram of a machine with pieces, a law per layer, or fields."""
    rng = np.random.default_rng([26, seed])
    machine = random_pieced(rng, most_bonds=2, most_modes=2)
    return _diagram_fault(rng, machine, *random_window(rng, machine, pieced=True))


def check_broken_diagram(seed: int, draw: Callable[..., Machine] = random_machine) -> str:
    """The fault of a random diagram that reaches past the AT line."""
    rng = np.random.default_rng([6, seed])
    rsb = DIAGRAM_THEORIES[seed % len(DIAGRAM_THEORIES)]
    return _diagram_fault(rng, *random_broken_window(rng, draw), rsb)


def _diagram_fault(
    rng: np.random.Generator, machine: Machine, x: Axis, y: Axis, rsb: Rsb = 0
) -> str:
    """The fault, if the diagram is incomplete or differs from `solve` at a random point."""
    case = f"{machine}, {tuple(x)}, {tuple(y)}, rsb={rsb}"
    with warnings.catch_warnings(action="ignore"):
        traced = diagram(machine, x, y, rsb=rsb, workers=1)
        if not traced.complete:
            return f"incomplete: {case}"
        for u in rng.random((PROBES, 2)) @ [1, 1j]:
            at = {x.name: x.value(u.real), y.name: y.value(u.imag)}
            try:
                phase = solve(moved(machine, **at), rsb=rsb).phase
            except InputError:
                phase = "unbounded"
            except ConvergenceError:
                return f"no solution at {at}: {case}"
            if is_away(traced, u) and traced.phase_at(*at.values()) != phase:
                return f"wrong at {at}: {case}"
    return ""


def check_zoom(seed: int) -> str:
    """The fault, if a zoom on one of a diagram's special points differs from the wide window."""
    rng = np.random.default_rng([4, seed])
    while True:
        machine = random_machine(rng, most_bonds=2, most_modes=1)
        if machine.n_bonds > 1 and not machine.mode_rho.all():
            continue  # Its bonds compete where their order is faint: see the manual's limits.
        with warnings.catch_warnings(action="ignore"):
            wide = diagram(machine, *random_window(rng, machine), workers=1)
        if wide.complete and wide.points:
            point = wide.points[rng.integers(len(wide.points))]
            return next(filter(None, zoom_faults(wide, point, rng)), "")


def check_broken_zoom(seed: int) -> str:
    """The same for a diagram that reaches past the AT line."""
    rng, rsb = np.random.default_rng([9, seed]), DIAGRAM_THEORIES[seed % len(DIAGRAM_THEORIES)]
    while True:
        machine, x, y = random_broken_window(rng)
        if machine.n_bonds > 1 and not machine.mode_rho.all():
            continue
        with warnings.catch_warnings(action="ignore"):
            if diagram(machine, x, y, workers=1).points:
                wide = diagram(machine, x, y, rsb=rsb, workers=1)
                if not wide.complete:
                    return f"incomplete: {machine}, {tuple(x)}, {tuple(y)}, rsb={rsb}"
                if wide.points:
                    point = wide.points[rng.integers(len(wide.points))]
                    return next(filter(None, zoom_faults(wide, point, rng)), "")


def check_scan(seed: int) -> str:
    """The fault of a 60 × 60 scan."""
    rng = np.random.default_rng([3, seed])
    machine = random_machine(rng, most_bonds=4, most_modes=3)
    return _scan_fault(rng, machine, random_window(rng, machine), 60)


def check_retrieving_scan(seed: int) -> str:
    """The fault of a 30 × 30 scan of a machine that retrieves."""
    rng = np.random.default_rng([10, seed])
    machine, *axes = random_retrieving(rng)
    return _scan_fault(rng, machine, axes, 30)


def _scan_fault(
    rng: np.random.Generator, machine: Machine, window: Sequence[Axis], side: int
) -> str:
    """Whether a scan has a hole, or is above `solve` at a random point or one near a jump."""
    axes = {axis.name: axis.value(np.linspace(0, 1, side)) for axis in window}
    case = f"{machine}, {', '.join(str(tuple(axis)) for axis in window)}"
    with warnings.catch_warnings(action="ignore"):
        grid = scan(machine, workers=1, variables="converged,free_energy,m,q", **axes)
        if not grid.converged.all():
            return f"not converged: {case}"
        for place in [*rng.integers(side, size=(PROBES, 2)), *_near_a_jump(grid)]:
            at = {name: values[i] for (name, values), i in zip(axes.items(), place, strict=True)}
            if grid.free_energy[tuple(place)] > solve(moved(machine, **at)).free_energy + 1e-9:
                return f"wrong at {at}: {case}"
    return ""


def _near_a_jump(grid: Dataset) -> Array:
    """The places within two points of where some overlap leaves its trend, (point, axis)."""
    sizes = np.dstack([np.sort(abs(grid.m.values)).reshape(*grid.q.shape[:2], -1), grid.q[..., :1]])
    bends = (np.gradient(np.gradient(sizes, axis=axis), axis=axis) for axis in (0, 1))
    return np.argwhere(binary_dilation((abs(np.dstack([*bends])) > 0.01).any(axis=-1)))


def _timed(check: Callable[[int], str], seed: int) -> tuple[str, float]:
    began = time.process_time()
    return check(seed), time.process_time() - began


def plural(name: str) -> str:
    return name + ("es" if name.endswith(("s", "ch")) else "s")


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
            f"{len(seeds):,} {plural(name)}, {faults} with a fault. CPU seconds per case: median "
            f"{np.median(seconds):.3f}, most {max(seconds):.1f} (case {seeds[np.argmax(seconds)]})."
        )
    return faults


PARTS = {
    "machine": (check_machine, 10_000),
    "diagram": (check_diagram, 200),
    "mixture": (partial(check_machine, draw=random_mixture), 2000),
    "scan": (check_scan, 100),
    "retrieving-scan": (check_retrieving_scan, 40),
    "metastable-diagram": (check_metastable, 100),
    "branch": (check_branch, 100),
    "zoom": (check_zoom, 100),
    "glass": (check_broken, 500),
    "broken-diagram": (check_broken_diagram, 20),
    "broken-zoom": (check_broken_zoom, 20),
    "line": (check_beside_line, 100),
    "general-machine": (partial(check_machine, draw=random_general), 400),
    "pieced-machine": (partial(check_machine, draw=random_pieced), 400),
    "pieced-diagram": (check_pieced_diagram, 40),
    "general-diagram": (check_general_diagram, 40),
    "general-glass": (check_broken_units, 40),
    "biased-diagram": (partial(check_broken_diagram, draw=random_biased), 20),
    "freezing": (check_freezing, 60),
    "deep-freezing": (partial(check_freezing, draw=random_deep_sparse, theories=(0, 1)), 30),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    for name, (_, count) in PARTS.items():
        parser.add_argument(f"--{plural(name)}", dest=name, type=int, default=count)
    asked = vars(parser.parse_args())
    for units, rsb in product(("spin", "bernoulli"), (0, 1)):  # Compile before the workers start.
        boundary(Machine(units=units, temperature=0.05), ("w", 0, 3), rsb=rsb)
    seeds = {name: range(asked["first"], asked["first"] + asked[name]) for name in PARTS}
    sys.exit(1 if sum(run(name, check, seeds[name]) for name, (check, _) in PARTS.items()) else 0)
