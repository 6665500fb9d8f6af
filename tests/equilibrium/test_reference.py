"""The states of a separate, slow solver."""

import numpy as np
import pytest

from phasediag import Machine, solve
from tests.equilibrium.support import REFERENCE, assert_matches_reference


@pytest.mark.parametrize("quadrature", ["auto", "fourier"])
@pytest.mark.parametrize("name", REFERENCE)
def test_reference_state(name, quadrature):
    expected = REFERENCE[name]
    state = solve(Machine(**expected["machine"]), quadrature=quadrature)
    assert state.phase == expected["phase"]
    assert state.condensed_modes.tolist() == expected["condensed_modes"]
    assert_matches_reference(state, expected)
    at = expected["at_eigenvalue"]
    assert state.replica_symmetric == (at is not None and at < 1)
    assert state.residual < 1e-10
    assert np.array_equal(state.m == 0, np.equal(expected["m"], 0))
