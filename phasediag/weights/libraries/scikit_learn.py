"""scikit-learn's BernoulliRBM."""

from typing import Any

from phasediag.errors import InputError
from phasediag.weights.libraries.library import Library


class ScikitLearn(Library):
    name, matrices, rows = "scikit-learn", ("components",), "upper"


def fitted_arrays(rbm: Any) -> dict[str, Any]:
    """The weights and the biases of a BernoulliRBM in memory."""
    if not hasattr(rbm, "components_"):
        raise InputError("the BernoulliRBM has no weights yet. Call its fit method first.")
    keys = ("components_", "intercept_visible_", "intercept_hidden_")
    return {key: getattr(rbm, key) for key in keys}
