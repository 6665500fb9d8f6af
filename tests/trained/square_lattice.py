"""RBMs that learn the Ising model on a square lattice, which has no frustration."""

import numpy as np

from phasediag import Network
from phasediag.trained.spectrum import spectrum

SAMPLES, SWEEPS, BATCH, RATE = 2000, 40, 50, 0.03


def spins(fields, rng):
    return np.where(np.tanh(fields) > rng.uniform(-1, 1, fields.shape), 1.0, -1.0)


def ising_samples(side, temperature, rng):
    """By the heat bath on a checkerboard, from either ordered state, (sample, site)."""
    s = np.ones((side, side)) * rng.choice([-1, 1], (SAMPLES, 1, 1))
    colour = np.indices((side, side)).sum(axis=0) % 2
    for turn in range(2 * SWEEPS):
        fields = sum(np.roll(s, step, axis) for step in (1, -1) for axis in (1, 2))
        s = np.where(colour == turn % 2, spins(fields / temperature, rng), s)
    return s.reshape(SAMPLES, -1)


def glassy_checkpoints(side, temperature, hidden, updates):
    """Every 500 updates of CD-1, the network if it has no modes and σ > T, like a spin glass."""
    rng = np.random.default_rng(0)
    data, w = ising_samples(side, temperature, rng), rng.normal(0, 0.01, (side**2, hidden))
    for update in range(1, updates + 1):
        seen = data[rng.integers(SAMPLES, size=BATCH)]
        dreamt = spins(spins(seen @ w, rng) @ w.T, rng)
        w = w + RATE / BATCH * (seen.T @ np.tanh(seen @ w) - dreamt.T @ np.tanh(dreamt @ w))
        if update % 500 == 0 and (bond := spectrum(w).bond).sigma > 1 and not bond.w.size:
            yield Network([w])
