"""The libraries whose layouts are known. Each is a subclass of Library, listed in `LIBRARIES`."""

from collections.abc import Sequence

from phasediag.weights.entry import Entry
from phasediag.weights.libraries.julia import Julia
from phasediag.weights.libraries.learnergy import Learnergy
from phasediag.weights.libraries.library import Library
from phasediag.weights.libraries.rbms import Rbms
from phasediag.weights.libraries.salakhutdinov import Salakhutdinov
from phasediag.weights.libraries.scikit_learn import ScikitLearn
from phasediag.weights.libraries.torchrbm import TorchRBM

LIBRARIES = (Julia(), Rbms(), TorchRBM(), ScikitLearn(), Salakhutdinov(), Learnergy())

STACKS = [library for library in LIBRARIES if len(library.matrices) > 1]
"""The libraries in which a matrix's name fixes its place in a stack."""


def library_of(entries: Sequence[Entry]) -> Library | None:
    """The library whose marks the entries bear, if any."""
    return next((library for library in LIBRARIES if library.wrote(entries)), None)
