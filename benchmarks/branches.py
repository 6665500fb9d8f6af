"""Random windows that hold a first-order line, and what must hold for their metastable states."""

import warnings
from collections.abc import Callable

import numpy as np

from benchmarks.random_machines import random_general, random_machine, random_window
from phasediag import Diagram, Machine, diagram, scan, solve, stable_states
from phasediag.api.choice import Choice
from phasediag.continuation.geometry import nearest
from phasediag.equilibrium.search import search, search_widely
from phasediag.equilibrium.ties import representatives
from phasediag.model.axes import Axis, moved
from phasediag.theory.layered.parameters import pack

PROBES = 30
AWAY = 2e-4  # From the lines, as a fraction of the window.


def is_away(traced: Diagram, u: complex) -> bool:
    """Whether a point of the unit square is clear of a diagram's lines."""
    x, y = traced.x_axis, traced.y_axis
    lines = (x.fraction(line.x) + 1j * y.fraction(line.y) for line in traced.lines)
    return all(nearest(points, u)[2] > AWAY for points in lines)


def random_retrieving(rng: np.random.Generator, relu: float = 0.6) -> tuple[Machine, Axis, Axis]:
    """A machine like Hopfield's or, with some chance, like Tubiana and Monasson's; and two axes."""
    retrieved = int(rng.choice([1, 4, 8] if relu else [1, 3]))
    if rng.random() > relu:
        law = rng.choice(["binary", "uniform", f"sparse:{rng.uniform(0.5, 1):.3f}"])
        machine = Machine.named("hopfield", law=str(law), retrieved=retrieved)
        hottest = rng.uniform(0.5, 1.5)
        return machine, Axis("kappa", 1e-3, rng.uniform(0.03, 0.2)), Axis("temperature", 0, hottest)
    law, bias = f"sparse:{rng.uniform(0.08, 0.5):.3f}", rng.uniform([-0.26, -2.5], [-0.15, -1.5])
    machine = Machine.named("tubiana-monasson", law=law, retrieved=retrieved, bias=bias)
    axes = [
        Axis("bias0", -rng.uniform(0.3, 3), 0),
        Axis("temperature", 0.02, rng.uniform(0.15, 1)),
        Axis("p", 0.1, 0.6),
        Axis("kappa", 0.02, 1),
    ]
    first, second = rng.permutation(len(axes))[:2]
    return machine, axes[first], axes[second]


def random_jump(rng: np.random.Generator) -> tuple[Machine, Axis, Axis]:
    """A machine of one mode, or one that retrieves, whose window has a first-order line."""
    draw: Callable[..., Machine] | None = [random_machine, random_general, None][rng.integers(3)]
    while True:
        if draw is None:
            machine, x, y = random_retrieving(rng, relu=0)
        else:
            machine = draw(rng, most_bonds=2, most_modes=1)
            x, y = random_window(rng, machine)
        if any(len(_phases(machine, _values(x, y, u))) > 1 for u in rng.random((8, 2)) @ [1, 1j]):
            return machine, x, y


def _values(x: Axis, y: Axis, u: complex) -> dict[str, float]:
    return {x.name: float(x.value(u.real)), y.name: float(y.value(u.imag))}


def _phases(machine: Machine, at: dict[str, float], find: Callable = search) -> list[str]:
    """Those of the stable states at a point, least f first."""
    theory = Choice(point := moved(machine, **at), "auto", None, 0).theory
    return [
        theory.phase(state.label) for state in representatives(theory, find(theory, pack(point)))
    ]


def check_metastable(seed: int) -> str:
    """The fault, if a diagram with spinodals is incomplete, or differs from `stable_states`.

    With one mode on one or two bonds, every state of a phase that is shaded must be shaded too.
    """
    rng = np.random.default_rng([11, seed])
    with warnings.catch_warnings(action="ignore"):
        machine, x, y = random_jump(rng)
        case, traced = (
            f"{machine}, {tuple(x)}, {tuple(y)}",
            diagram(machine, x, y, spinodals=True, workers=1),
        )
        if not traced.complete:
            return f"incomplete: {case}"
        shaded = {
            region.phase
            for region in traced.metastable or ()
            if machine.n_overlaps * machine.n_bonds <= 2
        }
        for u in rng.random((PROBES, 2)) @ [1, 1j]:
            claimed = {*traced.metastable_at(*(at := _values(x, y, u)).values())}
            if not claimed <= (listed := {*_phases(machine, at)[1:]}):
                listed = {*_phases(machine, at, search_widely)[1:]}
            if is_away(traced, u) and not listed & shaded <= claimed <= listed:
                return f"{claimed} for {listed} at {at}: {case}"
    return ""


def check_branch(seed: int) -> str:
    """The fault, if the diagram of a metastable state's branch differs from a coarse scan of it."""
    rng = np.random.default_rng([12, seed])
    with warnings.catch_warnings(action="ignore"):
        machine, x, y = random_jump(rng)
        while len(_phases(machine, at := _values(x, y, complex(*rng.random(2))))) < 2:
            pass
        states = stable_states(moved(machine, **at))
        start = states[rng.integers(len(states))]
        case = f"{start.phase} {start.condensed_modes} at {at}: {machine}, {tuple(x)}, {tuple(y)}"
        if not (traced := diagram(machine, x, y, start=start, workers=1)).complete:
            return f"incomplete: {case}"
        fractions = np.r_[0.001, rng.random(4), 0.999]
        values = {axis.name: np.r_[axis.value(fractions), at[axis.name]] for axis in (x, y)}
        grid = scan(machine, start=start, workers=1, **values)
        if abs(grid.free_energy[-1, -1] - solve(start.machine, start=start).free_energy) > 1e-9:
            return f"it has left its start: {case}"
        for i, j in np.ndindex(len(fractions), len(fractions)):
            place = values[x.name][i], values[y.name][j]
            phases = grid.phase[i, j].item(), traced.phase_at(*place)
            if is_away(traced, complex(fractions[i], fractions[j])) and len({*phases}) > 1:
                return f"{phases} at {place}: {case}"
    return ""
