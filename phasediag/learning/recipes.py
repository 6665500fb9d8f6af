"""From a machine's name, a user's samples and some options to a learner that is ready to train."""

import inspect
from typing import Any

import numpy as np

from phasediag.errors import InputError
from phasediag.learning import binary, gaussian, ising, softmax
from phasediag.learning.data import binarised, centred
from phasediag.learning.dbm import DBM
from phasediag.learning.learner import Learner
from phasediag.learning.rbm import RBM
from phasediag.runtime.numbers import checked_seed

_RECIPES: dict[str, tuple[Any, Any]] = {
    "ising": (ising.IsingModel, ising.example),
    "gaussian": (gaussian.GaussianRBM, gaussian.example),
    "softmax": (softmax.SoftmaxRBM, softmax.example),
    "rbm": (RBM, binary.example),
    "dbm": (DBM, binary.example),
}


def prepare(
    machine: str, samples: Any = None, *, seed: int = 0, **options: Any
) -> tuple[Learner, str]:
    """The learner of `machine`, and a note on what was done to the samples.

    Without `samples` it gets the machine's seeded example. The `options` are the keywords of its
    class and, for a machine of spins, the `threshold` at which the samples are cut.
    """
    if machine not in _RECIPES:
        raise InputError(f"there is no machine {machine!r}. Choose {', '.join(_RECIPES)}.")
    kind, example = _RECIPES[machine]
    real_valued = machine in ("gaussian", "softmax")
    known = [name for name in inspect.signature(kind).parameters if name not in ("data", "truth")]
    known += [] if real_valued else ["threshold"]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"{machine} takes no {unknown[0]}. Its options are {', '.join(known)}.")
    if samples is None:
        samples = example(np.random.default_rng(checked_seed(seed)))
        if machine == "ising":
            samples, options["truth"] = samples
    threshold = options.pop("threshold", None)
    data, note = centred(samples) if real_valued else binarised(samples, threshold)
    return kind(data, seed=seed, **options), note
