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


if __name__ == "__main__":
    for w in (1.5, 2, 3):
        found = np.array([errors(w, seed) for seed in range(DRAWS)])
        for name, error in zip(("σ", "w", "|ρ|"), found.T, strict=True):
            rms, within = np.sqrt(np.mean(error**2)), np.mean(abs(error) <= 0.05)
            print(f"w = {w}σ, {name}: rms error {rms:.3f}, within 0.05 in {within:.0%} of draws")
    rng = np.random.default_rng(0)
    for shape in ((20, 20), (200, 100), (784, 128)):
        false = sum(len(spectrum(rng.normal(size=shape)).bond.w) > 0 for _ in range(NOISE_DRAWS))
        print(f"pure noise of {shape}: a false mode in {false} of {NOISE_DRAWS:,} draws")
