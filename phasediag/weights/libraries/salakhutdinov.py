"""The MATLAB code of Salakhutdinov and Hinton, which saves a stack of RBMs, often in a file each.

Their DBM has the biases visbiases, hidbiases and penbiases. Their autoencoder calls an RBM's upper
biases "rec" and its lower ones "gen", and the top layer above hidtop is Gaussian, with σ = 1.
"""

from collections.abc import Sequence

from phasediag.weights.entry import Entry
from phasediag.weights.libraries.library import Library


class Salakhutdinov(Library):
    name = "Salakhutdinov's MATLAB code"
    matrices = ("vishid", "hidpen", "hidpen2", "hidtop")
    biases = (
        ("visbiases", 0),
        *(("hidbiases", 1), ("hidrecbiases", 1), ("hidgenbiases", 1)),
        *(("penbiases", 2), ("penrecbiases", 2), ("hidgenbiases2", 2)),
        *(("penrecbiases2", 3), ("topgenbiases", 3)),
        ("toprecbiases", 4),
    )
    left_out = (
        ("labpen", "a label layer"),
        ("labhid", "a label layer"),
        ("labbiases", "a label layer's biases"),
    )

    def units(self, weights: Sequence[Entry], others: Sequence[Entry]) -> str:
        return "bernoulli," * len(weights) + "gaussian" if weights[-1].leaf == "hidtop" else "01"
