"""Error against time for each way of taking the averages, and the limits that `auto` keeps to.

python -m benchmarks.quadrature [PICTURE]
"""

import sys
from functools import partial
from pathlib import Path

import mpmath
import numba
import numpy as np
from matplotlib.axes import Axes
from scipy.integrate import quad
from scipy.optimize import fsolve

from benchmarks.timing import Call, ratios, turns
from phasediag import Machine, refine, solve
from phasediag.plotting.style import COLOURS, new_figure, save_figure
from phasediag.runtime.files import stamp
from phasediag.runtime.jit import call_routine
from phasediag.theory.layered.parameters import pack
from phasediag.theory.records import Room
from phasediag.theory.symmetric.quadrature import AUTO_RULES, MOST_FOR_TWO_VALUES, Rule, make_rule
from phasediag.theory.symmetric.theory import ReplicaSymmetric

POINTS = {"warm": 1.9, "cold": 0.1}  # T, of an RBM with w = 2, σ = 1 and κ = 1/2.
NODES = (4, 8, 16, 32, 64, 100, 200, 400, 1000)


def with_scipy(machine: Machine, tolerance: float) -> np.ndarray:
    """m, m̄, q and q̄ by adaptive quadrature inside a general root finder."""
    w, t, ratio = machine.bond_w.item(), machine.temperature, np.sqrt(machine.kappa)

    def layer(m: float, q: float, r: float) -> tuple[float, float]:
        spread = np.sqrt((r * w * m) ** 2 + r * abs(q)) / t
        half = quad(
            lambda z: np.tanh(spread * z) ** 2 * np.exp(-z * z / 2),
            0,
            9,
            (),
            0,
            tolerance,
            tolerance,
        )
        q = half[0] * np.sqrt(2 / np.pi)
        return r * w * m * (1 - q) / t, q

    def residual(x: np.ndarray) -> np.ndarray:
        (m, q), (m_bar, q_bar) = layer(x[1], x[3], ratio), layer(x[0], x[2], 1 / ratio)
        return np.array([m, m_bar, q, q_bar]) - x

    return fsolve(residual, [0.6, 0.6, 0.8, 0.8], xtol=tolerance, full_output=True)[0]


def with_kernels(machine: Machine, *rule: object) -> tuple[Call, np.ndarray]:
    """One descent from the same start, and its result."""
    theory = ReplicaSymmetric(machine, make_rule(machine, *rule))
    descend = partial(theory.relax, pack(machine), theory.start(0.6, q=0.8))
    found = descend()
    return descend, np.full(4, np.nan) if found is None else found.x[[2, 5, 0, 4]]


def plot_point(ax: Axes, name: str, machine: Machine) -> None:
    precise = refine(solve(machine), digits=20)
    exact = np.array([precise.m[0][0], precise.m_bar[0][0], *precise.q], dtype=float)
    methods = {
        "Gauss–Hermite, 4 to 1,000 nodes": [with_kernels(machine, "hermite", n) for n in NODES],
        "Fourier": [with_kernels(machine, "fourier")],
        "quad and fsolve, tolerance 1e-3 to 1e-12": [
            (partial(with_scipy, machine, e), with_scipy(machine, e))
            for e in (1e-3, 1e-6, 1e-9, 1e-12)
        ],
    }
    calls = [call for runs in methods.values() for call, _ in runs]
    seconds = dict(zip(calls, turns(calls, 15).min(axis=0), strict=True))
    for (label, runs), colour, marker in zip(methods.items(), COLOURS, "o*s", strict=False):
        errors = [max(np.abs(values - exact).max(), 1e-16) for _, values in runs]
        size = 12 if marker == "*" else 4
        times = [seconds[call] for call, _ in runs]
        ax.loglog(times, errors, marker=marker, ms=size, color=colour, label=label)
    ax.set(title=f"{name}: $T={machine.temperature}$", xlabel="seconds for one solution")


def spin_room(rule: Rule) -> Room:
    """A room whose first layer holds spins at T = 1."""
    machine = Machine(temperature=1)
    theory = ReplicaSymmetric(machine, rule)
    theory.relax(pack(machine), theory.start(0.0))
    return theory.solver.room


@numba.njit
def _quartic(room: Room, mean: float, spread: float, repeats: int) -> float:
    """E sech⁴ over a Gaussian field."""
    for _ in range(repeats):
        call_routine(room.layers[0].over_gaussian, (room, 0, mean, spread**2, 0))
    return room.averages[0].replicon


def widest(rule: Rule) -> float:
    """The largest β × standard deviation at which E sech⁴ is within 1e-15, for two means."""
    room = spin_room(rule)

    def error(mean: float, spread: float) -> float:
        exact = mpmath.quad(
            lambda z: mpmath.sech(mean + spread * z) ** 4 * mpmath.npdf(z), [-12, 0, 12]
        )
        return abs(_quartic(room, mean, spread, 1) - exact)

    low, high = 1e-4, 1.0
    with mpmath.workdps(20):
        while high > 1.03 * low:
            trial = np.sqrt(low * high)
            low, high = (
                (trial, high) if max(error(0.0, trial), error(0.3, trial)) < 1e-15 else (low, trial)
            )
    return low


def main(picture: Path) -> None:
    figure = new_figure(8, 3.6)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for ax, (name, temperature) in zip(panels, POINTS.items(), strict=True):
        plot_point(ax, name, Machine(w=2, kappa=0.5, temperature=temperature))
    panels[0].set_ylabel("largest error in the overlaps")
    figure.legend(
        handles=panels[0].lines, loc="outside lower center", ncols=3, frameon=False, fontsize=9
    )
    save_figure(figure, picture, stamp("benchmark", 1))

    print("| nodes | exact up to | time / Fourier's, at mean 0 | at mean 0.3 | `auto` up to |")
    print("|---|---|---|---|---|")
    fourier = make_rule(Machine(), "fourier")
    for nodes in (4, 8, 12, 16, 24, 32):
        rule = make_rule(Machine(), "hermite", nodes)
        spread = widest(rule)
        pairs = (
            [partial(_quartic, spin_room(r), mean, spread, 10_000) for r in (fourier, rule)]
            for mean in (0.0, 0.3)
        )
        costs = " | ".join(f"{ratios(turns(pair, 31))[0]:.2f}" for pair in pairs)
        taken = AUTO_RULES.get(nodes, "never")
        units = "" if nodes <= MOST_FOR_TWO_VALUES or taken == "never" else ", unless two-valued"
        print(f"| {nodes} | {spread:.3g} | {costs} | {taken}{units} |")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "quadrature.png"))
