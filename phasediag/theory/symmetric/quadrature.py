"""The choice between Gauss–Hermite quadrature and the Fourier form."""

from functools import lru_cache

import numpy as np

from phasediag.arrays import Array
from phasediag.errors import InputError
from phasediag.model.machine import Machine
from phasediag.runtime.numbers import whole_number
from phasediag.theory.layered.parameters import is_general
from phasediag.theory.symmetric.kernels.layout import AUTO, FOURIER, HERMITE, Rule

DEFAULT_NODES = 100
MOST_NODES = 10_000
MOST_ATOMS = 3**10

AUTO_RULES = {1: 0.0, 4: 0.008, 8: 0.06, 12: 0.12, 16: 0.17, 24: 0.25}
"""Node counts, and the largest β × standard deviation at which each is exact to round-off.

Larger rules are slower than the Fourier form: see `benchmarks/quadrature.py`.
"""


def make_rule(machine: Machine, quadrature: str = "auto", nodes: int | None = None) -> Rule:
    """The kernels' form of a choice of quadrature. Refuses a rule that cannot serve the machine."""
    name = str(quadrature).lower()
    if name not in ("auto", "hermite", "fourier"):
        raise InputError(f"quadrature {quadrature!r} is unknown. Choose auto, hermite or fourier.")
    if name != "auto" and is_general(machine):
        raise InputError(
            f"quadrature {name} serves only spins with a built-in law. Set quadrature to auto."
        )
    if name != "hermite":
        if nodes is not None:
            raise InputError("nodes applies to Gauss–Hermite alone. Set quadrature to hermite too.")
        return _rule(AUTO, tuple(AUTO_RULES.items())) if name == "auto" else _rule(FOURIER, ())
    _check_hermite_serves(machine)
    count = whole_number("nodes", DEFAULT_NODES if nodes is None else nodes, 2, MOST_NODES)
    return _rule(HERMITE, ((count, np.inf),))


def _check_hermite_serves(machine: Machine) -> None:
    law, remedy = machine.loading_law, "Set quadrature to auto or fourier."
    if not (law.normal or law.atoms):
        raise InputError(f"quadrature hermite cannot average over the {law} law. {remedy}")
    loadings = machine.n_overlaps * min(machine.n_bonds, 2)
    if law.n_values**loadings > MOST_ATOMS:
        raise InputError(
            f"quadrature hermite would sum over every value of {loadings} loadings of the {law} "
            f"law, which is too many. {remedy}"
        )
    if machine.temperature == 0:
        raise InputError(f"quadrature hermite cannot resolve the step of tanh at T = 0. {remedy}")


@lru_cache(maxsize=16)
def _rule(kind: int, rules: tuple[tuple[int, float], ...]) -> Rule:
    sizes = np.array([count for count, _ in rules], dtype=np.int64)
    table = np.zeros((len(rules), sizes.max(initial=1), 2))
    for row, count in zip(table, sizes, strict=True):
        row[:count, 0], row[:count, 1] = _gauss_hermite(count)
    return Rule(kind, sizes, np.array([widest for _, widest in rules], dtype=float), table)


def _gauss_hermite(count: int) -> tuple[Array, Array]:
    """Nodes and weights for a standard normal variable.

    NumPy's weights are NaN from 372 nodes, and SciPy's module is slow to import.
    """
    if count <= DEFAULT_NODES:
        nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    else:
        from scipy.special import roots_hermitenorm

        nodes, weights = roots_hermitenorm(count)
    return nodes, weights / weights.sum()
