"""What the tests of the solver share."""

import json
from pathlib import Path

import numpy as np

from phasediag import Machine
from phasediag.theory.layered.overlaps import overlaps
from phasediag.theory.layered.parameters import pack
from phasediag.theory.symmetric.kernels.equations import evaluate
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
    """F(x), and its dense Jacobian by the entries of x. Uncondensed entries get zeros."""
    theory = ReplicaSymmetric(machine, rule)
    table = theory.table(x.copy())
    space = theory._at(pack(machine), table)
    evaluate(space, table)
    system = space.system
    size, half = system.shape
    rows, columns = np.indices((size, size))
    band = system.jacobian[rows, np.clip(columns - rows + half, 0, 2 * half)]
    basis = np.zeros((size, *theory.shape))  # The change of x along each unknown of the system.
    basis[system.q_slot, np.arange(theory.layers), 0] = 1
    basis[system.q_slot + theory.general, np.arange(theory.layers), -theory.general] = 1
    m, m_bar = overlaps(basis, theory.bonds)
    b, mode = np.nonzero(system.slot[..., 0] >= 0)
    odd, even = system.slot[b, mode].T
    m[odd, b, mode], m_bar[odd, b, mode] = 1, -1
    m[even, b, mode] = m_bar[even, b, mode] = 1
    basis = basis.reshape(size, -1).T
    jacobian = np.where(abs(columns - rows) <= half, band, 0)
    return space.work.image.copy(), basis @ jacobian @ (basis / (basis**2).sum(0)).T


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
