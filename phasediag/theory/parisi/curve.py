"""The smooth q(y) that a staircase stands for.

Along a marginal rise, R = E φ″² changes by (E φ‴² − 2y E φ″³) dΔ in each layer, and the AT
eigenvalue stays 1. So y = Σ n dΔ³ E φ‴² / 2 Σ n dΔ³ E φ″³.
"""

import math

import numpy as np

from phasediag.arrays import Array
from phasediag.theory.parisi.solver import BrokenSolver

CORNERS_PER_STEP = 8


def last_tilt(solver: BrokenSolver) -> float:
    """The y at the top of the solver's last state, where its plateau begins."""
    d, feet = solver.levels.rises["d"][:, -1], solver.levels.feet
    weights = solver.room.layers["share"] * (d / d.max()) ** 3
    return float(weights @ feet["third"] / (2 * weights @ feet["cubic"]))


def _marginal_tilts(solver: BrokenSolver) -> Array:
    """The mean y of the smooth rise over each step, (step,).

    Where the steps differ much in height, their own y stray from it. R shows by how much.
    """
    rises, tops = solver.levels.rises, solver.room.averages["replicon"][:-1]
    replicons = np.column_stack([rises["replicon"], tops])
    cubics = np.column_stack([rises["cubic"], solver.levels.feet["cubic"]])
    weights = solver.room.layers["share"][:, None] * (rises["d"] / rises["d"].max(axis=0)) ** 2
    by_y = (weights * rises["d"] * (cubics[:, 1:] + cubics[:, :-1])).sum(axis=0)
    return solver.levels.tilts["y"] + (weights * np.diff(replicons)).sum(axis=0) / by_y


def smooth_curve(
    solver: BrokenSolver, levels: Array, q_min: Array, thermal: Array
) -> tuple[Array, Array]:
    """The corners of q(y) in the solver's last state: y, (corner,), and q, (layer, corner).

    `levels` are those of its rise, (layer, level), and `thermal` is each layer's Q − q. With ℓ²
    for the sum of the layers' Q − q(y), y grows towards a cold top as 1/ℓ. So ∫ y dq is a spline
    in ℓ.
    """
    from scipy.interpolate import CubicSpline

    top, rises = last_tilt(solver), np.diff(levels).sum(axis=0)
    ell = np.sqrt(thermal.sum() + (levels[:, -1:] - levels).sum(axis=0))
    foot = math.sqrt(thermal.sum() + (levels[:, -1] - q_min).sum())
    places = np.arange(CORNERS_PER_STEP * len(rises) + 1) / CORNERS_PER_STEP
    fine = np.interp(places, np.arange(len(ell)), np.r_[foot, ell[1:]])
    fine[-1] = fine[-1] or 1e-3 * fine[-2]
    y = np.full(len(fine), top)
    if np.diff(ell).all():
        integral = np.r_[0, np.cumsum(_marginal_tilts(solver)[-len(rises) :] * rises)]
        y[:-1] = (CubicSpline(-ell, integral)(-fine, 1) / (2 * fine))[:-1]
    ends = np.column_stack([q_min, levels[:, 1:]])
    q = np.array([np.interp(-(fine**2), -(np.r_[foot, ell[1:]] ** 2), row) for row in ends])
    q[:, -1] = levels[:, -1]
    return np.maximum.accumulate(np.clip(y, 0, top)), q
