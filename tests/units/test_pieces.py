"""A unit is data, so lists of pieces other than the five kinds need no code of their own."""

import json
import math
from itertools import count
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest
from pytest import approx

from phasediag import Machine, solve
from phasediag.model.units import UNITS, Piece, Unit
from tests.units.test_kinds import slopes

STATES = json.loads((Path(__file__).parents[1] / "pieces_reference.json").read_text())["states"]
"""From a separate, slow solver."""
_NUMBERS = count()


@pytest.fixture
def named(monkeypatch):
    """Lists a unit of the reference file among the kinds, and gives its name."""

    def named(given):
        if isinstance(given, list):
            return list(map(named, given))
        if isinstance(given, str):
            return given
        name, pieces = f"kind{next(_NUMBERS)}", []
        for piece in given["pieces"]:
            ends = {"low": -math.inf, "high": math.inf}
            pieces.append(Piece(**ends | {k: float(v) for k, v in piece.items() if v is not None}))
        monkeypatch.setitem(UNITS, name, Unit(name, name, tuple(pieces)))
        return name

    return named


@pytest.mark.parametrize("name", STATES)
def test_reference_state(named, name):
    expected = dict(STATES[name])
    keywords = expected.pop("machine")
    state = solve(Machine(**keywords | {"units": named(keywords["units"])}))
    assert state.phase == expected.pop("phase")
    for field, right in expected.items():
        right = {"entropy": -np.inf, "at_eigenvalue": np.inf}[field] if right is None else right
        np.testing.assert_allclose(getattr(state, field), right, rtol=0, atol=1e-8, err_msg=field)


RULE = mp.calculus.quadrature.GaussLegendre(mp.mp).calc_nodes(6, 150)
"""96 nodes and their weights."""
BOX = Piece(-1.0, 2.0, a=0.5, b=0.2)
UNEVEN = (Piece(-0.5, 0.25, c=0.1, g=2.0), Piece(0.0, 0.0, g=0.3), Piece(1.0, 1.5, a=1.0, b=0.8))


def phi(unit, h, a, temperature):
    """φ from its definition. The reaction has moved each piece's a by as much as the unit's."""

    def mass(piece):
        def weight(s):
            stiffness = piece.a + a - unit.potential
            return mp.exp(((h + piece.b) * s - stiffness * s * s / 2 - piece.c) / temperature)

        if piece.low == piece.high:
            return weight(mp.mpf(piece.low))
        half = (mp.mpf(piece.high) - piece.low) / 2
        return half * mp.fsum(w * weight(piece.low + half * (1 + x)) for x, w in RULE)

    return temperature * mp.log(sum(piece.g * mass(piece) for piece in unit.pieces))


@pytest.mark.parametrize("pieces", [(BOX,), UNEVEN], ids=["box", "overlapping"])
@pytest.mark.parametrize(
    "case", [(0.3, 0.5, 0.7), (0.1, 0.0, 0.3), (-0.4, -0.8, 0.2), (0.2, 2.0, 0.02), (5, 0.3, 0.1)]
)
def test_finite_intervals_for_either_sign_of_the_potential(pieces, case):
    unit = Unit("some", "some", pieces)
    with mp.workdps(30):
        h, a, t = map(mp.mpf, case)
        right = [*mp.diffs(lambda h: phi(unit, h, a, t), h, 4)]
        right.append(mp.diff(lambda t: phi(unit, h, a, t), t))
    assert slopes(unit, *case) == approx(list(map(float, right)), rel=1e-9, abs=1e-13)
