"""What the tests of the solver share."""

import json
from pathlib import Path

import numba
import numpy as np
import pytest

from phasediag import Machine
from phasediag.theory.layered.parameters import pack
from phasediag.theory.records import LOWER_OVERLAP, POTENTIAL
from phasediag.theory.symmetric.theory import ReplicaSymmetric

NUMBERS = ("q", "m", "m_bar", "free_energy", "energy", "entropy", "at_eigenvalue")
LAWS = ("gaussian", "binary", "uniform", "laplace", "sparse:0.2")
REFERENCE = json.loads((Path(__file__).parents[1] / "reference.json").read_text())["states"]


def assert_same(state, other, tolerance, fields=NUMBERS):
    """Compare two results that have the fields of a State, as numbers or as decimal strings."""
    for name in fields:
        given, right = (np.array(getattr(each, name), dtype=float) for each in (state, other))
        np.testing.assert_allclose(given, right, rtol=tolerance, atol=tolerance, err_msg=name)


def assert_matches_reference(state, expected):
    for name in NUMBERS:
        given = np.array(getattr(state, name), dtype=float)
        right = np.inf if expected[name] is None else expected[name]
        given = abs(given) if name in ("m", "m_bar") else given
        np.testing.assert_allclose(given, right, rtol=0, atol=1e-8, err_msg=name)


def linearise(machine, x, rule=None):
    """F(x) as a table, and its dense Jacobian by the actual values. Other entries get zeros."""
    theory = ReplicaSymmetric(machine, rule)
    unknown = np.full((1, theory.n_readings), np.nan)
    points = theory.evaluated(pack(machine)[None], theory.table(x)[None], unknown)
    [unknowns], [band] = points.unknowns, points.jacobians
    size, half = len(unknowns), band.shape[1] // 2
    rows, columns = np.indices((size, size))
    jacobian = band[rows, np.clip(columns - rows + half, 0, 2 * half)] * (
        abs(columns - rows) <= half
    )
    y, rest = unknowns["role"] == POTENTIAL, unknowns["role"] != POTENTIAL
    follows = np.linalg.solve(np.eye(y.sum()) - jacobian[y][:, y], jacobian[y][:, rest])
    jacobian, unknowns = jacobian[rest][:, rest] + jacobian[rest][:, y] @ follows, unknowns[rest]
    size = len(unknowns)
    places = np.ravel_multi_index((unknowns["layer"], unknowns["column"]), theory.shape)
    basis, image = np.zeros((x.size, size)), np.zeros(theory.shape)
    basis[places, np.arange(size)] = 1  # The change of x along each unknown of the system.
    for odd in np.flatnonzero(unknowns["role"] == LOWER_OVERLAP):
        basis[np.ix_(places[odd : odd + 2], [odd, odd + 1])] = [[1, 1], [-1, 1]]
    image.put(places, unknowns["image"])
    image[:, -1] = 0 if machine.all_spins else points.averages["chi"][0]
    return image, basis @ jacobian @ (basis / (basis**2).sum(0)).T


def random_machine(seed, laws=LAWS, most_modes=3):
    """A finite machine with no symmetry: the laws in turn, mostly ordered, some with biases."""
    rng = np.random.default_rng(seed)
    bonds, modes = rng.integers(1, 5), rng.integers(1, most_modes + 1)
    return Machine(
        law=laws[seed % len(laws)],
        widths=10 ** rng.uniform(-0.5, 0.5, bonds + 1),
        sigma=rng.uniform(0.2, 1.1, bonds),
        w=(0.4 if seed % 7 == 6 else rng.uniform(0.6, 2.4)) * rng.uniform(0.8, 1.2, (bonds, modes)),
        rho=rng.uniform(-1, 1, modes),
        temperature=10 ** rng.uniform(-1.2, 0.1),
        bias=rng.choice([0, rng.uniform(-0.5, 0.5)]),
        bias_std=rng.choice([0, rng.uniform(0, 0.5)]),
    )


same_digits_from_the_cache = pytest.mark.xfail(
    tuple(map(int, numba.__version__.split(".")[:2])) < (0, 62),
    reason="an older numba rounds otherwise in the run that compiles",
)
