"""TorchRBM, the forerunner of rbms. It has no model_type, and its Potts weights have three axes."""

import re
from collections.abc import Sequence

from phasediag.weights.entry import Entry, with_leaf
from phasediag.weights.libraries.library import Library
from phasediag.weights.units import POTTS, outside_the_theory


class TorchRBM(Library):
    name, matrices = "TorchRBM", ("weight_matrix",)

    def wrote(self, entries: Sequence[Entry]) -> bool:
        marked = any(re.fullmatch(r"update_\d+/weight_matrix", entry.key) for entry in entries)
        return marked and not with_leaf(entries, "model_type")

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        for entry in entries:
            if entry.leaf in self.matrices and len(entry.axes) == 3:
                raise outside_the_theory(f"{entry} has the shape {entry.shape}", POTTS)
        return entries
