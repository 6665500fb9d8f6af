"""How closely `locate` gives back the σ, w and ρ of drawn networks, and how often it sees a mode
in pure noise. Run it as `python -m benchmarks.recovery`.
"""

import numpy as np

from phasediag import Machine, draw
from phasediag.trained.spectrum import correlation, spectrum

DRAWS = 100
NOISE_DRAWS = 2000


def errors(w: float, seed: int) -> list[float]:
    """In σ and w (relative) and in |ρ|, against the values that this draw's loadings have."""
    network = draw(Machine(w=w, depth=2, rho=0.5), 1000, seed)
    below, above = map(spectrum, network.weights)
    (u, v), (u_above, _) = network.loadings
    own_w = w * np.linalg.norm(u) * np.linalg.norm(v) / 1000
    own_rho = (v * u_above).sum() / np.linalg.norm(v) / np.linalg.norm(u_above)
    rho = abs(correlation(below, above)[0, 0])
    return [below.bond.sigma - 1, below.bond.w[0] / own_w - 1, rho - own_rho]


def least_errors(w: float, rng: np.random.Generator) -> list[float]:
    """The errors in w and ρ of an estimator that is told σ and the true directions that it needs.

    Along both true loadings, W is w plus noise of σ/√N, and the rest of W says nothing about w.
    Along its outer loading, each bond is w times its inner loading plus noise of σ per unit.
    """
    v, other, *noise = rng.normal(size=(4, 1000))
    u = 0.5 * v + np.sqrt(0.75) * other
    below, above = w * v + noise[0], w * u + noise[1]
    rho = below @ above / np.sqrt((below @ below - 1000) * (above @ above - 1000))
    return [rng.normal() / w / np.sqrt(1000), rho - u @ v / np.sqrt((u @ u) * (v @ v))]


def show(w: float, names: tuple[str, ...], found: list[list[float]]) -> None:
    """Print the scatter of each kind of error, and the share of draws that meet the target."""
    for name, error in zip(names, np.transpose(found), strict=True):
        rms, within = np.sqrt(np.mean(error**2)), np.mean(abs(error) <= 0.05)
        print(f"w = {w}σ, {name}: rms error {rms:.3f}, within 0.05 in {within:.0%} of draws")


def show_limit(w: float) -> None:
    """The same for the estimator that is told the true directions."""
    rng = np.random.default_rng(0)
    show(w, ("limit for w", "limit for |ρ|"), [least_errors(w, rng) for _ in range(10_000)])


if __name__ == "__main__":
    for w in (1.5, 2, 3):
        show(w, ("σ", "w", "|ρ|"), [errors(w, seed) for seed in range(DRAWS)])
        show_limit(w)
    rng = np.random.default_rng(0)
    for shape in ((20, 20), (200, 100), (784, 128)):
        false = sum(len(spectrum(rng.normal(size=shape)).bond.w) > 0 for _ in range(NOISE_DRAWS))
        print(f"pure noise of {shape}: a false mode in {false} of {NOISE_DRAWS:,} draws")
