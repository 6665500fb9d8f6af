"""TorchRBM and rbms. They share one layout, but only rbms states its units, as a model_type."""

import re
from collections.abc import Sequence

from phasediag.weights.entry import Entry
from phasediag.weights.libraries.library import Library

BINARY_MODELS = {"BBRBM": "01", "IIRBM": "pm1"}
_LETTERS = {"P": "Potts", "G": "Gaussian", "R": "ReLU"}


class TorchRBM(Library):
    name, matrices = "TorchRBM", ("weight_matrix",)

    def wrote(self, weights: Sequence[Entry], others: Sequence[Entry]) -> bool:
        typed = any(entry.leaf == "model_type" for entry in (*weights, *others))
        return not typed and bool(re.fullmatch(r"update_\d+/weight_matrix", weights[0].key))


def other_units(model_type: str) -> list[str]:
    """The kinds of unit that are not binary in a model of rbms. BGRBM has Gaussian ones."""
    letters = re.sub("R?BM.*", "", model_type)
    named = [kind for letter, kind in _LETTERS.items() if letter in letters]
    return [] if model_type in BINARY_MODELS else named or ["non-binary"]
