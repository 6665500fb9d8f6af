"""rbms, whose files name their model. BGRBM has Bernoulli visible units and Gaussian hidden ones.

A GBRBM stores the σ of its visible units. The precision of Gaussian hidden units is not stored:
the energy fixes it at the number of visible units.
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from phasediag.errors import AccuracyWarning, InputError
from phasediag.weights.entry import Entry, needed, with_leaf
from phasediag.weights.libraries.library import Library
from phasediag.weights.units import POTTS, outside_the_theory

_UNITS = {
    "BBRBM": "01",
    "IIRBM": "pm1",
    "GBRBM": "gaussian,bernoulli",
    "BGRBM": "bernoulli,gaussian",
    "IGRBM": "spin,gaussian",
}


class Rbms(Library):
    name, matrices = "rbms", ("weight_matrix",)
    terms = (("sigma", 0, "sigma"), ("hidden_precision", 1, "precision"))
    energy, states_units = "field", True

    def wrote(self, entries: Sequence[Entry]) -> bool:
        return bool(re.fullmatch(r"[A-Z]{2,3}RBM(_\w+)?", _model(entries)))

    def arranged(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        model = _model(entries)
        evidence = f"{needed(entries, 'model_type')} is {model!r}"
        if "P" in model[:2]:
            raise outside_the_theory(evidence, POTTS)
        if model not in _UNITS:
            raise InputError(
                f"{evidence}, a model whose energy is not known here. Save its arrays alone, and "
                "describe them with --units, --scales and --energy."
            )
        if _UNITS[model].startswith("gaussian"):
            needed(entries, "sigma")
        if not _UNITS[model].endswith("gaussian"):
            return entries
        warnings.warn(
            f"the {model} is read by the energy in rbms, where a hidden unit has the precision "
            "N_visible. Some versions of its sampler draw those units from another law.",
            AccuracyWarning,
            stacklevel=2,
        )
        matrix = needed(entries, "weight_matrix")
        precision = partial(np.array, matrix.shape[0])
        return [*entries, replace(matrix, key="hidden_precision", shape=(), read=precision)]

    def units(self, weights: Sequence[Entry], others: Sequence[Entry]) -> str:
        return _UNITS[_model(others)]


def _model(entries: Sequence[Entry]) -> str:
    entry = with_leaf(entries, "model_type")
    return entry.text() if entry and not entry.axes else ""
