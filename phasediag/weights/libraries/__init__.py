"""The libraries whose layouts are known. Each is a subclass of Library, listed in `LIBRARIES`."""

from phasediag.weights.libraries.learnergy import Learnergy
from phasediag.weights.libraries.salakhutdinov import Salakhutdinov
from phasediag.weights.libraries.scikit_learn import ScikitLearn
from phasediag.weights.libraries.torchrbm import TorchRBM

LIBRARIES = (ScikitLearn(), Salakhutdinov(), TorchRBM(), Learnergy())

BY_MATRIX = {matrix: library for library in LIBRARIES for matrix in library.matrices}
"""The library that gives each of these names to a matrix of weights."""
