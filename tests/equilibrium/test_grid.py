"""The candidates that a grid keeps at each point."""

import numpy as np

from phasediag import Machine
from phasediag.equilibrium.grid import Grid
from phasediag.theory.layered.parameters import parameter_map
from phasediag.theory.protocol import FREE_ENERGY
from phasediag.theory.symmetric.theory import ReplicaSymmetric


def test_candidates_are_distinct_and_in_order_of_f():
    """On this grid, later searches find lower mixtures than were carried to their points."""
    machine = Machine(
        law="sparse:0.759",
        w=(0.8857728, 0.6894771, 0.6563899, 0.649519),
        kappa=1.133786,
        sigma=0,
        temperature=0.0609235,
    )
    axes = {"p": np.linspace(0.05, 0.9, 30), "bias": np.linspace(0, 0.7, 40)}
    grid = Grid(ReplicaSymmetric(machine), parameter_map(machine, list(axes)), list(axes.values()))
    batches = [batch for batch in grid.solve() if len(batch.x) > 30]  # The rows, and no others.
    f = np.concatenate([batch.readings[..., FREE_ENERGY] for batch in batches])
    states = np.concatenate([batch.x for batch in batches])
    assert len(f) == 1200 and (f[:, :-1] <= f[:, 1:]).all()
    rivals = np.isfinite(f[:, 1:])
    gaps = np.abs(np.diff(states, axis=1)).max(axis=2)
    assert rivals.any() and gaps[rivals].min() > 1e-7
