"""The readings of a broken state, where they differ from what `bond` makes of its records."""

import math

import numpy as np

from phasediag.arrays import Array, Mask
from phasediag.theory import readings as read
from phasediag.theory.parisi.curve import last_tilt
from phasediag.theory.parisi.equations import SMOOTHING
from phasediag.theory.parisi.solver import BrokenSolver
from phasediag.theory.protocol import ERROR, FREE_ENERGY, SCALE
from phasediag.theory.tolerances import TOLERANCES

GRID_ERROR, STEPS_ERROR = 3e-9, 4e-8
"""What the grids leave in f, over the scale of energy, and a smooth rise's steps, over σ."""
LEAST_FOOT = 1e-5
"""A q₀ below this share of its step is all but marginal, and converges poorly."""
SWEPT = 3.0
"""The multiple of χ by which the top step must lower it, for a layer to count as unresolved."""
ROUGHNESS = 4.0
"""The steps of a rough rise leave at most about this times the rough part of the `_deficit`."""


def complete(solver: BrokenSolver) -> None:
    """Correct the readings of the solver's last state, if that is broken."""
    [own], point = solver.levels.staircase, solver.room.point[0]
    if not own["n_steps"]:
        return
    T, layers, readings = point["temperature"], solver.room.layers, solver.readings
    readings[read.BROKEN], sigma = 1, solver.room.bonds["sigma"].max()
    readings[read.F_ERROR] = readings[SCALE] * (readings[ERROR] + GRID_ERROR)
    if own["full"]:
        deficit, rough = _deficit(solver)
        readings[[FREE_ENERGY, read.ENERGY]] += deficit
        readings[read.F_ERROR] += STEPS_ERROR * sigma + ROUGHNESS * rough
        readings[read.FOOT], readings[read.AT_EIGENVALUE] = _foot(solver), point["at_eigenvalue"]
        settle_entropy(readings, T, ~layers["discrete"])
    else:
        jumps = not T and layers["jumps"].any()
        readings[read.AT_EIGENVALUE] = (
            math.inf if jumps else max(point["at_eigenvalue"], own["at_eigenvalue"])
        )
    y = last_tilt(solver) if own["full"] else solver.levels.tilts["y"][: own["n_steps"]].max()
    if T * y > 1:
        readings[ERROR] = math.inf


def replicons(solver: BrokenSolver) -> tuple[float, float]:
    """The AT eigenvalues of the lower and the upper level of the last state's one step."""
    return solver.levels.staircase["at_eigenvalue"][0], solver.room.point["at_eigenvalue"][0]


def step_margin(solver: BrokenSolver) -> float:
    """The larger of the `replicons`, less 1.

    With no field, a lower level with q₀ > 0 is unstable, but only by q₀². So q₀ is added.
    """
    point, levels = solver.room.point[0], solver.levels
    lower, upper = replicons(solver)
    if point["even"] and not point["strongest"]:
        lower += levels.feet["q"].sum() / levels.rises["e"][:, 0].sum() - LEAST_FOOT
    return min(max(lower, upper), 2) - 1


def settle_entropy(readings: Array, T: float, continuous: Mask) -> None:
    """In the full solution, the entropy of discrete units falls to 0 as T².

    Errors can take that entropy slightly below 0. If it is far below, the state is refused.
    """
    entropy = readings[read.ENTROPY]
    if not continuous.any() and (entropy < 0 or not T):
        readings[read.ENTROPY], readings[read.ENERGY] = 0.0, readings[FREE_ENERGY]
        readings[ERROR] = math.inf if entropy < -TOLERANCES.useless else readings[ERROR]


def marginal_chi(chi: Array, swept: Array, eigenvalue: Array, T: Array) -> Array:
    """The χ of a smooth rise, from that of its staircase, (point, layer).

    The top step of a cold layer may still sweep its units away from their jumps, which lowers χ by
    `swept`. A smooth rise would go on until the top's AT `eigenvalue`, ∝ √(χχ̃), is 1.
    """
    gapped = np.pad(swept > SWEPT * chi, ((0, 0), (1, 1)))
    power = np.where(gapped[:, :-2] | gapped[:, 2:], 1, 2)
    deeper = chi / np.fmax(eigenvalue, 1)[:, None] ** power * (T > 0)[:, None]
    return np.where(gapped[:, 1:-1], deeper, chi)


def _deficit(solver: BrokenSolver) -> tuple[float, float]:
    """By how much the f of a staircase lies below that of a smooth rise: Σ n E[φ″³] d⁵ y′²/1440.

    Also the same sum for the part of y′ that is too rough for the steps, which it leaves unknown.
    """
    first = solver.levels.staircase["first"][0]
    rises, y = solver.levels.rises[:, first:], solver.levels.tilts["y"][first:]
    weights = solver.room.layers["share"] @ (rises["cubic"] * rises["d"] ** 3)
    gaps = abs(np.diff(y))
    rough = gaps[1:-1] - np.sqrt(gaps[:-2] * gaps[2:])
    between = np.sqrt(abs(weights[1:-2] * weights[2:-1]))
    return weights[1:-1] @ (gaps[1:] * gaps[:-1]) / 1440, between @ rough**2 / 1440


def _foot(solver: BrokenSolver) -> float:
    """By what share of its first rise a staircase's q₀ lies above the least q of the smooth rise.

    In a weak field h, Γ = E φ′² is h² + λq + cq³ at the foot. The rise begins where Γ = q and
    Γ′ = 1, so at q³ = h²/2c. The staircase gives h² and c, though its first step is far taller.
    Layers that have not yet begun to rise have no say.
    """
    point, shares, levels = solver.room.point[0], solver.room.layers["share"], solver.levels
    if levels.staircase["jump"][0]:
        return 0.0
    if point["even"] and not point["strongest"]:
        return math.inf
    first, weights = levels.rises[:, 0], shares * levels.rises["d"][:, 0]
    weights = weights * (first["weight"] > SMOOTHING * first["weight"].max())
    q, rise = weights @ levels.feet["q"], weights @ first["e"]
    curvature = 2 * levels.tilts["y"][0] * (weights @ (first["cubic"] * first["d"] ** 2)) / rise**2
    excess = weights @ levels.feet["image"] / q - weights @ (first["replicon"] * first["d"]) / rise
    cubed = 1 + 3 * excess * (q + rise / 2) / (curvature * q * q)
    return max((1 - float(np.cbrt(max(cubed, 0)))) * q / rise, -1.0)
