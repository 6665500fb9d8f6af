"""learnergy, which saves a PyTorch state dict of exactly W, a and b."""

from collections.abc import Sequence
from pathlib import Path

from phasediag.weights.entry import Entry
from phasediag.weights.formats import pytorch
from phasediag.weights.libraries.library import Library


class Learnergy(Library):
    name = "learnergy"

    def wrote(self, weights: Sequence[Entry], others: Sequence[Entry]) -> bool:
        names = {entry.leaf for entry in (*weights, *others)}
        return names == {"w", "a", "b"} and Path(weights[0].file).suffix.lower() in pytorch.SUFFIXES
