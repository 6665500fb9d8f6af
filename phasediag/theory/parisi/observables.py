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

GRID_ERROR, STEPS_ERROR = 2e-9, 4e-8
"""What the grids leave in f, as a fraction of the largest σ, and what a smooth rise's steps do."""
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
    readings[read.F_ERROR] = readings[SCALE] * readings[ERROR] + GRID_ERROR * sigma
    if own["full"]:
        deficit, rough = _deficit(solver)
        readings[[FREE_ENERGY, read.ENERGY]] += deficit
        readings[read.F_ERROR] += STEPS_ERROR * sigma + ROUGHNESS * rough
        readings[read.FOOT] = _foot(solver)
        _deepen_gaps(solver)
        make_marginal(readings, T, ~layers["discrete"])
    else:
        jumps = not T and layers["jumps"].any()
        readings[read.AT_EIGENVALUE] = (
            math.inf if jumps else max(point["at_eigenvalue"], own["at_eigenvalue"])
        )
    if T * (last_tilt(solver) if own["full"] else solver.levels.tilts["y"].max()) > 1:
        readings[ERROR] = math.inf


def make_marginal(readings: Array, T: float, continuous: Mask) -> None:
    """The full solution's AT eigenvalue is 1, and the entropy of discrete units falls to 0 as T².

    Errors can take that entropy slightly below 0. If it is far below, the state is refused.
    """
    readings[read.AT_EIGENVALUE], entropy = 1, readings[read.ENTROPY]
    if not continuous.any() and (entropy < 0 or not T):
        readings[read.ENTROPY], readings[read.ENERGY] = 0.0, readings[FREE_ENERGY]
        readings[ERROR] = math.inf if entropy < -TOLERANCES.useless else readings[ERROR]


def _deepen_gaps(solver: BrokenSolver) -> None:
    """Correct the χ of each cold layer whose top step still sweeps units away from their jumps.

    A smooth rise would go on until the AT eigenvalue is 1. That goes as the root of χχ̃.
    """
    point, chi, levels = solver.room.point[0], read.of_layers(solver.readings).chi, solver.levels
    swept = levels.tilts["y"][-1] * levels.rises["e"][:, -1] > SWEPT * chi
    gapped = np.pad(swept & solver.room.layers["discrete"], 1)
    power = np.where(gapped[:-2] | gapped[2:], 1, 2)
    deeper = chi / max(point["at_eigenvalue"], 1) ** power * (point["temperature"] > 0)
    chi[:] = np.where(gapped[1:-1], deeper, chi)


def _deficit(solver: BrokenSolver) -> tuple[float, float]:
    """By how much the f of a staircase lies below that of a smooth rise: Σ n E[φ″³] d⁵ y′²/1440.

    Also the same sum for the part of y′ that is too rough for the steps, which it leaves unknown.
    """
    rises, y = solver.levels.rises, solver.levels.tilts["y"]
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
    if point["even"] and not point["strongest"]:
        return math.inf
    first, weights = levels.rises[:, 0], shares * levels.rises["d"][:, 0]
    weights = weights * (first["weight"] > SMOOTHING * first["weight"].max())
    q, rise = weights @ levels.feet["q"], weights @ first["e"]
    curvature = 2 * levels.tilts["y"][0] * (weights @ (first["cubic"] * first["d"] ** 2)) / rise**2
    excess = weights @ levels.feet["image"] / q - weights @ (first["replicon"] * first["d"]) / rise
    cubed = 1 + 3 * excess * (q + rise / 2) / (curvature * q * q)
    return max((1 - float(np.cbrt(max(cubed, 0)))) * q / rise, -1.0)
