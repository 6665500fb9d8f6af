"""Train a small RBM, and follow it across the phase diagram. This writes training.png."""

import numpy as np

from phasediag import Network, locate

rng = np.random.default_rng(0)
VISIBLE, HIDDEN, BATCH, RATE = 120, 60, 50, 0.0012


def spins(field):
    """Draw ±1 spins, each in its own field, at T = 1."""
    return np.where(rng.uniform(-1, 1, field.shape) < np.tanh(field), 1.0, -1.0)


# The data are noisy copies of one pattern, and of its mirror image.
pattern = rng.choice([-1.0, 1.0], VISIBLE)
data = spins(0.9 * rng.choice([-1.0, 1.0], (1000, 1)) * pattern)

# Contrastive divergence, with one step of Gibbs sampling from each batch.
weights = rng.normal(0, 0.05, (VISIBLE, HIDDEN))
checkpoints = {}
for step in range(61):
    if step % 12 == 0:
        checkpoints[step] = Network([weights])
    seen = rng.choice(data, BATCH)
    dreamt = spins(spins(seen @ weights) @ weights.T)
    gradient = seen.T @ np.tanh(seen @ weights) - dreamt.T @ np.tanh(dreamt @ weights)
    weights = weights + RATE * gradient / BATCH

# A mode grows out of the noise, and carries the machine from the paramagnet to the ferromagnet.
location = locate(checkpoints)
print(location)
location.save("training.png")
