"""The Gaussian RBM: E = v²/2σ_v² + h²/2σ_h² − vᵀWh, which learns principal components."""

import warnings
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning, InputError
from phasediag.learning.learner import (
    History,
    Learner,
    Result,
    checked_epochs,
    checked_hidden,
    checked_scale,
)
from phasediag.learning.principal import alignment, covariance, principal_axes
from phasediag.runtime.resources import require_memory

TOLERANCE = 1e-9
MAX_VARIANCE_RATIO = 1e12


def example(rng: np.random.Generator) -> Array:
    """4,000 normal samples in 8 dimensions, with four variances above 1 and four below."""
    rotation = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    variances = np.array([6, 3.5, 2.2, 1.5, 0.8, 0.6, 0.4, 0.2])
    return rng.normal(size=(4000, 8)) * np.sqrt(variances) @ rotation


class GaussianRBM(Learner):
    """Follows the gradient flow of the exact likelihood, on centred data of covariance C.

    With X = σ_v σ_h W the log-likelihood is ½ tr XᵀCX/σ_v² + ½ ln det(1 − XᵀX) + constant. An
    update is explicit in the first term and implicit in the second. It therefore never leaves
    σ_v σ_h w < 1, and raises the likelihood however long its time step is. That step is `rate`
    times the time gone by, so modes whose variances differ by orders of magnitude all converge.
    """

    name = "gaussian"

    def __init__(
        self,
        data: Array,
        *,
        hidden: int | None = None,
        epochs: int = 50_000,
        rate: float = 0.002,
        sigma_v: float = 1.0,
        sigma_h: float = 1.0,
        seed: int = 0,
    ) -> None:
        super().__init__(seed)
        self.data, self.steps = data, checked_epochs(epochs)
        visible = data.shape[1]
        hidden = checked_hidden(min(visible, 32) if hidden is None else hidden)
        require_memory(48 * visible * hidden, "the weights", "Give fewer hidden units.")
        self.rate = checked_scale("rate", rate)
        self.sigma_v = checked_scale("sigma_v", sigma_v)
        self.sigma_h = checked_scale("sigma_h", sigma_h)
        self.settings = {"hidden": hidden, "rate": rate, "sigma_v": sigma_v, "sigma_h": sigma_h}
        self.covariance = covariance(data) / self.sigma_v**2
        self.variances, self.axes = principal_axes(self.covariance)
        if self.variances[0] > MAX_VARIANCE_RATIO:
            raise InputError(
                f"the data's variance is {self.variances[0]:.1e} σ_v², and the limit is "
                f"{MAX_VARIANCE_RATIO:g}. Rescale the data, or raise sigma_v."
            )
        self.start = 1e-3 * self.random(0).normal(size=(visible, hidden)) / np.sqrt(hidden)
        self.state = {"x": self.start.copy(), "time": np.zeros(())}

    def update(self, step: int) -> bool:
        x, time = self.state["x"], self.state["time"]
        dt = min(self.rate * (time + 1 / max(self.variances[0], 1)), 1e6)
        u, pulled, vt = np.linalg.svd(x + dt * self.covariance @ x, full_matrices=False)
        change = u * _pushed_back(pulled, dt) @ vt - x
        x += change
        time += dt
        return bool(np.abs(change).max() < TOLERANCE * min(dt, 1))

    def observe(self) -> dict[str, Any]:
        strengths, cosines = alignment(self.state["x"], self.axes)
        return {
            "time": self.state["time"] / (self.sigma_v * self.sigma_h) ** 2,
            "singular_values": strengths / (self.sigma_v * self.sigma_h),
            "alignment": cosines,
        }

    def result(self, history: History, converged: bool) -> Result:
        if not converged:
            warnings.warn(
                f"the weights were still changing after {self.steps:,} epochs. Give more epochs.",
                AccuracyWarning,
                stacklevel=2,
            )
        scale, w = self.sigma_v * self.sigma_h, history["singular_values"][-1]
        c = self.variances[: len(w)]
        # While W is small, mode α grows from the part of Wᵀu_α that no stronger mode takes.
        seeds = np.abs(np.diag(np.linalg.qr(self.start.T @ self.axes[:, : len(w)], mode="r")))
        summary = {
            "converged": converged,
            "singular_values": w,
            "predicted_singular_values": np.sqrt(1 - 1 / np.maximum(c, 1)) / scale,
            "sigma_v": self.sigma_v,
            "data_variances": c * self.sigma_v**2,
            "model_variances": self.sigma_v**2 / (1 - (scale * w) ** 2),
            "alignment": history["alignment"][-1],
            "weights": self.state["x"] / scale,
        }
        predicted = predicted_strengths(seeds, c, history["time"] * scale**2) / scale
        return Result(summary, {**history, "predicted": -np.sort(-predicted)})


def _pushed_back(pulled: Array, dt: float) -> Array:
    """The x in [0, 1) with x + dt·x/(1 − x²) = `pulled`. Newton falls to it from above."""
    x = np.minimum(pulled / (1 + dt), 2 * pulled / (dt + np.hypot(dt, 2 * pulled)))
    for _ in range(100):
        room = 1 - x * x
        fall = (x + dt * x / room - pulled) / (1 + dt * (1 + x * x) / room**2)
        x = x - fall
        if fall.max() < 1e-15:
            break
    return x


def predicted_strengths(start: Array, variances: Array, times: Array) -> Array:
    """The solution of dx/dt = x (c − 1/(1 − x²)) for each mode, (time, mode).

    With y = x² its integral is 2(c − 1) t = ln y − ln|1 − c(1 − y)|/c + constant, which is solved
    for ln y by bisection between the start and the limit.
    """
    c = np.where(np.abs(variances - 1) < 1e-7, 1 + 1e-7, np.maximum(variances, 1e-7))

    def clock(log_y: Array) -> Array:
        gap = np.maximum(np.abs(1 + c * np.expm1(log_y)), 1e-300)
        return (log_y - np.log(gap) / c) / (2 * (c - 1))

    earlier, later = 2 * np.log(start), np.log(np.maximum(1 - 1 / c, 1e-300))
    due = clock(earlier) + times[:, None]
    for _ in range(60):
        middle = (earlier + later) / 2
        past = clock(middle) < due
        earlier, later = np.where(past, middle, earlier), np.where(past, later, middle)
    return np.exp(later / 2)
