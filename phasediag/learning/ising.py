"""The inverse Ising problem: p(s) ∝ exp(Σ_(i<j) J_ij s_i s_j + Σ_i h_i s_i), with no hidden unit.

A spin fixed at +1 goes before the others, so that the fields are row 0 of one symmetric matrix Θ
with a zero diagonal, and p ∝ exp(sᵀΘs/2).
"""

import warnings
from typing import Any

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import AccuracyWarning
from phasediag.learning.learner import History, Learner, Result, checked_epochs
from phasediag.learning.loop import train
from phasediag.runtime.resources import require_memory

MAX_ENUMERATED = 16
TOLERANCE = 1e-7


def example(rng: np.random.Generator) -> tuple[Array, Array]:
    """300,000 exact samples of 10 spins with normal couplings and fields, and their Θ."""
    upper = np.triu(rng.normal(0, 0.25, (11, 11)), 1)
    theta, states = upper + upper.T, all_states(10)
    return rng.choice(states, 300_000, p=probabilities(theta, states))[:, 1:], theta


def all_states(spins: int) -> Array:
    """Every configuration, (state, 1 + spin), with the fixed spin first."""
    return 1.0 - 2 * (np.arange(2**spins)[:, None] >> np.arange(spins, -1, -1) & 1)


def probabilities(theta: Array, states: Array) -> Array:
    """The Boltzmann weight of each state."""
    exponents = np.einsum("si,si->s", states @ theta, states) / 2
    odds = np.exp(exponents - exponents.max())
    return odds / odds.sum()


def gradient(theta: Array, moments: Array, states: Array) -> Array:
    """The mean log-likelihood's gradient: ⟨s_i s_j⟩ of the data, less that of the model."""
    return moments - (states.T * probabilities(theta, states)) @ states


def pseudo_gradient(theta: Array, samples: Array) -> Array:
    """The gradient of the pseudo-likelihood, the mean of Σ_i ln p(s_i | the other spins)."""
    half = np.zeros_like(theta)
    for part in np.array_split(samples, -(-len(samples) // 4096)):  # Each part fits in the cache.
        misses = part - np.tanh(part @ theta)
        misses[:, 0] = 0
        half += misses.T @ part
    return (half + half.T) / len(samples)


class IsingModel(Learner):
    """Climbs the exact likelihood or, above 16 spins, the pseudo-likelihood. Both are concave.

    The steps are Nesterov's, restarted when they turn downhill. Their length is the inverse of a
    bound on the curvature, so there is no rate to choose. Given the `truth`, the result also has
    the errors of fits to fewer samples.
    """

    name = "ising"

    def __init__(
        self, data: np.ndarray, *, epochs: int = 5000, truth: Array | None = None, seed: int = 0
    ) -> None:
        super().__init__(seed)
        self.data, self.truth, self.steps = data, truth, checked_epochs(epochs)
        count, spins = data.shape
        require_memory(32 * spins * (count + 2 * spins), "the couplings", "Give fewer columns.")
        self.samples = np.column_stack([np.ones(count), data])
        self.moments = self.samples.T @ self.samples / count
        self.states = all_states(spins) if spins <= MAX_ENUMERATED else None
        if self.states is None:
            method, self.rate = "pseudo-likelihood", 0.25 / np.linalg.eigvalsh(self.moments)[-1]
        else:
            method, self.rate = "likelihood", 2 / (spins * (spins + 1))
        self.settings = {"method": method}
        self.state = {name: np.zeros_like(self.moments) for name in ("theta", "velocity")}
        self.state["run_up"] = np.zeros(())

    def slope(self, theta: Array) -> Array:
        """The gradient of whichever is climbed."""
        if self.states is None:
            slope = pseudo_gradient(theta, self.samples)
        else:
            slope = gradient(theta, self.moments, self.states)
        np.fill_diagonal(slope, 0)
        return (slope + slope.T) / 2

    def update(self, step: int) -> bool:
        theta, velocity, run_up = (self.state[name] for name in ("theta", "velocity", "run_up"))
        velocity *= run_up / (run_up + 3)
        slope = self.slope(theta + velocity)
        velocity += self.rate * slope
        theta += velocity
        run_up[...] = run_up + 1 if np.vdot(slope, velocity) > 0 else 0
        return bool(np.abs([slope, velocity]).max() < TOLERANCE)

    def observe(self) -> dict[str, Any]:
        return {"largest_gradient": np.abs(self.slope(self.state["theta"])).max()}

    def result(self, history: History, converged: bool) -> Result:
        theta, unseen = self.state["theta"], self._unseen_pairs()
        if unseen or not converged:
            cause = (
                f"{unseen:,} pair(s) of columns never take one of their four joint values, so "
                "the best fit is infinite. Give more samples, or drop those columns."
                if unseen
                else f"it was still changing after {self.steps:,} epochs. Give more epochs or, "
                "since too few make the best fit infinite, more samples."
            )
            warnings.warn(f"the fit is not final: {cause}", AccuracyWarning, stacklevel=2)
        summary = {
            "converged": converged and not unseen,
            "largest_gradient": history["largest_gradient"][-1],
            "fields": theta[0, 1:],
            "couplings": theta[1:, 1:],
        }
        if self.truth is not None:
            summary |= {"true_fields": self.truth[0, 1:], "true_couplings": self.truth[1:, 1:]}
            summary["recovery"] = self._recovery(self.truth)
        return Result(summary, history)

    def _unseen_pairs(self) -> int:
        mean, pair = self.moments[0, 1:], self.moments[1:, 1:]
        shares = [1 + a * mean[:, None] + b * mean + a * b * pair for a in (1, -1) for b in (1, -1)]
        return int(np.triu(np.min(shares, axis=0) / 4 < 0.5 / len(self.data), 1).sum())

    def _recovery(self, truth: Array) -> list[dict[str, float]]:
        """The rms error over couplings and fields as the samples grow, and Cramér–Rao's bound."""
        i, j = np.triu_indices(len(truth), 1)
        states = all_states(len(truth) - 1)
        products, weights = states[:, i] * states[:, j], probabilities(truth, states)
        fisher = np.cov(products, rowvar=False, ddof=0, aweights=weights)
        variance, rows = np.diag(np.linalg.inv(fisher)).mean(), []
        for count in np.geomspace(len(self.data) / 300, len(self.data), 6).round().astype(int):
            train(fit := IsingModel(self.data[:count], epochs=self.steps))
            error = np.sqrt(np.mean((fit.state["theta"] - truth)[i, j] ** 2))
            rows.append({"samples": count, "error": error, "predicted": np.sqrt(variance / count)})
        return rows
