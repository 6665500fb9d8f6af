"""learnergy, which saves a PyTorch state dict of exactly W, a and b, or of those for each RBM.

Its VarianceGaussianRBM adds sigma. Its other Gaussian machines look just like binary ones.
"""

from collections.abc import Sequence

from phasediag.weights.entry import Entry, with_leaf
from phasediag.weights.libraries.library import Library


class Learnergy(Library):
    name, matrices = "learnergy", ("w",)
    terms = (("sigma", 0, "sigma"),)
    energy = "variance"

    def wrote(self, entries: Sequence[Entry]) -> bool:
        if {entry.leaf for entry in entries} - {"sigma"} != {"w", "a", "b"}:
            return False
        w, a, b = ([entry.shape for entry in entries if entry.leaf == leaf] for leaf in "wab")
        fitting = w == [lower + upper for lower, upper in zip(a, b, strict=False)]
        # A variance inside a stack would belong to one RBM only.
        stacked_gaussian = len(w) > 1 and with_leaf(entries, "sigma")
        return fitting and not stacked_gaussian and entries[0].format == "pytorch"

    def units(self, weights: Sequence[Entry], others: Sequence[Entry]) -> str:
        return "gaussian,bernoulli" if with_leaf(others, "sigma") else "01"
